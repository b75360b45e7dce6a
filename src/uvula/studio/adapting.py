"""One button: adapt the model to a speaker's corrections, score that, and retrack."""

from collections.abc import Sequence
from typing import Any

import uvula
from uvula.corpus.results import Entry
from uvula.data.recording import Progress
from uvula.data.tracks import layout_of
from uvula.errors import UvulaError
from uvula.io.own.model import shipped_model
from uvula.studio.left_out import left_out_errors
from uvula.studio.session import Session
from uvula.tracking.tracker import Tracker


def adapt_and_retrack(
    session: Session, speaker: Sequence[Entry], progress: Progress, *, keep_model: bool
) -> dict[str, Any]:
    """Always from the starting model, which has seen no correction, so that the score is fair."""
    base = _starting_model(session)
    examples = [
        (labels, session.recording if entry.name == session.entry.name else entry.read())
        for entry in speaker
        if entry.tracks and (labels := entry.read_labels()).frames
    ]
    if not examples:
        raise UvulaError("Correct or accept at least one frame of this speaker first.")
    adapted = uvula.adapt(*zip(*examples, strict=True), model=base)
    left_out = left_out_errors(examples, base)
    session.retrack(adapted, progress)
    if keep_model and session.entry.adapted_model:
        uvula.write_model(adapted, session.entry.adapted_model)
    return {
        "leftOut": left_out,
        "frames": sum(len(labels.frames) for labels, _ in examples),
        "wasTuned": len(base.tunings) > len(shipped_model("tracker").tunings),
    }


def restore_model(session: Session, progress: Progress) -> None:
    session.retrack(_starting_model(session), progress)
    if session.entry.adapted_model:
        session.entry.adapted_model.unlink(missing_ok=True)


def _starting_model(session: Session) -> Tracker:
    path = session.entry.model
    model: Tracker = uvula.read_model(path, "tracker") if path else shipped_model("tracker")
    if model.layout != layout_of(session.predicted):
        raise UvulaError(f"{session.path.name} was made with a model of its own. Give --model.")
    return model
