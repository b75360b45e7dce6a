"""Before any work: list the corpus, open every file, and gather every problem."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import uvula
from uvula.api.inputs import OverlayError, content_digest
from uvula.api.pairing import few
from uvula.api.road import ModelIdentity, Tracking, can_adapt
from uvula.api.tables import Sampling
from uvula.corpus.folder import SpeakerRule, read_folder
from uvula.corpus.manifest import MANIFEST_SUFFIXES, read_manifest
from uvula.corpus.results import Entry
from uvula.corpus.runner import JobRunner
from uvula.corpus.snapshot import Snapshot, write_snapshot
from uvula.corpus.summary import count
from uvula.data.names import folded
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import suffix_of
from uvula.io.text import given_encoding


class Checked(NamedTuple):
    """What the later jobs of a recording depend on. A digest is None if there is no such input."""

    video_digest: str
    textgrid_digest: str | None
    labels_digest: str | None
    contours_digest: str | None
    """Of just the labels that a model learns from, and not of the frames marked unusable."""
    snapshot: Path
    has_corrections: bool
    model: ModelIdentity
    can_adapt: bool
    adaptation_key: str | None = None
    """The key of the job that adapted its model."""


def list_corpus(
    source: Path,
    speakers: SpeakerRule | None,
    defaults: dict[str, Any],
    *,
    use_labels: bool = False,
) -> tuple[list[Entry], list[str]]:
    """The recordings, and the problems of the list. `defaults` fill the fields that it leaves."""
    if source.is_dir():
        entries, problems = read_folder(source, speakers or "each", defaults, use_labels=use_labels)
    elif suffix_of(source) in MANIFEST_SUFFIXES:
        entries, problems = read_manifest(source, speakers, defaults, use_labels=use_labels)
    else:
        raise UvulaError(
            f"{source} is neither a folder nor a manifest (.csv or .xlsx). "
            "Give its folder, or use `uvula track` for one recording."
        )
    by_name = defaultdict(list)
    for entry in entries:
        by_name[folded(entry.name)].append(str(entry.video))
    for videos in by_name.values():
        if len(set(videos)) > 1:
            problems.append(
                f"{' and '.join(videos)} would share their results. Rename or drop one."
            )
        elif len(videos) > 1:
            problems.append(f"{videos[0]} is listed {len(videos)} times. List it once.")
    return entries, problems


def check_corpus(
    runner: JobRunner,
    entries: Sequence[Entry],
    problems: list[str],
    tracking: Tracking,
    sampling: Sampling,
) -> tuple[dict[str, Entry], dict[str, Checked]]:
    """The entries with what their files say, and what was found of those that can be tracked.

    A problem with the list or the options stops the run. A damaged file only fails its recording.
    """
    jobs = {}
    for entry in entries:
        files = [(str(path), runner.stamp(path)) for path in entry.files if path != entry.model]
        tiers = sampling.tier, sampling.word_tier
        jobs[entry.name] = runner.job(
            inspect_recording,
            {"entry": entry, "tiers": tiers, "corrected": bool(runner.stamp(entry.corrections))},
            depends_on=(files, entry.reading, entry.label_reading, tiers, given_encoding()),
            writes=(".snapshot",),
            reads=[entry.video],
        )
    models, model_problems = _check_models(runner, {entry.model for entry in entries}, tracking)
    outcomes = runner.run("Checking recordings", jobs)
    by_name, checked = {}, {}
    for entry in entries:
        job, outcome = jobs[entry.name], outcomes[entry.name]
        found = outcome.value
        if outcome.error:
            by_name[entry.name] = replace(entry, error=outcome.error)
        elif "overlay" in found:
            warnings.warn(f"Left out: {found['overlay']}", UvulaWarning, stacklevel=2)
        else:
            by_name[entry.name] = replace(
                entry,
                n_frames=found["n_frames"],
                pixel_mm=found["pixel_mm"],
                fps=found["fps"],
                tier=found["tier"],
                error=found["error"],
                notes=tuple(outcome.notes),
            )
            model, is_adaptable = models[entry.model]
            checked[entry.name] = Checked(
                video_digest=found["digests"]["video"],
                textgrid_digest=found["digests"]["textgrid"],
                labels_digest=found["digests"]["labels"],
                contours_digest=found["digests"]["contours"],
                snapshot=job.outputs[0],
                has_corrections=job.arguments["corrected"],
                model=model,
                can_adapt=is_adaptable,
            )

    readable = [by_name[name] for name in checked]
    problems = problems + model_problems + _missing_calibration(readable)
    if not by_name and not problems:
        problems = ["There are only videos that `uvula render` drew."]
    damaged = [entry.error for entry in by_name.values() if entry.error]
    annotated = [entry for entry in readable if entry.textgrid]
    # If all of several TextGrids fail, the cause is an option such as --tier, and not the files.
    all_textgrids_fail = len(annotated) > 1 and all(entry.error for entry in annotated)
    if problems or not readable or all_textgrids_fail:
        raise UvulaError(problem_list("Nothing was tracked", problems + damaged))
    _warn_of_mixed_sizes((entry, outcomes[entry.name].value["size"]) for entry in readable)
    return by_name, checked


def problem_list(heading: str, problems: Sequence[str]) -> str:
    """A message with a line for each distinct problem."""
    distinct = list(dict.fromkeys(problems))
    return "\n  ".join([f"{heading}. Found {count(len(distinct), 'problem')}:", *distinct])


def inspect_recording(
    output: Path, *, entry: Entry, tiers: tuple[str | None, str | None], corrected: bool
) -> dict[str, Any]:
    """A job: read a recording's header and its other files, and keep a snapshot of those."""
    try:
        recording = entry.read()
    except OverlayError as error:
        output.touch()
        return {"overlay": str(error)}
    labels = entry.read_labels(recording, corrected=corrected)
    textgrid = tier = textgrid_error = None
    try:
        if entry.textgrid:
            textgrid, tier = _read_textgrid(entry.textgrid, *tiers)
    except (UvulaError, OSError) as error:  # Its frames can still be measured.
        textgrid_error = str(error)
    digests = write_snapshot(Snapshot(labels, textgrid), output)
    rows, columns = recording.image_shape
    return {
        "n_frames": recording.n_frames,
        "pixel_mm": recording.pixel_mm,
        "fps": recording.fps,
        "tier": tier,
        "error": textgrid_error,
        "size": f"{columns}×{rows}",
        "digests": digests | {"video": content_digest(entry.video)},
    }


def _read_textgrid(
    path: Path, tier: str | None, word_tier: str | None
) -> tuple[uvula.TextGrid, str]:
    """The TextGrid, if it has the tiers, and the name or number of the tokens' tier."""
    textgrid = uvula.read_textgrid(path)
    try:
        if word_tier:
            textgrid.tier(word_tier)  # Raises if there is no such tier.
        name = textgrid.tier(tier).name
    except UvulaError as error:
        raise UvulaError(f"{path}: {error}") from error
    return textgrid, tier or name


def _check_models(
    runner: JobRunner, paths: Iterable[Path | None], tracking: Tracking
) -> tuple[dict[Path | None, tuple[ModelIdentity, bool]], list[str]]:
    """Each model's identity and whether it adapts, and the problems with any."""
    jobs = {
        path: runner.job(
            inspect_model,
            {"path": path, "tracking": tracking},
            depends_on=(str(path), runner.stamp(path), tracking),
            reads=[path],
        )
        for path in paths
        if path
    }
    shipped = ModelIdentity.of_file(None, tracking), can_adapt(None, tracking)
    models = dict.fromkeys([None, *jobs], shipped)
    outcomes = runner.run("Checking models", jobs)
    for path, outcome in outcomes.items():
        if not outcome.error:
            identity = ModelIdentity(outcome.value["digest"], is_shipped=False)
            models[path] = identity, outcome.value["can_adapt"]
    return models, sorted(outcome.error for outcome in outcomes.values() if outcome.error)


def inspect_model(path: Path, tracking: Tracking) -> dict[str, Any]:
    """A job: refuse a model whose tracks could not be measured."""
    from uvula.measure.anatomy import check_articulators

    model = uvula.read_model(path, "tracker", "snake")
    check_articulators(model.layout, str(path))
    return {"digest": content_digest(path), "can_adapt": can_adapt(model, tracking)}


def _warn_of_mixed_sizes(sized: Iterable[tuple[Entry, str]]) -> None:
    """Frames of another size mostly come from another protocol, with other pixels."""
    examples: dict[float, dict[str, str]] = defaultdict(dict)
    for entry, size in sized:
        if "pixel_mm" in entry.reading:
            examples[entry.reading["pixel_mm"]].setdefault(size, f"{entry.name} ({size})")
    for pixel_mm, by_size in examples.items():
        if len(by_size) > 1:
            warnings.warn(
                f"{few(list(by_size.values()))} differ in size, yet all get pixels of {pixel_mm:g} "
                "mm. Unless they were only cropped, give each its own pixel_mm in a manifest.",
                UvulaWarning,
                stacklevel=2,
            )


def _missing_calibration(entries: Sequence[Entry]) -> list[str]:
    """A problem for each size or rate that no file gives. uvula never guesses them."""
    lacking = {
        "No pixel size is known for {}. Give --pixel-mm, --corpus, or a column pixel_mm.": [
            entry.name for entry in entries if not entry.pixel_mm
        ],
        "No frame rate is known for {}. Give --fps, --corpus, or a column fps.": [
            entry.name for entry in entries if entry.textgrid and not entry.fps
        ],
    }
    return [message.format(few(names)) for message, names in lacking.items() if names]
