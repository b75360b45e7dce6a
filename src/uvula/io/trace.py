"""Probe traces from articulographs, and midlines."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from uvula.data.spatial import Points
from uvula.errors import UvulaError
from uvula.io.dialect import plain
from uvula.io.files import PathLike, existing
from uvula.io.guard import by_suffix, check_size, choose, reading
from uvula.io.space import in_millimetres
from uvula.io.text import TABLE_SUFFIXES, numbers, read_table
from uvula.shape.arrays import Array

TRACE_FORMATS = {".pos": "trace:_read_carstens", ".mat": "trace:_read_matlab"} | dict.fromkeys(
    TABLE_SUFFIXES, "trace:_read_table"
)
_UNITS = ("mm", "cm", "um", "µm", "m")
_COLUMNS = {
    "speaker": ("subject", "participant", "channel", "sensor"),
    **{f"ch1_{axis}": () for axis in "xyz"},
    **{f"{axis}{unit}": () for axis in "xyz" for unit in ("", *_UNITS)},
}
_CARSTENS_VALUES = 7
_AAA_FAN_LINES = 42


class _Channels(NamedTuple):
    """Each is (samples, 2 or 3), with NaN in its gaps."""

    points: dict[str, Array]
    unit: str | None = None


def read_trace(
    path: PathLike,
    *,
    unit: str | None = None,
    channel: str | int | None = None,
    variable: str | None = None,
) -> Points:
    """Open a probe trace (points, 3) or a midline (points, 2), without its gaps.

    `channel` picks the sensor, speaker or spline where a file holds several.
    """
    path = existing(path)
    with reading(path, "a trace"):
        found: _Channels = by_suffix(path, TRACE_FORMATS, "a trace")(path, variable)
        used = {name: kept for name, raw in found.points.items() if len(kept := _measured(raw))}
    spans = {name: f"spans {np.linalg.norm(np.ptp(p, axis=0)):.3g}" for name, p in used.items()}
    name = choose(path, "trace", "channel", spans, None if channel is None else str(channel))
    return Points(in_millimetres(used[name], path, unit or found.unit))


def _measured(points: Array) -> Array:
    """An articulograph writes zeros for a sensor that it has lost or never had."""
    kept = np.isfinite(points).all(axis=1) & (points.any(axis=1) | (points.shape[1] == 2))
    return np.asarray(points[kept], float)


def _sensors(values: Array) -> _Channels:
    return _Channels({str(k + 1): values[:, k, :3] for k in range(values.shape[1])}, "mm")


def _read_carstens(path: Path, _: str | None) -> _Channels:
    check_size(path, [path.stat().st_size])
    data, start, count = path.read_bytes(), 0, 12  # The AG500 writes no header.
    if data.startswith(b"AG50"):
        start = int(data.split(b"\n", 2)[1])
        count = int(re.findall(rb"NumberOfChannels=(\d+)", data[:start])[0])
    values = np.frombuffer(data, "<f4", offset=start).reshape(-1, count, _CARSTENS_VALUES)
    if (np.abs(values[..., :3]) > 1e5).any():
        raise ValueError("not positions")
    return _sensors(values)


def _read_matlab(path: Path, variable: str | None) -> _Channels:
    from uvula.io import matlab

    shapes = matlab.variables(path)
    usable = [name for name, shape in shapes.items() if not shape or _holds_points(shape)]
    content = matlab.load(path, choose(path, "trace variable", "variable", usable, variable))
    if not isinstance(content, np.ndarray):
        signals = {s["NAME"]: np.asarray(s["SIGNAL"]) for s in matlab.records(content, "NAME")}
        return _Channels({name: s[:, :3] for name, s in signals.items() if s.ndim == 2})
    if content.ndim == 2:
        return _Channels({"1": content if content.shape[1] <= 3 else content.T})
    if "indPalVT" in shapes:  # Whole vocal tracts, of which these points are the palate.
        content = content[:, matlab.load(path, "indPalVT").astype(int) - 1]
    return _Channels({str(number): points for number, points in enumerate(content, 1)})


def _holds_points(shape: tuple[int, ...]) -> bool:
    sides = sorted(shape) if len(shape) == 2 else shape[:0:-1]
    return len(sides) == 2 and sides[0] in (2, 3) and sides[1] > 3


def _read_table(path: Path, _: str | None) -> _Channels:
    table = read_table(path, _COLUMNS, text=("speaker",), may_be_bare=True)
    names = [plain(name) if isinstance(name, str) else "" for name in table]

    def points(places: "range | list[int]") -> Array:
        return np.column_stack([numbers(table.iloc[:, k], path, gaps=True) for k in places])

    sensors = {}
    for place, name in enumerate(names):
        if carstens := re.fullmatch(r"ch(\d+)x", name):
            sensors[carstens[1]] = points(range(place, place + 3))
        elif wave := re.fullmatch(r"sensor(\d+)id", name):
            sensors[wave[1]] = points(range(place + 2, place + 5))
    if sensors:
        return _Channels(sensors, "mm")
    axes = [k for k, name in enumerate(names) if name[:1] in "xyz" and name in map(plain, _COLUMNS)]
    if len(axes) in (2, 3) and len({names[k][0] for k in axes}) == len(axes):
        unit = names[axes[0]][1:] or None
        return _Channels(_by_speaker(table, points(sorted(axes, key=names.__getitem__))), unit)
    if not any(names):
        width = len(names)
        if width in (2, 3):
            return _Channels({"1": points(range(width))})
        if width % _CARSTENS_VALUES == 0 and all(kind.kind in "if" for kind in table.dtypes):
            return _sensors(points(range(width)).reshape(len(table), -1, _CARSTENS_VALUES))
        if width >= 2 * _AAA_FAN_LINES:  # One spline a row, after the columns that describe it.
            splines = points(range(width - 2 * _AAA_FAN_LINES, width)).reshape(len(table), -1, 2)
            return _Channels({str(number): spline for number, spline in enumerate(splines, 1)})
    raise UvulaError(
        f"{path} is not a trace that uvula knows. It needs two or three columns of numbers, "
        "or a header that names x and y, or x, y and z."
    )


def _by_speaker(table: pd.DataFrame, points: Array) -> dict[str, Array]:
    if "speaker" not in table:
        return {"1": points}
    return {name: points[rows] for name, rows in table.groupby("speaker").indices.items()}
