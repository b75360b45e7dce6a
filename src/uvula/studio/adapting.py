"""Tracking from the page, and scoring what adapting gains."""

from collections.abc import Sequence
from contextlib import suppress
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
    """Track a single recording as `uvula track` would, and keep the adapted model beside it.

    Returns whether there is one.
    """
    adapted = track_inputs(entry, output, tracking, adapt=adapt, progress=progress).adapted_model
    if entry.adapted_model and adapted:
        uvula.write_model(adapted, entry.adapted_model)
    elif entry.adapted_model and not adapt:
        entry.adapted_model.unlink(missing_ok=True)
    return adapted is not None


def retrack(session: Session, progress: Progress, *, adapt: bool) -> None:
    """Track again, with the calibration and the options of the present tracks."""
    entry, tracking = as_tracked(session.entry, session.recording, session.predicted)
    is_adapted = track(entry, session.path, tracking, progress, adapt=adapt)
    if adapt and not is_adapted:
        raise UvulaError(
            "Your corrections are kept, but the model was not adapted: they miss the tract."
        )


def score(session: Session, speaker: Sequence[Entry], progress: Progress) -> dict[str, Any]:
    """What adapting to the labels of the speaker's recordings gains, for the page to show."""
    examples = []
    for entry in speaker:
        if entry.video == session.entry.video:  # Its files are open already.
            labels = session.given.under(session.corrections.labels)
            if labels.frames:
                examples.append((labels, session.recording))
        elif (labels := entry.read_labels()).frames:
            examples.append((labels, entry.read()))
    if not examples:
        raise UvulaError("Correct or accept at least one frame of this speaker first.")
    path = speaker[0].model
    model = uvula.read_model(path, "tracker") if path else None
    frames = sum(len(labels.frames) for labels, _ in examples)
    left_out = None
    with suppress(UvulaError):  # There are too few frames, or adapting will say what is wrong.
        found = uvula.score_adaptation(*zip(*examples, strict=True), model=model, progress=progress)
        left_out = {"beforePx": found.before_px, "afterPx": found.after_px, "frames": found.frames}
    return {"leftOut": left_out, "frames": frames, "isOwnModel": bool(path)}
