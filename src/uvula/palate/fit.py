"""The default fit: from any kind of data to a palate and its uncertainty."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.spatial import Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.palate import rivals
from uvula.palate.bounded import fit_bounded
from uvula.palate.closest import closest
from uvula.palate.cloud import ON_SURFACE, Cloud, from_points, from_scan, from_threshold
from uvula.palate.detail import add_detail, detail_sd_mm, is_dense
from uvula.palate.landmarks import Marks, sliding_mm
from uvula.palate.midline import Reading, read_facing, read_midline
from uvula.palate.model import PalateModel, Surroundings
from uvula.palate.mri import fit_marked_volume
from uvula.palate.prior import RELIEF_MODES
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.result import PalateFit
from uvula.palate.search import find_surface
from uvula.palate.solver import COARSE, FINE, Estimate, Look, Step, refine, together, update
from uvula.palate.trace import Trace, is_flat
from uvula.palate.tracked import tracked_midline
from uvula.palate.verdict import Rival, judge, repair_mesh, widened
from uvula.palate.voxels import Threshold
from uvula.shape.arrays import Array
from uvula.shape.posterior import join

if TYPE_CHECKING:
    import xarray as xr

TRACKED_SD_PX = 0.4
BOUNDED_OFF_MM = 2.0
DETAIL_REACH_MM = 2.0
DETAIL = Step(0, 0, 50_000)
REACHED_POINTS = 2
"""A row behind the hard palate is kept if so many points of a trace lie on it or behind it."""


def fit_landmarks(marks: Marks) -> PalateFit:
    estimate = marks.estimate()
    mesh = judge(marks.model, estimate, rivals.by_layout(marks, estimate))
    gaps = marks.distances(mesh.vertices)
    return PalateFit.of(marks.model, mesh.vertices, estimate.sd_mm(), gaps, estimate.deviations())


def fit_marked(
    data: Volume | Mesh | Points, marks: Marks, around: Surroundings, threshold: Threshold
) -> PalateFit:
    if isinstance(data, Volume) and threshold is None:
        return fit_marked_volume(data, marks, around.head)
    model, start = marks.model, marks.estimate()
    cloud = _cloud_round(start.mesh, model, data, threshold)
    # A trace is kept whole: it may run on behind, or lie where a rival puts the palate.
    sparse = from_scan(model.prior, data) if isinstance(data, Mesh) else cloud
    others = [*rivals.by_layout(marks, start), *rivals.by_cloud(marks, start, sparse)]
    trace = Trace(model, cloud.near(start.mesh).points)
    hints = [marks.look, *([trace.midline] if trace.follows_midline(start.mesh) else [])]
    if marks.found_pose and cloud.is_trace:
        hints += [trace.ends, *([trace.level] if is_flat(trace.points) else [])]
    estimate, cloud = _refine(model, start, cloud, hints)
    return _finish(model, estimate, cloud, others, marks)


def fit_unmarked(
    model: PalateModel, data: Mesh | Points, around: Surroundings, forwards: Array | None
) -> PalateFit:
    """`forwards` is the way that a midline faces, if the user knows it."""
    if isinstance(data, Mesh):
        start = find_surface(from_scan(model.prior, data), [])
        cloud = from_scan(model.prior, data, start.mesh)
        return _finish(model, *_refine(model, start, cloud, []))
    cloud = from_points(model.prior, data.in_space())
    trace = Trace(model, cloud.points[:3000])
    if is_flat(trace.points):
        reading, others = read_midline(model, around.tongue, trace.points, forwards)
        return _finish(model, *_from_midline(model, reading, cloud), others)
    hints: list[Look] = [] if is_dense(cloud.points) else [trace.ends]
    return _finish(model, *_refine(model, find_surface(cloud, hints), cloud, hints))


def fit_tracks(model: PalateModel, tracks: "xr.Dataset") -> PalateFit:
    midline, up = tracked_midline(tracks)
    noise_mm = TRACKED_SD_PX * tracks.attrs["pixel_mm"]
    reading = read_facing(model, midline, midline[0] - midline[-1], up, noise_mm)
    estimate, cloud = _from_midline(model, reading, Cloud(model.prior, midline, None, noise_mm))
    # A tracker errs alike at neighbouring points, so their number does not average that away.
    return _finish(model, estimate, cloud, shared_sd_mm=noise_mm)


def fit_as_paper(
    data: Volume | Mesh | Points | None,
    marks: Marks,
    around: Surroundings,
    threshold: Threshold,
    limit_sd: float,
) -> PalateFit:
    """The paper's method has no defence against bad data, so the default fit vets it first."""
    model = marks.model
    vetted = fit_landmarks(marks) if data is None else fit_marked(data, marks, around, None)
    mesh = model.template_part(vetted.mesh)
    cloud = None if data is None else _cloud_round(mesh, model, data, threshold).near(mesh)
    fit = fit_bounded(cloud, marks, limit_sd)
    if (gap := closest(fit.mesh, mesh.vertices).distance.mean()) > BOUNDED_OFF_MM:
        raise UvulaError(
            f"Within its limits the model stays {gap:.1f} mm from this palate. Raise --limit-sd, "
            "or use the default method."
        )
    return fit


def _cloud_round(
    mesh: Mesh, model: PalateModel, data: Volume | Mesh | Points, threshold: Threshold
) -> Cloud:
    if isinstance(data, Volume):
        cloud = from_threshold(model.prior, data, mesh, threshold)
    elif isinstance(data, Mesh):
        cloud = from_scan(model.prior, data, mesh)
    else:
        cloud = from_points(model.prior, data.points)
    if cloud.is_near(mesh, rivals.REACH_MM).sum() < 5:
        raise NoFitError("No data lies near the landmarks.", Remedy.FRAME)
    return cloud


def _refine(
    model: PalateModel, start: Estimate, cloud: Cloud, hints: Sequence[Look]
) -> tuple[Estimate, Cloud]:
    """The fit from a rough start, and the points that it rests on."""
    if cloud.is_trace and _runs_on(model, start, cloud):
        start, cloud = start.under(model.long_prior), replace(cloud, prior=model.long_prior)
    estimate = refine(start, together(cloud.near(start.mesh).look, *hints), COARSE)
    cloud = cloud.near(estimate.mesh)
    return refine(estimate, together(cloud.look, *hints), FINE), cloud


def _runs_on(model: PalateModel, start: Estimate, cloud: Cloud) -> bool:
    """Whether a trace may go behind the hard palate."""
    forwards = start.pose.inverse()(cloud.points)[:, 1]
    return bool(model.rear and forwards.min() < start.shape[:, 1].min() + COARSE[0].slack_mm)


def _from_midline(model: PalateModel, reading: Reading, cloud: Cloud) -> tuple[Estimate, Cloud]:
    """The surface through the completed midline, which is only as sure as the points make it."""
    rows, trace = reading.rows(model), Trace(model, cloud.points)
    estimate = reading.start(model)
    for relief in (0, 60, RELIEF_MODES):
        estimate = update(estimate, join(rows, trace.level(estimate.mesh, FINE[-1])), relief)
    cloud = replace(cloud, prior=model.long_prior).near(estimate.mesh)
    seen = together(cloud.look, trace.ends, trace.midline, trace.level)(estimate.mesh, FINE[-1])
    root = update(estimate, seen, RELIEF_MODES).root
    return replace(estimate, root=root), cloud


def _finish(
    model: PalateModel,
    estimate: Estimate,
    cloud: Cloud,
    others: Sequence[Rival] = (),
    marks: Marks | None = None,
    *,
    shared_sd_mm: float = 0.0,
) -> PalateFit:
    """Cut to the data's reach, judged, and with the detail that dense data shows."""
    supports = [cloud.support(estimate.mesh, is_marked=marks is not None)]
    supports += [marks.support(estimate.mesh)] if marks else []
    mesh = judge(model, estimate, others, *supports)
    sd_mm = widened(estimate.sd_mm(), mesh, others)
    if is_dense((close := cloud.near(mesh, DETAIL_REACH_MM)).points):
        mesh = repair_mesh(model, estimate, add_detail(mesh, seen := close.look(mesh, DETAIL)))
        if not cloud.oriented:  # A threshold's points share an error that no residual shows.
            sd_mm = detail_sd_mm(mesh, seen, sd_mm)
    seen = cloud.look(mesh, FINE[-1])
    residuals = seen.values - seen.of(mesh.vertices)
    kept = _reached(model, cloud, mesh)
    return PalateFit.of(
        model,
        mesh.vertices[:kept],
        np.hypot(sd_mm[:kept], shared_sd_mm),
        residuals,
        estimate.deviations(),
        sliding_mm=sliding_mm(marks, others),
    )


def _reached(model: PalateModel, cloud: Cloud, mesh: Mesh) -> int:
    """How many vertices to keep: the hard palate's, and those of the rows that a trace reaches."""
    hard = len(model.prior.mean)
    if not model.rear or len(mesh.vertices) == hard:
        return hard
    on = cloud[cloud.agreement(mesh) > ON_SURFACE]
    last = np.sort(closest(mesh, on.points).corners.max(1))[-REACHED_POINTS:].min(initial=10**9)
    rows = (min(last, len(mesh.vertices) - 1) - hard) // len(model.rear.edge) + 1
    return int(hard + max(rows, 0) * len(model.rear.edge))
