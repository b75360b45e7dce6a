"""Tracking, and making trackers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from uvula.api.inputs import Inputs, check_not_overlay
from uvula.data.labels import Example, Labels
from uvula.data.recording import Progress, Recording
from uvula.data.tracks import Flag, shapes_of
from uvula.errors import UvulaError
from uvula.io.files import PathLike
from uvula.io.own.model import shipped_model
from uvula.tracking.correspondence import layout_for
from uvula.tracking.learn import learn
from uvula.tracking.snake.settings import SnakeSettings
from uvula.tracking.suggest import most_informative
from uvula.tracking.tracker import Tracker

if TYPE_CHECKING:
    from uvula.tracking.snake.tracker import SnakeTracker

Method: TypeAlias = Literal["auto", "snake"]

MIN_TRAINING_FRAMES = 5


def track(
    recording: Recording | PathLike,
    *,
    model: "Tracker | SnakeTracker | None" = None,
    method: Method | None = None,
    start: Labels | None = None,
    smooth_s: float = 0.0,
    snake: SnakeSettings | None = None,
    progress: Progress | None = None,
) -> xr.Dataset:
    """The contours in every frame, in the recording's own pixels.

    Parameters
    ----------
    recording
        From `read_recording`, or the path of one.
    model
        From `adapt`, `train` or `read_model`. By default, the shipped one for `method`.
    method
        "auto" needs no input. "snake" is the paper's tracker. By default, the model's.
    start
        For the snake: labels whose first frame it starts from. By default "auto" supplies that.
    smooth_s
        For "auto": the SD of a peak-keeping smoother. By default frames are independent.
    snake
        The snake's parameters. By default, the ones it was trained with.
    """
    _check_method(method)
    if not isinstance(recording, Recording):
        recording = Inputs(video=Path(recording)).read()
    if model is None:
        model = shipped_model("snake" if method == "snake" else "tracker")
    own_method = "auto" if isinstance(model, Tracker) else "snake"
    if method not in (None, own_method):
        raise UvulaError(f"The model is for --method {own_method}, not {method}.")
    if isinstance(model, Tracker):
        if start or snake:
            raise UvulaError("--start and the snake's options need --method snake.")
        return model.track(recording, smooth_s=smooth_s, progress=progress)
    if smooth_s:
        raise UvulaError("--smooth-s does not apply to --method snake.")
    start = start or _first_frame(recording, model)
    return model.track(recording, start, settings=snake, progress=progress)


def train(
    examples: Sequence[Example], *, method: Method = "auto", snake: SnakeSettings | None = None
) -> "Tracker | SnakeTracker":
    """A tracker for the contours of these (labels, recording) pairs, under their own names."""
    _check_method(method)
    count = sum(len(labels.frames) for labels, _ in examples)
    if count < MIN_TRAINING_FRAMES:
        raise UvulaError(
            f"Training needs at least {MIN_TRAINING_FRAMES} labelled frames, and these labels have "
            f"{count}. `uvula adapt` tunes the shipped model from as little as one."
        )
    if method == "snake":
        from uvula.tracking.snake.train import train_snake

        return train_snake(examples, settings=snake)
    if snake:
        raise UvulaError("The snake's options need --method snake.")
    return learn(shipped_model("tracker"), examples, layout_for([labels for labels, _ in examples]))


def adapt(
    labels: Labels | Sequence[Labels],
    recording: Recording | Sequence[Recording],
    *,
    model: Tracker | None = None,
) -> Tracker:
    """The model (by default the shipped one), tuned to one speaker's labelled frames.

    Give one set of labels and its recording, or a list of each. One frame will do.
    """
    all_labels = [labels] if isinstance(labels, Labels) else labels
    recordings = [recording] if isinstance(recording, Recording) else recording
    if len(all_labels) != len(recordings) or not recordings:
        raise UvulaError(f"Got {len(all_labels)} label files for {len(recordings)} recordings.")
    base: Tracker = model or shipped_model("tracker")
    return learn(base, list(zip(all_labels, recordings, strict=True)), base.layout)


def suggest(
    sources: Sequence[Recording | xr.Dataset],
    *,
    count: int = 10,
    model: Tracker | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The frames most worth labelling, best first, from recordings or their tracks.

    Columns: `source` (the place in `sources`), `recording`, `frame`, `time_s` and `quality`.
    Black, corrupt and already corrected frames are never picked.
    """
    if count < 1 or not len(sources):
        raise UvulaError("Suggesting frames needs at least one recording, and --count above 0.")
    tables, postures = [], []
    for place, source in enumerate(sources):
        if isinstance(source, Recording) and source.path:
            check_not_overlay(source.path)
        tracks = track(source, model=model) if isinstance(source, Recording) else source
        open_frames = np.flatnonzero(tracks.flag.values <= Flag.DOUBTFUL)
        # Thinning here keeps memory flat however large the corpus.
        budget = max(count, 20_000 // len(sources))
        worst = open_frames[np.argsort(tracks.quality.values[open_frames])[:count]]
        tracks = tracks.isel(
            frame=np.union1d(open_frames[:: len(open_frames) // budget + 1], worst)
        )
        shapes = shapes_of(tracks) - shapes_of(tracks).mean(1, keepdims=True)
        postures.append(shapes / np.linalg.norm(shapes, axis=(1, 2), keepdims=True))
        columns = {name: tracks[name].values for name in ("frame", "time_s", "quality")}
        name = tracks.attrs.get("recording", "")
        tables.append(pd.DataFrame({"source": place, "recording": name, **columns}))
        if progress:
            progress(place + 1, len(sources))
    if len({shapes.shape[1] for shapes in postures}) > 1:
        raise UvulaError("These tracks have different contours. Suggest for one kind at a time.")
    table = pd.concat(tables, ignore_index=True)
    if table.empty:
        return table
    shapes = np.concatenate(postures).reshape(len(table), -1)
    picks = most_informative(shapes, 1.05 - table.quality.fillna(0.5).to_numpy(), count)
    return table.iloc[picks].reset_index(drop=True)


def _check_method(method: str | None) -> None:
    if method not in (None, "auto", "snake"):
        raise UvulaError(f"There is no method {method!r}; there are auto and snake.")


def _first_frame(recording: Recording, snake: "SnakeTracker") -> Labels:
    """The default tracker's contours on the best opening frame, for the snake to start from."""
    tracker: Tracker = shipped_model("tracker")
    if tracker.layout.points_of(snake.layout) is None:
        raise UvulaError("This snake has contours of its own, so it needs --start LABELS.")
    opening = recording.take(range(min(recording.n_frames, 48)))
    tracks = tracker.track(replace(Recording.from_array(opening), path=recording.path))
    first = int(tracks.quality.values.argmax())
    return Labels({first: tracker.layout.split(shapes_of(tracks)[first].astype(float))})
