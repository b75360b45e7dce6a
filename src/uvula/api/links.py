"""How tracks find their label files again, without holding the name of any folder.

A folder's name may say who was scanned. So the path to a label file is stored as a digest of each
folder's name, and is followed by listing the folders.
"""

import hashlib
import json
import os
import unicodedata
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import xarray as xr

from uvula.data.fingerprint import fingerprint_of, is_same_recording
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.recordings.read import read_recording

SEARCHED_FOLDERS = 300
"""How far the search for a moved recording goes, nearest folders first. Set by hand."""
NAME_DIGITS = 10
"""Of a folder name's SHA-256. Tracks hold such digests, so this never changes."""


@dataclass(frozen=True, kw_only=True)
class Link:
    """Where a label file lies, or will lie once there are corrections."""

    name: str
    relative: list[str]
    """The path to its folder from the tracks' own, which holds when both move together."""
    absolute: list[str] = field(default_factory=list)
    """The path from the disk's root, which holds when the tracks are copied."""
    is_needed: bool = False
    """The file has been seen, so tracks without it are wrong."""
    reading: dict[str, Any] | None = None
    """The options of `read_labels`, for labels that came with the recording. None for its
    corrections."""

    # Files hold these keys, so they never change.
    def to_stored(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "relative": self.relative,
            "absolute": self.absolute,
            "is_needed": self.is_needed,
            "reading": self.reading,
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Link:
        return cls(
            name=stored["name"],
            relative=stored["relative"],
            absolute=stored["absolute"],
            is_needed=stored["is_needed"],
            reading=stored["reading"],
        )


def link_to(
    labels: Path,
    tracks: Path,
    *,
    absolute: bool = True,
    is_needed: bool = False,
    reading: dict[str, Any] | None = None,
) -> Link:
    """From the tracks at this path to a label file. `absolute` adds the path from the root."""
    folder, start = labels.parent.resolve(), tracks.parent.resolve()
    is_same_drive = folder.anchor == start.anchor
    relative = Path(os.path.relpath(folder, start)).parts if is_same_drive else ()
    is_local = not folder.anchor.startswith("\\\\")  # The root of a Windows share has names in it.
    from_root = (
        [folder.anchor, *map(_digest_of_name, folder.parts[1:])] if absolute and is_local else []
    )
    steps = [*map(_digest_of_name, relative)]
    return Link(
        name=labels.name, relative=steps, absolute=from_root, is_needed=is_needed, reading=reading
    )


def with_links(tracks: xr.Dataset, links: Sequence[Link]) -> xr.Dataset:
    return tracks.assign_attrs(label_files=json.dumps([link.to_stored() for link in links]))


def take_links(tracks: xr.Dataset) -> list[Link]:
    """Remove the links from tracks that were just read: they hold only for that file."""
    if plain := tracks.attrs.pop("corrections", None):
        # Version 1 held a plain path, and a copy of the corrections that it had seen.
        old = Path(plain)
        steps = [_digest_of_name(part) for part in old.parent.parts]
        absolute = [old.anchor, *steps[1:]] if old.anchor else []
        return [Link(name=old.name, relative=steps, absolute=absolute)]
    return [Link.from_stored(each) for each in json.loads(tracks.attrs.pop("label_files", "[]"))]


def find_labels(link: Link, tracks: xr.Dataset, path: Path) -> Path | None:
    """The label file of the tracks at `path`. None if the recording has none."""
    here, video = path.parent.resolve(), Path(tracks.attrs.get("recording", link.name)).name
    near = _follow(here, link.relative)
    far = _follow(Path(link.absolute[0]), link.absolute[1:]) if link.absolute else near
    if not (near / link.name).is_file() and (here / link.name).is_file():
        return here / link.name
    linked = [f for f in (near, far) if (f / link.name).is_file() or (f / video).exists()]
    folders = linked[:1] or _search(near, here, video, tracks.attrs.get("fingerprint"))
    found = [folder / link.name for folder in folders if (folder / link.name).is_file()]
    if len(folders) == len(found) == 1:
        return found[0]

    if found:
        raise UvulaError(
            f"{video} has moved, and there are several copies of it. If {found[0]} holds the "
            f"corrections of {path.name}, put it beside the tracks. Or track the recording again."
        )
    if link.is_needed:
        raise UvulaError(
            f"{path} is corrected by {link.name}, which is no longer beside {video} where that was "
            f"tracked. Put {link.name} beside the tracks, or track the recording again where it "
            "now lies. To measure without the corrections, give --uncorrected."
        )
    if not folders:
        warnings.warn(
            f"{video} is not where it was tracked, so corrections that were made since {path.name} "
            f"was written cannot be found. If there are any: put {link.name} beside the tracks.",
            UvulaWarning,
            stacklevel=3,
        )
    return None


def _digest_of_name(name: str) -> str:
    plain = os.fsencode(unicodedata.normalize("NFC", name))
    return name if name == os.pardir else hashlib.sha256(plain).hexdigest()[:NAME_DIGITS]


def _follow(folder: Path, steps: Sequence[str]) -> Path:
    """The folder that these digests lead to. If a step is missing, that folder does not exist."""
    for step in steps:
        inside = (child for child in _folders_in(folder) if _digest_of_name(child.name) == step)
        folder = folder.parent if step == os.pardir else next(inside, folder / step)
    return folder


def _search(lost: Path, here: Path, video: str, fingerprint: str | None) -> list[Path]:
    """The folders that hold this very recording, below the common parent of `lost` and `here`."""
    if not fingerprint:
        return []

    def nearest_first() -> Iterator[Path]:
        waiting = deque([next((f for f in (lost, *lost.parents) if here.is_relative_to(f)), here)])
        while waiting:
            yield (folder := waiting.popleft())
            waiting.extend(f for f in _folders_in(folder) if not f.name.startswith("."))

    found = set()
    for folder in islice(nearest_first(), SEARCHED_FOLDERS):
        with suppress(UvulaError, OSError):
            if is_same_recording(fingerprint, fingerprint_of(read_recording(folder / video))):
                found.add(folder.resolve())
    return sorted(found)


def _folders_in(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(Path(entry) for entry in entries if entry.is_dir())
    return []
