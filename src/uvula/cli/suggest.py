"""`uvula suggest`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import uvula
from uvula.cli.progress import progress_bar
from uvula.cli.reading import RecordingOptions


def suggest(
    videos: list[Path],
    /,
    *,
    count: Annotated[int, Parameter(name=["--count", "-n"])] = 10,
    model: Path | None = None,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    reading: RecordingOptions = RecordingOptions(),
) -> None:
    """Pick the frames most worth labelling, best first. Frames count from 0.

    Parameters
    ----------
    videos
        Recordings, or their tracks as .nc.
    count
        How many frames in all.
    model
        The tracker to pick for. By default, the shipped one.
    output
        Also save the list, as .csv, .xlsx or .parquet.
    """
    if output:
        uvula.check_output(output, *videos, model, kind="table")
    sources = [
        uvula.read_tracks(path) if path.suffix.lower() == ".nc" else reading.read(path)
        for path in videos
    ]
    tracker = uvula.read_model(model, "tracker") if model else None
    with progress_bar("Tracking") as progress:
        picks = uvula.suggest(sources, count=count, model=tracker, progress=progress)
    picks["recording"] = [str(videos[place]) for place in picks.pop("source")]
    if output:
        uvula.write_table(picks, output)
    print(picks.to_string(index=False, float_format="{:.3f}".format))
