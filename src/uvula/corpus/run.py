"""A whole corpus in one call."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import uvula
from uvula.api.inputs import LABEL_READING, READING, stamp_of
from uvula.api.road import Tracking
from uvula.api.tables import Gestures, Sampling
from uvula.corpus.check import check_corpus, list_corpus, listed
from uvula.corpus.extras import Extras
from uvula.corpus.folder import SpeakerRule
from uvula.corpus.jobs import digest
from uvula.corpus.privacy import naming_patients
from uvula.corpus.report import report
from uvula.corpus.results import (
    INDEX,
    LISTING,
    WORK,
    Entry,
    Results,
    read_results,
    relative,
    write_results,
)
from uvula.corpus.stages import Stages
from uvula.corpus.workers import Scheduler, choose_workers
from uvula.corpus.workspace import Progress, claim
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.files import PathLike, existing
from uvula.io.tables.series import read_series
from uvula.io.text import given_encoding, text_encoding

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
    use_labels: bool = False,
    adapt: bool = True,
    method: Literal["auto", "snake"] | None = None,
    smooth_s: float = 0.0,
    snake: "SnakeSettings | None" = None,
    pixel_mm: float | None = None,
    fps: float | None = None,
    corpus: str | None = None,
    series: str | None = None,
    variable: str | None = None,
    label_scale: float | None = None,
    label_offset: int = 0,
    pts_order: str | None = None,
    pictures: bool = True,
    parquet: bool = False,
    contours: bool = False,
    profile: bool = False,
    per_frame: bool = False,
    gestures: Mapping[str, Sequence[str]] | None = None,
    towards: Literal["minimum", "maximum"] | None = None,
    threshold: float = 0.2,
    intensity: bool = False,
    regions: "Sequence[uvula.Region]" = (),
    columns: PathLike | None = None,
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
    use_labels
        Also use label files that have a video's stem. A manifest's labels and the studio's
        corrections are always used.
    adapt
        Adapt the model to each speaker's labels, besides putting them in place of their frames.
    pictures
        Show the worst frames in the report. Without them it holds no image of a participant.
    parquet
        Also write the tables, but for that of the recordings, as Parquet.
    contours, profile
        Also write `tract_contours` or `tract_profile` for each token; or else `per_frame`, as is
        done where no recording has a TextGrid.
    gestures
        For each variable, the labels to find its gestures in. `towards` and `threshold` are as in
        `uvula.gestures`.
    intensity, regions
        Add the columns of `region_intensity`, and those of these further regions.
    columns
        A table of your own measures, by `recording` and by `frame` or `time_s`, to add too.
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
    tracking = Tracking(method=method, smooth_s=float(smooth_s), snake=snake)
    sampling = Sampling(tier=tier, word_tier=word_tier, steps=steps)
    columns = columns and existing(columns).resolve()
    own_columns = read_series(columns) if columns else None
    wanted = {
        k: [own] if isinstance(own, str) else list(own) for k, own in (gestures or {}).items()
    }
    settings = _given(
        contours=contours or None,
        profile=profile or None,
        per_frame=per_frame or None,
        gestures=wanted or None,
        towards=towards,
        threshold=threshold if wanted else None,
        intensity=intensity or None,
        regions=[asdict(region) for region in regions] or None,
        columns=str(columns) if columns else None,
        speakers=speakers,
        audio_offset_s=audio_offset_s,
        model=model and str(model),
        use_labels=use_labels,
        adapt=adapt,
        pictures=pictures,
        parquet=parquet or None,
        encoding=given_encoding(),
        **asdict(tracking),
        **asdict(sampling),
        pixel_mm=pixel_mm,
        fps=fps,
        corpus=corpus,
        series=series,
        variable=variable,
        label_scale=label_scale,
        label_offset=label_offset,
        pts_order=pts_order,
    )
    entries, problems = _list(source, settings)
    listing = _state_of(entries, folder, settings)
    extras = Extras(
        contours=contours,
        profile=profile,
        per_frame=per_frame or ((contours or profile) and not any(e.textgrid for e in entries)),
        gestures=Gestures(labels=wanted, towards=towards, threshold=threshold),
        intensity=intensity or bool(regions),
        regions=tuple(regions),
    )
    problems += extras.problems(entries, own_columns)
    problems += naming_patients(entries, source, folder)
    _refuse_other_corpus(folder, source, entries)

    with claim(folder, choose_workers(workers, scheduler, most=len(entries)), progress) as space:
        checked, digests = check_corpus(space, entries, problems, tracking, sampling)
        if check_only:
            return Results(folder, source, tuple(checked.values()), settings)
        if damaged := [entry.error for entry in checked.values() if entry.error]:
            warnings.warn(listed("The run goes on", damaged), UvulaWarning, stacklevel=2)
        stages = Stages(space, checked, digests, tracking, sampling, extras, own_columns)
        if adapt:
            stages.adapt()
        tracked = stages.track()
        (folder / WORK / LISTING).unlink(missing_ok=True)
        measured = stages.measure(tracked, stages.pool(tracked))
        results = Results(folder, source, tuple(stages.entries.values()), settings)
        if not measured:
            errors = [entry.error for entry in results.failures if entry.error]
            raise UvulaError(listed("No recording could be measured", errors))
        stages.join(measured, parquet=parquet)
        if wanted and not any(entry.summary.get("gestures") for entry in results.recordings):
            warnings.warn("No interval has a label of --gesture.", UvulaWarning, stacklevel=2)
        report(space, results, measured, stages.measured)
        write_results(results)
        space.clear_stale()
        (folder / WORK / LISTING).write_text(listing)
    return results


def rerun(folder: PathLike, **options: Any) -> Results:
    """Bring a results folder up to date, with the options that made it and these."""
    results = read_results(folder)
    settings = dict(results.settings)
    if "snake" in settings:
        settings["snake"] = uvula.SnakeSettings(**settings["snake"])
    settings["regions"] = [uvula.Region(**region) for region in settings.get("regions", ())]
    with text_encoding(settings.pop("encoding", None)):
        return run_corpus(results.source, folder, **settings | options)


def is_behind(results: Results) -> bool:
    """Whether a recording, label file, TextGrid or model may have changed since the run saw it."""
    try:
        entries, problems = _list(results.source, results.settings)
        seen = (results.folder / WORK / LISTING).read_text()
        return bool(problems) or _state_of(entries, results.folder, results.settings) != seen
    except (UvulaError, OSError):
        return True


def _list(source: Path, settings: dict[str, Any]) -> tuple[list[Entry], list[str]]:
    def chosen(*names: str) -> dict[str, Any]:
        return {name: settings[name] for name in names if name in settings}

    defaults = {
        "model": Path(settings["model"]) if "model" in settings else None,
        "offset_s": settings["audio_offset_s"],
        "reading": chosen(*READING),
        "label_reading": chosen(*LABEL_READING),
    }
    speakers, use_labels = settings.get("speakers"), settings["use_labels"]
    with text_encoding(settings.get("encoding")):
        return list_corpus(source, speakers, defaults, use_labels=use_labels)


def _state_of(entries: list[Entry], folder: Path, settings: dict[str, Any]) -> str:
    """A digest of the list and of its files' sizes and times, which a move leaves as they are."""

    def files(entry: Entry) -> object:
        return [(relative(p, folder), [part[:2] for part in stamp_of(p)]) for p in entry.files]

    own = (
        [part[:2] for part in stamp_of(Path(settings["columns"]))] if "columns" in settings else ()
    )
    return digest(
        [(e.name, e.speaker, e.columns, e.reading, e.offset_s, files(e)) for e in entries], own
    )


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
