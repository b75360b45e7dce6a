"""The default fit: from any kind of data to a palate and its uncertainty."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.spatial import Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.palate import mri, rivals
from uvula.palate.bounded import fit_bounded
from uvula.palate.checks import MIN_POINTS
from uvula.palate.closest import closest
from uvula.palate.cloud import Cloud, from_points, from_scan, from_threshold
from uvula.palate.detail import DETAIL_REACH_MM, DETAIL_STEP, add_detail, detail_sd_mm, is_dense
from uvula.palate.landmarks import LandmarkEvidence, sliding_mm
from uvula.palate.midline import MidlineFit, fit_midline, fit_oriented_midline
from uvula.palate.model import PalateModel, Surroundings
from uvula.palate.prior import RELIEF_MODES
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.result import PalateFit, make_result
from uvula.palate.search import find_surface
from uvula.palate.solver import COARSE, FINE, Estimate, Observer, combine, refine, update
from uvula.palate.trace import Trace, is_flat
from uvula.palate.tracked import tracked_midline
from uvula.palate.verdict import Rival, judge, raise_if_beaten, repair_mesh, widened
from uvula.palate.voxels import Threshold
from uvula.shape.arrays import Array
from uvula.shape.posterior import join

if TYPE_CHECKING:
    import xarray as xr

# Chosen by trial.
TRACKED_SD_PX = 0.4
"""The error that all the points of a tracked hard palate share."""
MAX_BOUNDED_ERROR_MM = 2.0
"""How far the paper's fit may be from the default one, on average."""
MAX_TRACE_POINTS = 3000
REACHING_POINTS = 2
"""A row behind the hard palate is kept if so many points of a trace lie on it or behind it."""
MIDLINE_RELIEF_MODES = (0, 60, RELIEF_MODES)
"""For each round of laying the surface through a completed midline."""


def fit_landmarks(landmarks: LandmarkEvidence) -> PalateFit:
    """Without any other data."""
    estimate = landmarks.estimate()
    mesh = judge(landmarks.model, estimate, rivals.by_layout(landmarks, estimate))
    residuals = landmarks.distances(mesh.vertices)
    return make_result(
        landmarks.model, mesh.vertices, estimate.sd_mm(), residuals, estimate.deviations()
    )


def fit_with_landmarks(
    data: Volume | Mesh | Points,
    landmarks: LandmarkEvidence,
    surroundings: Surroundings,
    threshold: Threshold,
) -> PalateFit:
    if isinstance(data, Volume) and threshold is None:
        return mri.fit_with_landmarks(data, landmarks, surroundings.atlas)
    model, start = landmarks.model, landmarks.estimate()
    cloud = _cloud_round(start.mesh, model, data, threshold)
    # A rival may put the palate elsewhere, so it needs points from all over a scan.
    everywhere = from_scan(model.prior, data) if isinstance(data, Mesh) else cloud
    others = rivals.by_layout(landmarks, start)
    if isinstance(data, Volume) and not model.people:
        # A bare template and a threshold's points are too rough to judge landmarks by. Edges can.
        mri.fit_with_landmarks(data, landmarks, surroundings.atlas)
    else:
        others += rivals.by_cloud(landmarks, start, everywhere)
    raise_if_beaten(others)

    trace = Trace(model, cloud.near(start.mesh).points)
    constraints: list[Observer] = [landmarks.observe]
    if trace.follows_midline(start.mesh):
        constraints.append(trace.observe_midline)
    if landmarks.found_pose and cloud.is_trace:
        constraints.append(trace.observe_ends)
        if is_flat(trace.points):
            constraints.append(trace.observe_level)
    estimate, cloud = _refine(model, start, cloud, constraints)
    return _finish(model, estimate, cloud, others, landmarks)


def fit_without_landmarks(
    model: PalateModel, data: Mesh | Points, surroundings: Surroundings, forwards: Array | None
) -> PalateFit:
    """`forwards` is the way that a trace faces, if the user knows it."""
    if isinstance(data, Mesh):
        start = find_surface(from_scan(model.prior, data), [])
        cloud = from_scan(model.prior, data, start.mesh)
        return _finish(model, *_refine(model, start, cloud, []))
    cloud = from_points(model.prior, data.in_space())
    trace = Trace(model, cloud.points[:MAX_TRACE_POINTS])
    if is_flat(trace.points):
        midline = fit_midline(model, surroundings.tongue, trace.points, forwards)
        return _finish(model, *_through_midline(model, midline, cloud))
    constraints: list[Observer] = [trace.observe_ends] if cloud.is_trace else []
    start = find_surface(cloud, constraints, forwards)
    return _finish(model, *_refine(model, start, cloud, constraints))


def fit_tracks(model: PalateModel, tracks: xr.Dataset) -> PalateFit:
    points, up = tracked_midline(tracks)
    noise_mm = TRACKED_SD_PX * tracks.attrs["pixel_mm"]
    midline = fit_oriented_midline(model, points, points[0] - points[-1], up, noise_mm)
    cloud = Cloud(model.prior, points, least_noise_mm=noise_mm)
    # A tracker errs alike at neighbouring points, so their number does not average that away.
    return _finish(model, *_through_midline(model, midline, cloud), shared_sd_mm=noise_mm)


def fit_as_paper(
    data: Volume | Mesh | Points | None,
    landmarks: LandmarkEvidence,
    surroundings: Surroundings,
    threshold: Threshold,
    limit_sd: float,
) -> PalateFit:
    """The paper's method has no defence against bad data, so the default fit checks it first."""
    model = landmarks.model
    if data is None:
        checked, cloud = model.template_part(fit_landmarks(landmarks).mesh), None
    else:
        checked = model.template_part(fit_with_landmarks(data, landmarks, surroundings, None).mesh)
        cloud = _cloud_round(checked, model, data, threshold).near(checked)
    fit = fit_bounded(cloud, landmarks, limit_sd)
    error_mm = closest(fit.mesh, checked.vertices).distance.mean()
    if error_mm > MAX_BOUNDED_ERROR_MM:
        raise UvulaError(
            f"Within its limits the model stays {error_mm:.1f} mm from this palate. Raise "
            "--limit-sd, or use the default method."
        )
    return fit


def _cloud_round(
    mesh: Mesh, model: PalateModel, data: Volume | Mesh | Points, threshold: Threshold
) -> Cloud:
    """The data as points. A trace is kept whole, since it may run on behind the mesh."""
    if isinstance(data, Volume):
        cloud = from_threshold(model.prior, data, mesh, threshold)
    elif isinstance(data, Mesh):
        cloud = from_scan(model.prior, data, mesh)
    else:
        cloud = from_points(model.prior, data.points)
    if np.count_nonzero(cloud.is_near(mesh, rivals.REACH_MM)) < MIN_POINTS:
        raise NoFitError("No data lies near the landmarks.", Remedy.FRAME)
    return cloud


def _refine(
    model: PalateModel, start: Estimate, cloud: Cloud, constraints: Sequence[Observer]
) -> tuple[Estimate, Cloud]:
    """The fit from a rough start, and the points that it rests on."""
    if cloud.is_trace and _may_reach_soft_palate(model, start, cloud):
        start, cloud = start.with_prior(model.long_prior), replace(cloud, prior=model.long_prior)
    estimate = refine(start, combine(cloud.near(start.mesh).observe, *constraints), COARSE)
    cloud = cloud.near(estimate.mesh)
    return refine(estimate, combine(cloud.observe, *constraints), FINE), cloud


def _may_reach_soft_palate(model: PalateModel, start: Estimate, cloud: Cloud) -> bool:
    if model.rear is None:
        return False
    trace_end_mm = start.pose.inverse()(cloud.points)[:, 1].min()
    return bool(trace_end_mm < start.shape[:, 1].min() + COARSE[0].tolerance_mm)


def _through_midline(
    model: PalateModel, midline: MidlineFit, cloud: Cloud
) -> tuple[Estimate, Cloud]:
    """The surface through the completed midline, which is only as sure as the points make it."""
    completed, trace = midline.observations(model), Trace(model, cloud.points)
    estimate = midline.start(model)
    for relief_modes in MIDLINE_RELIEF_MODES:
        level = trace.observe_level(estimate.mesh, FINE[-1])
        estimate = update(estimate, join(completed, level), relief_modes)
    cloud = replace(cloud, prior=model.long_prior).near(estimate.mesh)
    observe = combine(cloud.observe, trace.observe_ends, trace.observe_midline, trace.observe_level)
    return estimate.with_precision_of(observe(estimate.mesh, FINE[-1])), cloud


def _finish(
    model: PalateModel,
    estimate: Estimate,
    cloud: Cloud,
    others: Sequence[Rival] = (),
    landmarks: LandmarkEvidence | None = None,
    *,
    shared_sd_mm: float = 0.0,
) -> PalateFit:
    """The estimate judged, given the detail that dense data shows, and cut to the data's reach."""
    checks = [cloud.check(estimate.mesh, has_landmarks=landmarks is not None)]
    if landmarks:
        checks.append(landmarks.check(estimate.mesh))
    mesh = judge(model, estimate, others, *checks)
    sd_mm = widened(estimate.sd_mm(), mesh, others)
    close = cloud.near(mesh, DETAIL_REACH_MM)
    if is_dense(close.points):
        observed = close.observe(mesh, DETAIL_STEP)
        mesh = repair_mesh(model, estimate, add_detail(mesh, observed))
        if not cloud.is_from_volume:  # A threshold's points share an error that no residual shows.
            sd_mm = detail_sd_mm(mesh, observed, sd_mm)
    kept = _vertices_reached(model, cloud, mesh)
    return make_result(
        model,
        mesh.vertices[:kept],
        np.hypot(sd_mm[:kept], shared_sd_mm),
        cloud.observe(mesh, FINE[-1]).residuals(mesh.vertices),
        estimate.deviations(),
        sliding_mm=sliding_mm(landmarks, others),
    )


def _vertices_reached(model: PalateModel, cloud: Cloud, mesh: Mesh) -> int:
    """How many vertices to keep: the hard palate's, and those of the rows that a trace reaches."""
    n_hard = len(model.prior.mean)
    if model.rear is None or len(mesh.vertices) == n_hard:
        return n_hard
    # The rows are numbered from the front, so a face's highest vertex gives its row.
    highest_vertices = closest(mesh, cloud.on_surface(mesh).points).corners.max(1)
    last_vertex = np.sort(highest_vertices)[-REACHING_POINTS:].min()
    row_length = len(model.rear.edge)
    soft_rows = max((last_vertex - n_hard) // row_length + 1, 0)
    return int(n_hard + soft_rows * row_length)
