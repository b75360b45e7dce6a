"""Input that is refused before any fit. `verdict.py` judges the finished one."""

import numpy as np

from uvula.data.spatial import Volume
from uvula.errors import UvulaError
from uvula.palate.landmarks import Marks, likely_unit
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.voxels import inside, spacing_mm
from uvula.shape.arrays import Array

USUAL_SPAN_MM = 50.0
SPANS_MM = (15.0, 1000.0)
VOXELS_MM = (0.02, 12.0)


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


def check_volume(volume: Volume) -> None:
    spacing = spacing_mm(volume)
    if volume.voxels.ndim != 3 or min(volume.voxels.shape) < 3:
        raise UvulaError(f"The volume has {volume.voxels.shape} voxels; a palate needs a 3D stack.")
    if spacing.min() < VOXELS_MM[0] or spacing.max() > VOXELS_MM[1]:
        sides = "×".join(f"{side:.3g}" for side in spacing)
        raise UvulaError(f"The volume's voxels measure {sides} mm. Correct the unit in its header.")


def check_within(volume: Volume, marks: Marks) -> None:
    within = inside(volume, marks.points, margin_mm=3 * marks.sd_mm)
    if not within.all():
        names = ", ".join(np.array(list(marks.positions))[~within])
        flipped = inside(volume, marks.points * [-1, -1, 1]).all()
        cause = f"Landmarks lie outside the volume: {names}. They must be in its RAS millimetres"
        cause += "; these may be LPS, with x and y negated." if flipped else ", not in voxels."
        raise NoFitError(cause, Remedy.FRAME)
