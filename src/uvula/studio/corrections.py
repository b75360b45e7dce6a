"""A recording's label file, edited one frame at a time and saved at every edit."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Literal, TypeAlias

import uvula
from uvula.data.labels import Contour, Labels
from uvula.studio.wire import Conflict

Edit: TypeAlias = Mapping[str, Contour] | Literal["unusable"] | None
"""What a frame is set to. None takes its correction away."""


def stamp_of(path: Path) -> str:
    """Changes whenever the file is replaced. Empty if there is none."""
    if not path.exists():
        return ""
    status = path.stat()
    return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"


class Corrections:
    """The file is the truth: whatever else has written to it is read before each edit."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp = ""
        self._labels = Labels({}, path=path)
        self._lock = RLock()

    @property
    def labels(self) -> Labels:
        with self._lock:
            if (stamp := stamp_of(self.path)) != self.stamp:
                self._labels = uvula.read_labels(self.path) if stamp else Labels({}, path=self.path)
                self.stamp = stamp
            return self._labels

    def set(self, frame: int, edit: Edit, *, seen: str) -> str:
        """Save an edit, if `seen` is the tag of what it replaces. Returns the frame's new tag."""
        with self._lock:
            old = self.labels
            frames = {number: drawn for number, drawn in old.frames.items() if number != frame}
            unusable = old.unusable - {frame}
            if edit == "unusable":
                unusable |= {frame}
            elif edit is not None:
                # Contours that the tracks lack, and so the page never showed, are kept.
                frames[frame] = {**old.frames.get(frame, {}), **edit}
            new = Labels(dict(sorted(frames.items())), unusable, self.path)
            if tag_of(new, frame) != tag_of(old, frame):
                if seen != tag_of(old, frame):
                    raise Conflict(
                        f"Frame {frame} was changed in another tab, so this edit was not saved. "
                        "The other version is now shown."
                    )
                uvula.write_labels(new, self.path)
                self._labels, self.stamp = new, stamp_of(self.path)
            return tag_of(new, frame)


def tag_of(labels: Labels, frame: int) -> str:
    """Stands for a frame's correction, the same before and after saving. Empty without one."""
    if frame not in labels.frames:
        return "unusable" if frame in labels.unusable else ""
    points = (c.points.round(4) + 0.0 for _, c in sorted(labels.frames[frame].items()))
    return hashlib.blake2b(b"".join(each.tobytes() for each in points), digest_size=8).hexdigest()


def only(labels: Labels, frames: Collection[int]) -> Labels:
    """The labels of these frames."""
    return replace(
        labels,
        frames={number: drawn for number, drawn in labels.frames.items() if number in frames},
        unusable=frozenset(number for number in labels.unusable if number in frames),
    )
