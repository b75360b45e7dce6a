"""`uvula run`"""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter
from rich.console import Console
from rich.progress import BarColumn, Progress

import uvula
from uvula.cli.measuring import CorpusColumns, GestureOptions
from uvula.cli.options import Output
from uvula.cli.reading import LabelOptions, RecordingOptions
from uvula.cli.snake import SnakeOptions

LOG_EVERY_S = 10
"""How often a run without a terminal prints its progress."""
_PHONES = Parameter(group=Group("Phones", sort_key=3))
_TRACKING = Parameter(group=Group("Tracking", sort_key=4))
_WHERE = Parameter(group=Group("Where it runs", sort_key=5))


def run(
    source: Path,
    /,
    *,
    output: Output,
    speakers: Literal["each", "folder", "prefix", "one"] | None = None,
    check: Annotated[bool, Parameter(negative=())] = False,
    pictures: bool = True,
    parquet: Annotated[bool, Parameter(negative=())] = False,
    contours: Annotated[bool, Parameter(negative=())] = False,
    profile: Annotated[bool, Parameter(negative=())] = False,
    per_frame: Annotated[bool, Parameter(negative=())] = False,
    gestures: GestureOptions | None = None,
    columns: CorpusColumns | None = None,
    tier: Annotated[str | None, _PHONES] = None,
    word_tier: Annotated[str | None, _PHONES] = None,
    steps: Annotated[int, _PHONES] = 1,
    audio_offset: Annotated[float, _PHONES] = 0.0,
    model: Annotated[Path | None, _TRACKING] = None,
    method: Annotated[Literal["auto", "snake"] | None, _TRACKING] = None,
    smooth_s: Annotated[float, _TRACKING] = 0.0,
    use_labels: Annotated[bool, _TRACKING, Parameter(negative=())] = False,
    adapt: Annotated[bool, _TRACKING] = True,
    workers: Annotated[int | None, _WHERE] = None,
    scheduler: Annotated[str | None, _WHERE] = None,
    reading: RecordingOptions = RecordingOptions(),
    label_reading: LabelOptions = LabelOptions(),
    snake: SnakeOptions = None,
) -> int:
    """Track and measure a whole corpus.

    Parameters
    ----------
    source
        A folder, in which videos pair with TextGrids and audio by their names. Or a
        manifest (.csv or .xlsx) with the columns video and speaker, and optionally textgrid,
        audio, labels, model, pixel_mm, fps, offset_s and any of your own.
    output
        The folder for tables, tracks and the report. Run again to resume, or after any change.
    speakers
        Who speaks in each recording, unless a manifest says. folder: the top folder names the
        speaker (F1/01.avi). prefix: the start of the file name does (F1_01.avi). one: all are
        one speaker. each (the default): not known. A speaker's recordings share one palate, so
        their measures can be compared.
    check
        Only pair and open the files, and list any problems.
    pictures
        Show the worst frames in the report. With --no-pictures it shows no participant.
    parquet
        Also write frames.parquet and tokens.parquet, which are smaller and load faster.
    contours
        Also write contours.csv: each token's contours in millimetres, Cartesian and polar.
    profile
        Also write profile.csv: each token's aperture and area functions.
    per_frame
        Write contours.csv and profile.csv for every frame, and not for every token. This is also
        done where there are no TextGrids.
    tier
        The tier whose labelled intervals become tokens, by name or number. By default the only
        one, or the one named "phones".
    word_tier
        The tier of the enclosing words. By default the one named "words".
    steps
        How many times to measure each token, evenly from its start to its end. 1 is the midpoint.
    audio_offset
        Seconds by which the sound starts after the video, beyond what the video file says.
    model
        From `uvula adapt` or `uvula train`. By default, the shipped model.
    method
        auto is uvula's own tracker; snake is an active contour. By default auto, or the method that
        --model was made for.
    smooth_s
        Smooth the contours over time, keeping peaks. The window's SD in seconds: 0.015 suits 83
        frames/s, and 0 is none.
    use_labels
        Also use label files that have a video's stem, such as s1.csv. A manifest's labels and the
        studio's corrections are always used.
    adapt
        Tune the tracker to each speaker's labels. Labels replace the tracker's contours on their
        own frames either way.
    workers
        How many processes to use. By default, one per core.
    scheduler
        Work on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
    """
    gestures, columns = gestures or GestureOptions(), columns or CorpusColumns()
    try:
        with _progress() as progress:
            results = uvula.run_corpus(
                source,
                output,
                speakers=speakers,
                tier=tier,
                word_tier=word_tier,
                steps=steps,
                audio_offset_s=audio_offset,
                model=model,
                method=method,
                smooth_s=smooth_s,
                use_labels=use_labels,
                adapt=adapt,
                pictures=pictures,
                parquet=parquet,
                contours=contours,
                profile=profile,
                per_frame=per_frame,
                gestures=gestures.by_variable(),
                towards=gestures.towards,
                threshold=gestures.threshold,
                intensity=columns.intensity,
                regions=[uvula.Region.from_text(text) for text in columns.regions],
                columns=columns.columns,
                snake=snake,
                workers=workers,
                scheduler=scheduler,
                check_only=check,
                progress=progress,
                **asdict(reading),
                **asdict(label_reading),
            )
    except KeyboardInterrupt:
        print("uvula: Stopped. Run the same command to go on from here.", file=sys.stderr)
        return 128 + signal.SIGINT  # As a shell reports Ctrl+C.
    print(results.summary())
    if not check:
        print(f"Wrote {', '.join(str(output / path.name) for path in results.files)}.")
    for entry in results.failures:
        what = f"The tokens of {entry.name}" if entry.tracks else entry.name
        print(f"uvula: {what} failed: {entry.error}", file=sys.stderr)
    return 1 if results.failures else 0


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal; in a batch job's log, a line now and then."""
    console = Console(stderr=True)
    shown = console.is_terminal
    columns = BarColumn(20), "{task.description}"
    with Progress(*columns, console=console, transient=True, disable=not shown) as bar:
        task = bar.add_task("Listing the corpus", total=None)
        started = logged = time.monotonic()

        def update(stage: str, done: int, total: int) -> None:
            nonlocal started, logged
            now, line = time.monotonic(), f"{stage}: {done:,} of {total:,}"
            if not done:
                started = logged = now
            elif now > started:
                rate = done / (now - started)
                left = timedelta(seconds=round((total - done) / rate))
                decimals = 1 if rate < 10 else 0
                line += f", {rate:,.{decimals}f} a second, {left} left"
            bar.update(task, completed=done, total=total, description=line)
            if not shown and now - logged >= LOG_EVERY_S:
                print(line, file=sys.stderr)
                logged = now

        yield update
