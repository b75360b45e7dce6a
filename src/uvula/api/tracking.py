"""Tracking, and making trackers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
import xarray as xr

from uvula.api.inputs import Inputs, check_not_overlay
from uvula.data.labels import Example, Labels
from uvula.data.recording import Progress, Recording
from uvula.data.tracks import CONFIDENT, Flag, shapes_of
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

type Method = Literal["auto", "snake"]

MIN_TRAINING_FRAMES = 5
MAX_SUGGESTION_FRAMES = 20_000
"""Of all sources together. Thinning to this keeps memory flat however large the corpus."""
SURE_FRAME_WEIGHT = 0.05
"""What a frame of full quality counts for in a suggestion; one of no quality counts 1 more."""
OPENING_FRAMES = 48
"""The snake starts from the best of this many."""


def track(
    recording: Recording | PathLike,
    *,
    model: Tracker | SnakeTracker | None = None,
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
    progress
        Called now and then with the number of frames done, and their total.

    Returns
    -------
    xarray.Dataset
        Tracks. `x_px`, `y_px`, `sd_px` and `point_quality` are (frame, point); `quality` and `flag`
        are (frame,). `contour` and `articulator` name each point, and `time_s` dates each frame.

    Examples
    --------
    >>> recording = uvula.read_recording("demo/speech.mp4", pixel_mm=2.94)
    >>> tracks = uvula.track(recording)
    >>> tracks.x_px.shape
    (120, 152)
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
) -> Tracker | SnakeTracker:
    """A tracker for contours of your own, under the names that the labels give them.

    Parameters
    ----------
    examples
        Pairs of labels and their recording, with at least 5 labelled frames in all.
    method
        "auto" builds on the shipped tracker. "snake" learns the paper's tracker from nothing.
    snake
        For "snake": its parameters.

    Returns
    -------
    Tracker or SnakeTracker
        To give to `track` as `model`, or to save with `write_model`.

    Examples
    --------
    >>> labels = uvula.read_labels("demo/speech.csv")
    >>> model = uvula.train([(labels, uvula.read_recording("demo/speech.mp4"))])
    >>> model.describe()["tuned on frames"]
    [10]
    """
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
    """A tracker with the same contours, tuned to one speaker and to the way that you draw.

    Parameters
    ----------
    labels
        From `read_labels`, or a list of them. One frame will do, and part of one contour.
    recording
        The recording that they were drawn on, or a list in the same order.
    model
        The tracker to tune. By default, the shipped one.

    Returns
    -------
    Tracker
        To give to `track` as `model`, or to save with `write_model`.

    Examples
    --------
    >>> recording = uvula.read_recording("demo/speech.mp4")
    >>> model = uvula.adapt(uvula.read_labels("demo/speech.csv"), recording)
    >>> uvula.track(recording, model=model).sizes["frame"]
    120
    """
    base: Tracker = model or shipped_model("tracker")
    return learn(base, as_examples(labels, recording), base.layout)


def as_examples(
    labels: Labels | Sequence[Labels], recording: Recording | Sequence[Recording]
) -> list[Example]:
    """Each set of labels with its recording, from one of each or a list of each."""
    all_labels = [labels] if isinstance(labels, Labels) else labels
    recordings = [recording] if isinstance(recording, Recording) else recording
    if len(all_labels) != len(recordings) or not recordings:
        raise UvulaError(f"Got {len(all_labels)} label files for {len(recordings)} recordings.")
    return list(zip(all_labels, recordings, strict=True))


def suggest(
    sources: Sequence[Recording | xr.Dataset],
    *,
    count: int = 10,
    model: Tracker | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The frames most worth labelling: those that are like many others, or tracked with doubt.

    Black, corrupt and already corrected frames are never picked.

    Parameters
    ----------
    sources
        Recordings, or their tracks.
    count
        How many frames to pick from them all.
    model
        The tracker for those that are recordings. By default, the shipped one.
    progress
        Called with the number of sources done, and their total.

    Returns
    -------
    pandas.DataFrame
        A row for each frame, the best first. The columns are `source` (its place in `sources`),
        `recording`, `frame`, `time_s` and `quality`.

    Examples
    --------
    >>> len(uvula.suggest([uvula.read_tracks("demo/tracks.nc")], count=3))
    3
    """
    if count < 1 or not len(sources):
        raise UvulaError("Suggesting frames needs at least one recording, and --count above 0.")
    tables, postures = [], []
    for place, source in enumerate(sources):
        if isinstance(source, Recording) and source.path:
            check_not_overlay(source.path)
        tracks = track(source, model=model) if isinstance(source, Recording) else source
        candidates = np.flatnonzero(tracks.flag.values <= Flag.DOUBTFUL)
        budget = max(count, MAX_SUGGESTION_FRAMES // len(sources))
        worst = candidates[np.argsort(tracks.quality.values[candidates])[:count]]
        tracks = tracks.isel(frame=np.union1d(candidates[:: len(candidates) // budget + 1], worst))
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
    weights = SURE_FRAME_WEIGHT + 1 - table.quality.fillna(CONFIDENT).to_numpy()
    picks = most_informative(shapes, weights, count)
    return table.iloc[picks].reset_index(drop=True)


def _check_method(method: str | None) -> None:
    if method not in (None, "auto", "snake"):
        raise UvulaError(f"There is no method {method!r}; there are auto and snake.")


def _first_frame(recording: Recording, snake: SnakeTracker) -> Labels:
    """The default tracker's contours on the best opening frame, for the snake to start from."""
    tracker: Tracker = shipped_model("tracker")
    if tracker.layout.points_of(snake.layout) is None:
        raise UvulaError("This snake has contours of its own, so it needs --start LABELS.")
    opening = recording.take(range(min(recording.n_frames, OPENING_FRAMES)))
    tracks = tracker.track(replace(Recording.from_array(opening), path=recording.path))
    first = int(tracks.quality.values.argmax())
    return Labels({first: tracker.layout.split(shapes_of(tracks)[first].astype(float))})
