"""`uvula run`"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter
from rich.console import Console
from rich.progress import BarColumn, Progress

import uvula
from uvula.cli.options import Output
from uvula.cli.reading import LabelOptions, RecordingOptions
from uvula.cli.snake import SnakeOptions

if TYPE_CHECKING:
    from uvula.corpus.results import Results

LOG_EVERY_S = 10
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
    tier: Annotated[str | None, _PHONES] = None,
    word_tier: Annotated[str | None, _PHONES] = None,
    steps: Annotated[int, _PHONES] = 1,
    audio_offset: Annotated[float, _PHONES] = 0.0,
    model: Annotated[Path | None, _TRACKING] = None,
    method: Annotated[Literal["auto", "snake"] | None, _TRACKING] = None,
    smooth_s: Annotated[float, _TRACKING] = 0.0,
    key_frames: Annotated[int | None, _TRACKING] = None,
    workers: Annotated[int | None, _WHERE] = None,
    scheduler: Annotated[str | None, _WHERE] = None,
    reading: RecordingOptions = RecordingOptions(),
    label_reading: LabelOptions = LabelOptions(),
    snake: SnakeOptions = None,
) -> int:
    """Track and measure a whole corpus. Run it again to resume, or to take up corrections.

    Parameters
    ----------
    source
        A folder, or a manifest (.csv or .xlsx) with the columns video and speaker.
    output
        The folder for tables, tracks and the report.
    speakers
        Who speaks, if no manifest says: each recording has its own speaker (the default); the top
        folder names the speaker (F1/01.avi); the prefix does (F1_01.avi); or there is just one.
    check
        Only list the problems.
    tier
        The tier of the tokens, by name or number. By default the only one, or "phones".
    word_tier
        The tier of the enclosing words. By default the one named "words".
    steps
        Time points per token, from its start to its end. One is the midpoint.
    audio_offset
        Seconds by which the sound starts after the video, beyond what the video file says.
    model
        From `uvula adapt` or `uvula train`. By default, the shipped model.
    method
        auto, or the paper's snake. By default, the model's.
    smooth_s
        Smooth over time, as in `uvula track`.
    key_frames
        As in `uvula track`.
    workers
        How many processes to use. By default, one per core.
    scheduler
        Work on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
    """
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
                key_frames=key_frames,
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
        return 130
    _summarise(results, output, checked_only=check)
    return 1 if results.failures else 0


def _summarise(results: "Results", output: Path, *, checked_only: bool) -> None:
    from uvula.corpus.folder import few
    from uvula.corpus.methods import count
    from uvula.corpus.results import FRAMES, REPORT, TOKENS

    done = [entry for entry in results.recordings if entry.tracks or checked_only]
    speakers = len({entry.speaker for entry in done})
    print(
        f"{'Checked' if checked_only else 'Measured'} {count(len(done), 'recording')} of "
        f"{count(speakers, 'speaker')}, {sum(bool(entry.textgrid) for entry in done):,} with a "
        f"TextGrid: {count(sum(entry.n_frames for entry in done), 'frame')}."
    )
    if speakers > 1 and results.source.is_dir() and "speakers" not in results.settings:
        print("Each recording counts as its own speaker. To pool them, give --speakers.")
    if checked_only:
        return
    if moved := [entry.name for entry in done if entry.summary["repositioned"]]:
        print(f"The head was repositioned in {few(moved)}.")
    if noted := [entry.name for entry in done if entry.notes]:
        print(f"The report has notes on {few(noted)}.")
    written = [output / name for name in (FRAMES, TOKENS, REPORT) if (output / name).exists()]
    print(f"Results: {', '.join(map(str, written))}")
    for entry in results.failures:
        print(f"uvula: {entry.name} failed: {entry.error}", file=sys.stderr)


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
                line += f", {rate:,.{int(rate < 10)}f} a second, {left} left"
            bar.update(task, completed=done, total=total, description=line)
            if not shown and now - logged >= LOG_EVERY_S:
                print(line, file=sys.stderr)
                logged = now

        yield update
