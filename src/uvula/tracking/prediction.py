"""What a network is asked, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.view import View


class Prediction(NamedTuple):
    """A patch is the square that a network cuts from a frame. Lengths are in its pixels."""

    shapes: Array
    """(patches, points, 2)"""
    errors: Array
    """(patches, points): the expected distance to the true contour"""
    hidden: Array
    """(patches, points): the chance that the picture does not show the point"""
    log_odds: Array
    """(patches,): that the patch shows an upright tract that faces left"""

    @classmethod
    def empty(cls, n_patches: int, n_points: int) -> Prediction:
        per_point = (n_patches, n_points)
        sizes = ((*per_point, 2), per_point, per_point, n_patches)
        return cls(*(np.zeros(size, np.float32) for size in sizes))

    def rows(self, chosen: Array | slice) -> Prediction:
        return Prediction(*(values[chosen] for values in self))


class Network(Protocol):
    """Takes images (images, rows, columns) with one view, or one image with many views."""

    @property
    def size(self) -> int:
        """The side of a patch."""

    @property
    def standard(self) -> Array:
        """(points, 2): where the network expects the mean tract in a patch"""

    @property
    def anchors(self) -> Array:
        """The points by which a view is centred."""

    def __call__(self, images: Array, views: Sequence[View]) -> Prediction: ...

    def patches(self, images: Array, views: Sequence[View]) -> Array:
        """(patches, size, size): what the network sees, from about -1.5 for air to 2."""
