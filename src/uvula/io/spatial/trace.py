"""Probe traces from articulographs, and midlines."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from uvula.data.spatial import Points
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing
from uvula.io.guard import by_suffix, check_size, choose, reading
from uvula.io.spatial.axes import axis_spellings, find_axes
from uvula.io.spatial.space import in_millimetres
from uvula.io.tables.dialect import plain
from uvula.io.text import TABLE_SUFFIXES, numbers, read_table
from uvula.shape.arrays import Array

TRACE_FORMATS = {
    ".pos": "spatial.trace:_read_carstens",
    ".mat": "spatial.trace:_read_matlab",
} | dict.fromkeys(TABLE_SUFFIXES, "spatial.trace:_read_table")
_COLUMNS = {
    "speaker": ("subject", "participant", "channel", "sensor"),
    **{f"ch1_{axis}": () for axis in "xyz"},
    **axis_spellings("xyz"),
}
_NOT_AN_AXIS = re.compile(r"(t|time|timestamp|frame|sample|point|index|id|n|no|speaker)?(m?s)?")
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

    file = matlab.MatFile(path)
    shapes = file.shapes
    usable = [name for name, shape in shapes.items() if not shape or _holds_points(shape)]
    content = file.load(choose(path, "trace variable", "variable", usable, variable))
    if isinstance(content, dict) and "SIGNAL" not in content:
        raise UvulaError(
            f"{path} holds a struct that is not MVIEW's. Save its array as a variable of its own."
        )
    if not isinstance(content, np.ndarray):
        signals = {s["NAME"]: np.asarray(s["SIGNAL"]) for s in matlab.records(content, "NAME")}
        return _Channels({name: s[:, :3] for name, s in signals.items() if s.ndim == 2})
    if content.ndim == 2:
        return _Channels({"1": content if content.shape[1] <= 3 else content.T})
    if "indPalVT" in shapes:  # Whole vocal tracts, of which these points are the palate.
        content = content[:, file.load("indPalVT").astype(int) - 1]
    return _Channels({str(number): points for number, points in enumerate(content, 1)})


def _holds_points(shape: tuple[int, ...]) -> bool:
    sides = sorted(shape) if len(shape) == 2 else shape[:0:-1]
    return len(sides) == 2 and sides[0] in (2, 3) and sides[1] > 3


def _read_table(path: Path, _: str | None) -> _Channels:
    table = read_table(path, _COLUMNS, text=("speaker",), may_be_bare=True)
    names = [plain(name) if isinstance(name, str) else "" for name in table]
    sensors = {}
    for place, name in enumerate(names):
        if carstens := re.fullmatch(r"ch(\d+)x", name):
            sensors[carstens[1]] = _points(path, table, range(place, place + 3))
        elif wave := re.fullmatch(r"sensor(\d+)id", name):
            sensors[wave[1]] = _points(path, table, range(place + 2, place + 5))
    if sensors:
        return _Channels(sensors, "mm")
    places, unit = find_axes(table, "xyz")
    if not places:
        places = [place for place, name in enumerate(names) if not _NOT_AN_AXIS.fullmatch(name)]
    if len(places) in (2, 3):
        return _Channels(_by_speaker(table, _points(path, table, places)), unit)
    return _by_width(path, table)


def _by_width(path: Path, table: pd.DataFrame) -> _Channels:
    """A table whose header, if it has one, names no coordinates."""
    count, width = table.shape
    if width == 3 and any(np.array_equal(table.iloc[:, 0], range(k, k + count)) for k in (0, 1)):
        raise UvulaError(
            f"{path} starts each row with what may be its number, or its x. "
            "Add a first line that names the columns: point, x, y or else x, y, z."
        )
    if width in (2, 3):
        return _Channels({"1": _points(path, table, range(width))})
    if width % _CARSTENS_VALUES == 0 and all(kind.kind in "if" for kind in table.dtypes):
        return _sensors(_points(path, table, range(width)).reshape(count, -1, _CARSTENS_VALUES))
    if width >= 2 * _AAA_FAN_LINES:  # One spline a row, after the columns that describe it.
        splines = _points(path, table, range(width - 2 * _AAA_FAN_LINES, width))
        return _Channels({str(k): spline.reshape(-1, 2) for k, spline in enumerate(splines, 1)})
    raise UvulaError(
        f"{path} is not a trace that uvula knows. It needs two or three columns of numbers, "
        "or a header that names x and y, or x, y and z."
    )


def _points(path: Path, table: pd.DataFrame, places: Iterable[int]) -> Array:
    return np.column_stack([numbers(table.iloc[:, place], path, gaps=True) for place in places])


def _by_speaker(table: pd.DataFrame, points: Array) -> dict[str, Array]:
    if "speaker" not in table:
        return {"1": points}
    return {name: points[rows] for name, rows in table.groupby("speaker").indices.items()}
