"""Bringing 3D points into millimetres and RAS."""

from pathlib import Path

import numpy as np

from uvula.errors import UvulaError
from uvula.io.guard import MissingOptionError
from uvula.io.units import length_mm
from uvula.shape.arrays import Array

LPS_TO_RAS = np.array([-1.0, -1.0, 1.0])
"""Multiplies (x, y, z). ITK and DICOM count leftwards and backwards, and we count the other way."""
_NAMES = {"m": "metres", "cm": "centimetres", "um": "micrometres"}
_LARGEST_HEAD_M = 0.6
"""Points that span less than this are probably in metres. These three are round figures."""
_SMALLEST_PALATE_MM = 15
"""Points that span less than this are probably in centimetres."""
_LARGEST_SPAN_MM = 2000
"""Points that span more than this are probably in micrometres."""


def span_of(points: Array) -> float:
    """The diagonal of the box round the points."""
    return float(np.linalg.norm([np.ptp(axis) for axis in points.T]))


def in_millimetres(points: Array, path: Path, unit: str | None) -> Array:
    """Scaled from `unit`. With none, a size that no palate or head has is refused, not guessed."""
    if len(points) == 0 or not np.isfinite(points).all():
        raise UvulaError(f"{path} holds no points, or points that are not finite numbers.")
    if unit is not None:
        if (unit_mm := length_mm(unit)) is None:
            raise UvulaError(f"--unit must be m, cm, mm or um, not {unit!r}.")
        return points * unit_mm
    span = span_of(points)
    if likely := _likely_unit(span):
        raise MissingOptionError(
            f"{path} spans {span:.4g} units, so it is probably in {_NAMES[likely]}. "
            f"Give --unit {likely}, or --unit mm if that size is right.",
            {"unit": likely},
        )
    return points


def _likely_unit(span: float) -> str | None:
    """None if the points may well be in millimetres."""
    if span == 0:
        return None
    if span < _LARGEST_HEAD_M:
        return "m"
    if span < _SMALLEST_PALATE_MM:
        return "cm"
    return "um" if span > _LARGEST_SPAN_MM else None
