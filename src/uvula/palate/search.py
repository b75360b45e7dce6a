"""Finding the palate without landmarks: try many poses, and keep the one that explains most."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from uvula.data.spatial import Mesh
from uvula.errors import UvulaError
from uvula.palate.anatomy import direction_name
from uvula.palate.cloud import Cloud
from uvula.palate.prior import Prior
from uvula.palate.solver import COARSE, Estimate, Look, Step, refine, together
from uvula.palate.surface import dot, unit, vertex_normals
from uvula.palate.trace import principal_axes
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
MIDLINE_WORTH = 15.0
UPRIGHT_WORTH, LEVEL_WORTH = 11.0, 10.5
"""Of a midline whose top is towards the last axis, or towards either end of any axis."""
TILT_SD = np.radians(18)
PARTIAL_MM = 30.0
CLEAR_LEAD = 0.75
STEPS = (*COARSE[1:], Step(0.4, 20, 600))


def find_surface(cloud: Cloud, hints: Sequence[Look]) -> Estimate:
    """The most probable rough fit to a scan, a cloud or a sweep."""
    fits = _rough_fits(cloud, hints, surface_starts(cloud))
    scores = np.array([_worth(fit, cloud, hints, FIT_WORTH) for fit in fits])
    if scores.max() < LEAST_WORTH:
        raise UvulaError(
            "No palate was found. Check the unit and the probe's channel. For anything but an "
            "upper jaw or a sweep of the palate, such as a whole airway, give --landmarks."
        )
    return fits[scores.argmax()]


def find_midline(
    cloud: Cloud, hints: Sequence[Look], last_axis: int, forwards: Array | None
) -> Estimate:
    """The most probable rough fit to a midline, which faces `forwards` if that is known."""
    starts = midline_starts(cloud.prior, cloud.points)
    if forwards is not None:
        starts = [start for start in starts if start.rotation[:, 1] @ forwards > 0.3]
    if not starts:
        raise UvulaError("The midline does not run along the axis that --facing names.")
    fits = _rough_fits(cloud, hints, starts)

    # Tipped by 40°, a palate back to front is much like a palate. But labs' frames are about level.
    tops = np.array([fit.pose.rotation[:, 2] for fit in fits])
    level = np.exp(-0.5 * (np.arccos(np.abs(tops).clip(0, 1)) / TILT_SD) ** 2)
    upright = UPRIGHT_WORTH * level[:, last_axis] * (tops[:, last_axis] > 0)
    scores = np.maximum(upright, LEVEL_WORTH * level.max(1))
    # The more of a trace runs on past the palate, the less its shape says.
    span_mm = np.linalg.norm(np.ptp(cloud.points, axis=0))
    scores *= np.interp(span_mm, [35, 55], [0.3, 1])
    scores += [_worth(fit, cloud, hints, MIDLINE_WORTH) for fit in fits]

    best = fits[int(scores.argmax())]
    fronts = np.array([fit.pose.rotation[:, 1] for fit in fits])
    is_rival = (fronts @ best.pose.rotation[:, 1] < 0) & (scores > scores.max() - CLEAR_LEAD)
    if forwards is None and is_rival.any():
        cloud.check(best.mesh)
        axis = direction_name(best.pose.rotation[:, 1])[1]
        raise UvulaError(
            "The midline fits about as well back to front. Say which way the front teeth are: "
            f"--facing +{axis} or --facing -{axis}."
        )
    return best


def _rough_fits(
    cloud: Cloud, hints: Sequence[Look], starts: Sequence[Similarity]
) -> list[Estimate]:
    estimates = [Estimate.at(cloud.prior, start) for start in starts]
    return [refine(e, together(cloud.near(e.mesh).look, *hints), STEPS) for e in estimates]


def _worth(fit: Estimate, cloud: Cloud, hints: Sequence[Look], of_all_data: float) -> float:
    """A rough log probability: the share of the data explained, less the surprise of the shape."""
    mesh = fit.mesh
    rows = [hint(mesh, STEPS[-1]) for hint in hints]
    misses = [(each.values - each.of(mesh.vertices)) / each.sd for each in rows]
    surprise = sum(z @ z for z in (fit.latent, *misses)) / 2
    return float(of_all_data * cloud[:1500].agreement(mesh).mean() - surprise)


def midline_start(
    prior: Prior, points: Array, front: Array, up: Array, short_mm: float = 0.0
) -> Similarity:
    """The mean palate with its top towards `up`, and a midline's `front` this short of its own."""
    middle = prior.mean[np.abs(prior.mean[:, 0]) < 1]
    y = middle[:, 1]
    tip, back = middle[np.abs(y.max() - short_mm - y).argmin()], middle[y.argmin()]
    reach = np.abs(np.linalg.norm(points - front, axis=1) - np.linalg.norm(tip - back))
    turn, _ = Rotation.align_vectors(
        [unit(front - points[reach.argmin()]), up], [unit(tip - back), [0, 0, 1]], [np.inf, 1]
    )
    return Similarity(turn.as_matrix(), 1.0, front - turn.apply(tip))


def midline_starts(prior: Prior, points: Array) -> list[Similarity]:
    """Either end may be the front, on the teeth or short of them, and either side the top."""
    length, height, _ = principal_axes(points)
    is_partial = np.ptp(points @ length) < PARTIAL_MM
    starts = []
    for forwards, up in product((length, -length), (height, -height)):
        gaps = np.linalg.norm(points - points[(points @ forwards).argmax()], axis=1)
        for teeth_mm, short_mm in ((0, 0), (0, 10) if is_partial else (8, 0)):
            front = points[np.abs(gaps - teeth_mm).argmin()]
            starts.append(midline_start(prior, points, front, up, short_mm))
    return starts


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
