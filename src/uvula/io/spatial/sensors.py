"""An articulograph's recording of speech: every sensor, with the time of each sample."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from uvula.data.spatial import Points, Sensors
from uvula.data.textgrid import Interval, TextGrid, Tier
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing
from uvula.io.guard import MissingOptionError, reading
from uvula.io.matlab import records
from uvula.io.spatial.read import read_channels
from uvula.io.spatial.space import in_millimetres
from uvula.io.spatial.trace import is_measured
from uvula.shape.arrays import Array

USUAL_RATE_HZ = 250
"""Of a Carstens AG501, as an example in a message."""


def read_sensors(
    path: PathLike,
    *,
    unit: str | None = None,
    rate_hz: float | None = None,
    variable: str | None = None,
) -> Sensors:
    """Open an EMA recording: Carstens, NDI Wave, MVIEW or a table.

    Parameters
    ----------
    path
        A table has a column of times, and either columns such as TT_x, TT_y and TT_z, or the
        columns sensor, x, y and z. With only two axes, the sensors are at 0 on the third.
    unit
        m, cm, mm or um, where the file is not in millimetres and does not say so.
    rate_hz
        Samples per second, where the file lacks its times or has them wrong.
    variable
        Which MATLAB variable, where the file holds several.

    Returns
    -------
    Sensors
        For each sensor that was measured at least once, `positions_mm[name]` (samples, 3) in the
        file's own coordinates, with NaN where it was lost, and `time_s[name]` (samples,).

    Examples
    --------
    >>> sensors = uvula.read_sensors("demo/palate/sensors.csv")
    >>> {positions.shape[1] for positions in sensors.positions_mm.values()}
    {3}
    """
    path = existing(path)
    if rate_hz is not None and not 0 < rate_hz < np.inf:
        raise UvulaError(f"--rate-hz must be a positive number, not {rate_hz}.")
    found = read_channels(path, variable)
    measured = {name: is_measured(points) for name, points in found.points.items()}
    measured = {name: kept for name, kept in measured.items() if kept.any()}
    if not measured:
        raise UvulaError(f"{path} holds no sensor that was measured.")
    positions = {k: Points(found.points[k], found.plane).in_space() for k in measured}
    # The sensors' extent together tells the unit. One alone may hardly move.
    every = np.concatenate([positions[name][kept] for name, kept in measured.items()])
    corners = np.array([every.min(0), every.max(0)])
    unit_mm = (
        np.abs(in_millimetres(corners, path, unit or found.unit)).max() / np.abs(corners).max()
    )
    return Sensors(
        {
            k: np.where(kept[:, None], unit_mm * positions[k], np.nan)
            for k, kept in measured.items()
        },
        {k: _time_s(path, found.time_s.get(k), len(v), rate_hz) for k, v in measured.items()},
        _textgrid(path, found.tiers),
    )


def _time_s(path: Path, stored: Array | None, count: int, rate_hz: float | None) -> Array:
    if rate_hz is not None:
        return np.arange(count) / rate_hz
    if stored is None:
        raise MissingOptionError(
            f"{path} does not say when its samples were taken. Give --rate-hz, or add a column "
            "named time, in seconds.",
            {"rate_hz": USUAL_RATE_HZ},
        )
    if not (np.isfinite(stored).all() and (np.diff(stored) > 0).all()):
        raise UvulaError(
            f"{path} has times that are missing, are not numbers, or do not rise. "
            "Keep one recording in a file, or give --rate-hz."
        )
    return stored


def _textgrid(path: Path, stored: Mapping[str, Any]) -> TextGrid | None:
    """MVIEW keeps each interval's LABEL with its OFFS, the start and the end in seconds."""
    with reading(path, "an MVIEW file"):
        tiers = [
            Tier(name.lower(), tuple(map(_interval, rows)))
            for name, structs in stored.items()
            if (rows := records(structs, "LABEL"))
        ]
    ends = [tier.intervals[-1].end_s for tier in tiers]
    return TextGrid(tuple(tiers), 0.0, max(ends)) if tiers else None


def _interval(record: Mapping[str, Any]) -> Interval:
    start_s, end_s = map(float, record["OFFS"])
    # MATLAB stores an empty label as an empty array.
    return Interval(start_s, end_s, record["LABEL"] if isinstance(record["LABEL"], str) else "")
