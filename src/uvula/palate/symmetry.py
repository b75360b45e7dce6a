"""The midsagittal plane of a volume: the one across which it looks most like its mirror image.

During the search a plane is a row of four numbers: its normal, and its offset from the centre.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from uvula.compiled import kernel
from uvula.data.spatial import Volume
from uvula.palate.surface import normalised
from uvula.palate.voxels import coarsen, local_contrast, spacing_mm, to_world
from uvula.shape.arrays import Array

# Chosen by trial on the real heads and the training people's simulated MRI.
VOXELS_ACROSS = 48
"""The search runs on about so many voxels along a head, or along a smaller volume."""
FINEST_MM = 2.4
BROAD_CONTRAST_VOXELS = (3, 9)
FINE_CONTRAST_VOXELS = (1, 5)
"""The blur and the surround of `local_contrast`."""
DIRECTIONS = 700
"""Over half a sphere, so about 5° apart."""
OFFSETS_VOXELS = np.arange(-14, 15, 2)
"""From the volume's centre of contrast."""
FIRST_POINTS = 250
BROAD_POINTS = 600
FINE_POINTS = 2500
"""So many random points are compared with their mirror images, at each stage."""
FINALISTS = 10
SAME_PLANE_COSINE = np.cos(np.radians(10))
SAME_PLANE_VOXELS = 3
NUDGE_RADIANS = 0.06
BROAD_NUDGES = (1, 1, 0.5)
FINE_NUDGES = (0.5, 0.3, 0.3, 0.15, 0.1)
"""For each round of climbing to a better plane: the share of that turn, and of a voxel's shift."""


class Plane(NamedTuple):
    symmetry: float
    """A correlation, in which what is mirrored out of the volume counts as uncorrelated."""
    normal: Array
    offset_mm: float
    """From the origin, along the normal."""


def mirror_planes(volume: Volume) -> list[Plane]:
    """Planes that differ from each other, from the most symmetric on."""
    extent_mm = np.prod(spacing_mm(volume) * volume.voxels.shape) ** (1 / 3)
    small = coarsen(volume, max(extent_mm / VOXELS_ACROSS, FINEST_MM))
    voxel_mm = float(spacing_mm(small).mean())
    everywhere = np.ones(small.voxels.shape, bool)
    broad = local_contrast(small.voxels, everywhere, *BROAD_CONTRAST_VOXELS)
    fine = local_contrast(small.voxels, everywhere, *FINE_CONTRAST_VOXELS)

    weights = np.abs(broad).ravel().astype(float) + 1e-12
    chosen = np.random.default_rng(0).choice(weights.size, FINE_POINTS, p=weights / weights.sum())
    points = to_world(small, np.column_stack(np.unravel_index(chosen, broad.shape)))
    centre = points.mean(0)
    centred_to_voxels = np.linalg.inv(small.affine)[:3]
    centred_to_voxels[:, 3] += centred_to_voxels[:, :3] @ centre

    def scorer(image: Array, count: int) -> Callable[[Array], Array]:
        centred, values = points[:count] - centre, image.ravel()[chosen[:count]]
        return lambda planes: _symmetry(image, centred_to_voxels, centred, values, planes)

    normals = _half_sphere(DIRECTIONS).repeat(len(OFFSETS_VOXELS), axis=0)
    planes = np.column_stack([normals, np.tile(voxel_mm * OFFSETS_VOXELS, DIRECTIONS)])
    planes = planes[_distinct(planes, scorer(broad, FIRST_POINTS)(planes), voxel_mm)]
    for score, nudges in (
        (scorer(broad, BROAD_POINTS), BROAD_NUDGES),
        (scorer(fine, FINE_POINTS), FINE_NUDGES),
    ):
        planes = np.array([_climb(plane, score, nudges, voxel_mm) for plane in planes])
    scores = score(planes)
    return [
        Plane(scores[index], planes[index, :3], planes[index, 3] + planes[index, :3] @ centre)
        for index in _distinct(planes, scores, voxel_mm)
    ]


def _climb(
    plane: Array, score: Callable[[Array], Array], nudges: tuple[float, ...], voxel_mm: float
) -> Array:
    """In each round, each of the plane's numbers is nudged either way, and the best is kept."""
    steps = np.diag([NUDGE_RADIANS, NUDGE_RADIANS, NUDGE_RADIANS, voxel_mm])
    steps = np.vstack([steps, -steps, np.zeros(4)])
    for share in nudges:
        tried = plane + share * steps
        tried[:, :3] = normalised(tried[:, :3])
        plane = tried[score(tried).argmax()]
    return plane


def _half_sphere(count: int) -> Array:
    """Evenly spaced directions, on a Fibonacci spiral."""
    golden_angle = np.pi * (3 - np.sqrt(5))
    height, turn = (np.arange(count) + 0.5) / count, np.arange(count) * golden_angle
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn), height])


def _distinct(planes: Array, scores: Array, voxel_mm: float) -> list[int]:
    """The indices of the best few planes that are not much like a better one."""
    kept: list[int] = []
    left = np.argsort(-scores)
    while len(left) and len(kept) < FINALISTS:
        kept.append(left[0])
        best = planes[left[0]]
        cosines = planes[left, :3] @ best[:3]
        apart_mm = np.abs(planes[left, 3] * np.sign(cosines) - best[3])
        is_turned = np.abs(cosines) < SAME_PLANE_COSINE
        left = left[is_turned | (apart_mm > SAME_PLANE_VOXELS * voxel_mm)]
    return kept


@kernel
def _symmetry(image: Array, to_voxels: Array, points: Array, values: Array, planes: Array) -> Array:
    """For each plane: how well the image at the points' mirror images matches their `values`."""
    scores, place = np.zeros(len(planes)), np.empty(3)
    for index, plane in enumerate(planes):
        product = own_power = mirrored_power = 0.0
        for point in range(len(points)):
            x, y, z = points[point, 0], points[point, 1], points[point, 2]
            twice = 2 * (x * plane[0] + y * plane[1] + z * plane[2] - plane[3])
            x, y, z = x - twice * plane[0], y - twice * plane[1], z - twice * plane[2]
            is_inside = True
            for axis in range(3):
                row = to_voxels[axis]
                place[axis] = row[0] * x + row[1] * y + row[2] * z + row[3] + 0.5
                is_inside &= 0 <= place[axis] < image.shape[axis]
            own_power += values[point] ** 2
            if is_inside:
                mirrored = image[int(place[0]), int(place[1]), int(place[2])]
                product += values[point] * mirrored
                mirrored_power += mirrored**2
            else:
                mirrored_power += values[point] ** 2
        scores[index] = 2 * product / (own_power + mirrored_power + 1e-12)
    return scores
