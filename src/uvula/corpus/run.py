"""A whole corpus in one call."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import uvula
from uvula.api.inputs import LABEL_READING, READING, stamp_of
from uvula.api.road import Tracking
from uvula.api.tables import Gestures, Sampling
from uvula.corpus.check import check_corpus, list_corpus, problem_list
from uvula.corpus.extras import Extras
from uvula.corpus.folder import SpeakerRule
from uvula.corpus.jobs import digest
from uvula.corpus.privacy import patient_name_problems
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
from uvula.corpus.runner import StageProgress, lock_results_folder
from uvula.corpus.settings import region_from_json, region_to_json, snake_from_json, snake_to_json
from uvula.corpus.stages import Stages
from uvula.corpus.workers import Scheduler, choose_workers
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
    snake: SnakeSettings | None = None,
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
    regions: Sequence[uvula.Region] = (),
    columns: PathLike | None = None,
    workers: int | None = None,
    scheduler: Scheduler | None = None,
    check_only: bool = False,
    progress: StageProgress | None = None,
) -> Results:
    """Track and measure a folder or a manifest, and write tables, tracks and a report.

    This is `uvula run`. Work that an earlier call finished is skipped. A damaged file fails only
    its own recording: see `Results.failures`. A cell of the manifest wins over an option.

    Parameters
    ----------
    source
        A folder of recordings, or a manifest: a table with a row for each.
    output
        The results folder. It must be new, empty, or an earlier result of this corpus.
    speakers
        Who speaks, if no manifest says: "each" recording has its own speaker (the default), or the
        top "folder" names the speaker, or the file name's "prefix" does, or there is just "one".
    tier, word_tier, steps, audio_offset_s
        As in `measure_intervals`: which intervals become tokens, and at how many times.
    model
        The file of a tracker, from `uvula adapt` or `uvula train`. By default, the shipped one.
    use_labels
        Also use label files that have a video's stem. A manifest's labels and the studio's
        corrections are always used.
    adapt
        Adapt the model to each speaker's labels, besides putting them in place of their frames.
    method, smooth_s, snake
        As in `track`.
    pixel_mm, fps, corpus, series, variable
        As in `read_recording`.
    label_scale, label_offset, pts_order
        As in `read_labels`.
    pictures
        Show the worst frames in the report. Without them it holds no image of a participant.
    parquet
        Also write the tables as Parquet, apart from `recordings.csv`.
    contours, profile
        Also write the table of `tract_contours` or `tract_profile`, for each token.
    per_frame
        Write those two for every frame instead, as is done where no recording has a TextGrid.
    gestures
        For each variable, the labels to find its gestures in: `{"lip_aperture": ["p", "b"]}`.
    towards, threshold
        As in `uvula.gestures`.
    intensity
        Add the columns of `region_intensity`.
    regions
        Add those, and a column for each of these further regions.
    columns
        A table of your own measures to add, by `recording` and by `frame` or `time_s`.
    workers
        How many processes to use; by default, one per core. With 1, this process does the work.
    scheduler
        A Dask cluster, or its address, to work on instead. Its workers must see the same files.
    check_only
        Only pair and open the files, and return what was found.
    progress
        Called with the name of the stage, the work done, and the work expected.

    Returns
    -------
    Results
        The recordings with their files and figures. The folder holds `frames.csv` (`recording`,
        `speaker` and the columns of `tract_variables`), `tokens.csv` (likewise, with those of
        `measure_intervals`), `recordings.csv`, `report.html` and `tracks/`.

    Examples
    --------
    >>> results = uvula.run_corpus(
    ...     "demo/corpus", "results", pixel_mm=2.94, speakers="folder", workers=1
    ... )
    >>> [recording.speaker for recording in results.recordings], results.failures
    (['s1', 's2', 's3'], [])
    >>> import pandas as pd
    >>> tokens = pd.read_csv(results.folder / "tokens.csv", keep_default_na=False, na_values="")
    """
    source, folder = existing(source).resolve(), Path(output).resolve()
    model = existing(model).resolve() if model else None
    tracking = Tracking(method=method, smooth_s=float(smooth_s), snake=snake)
    sampling = Sampling(tier=tier, word_tier=word_tier, steps=steps)
    columns = existing(columns).resolve() if columns else None
    own_columns = read_series(columns) if columns else None
    gesture_labels = {
        column: [labels] if isinstance(labels, str) else list(labels)
        for column, labels in (gestures or {}).items()
    }
    # Stored in `results.json`, so that `rerun` can repeat this call.
    settings = _without_none(
        contours=contours or None,
        profile=profile or None,
        per_frame=per_frame or None,
        gestures=gesture_labels or None,
        towards=towards,
        threshold=threshold if gesture_labels else None,
        intensity=intensity or None,
        regions=[region_to_json(region) for region in regions] or None,
        columns=str(columns) if columns else None,
        speakers=speakers,
        audio_offset_s=audio_offset_s,
        model=str(model) if model else None,
        use_labels=use_labels,
        adapt=adapt,
        pictures=pictures,
        parquet=parquet or None,
        encoding=given_encoding(),
        method=method,
        smooth_s=float(smooth_s),
        snake=snake_to_json(snake) if snake else None,
        tier=tier,
        word_tier=word_tier,
        steps=steps,
        pixel_mm=pixel_mm,
        fps=fps,
        corpus=corpus,
        series=series,
        variable=variable,
        label_scale=label_scale,
        label_offset=label_offset,
        pts_order=pts_order,
    )
    entries, problems = _list_recordings(source, settings)
    listing = _listing_digest(entries, folder, settings)
    has_textgrids = any(entry.textgrid for entry in entries)
    extras = Extras(
        contours=contours,
        profile=profile,
        per_frame=per_frame or ((contours or profile) and not has_textgrids),
        gestures=Gestures(labels=gesture_labels, towards=towards, threshold=threshold),
        intensity=intensity or bool(regions),
        regions=tuple(regions),
    )
    problems += extras.problems(entries, own_columns)
    problems += patient_name_problems(entries, source, folder)
    _refuse_other_corpus(folder, source, entries)

    chosen_workers = choose_workers(workers, scheduler, n_recordings=len(entries))
    with lock_results_folder(folder, chosen_workers, progress) as runner:
        by_name, checked = check_corpus(runner, entries, problems, tracking, sampling)
        if check_only:
            return Results(folder, source, tuple(by_name.values()), settings)
        if damaged := [entry.error for entry in by_name.values() if entry.error]:
            warnings.warn(problem_list("The run goes on", damaged), UvulaWarning, stacklevel=2)
        stages = Stages(runner, by_name, checked, tracking, sampling, extras, own_columns)
        if adapt:
            stages.adapt()
        tracked = stages.track()
        # From here on the results change, so they count as out of date until the run ends.
        (folder / WORK / LISTING).unlink(missing_ok=True)
        measured = stages.measure(tracked, stages.pool(tracked))
        results = Results(folder, source, tuple(stages.entries.values()), settings)
        if not measured:
            errors = [entry.error for entry in results.failures if entry.error]
            raise UvulaError(problem_list("No recording could be measured", errors))
        stages.join(measured, parquet=parquet)
        if gesture_labels and not any(
            entry.summary.get("gestures") for entry in results.recordings
        ):
            warnings.warn("No interval has a label of --gesture.", UvulaWarning, stacklevel=2)
        report(runner, results, measured, stages.measured)
        write_results(results)
        runner.clear_stale()
        (folder / WORK / LISTING).write_text(listing)
    return results


def rerun(folder: PathLike, **options: Any) -> Results:
    """Bring a results folder up to date, with the options that made it and these."""
    results = read_results(folder)
    settings = dict(results.settings)
    if "snake" in settings:
        settings["snake"] = snake_from_json(settings["snake"])
    settings["regions"] = [region_from_json(region) for region in settings.get("regions", ())]
    with text_encoding(settings.pop("encoding", None)):
        return run_corpus(results.source, folder, **settings | options)


def is_out_of_date(results: Results) -> bool:
    """Whether a recording, label file, TextGrid or model may have changed since the run saw it."""
    try:
        entries, problems = _list_recordings(results.source, results.settings)
        seen = (results.folder / WORK / LISTING).read_text()
        return bool(problems) or _listing_digest(entries, results.folder, results.settings) != seen
    except UvulaError, OSError:
        return True


def _list_recordings(source: Path, settings: dict[str, Any]) -> tuple[list[Entry], list[str]]:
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


def _listing_digest(entries: list[Entry], folder: Path, settings: dict[str, Any]) -> str:
    """A digest of the list and of its files' sizes and times, which a move leaves as they are."""

    def sizes_and_times(path: Path) -> list[tuple[int, int]]:
        return [(size, written) for size, written, _ in stamp_of(path)]

    def files(entry: Entry) -> object:
        return [(relative(path, folder), sizes_and_times(path)) for path in entry.files]

    rows = [(e.name, e.speaker, e.columns, e.reading, e.offset_s, files(e)) for e in entries]
    own_columns = sizes_and_times(Path(settings["columns"])) if "columns" in settings else ()
    return digest(rows, own_columns)


def _without_none(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse_other_corpus(folder: Path, source: Path, entries: list[Entry]) -> None:
    """A run deletes stale results, so a mistyped -o could delete those of another corpus."""
    if not entries or not (folder / INDEX).exists():
        return
    earlier = read_results(folder)
    videos = {entry.video for entry in earlier.recordings}
    moved = not any(video.exists() for video in videos)
    if earlier.source != source and not moved and videos.isdisjoint(e.video for e in entries):
        raise UvulaError(f"{folder} holds the results of {earlier.source}. Give -o another folder.")
