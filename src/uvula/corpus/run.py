"""A whole corpus in one call."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import uvula
from uvula.corpus.check import check_corpus, list_corpus, listed
from uvula.corpus.privacy import naming_patients
from uvula.corpus.report import report
from uvula.corpus.results import INDEX, Entry, Results, read_results, write_results
from uvula.corpus.settings import Sampling, SpeakerRule, Tracking
from uvula.corpus.stages import Stages
from uvula.corpus.workers import Scheduler, choose_workers
from uvula.corpus.workspace import Progress, claim
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.files import PathLike, existing

if TYPE_CHECKING:
    from uvula.tracking.snake.settings import SnakeSettings


def run_corpus(
    source: PathLike,
    output: PathLike,
    *,
    speakers: SpeakerRule | None = None,
    tier: str | None = None,
    word_tier: str | None = None,
    steps: int = 1,
    audio_offset_s: float = 0.0,
    model: PathLike | None = None,
    method: Literal["auto", "snake"] | None = None,
    smooth_s: float = 0.0,
    key_frames: int | None = None,
    snake: "SnakeSettings | None" = None,
    pixel_mm: float | None = None,
    fps: float | None = None,
    corpus: str | None = None,
    series: str | None = None,
    variable: str | None = None,
    label_scale: float | None = None,
    label_offset: int = 0,
    pts_order: str | None = None,
    workers: int | None = None,
    scheduler: "Scheduler | None" = None,
    check_only: bool = False,
    progress: Progress | None = None,
) -> Results:
    """Track and measure a folder or a manifest, and write tables, tracks and a report.

    Work that an earlier call finished is skipped. A bad file fails alone: see `Results.failures`.
    Options not described here are those of `read_recording`, `read_labels`, `track` and
    `measure_intervals`. They hold for every recording whose row does not say otherwise.

    Parameters
    ----------
    speakers
        Who speaks, if no manifest says: "each" recording has its own speaker (the default), or the
        top "folder" names the speaker, or the file name's "prefix" does, or there is just "one".
    tier
        By default, the only tier, or the one named "phones".
    workers
        How many processes work here; by default, one per core. With 1, this process does.
    scheduler
        A Dask cluster, or its address, to work on instead. Its workers must see the same files.
    check_only
        Stop after the check, and return what it found.
    progress
        Called with the stage, and its work done and expected.
    """
    source, folder = existing(source).resolve(), Path(output).resolve()
    model = model and existing(model).resolve()
    tracking = Tracking(method=method, smooth_s=float(smooth_s), key_frames=key_frames, snake=snake)
    sampling = Sampling(tier=tier, word_tier=word_tier, steps=steps)
    reading = _given(pixel_mm=pixel_mm, fps=fps, corpus=corpus, series=series, variable=variable)
    label_reading = _given(label_scale=label_scale, label_offset=label_offset, pts_order=pts_order)
    settings = _given(
        speakers=speakers,
        audio_offset_s=audio_offset_s,
        model=model and str(model),
        **asdict(tracking),
        **asdict(sampling),
        **reading,
        **label_reading,
    )
    defaults = {
        "model": model,
        "offset_s": audio_offset_s,
        "reading": reading,
        "label_reading": label_reading,
    }
    entries, problems = list_corpus(source, speakers, defaults)
    problems += naming_patients(entries, source, folder)
    _refuse_other_corpus(folder, source, entries)

    with claim(folder, choose_workers(workers, scheduler, most=len(entries)), progress) as space:
        checked, digests = check_corpus(space, entries, problems, tracking, sampling)
        if check_only:
            return Results(folder, source, tuple(checked.values()), settings)
        if damaged := [entry.error for entry in checked.values() if entry.error]:
            warnings.warn(listed("The run goes on", damaged), UvulaWarning, stacklevel=2)
        stages = Stages(space, checked, digests, tracking, sampling)
        stages.adapt()
        tracked = stages.track()
        measured = stages.measure(tracked, stages.pool(tracked))
        results = Results(folder, source, tuple(stages.entries.values()), settings)
        if not measured:
            errors = [entry.error for entry in results.failures if entry.error]
            raise UvulaError(listed("No recording could be measured", errors))
        stages.join(measured)
        report(space, results, measured, stages.measured)
        write_results(results)
        space.clear_stale()
    return results


def rerun(folder: PathLike, **options: Any) -> Results:
    """Bring a results folder up to date, with the options that made it and these."""
    results = read_results(folder)
    settings = dict(results.settings)
    if "snake" in settings:
        settings["snake"] = uvula.SnakeSettings(**settings["snake"])
    return run_corpus(results.source, folder, **settings | options)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse_other_corpus(folder: Path, source: Path, entries: list[Entry]) -> None:
    """A run clears what it has no use for, so a mistyped -o would cost another corpus's results."""
    if not entries or not (folder / INDEX).exists():
        return
    earlier = read_results(folder)
    videos = {entry.video for entry in earlier.recordings}
    moved = not any(video.exists() for video in videos)
    if earlier.source != source and not moved and videos.isdisjoint(e.video for e in entries):
        raise UvulaError(f"{folder} holds the results of {earlier.source}. Give -o another folder.")
