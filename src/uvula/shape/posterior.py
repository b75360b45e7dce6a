"""What a linear shape model believes after partial, noisy observations.

The palate's surface, its midline and the snake all solve for their coefficients with `condition`.
"""

from dataclasses import dataclass, fields

import numpy as np
from scipy import linalg, sparse

from uvula.shape.arrays import Array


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

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> Observations:
        return Observations(*(getattr(self, field.name)[rows] for field in fields(self)))

    def matrix(self, n_points: int) -> sparse.csr_array:
        """The rows as a linear map (rows, points * dimensions) of a flattened shape."""
        dimensions = self.directions.shape[1]
        columns = self.points[:, :, None] * dimensions + np.arange(dimensions)
        entries = self.weights[:, :, None] * self.directions[:, None]
        starts = np.arange(len(self) + 1) * self.points.shape[1] * dimensions
        size = (len(self), n_points * dimensions)
        return sparse.csr_array((entries.ravel(), columns.ravel(), starts), size)

    def of(self, shapes: Array) -> Array:
        """What the rows would read (..., rows) on shapes (..., points, dimensions)."""
        matrix = self.matrix(shapes.shape[-2])
        along: Array = (matrix @ shapes.reshape(-1, matrix.shape[1]).T).T
        return along.reshape(*shapes.shape[:-2], len(self))

    def residuals(self, shape: Array) -> Array:
        """The observed values, minus what the rows would read on a shape."""
        residuals: Array = self.values - self.of(shape)
        return residuals


def join(*parts: Observations) -> Observations:
    """All the rows together. Those with fewer corners gain corners of no weight."""
    corners = max(part.points.shape[1] for part in parts)

    def padded(array: Array) -> Array:
        return np.hstack([array, np.zeros((len(array), corners - array.shape[1]), array.dtype)])

    return Observations(
        np.concatenate([padded(part.points) for part in parts]),
        np.concatenate([padded(part.weights) for part in parts]),
        np.concatenate([part.directions for part in parts]),
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.sd for part in parts]),
    )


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


def condition(design: Array, residuals: Array, sd: Array) -> tuple[Array, Array]:
    """The posterior of standard normal z, given design @ z = residuals ± sd.

    Returns its mean, and the lower Cholesky factor of its precision.
    """
    whitened = design / sd[:, None]
    cholesky = np.linalg.cholesky(whitened.T @ whitened + np.eye(design.shape[1]))
    return linalg.cho_solve((cholesky, True), whitened.T @ (residuals / sd)), cholesky


def posterior_sd(cholesky: Array, design: Array) -> Array:
    """The standard deviation of each row of design @ z, from the factor that `condition` gives."""
    sd: Array = np.linalg.norm(linalg.solve_triangular(cholesky, design.T, lower=True), axis=0)
    return sd
