"""The midsagittal plane of a volume: the one across which it looks most like its mirror image."""

from typing import NamedTuple

import numpy as np

from uvula.compiled import kernel
from uvula.data.spatial import Volume
from uvula.palate.surface import unit
from uvula.palate.voxels import coarsen, local_contrast, spacing_mm, to_world
from uvula.shape.arrays import Array

VOXELS_ACROSS = 48
"""The search runs on about so many voxels along a head, or along a smaller volume."""
FINEST_MM = 2.4
DIRECTIONS = 700
"""Over half a sphere, so about 5° apart."""
OFFSETS = 7
"""Steps of two voxels to either side of the volume's centre of contrast."""
FIRST_PROBES = 250
LAST_PROBES = 2500
FINALISTS = 10
SAME_PLANE = np.cos(np.radians(10))


class Plane(NamedTuple):
    symmetry: float
    """A correlation, in which what is mirrored out of the volume counts as unlike."""
    normal: Array
    offset_mm: float
    """From the origin, along the normal."""


def mirror_planes(volume: Volume) -> list[Plane]:
    """Planes that differ from each other, from the most symmetric on."""
    extent_mm = np.prod(spacing_mm(volume) * volume.voxels.shape) ** (1 / 3)
    small = coarsen(volume, max(extent_mm / VOXELS_ACROSS, FINEST_MM))
    step_mm = float(spacing_mm(small).mean())
    everywhere = np.ones(small.voxels.shape, bool)
    broad, fine = (local_contrast(small.voxels, everywhere, *widths) for widths in ((3, 9), (1, 5)))
    weights = np.abs(broad).ravel().astype(float) + 1e-12
    chosen = np.random.default_rng(0).choice(weights.size, LAST_PROBES, p=weights / weights.sum())
    probes = to_world(small, np.column_stack(np.unravel_index(chosen, broad.shape)))
    centre, to_voxels = probes.mean(0), np.linalg.inv(small.affine)[:3]
    to_voxels[:, 3] += to_voxels[:, :3] @ centre

    def symmetry(image: Array, count: int, planes: Array) -> Array:
        own = image.ravel()[chosen[:count]]
        return _symmetry(image, to_voxels, probes[:count] - centre, own, planes)

    offsets = 2 * step_mm * np.arange(-OFFSETS, OFFSETS + 1)
    normals = _half_sphere(DIRECTIONS)
    planes = np.c_[normals.repeat(len(offsets), axis=0), np.tile(offsets, len(normals))]
    planes = _distinct(planes[np.argsort(-symmetry(broad, FIRST_PROBES, planes))], 3 * step_mm)

    found = []
    nudges = np.r_[np.eye(4), -np.eye(4), np.zeros((1, 4))] * [0.06, 0.06, 0.06, step_mm]
    for plane in planes:
        for image, count, sizes in (
            (broad, 600, (1, 1, 0.5)),
            (fine, LAST_PROBES, (0.5, 0.3, 0.3, 0.15, 0.1)),
        ):
            for size in sizes:
                tries = plane + size * nudges
                tries[:, :3] = unit(tries[:, :3])
                scores = symmetry(image, count, tries)
                plane = tries[scores.argmax()]
        found.append(np.r_[plane, scores.max()])
    best = _distinct(np.array(sorted(found, key=lambda plane: -plane[4])), 3 * step_mm)
    return [Plane(each[4], each[:3], each[3] + each[:3] @ centre) for each in best]


def _half_sphere(count: int) -> Array:
    """Evenly spread directions, on a Fibonacci spiral."""
    height, turn = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn), height])


def _distinct(planes: Array, apart_mm: float) -> Array:
    """The first few planes (normal, offset, ...) that are not much like an earlier one."""
    kept: list[Array] = []
    while len(planes) and len(kept) < FINALISTS:
        kept.append(first := planes[0])
        cosines = planes[:, :3] @ first[:3]
        is_apart = np.abs(planes[:, 3] * np.sign(cosines) - first[3]) > apart_mm
        planes = planes[(np.abs(cosines) < SAME_PLANE) | is_apart]
    return np.array(kept)


@kernel
def _symmetry(image: Array, to_voxels: Array, probes: Array, own: Array, planes: Array) -> Array:
    """For each plane: how well the values at the probes' mirror images match their `own`."""
    scores, place = np.zeros(len(planes)), np.empty(3)
    for index, plane in enumerate(planes):
        product = ours = theirs = 0.0
        for probe in range(len(probes)):
            x, y, z = probes[probe, 0], probes[probe, 1], probes[probe, 2]
            twice = 2 * (x * plane[0] + y * plane[1] + z * plane[2] - plane[3])
            x, y, z = x - twice * plane[0], y - twice * plane[1], z - twice * plane[2]
            ours += own[probe] ** 2
            is_inside = True
            for axis in range(3):
                row = to_voxels[axis]
                place[axis] = row[0] * x + row[1] * y + row[2] * z + row[3] + 0.5
                is_inside &= 0 <= place[axis] < image.shape[axis]
            value = image[int(place[0]), int(place[1]), int(place[2])] if is_inside else 0.0
            product += own[probe] * value
            theirs += value**2 if is_inside else own[probe] ** 2
        scores[index] = 2 * product / (ours + theirs + 1e-12)
    return scores
