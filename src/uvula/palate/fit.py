"""The default fit: from any kind of data to a palate and its uncertainty."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.spatial import Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.palate.bounded import fit_bounded
from uvula.palate.checks import check_landmarks_met, sound
from uvula.palate.closest import closest
from uvula.palate.cloud import Cloud, from_points, from_scan, from_threshold
from uvula.palate.detail import add_detail, detail_sd_mm, is_dense
from uvula.palate.edges import Image
from uvula.palate.landmarks import SWAPPED, Marks
from uvula.palate.mixing import VOXEL_STEPS, Mixture
from uvula.palate.model import PalateModel
from uvula.palate.result import PalateFit
from uvula.palate.search import find_midline, find_surface, midline_start
from uvula.palate.solver import COARSE, FINE, Estimate, Look, Step, refine, together
from uvula.palate.surface import vertex_normals
from uvula.palate.trace import Trace, in_space, is_flat
from uvula.palate.tracked import tracked_midline
from uvula.palate.voxels import Threshold, extent_mm
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import xarray as xr

LANDMARK_STEPS = (Step(99, 0, 0), Step(99, 60, 0), Step(99, 60, 0))
TRACKED_SD_PX = 0.4
UNMARKED_SD_MM = {"height_mm": 1.2, "width_mm": 3.4, "length_mm": 3.7}
"""Without landmarks, the gum line and the back are guessed. Measured by cross-validation."""
BOUNDED_OFF_MM = 2.0
LEVEL_SD = 0.045
"""In voxels: the error that neighbours share, through the grey levels taken for air and tissue."""


def fit_landmarks(marks: Marks) -> PalateFit:
    estimate = _from_landmarks(marks)
    mesh = sound(marks.model, estimate.mesh)
    gaps = marks.distances(mesh.vertices)
    return PalateFit.of(marks.model, mesh.vertices, estimate.sd_mm(), gaps, estimate.deviations())


def fit_marked(data: Volume | Mesh | Points, marks: Marks, threshold: Threshold) -> PalateFit:
    try:
        return _fit_marked(data, marks, threshold)
    except UvulaError:
        # Landmarks in one plane look alike from either side; only the data can tell.
        other = None
        if marks.swapped().misfit().mean() < marks.misfit().mean() + 1:
            with suppress(UvulaError):
                other = _fit_marked(data, marks.swapped(), threshold)
        if other:
            raise UvulaError(SWAPPED) from None
        raise


def fit_unmarked(model: PalateModel, data: Mesh | Points, forwards: Array | None) -> PalateFit:
    """`forwards` is the way that a midline faces, if the user knows it."""
    if isinstance(data, Mesh):
        start = find_surface(from_scan(model.prior, data), [])
        return _fit_cloud(model, start, _cloud_round(start.mesh, model, data, None))
    cloud = from_points(model.prior, in_space(data.points))
    trace = Trace(model, cloud.points[:3000])
    hints: list[Look] = [] if is_dense(cloud.points) else [trace.ends]
    if is_flat(trace.points):
        hints.append(trace.sagittal)
        start = find_midline(cloud, hints, data.points.shape[1] - 1, forwards)
    else:
        start = find_surface(cloud, hints)
    return _fit_cloud(model, start, cloud.near(start.mesh), *hints)


def fit_tracks(model: PalateModel, tracks: "xr.Dataset") -> PalateFit:
    midline, up = tracked_midline(tracks)
    cloud = Cloud(model.prior, midline, least_noise_mm=TRACKED_SD_PX * tracks.attrs["pixel_mm"])
    start = Estimate.at(model.prior, midline_start(model.prior, midline, midline[0], up))
    trace = Trace(model, midline)
    fit = _fit_cloud(model, start, cloud, trace.ends, trace.sagittal)
    # A tracker errs alike at neighbouring points, so their number does not average that away.
    return replace(fit, sd_mm=np.hypot(fit.sd_mm, cloud.least_noise_mm))


def fit_as_paper(
    data: Volume | Mesh | Points | None, marks: Marks, threshold: Threshold, limit_sd: float
) -> PalateFit:
    """The paper's method has no defence against bad data, so the default fit vets it first."""
    vetted = fit_landmarks(marks) if data is None else fit_marked(data, marks, None)
    cloud = None if data is None else _cloud_round(vetted.mesh, marks.model, data, threshold)
    fit = fit_bounded(cloud, marks, limit_sd)
    if (gap := closest(fit.mesh, vetted.mesh.vertices).distance.mean()) > BOUNDED_OFF_MM:
        raise UvulaError(
            f"Within its limits the model stays {gap:.1f} mm from this palate. Raise --limit-sd, "
            "or use the default method."
        )
    return fit


def _from_landmarks(marks: Marks) -> Estimate:
    return refine(Estimate.at(marks.model.prior, marks.start), marks.look, LANDMARK_STEPS)


def _fit_marked(data: Volume | Mesh | Points, marks: Marks, threshold: Threshold) -> PalateFit:
    model, start = marks.model, _from_landmarks(marks)
    if isinstance(data, Volume) and threshold is None:
        fit = _fit_image(start, Image.around(start, data), marks)
    else:
        cloud = _cloud_round(start.mesh, model, data, threshold)
        trace = Trace(model, cloud.points)
        hints = [trace.midline] if trace.follows_midline(start.mesh) else []
        fit = _fit_cloud(model, start, cloud, marks.look, *hints, marked=True)
    check_landmarks_met(marks, fit.mesh)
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
    cloud = cloud.near(mesh)
    if len(cloud.points) < 5:
        raise UvulaError("No data lies near the landmarks. Check that both are in one frame.")
    return cloud


def _fit_image(start: Estimate, image: Image, marks: Marks) -> PalateFit:
    estimate = refine(start, together(image.look, marks.look), COARSE + FINE[:3])
    image.check(estimate.mesh)
    mixture = Mixture.near(image, estimate.mesh)
    estimate = refine(estimate, together(mixture.look, marks.look), VOXEL_STEPS)
    mesh = sound(marks.model, estimate.mesh)
    sd_mm = np.hypot(estimate.sd_mm(), LEVEL_SD * extent_mm(image.volume, vertex_normals(mesh)))
    return _result(marks.model, estimate, mesh, sd_mm, mixture.look)


def _fit_cloud(
    model: PalateModel, start: Estimate, cloud: Cloud, *hints: Look, marked: bool = False
) -> PalateFit:
    estimate = refine(start, together(cloud.look, *hints), COARSE + FINE)
    cloud.check(estimate.mesh, marked=marked)
    mesh, sd_mm = sound(model, estimate.mesh), estimate.sd_mm()
    if is_dense((close := cloud.near(mesh, 2.0)).points):
        mesh = sound(model, add_detail(mesh, seen := close.look(mesh, Step(0, 0, 50_000))))
        if not cloud.oriented:  # A threshold's points share an error that no residual shows.
            sd_mm = detail_sd_mm(mesh, seen, sd_mm)
    fit = _result(model, estimate, mesh, sd_mm, cloud.look)
    if marked:
        return fit
    wider = {name: math.hypot(sd, UNMARKED_SD_MM[name]) for name, sd in fit.size_sd_mm.items()}
    return replace(fit, size_sd_mm=wider)


def _result(
    model: PalateModel, estimate: Estimate, mesh: Mesh, sd_mm: Array, look: Look
) -> PalateFit:
    seen = look(mesh, FINE[-1])
    residuals = seen.values - seen.of(mesh.vertices)
    return PalateFit.of(model, mesh.vertices, sd_mm, residuals, estimate.deviations())
