"""What a palate may look like before any data: learned modes, plus what they are known to miss.

A few dozen people cannot span every palate. So the modes are joined by a change of size and by two
Gaussian processes: broad bends in any direction, and relief along the normals down to the rugae.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from uvula.data.spatial import Mesh
from uvula.palate.anatomy import MIRROR
from uvula.palate.surface import area_vectors, farthest_first, on_rim, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel

BEND_MM, BEND_MODES, BEND_GAIN, BEND_SYMMETRY = 20.0, 16, 3.0, 0.5
RELIEF_MM, RELIEF_MODES, RELIEF_GAIN, RELIEF_SYMMETRY = 5.0, 300, 1.0, 0.4
ANCHORS = 450


@dataclass(frozen=True)
class Prior:
    """vertices = mean + factors @ z, for standard normal z."""

    mean: Array
    faces: Array
    """Wound so that normals point up into the tissue."""
    factors: Array
    """(vertices * 3, factors), with the relief last and from coarse to fine"""
    grain_mm: Array
    """(vertices,): the standard deviation of the relief that is too fine for the factors"""
    rim: Array
    """(vertices,): whether each lies on the open edge"""
    spread_out: Array
    """Some vertices, of which any first few are evenly spread."""
    _leading: dict[int, Array] = field(default_factory=dict, repr=False)

    def up_to(self, relief: int) -> Array:
        """The factors with only this many modes of relief, in one block of memory."""
        if relief not in self._leading:
            count = self.factors.shape[1] - max(RELIEF_MODES - relief, 0)
            self._leading[relief] = np.ascontiguousarray(self.factors[:, :count])
        return self._leading[relief]


def make_prior(shape: ShapeModel, faces: Array, size_sd: float, missed_mm: Array) -> Prior:
    mean = shape.mean
    if area_vectors(Mesh(mean, faces))[:, 2].sum() < 0:
        faces = faces[:, ::-1]
    anchors = farthest_first(mean, ANCHORS)
    across, along = RELIEF_GAIN * missed_mm[:, :1], BEND_GAIN * missed_mm[:, 1].mean()

    bends = np.zeros((len(mean), 3, BEND_MODES, 3))
    for axis, sign in enumerate(MIRROR):
        fields, _ = _fields(mean, anchors[:60], BEND_MM, sign * BEND_SYMMETRY, BEND_MODES)
        bends[:, axis, :, axis] = along * fields
    relief, rest = _fields(mean, anchors, RELIEF_MM, RELIEF_SYMMETRY, RELIEF_MODES)
    normals = vertex_normals(Mesh(mean, faces))
    factors = [
        size_sd * (mean - mean.mean(0))[..., None],
        shape.basis.transpose(1, 2, 0),
        bends.reshape(len(mean), 3, -1),
        (across * normals)[..., None] * relief[:, None],
    ]
    stacked = np.concatenate(factors, axis=2).reshape(mean.size, -1)
    return Prior(mean, faces, stacked, across[:, 0] * rest, on_rim(faces), anchors)


def _fields(
    points: Array, anchors: Array, length_mm: float, symmetry: float, count: int
) -> tuple[Array, Array]:
    """The leading functions (points, count) of a Matérn process, and the SD that they leave out.

    `symmetry` is the correlation between left and right. By Nyström's method.
    """

    def matern(distance: Array) -> Array:
        scaled = distance * (np.sqrt(3) / length_mm)
        covariance: Array = (1 + scaled) * np.exp(-scaled)
        return covariance

    kernel = matern(cdist(points, points[anchors]))
    kernel += symmetry * matern(cdist(points, points[anchors] * MIRROR))
    square = kernel[anchors]
    variances, axes = np.linalg.eigh((square + square.T) / 2)
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[::-1][:count]
    fields = np.zeros((len(points), count))
    fields[:, : len(kept)] = kernel @ (axes[:, kept] / np.sqrt(variances[kept]))
    rest = 1 + symmetry * matern(2 * np.abs(points[:, 0])) - (fields**2).sum(1)
    return fields, np.sqrt(rest.clip(0))
