"""Probe traces from articulographs, and midlines."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from uvula.data.spatial import Points
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing
from uvula.io.guard import by_suffix, check_size, choose, reading
from uvula.io.spatial.axes import axis_spellings, find_axes
from uvula.io.spatial.space import in_millimetres
from uvula.io.tables.cells import plain
from uvula.io.tables.read import TABLE_SUFFIXES, numbers, read_table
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
_TIME = re.compile(r"(?:t|time|audiotime|timestamp)(s|sec|seconds|ms)?")
_NAMED_AXIS = re.compile(r"(.+?)[\W_]*x(?:[\W_]+mm\W*)?", re.IGNORECASE)
_AG500_RATE_HZ = 200
_CARSTENS_VALUES = 7
_AAA_FAN_LINES = 42


class Channels(NamedTuple):
    """Each is (samples, 2 or 3), with NaN in its gaps."""

    points: dict[str, Array]
    unit: str | None = None
    plane: str = "xy"
    """The axes of two columns."""
    time_s: Mapping[str, Array] = MappingProxyType({})
    """Of each sample, for the channels whose file says."""
    tiers: Mapping[str, Any] = MappingProxyType({})
    """MVIEW's words and phones, as MATLAB stores them."""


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
    found = read_channels(path, variable)
    used = {name: kept for name, raw in found.points.items() if len(kept := raw[is_measured(raw)])}
    spans = {name: f"spans {np.linalg.norm(np.ptp(p, axis=0)):.3g}" for name, p in used.items()}
    name = choose(path, "trace", "channel", spans, None if channel is None else str(channel))
    return Points(in_millimetres(used[name], path, unit or found.unit), found.plane)


def read_channels(path: Path, variable: str | None) -> Channels:
    """Every sensor, speaker or spline of a file, in the file's own unit."""
    with reading(path, "a trace"):
        found: Channels = by_suffix(path, TRACE_FORMATS, "a trace")(path, variable)
    return found._replace(points={name: np.asarray(p, float) for name, p in found.points.items()})


def is_measured(points: Array) -> Array:
    """An articulograph writes zeros for a sensor that it has lost or never had."""
    kept: Array = np.isfinite(points).all(axis=1) & (points.any(axis=1) | (points.shape[1] == 2))
    return kept


def _timed(found: Channels, time_s: Array | None) -> Channels:
    return found if time_s is None else found._replace(time_s=dict.fromkeys(found.points, time_s))


def _sensors(values: Array) -> Channels:
    return Channels({str(k + 1): values[:, k, :3] for k in range(values.shape[1])}, "mm")


def _read_carstens(path: Path, _: str | None) -> Channels:
    check_size(path, [path.stat().st_size])
    data, start, count = path.read_bytes(), 0, 12  # The AG500 writes no header.
    rates = [_AG500_RATE_HZ]
    if data.startswith(b"AG50"):
        start = int(data.split(b"\n", 2)[1])
        count = int(re.findall(rb"NumberOfChannels=(\d+)", data[:start])[0])
        rates = re.findall(rb"SamplingFrequencyHz=([\d.]+)", data[:start])
    values = np.frombuffer(data, "<f4", offset=start).reshape(-1, count, _CARSTENS_VALUES)
    if (np.abs(values[..., :3]) > 1e5).any():
        raise ValueError("not positions")
    found = _sensors(values)
    return _timed(found, np.arange(len(values)) / float(rates[0])) if rates else found


def _read_matlab(path: Path, variable: str | None) -> Channels:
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
        return _mview(matlab.records(content, "NAME"))
    if content.ndim == 2:
        return Channels({"1": content if content.shape[1] <= 3 else content.T})
    if "indPalVT" in shapes:  # Whole vocal tracts, of which these points are the palate.
        content = content[:, file.load("indPalVT").astype(int) - 1]
    return Channels({str(number): points for number, points in enumerate(content, 1)})


def _mview(records: list[dict[str, Any]]) -> Channels:
    sensors = {s["NAME"]: s for s in records if np.ndim(s["SIGNAL"]) == 2}
    return Channels(
        {name: np.asarray(s["SIGNAL"])[:, :3] for name, s in sensors.items()},
        time_s={
            name: np.arange(len(s["SIGNAL"])) / s["SRATE"]
            for name, s in sensors.items()
            if np.size(s.get("SRATE", ())) == 1
        },
        tiers={name: records[0][name] for name in ("WORDS", "PHONES") if name in records[0]},
    )


def _holds_points(shape: tuple[int, ...]) -> bool:
    sides = sorted(shape) if len(shape) == 2 else shape[:0:-1]
    return len(sides) == 2 and sides[0] in (2, 3) and sides[1] > 3


def _read_table(path: Path, _: str | None) -> Channels:
    table = read_table(path, _COLUMNS, text=("speaker",), may_be_bare=True)
    names = [plain(name) if isinstance(name, str) else "" for name in table]
    sensors = {}
    for place, name in enumerate(names):
        if carstens := re.fullmatch(r"ch(\d+)x", name):
            sensors[carstens[1]] = _points(path, table, range(place, place + 3))
        elif wave := re.fullmatch(r"sensor(\d+)id", name):
            sensors[wave[1]] = _points(path, table, range(place + 2, place + 5))
    time_s = _times(path, table, names)
    if sensors:
        return _timed(Channels(sensors, "mm"), time_s)
    places, unit, letters = find_axes(table, "xyz")
    if not places and (sensors := _named_sensors(path, table, names)):
        return _timed(Channels(sensors), time_s)
    if not places:
        places = [place for place, name in enumerate(names) if not _NOT_AN_AXIS.fullmatch(name)]
    if len(places) not in (2, 3):
        return _by_width(path, table)
    points, plane = _by_speaker(table, _points(path, table, places)), (letters or "xy")[:2]
    return Channels(points, unit, plane, {} if time_s is None else _by_speaker(table, time_s))


def _named_sensors(path: Path, table: pd.DataFrame, names: list[str]) -> dict[str, Array]:
    """Columns such as TT_x, TT_y and TT_z."""
    sensors = {}
    for found in filter(None, (_NAMED_AXIS.fullmatch(str(heading)) for heading in table)):
        stems = [name.removesuffix("mm") for name in names]
        wanted = [plain(found[1]) + axis for axis in "xyz"]
        if set(wanted) <= set(stems):
            sensors[found[1]] = _points(path, table, map(stems.index, wanted))
    return sensors


def _times(path: Path, table: pd.DataFrame, names: list[str]) -> Array | None:
    """The column of times, in seconds, if there is one and it holds numbers."""
    for place, name in enumerate(names):
        if found := _TIME.fullmatch(name):
            with suppress(UvulaError):  # A trace may carry the time of day.
                return _points(path, table, [place])[:, 0] / (1000 if found[1] == "ms" else 1)
    return None


def _by_width(path: Path, table: pd.DataFrame) -> Channels:
    """A table whose header, if it has one, names no coordinates."""
    count, width = table.shape
    if width == 3 and any(np.array_equal(table.iloc[:, 0], range(k, k + count)) for k in (0, 1)):
        raise UvulaError(
            f"{path} starts each row with what may be its number, or its x. "
            "Add a first line that names the columns: point, x, y or else x, y, z."
        )
    if width in (2, 3):
        return Channels({"1": _points(path, table, range(width))})
    if width % _CARSTENS_VALUES == 0 and all(kind.kind in "if" for kind in table.dtypes):
        return _sensors(_points(path, table, range(width)).reshape(count, -1, _CARSTENS_VALUES))
    if width >= 2 * _AAA_FAN_LINES:  # One spline a row, after the columns that describe it.
        splines = _points(path, table, range(width - 2 * _AAA_FAN_LINES, width))
        return Channels({str(k): spline.reshape(-1, 2) for k, spline in enumerate(splines, 1)})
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
