"""What the page offers to download, with the corrections in it."""

from pathlib import Path

import uvula
from uvula.errors import UvulaError
from uvula.studio.review import phone_tier
from uvula.studio.session import Session


def write_export(session: Session, kind: str, path: Path) -> None:
    """The `tracks`, or a table of `frames` or `phones`, as `uvula measure` would write it."""
    if kind == "tracks":
        uvula.write_tracks(session.corrected(), path)
        return
    entry, textgrid = session.entry, session.textgrid if kind == "phones" else None
    if kind == "phones" and textgrid is None:
        raise UvulaError(f"{entry.name} has no TextGrid, so it has no table of phones.")
    table = uvula.tract_variables(session.corrected())
    if textgrid:
        tier = phone_tier(textgrid, entry.tier).name
        table = uvula.measure_intervals(table, textgrid, tier=tier, audio_offset_s=entry.offset_s)
    uvula.write_table(table, path)
