"""Steps 3 to 5: the shapes that one speaker can make, and the best of them for a found contour."""

from dataclasses import dataclass

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel
from uvula.shape.posterior import condition
from uvula.tracking.snake.settings import SnakeSettings

HEAD_MODES = 3
"""Two shifts and a turn."""
LABEL_SD_PX = 1.0
"""Pixels by which a labelled point may differ from what anatomy and articulation explain."""


@dataclass(frozen=True)
class SpeakerPrior:
    """shape = centre + basis @ z, with standard normal z, on the canvas."""

    centre: Array
    """(points, 2)"""
    basis: Array
    """(points, 2, modes): the modes of articulation, then two shifts and a turn of the head"""

    def generate(self, z: Array) -> Array:
        shape: Array = self.centre + (self.basis.reshape(-1, len(z)) @ z).reshape(-1, 2)
        return shape

    def project(self, found: Array, normals: Array, sd: Array) -> Array:
        """The likeliest z, given that the points lie at `found` ± `sd` along the normals."""
        return _posterior_mean(self.basis, found - self.centre, normals, sd)

    def with_head(self, head: Array) -> SpeakerPrior:
        """With the centre moved by these coefficients of the head's modes."""
        return SpeakerPrior(
            self.centre + np.vecdot(self.basis[..., -HEAD_MODES:], head), self.basis
        )


def speaker_prior(
    articulation: ShapeModel, anatomy: ShapeModel, start: Array, settings: SnakeSettings
) -> SpeakerPrior:
    """The model of articulation, centred on the start shape less its likely articulation."""
    both = np.concatenate([articulation.basis, anatomy.basis]).reshape(-1, start.size)
    offset = (start - articulation.mean).ravel()
    coefficients = condition(both.T, offset, np.full(start.size, LABEL_SD_PX))[0]
    moved = articulation.generate(coefficients[: len(articulation.sd)]) - articulation.mean

    radial = start - start.mean(0)
    turn = radial[:, ::-1] * (1, -1) / np.sqrt(np.vecdot(radial, radial).mean())
    head = np.array([np.full_like(start, (1, 0)), np.full_like(start, (0, 1)), turn])
    basis = np.concatenate([articulation.basis, settings.head_sd * head]).transpose(1, 2, 0)
    centre = start - (1 - settings.start_shape) * moved
    return SpeakerPrior(centre, np.ascontiguousarray(basis, np.float32))


@kernel
def _posterior_mean(basis: Array, offsets: Array, normals: Array, sd: Array) -> Array:
    """The mean that `condition` gives, compiled, as it runs several times a frame."""
    n_points, _, n_modes = basis.shape
    design, residuals = np.empty((n_points, n_modes), np.float32), np.empty(n_points, np.float32)
    for point in range(n_points):
        nx, ny = (
            np.float32(normals[point, 0] / sd[point]),
            np.float32(normals[point, 1] / sd[point]),
        )
        residuals[point] = nx * offsets[point, 0] + ny * offsets[point, 1]
        for mode in range(n_modes):
            design[point, mode] = nx * basis[point, 0, mode] + ny * basis[point, 1, mode]
    precision = np.dot(design.T, design)
    for mode in range(n_modes):
        precision[mode, mode] += 1
    return np.linalg.solve(precision, np.dot(residuals, design))
