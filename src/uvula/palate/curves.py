"""A model of a curve in the midsagittal plane, fitted to a trace that shows any part of it.

Such a fit is quick, and says how probable the trace is under the model. So every way to read a
midline can be tried: facing either way, starting anywhere, and as a tongue.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from uvula.palate.surface import dot, normalised
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel, from_factors
from uvula.shape.polylines import closest_places
from uvula.shape.posterior import condition
from uvula.shape.procrustes import Similarity, align

POSE_SD = np.array([0.5, 30.0, 30.0])
"""Of one round's turn in radians and shift in millimetres."""
POSE_TERMS = len(POSE_SD)
PARABOLA_TERMS = 3
CHI_SQUARE_MEDIAN_BELOW_MEAN = 0.6
"""Nearly the same for any degrees of freedom."""

# Chosen by trial on the training people and the real midlines.
MODES = 36
TOLERANCES_MM = (2.0, 1.2, 0.7, 0.4, 0.2, 0.1, 0.0, 0.0)
"""How far from the curve the trace is still expected to be, in each round."""
NOISE_REACH_MM = 2.0
MIN_NEIGHBOURS = 5
"""A point's noise is judged from its neighbours within that reach, or from so many."""
SPACING_GAIN = 1.5
"""A point stands for at most this many times the distance to its second neighbour."""
HARD_PALATE_CHORD_MM = 38.0
STRAY_SD = 2.5
"""A point that is further off than this costs little more."""
OTHER_SURFACE_MM = 1.0
"""So far beyond a stray, a point is of something else, such as the front of a tooth."""
PAST_END_COST = 0.5
PAST_END_COST_PER_MM = 0.8
"""The log probability lost for each point, and each millimetre, that runs on past the model."""
OTHER_SURFACE_COST = 0.5
"""A point of something else loses this much more."""
ON_CURVE_MM = 0.7
"""A point lies on the curve if it is this near, or within two SD of the noise."""
TEETH_MM = 10.0
"""How far a trace may run on to the teeth."""
LEARNING_ROUNDS = 6


class TraceEnd(NamedTuple):
    """How far forwards of one of the model's points traces end: a mixture of Gaussians."""

    point: int
    shares: tuple[float, ...]
    means_mm: tuple[float, ...]
    sds_mm: tuple[float, ...]

    def log_density(self, ahead_mm: float) -> float:
        """Up to a constant."""
        return float(np.log(self._densities(ahead_mm).sum()))

    def local_gaussian(self, ahead_mm: float) -> tuple[float, float]:
        """The mean and SD of the one Gaussian that stands in for the mixture at this place."""
        densities = self._densities(ahead_mm)
        precisions = densities / densities.sum() / np.square(self.sds_mm)
        return precisions @ self.means_mm / precisions.sum(), precisions.sum() ** -0.5

    def _densities(self, ahead_mm: float) -> Array:
        means, sds = np.array(self.means_mm), np.array(self.sds_mm)
        densities: Array = self.shares / sds * np.exp(-0.5 * ((ahead_mm - means) / sds) ** 2)
        return densities + 1e-300


@dataclass(frozen=True)
class PlaneTrace:
    points: Array
    """(points, 2), in any order"""
    noise_mm: float
    spacing_mm: float
    """The length of trace that each point stands for."""

    @classmethod
    def of(cls, points: Array, least_noise_mm: float) -> PlaneTrace:
        gaps = cdist(points, points)
        within_reach = np.median(np.count_nonzero(gaps < NOISE_REACH_MM, axis=1))
        n_neighbours = int(min(max(within_reach, MIN_NEIGHBOURS), len(points)))
        noise_mm = _scatter_about_parabolas(points[np.argsort(gaps, axis=1)[:, :n_neighbours]])
        to_second_neighbour = float(np.median(np.sort(gaps)[:, 2]))
        spacing_mm = min(2 * NOISE_REACH_MM / within_reach, SPACING_GAIN * to_second_neighbour)
        return cls(points, float(np.hypot(noise_mm, least_noise_mm)), spacing_mm)


@dataclass(frozen=True)
class CurveFit:
    model: ShapeModel
    """(points, 2): forwards and up, from the front to the back"""
    pose: Similarity
    """From the model's plane to the trace's. It may mirror."""
    latent: Array
    cholesky: Array
    """The lower Cholesky factor of the precision of pose and `latent`."""
    log_evidence: float
    """The log probability of the trace under this model, by Laplace's approximation."""
    explained: float
    """The share of the trace that lies on the curve."""
    teeth_cost: float
    """What the evidence lost on points just past the front, where a palate has its teeth."""

    @property
    def curve(self) -> Array:
        return self.pose(self.model.generate(self.latent))


class StartedTrace(NamedTuple):
    """What `fit_curve` needs beside a model."""

    trace: PlaneTrace
    pose: Similarity
    ends: tuple[TraceEnd, TraceEnd]
    """The front one and the back one."""


class _Projection(NamedTuple):
    """Points, each set against the closest place on a curve."""

    places: Array
    """As fractional indices of the curve's points."""
    normals: Array
    heights: Array
    is_over: Array
    """Whether the point is over the curve, and not past an end."""


def start_pose(model: ShapeModel, trace: Array, front: Array, up: Array, point: int) -> Similarity:
    """The mean curve with its top towards `up`, and this point of it on the trace's `front`."""
    on_model, on_trace = model.mean[point:] - model.mean[point], trace - front
    # A chord of the hard palate is compared, since the soft palate may hang in any way.
    reaches_mm = [np.linalg.norm(each, axis=1).max() for each in (on_model, on_trace)]
    chord_mm = min(*reaches_mm, HARD_PALATE_CHORD_MM)
    model_chord, model_up = _chord_axes(on_model, chord_mm)
    trace_chord, trace_up = _chord_axes(on_trace, chord_mm)
    if trace_up @ up < 0:
        trace_up = -trace_up
    rotation = np.outer(trace_chord, model_chord) + np.outer(trace_up, model_up)
    return Similarity(rotation, 1.0, front - rotation @ model.mean[point])


def fit_curve(
    model: ShapeModel, trace: PlaneTrace, pose: Similarity, ends: tuple[TraceEnd, TraceEnd]
) -> CurveFit:
    """Pose and shape as one posterior, alternated with the search for the closest places."""
    basis, latent = np.moveaxis(model.basis, 0, -1), np.zeros(len(model.sd))
    end_places = np.array([end.point % len(model.mean) for end in ends])
    forwards = np.tile([1.0, 0.0], (2, 1))
    for tolerance_mm in TOLERANCES_MM:
        curve, points = model.mean + basis @ latent, pose.inverse()(trace.points)
        noise_mm = np.hypot(trace.noise_mm, tolerance_mm)
        places, normals, heights, is_over = _project(curve, points)
        strayness = (heights / (STRAY_SD * noise_mm)) ** 2
        ahead_mm = np.array([points[:, 0].max(), points[:, 0].min()]) - curve[end_places, 0]
        end_means_mm, end_sds_mm = np.transpose(
            list(map(TraceEnd.local_gaussian, ends, ahead_mm, strict=True))
        )

        # One row for each point over the curve, and one for each end.
        places = np.concatenate([places[is_over], end_places])
        directions = np.concatenate([normals[is_over], forwards])
        gaps = np.concatenate([heights[is_over], ahead_mm - end_means_mm])
        sd = np.concatenate([noise_mm * (1 + strayness[is_over]), end_sds_mm])
        x, y = _interpolate(curve, places).T
        by_turn = x * directions[:, 1] - y * directions[:, 0]
        by_mode = np.einsum("rd,rdm->rm", directions, _interpolate(basis, places))
        design = np.hstack([np.column_stack([by_turn, directions]) * POSE_SD, by_mode])
        solution, cholesky = condition(design, gaps + by_mode @ latent, sd)
        pose_step, latent = solution[:POSE_TERMS] * POSE_SD, solution[POSE_TERMS:]
        pose = Similarity(pose.rotation @ plane_rotation(pose_step[0]), 1.0, pose(pose_step[1:]))

    past_end_cost = PAST_END_COST + PAST_END_COST_PER_MM * trace.spacing_mm
    costs = np.where(is_over, STRAY_SD**2 / 2 * strayness / (1 + strayness), past_end_cost)
    is_other_surface = np.abs(heights) > OTHER_SURFACE_MM + STRAY_SD * noise_mm
    costs[is_other_surface] = past_end_cost + OTHER_SURFACE_COST
    log_likelihood = sum(map(TraceEnd.log_density, ends, ahead_mm, strict=True)) - costs.sum()
    log_evidence = log_likelihood - latent @ latent / 2 - np.log(np.diag(cholesky)).sum()
    is_on_curve = is_over & (np.abs(heights) < max(2 * trace.noise_mm, ON_CURVE_MM))
    is_ahead = points[:, 0] > curve[0, 0]
    is_on_teeth = is_ahead & (np.linalg.norm(points - curve[0], axis=1) < TEETH_MM)
    explained, teeth_cost = float(is_on_curve.mean()), costs[is_on_teeth].sum()
    return CurveFit(model, pose, latent, cholesky, log_evidence, explained, teeth_cost)


def learn_curves(
    first_model: ShapeModel, traces: Sequence[StartedTrace], prior_people: float
) -> ShapeModel:
    """The model of traces that each show a part of the curve, by expectation-maximisation.

    Each trace is completed by the present model. The next model is that of the completed curves,
    of their uncertainty, and of the `first_model`, which counts as much as `prior_people` traces.
    """
    model = first_model
    for _ in range(LEARNING_ROUNDS):
        fits = [fit_curve(model, *each) for each in traces]
        curves = model.generate(np.array([fit.latent for fit in fits]))
        identity = np.eye(len(fits[0].cholesky))
        uncertainties = [
            solve_triangular(fit.cholesky, identity, lower=True)[:, POSE_TERMS:] for fit in fits
        ]
        factors = [
            curves - curves.mean(0),
            np.tensordot(np.concatenate(uncertainties), model.basis, 1),
            np.sqrt(prior_people) * first_model.basis,
        ]
        scaled = np.concatenate(factors) / np.sqrt(len(fits) + prior_people)
        # Traces have no frame of their own, so the model would drift out of its own.
        back = align(curves.mean(0), first_model.mean, scale=False)
        model = from_factors(back(curves.mean(0)), scaled @ back.rotation.T).truncate(MODES)
        traces = [each._replace(pose=fit.pose) for each, fit in zip(traces, fits, strict=True)]
    return model


def plane_rotation(radians: float) -> Array:
    """(2, 2), from the first axis towards the second"""
    return np.array([[np.cos(radians), -np.sin(radians)], [np.sin(radians), np.cos(radians)]])


def _scatter_about_parabolas(groups: Array) -> float:
    """The SD of points (groups, points, 2) about a parabola through each group."""
    groups = groups - groups.mean(1, keepdims=True)
    _, principal_axes = np.linalg.eigh(groups.mT @ groups)
    across, along = np.moveaxis(groups @ principal_axes, 2, 0)
    parabolas, _ = np.linalg.qr(along[..., None] ** np.arange(PARABOLA_TERMS))
    squares = dot(across, across) - ((across[:, None] @ parabolas) ** 2).sum((1, 2))
    degrees_of_freedom = groups.shape[1] - PARABOLA_TERMS
    median_for_unit_noise = degrees_of_freedom - CHI_SQUARE_MEDIAN_BELOW_MEAN
    return float(np.sqrt(np.median(squares).clip(0) / median_for_unit_noise))


def _chord_axes(offsets: Array, length_mm: float) -> tuple[Array, Array]:
    """The direction of the offset that is nearest to this length, and that turned to the right."""
    chord = normalised(offsets[np.abs(np.linalg.norm(offsets, axis=1) - length_mm).argmin()])
    return chord, np.array([chord[1], -chord[0]])


def _project(curve: Array, points: Array) -> _Projection:
    _, places = closest_places(points, curve)
    tangents = normalised(_interpolate(np.gradient(curve, axis=0), places))
    normals = np.column_stack([tangents[:, 1], -tangents[:, 0]])
    heights = dot(points - _interpolate(curve, places), normals)
    is_over = (places > 1e-6) & (places < len(curve) - 1 - 1e-6)
    return _Projection(places, normals, heights, is_over)


def _interpolate(values: Array, places: Array) -> Array:
    """Values (points, ...) at fractional indices."""
    before = np.minimum(places.astype(int), len(values) - 2)
    share = (places - before).reshape(-1, *[1] * (values.ndim - 1))
    between: Array = (1 - share) * values[before] + share * values[before + 1]
    return between
