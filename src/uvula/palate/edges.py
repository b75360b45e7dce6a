"""An MRI volume as evidence: the step from dark air to bright mucosa along each normal."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.ndimage import map_coordinates

from uvula.data.spatial import Mesh, Volume
from uvula.palate.prior import Prior
from uvula.palate.solver import Step, at_vertices, distrust, robust_sd
from uvula.palate.surface import vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

SPACING_MM = 0.4
OFFSETS_MM = np.arange(-14, 15) * SPACING_MM
EDGE_SD = 0.2
FLOOR = 0.3
POW = 1.0


def to_voxels(volume: Volume, points: Array) -> Array:
    inverse = np.linalg.inv(volume.affine)
    indices: Array = points @ inverse[:3, :3].T + inverse[:3, 3]
    return indices


def to_world(volume: Volume, indices: Array) -> Array:
    points: Array = indices @ volume.affine[:3, :3].T + volume.affine[:3, 3]
    return points


def inside(volume: Volume, points: Array) -> Array:
    indices = to_voxels(volume, points)
    within: Array = ((indices > -0.5) & (indices < np.array(volume.voxels.shape) - 0.5)).all(-1)
    return within


def crop(volume: Volume, points: Array, margin_mm: float) -> Volume:
    """The block of voxels that holds the points and a margin round them."""
    margin = margin_mm / np.linalg.norm(volume.affine[:3, :3], axis=0)
    indices = to_voxels(volume, points)
    low = np.floor(indices.min(0) - margin).astype(int).clip(0)
    high = np.ceil(indices.max(0) + margin).astype(int).clip(0) + 1
    affine = volume.affine.astype(float)
    affine[:3, 3] = to_world(volume, low)
    block = volume.voxels[tuple(map(slice, low, high))]
    return Volume(np.nan_to_num(block.astype(float), posinf=0, neginf=0), affine)


def sample(volume: Volume, points: Array) -> Array:
    indices = np.moveaxis(to_voxels(volume, points), -1, 0)
    values: Array = map_coordinates(volume.voxels, indices, order=1, mode="nearest")
    return values


def blur_mm(volume: Volume, normals: Array) -> Array:
    """A voxel's extent along each normal."""
    extent: Array = np.linalg.norm(normals @ volume.affine[:3, :3], axis=1)
    return extent


def look(volume: Volume, prior: Prior, mesh: Mesh, step: Step) -> Observations:
    chosen = prior.spread_out[: step.rows] if step.rows < 500 else np.arange(len(mesh.vertices))
    places, normals = mesh.vertices[chosen], vertex_normals(mesh)[chosen]
    profiles = sample(volume, places[:, None] + OFFSETS_MM[:, None] * normals[:, None])
    rise = profiles[:, 4:] - profiles[:, :-4]
    offsets = OFFSETS_MM[2:-2]
    peaks = (rise[:, 1:-1] > rise[:, :-2]) & (rise[:, 1:-1] >= rise[:, 2:])
    likely = np.exp(-0.5 * (offsets[1:-1] / (1.0 + 1.5 * step.slack_mm)) ** 2)
    best = (rise[:, 1:-1] * peaks * likely).argmax(1) + 1
    rows = np.arange(len(chosen))
    height = rise[rows, best].clip(1e-9)
    w = (rise - FLOOR * height[:, None]).clip(0) * (np.abs(offsets - offsets[best, None]) < 2.5)
    found = (w @ offsets) / w.sum(1).clip(1e-12)
    strength = height / np.percentile(height, 75)
    usable = (strength > 0.25) & inside(volume, places)
    sd = np.hypot(EDGE_SD * blur_mm(volume, normals) ** POW / strength.clip(0, 1), step.slack_mm)
    sd *= distrust(found, sd)
    return at_vertices(chosen, normals, places + found[:, None] * normals, sd)[usable]
