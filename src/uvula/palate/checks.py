"""Refusals that keep a wrong mesh from being returned as a right one."""

import warnings

import numpy as np

from uvula.data.spatial import Mesh, Volume
from uvula.errors import UvulaError, UvulaWarning
from uvula.palate.closest import closest
from uvula.palate.landmarks import SIZES, Marks, likely_unit
from uvula.palate.model import PalateModel
from uvula.palate.surface import folded, unfold
from uvula.palate.voxels import inside, spacing_mm
from uvula.shape.arrays import Array
from uvula.shape.procrustes import align

USUAL_SPAN_MM = 50.0
SPANS_MM = (15.0, 1000.0)
VOXELS_MM = (0.02, 12.0)
MOST_FOLDED = 0.08


def check_points(points: Array) -> None:
    """A scan's vertices, a cloud or a trace, before any fit."""
    if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < 5:
        raise UvulaError(f"A palate needs five or more points in 2D or 3D; found {points.shape}.")
    if not np.isfinite(points).all():
        raise UvulaError("Some points are not numbers. Leave them out.")
    span = float(np.linalg.norm(np.subtract(*np.percentile(points, [99, 1], axis=0))))
    if not SPANS_MM[0] < span < SPANS_MM[1]:
        unit = likely_unit(span / USUAL_SPAN_MM)
        remedy = f"They seem to be in {unit}: give --unit {unit}." if unit else "Check their unit."
        raise UvulaError(
            f"The points span {span:.3g} mm; a palate spans about 50. {remedy} "
            "In an articulograph's file, check that --channel is the probe's."
        )


def check_volume(volume: Volume, marks: Marks) -> None:
    spacing = spacing_mm(volume)
    if volume.voxels.ndim != 3 or min(volume.voxels.shape) < 3:
        raise UvulaError(f"The volume has {volume.voxels.shape} voxels; a palate needs a 3D stack.")
    if spacing.min() < VOXELS_MM[0] or spacing.max() > VOXELS_MM[1]:
        sides = "×".join(f"{side:.3g}" for side in spacing)
        raise UvulaError(f"The volume's voxels measure {sides} mm. Correct the unit in its header.")
    within = inside(volume, marks.points, margin_mm=3 * marks.sd_mm)
    if not within.all():
        names = ", ".join(np.array(list(marks.positions))[~within])
        flipped = inside(volume, marks.points * [-1, -1, 1]).all()
        raise UvulaError(
            f"Landmarks lie outside the volume: {names}. They must be in its RAS millimetres"
            + ("; these may be LPS, with x and y negated." if flipped else ", not in voxels.")
        )


def check_landmarks_met(marks: Marks, mesh: Mesh) -> None:
    gaps = closest(mesh, marks.points).distance
    allowed = 2.5 + 2 * max(marks.sd_mm, 1.0)
    worst = f"{list(marks.positions)[gaps.argmax()]} is {gaps.max():.1f} mm from the surface"
    if np.sum(gaps > allowed) > (len(gaps) > 4) or gaps.clip(max=allowed).mean() > 0.55 * allowed:
        raise UvulaError(
            f"The data and the landmarks disagree: {worst} that the data shows, and the landmarks "
            f"average {gaps.mean():.1f} mm. Check that both are in one frame."
        )
    if gaps.max() > allowed:
        warnings.warn(f"{worst}, so it counted for little.", UvulaWarning, stacklevel=2)


def sound(model: PalateModel, mesh: Mesh) -> Mesh:
    """The mesh without the small folds that an extreme shape can bring, if it is a palate."""
    pose = align(model.shape.mean, mesh.vertices)
    if not SIZES[0] < pose.scale < SIZES[1]:
        raise UvulaError(
            f"The best fit is {pose.scale:.2f} times a usual palate. Check the unit, and that the "
            "data is of a palate."
        )
    usual = Mesh(pose(model.shape.mean), mesh.faces)
    share = folded(mesh, usual).mean()
    if share > MOST_FOLDED or (share and folded(mesh := unfold(mesh, usual), usual).any()):
        raise UvulaError(
            "The best fit folds over itself, so it is no palate. Check each landmark's name and "
            "place, and that --landmark-sd-mm is not too small."
        )
    return mesh
