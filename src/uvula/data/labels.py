"""Contours that somebody drew or corrected, as distinct from a tracker's predictions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from uvula.data.fingerprint import ANY, is_same_recording
from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.shape.arrays import Array


@dataclass(frozen=True)
class Contour:
    """An open curve with any number of points."""

    points: Array
    """(points, 2): x, y in pixels"""
    articulators: tuple[str, ...]
    """One name per point; the contour's own name where the file has none.

    An articulator runs from its first point to the next articulator's first point, so the places
    where the name changes are the anatomical anchors.
    """


@dataclass(frozen=True)
class Labels:
    """Named contours on some frames of one recording."""

    frames: Mapping[int, Mapping[str, Contour]]
    """By frame number, rising, then by contour name."""
    unusable: frozenset[int] = frozenset()
    """Frames that the labeller rejected. They are not among `frames`."""
    path: Path | None = None
    fingerprint: str | None = None
    """Of the recording that they were drawn on, if the file says."""
    shelved: Mapping[int, Mapping[str, Contour]] = field(default_factory=dict)
    """What was drawn on frames that are now unusable. It is only kept, in case they come back."""

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the labels"

    @property
    def is_empty(self) -> bool:
        return not self.frames and not self.unusable

    def drawing(self, frame: int) -> Mapping[str, Contour]:
        """What is drawn on a frame, even on an unusable one. It may be nothing."""
        return self.frames.get(frame) or self.shelved.get(frame) or {}

    def with_frame(self, frame: int, drawn: Mapping[str, Contour], *, unusable: bool) -> "Labels":
        """These labels with another drawing on one frame, and another verdict on it."""
        rejected = self.unusable | {frame} if unusable else self.unusable - {frame}
        drawings = sorted({**self.frames, **self.shelved, frame: drawn}.items())
        return replace(
            self,
            frames={number: own for number, own in drawings if own and number not in rejected},
            unusable=rejected,
            shelved={number: own for number, own in drawings if own and number in rejected},
        )

    def only(self, frames: Collection[int]) -> "Labels":
        """The labels of these frames."""
        return replace(
            self,
            frames={number: drawn for number, drawn in self.frames.items() if number in frames},
            unusable=frozenset(number for number in self.unusable if number in frames),
        )

    def under(self, newer: "Labels") -> "Labels":
        """These labels, except where `newer` ones draw the same thing or judge the same frame."""
        unusable = self.unusable.difference(newer.frames) | newer.unusable
        frames = {}
        for number in sorted({*self.frames, *newer.frames} - unusable):
            new = newer.frames.get(number, {})
            redrawn = {part for contour in new.values() for part in contour.articulators}
            old = self.frames.get(number, {})
            frames[number] = {name: old[name] for name in old if name not in redrawn} | dict(new)
        fingerprint = newer.fingerprint or self.fingerprint
        return Labels(frames, unusable, newer.path or self.path, fingerprint)

    def check_fingerprint(self, name: str, fingerprint: str | None) -> None:
        """Refuse labels that say they were drawn on another recording than that called `name`."""
        if (
            self.fingerprint
            and fingerprint
            and not is_same_recording(self.fingerprint, fingerprint)
        ):
            raise UvulaError(
                f"{self.path or self.name} was drawn on another recording than {name}. Move it "
                "away, or put its own recording back. If they do belong together, write "
                f"`{ANY}` in the first cell of its column `fingerprint`."
            )

    def check_fit(self, name: str, n_frames: int, image_shape: tuple[float, float]) -> None:
        """Refuse labels that cannot belong to the recording, or the tracks, called `name`."""
        last = max([*self.frames, *self.unusable], default=-1)
        if last >= n_frames:
            raise UvulaError(
                f"{self.name} labels frame {last}, but {name} has {n_frames} frames. "
                "Check that they belong together."
            )
        rows, columns = image_shape
        slack = 0.05 * max(image_shape)  # Labellers close their curves just past the border.
        for frame, contours in self.frames.items():
            for contour in contours.values():
                x, y = contour.points.T
                if contour.points.min() < -slack or max(x.max() - columns, y.max() - rows) > slack:
                    raise UvulaError(
                        f"{self.name} has points outside the {columns}×{rows} pixels of {name} "
                        f"in frame {frame}. Check that they belong together, and the label scale."
                    )


Example = tuple[Labels, Recording]
"""Labels with the recording that they were drawn on."""
