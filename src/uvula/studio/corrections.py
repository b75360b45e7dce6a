"""A recording's label file, edited one frame at a time and saved at every edit."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from threading import RLock

import uvula
from uvula.api.inputs import check_labels, stamp_of
from uvula.data.fingerprint import fingerprint_of
from uvula.data.labels import Contour, Labels
from uvula.data.recording import Recording
from uvula.studio.endpoints import DECIMALS, Conflict

_WRITING = RLock()
"""One for all, since a recording that is opened anew may still have an edit under way."""


class Corrections:
    """The file is the truth: whatever else has written to it is read before each edit."""

    def __init__(self, path: Path, recording: Recording) -> None:
        self.path, self._recording = path, recording
        self.stamp: object = ()
        self._labels = Labels({}, path=path)

    @property
    def labels(self) -> Labels:
        with _WRITING:
            if (stamp := stamp_of(self.path)) != self.stamp:
                labels = uvula.read_labels(self.path) if stamp else Labels({}, path=self.path)
                check_labels(labels, self._recording)
                self._labels, self.stamp = labels, stamp
            return self._labels

    def set(self, frame: int, drawn: Mapping[str, Contour], *, unusable: bool, seen: str) -> str:
        """Save an edit, if `seen` is the tag of what it replaces. Returns the frame's new tag."""
        with _WRITING:
            old = self.labels
            new = old.with_frame(frame, drawn, unusable=unusable)
            if tag_of(new, frame) != tag_of(old, frame):
                if seen != tag_of(old, frame):
                    raise Conflict(
                        f"Frame {frame} was changed in another tab, so this edit was not saved. "
                        "The other version is now shown."
                    )
                new = replace(new, fingerprint=new.fingerprint or fingerprint_of(self._recording))
                uvula.write_labels(new, self.path)
                self._labels, self.stamp = new, stamp_of(self.path)
            return tag_of(new, frame)


def tag_of(labels: Labels, frame: int) -> str:
    """A digest of a frame's correction, the same before and after saving. Empty without one."""
    drawn = labels.drawing(frame)
    # Rounded as the label file rounds them. Adding zero turns -0 into 0.
    points = b"".join(
        (drawn[name].points.round(DECIMALS) + 0.0).tobytes() for name in sorted(drawn)
    )
    drawing = hashlib.blake2b(points, digest_size=8).hexdigest() if drawn else ""
    return f"unusable{drawing}" if frame in labels.unusable else drawing
