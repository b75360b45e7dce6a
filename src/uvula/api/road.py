"""The one road of a recording, whoever asks: a command, a corpus run or the studio.

    files -> paired inputs -> model -> prediction -> + corrections -> tables
            pairing, inputs  adapting   here, speaker  corrections    tables

A prediction never changes once it is made. Corrections live in the label file, and everything
after them can be made again. A corpus takes the same steps as `track_inputs`, each as a job.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import uvula
from uvula.api.inputs import Inputs, content_digest
from uvula.data.fingerprint import fingerprint_of
from uvula.data.labels import Labels
from uvula.data.recording import Progress, Recording
from uvula.errors import UvulaError

if TYPE_CHECKING:
    import xarray as xr

    from uvula.api.links import Link
    from uvula.tracking.snake.settings import SnakeSettings


@dataclass(frozen=True, kw_only=True)
class Tracking:
    """The options that shape a prediction, as in `uvula.track`."""

    method: Literal["auto", "snake"] | None = None
    smooth_s: float = 0.0
    snake: SnakeSettings | None = None


@dataclass(frozen=True)
class ModelIdentity:
    """Which model made a prediction. Tracks keep this as their attribute `model`."""

    digest: str
    """Of the model file that it started from."""
    is_shipped: bool
    adapted_to_frames: int = 0

    @classmethod
    def of_file(cls, path: Path | None, tracking: Tracking) -> ModelIdentity:
        kind = "snake" if tracking.method == "snake" else "tracker"
        shipped = Path(str(files("uvula") / "models" / f"{kind}.h5"))
        return cls(content_digest(path or shipped), path is None)

    @classmethod
    def of_tracks(cls, tracks: xr.Dataset) -> ModelIdentity | None:
        return (
            cls.from_stored(json.loads(tracks.attrs["model"])) if "model" in tracks.attrs else None
        )

    # Files hold these keys, so they never change.
    def to_stored(self) -> dict[str, Any]:
        return {
            "digest": self.digest,
            "is_shipped": self.is_shipped,
            "adapted_to_frames": self.adapted_to_frames,
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> ModelIdentity:
        return cls(stored["digest"], stored["is_shipped"], stored.get("adapted_to_frames", 0))


class Tracked(NamedTuple):
    prediction: xr.Dataset
    adapted_model: uvula.Tracker | None
    notes: list[str]
    """What was done with the labels, in sentences for the user."""


def can_adapt(model: Any, tracking: Tracking) -> bool:
    """The snake learns only from whole training sets, so labels just correct its frames."""
    return isinstance(model, uvula.Tracker) if model else tracking.method != "snake"


def rejection_note(reason: str, *, has_given_labels: bool) -> str:
    """What to tell the user when adapting rejects labels that lie far from the tracked tract.

    Labels that came with the recording then belong to another one, which is an error. Corrections
    were surely drawn on this one, so they stay.
    """
    if has_given_labels:
        raise UvulaError(reason)
    return f"Its corrections hold, but tuned no model. {reason}"


def predict(
    recording: Recording, model: Any, identity: ModelIdentity, tracking: Tracking, **options: Any
) -> xr.Dataset:
    """Tracks that say which model made them. `options` are further ones of `uvula.track`."""
    tracks: xr.Dataset = uvula.track(recording, model=model, **vars(tracking), **options)
    return tracks.assign_attrs(model=json.dumps(identity.to_stored()))


def track_inputs(
    inputs: Inputs,
    output: Path,
    tracking: Tracking,
    *,
    adapt: bool = True,
    start: Labels | None = None,
    progress: Progress | None = None,
) -> Tracked:
    """Check a recording's labels, adapt to them, track, and save the prediction linked to them."""
    from uvula.api.adapting import adapt_to_speaker
    from uvula.api.links import with_links

    recording = inputs.read()
    labels = inputs.read_labels(recording)
    if start:
        start.check_fingerprint(recording.name, fingerprint_of(recording))
    identity, adapted = ModelIdentity.of_file(inputs.model, tracking), None
    model = uvula.read_model(inputs.model, "tracker", "snake") if inputs.model else None
    notes = _label_notes(inputs, labels)
    if adapt and labels.frames and can_adapt(model, tracking):
        adapted, frames, rejected = adapt_to_speaker({recording.name: (labels, recording)}, model)
        identity = replace(identity, adapted_to_frames=frames)
        for reason in rejected.values():
            notes.append(rejection_note(reason, has_given_labels=bool(inputs.given_labels)))
        if adapted:
            notes.append("The model was adapted to them; --no-adapt leaves it as it is.")
    tracks = predict(
        recording, adapted or model, identity, tracking, start=start, progress=progress
    )
    links = inputs.links(output, corrected=inputs.corrections.exists())
    uvula.write_tracks(with_links(tracks, links), output)
    if inputs.unused_labels:
        notes.append(f"{inputs.unused_labels.name} was not used. To use it, give --use-labels.")
    return Tracked(tracks, adapted, notes)


def as_tracked[Paired: Inputs](
    inputs: Paired, recording: Recording, tracks: xr.Dataset
) -> tuple[Paired, Tracking]:
    """What it takes to track a recording again with the calibration and options of these tracks."""
    from uvula.data.layout import VOCAL_TRACT

    identity = ModelIdentity.of_tracks(tracks)
    is_usual = set(tracks.contour.values) <= set(VOCAL_TRACT.contours)
    if not inputs.model and not (identity.is_shipped if identity else is_usual):
        raise UvulaError(f"{recording.name} was tracked with a model of your own. Give --model.")
    known = {
        name: float(tracks.attrs[name]) for name in ("pixel_mm", "fps") if name in tracks.attrs
    }
    changed = {name: value for name, value in known.items() if value != getattr(recording, name)}
    smooth_s = json.loads(tracks.attrs.get("settings", "{}")).get("smooth_s", 0.0)
    return replace(inputs, reading=changed | inputs.reading), Tracking(smooth_s=smooth_s)


def with_linked_labels[Paired: Inputs](
    inputs: Paired, links: Sequence[Link], tracks: xr.Dataset, path: Path
) -> tuple[Paired, list[str]]:
    """The inputs with any labels that the tracks at `path` were made with, and any warnings."""
    from uvula.api.links import find_labels

    lost = []
    for link in links:
        if link.reading is not None and not inputs.labels:
            with suppress(UvulaError):
                found = find_labels(link, tracks, path)
                inputs = replace(inputs, labels=found, label_reading=link.reading)
        is_there = inputs.corrections.exists() if link.reading is None else inputs.labels
        if link.is_needed and not is_there:
            lost.append(
                f"{path.name} is corrected by {link.name}, which is not beside "
                f"{inputs.video.name}. Put it there before you correct anything."
            )
    return inputs, lost


def _label_notes(inputs: Inputs, labels: Labels) -> list[str]:
    count = len(labels.frames) + len(labels.unusable)
    files = [path for path in (inputs.given_labels, inputs.corrections) if path and path.exists()]
    names = " and ".join(path.name for path in files)
    frames = f"{count:,} frames" if count > 1 else "1 frame"
    return [f"The labels in {names} replace the tracker on {frames}."] if count else []
