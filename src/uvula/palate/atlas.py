"""Finding the palate in an MRI by the look of the head round it.

The atlas is a few average pictures of that part of the head: at rest, with the tongue lowered, of a
simulated jaw, and of plain layers of air, mucosa and bone. They are of local contrast, so the grey
scale does not matter. The real ones hold the nose, the sinuses, the teeth and the lips, which tell
the palate from the floor of the nose, and which way is up.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter

from uvula.compiled import kernel
from uvula.data.spatial import Volume
from uvula.palate.symmetry import Plane, mirror_planes
from uvula.palate.voxels import coarsen, crop, to_world
from uvula.palate.warp import LOW_MM, SHAPE, STEP_MM, Look, grid, picture, terms
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity, align

SAMPLED_MM = 1.6
"""Finer voxels are averaged first."""
MIDDLE_MM = LOW_MM + STEP_MM * (np.array(SHAPE) - 1) / 2
PLANES = 3
LESS_SYMMETRIC = 0.75
"""A further plane is searched only if it has this share of the best one's symmetry."""
TURN_DEGREES = 10
SIDEWAYS = SHAPE[0] // 2 + np.array([0, 3, 6, 9, 12])
"""The sagittal slices of a picture that the search in a plane compares."""
PROBES = 350
"""How many of their places it compares: those with the most contrast."""
STRIDE = 2
"""It tries every so many grid steps."""
APART_STRIDES = 2.5
FINALISTS = 6
RECOGNISED = 0.65
"""The least likeness at which a picture is believed."""
AGREEING_MM = 7.0
NEARBY_STEPS = 6
ROUGH_BLURS = (1.5, 1.0, 1.0, 0.6, 0.0)
BENDING_BLURS = (1.0, 0.6, 0.6, 0.0, 0.0)
"""In grid steps, for each round of aligning a picture."""

Atlas: TypeAlias = tuple[Look, ...]


class Sighting(NamedTuple):
    """Where one of the atlas's pictures fits a volume."""

    likeness: float
    look: Look
    warp: Array

    @property
    def landmarks(self) -> Array:
        """(7, 3), in the volume's frame"""
        return self.places(self.look.landmarks)

    def places(self, points: Array) -> Array:
        """Where points of the average palate are in the volume."""
        found: Array = terms(points, self.look.landmarks) @ self.warp
        return found


def find_head(volume: Volume, atlas: Atlas) -> list[Sighting]:
    """The best few sightings anywhere in the volume, in any pose, from the best on."""
    volume = coarsen(volume, SAMPLED_MM)
    planes = mirror_planes(volume)[:PLANES]
    planes = [plane for plane in planes if plane.symmetry >= LESS_SYMMETRIC * planes[0].symmetry]
    starts = [start for plane in planes for start in _in_plane(volume, atlas, plane)]
    return _aligned(volume, sorted(starts, key=lambda start: -start.likeness)[:FINALISTS])


def find_head_near(volume: Volume, atlas: Atlas, landmarks: Array) -> Sighting | None:
    """The best sighting within about a centimetre of the seven landmarks."""
    pose = align(atlas[0].landmarks, landmarks, scale=False)
    places = pose(grid(LOW_MM - STEP_MM * NEARBY_STEPS, tuple(np.add(SHAPE, 2 * NEARBY_STEPS))))
    corners = places[:: len(places) - 1][:, [0, -1]][:, :, [0, -1]].reshape(-1, 3)
    block = crop(volume, corners, STEP_MM)
    if min(block.voxels.shape) < 3:
        return None
    block = coarsen(block, SAMPLED_MM)
    seen = picture(block, places.astype(np.float32))[0]
    size = [fft.next_fast_len(count, real=True) for count in seen.shape]
    spectrum, reach, starts = fft.rfftn(seen, size), slice(2 * NEARBY_STEPS + 1), []
    for look in atlas:
        scores = fft.irfftn(fft.rfftn(look.contrast, size).conj() * spectrum, size)
        scores = scores[reach, reach, reach] / np.linalg.norm(look.contrast) / look.usual
        steps = np.array(np.unravel_index(scores.argmax(), scores.shape)) - NEARBY_STEPS
        moved = Similarity(pose.rotation, 1.0, pose(STEP_MM * steps))
        starts.append(Sighting(scores.max(), look, _rigid_warp(moved, look)))
    return _aligned(block, [max(starts, key=lambda start: start.likeness)])[0]


def _aligned(volume: Volume, starts: list[Sighting]) -> list[Sighting]:
    """From the best on. They are compared before that one is bent, which would flatter any."""
    found = []
    for _, look, start in starts:
        warp = look.align(volume, start, ROUGH_BLURS, bend=False)
        found.append(Sighting(look.likeness(volume, warp), look, warp))
    best, *others = sorted(found, key=lambda sighting: -sighting.likeness)
    # A half-open mouth is between two pictures, each of which errs in its own way.
    agreeing = [
        each
        for each in others
        if each.look is not best.look
        and each.likeness > RECOGNISED
        and np.linalg.norm(each.landmarks - best.landmarks, axis=1).mean() < AGREEING_MM
    ]
    both = [best, *agreeing[:1]]
    warps = [each.look.align(volume, each.warp, BENDING_BLURS, bend=True) for each in both]
    weights = [max(each.likeness - RECOGNISED, 1e-6) for each in both]
    return [best._replace(warp=np.average(warps, axis=0, weights=weights)), *others]


def _in_plane(volume: Volume, atlas: Atlas, plane: Plane) -> Iterator[Sighting]:
    """For each picture, the two best places and turns in a midsagittal plane."""
    corners = to_world(volume, np.array(list(product(*((0, n) for n in volume.voxels.shape)))))
    # Along an edge of the volume, the least of the plane is wasted.
    edges = volume.affine[:3, :3].T
    along = np.cross(plane.normal, edges[np.abs(edges @ plane.normal).argmin()])
    along /= np.linalg.norm(along)
    axes = np.column_stack([plane.normal, along, np.cross(plane.normal, along)])
    low, high = (corners @ axes).min(0), (corners @ axes).max(0)
    frame = Similarity(axes, 1.0, axes @ [plane.offset_mm, *low[1:]])
    size = np.ceil((high - low)[1:] / STEP_MM).astype(int).clip(STRIDE)
    places = frame(grid(LOW_MM * [1, 0, 0], (SHAPE[0], *size))).astype(np.float32)
    slab, margin = picture(volume, places)[0], int(np.hypot(*SHAPE[1:]) / 2) + 2
    # The blur lets a place or a turn be a step off.
    slices = gaussian_filter((slab + slab[::-1])[SIDEWAYS], (0, 1, 1))
    slices = np.pad(slices, ((0, 0), (margin, margin), (margin, margin)))

    angles = np.radians(np.arange(0, 360, TURN_DEGREES))
    turns = np.stack([np.cos(angles), -np.sin(angles), np.sin(angles), np.cos(angles)], -1)
    turns = np.concatenate([turns, turns * [1, -1, 1, -1]]).reshape(-1, 2, 2)
    for look in atlas:
        half = gaussian_filter(look.contrast[SIDEWAYS], (0, 0.7, 0.7))
        half = half * (np.indices(half.shape[1:]).sum(0) % 2)  # Neighbours say much the same.
        chosen = np.unravel_index(np.argsort(-np.abs(half), axis=None)[:PROBES], half.shape)
        values = half[chosen] / np.linalg.norm(half[chosen]) / look.usual
        offsets = (np.column_stack(chosen[1:]) - (np.array(SHAPE[1:]) - 1) / 2) @ turns.mT
        scores = np.zeros((len(turns), *(size // STRIDE)), np.float32)
        offsets = offsets.round().astype(int) + margin
        _correlate(slices, chosen[0], offsets, values.astype(np.float32), scores)
        best = scores.max(0)
        for _ in range(2):
            place = np.array(np.unravel_index(best.argmax(), best.shape))
            turn = turns[scores[:, place[0], place[1]].argmax()]
            rotation = np.diag([np.linalg.det(turn), 1, 1])
            rotation[1:, 1:] = turn
            origin = frame(np.r_[0, STEP_MM * STRIDE * place] - rotation @ MIDDLE_MM)
            yield Sighting(
                best.max(), look, _rigid_warp(Similarity(axes @ rotation, 1, origin), look)
            )
            best[np.linalg.norm(np.indices(best.shape).T - place, axis=2).T < APART_STRIDES] = 0


def _rigid_warp(pose: Similarity, look: Look) -> Array:
    return np.vstack([pose.rotation.T, pose.translation, np.zeros_like(look.landmarks)])


@kernel
def _correlate(slices: Array, which: Array, offsets: Array, values: Array, scores: Array) -> None:
    """For each turn and place, add up the probes' values times what lies under them."""
    for turn in range(len(scores)):
        for probe in range(len(values)):
            top, left = offsets[turn, probe, 0], offsets[turn, probe, 1]
            for row in range(scores.shape[1]):
                line, total = slices[which[probe], top + STRIDE * row, left:], scores[turn, row]
                for column in range(len(total)):
                    total[column] += values[probe] * line[STRIDE * column]
