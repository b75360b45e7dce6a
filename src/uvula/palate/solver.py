"""Pose, size and shape as one posterior, alternated with the search for what the data shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.transform import Rotation

from uvula.data.spatial import Mesh
from uvula.palate.prior import RELIEF_MODES, Prior
from uvula.palate.spread import DRAWS, standard_draws
from uvula.palate.surface import dot, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations, condition, join, spread
from uvula.shape.procrustes import Similarity

POSE_SD = np.array([0.5, 0.5, 0.5, 30.0, 30.0, 30.0])
"""Radians and millimetres in one step: wide, but a pose that the data leaves open stays put."""
OUTLIER_SD = 3.0


class Step(NamedTuple):
    slack_mm: float
    """How far from the surface the data is still expected to be."""
    relief: int
    """How many modes of relief take part."""
    rows: int
    """About how many observations are worth making."""


COARSE = (Step(2.0, 0, 300), Step(1.5, 0, 300), Step(1.0, 20, 450), Step(0.7, 20, 450))
FINE = (
    *(Step(slack, 60, 900) for slack in (0.5, 0.35, 0.25)),
    *(Step(slack, RELIEF_MODES, 3000) for slack in (0.15, 0.0)),
)

Look: TypeAlias = Callable[[Mesh, Step], Observations]
"""What the data shows near the current surface, with the standard deviation of each row."""


@dataclass(frozen=True)
class Estimate:
    prior: Prior
    pose: Similarity
    """Rigid, from the model's frame to the data's."""
    shape: Array
    """(vertices, 3), in the model's frame"""
    relief: int
    latent: Array
    root: Array
    """The Cholesky factor of the precision of pose and `latent`."""

    @classmethod
    def at(cls, prior: Prior, start: Similarity) -> "Estimate":
        rigid = replace(start, scale=1.0)
        return cls(prior, rigid, start.scale * prior.mean, 0, np.zeros(0), np.eye(6))

    @property
    def mesh(self) -> Mesh:
        return Mesh(self.pose(self.shape), self.prior.faces)

    @property
    def surprise(self) -> float:
        """The sum of squares of the factors, without the relief."""
        broad = self.latent[: len(self.latent) - self.relief]
        return float(broad @ broad)

    def under(self, prior: Prior) -> "Estimate":
        """The same palate, with more or fewer rows behind it."""
        shape = prior.mean + (prior.up_to(self.relief) @ self.latent).reshape(-1, 3)
        return replace(self, prior=prior, shape=shape)

    def sd_mm(self) -> Array:
        """Per vertex: the standard deviation of the surface's place along its normal."""
        count = len(self.shape)
        normals = vertex_normals(Mesh(self.shape, self.prior.faces))
        rows = at_vertices(np.arange(count), normals, self.shape, np.ones(count))
        resolved = spread(self.root, _design(rows, self, self.relief))
        sd: Array = np.hypot(resolved, self.prior.left_out_mm[:, self.relief])
        return sd

    def deviations(self) -> Array:
        """(draws, vertices, 3): random ways in which the true palate may differ from this one."""
        latent = solve_triangular(self.root.T, standard_draws(len(self.root)))[6:]
        moves = (self.prior.up_to(self.relief) @ latent).T.reshape(DRAWS, -1, 3)
        turned: Array = moves @ self.pose.rotation.T
        return turned


def refine(estimate: Estimate, look: Look, steps: Sequence[Step]) -> Estimate:
    for step in steps:
        estimate = update(estimate, look(estimate.mesh, step), step.relief)
    return estimate


def update(estimate: Estimate, seen: Observations, relief: int) -> Estimate:
    """One Gauss-Newton step: the pose is linearised, and the shape is linear already."""
    prior, pose = estimate.prior, estimate.pose
    seen = replace(
        seen,
        directions=seen.directions @ pose.rotation,
        values=seen.values - seen.directions @ pose.translation * seen.weights.sum(1),
    )
    design = _design(seen, estimate, relief)
    # Relief too fine for this step is, to the step, more noise.
    unresolved = dot(np.abs(seen.weights), prior.left_out_mm[seen.points, relief])
    residuals = seen.values - seen.of(prior.mean)
    solution, root = condition(design, residuals, np.hypot(seen.sd, unresolved))
    turn, shift = (solution[:6] * POSE_SD).reshape(2, 3)
    pose = Similarity(pose.rotation @ Rotation.from_rotvec(turn).as_matrix(), 1.0, pose(shift))
    shape = prior.mean + (prior.up_to(relief) @ solution[6:]).reshape(-1, 3)
    return Estimate(prior, pose, shape, relief, solution[6:], root)


def together(*looks: Look) -> Look:
    return lambda mesh, step: join(*(look(mesh, step) for look in looks))


def at_vertices(vertices: Array, directions: Array, targets: Array, sd: Array) -> Observations:
    """Rows that put each vertex level with its target along a direction."""
    ones = np.ones((len(vertices), 1))
    return Observations(vertices[:, None], ones, directions, dot(directions, targets), sd)


def robust_widening(residuals: Array, scale: float | Array) -> Array:
    """The factor on an observation's SD that makes outliers harmless (Geman-McClure)."""
    factor: Array = 1 + (residuals / (OUTLIER_SD * scale)) ** 2
    return factor


def robust_sd(residuals: Array) -> float:
    return float(1.4826 * np.median(np.abs(residuals))) if len(residuals) else 0.0


def _design(rows: Observations, estimate: Estimate, relief: int) -> Array:
    """How each row changes with the pose and with each factor."""
    places = np.einsum("rc,rcd->rd", rows.weights, estimate.shape[rows.points])
    shifts = rows.directions * rows.weights.sum(1, keepdims=True)
    pose = np.hstack([np.cross(places, rows.directions), shifts]) * POSE_SD
    return np.hstack([pose, rows.matrix(len(estimate.shape)) @ estimate.prior.up_to(relief)])
