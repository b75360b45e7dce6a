"""Contours that somebody drew or corrected, as distinct from a tracker's predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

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
    """Frames that the labeller rejected. They have no contours."""
    path: Path | None = None

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the labels"

    def check_fit(self, name: str, n_frames: int, image_shape: tuple[int, int]) -> None:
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
