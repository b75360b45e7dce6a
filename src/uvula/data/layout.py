"""Which point of a shape means what."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from uvula.data.labels import Contour
from uvula.shape.arrays import Array


@dataclass(frozen=True)
class Layout:
    """The contour and articulator of every point. A contour's points are consecutive."""

    contours: tuple[str, ...]
    articulators: tuple[str, ...]

    @classmethod
    def from_counts(cls, counts: Mapping[str, Mapping[str, int]]) -> Layout:
        """From the number of points per contour and articulator."""
        names = [
            (contour, articulator)
            for contour, parts in counts.items()
            for articulator, count in parts.items()
            for _ in range(count)
        ]
        return cls(*zip(*names, strict=True))

    def __len__(self) -> int:
        return len(self.contours)

    @property
    def slices(self) -> dict[str, slice]:
        """The points of each contour."""
        return dict(runs(self.contours))

    def indices(self, *articulators: str) -> Array:
        """The points that belong to these articulators."""
        return np.flatnonzero(np.isin(self.articulators, articulators))

    def neighbours(self, reach: int = 1) -> Array:
        """(points, 2): the points `reach` before and after each, as far as its contour goes."""
        steps = [-reach, reach]
        return np.concatenate(
            [
                np.add.outer(np.arange(own.start, own.stop), steps).clip(own.start, own.stop - 1)
                for own in self.slices.values()
            ]
        )

    def with_only(self, contours: Collection[str]) -> Layout:
        """The points of these contours."""
        names = zip(self.contours, self.articulators, strict=True)
        kept = [(contour, articulator) for contour, articulator in names if contour in contours]
        return Layout(*zip(*kept, strict=True))

    def points_of(self, part: Layout) -> Array | None:
        """The points that make up `part`, if it is some of these contours; else None."""
        is_part = part.slices.keys() <= self.slices.keys() and part == self.with_only(part.slices)
        return np.flatnonzero(np.isin(self.contours, part.contours)) if is_part else None

    def split(self, shape: Array) -> dict[str, Contour]:
        """One shape (points, 2) as named contours."""
        return {
            name: Contour(shape[points], self.articulators[points])
            for name, points in self.slices.items()
        }


def runs(names: tuple[str, ...]) -> list[tuple[str, slice]]:
    """Each stretch of equal names, with its place."""
    found, start = [], 0
    for name, run in groupby(names):
        stop = start + len(list(run))
        found.append((name, slice(start, stop)))
        start = stop
    return found


VOCAL_TRACT = Layout.from_counts(
    {
        "lower": {"lower_lip": 9, "jaw": 6, "tongue": 36, "epiglottis": 8, "larynx": 5},
        "upper": {"upper_lip": 9, "hard_palate": 15, "velum": 16},
        "wall": {"pharynx": 16, "arytenoid": 4},
        "mandible": {"mandible": 20},
        "upper_incisor": {"upper_incisor": 8},
    }
)
"""The points of the shipped tracker.

The soft contours run from the front backwards or downwards. The hard ones run down their fronts.
"""
AIRWAY = VOCAL_TRACT.with_only(("lower", "upper", "wall"))
"""The contours that face the air. They are the first points of `VOCAL_TRACT`."""
