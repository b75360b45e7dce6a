"""Finding the palate in a scan or a sweep: try many poses, and keep the one that explains most."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from uvula.data.spatial import Mesh
from uvula.palate.anatomy import MIN_FACING_COSINE, axis_name, direction_name
from uvula.palate.cloud import Cloud
from uvula.palate.prior import Prior
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import COARSE, Estimate, Observer, Step, combine, refine
from uvula.palate.surface import dot, principal_axes, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

# Chosen by trial on the training people. First, the rigid starts.
AXES_POINTS = 2000
"""So many points give the cloud's principal axes."""
ICP_POINTS = 250
SWEPT_SIZE = 0.85
"""The size of a usual sweep, against that of the whole palate."""
START_TURNS_DEGREES = range(0, 360, 30)
START_FLIPS_DEGREES = (0, 180)
START_HEIGHTS_MM = (-6.0, 0.0, 6.0)
ICP_REACHES_MM = np.geomspace(7, 2, 8)
ICP_DAMPING = np.diag([100, 100, 100, 0.5, 0.5, 0.5])
"""On one step's squared turn in radians, and its squared shift in millimetres."""
NEIGHBOUR_SLACK = 0.3
"""For speed, a neighbour may be this share further away than the nearest one."""
OFF_CENTRE_SD_MM = 20.0
"""How far the palate's centre is from the cloud's."""
DISTINCT_ROTATIONS = 0.4
"""The norm of the difference between two rotation matrices that are about 16° apart."""
FINALISTS = 5

# Then the rough fits to the finalists, and their scores.
ROUGH = (*COARSE[1:], Step(0.4, 20, 600))
SCORED_POINTS = 1500
FULL_AGREEMENT_SCORE = 150.0
"""The log likelihood of a fit that explains all the points, against one that explains none."""
MIN_SCORE = 3.0
FACING_LEAD = 7.0
"""The score by which a sweep's fit must beat any that faces the other way. A very short palate is
much like its own rear, tipped and turned round."""
UNEXPLAINED_LEAD_SHARE = 0.5
"""A poor fit's score is less sure, so it must also lead by this share of what it fails to gain."""


def find_surface(
    cloud: Cloud, constraints: Sequence[Observer], forwards: Array | None = None
) -> Estimate:
    """The most probable rough fit to a scan, a cloud or a sweep, and to any other observers.

    `forwards` is the way that the palate faces, if the user knows it.
    """
    fits, scores = _rough_fits(cloud, constraints, forwards)
    if forwards is not None:
        _check_given_facing(scores.max(initial=-np.inf), cloud, constraints, forwards)
    if scores.max(initial=-np.inf) < MIN_SCORE:
        cause = (
            "No palate was found. Either the unit or the probe's channel is wrong, or the data is "
            "neither an upper jaw nor a sweep of the palate."
        )
        raise NoFitError(cause, Remedy.LANDMARKS)
    if forwards is None and cloud.is_trace:
        _check_facing(fits, scores, cloud)
    return fits[scores.argmax()]


def prior_score(fit: Estimate, constraints: Sequence[Observer]) -> float:
    """The log probability of a fit's shape, and of the constraints on it, up to a constant."""
    mesh, squares = fit.mesh, fit.latent @ fit.latent
    for observe in constraints:
        rows = observe(mesh, ROUGH[-1])
        squares += np.sum((rows.residuals(mesh.vertices) / rows.sd) ** 2)
    return float(-squares / 2)


def data_score(fit: Estimate, cloud: Cloud) -> float:
    """A rough log likelihood of the points, from the share of them that lies on the fit."""
    projection = cloud[:SCORED_POINTS].project(fit.mesh)
    return float(FULL_AGREEMENT_SCORE * cloud.agreement(projection).mean())


def rigid_step(points: Array, normals: Array, gaps: Array, weights: Array) -> tuple[Array, Array]:
    """The small rotation and shift that move points (..., points, 3) by `gaps` along `normals`."""
    design = np.concatenate([np.cross(points, normals), normals], axis=-1)
    weighted = (design * weights[..., None]).mT
    step = np.linalg.solve(weighted @ design + ICP_DAMPING, weighted @ gaps[..., None])[..., 0]
    return Rotation.from_rotvec(step[..., :3]).as_matrix(), step[..., 3:]


def _rough_fits(
    cloud: Cloud, constraints: Sequence[Observer], forwards: Array | None
) -> tuple[list[Estimate], Array]:
    """The finalists and their scores."""
    starts = [Estimate.at(cloud.prior, pose) for pose in _start_poses(cloud, forwards)]
    fits = [
        refine(start, combine(cloud.near(start.mesh).observe, *constraints), ROUGH)
        for start in starts
    ]
    return fits, np.array([data_score(fit, cloud) + prior_score(fit, constraints) for fit in fits])


def _needed_lead(fit: Estimate, cloud: Cloud) -> float:
    """The score by which a fit must beat those that face the other way, to be believed."""
    unexplained = FULL_AGREEMENT_SCORE - data_score(fit, cloud)
    return max(FACING_LEAD, UNEXPLAINED_LEAD_SHARE * unexplained)


def _check_given_facing(
    score: float, cloud: Cloud, constraints: Sequence[Observer], forwards: Array
) -> None:
    """Refuse the user's facing, whose best fit has this score, if the opposite one clearly wins."""
    for fit, its_score in zip(*_rough_fits(cloud, constraints, -forwards), strict=True):
        if its_score >= MIN_SCORE and its_score - score > _needed_lead(fit, cloud):
            cause = f"The sweep fits far better with its front towards {direction_name(-forwards)}."
            raise NoFitError(cause, Remedy.FACING, axis_name(forwards))


def _check_facing(fits: Sequence[Estimate], scores: Array, cloud: Cloud) -> None:
    """Ask the user, unless the best fit clearly beats all those that face the other way."""
    best = fits[int(scores.argmax())]
    front = best.pose.rotation[:, 1]
    is_turned = np.array([fit.pose.rotation[:, 1] @ front < 0 for fit in fits])
    lead = scores.max() - scores[is_turned].max(initial=-np.inf)
    if lead < _needed_lead(best, cloud):
        question = "The trace fits about as well back to front."
        misfit = cloud.near(best.mesh).misfit_error(best.mesh)
        raise misfit or NoFitError(question, Remedy.FACING, axis_name(front))


def _start_poses(cloud: Cloud, forwards: Array | None) -> list[Similarity]:
    """The best few of many rigid fits, started all round the points' thinnest direction."""
    prior, axes = cloud.prior, principal_axes(cloud.points[:AXES_POINTS])
    cloud_centre, palate_centre = cloud.points[:ICP_POINTS].mean(0), prior.mean.mean(0)
    points = (cloud.points[:ICP_POINTS] - cloud_centre) @ axes.T
    # A small palate's sweep would find too many places on an average one.
    size = min(np.linalg.norm(points.std(0)) / np.linalg.norm(prior.mean.std(0)) / SWEPT_SIZE, 1.0)

    starts = np.array(list(product(START_TURNS_DEGREES, START_FLIPS_DEGREES, START_HEIGHTS_MM)))
    rotations = Rotation.from_euler("zx", starts[:, :2], degrees=True).as_matrix()
    shifts = palate_centre + np.outer(starts[:, 2], [0, 0, 1])
    rotations, shifts, scores = _icp(prior, points / size, rotations, shifts)
    # The ridge that holds the teeth is a vault too, but it is not in the middle of a jaw.
    off_centre_mm = np.linalg.norm(shifts - palate_centre, axis=1)
    scores *= np.exp(-0.5 * (off_centre_mm / OFF_CENTRE_SD_MM) ** 2)

    chosen: list[int] = []
    for index in np.argsort(-scores):
        if forwards is not None and rotations[index, 1] @ axes @ forwards < MIN_FACING_COSINE:
            continue
        differences = np.linalg.norm(rotations[chosen] - rotations[index], axis=(1, 2))
        if np.all(differences > DISTINCT_ROTATIONS):
            chosen.append(index)
    poses = []
    for index in chosen[:FINALISTS]:
        rotation = rotations[index] @ axes
        to_model = Similarity(rotation, 1 / size, shifts[index] - rotation @ cloud_centre / size)
        poses.append(to_model.inverse())
    return poses


def _icp(
    prior: Prior, points: Array, rotations: Array, shifts: Array
) -> tuple[Array, Array, Array]:
    """Point-to-plane ICP of the points on to the mean palate, from all starts at once.

    Returns each start's rotation and shift, and roughly how many points then lie on the palate.
    """
    vertices = prior.mean[prior.evenly_spaced]
    normals = vertex_normals(Mesh(prior.mean, prior.faces))[prior.evenly_spaced]
    tree = cKDTree(vertices)
    for reach_mm in ICP_REACHES_MM:
        turned = points @ rotations.mT
        distance, nearest = tree.query(turned + shifts[:, None], eps=NEIGHBOUR_SLACK)
        gaps = dot(vertices[nearest] - turned - shifts[:, None], normals[nearest])
        weights = 1 / (1 + (distance / reach_mm) ** 2) ** 2
        turn, shift = rigid_step(turned, normals[nearest], gaps, weights)
        rotations, shifts = turn @ rotations, shifts + shift
    return rotations, shifts, weights.sum(1)
