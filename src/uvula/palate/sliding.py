"""Whether a user's landmarks are all too far forwards or back.

That fault is the hardest to see, since the mesh can slide along the palate and still lie on the
data. So it gets a likelihood-ratio test: the data is fitted with the landmarks as they are, and
with all of them moved forwards, and back. If the data clearly prefers one of the moves, the fit is
refused. If it cannot rule one out, the fit keeps the user's landmarks, and its SDs allow for both.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from uvula.data.spatial import Mesh
from uvula.palate.atlas import AtlasMatch
from uvula.palate.cloud import Cloud
from uvula.palate.curves import TEETH_MM
from uvula.palate.edges import EdgeEvidence
from uvula.palate.landmarks import LandmarkEvidence
from uvula.palate.midline import FRONT_END
from uvula.palate.refusal import shifted_error
from uvula.palate.search import SCORED_POINTS, prior_score
from uvula.palate.solver import COARSE, Estimate, Observer, Step, combine, refine
from uvula.palate.surface import vertex_normals
from uvula.palate.trace import Trace
from uvula.palate.verdict import Rival
from uvula.shape.arrays import Array

SLIDE_SD = 8.0
"""The move that is tested, in the landmarks' SD. The data can seldom tell one of half that."""
LARGE_SHIFT_SD = 6.0
"""If landmarks that are free to shift go further than this, that move is tested too."""
STEPS = (Step(3.0, 0, 300), *COARSE)
REACH_MM = 10.0

# Chosen by cross-validation over the training people, each with five kinds of data.
CLEAR_LEAD = 7.0
"""The log probability by which one place must beat the other. Among those people, a wrong place
never led by as much."""
POINTS_SCORE = 120.0
EDGES_SCORE = 45.0
"""The log likelihood of explaining all the points, or all the edges, against explaining none."""
RESIDUAL_SCORE_PER_MM2 = 60.0
"""The log likelihood that is lost for each mm² of mean squared residual."""
LARGEST_RESIDUAL_MM = 1.0
"""A larger residual counts as this one."""
EDGE_AGREEMENT_MM = 0.7
ATLAS_SLIDE_SD = 3.0
"""An atlas picture's `slide_mm` is about this many SD of its error along the palate."""
ON_TEETH_AGREEMENT = 0.9
"""A probe may run on to the teeth, so points there count like usual points on the surface."""


def by_cloud(
    landmarks: LandmarkEvidence, start: Estimate, cloud: Cloud, free_offset: Array
) -> list[Rival]:
    """From the points round `start`, which is the fit to the landmarks alone.

    `free_offset` is how far the landmarks are from a fit in which they were free to shift.
    """
    model, is_trace = landmarks.model, cloud.is_trace
    cloud = cloud[:SCORED_POINTS]
    trace = Trace(model, cloud.points)
    constraints: list[Observer] = []
    if is_trace:
        start, cloud = start.with_prior(model.long_prior), replace(cloud, prior=model.long_prior)
        if trace.follows_midline(start.mesh):
            constraints.append(trace.observe_midline)

    def fit_and_score(shift_mm: Array) -> tuple[Mesh, float]:
        moved, begin = landmarks.moved(shift_mm), start.moved(shift_mm)
        near = cloud.near(begin.mesh, REACH_MM)
        fit = refine(begin, combine(near.observe, moved.observe, *constraints), STEPS)
        projection = cloud.project(fit.mesh)
        agreement = cloud.agreement(projection)
        score = _landmark_score(fit, moved)
        if is_trace:
            ahead_mm = trace.ahead_of_teeth_mm(fit.mesh)
            agreement[(ahead_mm > 0) & (ahead_mm < TEETH_MM)] = ON_TEETH_AGREEMENT
            score += FRONT_END.log_density(ahead_mm.max())
        is_used = projection.is_over & (np.abs(projection.heights) < REACH_MM)
        score += _residual_score(projection.heights, is_used.astype(float))
        return fit.mesh, score + POINTS_SCORE * agreement.mean()

    is_large = np.linalg.norm(free_offset) > LARGE_SHIFT_SD * landmarks.check_sd_mm
    return _rivals(landmarks, start, fit_and_score, [-free_offset] if is_large else [])


def by_edges(
    landmarks: LandmarkEvidence, start: Estimate, edges: EdgeEvidence, match: AtlasMatch | None
) -> list[Rival]:
    """From an MRI's edges round `start`, and from the atlas if that knows the head."""
    vertices, forwards = start.prior.evenly_spaced, start.pose.rotation[:, 1]

    def fit_and_score(shift_mm: Array) -> tuple[Mesh, float]:
        moved, begin = landmarks.moved(shift_mm), start.moved(shift_mm)
        moved_edges = replace(edges, expected=begin.mesh)
        fit = refine(begin, combine(moved_edges.observe, moved.observe), STEPS)
        mesh = fit.mesh
        found = moved_edges.find(mesh.vertices[vertices], vertex_normals(mesh)[vertices])
        agreement = found.confidence * np.exp(-0.5 * (found.offset_mm / EDGE_AGREEMENT_MM) ** 2)
        score = _landmark_score(fit, moved) + _residual_score(found.offset_mm, found.confidence)
        if match:
            along_mm = np.median(match.offsets_to(moved.positions), axis=0) @ forwards
            sd_mm = match.picture.slide_mm / ATLAS_SLIDE_SD * landmarks.check_sd_mm
            score -= 0.5 * (along_mm / sd_mm) ** 2
        return mesh, score + EDGES_SCORE * agreement.mean()

    return _rivals(landmarks, start, fit_and_score)


def _rivals(
    landmarks: LandmarkEvidence,
    start: Estimate,
    fit_and_score: Callable[[Array], tuple[Mesh, float]],
    further_shifts: Sequence[Array] = (),
) -> list[Rival]:
    forwards = SLIDE_SD * landmarks.check_sd_mm * start.pose.rotation[:, 1]
    _, score_as_given = fit_and_score(np.zeros(3))
    found = []
    for shift_mm in (forwards, -forwards, *further_shifts):
        mesh, score = fit_and_score(shift_mm)
        lead = score - score_as_given
        error = shifted_error(landmarks.offset_from(mesh.vertices))
        found.append(Rival(lead - CLEAR_LEAD, error, mesh if lead > -CLEAR_LEAD else None))
    return found


def _landmark_score(fit: Estimate, landmarks: LandmarkEvidence) -> float:
    """The log probability of the shape and the landmarks. No landmark is excused as an outlier."""
    misses = landmarks.distances(fit.mesh.vertices) / landmarks.check_sd_mm
    return prior_score(fit, []) - float(misses @ misses) / 2


def _residual_score(residuals_mm: Array, weights: Array) -> float:
    squares = np.minimum(np.abs(residuals_mm), LARGEST_RESIDUAL_MM) ** 2
    return float(-RESIDUAL_SCORE_PER_MM2 * np.average(squares, weights=weights + 1e-9))
