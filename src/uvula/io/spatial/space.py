"""Bringing 3D points into millimetres and RAS."""

from pathlib import Path

import numpy as np

from uvula.errors import UvulaError
from uvula.io.guard import MissingOptionError
from uvula.io.units import length_mm
from uvula.shape.arrays import Array

LPS_TO_RAS = np.array([-1.0, -1.0, 1.0])
_NAMES = {"m": "metres", "cm": "centimetres", "um": "micrometres"}


def in_millimetres(points: Array, path: Path, unit: str | None) -> Array:
    """Scaled from `unit`. With none, a size that no palate or head has is refused, not guessed."""
    if len(points) == 0 or not np.isfinite(points).all():
        raise UvulaError(f"{path} holds no points, or points that are not finite numbers.")
    if unit is not None:
        if (unit_mm := length_mm(unit)) is None:
            raise UvulaError(f"--unit must be m, cm, mm or um, not {unit!r}.")
        return points * unit_mm
    span = float(np.linalg.norm([np.ptp(axis) for axis in points.T]))
    likely = "m" if span < 0.6 else "cm" if span < 15 else "um" if span > 2000 else None
    if likely and span > 0:
        raise MissingOptionError(
            f"{path} spans {span:.4g} units, so it is probably in {_NAMES[likely]}. "
            f"Give --unit {likely}, or --unit mm if that size is right.",
            {"unit": likely},
        )
    return points
