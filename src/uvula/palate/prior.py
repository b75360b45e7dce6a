"""What a palate may look like before any data: learned modes, plus what they are known to miss.

A few dozen people cannot span every palate. So the modes are joined by a change of size and by
Gaussian processes: broad *bends* in any direction, and *relief* along the normals. The relief is
made of *swells*, about a centimetre across, and of the rugae.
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
    """Across, along and up the palate."""
    symmetry: float
    """The share. Near 1 both sides move alike, and at 0 each side moves on its own."""

    def between(self, points: Array, others: Array) -> Array:
        """(points, others): the covariance"""
        scale = np.sqrt(3) / np.array(self.lengths_mm)
        direct = cdist(points * scale, others * scale)
        mirrored = cdist(points * scale, others * scale * MIRROR)
        return _matern(direct) + self.symmetry * _matern(mirrored)

    def variance(self, points: Array) -> Array:
        to_mirror_image = 2 * np.sqrt(3) * np.abs(points[:, 0]) / self.lengths_mm[0]
        return 1 + self.symmetry * _matern(to_mirror_image)


# Chosen by cross-validation over the training people.
BENDS = Kernel((30.0, 30.0, 30.0), symmetry=0.94)
SWELLS = Kernel((5.2, 17.0, 6.7), symmetry=0.35)
RUGAE = Kernel((2.5, 1.2, 1.4), symmetry=0.3)
BEND_SD_MM = (1.9, 1.15, 1.75)
"""Across, along and up the palate."""
SIZE_GAIN = 1.5
"""Multiplies the SD of size among the training people."""
MODE_GAIN = 0.72
"""Multiplies the SD of each learned mode, since the bends repeat a part of them."""
FADING_MODE = 20
"""The learned mode of this number has its variance halved, and later ones more."""

# A process is cut to its leading functions, which are computed at evenly spaced anchor vertices.
BEND_MODES = 16
"""For each axis."""
BEND_ANCHORS = 60
RELIEF_MODES = 300
RELIEF_ANCHORS = 450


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
    """Some vertices, of which any first few are evenly spaced."""
    _leading: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    def leading_factors(self, relief_modes: int) -> Array:
        """The factors with only this many modes of relief. A contiguous copy is kept, for speed."""
        if relief_modes not in self._leading:
            count = self.factors.shape[1] - RELIEF_MODES + relief_modes
            self._leading[relief_modes] = np.ascontiguousarray(self.factors[:, :count])
        return self._leading[relief_modes]

    def generate(self, latent: Array, relief_modes: int) -> Array:
        """The vertices (vertices, 3) for these weights of the leading factors."""
        vertices: Array = self.mean + (self.leading_factors(relief_modes) @ latent).reshape(-1, 3)
        return vertices


def make_prior(shape: ShapeModel, faces: Array, size_sd: float, relief_mm: Array) -> Prior:
    """From the fields of a `PalateModel`."""
    mean = shape.mean
    if not faces_point_up(Mesh(mean, faces)):
        faces = faces[:, ::-1]
    anchors = surface.farthest_first(mean, RELIEF_ANCHORS)
    relief, left_out_mm = _relief(mean, anchors, relief_mm)
    factors = [
        SIZE_GAIN * size_sd * (mean - mean.mean(0))[..., None],
        MODE_GAIN * _smoothed_modes(shape, faces),
        _bends(mean, anchors[:BEND_ANCHORS]),
        surface.vertex_normals(Mesh(mean, faces))[..., None] * relief[:, None],
    ]
    stacked = np.concatenate(factors, axis=2).reshape(mean.size, -1)
    return Prior(mean, faces, stacked, left_out_mm, surface.on_rim(faces), anchors)


def faces_point_up(mesh: Mesh) -> bool:
    return bool(surface.area_vectors(mesh)[:, 2].sum() > 0)


def leading_functions(covariance: Array, anchors: Array, count: int) -> Array:
    """A process's first functions (points, count), from its covariance (points, anchors).

    This is Nyström's method. Functions that the anchors cannot resolve are zero.
    """
    variances, axes = np.linalg.eigh(covariance[anchors])
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[::-1][:count]
    functions = covariance @ (axes[:, kept] / np.sqrt(variances[kept]))
    return np.pad(functions, ((0, 0), (0, count - len(kept))))


def _smoothed_modes(shape: ShapeModel, faces: Array) -> Array:
    """The modes (vertices, 3, modes) without what is peculiar to the people who trained them.

    Their rugae are smoothed away, and later modes, which rest on few people, count for less.
    """
    n_vertices, n_modes = len(shape.mean), len(shape.sd)
    by_vertex = shape.basis.transpose(1, 2, 0).reshape(n_vertices, -1)
    modes = surface.low_pass(by_vertex, faces).reshape(n_vertices, 3, n_modes)
    faded: Array = modes / np.hypot(1, np.arange(n_modes) / FADING_MODE)
    return faded


def _bends(mean: Array, anchors: Array) -> Array:
    """(vertices, 3, factors): each factor moves the vertices along one axis."""
    bends = np.zeros((len(mean), 3, BEND_MODES, 3))
    # Sideways, a symmetric bend moves the two sides in opposite directions.
    for axis, sign in enumerate(MIRROR):
        covariance = BENDS._replace(symmetry=sign * BENDS.symmetry).between(mean, mean[anchors])
        functions = leading_functions(covariance, anchors, BEND_MODES)
        bends[:, axis, :, axis] = BEND_SD_MM[axis] * functions
    return bends.reshape(len(mean), 3, -1)


def _relief(mean: Array, anchors: Array, relief_mm: Array) -> tuple[Array, Array]:
    """The relief's functions (vertices, modes), and `Prior.left_out_mm`."""
    covariance, variance = np.zeros((len(mean), len(anchors))), np.zeros(len(mean))
    for kernel, sd in zip((SWELLS, RUGAE), relief_mm.T, strict=True):
        covariance += np.outer(sd, sd[anchors]) * kernel.between(mean, mean[anchors])
        variance += sd**2 * kernel.variance(mean)
    functions = leading_functions(covariance, anchors, RELIEF_MODES)
    held = np.pad(np.cumsum(functions**2, axis=1), ((0, 0), (1, 0)))
    return functions, np.sqrt((variance[:, None] - held).clip(0))


def _matern(scaled_distance: Array) -> Array:
    correlation: Array = (1 + scaled_distance) * np.exp(-scaled_distance)
    return correlation
