"""Pose, size and shape as one posterior, alternated with the search for what the data shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.transform import Rotation

from uvula.data.spatial import Mesh
from uvula.palate.measure_sd import DRAWS, standard_draws
from uvula.palate.prior import RELIEF_MODES, Prior
from uvula.palate.surface import dot, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations, condition, join, posterior_sd
from uvula.shape.procrustes import Similarity

POSE_SD = np.array([0.5, 0.5, 0.5, 30.0, 30.0, 30.0])
"""Of one step's turn in radians and shift in mm: wide, but an undetermined pose stays put."""
POSE_TERMS = len(POSE_SD)
OUTLIER_SD = 3.0
"""An observation that is this many SD off has its SD doubled: the usual three-sigma rule."""
SD_PER_MEDIAN_DEVIATION = 1.4826
"""Of a normal distribution."""


class Step(NamedTuple):
    """One round of observing the data and solving for the palate."""

    tolerance_mm: float
    """How far from the present surface the data is still expected to be."""
    relief_modes: int
    """How many modes of relief take part."""
    most_observations: int


# From coarse to fine. The schedules were chosen by trial on the training people.
COARSE = (Step(2.0, 0, 300), Step(1.5, 0, 300), Step(1.0, 20, 450), Step(0.7, 20, 450))
FINE = (
    Step(0.5, 60, 900),
    Step(0.35, 60, 900),
    Step(0.25, 60, 900),
    Step(0.15, RELIEF_MODES, 3000),
    Step(0.0, RELIEF_MODES, 3000),
)

type Observer = Callable[[Mesh, Step], Observations]
"""Gives what one kind of data shows near the present surface, with an SD for each row."""


@dataclass(frozen=True)
class Estimate:
    """A palate during a fit, with the posterior's precision."""

    prior: Prior
    pose: Similarity
    """Rigid, from the model's frame to the data's."""
    shape: Array
    """(vertices, 3), in the model's frame"""
    relief_modes: int
    latent: Array
    """The weight of each of the prior's factors, in SD."""
    cholesky: Array
    """The lower Cholesky factor of the precision of pose and `latent`."""

    @classmethod
    def at(cls, prior: Prior, start: Similarity) -> Estimate:
        """The prior's mean, at this place and size."""
        rigid = replace(start, scale=1.0)
        return cls(prior, rigid, start.scale * prior.mean, 0, np.zeros(0), np.eye(POSE_TERMS))

    @property
    def mesh(self) -> Mesh:
        return Mesh(self.pose(self.shape), self.prior.faces)

    @property
    def squared_mahalanobis(self) -> float:
        """How unusual the broad shape is: the sum of squares of the factors before the relief."""
        broad = self.latent[: len(self.latent) - self.relief_modes]
        return float(broad @ broad)

    def moved(self, shift_mm: Array) -> Estimate:
        return replace(self, pose=replace(self.pose, translation=self.pose.translation + shift_mm))

    def with_prior(self, prior: Prior) -> Estimate:
        """The same palate, under a prior with more or fewer rows of vertices behind it."""
        return replace(self, prior=prior, shape=prior.generate(self.latent, self.relief_modes))

    def with_precision_of(self, observed: Observations) -> Estimate:
        """The same palate, but only as certain as these observations make it."""
        return replace(self, cholesky=update(self, observed, self.relief_modes).cholesky)

    def sd_mm(self) -> Array:
        """Per vertex: the standard deviation of the surface's place along its normal."""
        count = len(self.shape)
        normals = vertex_normals(Mesh(self.shape, self.prior.faces))
        rows = at_vertices(np.arange(count), normals, self.shape, np.ones(count))
        of_factors = posterior_sd(self.cholesky, _design(rows, self, self.relief_modes))
        sd: Array = np.hypot(of_factors, self.prior.left_out_mm[:, self.relief_modes])
        return sd

    def deviations(self) -> Array:
        """(draws, vertices, 3): random ways in which the true palate may differ from this one."""
        draws = solve_triangular(self.cholesky.T, standard_draws(len(self.cholesky)))
        moves = self.prior.leading_factors(self.relief_modes) @ draws[POSE_TERMS:]
        in_data_frame: Array = moves.T.reshape(DRAWS, -1, 3) @ self.pose.rotation.T
        return in_data_frame


def refine(estimate: Estimate, observe: Observer, steps: Sequence[Step]) -> Estimate:
    for step in steps:
        estimate = update(estimate, observe(estimate.mesh, step), step.relief_modes)
    return estimate


def update(estimate: Estimate, observed: Observations, relief_modes: int) -> Estimate:
    """One Gauss-Newton step: the pose is linearised, and the shape is linear already."""
    prior, pose = estimate.prior, estimate.pose
    rows = replace(  # In the model's frame.
        observed,
        directions=observed.directions @ pose.rotation,
        values=observed.values - observed.directions @ pose.translation * observed.weights.sum(1),
    )
    design = _design(rows, estimate, relief_modes)
    # Relief that is too fine for this step counts as more noise.
    left_out_mm = dot(np.abs(rows.weights), prior.left_out_mm[rows.points, relief_modes])
    solution, cholesky = condition(
        design, rows.residuals(prior.mean), np.hypot(rows.sd, left_out_mm)
    )
    turn, shift = (solution[:POSE_TERMS] * POSE_SD).reshape(2, 3)
    pose = Similarity(pose.rotation @ Rotation.from_rotvec(turn).as_matrix(), 1.0, pose(shift))
    latent = solution[POSE_TERMS:]
    shape = prior.generate(latent, relief_modes)
    return Estimate(prior, pose, shape, relief_modes, latent, cholesky)


def combine(*observers: Observer) -> Observer:
    """One observer that gives the rows of all these."""
    return lambda mesh, step: join(*(observe(mesh, step) for observe in observers))


def at_vertices(vertices: Array, directions: Array, targets: Array, sd: Array) -> Observations:
    """Rows that put each vertex level with its target along a direction."""
    ones = np.ones((len(vertices), 1))
    return Observations(vertices[:, None], ones, directions, dot(directions, targets), sd)


def robust_widening(residuals: Array, scale: float | Array) -> Array:
    """The factor on an observation's SD that makes outliers harmless (Geman-McClure)."""
    factor: Array = 1 + (residuals / (OUTLIER_SD * scale)) ** 2
    return factor


def robust_sd(residuals: Array) -> float:
    """The SD about zero, from the median, so that outliers hardly change it."""
    return float(SD_PER_MEDIAN_DEVIATION * np.median(np.abs(residuals))) if len(residuals) else 0.0


def _design(rows: Observations, estimate: Estimate, relief_modes: int) -> Array:
    """How each row changes with the pose and with each factor."""
    places = np.einsum("rc,rcd->rd", rows.weights, estimate.shape[rows.points])
    by_turn = np.cross(places, rows.directions)
    by_shift = rows.directions * rows.weights.sum(1, keepdims=True)
    by_factor = rows.matrix(len(estimate.shape)) @ estimate.prior.leading_factors(relief_modes)
    return np.hstack([np.hstack([by_turn, by_shift]) * POSE_SD, by_factor])
