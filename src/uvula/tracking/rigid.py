"""A bone: one shape, which each frame only shifts and turns.

Points are complex numbers here, so that a turn is a product.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.poses import as_complex, as_points, plain_poses, unit_tangents, weighted_poses

ALONG_WEIGHT = 0.3
"""Of a point's place along its curve, where no edge shows it. Chosen by hand."""
STEADYING_WEIGHT = 0.4
"""Of a point that only helps to fix the pose. Chosen by hand."""


@dataclass(frozen=True)
class Bone:
    points: Array
    """Indices into a shape: the bone's own, then those that steady its pose."""
    n_rigid: int
    shape: Array
    """(points,) complex"""
    directions: Array
    """(2, points) complex: across and along the curve, each times its weight"""

    @classmethod
    def learn(
        cls, shapes: Array, curves: Sequence[Array], steadied_by: Array | None = None
    ) -> Bone:
        """From shapes (frames, points, 2) and the indices of the bone's curves."""
        curves = [curve for curve in curves if len(curve) > 1]
        n_rigid = sum(map(len, curves))
        if steadied_by is not None and len(steadied_by) > 1:
            curves.append(steadied_by)
        points = np.concatenate(curves)
        traced = as_complex(shapes[:, points]).astype(complex)

        turn, shift = plain_poses(traced[0, :n_rigid], traced[:, :n_rigid])
        shape = ((traced - shift) / turn).mean(0)
        parts = np.split(shape, np.cumsum([len(curve) for curve in curves])[:-1])
        along = unit_tangents(parts)
        is_rigid = np.arange(len(points)) < n_rigid
        across_weights = np.where(is_rigid, 1, STEADYING_WEIGHT)
        along_weights = np.where(is_rigid, ALONG_WEIGHT, 0)
        directions = np.stack([1j * across_weights, along_weights]) * along
        bone = cls(points, n_rigid, shape - shape[:n_rigid].mean(), directions)
        turn, shift = bone._poses(traced)
        return replace(bone, shape=((traced - shift) / turn).mean(0))

    def starting_with(self, curve: Array) -> Bone:
        """With this curve (points, 2), in any pose, in place of its first."""
        given, shape = as_complex(curve), self.shape.copy()
        turn, shift = plain_poses(given, shape[None, : len(given)])
        shape[: len(given)] = (given * turn + shift)[0]
        return replace(self, shape=shape)

    def placed(self, shapes: Array) -> Array:
        """The bone's own points (frames, points, 2), where these shapes show it."""
        turn, shift = self._poses(as_complex(shapes[:, self.points]))
        placed = self.shape[: self.n_rigid].astype(turn.dtype) * turn + shift
        return as_points(placed)

    def _poses(self, traced: Array) -> tuple[Array, Array]:
        """Each frame's turn and shift."""
        return weighted_poses(self.shape, traced, self.directions, self.n_rigid)
