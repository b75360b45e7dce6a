"""Palates: read their data, and fit or extract a mesh."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.io.files import PathLike
from uvula.io.own.model import shipped_model
from uvula.palate import checks, fit, mri, templates, train
from uvula.palate.anatomy import DIRECTIONS, swap_sides
from uvula.palate.landmarks import (
    FIXING_POSE,
    LandmarkEvidence,
    match_landmarks,
    respell,
)
from uvula.palate.model import PalateModel, Surroundings
from uvula.palate.result import PalateFit
from uvula.palate.voxels import Threshold, to_world
from uvula.threads import one_blas_thread

if TYPE_CHECKING:
    import xarray as xr

type PalateData = Volume | Mesh | Points | xr.Dataset


def read_palate_data(
    path: PathLike,
    *,
    unit: str | None = None,
    channel: str | None = None,
    series: str | None = None,
    variable: str | None = None,
    pixel_mm: float | None = None,
) -> PalateData:
    """Open any file that a palate can be fitted to: one for `read_spatial`, or tracks.

    Parameters
    ----------
    path
        A volume, a scan, a cloud, a trace, a midline or tracks.
    unit, channel, series, variable
        As for `read_spatial`.
    pixel_mm
        For tracks that lack a pixel size.

    Returns
    -------
    Volume, Mesh, Points or xarray.Dataset
        For `fit_palate`.
    """
    from uvula.io.kinds import is_tracks

    if is_tracks(Path(path)):
        from uvula.api.corrections import read_tracks

        tracks = read_tracks(path)
        return tracks if pixel_mm is None else tracks.assign_attrs(pixel_mm=pixel_mm)

    from uvula.io.spatial.read import read_spatial

    return read_spatial(path, unit=unit, channel=channel, series=series, variable=variable)


@one_blas_thread()
def fit_palate(
    data: PalateData | None = None,
    *,
    landmarks: Landmarks | None = None,
    model: PalateModel | None = None,
    method: Literal["posterior", "bounded"] = "posterior",
    landmark_sd_mm: float = 1.0,
    threshold: Threshold = None,
    limit_sd: float = 1.0,
    facing: str | None = None,
) -> PalateFit:
    """Find the most probable palate, in the data's frame.

    Parameters
    ----------
    data
        An MRI volume, a scan, a point cloud, a probe trace, a 2D midline or tracks. Without it, the
        landmarks alone are fitted.
    landmarks
        Any of the seven. Without data, three or more.
    model
        In place of the shipped one.
    method, limit_sd
        "bounded" is the paper's fit, with each coefficient within `limit_sd`. It needs landmarks.
    landmark_sd_mm
        How far a landmark may be off, along each axis.
    threshold
        Read a volume as the paper does: tissue is what is brighter than this value, or "auto".
    facing
        Such as "-x": the way to the front teeth along a trace with fewer than three landmarks.

    Returns
    -------
    PalateFit
        Its `mesh` reaches the end of the hard palate, or as far behind that as a trace does.
        `sd_mm` is (vertices,), and `coefficients` is (modes,).

    Raises
    ------
    UvulaError
        If the data shows no palate, or the landmarks contradict it. The message names the cause.

    Examples
    --------
    >>> fit = uvula.fit_palate(uvula.read_volume("demo/palate/mri.nii.gz"))
    >>> fit.mesh.vertices.shape, fit.directions["front"]
    ((2973, 3), '+y')
    """
    model = model or shipped_model("palate")
    _check_options(data, landmarks, method, threshold, facing)
    require_positive({"--landmark-sd-mm": landmark_sd_mm, "--limit-sd": limit_sd})
    if isinstance(data, Volume):
        checks.check_volume(data)
    elif isinstance(data, Mesh | Points):
        checks.check_points(data.vertices if isinstance(data, Mesh) else data.points)
    surroundings = model.surroundings or shipped_model("palate").surroundings
    needs_pose = data is None or method == "bounded"
    if landmarks is None:
        if needs_pose:
            raise UvulaError("This fit needs --landmarks. `uvula studio` can place them.")
        found = _fit_without_landmarks(model, data, surroundings, facing)
        if threshold is None:
            return found
        landmarks = found.landmarks  # They say where to apply the threshold.

    is_2d_midline = isinstance(data, Points) and data.points.shape[1] == 2
    if not isinstance(data, Volume | Mesh | Points | None) or is_2d_midline:
        raise UvulaError("A 2D midline has a frame of its own. Leave out --landmarks.")
    fewest = FIXING_POSE if needs_pose else 1
    evidence = _landmark_evidence(model, landmarks, data, landmark_sd_mm, fewest)
    if len(evidence.positions) < FIXING_POSE:
        found = _fit_without_landmarks(model, data, surroundings, facing)
        evidence = replace(evidence, found_pose=model.pose_of(found.mesh.vertices))
    if method == "bounded":
        return fit.fit_as_paper(data, evidence, surroundings, threshold, limit_sd)
    if data is None:
        return fit.fit_landmarks(evidence)
    return fit.fit_with_landmarks(data, evidence, surroundings, threshold)


@one_blas_thread()
def extract_palate(
    data: Volume | Mesh | Points,
    *,
    landmarks: Landmarks | None = None,
    template: Mesh | None = None,
    template_landmarks: Landmarks | None = None,
    landmark_sd_mm: float = 1.0,
    threshold: Threshold = None,
) -> PalateFit:
    """Bend a template on to the data, free of any model's statistics, to get a mesh to train on.

    Parameters
    ----------
    data
        An MRI volume, a scan or a point cloud.
    landmarks
        On the data. Without them, the shipped model finds them.
    template, template_landmarks
        Your own template mesh and the seven landmarks on it, in place of the shipped ones.
    landmark_sd_mm, threshold
        As for `fit_palate`.

    Returns
    -------
    PalateFit
        Its `mesh` has the template's vertices and faces, and no rows behind them. It has no
        coefficients.

    Examples
    --------
    >>> scan = uvula.read_mesh("demo/palate/scan.ply")
    >>> landmarks = uvula.read_landmarks("demo/palate/landmarks.json")
    >>> uvula.extract_palate(scan, landmarks=landmarks).mesh.vertices.shape
    (2437, 3)
    """
    shipped: PalateModel = shipped_model("palate")
    if template is None or shipped.describes(template):
        template = shipped.template_part(template or shipped.mean)
    vertices = templates.landmark_vertices(template, template_landmarks, shipped)
    if landmarks is None:
        landmarks = fit_palate(data).landmarks
    elif templates.both_mirrored(template_landmarks, landmarks):
        landmarks = Landmarks(swap_sides(respell(landmarks.positions, vertices)))
    return fit_palate(
        data,
        landmarks=landmarks,
        model=train.from_template(template, vertices),
        landmark_sd_mm=landmark_sd_mm,
        threshold=threshold,
    )


@one_blas_thread()
def require_positive(options: Mapping[str, float]) -> None:
    for option, value in options.items():
        if not 0 < value < math.inf:
            raise UvulaError(f"{option} must be a positive number, not {value}.")


def _check_options(
    data: PalateData | None,
    landmarks: Landmarks | None,
    method: str,
    threshold: Threshold,
    facing: str | None,
) -> None:
    if method not in ("posterior", "bounded"):
        raise UvulaError(f"The method must be posterior or bounded, not {method!r}.")
    if threshold is not None and not isinstance(data, Volume):
        raise UvulaError("--threshold applies only to a volume.")
    if facing not in (None, *DIRECTIONS):
        raise UvulaError(f"--facing must be one of {', '.join(DIRECTIONS)}, not {facing!r}.")
    has_pose = landmarks is not None and len(landmarks.positions) >= FIXING_POSE
    if facing and (has_pose or not isinstance(data, Points)):
        raise UvulaError("--facing applies only to a trace without landmarks.")


def _fit_without_landmarks(
    model: PalateModel, data: PalateData | None, surroundings: Surroundings, facing: str | None
) -> PalateFit:
    if isinstance(data, Mesh | Points):
        forwards = DIRECTIONS[facing] if facing else None
        return fit.fit_without_landmarks(model, data, surroundings, forwards)
    if isinstance(data, Volume):
        return mri.fit_without_landmarks(model, data, surroundings.atlas)
    assert data is not None
    return fit.fit_tracks(model, data)


def _landmark_evidence(
    model: PalateModel,
    landmarks: Landmarks,
    data: Volume | Mesh | Points | None,
    sd_mm: float,
    fewest: int,
) -> LandmarkEvidence:
    positions = landmarks.positions
    if landmarks.in_voxels:
        if not isinstance(data, Volume):
            raise UvulaError("The landmarks are in voxels, so they need the volume that they mark.")
        positions = {name: to_world(data, np.asarray(index)) for name, index in positions.items()}
    evidence = match_landmarks(model, positions, sd_mm, fewest)
    if isinstance(data, Volume):
        checks.check_within(data, evidence)
    return evidence
