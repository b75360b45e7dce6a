"""The recordings in a folder, and the files that go with each."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from uvula.api.pairing import COMPANIONS, few, kind_if_readable, pair
from uvula.corpus.results import Entry, is_results
from uvula.data.names import folded
from uvula.errors import UvulaError, UvulaWarning
from uvula.io import formats
from uvula.io.files import stem_of
from uvula.io.guard import suffix_of
from uvula.io.recordings.read import read_recording

type SpeakerRule = Literal["each", "folder", "prefix", "one"]

ARRAYS = (".mat", ".h5", ".hdf5", ".npy", ".nii", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd")
"""These may hold a recording, or else labels, a model or a volume."""
PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm")
STACKS = (".dcm", ".ima", ".dicom", ".tif", ".tiff")
"""One of these files may hold a whole recording, or just one frame."""
MIN_PICTURES = 10
"""A folder with fewer stills than this holds figures, and not frames. Chosen by judgement."""


def read_folder(
    root: Path, speakers: SpeakerRule, defaults: dict[str, Any], *, use_labels: bool
) -> tuple[list[Entry], list[str]]:
    """Every recording at any depth, and the problems with pairing them."""
    videos: list[Path] = []
    others: list[Path] = []
    for folder, files in _walk(root):
        found = _recordings_in(folder, files)
        videos += found
        others += sorted(set(files) - set(found))
    # An array with a video's stem is that video's labels, or its frames once more.
    stems = {folded(stem_of(video)) for video in videos}
    arrays = [p for p in others if suffix_of(p) in ARRAYS and folded(stem_of(p)) not in stems]
    videos += [path for path in arrays if kind_if_readable(path) in ("recording", None)]
    # Where there is nothing else, the third axis of a volume must be time.
    videos = sorted(videos or [path for path in arrays if kind_if_readable(path) == "volume"])
    if not videos:
        raise UvulaError(f"{root} holds no recordings, such as .avi, .mp4 or DICOM files.")
    names = names_of(videos, root)
    entries = [
        Entry(name=name, video=video, speaker=speaker_of(name, root, speakers), **defaults)
        for name, video in zip(names, videos, strict=True)
    ]
    entries, problems = pair(entries, others, COMPANIONS, root, use_labels=use_labels)
    used = {path for entry in entries for path in (*entry.files, entry.unused_labels)}
    unused = [p for p in others if suffix_of(p) in (".textgrid", *ARRAYS) and p not in used]
    if unused and not problems:
        shown = few([path.relative_to(root).as_posix() for path in unused])
        warnings.warn(
            f"Left out, as neither recordings nor paired with one: {shown}.",
            UvulaWarning,
            stacklevel=2,
        )
    return entries, problems


def names_of(videos: Sequence[Path], root: Path) -> list[str]:
    """Each video's path from `root`, or else from the folder that all those outside it share."""
    outside = [video.parent for video in videos if not video.parent.is_relative_to(root)]
    one_drive = len({folder.anchor for folder in outside}) == 1
    shared = Path(os.path.commonpath(outside)) if one_drive else None

    def name(video: Path) -> str:
        base = root if video.parent.is_relative_to(root) else shared or video.anchor
        return (video.parent.relative_to(base) / stem_of(video)).as_posix()

    return [name(video) for video in videos]


def speaker_of(name: str, root: Path, rule: SpeakerRule) -> str:
    """The speaker of the recording with this name, by the rule of `--speakers`."""
    folder, _, stem = name.rpartition("/")
    match rule:
        case "each":
            return name
        case "folder":
            return folder.partition("/")[0] or root.name
        case "prefix":
            bids = re.match(r"sub-[a-z0-9]+", stem, re.IGNORECASE)
            # Up to the first separator that is not the very first character.
            return bids[0] if bids else re.split(r"(?<=.)[_\- ]", stem)[0]
        case "one":
            return root.name
    raise UvulaError(f"--speakers may be each, folder, prefix or one, not {rule!r}.")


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
    not_videos = {*ARRAYS, *PICTURES, *STACKS, ".img"}  # An .img is opened through its .hdr.
    video_suffixes = set(formats.suffixes("recording")) - not_videos
    videos = [path for path in files if suffix_of(path) in video_suffixes]
    if stacks and not _is_still(stacks[0]):
        return videos + stacks
    stills = len(stacks) + sum(suffix_of(path) in PICTURES for path in files)
    return [folder] if not videos and stills >= MIN_PICTURES else videos


def _is_still(path: Path) -> bool:
    try:
        return read_recording(path).n_frames == 1
    except UvulaError:
        return False  # Left in, so that the check names it.
