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
from uvula.palate.edges import Image
from uvula.palate.prior import RELIEF_MODES
from uvula.palate.solver import Step, robust_sd, robust_widening
from uvula.palate.surface import averaging, dot, smooth, unit, vertex_normals
from uvula.palate.voxels import extent_mm, spacing_mm, to_world
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

VOXEL_STEPS = (Step(0, 60, 0), Step(0, RELIEF_MODES, 0), Step(0, RELIEF_MODES, 0))
BLUR = 0.42
"""The standard deviation of a voxel's response, in voxels."""
MIXED = 0.38
"""A voxel counts if its share of tissue is within this of a half."""
LEAST_NOISE = 0.04
MOST_VOXELS = 6000
NOISE_GAIN = 1.3


@dataclass(frozen=True)
class Mixture:
    image: Image
    centres: Array
    """(voxels, 3): those near the surface"""
    grey: Array
    levels: Array
    """(vertices, 3): the grey of air and of tissue there, and the trust in them"""

    @classmethod
    def near(cls, image: Image, mesh: Mesh) -> "Mixture":
        volume, normals = image.volume, vertex_normals(mesh)
        extent = extent_mm(volume, normals)
        centres = to_world(volume, np.indices(volume.voxels.shape).reshape(3, -1).T)
        reach = np.append(0.6 * extent + 0.7, 0)
        gaps, nearest = cKDTree(mesh.vertices).query(centres, distance_upper_bound=reach.max())
        close = np.flatnonzero(gaps < reach[nearest])
        close = close[np.argsort(gaps[close] / reach[nearest[close]])[:MOST_VOXELS]]

        # Across a thick slice neither air nor mucosa is seen pure, so there their grey is borrowed
        # from where the surface runs across the slices.
        edges, neighbours = image.edges(mesh.vertices, normals), averaging(mesh.faces)
        sharpness = (spacing_mm(volume).min() / extent[:, None]) ** 3
        trust = edges.trust * (np.abs(edges.offset_mm) < 1.5)
        weighted = np.c_[edges.air, edges.tissue, np.ones(len(trust))] * (trust[:, None] + 1e-9)
        own, wide = smooth(weighted, neighbours, 4), smooth(sharpness * weighted, neighbours, 120)
        levels = sharpness * own[:, :2] / own[:, 2:] + (1 - sharpness) * wide[:, :2] / wide[:, 2:]
        return cls(image, centres[close], volume.voxels.ravel()[close], np.c_[levels, trust])

    def look(self, mesh: Mesh, step: Step) -> Observations:
        offsets, part = _parts(self.image.volume)
        shape = (len(self.centres), len(offsets))
        points = (self.centres[:, None] + offsets).reshape(-1, 3)
        feet = closest(mesh, points)
        normals = unit(feet.interpolate(vertex_normals(mesh)))
        blur = BLUR * np.linalg.norm(normals @ part, axis=1)
        depth = dot(points - feet.interpolate(mesh.vertices), normals) / blur

        predicted = ndtr(depth).reshape(shape).mean(1)
        slopes = (np.exp(-0.5 * depth**2) / (blur * np.sqrt(2 * np.pi)) + 1e-9).reshape(shape)
        slope, share = slopes.mean(1), (slopes / slopes.sum(1, keepdims=True)).reshape(-1, 1)
        air, tissue, trust = feet.interpolate(self.levels).reshape(*shape, 3).mean(1).T
        excess = predicted - (self.grey - air) / (tissue - air).clip(0.05)

        over = feet.interpolate(self.image.prior.rim).reshape(shape).min(1) < 1 - 1e-6
        usable = over & (np.abs(predicted - 0.5) < MIXED) & (trust > 0)
        noise = max(NOISE_GAIN * robust_sd((excess * trust)[usable & (trust > 0.3)]), LEAST_NOISE)
        sd = noise / slope / trust.clip(1e-6)
        rows = Observations(
            feet.corners.reshape(shape[0], 3 * shape[1]),
            (feet.weights * share).reshape(shape[0], 3 * shape[1]),
            unit((normals * share).reshape(*shape, 3).sum(1)),
            excess / slope,
            sd * robust_widening(excess / slope, sd),
        )
        return replace(rows, values=rows.values + rows.of(mesh.vertices))[usable]


def _parts(volume: Volume) -> tuple[Array, Array]:
    """A voxel cut into near cubes: their centres' offsets, and the edges of one as columns."""
    spacing = spacing_mm(volume)
    counts = np.floor(0.8 * spacing / max(spacing.min(), 1.0) + 0.51).astype(int).clip(1)
    part = volume.affine[:3, :3] / counts
    return (np.indices(counts.tolist()).reshape(3, -1).T - (counts - 1) / 2) @ part.T, part
