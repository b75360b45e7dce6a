"""Finding the palate without landmarks: try many poses, and keep the one that explains most."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from uvula.data.spatial import Mesh
from uvula.palate.cloud import Cloud
from uvula.palate.prior import Prior
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import COARSE, Estimate, Look, Step, refine, together
from uvula.palate.surface import dot, principal_axes, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

FINALISTS = 5
PROBES = 250
SWEPT = 0.85
"""The spread of a usual sweep, against that of the whole palate."""
OFF_CENTRE_MM = 20.0
FIT_WORTH = 150.0
"""The log likelihood of explaining all the data, to set against the shape's prior."""
LEAST_WORTH = 3.0
ROUGH = (*COARSE[1:], Step(0.4, 20, 600))


def find_surface(cloud: Cloud, hints: Sequence[Look]) -> Estimate:
    """The most probable rough fit to a scan, a cloud or a sweep."""
    starts = [Estimate.at(cloud.prior, start) for start in surface_starts(cloud)]
    fits = [refine(each, together(cloud.near(each.mesh).look, *hints), ROUGH) for each in starts]
    scores = np.array([worth(fit, cloud, hints, FIT_WORTH) for fit in fits])
    if scores.max() < LEAST_WORTH:
        cause = (
            "No palate was found. Either the unit or the probe's channel is wrong, or the data is "
            "neither an upper jaw nor a sweep of the palate."
        )
        raise NoFitError(cause, Remedy.LANDMARKS)
    return fits[scores.argmax()]


def worth(
    fit: Estimate, cloud: Cloud | None, hints: Sequence[Look], of_all_data: float = 0.0
) -> float:
    """A rough log probability: the share of the data explained, less the surprise of the shape."""
    mesh = fit.mesh
    rows = [hint(mesh, ROUGH[-1]) for hint in hints]
    misses = [(each.values - each.of(mesh.vertices)) / each.sd for each in rows]
    surprise = sum(z @ z for z in (fit.latent, *misses)) / 2
    explained = cloud[:1500].agreement(mesh).mean() if cloud else 0.0
    return float(of_all_data * explained - surprise)


def surface_starts(cloud: Cloud) -> list[Similarity]:
    """The best few of many rigid fits, started all round the points' thinnest direction."""
    prior, axes = cloud.prior, principal_axes(cloud.points[:2000])
    centre, middle = cloud.points[:PROBES].mean(0), prior.mean.mean(0)
    probes = (cloud.points[:PROBES] - centre) @ axes.T
    # A small palate's sweep would find too many places on an average one.
    size = min(np.linalg.norm(probes.std(0)) / np.linalg.norm(prior.mean.std(0)) / SWEPT, 1.0)
    turns = list(product(range(0, 360, 30), (0, 180), (-6.0, 0.0, 6.0)))
    rotations = Rotation.from_euler("zx", [turn[:2] for turn in turns], degrees=True).as_matrix()
    shifts = middle + np.outer([turn[2] for turn in turns], [0, 0, 1])
    rotations, shifts, scores = _slide(prior, probes / size, rotations, shifts)
    # The ridge that holds the teeth is a vault too, but it is not in the middle of a jaw.
    scores *= np.exp(-0.5 * (np.linalg.norm(shifts - middle, axis=1) / OFF_CENTRE_MM) ** 2)

    chosen: list[int] = []
    for index in np.argsort(-scores):
        if all(np.linalg.norm(rotations[index] - rotations[other]) > 0.4 for other in chosen):
            chosen.append(index)
    turned = rotations @ axes / size
    return [
        Similarity(rotations[k] @ axes, 1 / size, shifts[k] - turned[k] @ centre).inverse()
        for k in chosen[:FINALISTS]
    ]


def _slide(
    prior: Prior, probes: Array, rotations: Array, shifts: Array
) -> tuple[Array, Array, Array]:
    """Point-to-plane ICP of the probes on to the mean palate, from all starts at once."""
    anchors = prior.mean[prior.evenly_spaced]
    normals = vertex_normals(Mesh(prior.mean, prior.faces))[prior.evenly_spaced]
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
