"""The two forms of result table: a row per frame, and a row per frame and point or grid line."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from uvula.data.tracks import flag_names
from uvula.shape.arrays import Array


def frame_table(tracks: xr.Dataset, columns: Mapping[str, Array]) -> pd.DataFrame:
    """A row per frame, in the form that `measure_intervals`, `gestures` and the figures take."""
    first = {"frame": tracks.frame.values, "time_s": tracks.time_s.values}
    last = {"quality": tracks.quality.values, "flag": flag_names(tracks.flag.values)}
    table = pd.DataFrame({**first, **columns, **last})
    table.attrs["audio_start_s"] = float(tracks.attrs.get("audio_start_s", 0.0))
    return table


def long_table(measured: xr.Dataset) -> pd.DataFrame:
    """A profile or contours with one row per frame and item, which is a line or a point."""
    frames = pd.DataFrame({name: measured[name].values for name in ("frame", "time_s")})
    values = {name: array.values for name, array in variables_per_item(measured).items()}
    return repeated_per_item(measured, frames, values, flag_names(measured.flag.values))


def variables_per_item(measured: xr.Dataset) -> dict[str, xr.DataArray]:
    """Those with a value for each frame and item."""
    found = measured.data_vars.items()
    return {
        str(name): array for name, array in found if array.ndim == 2 and array.dims[0] == "frame"
    }


def repeated_per_item(
    measured: xr.Dataset, rows: pd.DataFrame, values: Mapping[str, Array], flags: Array
) -> pd.DataFrame:
    """Each row once for every item, with the item's names and its `values` (rows, items)."""
    row, item = np.indices(next(iter(values.values())).shape).reshape(2, -1)
    columns: dict[str, Any] = {name: rows[name].array.take(row) for name in rows.columns}
    for name in ("contour", "articulator", "point", "line"):
        if name in measured.coords:
            array = measured[name].values
            columns[name] = array[item] if array.dtype.kind == "i" else pd.Categorical(array)[item]
    columns |= {name: array.ravel() for name, array in values.items()}
    return pd.DataFrame(columns | {"flag": pd.array(flags, "str").take(row)}, copy=False)
