"""Between a volume's voxels and millimetres, and the paper's surface points (section 2.1.1)."""

from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates, uniform_filter

from uvula.data.spatial import Volume
from uvula.errors import UvulaError
from uvula.palate.surface import normalised
from uvula.shape.arrays import Array

type Threshold = float | Literal["auto"] | None

MIN_SLICES = 3
"""Along each axis, for a gradient."""
NORMAL_BLUR_MM = 0.8
"""The SD of the blur before a surface point's normal is taken. Chosen by eye."""


def to_voxels(volume: Volume, points: Array) -> Array:
    inverse = np.linalg.inv(volume.affine)
    indices: Array = points @ inverse[:3, :3].T + inverse[:3, 3]
    return indices


def to_world(volume: Volume, indices: Array) -> Array:
    points: Array = indices @ volume.affine[:3, :3].T + volume.affine[:3, 3]
    return points


def voxel_centres(volume: Volume) -> Array:
    """(voxels, 3), in the order of the flattened voxels"""
    return to_world(volume, np.indices(volume.voxels.shape).reshape(3, -1).T)


def spacing_mm(volume: Volume) -> Array:
    spacing: Array = np.linalg.norm(volume.affine[:3, :3], axis=0)
    return spacing


def extent_mm(volume: Volume, normals: Array) -> Array:
    """A voxel's extent along each normal."""
    extent: Array = np.linalg.norm(normals @ volume.affine[:3, :3], axis=1)
    return extent


def inside(volume: Volume, points: Array, margin_mm: float = 0.0) -> Array:
    """Whether each point lies in the volume, or within the margin round it."""
    half = np.array(volume.voxels.shape) / 2
    limit = half + margin_mm / spacing_mm(volume)
    within: Array = (np.abs(to_voxels(volume, points) + 0.5 - half) < limit).all(-1)
    return within


def crop(volume: Volume, points: Array, margin_mm: float) -> Volume:
    """The block of voxels that holds the points and a margin round them, as finite floats."""
    indices, margin = to_voxels(volume, points), margin_mm / spacing_mm(volume)
    low = np.floor(indices.min(0) - margin).astype(int).clip(0)
    high = np.ceil(indices.max(0) + margin).astype(int).clip(0) + 1
    affine = volume.affine.astype(float)
    affine[:3, 3] = to_world(volume, low)
    block = volume.voxels[tuple(map(slice, low, high, strict=True))].astype(float)
    return Volume(np.nan_to_num(block, posinf=0, neginf=0), affine)


def sample(volume: Volume, points: Array) -> Array:
    """Grey values at points (..., 3), interpolated."""
    indices = np.moveaxis(to_voxels(volume, points), -1, 0)
    values: Array = map_coordinates(volume.voxels, indices, order=1, mode="nearest")
    return values


def otsu(values: Array) -> float:
    """The threshold that leaves the most variance between the two classes."""
    ordered = np.sort(values, axis=None)
    n_below = np.arange(1, len(ordered))
    sums = np.cumsum(ordered - ordered.mean())[:-1]
    split = np.argmax(sums**2 / (n_below * (len(ordered) - n_below)))
    return float(ordered[split : split + 2].mean())


def surface_points(volume: Volume, threshold: Threshold) -> tuple[Array, Array]:
    """Where the grey value crosses the threshold between voxels, and the way into the tissue."""
    if threshold is None or threshold == "auto":
        threshold = otsu(volume.voxels)
    excess = volume.voxels - threshold
    crossings = []
    for axis, step in enumerate(np.eye(3, dtype=int)):
        before = np.argwhere(np.diff(excess > 0, axis=axis))
        first, second = excess[tuple(before.T)], excess[tuple((before + step).T)]
        crossings.append(before + (first / (first - second))[:, None] * step)
    indices = np.concatenate(crossings)
    if not len(indices):
        raise UvulaError(
            f"The threshold parts no tissue from air: grey values round the palate run from "
            f"{volume.voxels.min():g} to {volume.voxels.max():g}. Give one between, or auto."
        )
    slopes = np.gradient(gaussian_filter(excess, NORMAL_BLUR_MM / spacing_mm(volume)))
    slope = np.column_stack([map_coordinates(each, indices.T, order=1) for each in slopes])
    return to_world(volume, indices), normalised(slope @ np.linalg.inv(volume.affine[:3, :3]))


def coarsen(volume: Volume, side_mm: float) -> Volume:
    """Means of blocks of voxels that are about this large, as finite floats."""
    shape = np.array(volume.voxels.shape)
    wanted = np.round(side_mm / spacing_mm(volume)).astype(int)
    steps = np.minimum(wanted, shape // MIN_SLICES).clip(1)
    voxels = volume.voxels
    for axis, (step, count) in enumerate(zip(steps, shape // steps, strict=True)):
        rows = np.moveaxis(voxels, axis, 0)
        blocks = rows[: count * step].reshape(count, step, *rows.shape[1:])
        voxels = np.moveaxis(blocks.mean(1, dtype=np.float32), 0, axis)
    affine = volume.affine * [*steps, 1]
    affine[:3, 3] = to_world(volume, (steps - 1) / 2)
    return Volume(np.ascontiguousarray(np.nan_to_num(voxels, posinf=0, neginf=0)), affine)


def local_contrast(grey: Array, is_known: Array, blur: int, surround: int) -> Array:
    """How much brighter each place is than its surroundings, against the contrast round it.

    This takes away the scanner's grey scale and its shading. The widths are in voxels, and the
    result is 0 where the grey is not known.
    """

    def box_mean(values: Array, width: int) -> Array:
        means: Array = uniform_filter(values, width, mode="constant")
        return means

    grey, weight = np.where(is_known, grey, 0).astype(np.float32), is_known.astype(np.float32)
    known_in_blur = box_mean(weight, blur).clip(1e-3)
    known_in_surround = box_mean(weight, surround).clip(1e-3)
    excess = box_mean(grey, blur) / known_in_blur - box_mean(grey, surround) / known_in_surround
    excess *= weight
    local_power = box_mean(excess**2, surround).clip(0) / known_in_surround
    # Air outside the head has next to no contrast, which must not be magnified.
    mean_power = np.sum(excess**2) / max(weight.sum(), 1)
    contrast: Array = excess / np.sqrt(local_power + mean_power + 1e-20)
    return contrast
