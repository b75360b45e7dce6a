"""Palates: measure one, or compare it with a reference."""

import math

import numpy as np

from uvula.api.palate import fit_palate
from uvula.data.spatial import Landmarks, Mesh
from uvula.errors import UvulaError
from uvula.io.own.model import shipped_model
from uvula.palate import checks, compare, fit, measure_sd, templates
from uvula.palate.landmarks import (
    CLICK_SD_MM,
    match_landmarks,
)
from uvula.palate.measures import measure, sd_name
from uvula.palate.model import PalateModel
from uvula.shape.procrustes import align as align_points
from uvula.threads import one_blas_thread


def palate_measures(
    mesh: Mesh, *, model: PalateModel | None = None, template_landmarks: Landmarks | None = None
) -> dict[str, float]:
    """Measure a palate's size and form, each with its SD.

    Parameters
    ----------
    mesh
        From `fit_palate`, `extract_palate` or `sample_palates`.
    model, template_landmarks
        Either of them, if the mesh is not made from the shipped template.

    Returns
    -------
    dict
        `height_mm`, `width_mm`, `length_mm`, `area_mm2`, `volume_mm3`, `doming`, `asymmetry_mm`,
        and `midline_0_mm` to `midline_100_mm`. After each comes its SD, such as `height_sd_mm`.
        Both are NaN if the data did not inform the measure. A mesh that was not fitted has no SDs.

    Examples
    --------
    >>> fit = uvula.fit_palate(uvula.read_mesh("demo/palate/scan.ply"))
    >>> 10 < uvula.palate_measures(fit.mesh)["height_mm"] < 20
    True
    """
    model = model or shipped_model("palate")
    vertices = templates.landmark_vertices(mesh, template_landmarks, model, by_place=False)
    sds = mesh.measure_sd or _measure_sd_from_band(mesh, model)
    found = {}
    for name, value in measure(mesh, vertices).items():
        sd = sds.get(name, math.nan)
        is_informed = sd != math.inf
        found[name] = value if is_informed else math.nan
        found[sd_name(name)] = sd if is_informed else math.nan
    return found


@one_blas_thread()
def compare_palates(
    mesh: Mesh,
    reference: Mesh,
    *,
    align: bool = False,
    landmarks: Landmarks | None = None,
    model: PalateModel | None = None,
) -> compare.PalateComparison:
    """Measure how far each vertex of a palate is from a reference surface.

    Parameters
    ----------
    mesh
        The palate to judge.
    reference
        Such as a scan of a dental cast.
    align
        First move the mesh on to the reference, rigidly and without scale.
    landmarks
        On the reference, to start that alignment. Without them, they are found.
    model
        The model that made the mesh, if its template is not the shipped one.

    Returns
    -------
    PalateComparison
        The `mesh` in the reference's frame, and `distances_mm` (vertices,).

    Examples
    --------
    >>> fit = uvula.fit_palate(uvula.read_trace("demo/palate/trace.csv"))
    >>> comparison = uvula.compare_palates(fit.mesh, uvula.read_mesh("demo/palate/scan.ply"))
    >>> comparison.summary()["median_mm"] < 0.5
    True
    """
    for each in (mesh, reference):
        checks.check_points(each.vertices)
    if align:
        model = model or shipped_model("palate")
        on_mesh = _find_landmarks(mesh, model).positions
        landmarks = landmarks or _find_landmarks(reference, model)
        on_reference = match_landmarks(model, landmarks.positions, CLICK_SD_MM)
        fit.fit_landmarks(on_reference)  # It refuses exchanged sides.
        sources = np.array([on_mesh[name] for name in on_reference.positions])
        start = align_points(sources, on_reference.points, scale=False)
        mesh = compare.align_to_surface(Mesh(start(mesh.vertices), mesh.faces), reference)
    elif landmarks is not None:
        raise UvulaError("--landmarks only start the alignment. Give --align too.")
    return compare.compare(mesh, reference)


def _find_landmarks(mesh: Mesh, model: PalateModel) -> Landmarks:
    if model.describes(mesh):
        return model.landmarks_on(mesh)
    return fit_palate(mesh, model=model).landmarks


def _measure_sd_from_band(mesh: Mesh, model: PalateModel) -> dict[str, float]:
    """Other programs keep each vertex's SD when they save a mesh, but drop the measures' SDs."""
    if mesh.sd_mm is None or not np.isfinite(mesh.sd_mm).all() or not model.describes(mesh):
        return {}
    sd = model.measure_sampler.sd_from_band(mesh.vertices, mesh.sd_mm)
    prior_sd = model.prior_measure_sd
    return measure_sd.with_sliding(sd, prior_sd, math.inf) | measure_sd.uninformed(sd, prior_sd)
