"""Steps 3 to 5: the shapes that one speaker can make, and the best of them for a found contour."""

from dataclasses import dataclass

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel
from uvula.shape.posterior import condition
from uvula.tracking.snake.settings import SnakeSettings


@dataclass(frozen=True)
class SpeakerPrior:
    """shape = centre + basis @ z, with standard normal z, on the canvas."""

    centre: Array
    """(points, 2)"""
    basis: Array
    """(points, 2, modes): the shape model's modes, then two shifts and a turn of the head"""

    def project(self, found: Array, normals: Array, sd: Array, limit_sd: float) -> Array:
        """The likeliest shape whose points lie at `found` ± `sd` along the normals."""
        design = (normals[:, None] @ self.basis)[:, 0]
        coefficients, _ = condition(design, np.vecdot(found - self.centre, normals), sd)
        limited = coefficients.clip(-limit_sd, limit_sd)
        shape: Array = self.centre + (self.basis.reshape(-1, len(limited)) @ limited).reshape(-1, 2)
        return shape


def speaker_prior(model: ShapeModel, start: Array, settings: SnakeSettings) -> SpeakerPrior:
    """The model, given the anatomy of the start shape: whatever the modes cannot explain."""
    articulation = model.generate(model.project(start)) - model.mean
    radial = start - start.mean(0)
    turn = radial[:, ::-1] * (1, -1) / np.sqrt(np.vecdot(radial, radial).mean())
    shifts = np.ones_like(start) * np.eye(2)[:, None]
    basis = np.concatenate([model.basis, settings.head_sd * shifts, settings.head_sd * turn[None]])
    centre = start - (1 - settings.start_shape) * articulation
    return SpeakerPrior(centre, np.ascontiguousarray(basis.transpose(1, 2, 0)))
