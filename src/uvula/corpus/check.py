"""Before any work: list the corpus, open every file, and gather every problem."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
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
from uvula.corpus.snapshot import Snapshot, write_snapshot
from uvula.corpus.workspace import Workspace
from uvula.data.names import folded
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import suffix_of
from uvula.io.text import given_encoding


class Checked(NamedTuple):
    """What later jobs know of a recording's inputs. Text is a digest; None is no such input."""

    video: str
    textgrid: str | None
    labels: str | None
    contours: str | None
    """Of just the labels that a model learns from."""
    snapshot: Path
    has_corrections: bool
    model: ModelIdentity
    can_adapt: bool
    adaptation: str | None = None
    """Of what its model was adapted to."""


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
    space: Workspace,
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
        files = [(str(path), space.stamp(path)) for path in entry.files if path != entry.model]
        tiers = sampling.tier, sampling.word_tier
        jobs[entry.name] = space.job(
            inspect_recording,
            {"entry": entry, "tiers": tiers, "corrected": bool(space.stamp(entry.corrections))},
            needs=(files, entry.reading, entry.label_reading, tiers, given_encoding()),
            writes=(".snapshot",),
            reads=[entry.video],
        )
    models, model_problems = _check_models(space, {entry.model for entry in entries}, tracking)
    outcomes = space.do("Checking recordings", jobs)
    checked, digests = {}, {}
    for entry in entries:
        job, outcome = jobs[entry.name], outcomes[entry.name]
        if outcome.error:
            checked[entry.name] = replace(entry, error=outcome.error)
        elif "overlay" in outcome.value:
            warnings.warn(f"Left out: {outcome.value['overlay']}", UvulaWarning, stacklevel=2)
        else:
            facts, (model, is_adaptable) = outcome.value["facts"], models[entry.model]
            checked[entry.name] = replace(entry, **facts, notes=tuple(outcome.notes))
            digests[entry.name] = Checked(
                **outcome.value["digests"],
                snapshot=job.outputs[0],
                has_corrections=job.arguments["corrected"],
                model=model,
                can_adapt=is_adaptable,
            )

    problems = problems + model_problems + _lacking([checked[name] for name in digests])
    if not checked and not problems:
        problems = ["There are only videos that `uvula render` drew."]
    damaged = [entry.error for entry in checked.values() if entry.error]
    annotated = [entry for entry in checked.values() if entry.textgrid and entry.name in digests]
    hopeless = not digests or (len(annotated) > 1 and all(entry.error for entry in annotated))
    if problems or hopeless:
        raise UvulaError(listed("Nothing was tracked", problems + damaged))
    _warn_of_mixed_sizes((checked[name], outcomes[name].value["size"]) for name in digests)
    return checked, digests


def listed(verdict: str, problems: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(problems))
    count = f"{len(distinct):,} problem{'s' * (len(distinct) > 1)}"
    return "\n  ".join([f"{verdict}. Found {count}:", *distinct])


def inspect_recording(
    output: Path, *, entry: Entry, tiers: tuple[str | None, str | None], corrected: bool
) -> dict[str, Any]:
    """A job: read a recording's header and its other files, and keep a snapshot of those."""
    try:
        recording = entry.read()
    except OverlayError as error:
        output.touch()
        return {"overlay": str(error)}
    facts: dict[str, Any] = {
        "n_frames": recording.n_frames,
        "pixel_mm": recording.pixel_mm,
        "fps": recording.fps,
    }
    labels, textgrid = entry.read_labels(recording, corrected=corrected), None
    try:
        if entry.textgrid:
            textgrid, facts["tier"] = _read_textgrid(entry.textgrid, *tiers)
    except (UvulaError, OSError) as error:  # Its frames can still be measured.
        facts["error"] = str(error)
    digests = write_snapshot(Snapshot(labels, textgrid), output)
    return {
        "facts": facts,
        "size": "{1}×{0}".format(*recording.image_shape),
        "digests": digests | {"video": content_digest(entry.video)},
    }


def _read_textgrid(
    path: Path, tier: str | None, word_tier: str | None
) -> tuple["uvula.TextGrid", str]:
    """The TextGrid, if it has the tiers, and the name or number of the tokens' tier."""
    textgrid = uvula.read_textgrid(path)
    try:
        textgrid.tier(word_tier or tier)
        name = textgrid.tier(tier).name
    except UvulaError as error:
        raise UvulaError(f"{path}: {error}") from error
    return textgrid, tier or name


def _check_models(
    space: Workspace, paths: Iterable[Path | None], tracking: Tracking
) -> tuple[dict[Path | None, tuple[ModelIdentity, bool]], list[str]]:
    """Each model's identity and whether it adapts, and the problems with any."""
    jobs = {
        path: space.job(
            inspect_model,
            {"path": path, "tracking": tracking},
            needs=(str(path), space.stamp(path), tracking),
            reads=[path],
        )
        for path in paths
        if path
    }
    shipped = ModelIdentity.of_file(None, tracking), can_adapt(None, tracking)
    models = dict.fromkeys([None, *jobs], shipped)
    outcomes = space.do("Checking models", jobs)
    for path, outcome in outcomes.items():
        if not outcome.error:
            models[path] = ModelIdentity(**outcome.value[0]), outcome.value[1]
    return models, sorted(outcome.error for outcome in outcomes.values() if outcome.error)


def inspect_model(path: Path, tracking: Tracking) -> tuple[dict[str, Any], bool]:
    """A job: refuse a model whose tracks could not be measured."""
    from uvula.measure.anatomy import check_articulators

    model = uvula.read_model(path, "tracker", "snake")
    check_articulators(model.layout, str(path))
    return asdict(ModelIdentity.of_file(path, tracking)), can_adapt(model, tracking)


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


def _lacking(entries: Sequence[Entry]) -> list[str]:
    """What no file says and uvula never guesses."""
    lacking = {
        "No pixel size is known for {}. Give --pixel-mm, --corpus, or a column pixel_mm.": [
            entry.name for entry in entries if not entry.pixel_mm
        ],
        "No frame rate is known for {}. Give --fps, --corpus, or a column fps.": [
            entry.name for entry in entries if entry.textgrid and not entry.fps
        ],
    }
    return [message.format(few(names)) for message, names in lacking.items() if names]
