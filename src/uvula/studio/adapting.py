"""Tracking from the page, and scoring what adapting gains."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import uvula
from uvula.api.road import Tracking, as_tracked, track_inputs
from uvula.corpus.results import Entry
from uvula.data.recording import Progress
from uvula.errors import UvulaError
from uvula.studio.session import Session


def track(
    entry: Entry, output: Path, tracking: Tracking, progress: Progress, *, adapt: bool = True
) -> bool:
    """Track a lone recording as `uvula track` would, and keep the adapted model beside it.

    Returns whether there is one.
    """
    adapted = track_inputs(entry, output, tracking, adapt=adapt, progress=progress).adapted_model
    if entry.adapted_model and adapted:
        uvula.write_model(adapted, entry.adapted_model)
    elif entry.adapted_model and not adapt:
        entry.adapted_model.unlink(missing_ok=True)
    return adapted is not None


def retrack(session: Session, progress: Progress, *, adapt: bool) -> None:
    """Earlier tracks pass on their calibration and their options."""
    entry, tracking = as_tracked(session.entry, session.recording, session.predicted)
    if track(entry, session.path, tracking, progress, adapt=adapt) != adapt:
        raise UvulaError("The corrections hold, but they tuned no model: they miss the tract.")


def score(speaker: Sequence[Entry], progress: Progress) -> dict[str, Any]:
    """What adapting to these recordings' labels gains, for the page to show."""
    examples = [(labels, e.read()) for e in speaker if (labels := e.read_labels()).frames]
    if not examples:
        raise UvulaError("Correct or accept at least one frame of this speaker first.")
    path = speaker[0].model
    model = uvula.read_model(path, "tracker") if path else None
    frames = sum(len(labels.frames) for labels, _ in examples)
    try:
        found = uvula.score_adaptation(*zip(*examples, strict=True), model=model, progress=progress)
    except UvulaError:
        found = None  # There are too few frames, or adapting itself will say what is wrong.
    return {"leftOut": found and found._asdict(), "frames": frames, "isOwnModel": bool(path)}
