"""`uvula track`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import uvula
from uvula.cli.options import Output
from uvula.cli.progress import progress_bar
from uvula.cli.reading import LabelOptions, RecordingOptions
from uvula.cli.snake import SnakeOptions


def track(
    video: Path,
    /,
    *,
    output: Output,
    model: Path | None = None,
    method: Literal["auto", "snake"] | None = None,
    start: Path | None = None,
    smooth_s: float = 0.0,
    use_labels: Annotated[bool, Parameter(negative=())] = False,
    adapt: bool = True,
    reading: RecordingOptions = RecordingOptions(),
    label_reading: LabelOptions = LabelOptions(),
    snake: SnakeOptions = None,
) -> None:
    """Find the vocal tract's contours in every frame.

    Parameters
    ----------
    video
        A recording in any format that uvula reads, or a single image.
    output
        The file for the contours of every frame (the tracks): .nc, .csv or .mat.
    model
        From `uvula adapt` or `uvula train`. By default, the shipped model.
    method
        auto is uvula's own tracker; snake is an active contour. By default auto, or the method that
        --model was made for.
    start
        With --method snake: a label file, whose first frame it starts from. By default auto finds
        that frame's contours.
    smooth_s
        Smooth the contours over time, keeping peaks. The window's SD in seconds: 0.015 suits 83
        frames/s, and 0 is none.
    use_labels
        Also use a label file that has the video's stem, such as s1.csv. The studio's corrections
        are always used.
    adapt
        Tune the tracker to the labels. Labels replace the tracker's contours on their own frames
        either way.
    """
    with progress_bar("Tracking") as progress:
        tracks, _, notes = uvula.track_file(
            video,
            output,
            model=model,
            method=method,
            start=start,
            smooth_s=smooth_s,
            use_labels=use_labels,
            adapt=adapt,
            snake=snake,
            progress=progress,
            **asdict(reading),
            **asdict(label_reading),
        )
    flagged = int((tracks.flag.values > 0).sum())
    print(f"{output}: {tracks.sizes['frame']:,} frames, {flagged:,} flagged", *notes, sep="\n")
