"""The recordings in a folder, and the files that go with each."""

import os
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from uvula.corpus.results import Entry, is_results
from uvula.corpus.settings import SpeakerRule
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.files import stem_of
from uvula.io.guard import suffix_of
from uvula.io.kinds import kind_of
from uvula.io.protect import holds_labels
from uvula.io.recordings.read import RECORDING_FORMATS, read_recording

ARRAYS = (".mat", ".h5", ".hdf5", ".npy", ".nii", ".nrrd", ".nhdr", ".mha", ".mhd")
"""These may hold a recording, or else labels, a model or a volume."""
PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm")
STACKS = (".dcm", ".ima", ".dicom", ".tif", ".tiff")
"""One of these files may hold a whole recording, or just one frame."""
FEWEST_PICTURES = 10
COMPANIONS = {
    "textgrid": (".textgrid",),
    "audio": (".wav", ".flac", ".aiff", ".aif", ".mp3", ".m4a", ".ogg"),
    "labels": (".csv", ".tsv", ".txt", ".xlsx", ".mat", ".zip", ".roi"),
}


def read_folder(
    root: Path, speakers: SpeakerRule, defaults: dict[str, Any]
) -> tuple[list[Entry], list[str]]:
    """Every recording at any depth, and the problems with pairing them."""
    videos: list[Path] = []
    others: list[Path] = []
    for folder, files in _walk(root):
        found = _recordings_in(folder, files)
        videos += found
        others += sorted(set(files) - set(found))
    # An array with a video's stem is that video's labels, or its frames once more.
    stems = {_key(stem_of(video)) for video in videos}
    arrays = [p for p in others if suffix_of(p) in ARRAYS and _key(stem_of(p)) not in stems]
    videos += [path for path in arrays if _kind(path) in ("recording", None)]
    # Where there is nothing else, the third axis of a volume must be time.
    videos = sorted(videos or [path for path in arrays if _kind(path) == "volume"])
    if not videos:
        raise UvulaError(f"{root} holds no recordings, such as .avi, .mp4 or DICOM files.")
    names = names_of(videos, root)
    entries = [
        Entry(name=name, video=video, speaker=speaker_of(name, root, speakers), **defaults)
        for name, video in zip(names, videos, strict=True)
    ]
    entries, problems = pair(entries, others, COMPANIONS, root)
    used = {path for entry in entries for path in (entry.video, entry.textgrid, entry.labels)}
    unused = [p for p in others if suffix_of(p) in (".textgrid", *ARRAYS) and p not in used]
    if unused and not problems:
        shown = few([path.relative_to(root).as_posix() for path in unused])
        warnings.warn(
            f"Left out, as neither recordings nor paired with one: {shown}.",
            UvulaWarning,
            stacklevel=2,
        )
    return entries, problems


def few(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def names_of(videos: Sequence[Path], root: Path) -> list[str]:
    """Each one's place under `root`, or else under the folder that all those outside it share."""
    outside = [video.parent for video in videos if not video.parent.is_relative_to(root)]
    one_drive = len({folder.anchor for folder in outside}) == 1
    shared = Path(os.path.commonpath(outside)) if one_drive else None

    def name(video: Path) -> str:
        base = root if video.parent.is_relative_to(root) else shared or video.anchor
        return (video.parent.relative_to(base) / stem_of(video)).as_posix()

    return [name(video) for video in videos]


def speaker_of(name: str, root: Path, rule: SpeakerRule) -> str:
    folder, _, stem = name.rpartition("/")
    match rule:
        case "each":
            return name
        case "folder":
            return folder.partition("/")[0] or root.name
        case "prefix":
            return re.split(r"(?<=.)[_\- ]", stem)[0]
        case "one":
            return root.name
    raise UvulaError(f"--speakers may be each, folder, prefix or one, not {rule!r}.")


def pair(
    entries: Sequence[Entry], files: Collection[Path], kinds: Collection[str], root: Path
) -> tuple[list[Entry], list[str]]:
    """Give each recording the files of these kinds that have its stem, in any letter case."""
    folders = {entry.video: _folders(entry.video, root) for entry in entries}
    telling = {part for parts in folders.values() for part in parts}
    by_stem: dict[str, dict[Path, Path]] = defaultdict(dict)
    for video in folders:
        by_stem[_key(stem_of(video))][video.parent] = video
    companions: dict[Path, dict[str, Any]] = defaultdict(dict)
    problems = []
    for kind in kinds:
        beside, apart = defaultdict(list), {}
        for path in files:
            namesakes = by_stem.get(_key(path.stem))
            if not namesakes or path in folders or suffix_of(path) not in COMPANIONS[kind]:
                continue
            if kind == "labels" and not (holds_labels(path) and _kind(path) in ("labels", None)):
                continue
            if path.parent in namesakes:
                beside[namesakes[path.parent]].append(path)
                continue
            # F1/wav/01.wav may go with F1/avi/01.avi, but never with M1/avi/01.avi.
            needed = _folders(path, root) & telling
            apart[path] = [video for video in namesakes.values() if needed <= folders[video]]
        found = defaultdict(list, beside)
        for path, candidates in apart.items():
            candidates = [video for video in candidates if video not in beside]
            if len(candidates) == 1:
                found[candidates[0]].append(path)
            elif candidates:
                problems.append(
                    f"{path} may go with {few([str(video) for video in candidates])}. "
                    "Move it beside its video, or use a manifest."
                )
        for video, paths in found.items():
            paths.sort(key=lambda path: COMPANIONS[kind].index(suffix_of(path)))
            if len(paths) > 1 and kind != "audio":
                problems.append(
                    f"{video} has several {kind} files: {few([str(path) for path in paths])}. "
                    "Keep one, or use a manifest."
                )
            companions[video][kind] = paths[0]
    return [replace(entry, **companions[entry.video]) for entry in entries], problems


def _kind(path: Path) -> str | None:
    """None for a damaged file, which is left in so that the check names it."""
    try:
        return kind_of(path)
    except UvulaError:
        return None


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _folders(path: Path, root: Path) -> set[str]:
    return {_key(part) for part in path.parent.parts[len(root.parts) :]}


def _walk(root: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its files. Links are followed once; hidden files and results are not."""
    seen = set()
    for place, folders, names in os.walk(root, onerror=_raise, followlinks=True):
        folder = Path(place)
        seen.add(folder.resolve())
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and not is_results(folder / name)
            and (folder / name).resolve() not in seen
        )
        yield folder, [folder / name for name in sorted(names) if not name.startswith(".")]


def _raise(error: OSError) -> None:
    raise error


def _recordings_in(folder: Path, files: list[Path]) -> list[Path]:
    """Its files that are recordings, or the folder itself if its files are the frames of one."""
    stacks = [path for path in files if suffix_of(path) in STACKS and path.name != "DICOMDIR"]
    whole = RECORDING_FORMATS.keys() - {*ARRAYS, *PICTURES, *STACKS}
    videos = [path for path in files if suffix_of(path) in whole]
    if stacks and not _is_still(stacks[0]):
        return videos + stacks
    stills = len(stacks) + sum(suffix_of(path) in PICTURES for path in files)
    return videos or [folder] * (stills >= FEWEST_PICTURES)


def _is_still(path: Path) -> bool:
    try:
        return read_recording(path).n_frames == 1
    except UvulaError:
        return False  # Left in, so that the check names it.
