"""What a palate may look like before any data: learned modes, plus what they are known to miss.

A few dozen people cannot span every palate. So the modes are joined by a change of size and by two
Gaussian processes: broad bends in any direction, and relief along the normals down to the rugae.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from uvula.data.spatial import Mesh
from uvula.palate import surface
from uvula.palate.anatomy import MIRROR
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel


class Kernel(NamedTuple):
    """A Matérn covariance of order 3/2, plus a share of that with the mirror image."""

    lengths_mm: tuple[float, float, float]
    symmetry: float

    def between(self, points: Array, others: Array) -> Array:
        scale = np.sqrt(3) / np.array(self.lengths_mm)
        direct, mirrored = (cdist(points * scale, others * scale * side) for side in (1, MIRROR))
        return _matern(direct) + self.symmetry * _matern(mirrored)

    def variance(self, points: Array) -> Array:
        apart = 2 * np.sqrt(3) * np.abs(points[:, 0]) / self.lengths_mm[0]
        return 1 + self.symmetry * _matern(apart)


# Chosen by cross-validation over people.
BENDS = Kernel((30.0, 30.0, 30.0), symmetry=0.94)
SWELLS = Kernel((5.2, 17.0, 6.7), symmetry=0.35)
RUGAE = Kernel((2.5, 1.2, 1.4), symmetry=0.3)
BEND_SD_MM = (1.9, 1.15, 1.75)
SIZE_GAIN, MODE_GAIN, FADING_MODE = 1.5, 0.72, 20
BEND_MODES, RELIEF_MODES, ANCHORS = 16, 300, 450


@dataclass(frozen=True)
class Prior:
    """vertices = mean + factors @ z, for standard normal z."""

    mean: Array
    faces: Array
    """Wound so that normals point up into the tissue."""
    factors: Array
    """(vertices * 3, factors), with the relief last and from coarse to fine"""
    left_out_mm: Array
    """(vertices, 1 + modes of relief): the SD of the relief that the first 0, 1, ... leave out"""
    rim: Array
    """(vertices,): whether each lies on the open edge"""
    evenly_spaced: Array
    """Some vertices, of which any first few are evenly spread."""
    _leading: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    def up_to(self, relief: int) -> Array:
        """The factors with only this many modes of relief, in one block of memory."""
        if relief not in self._leading:
            count = self.factors.shape[1] - RELIEF_MODES + relief
            self._leading[relief] = np.ascontiguousarray(self.factors[:, :count])
        return self._leading[relief]


def make_prior(shape: ShapeModel, faces: Array, size_sd: float, relief_mm: Array) -> Prior:
    mean = shape.mean
    if surface.area_vectors(Mesh(mean, faces))[:, 2].sum() < 0:
        faces = faces[:, ::-1]
    anchors = surface.farthest_first(mean, ANCHORS)

    bends, few = np.zeros((len(mean), 3, BEND_MODES, 3)), anchors[:60]
    for axis, sign in enumerate(MIRROR):
        covariance = BENDS._replace(symmetry=sign * BENDS.symmetry).between(mean, mean[few])
        bends[:, axis, :, axis] = BEND_SD_MM[axis] * leading_functions(covariance, few, BEND_MODES)

    parts = list(zip((SWELLS, RUGAE), relief_mm.T, strict=True))
    covariances = [np.outer(sd, sd[anchors]) * k.between(mean, mean[anchors]) for k, sd in parts]
    relief = leading_functions(np.add(*covariances), anchors, RELIEF_MODES)
    variance = np.add(*(sd**2 * kernel.variance(mean) for kernel, sd in parts))
    left_out = variance[:, None] - np.pad(np.cumsum(relief**2, axis=1), ((0, 0), (1, 0)))

    factors = [
        SIZE_GAIN * size_sd * (mean - mean.mean(0))[..., None],
        MODE_GAIN * _general(shape, faces),
        bends.reshape(len(mean), 3, -1),
        surface.vertex_normals(Mesh(mean, faces))[..., None] * relief[:, None],
    ]
    stacked = np.concatenate(factors, axis=2).reshape(mean.size, -1)
    return Prior(mean, faces, stacked, np.sqrt(left_out.clip(0)), surface.on_rim(faces), anchors)


def _general(shape: ShapeModel, faces: Array) -> Array:
    """The modes (vertices, 3, modes) without what is peculiar to the people who trained them.

    Their rugae are smoothed away, and later modes, which rest on few people, count for less.
    """
    count = len(shape.sd)
    modes = surface.broad_part(shape.basis.transpose(1, 2, 0).reshape(len(shape.mean), -1), faces)
    faded: Array = modes.reshape(len(modes), 3, count) / np.hypot(1, np.arange(count) / FADING_MODE)
    return faded


def leading_functions(covariance: Array, anchors: Array, count: int) -> Array:
    """A process's first functions (points, count), from its covariance (points, anchors).

    This is Nyström's method.
    """
    variances, axes = np.linalg.eigh(covariance[anchors])
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[::-1][:count]
    functions = covariance @ (axes[:, kept] / np.sqrt(variances[kept]))
    return np.pad(functions, ((0, 0), (0, count - len(kept))))


def _matern(scaled: Array) -> Array:
    correlation: Array = (1 + scaled) * np.exp(-scaled)
    return correlation
