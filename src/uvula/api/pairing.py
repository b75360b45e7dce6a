"""Which TextGrid, sound and labels go with a recording."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from uvula.api.inputs import Inputs
from uvula.data.names import folded
from uvula.errors import UvulaError
from uvula.io.files import stem_of
from uvula.io.guard import suffix_of
from uvula.io.kinds import kind_of
from uvula.io.protect import holds_labels

COMPANIONS = {
    "textgrid": (".textgrid",),
    "audio": (".wav", ".flac", ".aiff", ".aif", ".mp3", ".m4a", ".ogg"),
    "labels": (".csv", ".tsv", ".txt", ".xlsx", ".mat", ".zip", ".roi"),
}
"""The suffixes of each kind of file that may go with a recording, the preferred ones first."""


def pair_alone[Paired: Inputs](
    inputs: Paired, kinds: Collection[str], *, use_labels: bool
) -> Paired:
    """One recording with the files of these kinds that lie beside it, unless it has its own."""
    folder, lacking = inputs.video.parent, [kind for kind in kinds if not getattr(inputs, kind)]
    files = sorted(folder.iterdir())
    (paired,), problems = pair([inputs], files, lacking, folder, use_labels=use_labels)
    if problems:
        raise UvulaError(" ".join(problems))
    return paired


def sound_beside(video: Path) -> Path | None:
    """The sound file that goes with a recording, if there is one."""
    return pair_alone(Inputs(video=video), ["audio"], use_labels=False).audio


def pair[Paired: Inputs](
    entries: Sequence[Paired],
    files: Collection[Path],
    kinds: Collection[str],
    root: Path,
    *,
    use_labels: bool,
) -> tuple[list[Paired], list[str]]:
    """Give each recording the files of these kinds that have its stem, in any letter case.

    Labels may have been drawn to judge the tracker, so they count only with `use_labels`.
    Returns the recordings, and the pairings that are in doubt.
    """
    folders = {entry.video: _folder_names(entry.video, root) for entry in entries}
    video_folders = {part for parts in folders.values() for part in parts}
    by_stem: dict[str, dict[Path, Path]] = defaultdict(dict)
    for video in folders:
        by_stem[folded(stem_of(video))][video.parent] = video
    companions: dict[Path, dict[str, Any]] = defaultdict(dict)
    problems = []
    for kind in kinds:
        is_used = use_labels or kind != "labels"
        # Files in their video's own folder, and files elsewhere with the videos that they may suit.
        beside, apart = defaultdict(list), {}
        for path in files:
            same_stem = by_stem.get(folded(path.stem))
            if not same_stem or path in folders or suffix_of(path) not in COMPANIONS[kind]:
                continue
            if kind == "labels" and not _is_label_file(path):
                continue
            if path.parent in same_stem:
                beside[same_stem[path.parent]].append(path)
                continue
            # F1/wav/01.wav may go with F1/avi/01.avi, but never with M1/avi/01.avi.
            needed = _folder_names(path, root) & video_folders
            apart[path] = [video for video in same_stem.values() if needed <= folders[video]]
        found = defaultdict(list, beside)
        for path, candidates in apart.items():
            candidates = [video for video in candidates if video not in beside]
            if len(candidates) == 1:
                found[candidates[0]].append(path)
            elif candidates and is_used:
                problems.append(
                    f"{path} may go with {few([str(video) for video in candidates])}. "
                    "Move it beside its video, or use a manifest."
                )
        for video, paths in found.items():
            paths.sort(key=lambda path: COMPANIONS[kind].index(suffix_of(path)))
            if len(paths) > 1 and kind != "audio" and is_used:
                problems.append(
                    f"{video} has several {kind} files: {few([str(path) for path in paths])}. "
                    "Keep one, or name the right one."
                )
            companions[video][kind if is_used else "unused_labels"] = paths[0]
    return [replace(entry, **companions[entry.video]) for entry in entries], problems


def _is_label_file(path: Path) -> bool:
    return holds_labels(path) and kind_if_readable(path) in ("labels", None)


def kind_if_readable(path: Path) -> str | None:
    """None for a damaged file, which is left in so that the check names it."""
    try:
        return kind_of(path)
    except UvulaError:
        return None


def _folder_names(path: Path, root: Path) -> set[str]:
    return {folded(part) for part in path.parent.parts[len(root.parts) :]}


def few(names: Sequence[str], most: int = 5) -> str:
    """For a message: the first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
