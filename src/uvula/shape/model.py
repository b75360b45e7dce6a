"""A Gaussian over shapes, held as its principal components."""

from dataclasses import dataclass

import numpy as np

from uvula.shape.arrays import Array


@dataclass(frozen=True)
class ShapeModel:
    """shape = mean + sum_k coefficient_k * sd_k * mode_k, with standard normal coefficients."""

    mean: Array
    """(points, dimensions)"""
    modes: Array
    """(modes, points, dimensions), orthonormal"""
    sd: Array
    """(modes,), falling"""

    @property
    def basis(self) -> Array:
        """The modes, each as long as its standard deviation."""
        scaled: Array = self.modes * self.sd[:, None, None]
        return scaled

    def generate(self, coefficients: Array) -> Array:
        """Shapes (..., points, dimensions) from coefficients (..., modes) in SD."""
        shapes: Array = self.mean + np.tensordot(coefficients * self.sd, self.modes, 1)
        return shapes

    def project(self, shapes: Array) -> Array:
        """Coefficients (..., modes) of the closest shapes in the model, for aligned `shapes`."""
        along: Array = np.tensordot(shapes - self.mean, self.modes, ((-2, -1), (1, 2)))
        return along / self.sd

    def log_probability(self, coefficients: Array) -> Array:
        """The log density of coefficients (..., modes)."""
        density: Array = -0.5 * (coefficients**2 + np.log(2 * np.pi)).sum(-1)
        return density

    def truncate(self, n_modes: int) -> ShapeModel:
        return ShapeModel(self.mean, self.modes[:n_modes], self.sd[:n_modes])

    def modes_for(self, variance: float) -> int:
        """How many modes it takes to hold this share of the model's variance."""
        held = np.cumsum(self.sd**2)
        return int(np.searchsorted(held, (variance - 1e-12) * held[-1])) + 1 if len(held) else 0


def from_factors(mean: Array, factors: Array) -> ShapeModel:
    """The model of mean + sum_k z_k * factor_k with standard normal z, for any `factors`."""
    _, sd, modes = np.linalg.svd(factors.reshape(len(factors), mean.size), full_matrices=False)
    real = sd > 1e-9 * max(sd.max(initial=0), np.abs(mean).max())
    modes = modes[real]
    # An SVD may return either sign; fixing it makes coefficients repeat across machines.
    modes *= np.sign(np.take_along_axis(modes, np.abs(modes).argmax(1)[:, None], 1))
    return ShapeModel(mean, modes.reshape(len(modes), *mean.shape), sd[real])


def principal_components(shapes: Array, *, variance: float = 1.0) -> ShapeModel:
    """The model of aligned (shapes, points, dimensions) that keeps this share of their variance."""
    mean = shapes.mean(0)
    model = from_factors(mean, (shapes - mean) / np.sqrt(max(len(shapes) - 1, 1)))
    return model.truncate(model.modes_for(variance))
