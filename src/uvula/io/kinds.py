"""What kind of thing a file holds, told by its suffix and its header."""

from pathlib import Path

from uvula.errors import UvulaError
from uvula.io import formats
from uvula.io.files import existing
from uvula.io.guard import reading, suffix_of


def kind_of(path: Path, series: str | None = None) -> str:
    """One of the kinds in `FORMATS`, such as recording, labels or volume."""
    with reading(path, f"a {suffix_of(path)} file"):
        found = formats.find(path, formats.FORMATS, series=series)
    if found is None:
        raise UvulaError(f"{path} is not a kind of file that uvula reads; see docs/formats.md.")
    return found[0]


def is_tracks(path: Path) -> bool:
    """Whether a file offered as evidence of a palate holds contours, and not points in space."""
    could_be = suffix_of(path) in formats.suffixes("tracks")
    return could_be and kind_of(existing(path)) in ("tracks", "labels")
