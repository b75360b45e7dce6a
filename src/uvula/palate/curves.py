"""A model of a curve in the midsagittal plane, fitted to a trace that shows any part of it.

Such a fit is quick, and says how probable the trace is under the model. So every way to read a
midline can be tried: facing either way, starting anywhere, and as a tongue.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from uvula.palate.surface import dot, unit
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, nearest
from uvula.shape.model import ShapeModel, from_factors
from uvula.shape.posterior import condition
from uvula.shape.procrustes import Similarity, align

SLACKS_MM = (2.0, 1.2, 0.7, 0.4, 0.2, 0.1, 0.0, 0.0)
"""How far from the curve the trace is still expected to be, in each round."""
POSE_SD = np.array([0.5, 30.0, 30.0])
"""Radians and millimetres in one round."""
MODES = 36
NOISE_REACH_MM = 2.0
STRAY_SD = 2.5
"""A point that is further off than this costs little more."""
OTHER_SURFACE_MM = 1.0
"""So far beyond a stray, a point is of something else, such as the front of a tooth."""
UNEXPLAINED_PER_MM = 0.8
"""The log probability lost for each millimetre of trace that runs on past the model."""
TEETH_MM = 10.0
LEARNING_ROUNDS = 6


class End(NamedTuple):
    """Where traces end, forwards of one of the model's points: a mixture of Gaussians."""

    point: int
    shares: tuple[float, ...]
    means_mm: tuple[float, ...]
    sds_mm: tuple[float, ...]

    def weigh(self, ahead_mm: float) -> tuple[float, float, float]:
        """The log density here, and the mean and SD of the Gaussian that stands in for it."""
        means, sds = np.array(self.means_mm), np.array(self.sds_mm)
        densities = self.shares / sds * np.exp(-0.5 * ((ahead_mm - means) / sds) ** 2) + 1e-300
        precisions = densities / densities.sum() / sds**2
        total = precisions.sum()
        return float(np.log(densities.sum())), precisions @ means / total, total**-0.5


@dataclass(frozen=True)
class PlaneTrace:
    points: Array
    """(points, 2), in any order"""
    noise_mm: float
    spacing_mm: float
    """The length of trace that each point stands for."""

    @classmethod
    def of(cls, points: Array, least_noise_mm: float) -> "PlaneTrace":
        """The noise is how far the points are from parabolas through their neighbours."""
        gaps = cdist(points, points)
        near = np.median(np.sum(gaps < NOISE_REACH_MM, axis=1))
        count = int(min(max(near, 5), len(points)))
        around = points[np.argsort(gaps, axis=1)[:, :count]]
        around -= around.mean(1, keepdims=True)
        across, along = np.moveaxis(around @ np.linalg.eigh(around.mT @ around)[1], 2, 0)
        powers = np.linalg.qr(along[..., None] ** np.arange(3))[0]
        squares = dot(across, across) - ((across[:, None] @ powers) ** 2).sum((1, 2))
        noise = np.sqrt(np.median(squares).clip(0) / (count - 3.6))  # The median of a chi-square.
        spacing = min(2 * NOISE_REACH_MM / near, float(np.median(np.sort(gaps)[:, 2])) * 1.5)
        return cls(points, float(np.hypot(noise, least_noise_mm)), spacing)


@dataclass(frozen=True)
class CurveFit:
    model: ShapeModel
    """(points, 2): forwards and up, from the front to the back"""
    pose: Similarity
    """From the model's plane to the trace's. It may mirror."""
    latent: Array
    root: Array
    """The Cholesky factor of the precision of pose and `latent`."""
    evidence: float
    """The log probability of the trace, up to a constant that is the same for any model."""
    explained: float
    """The share of the trace that lies on the curve."""
    teeth_cost: float
    """What the evidence lost on points just past the front, where a palate has its teeth."""

    @property
    def curve(self) -> Array:
        return self.pose(self.model.generate(self.latent))


def start_pose(model: ShapeModel, trace: Array, front: Array, up: Array, point: int) -> Similarity:
    """The mean curve with its top towards `up`, and this point of it on the trace's `front`."""
    ours, theirs = model.mean[point:] - model.mean[point], trace - front
    lengths, reaches = np.linalg.norm(ours, axis=1), np.linalg.norm(theirs, axis=1)
    # A chord of the hard palate is compared, since the soft palate may hang in any way.
    chord_mm = min(lengths.max(), reaches.max(), 38.0)
    our, their = (
        unit(each[np.abs(far - chord_mm).argmin()])
        for each, far in ((ours, lengths), (theirs, reaches))
    )
    our_up, their_up = np.array([our[1], -our[0]]), np.array([their[1], -their[0]])
    rotation = np.outer(their, our) + np.outer(their_up * np.sign(their_up @ up), our_up)
    return Similarity(rotation, 1.0, front - rotation @ model.mean[point])


def fit_curve(
    model: ShapeModel, trace: PlaneTrace, pose: Similarity, ends: tuple[End, End]
) -> CurveFit:
    """Pose and shape as one posterior, alternated with the search for the closest places."""
    basis, latent = np.moveaxis(model.basis, 0, -1), np.zeros(len(model.sd))
    for slack_mm in SLACKS_MM:
        curve, points = model.mean + basis @ latent, pose.inverse()(trace.points)
        noise_mm = np.hypot(trace.noise_mm, slack_mm)
        places, normals, heights, over = _meet(curve, points)
        strays = (heights / (STRAY_SD * noise_mm)) ** 2
        rows = [(places[over], normals[over], heights[over], noise_mm * (1 + strays[over]))]
        log_ends = 0.0
        for end, reach in zip(ends, (points[:, 0].max(), points[:, 0].min()), strict=True):
            ahead_mm = reach - curve[end.point, 0]
            log_density, usual_mm, sd_mm = end.weigh(ahead_mm)
            log_ends += log_density
            rows.append(
                (
                    np.r_[end.point % len(curve)],
                    np.eye(1, 2),
                    np.r_[ahead_mm - usual_mm],
                    np.r_[sd_mm],
                )
            )
        places, normals, gaps, sd = (np.concatenate(part) for part in zip(*rows, strict=True))
        feet = _at(curve, places)
        turns = feet[:, 0] * normals[:, 1] - feet[:, 1] * normals[:, 0]
        shape = np.einsum("rd,rdm->rm", normals, _at(basis, places))
        design = np.hstack([np.column_stack([turns, normals]) * POSE_SD, shape])
        solution, root = condition(design, gaps + shape @ latent, sd)
        (turn, *shift), latent = solution[:3] * POSE_SD, solution[3:]
        rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        pose = Similarity(pose.rotation @ rotation, 1.0, pose(np.array(shift)))

    unexplained = 0.5 + UNEXPLAINED_PER_MM * trace.spacing_mm
    costs = np.where(over, STRAY_SD**2 / 2 * strays / (1 + strays), unexplained)
    costs[np.abs(heights) > OTHER_SURFACE_MM + STRAY_SD * noise_mm] = unexplained + 0.5
    evidence = log_ends - costs.sum() - latent @ latent / 2 - np.log(np.diag(root)).sum()
    explained = float(np.mean(over & (np.abs(heights) < 2 * max(trace.noise_mm, 0.35))))
    on_teeth = (points[:, 0] > curve[0, 0]) & (np.linalg.norm(points - curve[0], axis=1) < TEETH_MM)
    return CurveFit(model, pose, latent, root, evidence, explained, costs[on_teeth].sum())


def learn_curves(
    before: ShapeModel,
    fits: list[tuple[PlaneTrace, Similarity, tuple[End, End]]],
    prior_people: float,
) -> ShapeModel:
    """The model of traces that each show a part of the curve, by expectation-maximisation.

    Each trace, given with its rough pose and its ends, is completed by the present model. The next
    model is that of the completed curves, of the doubt about them, and of the model `before`,
    which counts as much as `prior_people` traces.
    """
    model = before
    for _ in range(LEARNING_ROUNDS):
        found = [fit_curve(model, *each) for each in fits]
        curves = model.generate(np.array([fit.latent for fit in found]))
        identity = np.eye(len(found[0].root))
        doubts = [solve_triangular(fit.root, identity, lower=True)[:, 3:] for fit in found]
        factors = [
            curves - curves.mean(0),
            np.tensordot(np.concatenate(doubts), model.basis, 1),
            np.sqrt(prior_people) * before.basis,
        ]
        scaled = np.concatenate(factors) / np.sqrt(len(found) + prior_people)
        # Traces have no frame of their own, so the model would drift out of its own.
        home = align(curves.mean(0), before.mean, scale=False)
        model = from_factors(home(curves.mean(0)), scaled @ home.rotation.T).truncate(MODES)
        fits = [(trace, fit.pose, ends) for (trace, _, ends), fit in zip(fits, found, strict=True)]
    return model


def _meet(curve: Array, points: Array) -> tuple[Array, Array, Array, Array]:
    """For each point: the closest place, in points from the curve's start; the normal there; the
    point's height along it; and whether it is over the curve at all.
    """
    places = np.interp(nearest(points, curve)[1], arc_length(curve), np.arange(len(curve)))
    normals = unit(_at(np.gradient(curve, axis=0), places))[:, ::-1] * [1, -1]
    heights = dot(points - _at(curve, places), normals)
    return places, normals, heights, (places > 1e-6) & (places < len(curve) - 1 - 1e-6)


def _at(values: Array, places: Array) -> Array:
    """Values (points, ...) between their points."""
    before = np.minimum(places.astype(int), len(values) - 2)
    share = (places - before).reshape(-1, *[1] * (values.ndim - 1))
    between: Array = (1 - share) * values[before] + share * values[before + 1]
    return between
