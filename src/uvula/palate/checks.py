"""Input that is refused before any fit. `verdict.py` judges the finished one."""

import numpy as np

from uvula.data.spatial import Volume
from uvula.errors import UvulaError
from uvula.palate.landmarks import LandmarkEvidence, likely_unit
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.voxels import MIN_SLICES, inside, spacing_mm
from uvula.shape.arrays import Array

USUAL_SPAN_MM = 50.0
"""The diagonal of the box round an average palate."""
MIN_POINTS = 5

# Generous limits, which only a wrong unit or a wrong file should pass.
MIN_SPAN_MM = 15.0
MAX_SPAN_MM = 1000.0
FINEST_VOXEL_MM = 0.02
COARSEST_VOXEL_MM = 12.0
OUTSIDE_SD = 3
"""A landmark may lie this many SD outside a volume."""
LPS_TO_RAS = np.array([-1, -1, 1])


def check_points(points: Array) -> None:
    """Refuse a scan's vertices, a cloud or a trace that cannot hold a palate in millimetres."""
    if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < MIN_POINTS:
        raise UvulaError(f"A palate needs five or more points in 2D or 3D; found {points.shape}.")
    if not np.isfinite(points).all():
        raise UvulaError("Some points are not numbers. Leave them out.")
    low, high = np.percentile(points, [1, 99], axis=0)
    span = float(np.linalg.norm(high - low))
    if not MIN_SPAN_MM < span < MAX_SPAN_MM:
        unit = likely_unit(span / USUAL_SPAN_MM)
        remedy = f"They seem to be in {unit}: give --unit {unit}." if unit else "Check their unit."
        raise UvulaError(
            f"The points span {span:.3g} mm; a palate spans about {USUAL_SPAN_MM:g}. {remedy} "
            "In an articulograph's file, check that --channel is the probe's."
        )


def check_volume(volume: Volume) -> None:
    spacing = spacing_mm(volume)
    if volume.voxels.ndim != 3 or min(volume.voxels.shape) < MIN_SLICES:
        raise UvulaError(f"The volume has {volume.voxels.shape} voxels; a palate needs a 3D stack.")
    if spacing.min() < FINEST_VOXEL_MM or spacing.max() > COARSEST_VOXEL_MM:
        sides = "×".join(f"{side:.3g}" for side in spacing)
        raise UvulaError(f"The volume's voxels measure {sides} mm. Correct the unit in its header.")


def check_within(volume: Volume, landmarks: LandmarkEvidence) -> None:
    is_within = inside(volume, landmarks.points, margin_mm=OUTSIDE_SD * landmarks.sd_mm)
    if is_within.all():
        return
    names = ", ".join(np.array(list(landmarks.positions))[~is_within])
    cause = f"Landmarks lie outside the volume: {names}. They must be in its RAS millimetres"
    if inside(volume, landmarks.points * LPS_TO_RAS).all():
        raise NoFitError(f"{cause}; these may be LPS, with x and y negated.", Remedy.FRAME)
    raise NoFitError(f"{cause}, not in voxels.", Remedy.FRAME)
