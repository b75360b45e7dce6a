"""Voxels as evidence: one that the surface cuts mixes air and tissue, and its grey says how.

Edges in an interpolated image are pulled towards the slices. Predicting each voxel instead is what
places the surface well between thick ones.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import ndtr

from uvula.data.spatial import Mesh, Volume
from uvula.palate.closest import closest
from uvula.palate.edges import EdgeEvidence
from uvula.palate.prior import RELIEF_MODES
from uvula.palate.solver import Step, robust_sd, robust_widening
from uvula.palate.surface import dot, neighbour_mean, normalised, smooth, vertex_normals
from uvula.palate.voxels import extent_mm, spacing_mm, voxel_centres
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

VOXEL_STEPS = (Step(0, 60, 0), Step(0, RELIEF_MODES, 0), Step(0, RELIEF_MODES, 0))

# Chosen by trial on the training people's simulated MRI. First, which voxels are used.
REACH_VOXELS = 0.6
REACH_MM = 0.7
"""A voxel is near the surface if its centre is within the sum of these two from a vertex."""
MAX_VOXELS = 6000
MIXED_WITHIN = 0.38
"""A voxel counts if its share of tissue is within this of a half."""

# The grey of pure air and pure tissue, which is read from the edges.
EDGE_WITHIN_MM = 1.5
NEAR_SMOOTHING_ROUNDS = 4
WIDE_SMOOTHING_ROUNDS = 120
SHARPNESS_POWER = 3
MIN_CONTRAST = 0.05

# The prediction of a voxel.
BLUR_SD_VOXELS = 0.42
"""Of a voxel's response. A Gaussian with this SD is one voxel wide at half its height."""
PART_SIDE = 1.25
FINEST_SIDE_MM = 1.0
"""A long voxel is cut into parts this many times as long as its shortest side, or as 1 mm."""
SURE_CONFIDENCE = 0.3
"""The noise is taken from voxels by edges with this confidence."""
NOISE_GAIN = 1.3
MIN_NOISE = 0.04
"""As a share of the contrast between air and tissue."""


@dataclass(frozen=True)
class PartialVolumeEvidence:
    edges: EdgeEvidence
    centres: Array
    """(voxels, 3): those near the surface"""
    grey: Array
    """(voxels,)"""
    levels: Array
    """(vertices, 3): the grey of air and of tissue there, and the confidence in them"""

    @classmethod
    def near(cls, edges: EdgeEvidence, mesh: Mesh) -> PartialVolumeEvidence:
        volume = edges.volume
        centres = voxel_centres(volume)
        reach_mm = REACH_VOXELS * extent_mm(volume, vertex_normals(mesh)) + REACH_MM
        gaps, vertices = cKDTree(mesh.vertices).query(centres, distance_upper_bound=reach_mm.max())
        voxels = np.flatnonzero(np.isfinite(gaps))
        share_of_reach = gaps[voxels] / reach_mm[vertices[voxels]]
        count = min(np.count_nonzero(share_of_reach < 1), MAX_VOXELS)
        voxels = voxels[np.argsort(share_of_reach)[:count]]
        return cls(edges, centres[voxels], volume.voxels.ravel()[voxels], _grey_levels(edges, mesh))

    def observe(self, mesh: Mesh, step: Step) -> Observations:
        """One row for each mixed voxel: how far the surface must move to predict its grey."""
        part_offsets, part_sides = _voxel_parts(self.edges.volume)
        n_voxels, n_parts = len(self.centres), len(part_offsets)
        parts = (self.centres[:, None] + part_offsets).reshape(-1, 3)
        nearest = closest(mesh, parts)

        def by_voxel(per_part: Array) -> Array:
            return per_part.reshape(n_voxels, n_parts, *per_part.shape[1:])

        normals = normalised(nearest.interpolate(vertex_normals(mesh)))
        blur_mm = BLUR_SD_VOXELS * np.linalg.norm(normals @ part_sides, axis=1)
        depth_sd = dot(parts - nearest.interpolate(mesh.vertices), normals) / blur_mm
        predicted = by_voxel(ndtr(depth_sd)).mean(1)  # The share of tissue.
        air, tissue, confidence = by_voxel(nearest.interpolate(self.levels)).mean(1).T
        excess = predicted - (self.grey - air) / (tissue - air).clip(MIN_CONTRAST)

        # How fast that share changes as the surface moves, and how much each part adds to that.
        slopes = by_voxel(np.exp(-0.5 * depth_sd**2) / (blur_mm * np.sqrt(2 * np.pi)) + 1e-9)
        slope = slopes.mean(1)
        influence = (slopes / slopes.sum(1, keepdims=True))[..., None]
        move_mm = excess / slope

        is_over = ~by_voxel(nearest.on_rim(self.edges.prior.rim)).all(1)
        is_used = is_over & (np.abs(predicted - 0.5) < MIXED_WITHIN) & (confidence > 0)
        is_sure = is_used & (confidence > SURE_CONFIDENCE)
        noise = max(NOISE_GAIN * robust_sd((excess * confidence)[is_sure]), MIN_NOISE)
        sd_mm = noise / slope / confidence.clip(1e-6)
        moves = Observations(
            points=nearest.corners.reshape(n_voxels, 3 * n_parts),
            weights=(by_voxel(nearest.weights) * influence).reshape(n_voxels, 3 * n_parts),
            directions=normalised((by_voxel(normals) * influence).sum(1)),
            values=move_mm,
            sd=sd_mm * robust_widening(move_mm, sd_mm),
        )
        return replace(moves, values=moves.of(mesh.vertices) + move_mm)[is_used]


def _grey_levels(edges: EdgeEvidence, mesh: Mesh) -> Array:
    """`PartialVolumeEvidence.levels`

    Through a thick slice neither air nor mucosa is seen pure. So where the normal runs through the
    slices, the grey levels are borrowed from where it runs within them.
    """
    normals, neighbours = vertex_normals(mesh), neighbour_mean(mesh.faces)
    found = edges.find(mesh.vertices, normals)
    confidence = np.where(np.abs(found.offset_mm) < EDGE_WITHIN_MM, found.confidence, 0.0)
    levels, weights = np.column_stack([found.air, found.tissue]), confidence[:, None] + 1e-9

    def local_mean(weights: Array, rounds: int) -> Array:
        sums = smooth(np.hstack([weights * levels, weights]), neighbours, rounds)
        means: Array = sums[:, :2] / sums[:, 2:]
        return means

    thinness = spacing_mm(edges.volume).min() / extent_mm(edges.volume, normals)
    sharpness = thinness[:, None] ** SHARPNESS_POWER
    own = local_mean(weights, NEAR_SMOOTHING_ROUNDS)
    borrowed = local_mean(sharpness * weights, WIDE_SMOOTHING_ROUNDS)
    return np.column_stack([sharpness * own + (1 - sharpness) * borrowed, confidence])


def _voxel_parts(volume: Volume) -> tuple[Array, Array]:
    """A voxel cut into near cubes: their centres' offsets, and the sides of one as columns."""
    spacing = spacing_mm(volume)
    wanted = spacing / (PART_SIDE * max(spacing.min(), FINEST_SIDE_MM))
    counts = np.floor(wanted + 0.51).astype(int).clip(1)  # A half is rounded up on any machine.
    sides = volume.affine[:3, :3] / counts
    indices = np.indices(counts.tolist()).reshape(3, -1).T
    return (indices - (counts - 1) / 2) @ sides.T, sides
