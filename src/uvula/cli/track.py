from pathlib import Path
from typing import Literal

import uvula
from uvula.cli.options import Output
from uvula.cli.progress import progress_bar
from uvula.cli.reading import LabelOptions, RecordingOptions
from uvula.cli.snake import SnakeOptions
from uvula.io.files import check_output, corrections_path


def track(
    video: Path,
    /,
    *,
    output: Output,
    model: Path | None = None,
    method: Literal["auto", "snake"] | None = None,
    start: Path | None = None,
    smooth_s: float = 0.0,
    key_frames: int | None = None,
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
        The tracks to write: .nc or .csv.
    model
        From `uvula adapt` or `uvula train`. By default, the shipped model.
    method
        auto needs no input; snake is the paper's tracker. By default, the model's.
    start
        Labels whose first frame starts the snake. By default, auto supplies that frame.
    smooth_s
        Smooth over time with this SD in seconds, keeping peaks. 0.015 suits 83 frames/s.
    key_frames
        How many frames in 4,096 the network sees at first (80). More is slower.
    """
    from uvula.api.corrections import linked_to_corrections
    from uvula.io.own.tracks import check_tracks_output

    check_output(output, video, model, start)
    check_tracks_output(output)
    recording = reading.read(video)
    with progress_bar("Tracking") as progress:
        tracks = uvula.track(
            recording,
            model=uvula.read_model(model, "tracker", "snake") if model else None,
            method=method,
            start=label_reading.read(start) if start else None,
            smooth_s=smooth_s,
            key_frames=key_frames,
            snake=snake,
            progress=progress,
        )
    flagged = int((tracks.flag.values > 0).sum())
    uvula.write_tracks(linked_to_corrections(tracks, corrections_path(video), output), output)
    print(f"{output}: {tracks.sizes['frame']:,} frames, {flagged:,} flagged")
