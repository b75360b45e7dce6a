"""What a shape model believes after partial, noisy observations."""

from dataclasses import dataclass

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel, from_factors


@dataclass(frozen=True)
class Observations:
    """Scalar rows: the position of an interpolated model point along a direction."""

    points: Array
    """(rows, corners): the model points that each row interpolates"""
    weights: Array
    """(rows, corners)"""
    directions: Array
    """(rows, dimensions), of unit length"""
    values: Array
    """(rows,)"""
    sd: Array
    """(rows,)"""

    def of(self, shapes: Array) -> Array:
        """What the rows would read (..., rows) on shapes (..., points, dimensions)."""
        corners = shapes[..., self.points, :]
        along: Array = np.einsum("...rcd,rc,rd->...r", corners, self.weights, self.directions)
        return along


def observe_points(indices: Array, positions: Array, sd: float) -> Observations:
    """Whole points, such as landmarks: one row per point and axis."""
    count, dimensions = positions.shape
    return Observations(
        points=np.repeat(indices, dimensions)[:, None],
        weights=np.ones((positions.size, 1)),
        directions=np.tile(np.eye(dimensions), (count, 1)),
        values=positions.ravel(),
        sd=np.full(positions.size, sd),
    )


def solve(design: Array, residuals: Array, sd: Array) -> tuple[Array, Array]:
    """Mean and covariance of standard normal z, given design @ z = residuals ± sd."""
    whitened = design / sd[:, None]
    covariance = np.linalg.inv(whitened.T @ whitened + np.eye(design.shape[1]))
    return covariance @ (whitened.T @ (residuals / sd)), covariance


def posterior(model: ShapeModel, observed: Observations) -> ShapeModel:
    """The model conditioned on the observations, which is again a model."""
    residuals = observed.values - observed.of(model.mean)
    mean, covariance = solve(observed.of(model.basis).T, residuals, observed.sd)
    variances, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(variances.clip(0))
    return from_factors(model.generate(mean), np.tensordot(root.T, model.basis, 1))
