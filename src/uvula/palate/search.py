"""Finding the palate without landmarks: try many poses, and keep the one that explains most."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from uvula.data.spatial import Mesh
from uvula.palate.cloud import Cloud
from uvula.palate.prior import Prior
from uvula.palate.solver import COARSE, Estimate, Look, Step, refine, together
from uvula.palate.surface import dot, unit, vertex_normals
from uvula.palate.trace import principal_axes
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

FINALISTS = 5
PROBES = 250
FIT_WORTH = 150.0
"""The log likelihood of explaining all the data, to set against the shape's prior."""
MIDLINE_WORTH = 15.0
UP_WORTH = 4.0
STEPS = (*COARSE[1:], Step(0.4, 20, 600))


def best_start(
    cloud: Cloud, hints: Sequence[Look], starts: Sequence[Similarity], up: Array | None = None
) -> Estimate:
    """The most probable of the rough fits from these starts; a midline comes with its likely `up`."""

    def score(estimate: Estimate) -> float:
        mesh = estimate.mesh
        explained = cloud[:1500].agreement(mesh).mean()
        if up is None:
            worth = FIT_WORTH * explained
        else:
            worth = MIDLINE_WORTH * explained + UP_WORTH * (estimate.pose.rotation[:, 2] @ up)
        rows = [hint(mesh, STEPS[-1]) for hint in hints]
        misses = [(each.values - each.of(mesh.vertices)) / each.sd for each in rows]
        return float(worth - sum(z @ z for z in (estimate.latent, *misses)) / 2)

    look = together(cloud.look, *hints)
    return max((refine(Estimate.at(cloud.prior, s), look, STEPS) for s in starts), key=score)


def midline_start(prior: Prior, points: Array, front: Array, up: Array) -> Similarity:
    """The mean palate with its front at the place `front` of a midline, and its top towards `up`."""
    middle = prior.mean[np.abs(prior.mean[:, 0]) < 1]
    tip, back = middle[middle[:, 1].argmax()], middle[middle[:, 1].argmin()]
    reach = np.abs(np.linalg.norm(points - front, axis=1) - np.linalg.norm(tip - back))
    turn, _ = Rotation.align_vectors(
        [unit(front - points[reach.argmin()]), up], [unit(tip - back), [0, 0, 1]], [np.inf, 1]
    )
    return Similarity(turn.as_matrix(), 1.0, front - turn.apply(tip))


def midline_starts(prior: Prior, points: Array) -> list[Similarity]:
    """Either end may be the front and either side the top; the trace may begin on the teeth."""
    length, height, _ = principal_axes(points)
    starts = []
    for forwards, up, teeth_mm in product((length, -length), (height, -height), (0, 8)):
        gaps = np.linalg.norm(points - points[(points @ forwards).argmax()], axis=1)
        starts.append(midline_start(prior, points, points[np.abs(gaps - teeth_mm).argmin()], up))
    return starts


def surface_starts(prior: Prior, points: Array) -> list[Similarity]:
    """The best few of many rigid fits, started all round the points' thinnest direction."""
    probes = (points[:PROBES] - points[:PROBES].mean(0)) @ (axes := principal_axes(points[:2000])).T
    turns = list(product(range(0, 360, 30), (0, 180), (-8.0, 0.0, 8.0)))
    rotations = Rotation.from_euler("zx", [turn[:2] for turn in turns], degrees=True).as_matrix()
    shifts = prior.mean.mean(0) + np.outer([turn[2] for turn in turns], [0, 0, 1])
    rotations, shifts, scores = _slide(prior, probes, rotations, shifts)

    chosen: list[int] = []
    for index in np.argsort(-scores):
        if all(np.linalg.norm(rotations[index] - rotations[other]) > 0.4 for other in chosen):
            chosen.append(index)
    centre = points[:PROBES].mean(0)
    return [
        Similarity(rotations[k] @ axes, 1.0, shifts[k] - rotations[k] @ axes @ centre).inverse()
        for k in chosen[:FINALISTS]
    ]


def _slide(
    prior: Prior, probes: Array, rotations: Array, shifts: Array
) -> tuple[Array, Array, Array]:
    """Point-to-plane ICP of the probes on to the mean palate, from all starts at once."""
    anchors = prior.mean[prior.spread_out]
    normals = vertex_normals(Mesh(prior.mean, prior.faces))[prior.spread_out]
    tree = cKDTree(anchors)
    for reach_mm in np.geomspace(7, 2, 8):
        turned = probes @ rotations.mT
        distance, nearest = tree.query(turned + shifts[:, None], eps=0.3)
        gaps = dot(anchors[nearest] - turned - shifts[:, None], normals[nearest])
        weights = 1 / (1 + (distance / reach_mm) ** 2) ** 2
        turn, shift = rigid_step(turned, normals[nearest], gaps, weights)
        rotations, shifts = turn @ rotations, shifts + shift
    return rotations, shifts, weights.sum(1)


def rigid_step(points: Array, normals: Array, gaps: Array, weights: Array) -> tuple[Array, Array]:
    """The small rotation and shift that move points (..., points, 3) by `gaps` along `normals`."""
    design = np.concatenate([np.cross(points, normals), normals], axis=-1)
    weighted = (design * weights[..., None]).mT
    damping = np.diag([100, 100, 100, 0.5, 0.5, 0.5])
    step = np.linalg.solve(weighted @ design + damping, weighted @ gaps[..., None])[..., 0]
    return Rotation.from_rotvec(step[..., :3]).as_matrix(), step[..., 3:]
