"""Contours that somebody drew or corrected, as distinct from a tracker's predictions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from uvula.data.fingerprint import ANY, is_same_recording
from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.shape.arrays import Array

OVERHANG_SHARE = 0.05
"""Of the picture's side, set by hand. Labellers close their curves just past the border."""


@dataclass(frozen=True)
class Contour:
    """An open curve with any number of points.

    Parameters
    ----------
    points
        (points, 2): x and y in pixels.
    articulators
        One name per point. Where a file names none, it is the contour's own name. An articulator
        runs from its first point to the first point of the next one.
    """

    points: Array
    articulators: tuple[str, ...]


@dataclass(frozen=True)
class Labels:
    """Contours that somebody drew on some frames of one recording, as from `read_labels`.

    Parameters
    ----------
    frames
        By rising frame number from 0, and then by contour name.
    unusable
        Frames that the labeller rejected. They are not among `frames`.
    path
        The file that they were read from.
    fingerprint
        Of the recording that they were drawn on, if the file says.
    shelved
        What was drawn on frames that are now unusable. It is kept in case they come back.

    Examples
    --------
    >>> labels = uvula.read_labels("demo/speech.csv")
    >>> list(labels.frames)[:3]
    [0, 12, 24]
    >>> labels.frames[12]["lower"].points.shape
    (64, 2)
    """

    frames: Mapping[int, Mapping[str, Contour]]
    unusable: frozenset[int] = frozenset()
    path: Path | None = None
    fingerprint: str | None = None
    shelved: Mapping[int, Mapping[str, Contour]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the labels"

    @property
    def is_empty(self) -> bool:
        return not self.frames and not self.unusable

    def drawing(self, frame: int) -> Mapping[str, Contour]:
        """What is drawn on a frame, even on an unusable one. It may be nothing."""
        return self.frames.get(frame) or self.shelved.get(frame) or {}

    def with_frame(self, frame: int, drawn: Mapping[str, Contour], *, unusable: bool) -> Labels:
        """These labels with another drawing on one frame, and that frame usable or not."""
        rejected = self.unusable | {frame} if unusable else self.unusable - {frame}
        drawings = sorted({**self.frames, **self.shelved, frame: drawn}.items())
        return replace(
            self,
            frames={number: kept for number, kept in drawings if kept and number not in rejected},
            unusable=rejected,
            shelved={number: kept for number, kept in drawings if kept and number in rejected},
        )

    def only(self, frames: Collection[int]) -> Labels:
        """The labels of these frames."""
        return replace(
            self,
            frames={number: drawn for number, drawn in self.frames.items() if number in frames},
            unusable=frozenset(number for number in self.unusable if number in frames),
        )

    def under(self, newer: Labels) -> Labels:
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
        slack = OVERHANG_SHARE * max(image_shape)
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
