"""Before any work: list the corpus, open every file, and gather every problem."""

import glob
import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import uvula
from uvula.corpus.folder import few, read_folder
from uvula.corpus.jobs import digest
from uvula.corpus.manifest import MANIFEST_SUFFIXES, read_manifest
from uvula.corpus.results import Entry
from uvula.corpus.settings import Sampling, SpeakerRule, Tracking
from uvula.corpus.workspace import Workspace
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import suffix_of

PHONE_TIERS = ("phones", "phone", "phonemes", "mau")


class Digests(NamedTuple):
    """Of the contents of a recording's inputs; None where it has no such input."""

    video: str
    textgrid: str | None
    labels: str | None
    contours: str | None
    """Of just the labels that a model learns from."""
    model: str
    """Starts with the model's kind."""


def list_corpus(
    source: Path, speakers: SpeakerRule | None, defaults: dict[str, Any]
) -> tuple[list[Entry], list[str]]:
    """The recordings, and the problems of the list. `defaults` fill the fields that it leaves."""
    if source.is_dir():
        entries, problems = read_folder(source, speakers or "each", defaults)
    elif suffix_of(source) in MANIFEST_SUFFIXES:
        entries, problems = read_manifest(source, speakers, defaults)
    else:
        raise UvulaError(
            f"{source} is neither a folder nor a manifest (.csv or .xlsx). "
            "Give its folder, or use `uvula track` for one recording."
        )
    by_name = defaultdict(list)
    for entry in entries:
        by_name[entry.name.casefold()].append(str(entry.video))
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
) -> tuple[dict[str, Entry], dict[str, Digests]]:
    """The entries with what their files say, and the digests of those that can be tracked.

    A problem with the list or the options stops the run. A damaged file only fails its recording.
    """
    jobs = {
        entry.name: space.job(
            inspect_recording,
            {"entry": entry, "sampling": sampling},
            needs=(entry.reading, entry.label_reading, sampling, _signature(entry)),
        )
        for entry in entries
    }
    models, model_problems = _check_models(space, {entry.model for entry in entries}, tracking)
    outcomes = space.do("Checking recordings", jobs)
    checked, digests = {}, {}
    for entry in entries:
        outcome = outcomes[entry.name]
        if outcome.error:
            checked[entry.name] = replace(entry, error=outcome.error)
            continue
        checked[entry.name] = replace(entry, **outcome.value["facts"], notes=tuple(outcome.notes))
        digests[entry.name] = Digests._make([*outcome.value["digests"], models[entry.model]])

    problems = problems + model_problems + _lacking([checked[name] for name in digests])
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


def inspect_recording(entry: Entry, sampling: Sampling) -> Any:
    """A job: read a recording's header and its other files, and digest them."""
    recording = entry.read()
    facts: dict[str, Any] = {
        "n_frames": recording.n_frames,
        "pixel_mm": recording.pixel_mm,
        "fps": recording.fps,
    }
    labels = entry.read_labels()
    labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
    textgrid = None
    if entry.textgrid:
        try:
            facts["tier"] = _choose_tier(entry.textgrid, sampling)
            textgrid = content_digest(entry.textgrid)
        except (UvulaError, OSError) as error:  # Its frames can still be measured.
            facts["error"] = str(error)
    drawn = [
        (frame, name, contour.points.tobytes(), contour.articulators)
        for frame, contours in labels.frames.items()
        for name, contour in contours.items()
    ]
    contours = digest(drawn) if drawn else None
    labelled = digest(contours, sorted(labels.unusable)) if drawn or labels.unusable else None
    return {
        "facts": facts,
        "size": "{1}×{0}".format(*recording.image_shape),
        "digests": [content_digest(entry.video), textgrid, labelled, contours],
    }


def content_digest(path: Path) -> str:
    """Of a file, or a folder of frames. So a copied or touched file is no new work."""
    parts = []
    for part in _files(path):
        with part.open("rb") as file:
            parts.append(hashlib.file_digest(file, "sha256").digest())
    return digest(parts)


def _files(path: Path) -> list[Path]:
    """A recording may be a folder, or a header with its pixels in a file beside it."""
    if path.is_dir():
        return sorted(part for part in path.rglob("*") if part.is_file())
    if suffix_of(path) in (".mhd", ".nhdr"):
        return [path, *sorted(path.parent.glob(f"{glob.escape(path.stem)}.*raw*"))]
    return [path] if path.exists() else []


def _signature(entry: Entry) -> list[object]:
    """Changes whenever one of its files may have, and costs no reading."""
    paths = filter(None, [entry.video, entry.textgrid, entry.labels, entry.corrections])
    found = [(str(part), part.stat()) for path in paths for part in _files(path)]
    return [entry.name, *((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in found)]


def _choose_tier(path: Path, sampling: Sampling) -> str | None:
    textgrid = uvula.read_textgrid(path)
    phones = [tier.name for tier in textgrid.tiers if tier.name.casefold() in PHONE_TIERS]
    choice = sampling.tier or (phones[0] if len(phones) == 1 else None)
    try:
        textgrid.tier(sampling.word_tier or choice)
        tier = textgrid.tier(choice)
    except UvulaError as error:
        raise UvulaError(f"{path}: {error}") from error
    return choice or tier.name


def _check_models(
    space: Workspace, paths: Iterable[Path | None], tracking: Tracking
) -> tuple[dict[Path | None, str], list[str]]:
    """Each model's kind and digest, and the problems with any."""
    kind = "snake" if tracking.method == "snake" else "tracker"
    shipped = Path(str(files("uvula") / "models" / f"{kind}.h5"))
    digests = {path: content_digest(path or shipped) for path in paths}
    jobs = {
        path: space.job(inspect_model, {"path": path}, needs=(str(path), digests[path]))
        for path in digests
        if path
    }
    outcomes = space.do("Checking models", jobs)
    kinds = {None: kind} | {path: outcome.value for path, outcome in outcomes.items()}
    problems = sorted(outcome.error for outcome in outcomes.values() if outcome.error)
    return {path: f"{kinds[path]} {digests[path]}" for path in digests}, problems


def inspect_model(path: Path) -> str:
    """A job: refuse a model whose tracks could not be measured. Returns its kind."""
    from uvula.measure.anatomy import check_articulators

    model = uvula.read_model(path, "tracker", "snake")
    check_articulators(model.layout, str(path))
    return "tracker" if isinstance(model, uvula.Tracker) else "snake"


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
