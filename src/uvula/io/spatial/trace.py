"""Probe traces from articulographs, and midlines."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from uvula.data.names import letters_and_digits
from uvula.data.spatial import Points
from uvula.errors import UvulaError
from uvula.io import matlab
from uvula.io.guard import choose, read_bytes
from uvula.io.spatial.axes import axis_spellings, coordinates, find_axes, split_unit
from uvula.io.tables import results
from uvula.io.tables.read import number_columns, numbers, read_table
from uvula.io.units import duration_s, required_mm
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "speaker": ("subject", "participant", "channel", "sensor"),
    **{f"ch1_{axis}": () for axis in "xyz"},
    **axis_spellings("xyz"),
}
_NOT_AN_AXIS = re.compile(r"(t|time|timestamp|frame|sample|point|index|id|n|no|speaker)?(m?s)?")
"""Headings, as `letters_and_digits` spells them, of columns that only count or time the rows."""
_TIME = re.compile(r"(?:audiotime|timestamp|time|t)(?:in)?(.*)")
"""The heading of a time. Its group is the unit."""
_AG500_RATE_HZ = 200
"""A Carstens AG500 always has this rate and this many channels, and writes no header."""
_AG500_CHANNELS = 12
_CARSTENS_VALUES = 7
"""For each channel and sample. The first three are x, y and z."""
_FARTHEST_MM = 1e5
"""A `.pos` file with larger numbers holds something else than positions."""
_AAA_FAN_LINES = 42
"""Articulate Assistant Advanced exports a spline as one point on each of these."""


class Channels(NamedTuple):
    """The sensors, speakers or splines of one file."""

    points: dict[str, Array]
    """By name, (samples, 2 or 3), with NaN in the gaps."""
    unit: str | None = None
    """None if the file does not say."""
    plane: str = "xy"
    """The axes of two columns."""
    time_s: Mapping[str, Array] = MappingProxyType({})
    """Of each sample, for the channels whose file says."""
    tiers: Mapping[str, Any] = MappingProxyType({})
    """MVIEW's words and phones, as MATLAB stores them."""


def is_measured(points: Array) -> Array:
    """An articulograph writes zeros for a sensor that it has lost or never had."""
    is_finite = np.isfinite(points).all(axis=1)
    is_midline = points.shape[1] == 2  # Which may well pass through (0, 0).
    return np.asarray(is_finite if is_midline else is_finite & points.any(axis=1))


def _timed(found: Channels, time_s: Array | None) -> Channels:
    return found if time_s is None else found._replace(time_s=dict.fromkeys(found.points, time_s))


def _sensors(values: Array) -> Channels:
    """From Carstens's (samples, channels, values). Channels count from 1."""
    return Channels({str(k + 1): values[:, k, :3] for k in range(values.shape[1])}, "mm")


def read_carstens(path: Path) -> Channels:
    data = read_bytes(path)
    start, count, rates = 0, _AG500_CHANNELS, [_AG500_RATE_HZ]
    if data.startswith(b"AG50"):
        start = int(data.split(b"\n", 2)[1])  # The header's second line is its length.
        count = int(re.findall(rb"NumberOfChannels=(\d+)", data[:start])[0])
        rates = re.findall(rb"SamplingFrequencyHz=([\d.]+)", data[:start])
    values = np.frombuffer(data, "<f4", offset=start).reshape(-1, count, _CARSTENS_VALUES)
    if (np.abs(values[..., :3]) > _FARTHEST_MM).any():
        raise ValueError("not positions")
    found = _sensors(values)
    return _timed(found, np.arange(len(values)) / float(rates[0])) if rates else found


def read_matlab(path: Path, variable: str | None = None) -> Channels:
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
    if content.ndim == 2:  # Points in rows, or in columns.
        return Channels({"1": content if content.shape[1] <= 3 else content.T})
    if "indPalVT" in shapes:  # Whole vocal tracts, of which these points are the palate.
        content = content[:, file.load("indPalVT").astype(int) - 1]
    return Channels({str(number): points for number, points in enumerate(content, 1)})


def _mview(records: list[dict[str, Any]]) -> Channels:
    sensors = {s["NAME"]: s for s in records if np.ndim(s["SIGNAL"]) == 2}  # Sound has one axis.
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
    """Whether this is (points, axes), (axes, points) or (speakers, points, axes)."""
    if len(shape) == 2:
        n_axes, n_points = sorted(shape)
    elif len(shape) == 3:
        _, n_points, n_axes = shape
    else:
        return False
    return n_axes in (2, 3) and n_points > 3


def read_csv(path: Path) -> Channels:
    """A table of several sensors side by side, or of one set of coordinates."""
    table = read_table(path, _COLUMNS, text=("speaker",), may_lack_header=True)
    names = [letters_and_digits(name) if isinstance(name, str) else "" for name in table]
    times = {k: unit_s for k, name in enumerate(names) if (unit_s := _time_unit_s(name))}
    time_s = _times(path, table, times)
    places, letters = find_axes(table, "xyz")
    sensors = _wave_sensors(path, table, names) or ({} if places else _named_sensors(path, table))
    if sensors:
        found = {name: coordinates(path, table, columns) for name, columns in sensors.items()}
        in_mm = {k: points * required_mm(unit or "mm", path) for k, (points, unit) in found.items()}
        # Numbered sensors come straight from an articulograph, which counts in millimetres.
        is_known = all(unit or name.isdigit() for name, (_, unit) in found.items())
        return _timed(Channels(in_mm, "mm" if is_known else None), time_s)
    if not places:  # No heading names an axis, so any other column of numbers is one.
        places = [
            k for k, name in enumerate(names) if not (k in times or _NOT_AN_AXIS.fullmatch(name))
        ]
    if len(places) not in (2, 3):
        return _by_width(path, table)
    points, unit = coordinates(path, table, places)
    if len(points) and (is_empty := np.isnan(points).all(axis=0)).any():
        column = table.columns[places[is_empty.argmax()]]
        raise UvulaError(f"{path}: column {column} holds no numbers. Fill it, or remove it.")
    times_s = {} if time_s is None else _by_speaker(table, time_s)
    return Channels(_by_speaker(table, points), unit, (letters or "xy")[:2], times_s)


def write_csv(trace: Points, path: Path) -> None:
    import pandas as pd

    axes = "xyz" if trace.points.shape[1] == 3 else trace.plane
    results.write_csv(pd.DataFrame(trace.points, columns=[f"{k}_mm" for k in axes]), path)


def _wave_sensors(path: Path, table: pd.DataFrame, names: list[str]) -> dict[str, list[int]]:
    """NDI Wave heads every sensor's columns X, Y and Z, so only their places tell whose."""
    ids = {
        k: found[1]
        for k, name in enumerate(names)
        if (found := re.fullmatch(r"sensor(\d+)id", name))
    }
    # pandas and R number a heading that repeats, as X.1 and X.2.
    unnumbered = [
        letters_and_digits(split_unit(re.sub(r"\.\d+$", "", str(heading)))[0]) for heading in table
    ]
    axes = [[place for place, name in enumerate(unnumbered) if name == axis] for axis in "xyz"]
    if not ids or not all(axes):
        return {}
    blocks = list(zip(ids, *axes, strict=False))
    is_even = all(len(places) == len(ids) for places in axes)
    if not is_even or any(max(one) > min(other) for one, other in pairwise(blocks)):
        raise UvulaError(
            f"{path} mixes the columns of its sensors, which all have the same names. "
            "Keep each sensor's Id, X, Y and Z together."
        )
    return {ids[place]: columns for place, *columns in blocks}


def _named_sensors(path: Path, table: pd.DataFrame) -> dict[str, list[int]]:
    """Columns such as TT_x, TT_y and TT_z. Carstens's Ch3_X is of the sensor 3."""
    headings = [split_unit(heading)[0] for heading in table]
    names = [letters_and_digits(heading) for heading in headings]
    sensors = {}
    incomplete = []
    for found in filter(None, (re.fullmatch(r"(?i)(.+?)[\W_]*x", k) for k in headings)):
        wanted = [letters_and_digits(found[1]) + axis for axis in "xyz"]
        if set(wanted) <= set(names):
            sensors[re.sub(r"(?i)^ch\W*(?=\d+$)", "", found[1])] = list(map(names.index, wanted))
        elif sum(name in names for name in wanted) == 2:
            incomplete.append(found[1])
    if sensors and incomplete:  # Two such columns alone are a midline.
        raise UvulaError(f"{path} needs columns of x, y and z for the sensor {incomplete[0]}.")
    return dict(sorted(sensors.items(), key=lambda item: int(item[0]) if item[0].isdigit() else 0))


def _time_unit_s(name: str) -> float | None:
    """None unless the heading is that of a time. One without a unit is in seconds."""
    found = _TIME.fullmatch(name)
    return duration_s(found[1] or "s") if found else None


def _times(path: Path, table: pd.DataFrame, units_s: dict[int, float]) -> Array | None:
    """The first column of times that holds numbers, in seconds; NaN if none of them does."""
    for place, unit_s in units_s.items():
        with suppress(UvulaError):  # A trace may carry the time of day.
            return numbers(table.iloc[:, place], path, gaps=True) * unit_s
    return np.full(len(table), np.nan) if units_s else None


def _by_width(path: Path, table: pd.DataFrame) -> Channels:
    """A table whose header, if it has one, names no coordinates."""
    count, width = table.shape
    row_numbers = range(count), range(1, count + 1)
    if width == 3 and any(np.array_equal(table.iloc[:, 0], each) for each in row_numbers):
        raise UvulaError(
            f"{path} starts each row with what may be its number, or its x. "
            "Add a first line that names the columns: point, x, y or else x, y, z."
        )
    if width in (2, 3):
        return Channels({"1": number_columns(table, range(width), path)})
    if width % _CARSTENS_VALUES == 0 and all(kind.kind in "if" for kind in table.dtypes):
        values = number_columns(table, range(width), path)
        return _sensors(values.reshape(count, -1, _CARSTENS_VALUES))
    if width >= 2 * _AAA_FAN_LINES:  # One spline a row, after the columns that describe it.
        splines = number_columns(table, range(width - 2 * _AAA_FAN_LINES, width), path)
        return Channels({str(k): spline.reshape(-1, 2) for k, spline in enumerate(splines, 1)})
    raise UvulaError(
        f"{path} is not a trace that uvula knows. It needs two or three columns of numbers, "
        "or a header that names x and y, or x, y and z."
    )


def _by_speaker(table: pd.DataFrame, points: Array) -> dict[str, Array]:
    if "speaker" not in table:
        return {"1": points}
    return {name: points[rows] for name, rows in table.groupby("speaker").indices.items()}
