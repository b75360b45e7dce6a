"""Tracking and training from files, with the checks that they belong together."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import uvula
from uvula.api.inputs import LABEL_READING, READING, Inputs, check_labels
from uvula.api.pairing import pair_alone
from uvula.api.road import Tracked, Tracking, track_inputs
from uvula.io.files import PathLike, existing

if TYPE_CHECKING:
    from uvula.data.labels import Example
    from uvula.data.recording import Progress


def track_file(
    video: PathLike,
    output: PathLike,
    *,
    model: PathLike | None = None,
    method: Literal["auto", "snake"] | None = None,
    start: PathLike | None = None,
    smooth_s: float = 0.0,
    use_labels: bool = False,
    adapt: bool = True,
    snake: uvula.SnakeSettings | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Tracked:
    """Track a recording's file and save the tracks, as `uvula track` does.

    Unlike `track`, this finds the recording's corrections, adapts the model to them, and links the
    tracks to them, so that `read_tracks` lays them over the prediction.

    Parameters
    ----------
    video
        The recording.
    output
        The tracks to write: `.nc`, `.csv` or `.mat`.
    model
        The file of a tracker. By default, the shipped one.
    method, smooth_s, snake, progress
        As in `track`.
    start
        For the snake: a label file, whose first frame it starts from.
    use_labels
        Also use a label file that has the recording's stem, such as `s1.csv`.
    adapt
        Adapt the model to the labels, besides putting them in place of their frames.
    **reading
        The options of `read_recording` and `read_labels`, such as `pixel_mm`.

    Returns
    -------
    prediction : xarray.Dataset
        As from `track`, without the corrections.
    adapted_model : Tracker or None
        None if the model was not adapted.
    notes : list of str
        What was done with the labels, in sentences.

    Examples
    --------
    >>> tracked = uvula.track_file("demo/speech.mp4", "speech.nc", pixel_mm=2.94)
    >>> tracked.prediction.sizes["frame"]
    120
    """
    if unknown := reading.keys() - {*READING, *LABEL_READING}:
        raise TypeError(f"track_file() got an unexpected keyword argument {min(unknown)!r}")
    uvula.check_output(output, video, model, start, kind="tracks")
    inputs = Inputs(
        video=existing(video),
        model=Path(model) if model else None,
        reading={name: reading[name] for name in READING if name in reading},
        label_reading={name: reading[name] for name in LABEL_READING if name in reading},
    )
    return track_inputs(
        pair_alone(inputs, ["labels"], use_labels=use_labels),
        Path(output),
        Tracking(method=method, smooth_s=smooth_s, snake=snake),
        adapt=adapt,
        start=uvula.read_labels(start, **inputs.label_reading) if start else None,
        progress=progress,
    )


def read_example(path: PathLike, **reading: Any) -> Example:
    """Open a label file with its recording, and refuse labels that were drawn on another one.

    Parameters
    ----------
    path
        The labels. Their recording lies beside them: `s1.avi` for `s1.csv` or `s1.labels.csv`.
    **reading
        The options of `read_labels` and `read_recording`, such as `label_scale`.

    Returns
    -------
    labels : Labels
    recording : Recording
        `adapt` takes these two, and `train` takes a list of such pairs.

    Examples
    --------
    >>> labels, recording = uvula.read_example("demo/speech.csv")
    >>> len(labels.frames), recording.name
    (10, 'speech.mp4')
    """
    from uvula.io.labels import read

    labels, recording = read.read_example(path, **reading)
    check_labels(labels, recording)
    return labels, recording
