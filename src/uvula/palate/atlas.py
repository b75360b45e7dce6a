"""Finding the palate in an MRI by matching the head round it with an atlas.

The atlas is a few average pictures of that part of the head: at rest, with the tongue lowered, of a
simulated jaw, and of plain layers of air, mucosa and bone. They are of local contrast, so the grey
scale does not matter. The real ones hold the nose, the sinuses, the teeth and the lips, which tell
the palate from the floor of the nose, and which way is up.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter

from uvula.compiled import kernel
from uvula.data.spatial import Volume
from uvula.palate.anatomy import LANDMARKS
from uvula.palate.curves import plane_rotation
from uvula.palate.surface import normalised
from uvula.palate.symmetry import Plane, mirror_planes
from uvula.palate.voxels import MIN_SLICES, coarsen, crop, to_world
from uvula.palate.warp import (
    GRID_CORNER_MM,
    GRID_SHAPE,
    GRID_STEP_MM,
    AtlasPicture,
    contrast_at,
    grid,
    warp_terms,
)
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity, align

GRID_CENTRE = (np.array(GRID_SHAPE) - 1) / 2
"""In grid steps."""

# Chosen by trial on the real heads and the training people's simulated MRI.
SAMPLED_MM = 1.6
"""Finer voxels are averaged first."""
MAX_PLANES = 3
MIN_SYMMETRY_SHARE = 0.75
"""A further plane is searched only if it has this share of the best one's symmetry."""
NEARBY_STEPS = 6
"""How far the search round a user's landmarks goes, in grid steps."""

# The search in a plane.
TURN_DEGREES = 10
STRIDE = 2
"""It tries every so many grid steps."""
COMPARED_SLICES = GRID_SHAPE[0] // 2 + np.array([0, 3, 6, 9, 12])
"""The sagittal slices of a picture that it compares, from the middle outwards."""
COMPARED_POINTS = 350
"""How many of their grid points it compares: those with the most contrast."""
HEAD_BLUR_STEPS = (0, 1, 1)
PICTURE_BLUR_STEPS = (0, 0.7, 0.7)
"""Within each slice, so that a place or a turn may be a step off."""
SEARCHED_SIZES = (np.ones(3), np.array([0.85, 0.75, 0.6]))
"""Across, along and up. If no palate of the usual size is found, a short and flat one is sought."""
PEAKS = 2
APART_STRIDES = 2.5
"""So many places are kept for each picture, at least this far apart."""

# The alignment in 3D.
FINALISTS = 6
AFFINE_BLURS = (1.5, 1.0, 1.0, 0.6, 0.0)
BUMP_BLURS = (1.0, 0.6, 0.6, 0.0, 0.0)
"""In grid steps, for each round."""
MIN_SCORE = 0.65
"""At which a match is believed."""
SURE_SCORE = 0.8
HOPELESS_SCORE = 0.3
BUMPS_GAIN = 0.15
"""An unusual palate matches only with bumps. So if no match is sure, those that are not hopeless
are scored again with bumps, less this gain, which is more than bumps give to a wrong match."""
AGREEING_MM = 7.0
"""Two matches are of one palate if their landmarks are this near, on average."""

type Atlas = tuple[AtlasPicture, ...]


class AtlasMatch(NamedTuple):
    """Where one of the atlas's pictures fits a volume."""

    score: float
    """About 1 for a usual head."""
    picture: AtlasPicture
    warp: Array

    @property
    def landmarks(self) -> Array:
        """(7, 3), in the volume's frame"""
        return self.to_volume(self.picture.landmarks)

    @property
    def positions(self) -> dict[str, Array]:
        """The landmarks by name."""
        return dict(zip(LANDMARKS, self.landmarks, strict=True))

    def to_volume(self, points: Array) -> Array:
        """Where points of the average palate are in the volume."""
        found: Array = warp_terms(points, self.picture.landmarks) @ self.warp
        return found

    def offsets_to(self, positions: Mapping[str, Array]) -> Array:
        """(landmarks, 3): from the atlas's landmarks to those of the same name"""
        own = self.positions
        return np.array([positions[name] - own[name] for name in LANDMARKS if name in positions])


def find_head(volume: Volume, atlas: Atlas) -> list[AtlasMatch]:
    """The best few matches anywhere in the volume, in any pose, from the best on."""
    volume = coarsen(volume, SAMPLED_MM)
    planes = mirror_planes(volume)[:MAX_PLANES]
    planes = [each for each in planes if each.symmetry >= MIN_SYMMETRY_SHARE * planes[0].symmetry]
    for scale in SEARCHED_SIZES:
        starts = [start for plane in planes for start in _search_plane(volume, atlas, plane, scale)]
        matches = _aligned(volume, _best_first(starts)[:FINALISTS])
        if matches[0].score >= MIN_SCORE:
            break
    return matches


def find_head_near(volume: Volume, atlas: Atlas, landmarks: Array) -> AtlasMatch | None:
    """The best match within about a centimetre of the seven landmarks (7, 3)."""
    pose = align(atlas[0].landmarks, landmarks, scale=False)
    corner_mm = GRID_CORNER_MM - GRID_STEP_MM * NEARBY_STEPS
    places = pose(grid(corner_mm, tuple(count + 2 * NEARBY_STEPS for count in GRID_SHAPE)))
    corners = np.array([places[index] for index in product((0, -1), repeat=3)])
    block = crop(volume, corners, GRID_STEP_MM)
    if min(block.voxels.shape) < MIN_SLICES:
        return None
    block = coarsen(block, SAMPLED_MM)

    # The correlation at every shift at once, by Fourier transforms.
    seen, _ = contrast_at(block, places.astype(np.float32))
    size = [fft.next_fast_len(count, real=True) for count in seen.shape]
    spectrum, shifts, starts = fft.rfftn(seen, size), slice(2 * NEARBY_STEPS + 1), []
    for picture in atlas:
        products = fft.irfftn(fft.rfftn(picture.contrast, size).conj() * spectrum, size)
        scale = np.linalg.norm(picture.contrast) * picture.usual_correlation
        scores = products[shifts, shifts, shifts] / scale
        steps = np.array(np.unravel_index(scores.argmax(), scores.shape)) - NEARBY_STEPS
        warp = _affine_warp(pose.rotation, pose(GRID_STEP_MM * steps))
        starts.append(AtlasMatch(scores.max(), picture, warp))
    return _aligned(block, _best_first(starts)[:1])[0]


def _best_first(matches: Sequence[AtlasMatch]) -> list[AtlasMatch]:
    return sorted(matches, key=lambda match: -match.score)


def _aligned(volume: Volume, starts: Sequence[AtlasMatch]) -> list[AtlasMatch]:
    """From the best on. They are scored before the best one gets bumps, which would flatter any."""
    matches = []
    for _, picture, start in starts:
        warp = picture.align(volume, start, AFFINE_BLURS, bumps=False)
        matches.append(AtlasMatch(picture.score(volume, warp), picture, warp))
    if max(match.score for match in matches) < SURE_SCORE:
        matches = [_scored_with_bumps(volume, match) for match in matches]
    best, *others = _best_first(matches)
    # A half-open mouth is between two pictures, each of which errs in its own way.
    agreeing = [
        other
        for other in others
        if other.picture is not best.picture
        and other.score > MIN_SCORE
        and np.linalg.norm(other.landmarks - best.landmarks, axis=1).mean() < AGREEING_MM
    ]
    averaged = [best, *agreeing[:1]]
    warps = [each.picture.align(volume, each.warp, BUMP_BLURS, bumps=True) for each in averaged]
    weights = [max(each.score - MIN_SCORE, 1e-6) for each in averaged]
    return [best._replace(warp=np.average(warps, axis=0, weights=weights)), *others]


def _scored_with_bumps(volume: Volume, match: AtlasMatch) -> AtlasMatch:
    if match.score < HOPELESS_SCORE:
        return match
    warp = match.picture.align(volume, match.warp, BUMP_BLURS, bumps=True)
    return match._replace(score=max(match.score, match.picture.score(volume, warp) - BUMPS_GAIN))


def _search_plane(volume: Volume, atlas: Atlas, plane: Plane, scale: Array) -> Iterator[AtlasMatch]:
    """For each picture at this scale, the best places and turns in a midsagittal plane."""
    frame, size = _plane_frame(volume, plane)
    places = frame(grid(np.array([GRID_CORNER_MM[0], 0, 0]), (GRID_SHAPE[0], *size)))
    slab, _ = contrast_at(volume, places.astype(np.float32))
    both_sides = slab + slab[::-1]
    margin = int(np.hypot(*GRID_SHAPE[1:]) / 2) + 2  # A turned picture reaches this far.
    slices = gaussian_filter(both_sides[COMPARED_SLICES], HEAD_BLUR_STEPS)
    slices = np.pad(slices, ((0, 0), (margin, margin), (margin, margin)))

    rotations = [plane_rotation(angle) for angle in np.radians(range(0, 360, TURN_DEGREES))]
    turns = np.array(rotations + [rotation * [1, -1] for rotation in rotations])  # Either facing.
    for picture in atlas:
        slice_numbers, from_centre, values = _strongest_points(picture)
        offsets = (from_centre * scale[1:] @ turns.mT).round().astype(int) + margin
        scores = np.zeros((len(turns), *(size // STRIDE)), np.float32)
        _correlate(slices, slice_numbers, offsets, values, scores)
        for score, place in _peaks(scores.max(0)):
            turn = turns[scores[:, place[0], place[1]].argmax()]
            rotation = np.diag([np.linalg.det(turn), 1, 1])
            rotation[1:, 1:] = turn
            linear = rotation * scale
            centre_mm = np.append(0, GRID_STEP_MM * STRIDE * place)
            origin = frame(centre_mm - linear @ (GRID_CORNER_MM + GRID_STEP_MM * GRID_CENTRE))
            yield AtlasMatch(score, picture, _affine_warp(frame.rotation @ linear, origin))


def _plane_frame(volume: Volume, plane: Plane) -> tuple[Similarity, Array]:
    """A frame with x across the plane, and the grid steps along y and z that span the volume."""
    ends = [(0, count) for count in volume.voxels.shape]
    corners = to_world(volume, np.array(list(product(*ends))))
    # Along an edge of the volume, the least of the plane is wasted.
    edges = volume.affine[:3, :3].T
    along = normalised(np.cross(plane.normal, edges[np.abs(edges @ plane.normal).argmin()]))
    axes = np.column_stack([plane.normal, along, np.cross(plane.normal, along)])
    low, high = (corners @ axes).min(0), (corners @ axes).max(0)
    size = np.ceil((high - low)[1:] / GRID_STEP_MM).astype(int).clip(STRIDE)
    return Similarity(axes, 1.0, axes @ [plane.offset_mm, *low[1:]]), size


def _strongest_points(picture: AtlasPicture) -> tuple[Array, Array, Array]:
    """The `COMPARED_POINTS`: each one's slice, its steps from the centre, and its scaled value."""
    slices = gaussian_filter(picture.contrast[COMPARED_SLICES], PICTURE_BLUR_STEPS)
    rows, columns = np.indices(slices.shape[1:])
    slices[:, (rows + columns) % 2 == 0] = 0  # Neighbours say much the same.
    strongest = np.argsort(-np.abs(slices), axis=None)[:COMPARED_POINTS]
    numbers, *in_slice = np.unravel_index(strongest, slices.shape)
    values = normalised(slices.ravel()[strongest]) / picture.usual_correlation
    return numbers, np.column_stack(in_slice) - GRID_CENTRE[1:], values.astype(np.float32)


def _peaks(scores: Array) -> Iterator[tuple[float, Array]]:
    """The highest `PEAKS` of a 2D array, each with its index."""
    scores, indices = scores.copy(), np.moveaxis(np.indices(scores.shape), 0, -1)
    for _ in range(PEAKS):
        place = np.array(np.unravel_index(scores.argmax(), scores.shape))
        yield scores.max(), place
        scores[np.linalg.norm(indices - place, axis=2) < APART_STRIDES] = 0


def _affine_warp(linear: Array, origin: Array) -> Array:
    return np.vstack([linear.T, origin, np.zeros((len(LANDMARKS), 3))])


@kernel
def _correlate(slices: Array, numbers: Array, offsets: Array, values: Array, scores: Array) -> None:
    """For each turn and place, add up the points' values times what lies under them."""
    for turn in range(len(scores)):
        for point in range(len(values)):
            top, left = offsets[turn, point, 0], offsets[turn, point, 1]
            for row in range(scores.shape[1]):
                line, total = slices[numbers[point], top + STRIDE * row, left:], scores[turn, row]
                for column in range(len(total)):
                    total[column] += values[point] * line[STRIDE * column]
