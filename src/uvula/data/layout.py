"""Which point of a shape means what."""

from collections.abc import Mapping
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
    def from_counts(cls, counts: Mapping[str, Mapping[str, int]]) -> "Layout":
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
    }
)
"""The points of the shipped models. Each contour runs from the front backwards or downwards."""
