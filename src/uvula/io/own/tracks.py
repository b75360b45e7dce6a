"""Tracks as netCDF, as a tidy CSV, or as a MATLAB struct."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uvula.data.names import letters_and_digits
from uvula.data.tracks import (
    FORMAT_VERSION,
    PER_FRAME,
    PER_FRAME_AND_POINT,
    PER_POINT,
    Flag,
    as_flags,
    image_shape_of,
    is_inside,
    shapes_of,
    tracks_from_arrays,
)
from uvula.errors import UvulaError
from uvula.io import matlab
from uvula.io.files import PathLike, existing
from uvula.io.guard import check_size, check_version
from uvula.io.own.tidy import read_points
from uvula.io.protect import check_not_labels
from uvula.io.tables.read import MAX_TABLE_BYTES
from uvula.io.tables.results import write_csv_parts
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_CHUNK_ROWS = 2**18
"""How many rows of a CSV are built at a time, which bounds the memory."""
_DECIMALS = 4
"""In a CSV, of positions in pixels and of qualities."""
_TIME_DECIMALS = 6
"""In a CSV, times are to the microsecond."""


def read_tracks(path: PathLike) -> xr.Dataset:
    """Open tracks from `.nc`, `.csv` or `.mat`."""
    from uvula.io import formats

    path = existing(path)
    tracks: xr.Dataset = formats.read(path, "tracks")
    check_version(path, tracks.attrs.get("format_version", 1), FORMAT_VERSION)
    tracks.attrs["format_version"] = FORMAT_VERSION
    # Version 1 has no `point_quality`. All that we know is which points lie outside the picture.
    if "point_quality" not in tracks or tracks.point_quality.isnull().all():
        inside = is_inside(shapes_of(tracks), image_shape_of(tracks))
        tracks["point_quality"] = tracks.x_px.dims, inside.astype(np.float32)
    return tracks.assign(flag=("frame", as_flags(tracks.flag.values)))


def check_tracks_output(path: PathLike) -> None:
    """Refuse, before any work, a name that `write_tracks` would refuse."""
    from uvula.io import formats

    formats.writer(Path(path), "tracks")
    check_not_labels(path)


def write_tracks(tracks: xr.Dataset, path: PathLike) -> None:
    """Save tracks. Earlier tracks under that name are replaced; labels never are.

    Parameters
    ----------
    tracks
        From `track` or `read_tracks`.
    path
        Its suffix picks the format: `.nc` (netCDF, the smallest and quickest), `.csv` (one row for
        each frame and point) or `.mat` (MATLAB).

    Examples
    --------
    >>> tracks = uvula.read_tracks("demo/tracks.nc")
    >>> uvula.write_tracks(tracks, "tracks.csv")
    """
    from uvula.io import formats

    check_tracks_output(path)
    formats.write(tracks, Path(path), "tracks")


def read_netcdf(path: Path) -> xr.Dataset:
    import h5py
    import xarray as xr

    with h5py.File(path) as file:
        if not {*PER_FRAME, *PER_POINT, "x_px", "y_px", "sd_px"} <= set(file):
            raise UvulaError(f"{path} holds no tracks. Make them with `uvula track`.")
        for item in file.values():
            check_size(path, [getattr(item, "nbytes", 0)], limit=MAX_TABLE_BYTES)
    return xr.load_dataset(path, engine="h5netcdf", decode_timedelta=False)


def write_netcdf(tracks: xr.Dataset, path: Path) -> None:
    from xarray.backends import H5NetCDFStore

    tracks = tracks.assign(flag=tracks.flag.astype(np.int8))
    image = io.BytesIO()  # Built in memory, since HDF5 crashes if the disk fills under it.
    # On a Dask worker, `to_netcdf` would ask the scheduler for a lock that no other job needs.
    with H5NetCDFStore.open(image, "w", lock=False) as store:
        tracks.dump_to_store(store, encoding={k: {"_FillValue": None} for k in tracks.variables})
    path.write_bytes(image.getbuffer())


def read_matlab(path: Path) -> xr.Dataset:
    file = matlab.MatFile(path)
    if "tracks" not in file.shapes:
        raise UvulaError(f"{path} holds no tracks. Make them with `uvula track`.")
    struct = file.load("tracks")
    struct.setdefault("point_quality", np.full_like(struct["x_px"], np.nan))
    arrays = {
        name: np.atleast_1d(struct.pop(name))
        for name in (*PER_FRAME_AND_POINT, *PER_FRAME, *PER_POINT)
    }
    return tracks_from_arrays(arrays, struct)


def write_matlab(tracks: xr.Dataset, path: Path) -> None:
    arrays = {
        name: tracks[name].values.astype(float) for name in (*PER_FRAME_AND_POINT, *PER_FRAME)
    }
    names = {name: tracks[name].values.astype(object) for name in PER_POINT}
    matlab.save(path, {"tracks": arrays | names | tracks.attrs})


def read_csv(path: Path) -> xr.Dataset:
    table = read_points(path)
    n_frames = table.frame.nunique()
    n_points = len(table) // max(n_frames, 1)

    def grid(cells: pd.Series) -> Array:
        return np.reshape(cells.to_numpy(), (n_frames, n_points))

    is_even = n_frames > 0 and (table.frame.value_counts() == n_points).all()
    if not is_even or np.diff(grid(table.contour.cat.codes), axis=0).any():
        raise UvulaError(
            f"{path} does not have the same points in every frame, as tracks do. "
            "If it holds labels, `uvula adapt` and `uvula track` turn them into tracks."
        )
    first_points, first_frame = table.iloc[::n_points], table.iloc[:n_points]
    arrays = {name: grid(table[name]) for name in PER_FRAME_AND_POINT}
    arrays |= {name: first_frame[name].to_numpy() for name in PER_POINT}
    arrays |= {name: first_points[name].to_numpy() for name in PER_FRAME if name != "flag"}
    arrays["flag"] = _flags(path, first_points.flag if "flag" in table else [""] * n_frames)
    return tracks_from_arrays(arrays, _attributes(table))


def _flags(path: Path, cells: Iterable[str]) -> Array:
    """The number of the flag that each cell names. An empty cell is `ok`."""
    numbers = {letters_and_digits(flag.name): flag.value for flag in Flag} | {"": Flag.OK.value}
    names = [letters_and_digits(cell) for cell in cells]
    if unknown := set(names) - set(numbers):
        known = ", ".join(flag.name.lower() for flag in Flag)
        raise UvulaError(f"{path} has the flag {unknown.pop()!r}; flags are {known}.")
    return np.array([numbers[name] for name in names])


def _attributes(table: pd.DataFrame) -> dict[str, object]:
    """From the cell `about`, wherever sorting has put it. The column `pixel_mm` overrides it."""
    cells = table.about.unique() if "about" in table else ()
    about = next((cell for cell in cells if cell.startswith("{")), "{}")
    attributes: dict[str, object] = json.loads(about)
    attributes.pop("rows", None)
    if table.pixel_mm.notna().any():
        attributes["pixel_mm"] = float(table.pixel_mm.dropna().iloc[0])
    return attributes


def write_csv(tracks: xr.Dataset, path: Path) -> None:
    """The first row's last cell holds the attributes, so that the file stays a plain table."""
    write_csv_parts(_csv_parts(tracks), path)


def _csv_parts(tracks: xr.Dataset) -> Iterator[dict[str, Any]]:
    import pandas as pd

    n_frames, n_points = tracks.x_px.shape
    facts = {"rows": n_frames * n_points} | tracks.attrs
    about = json.dumps(facts, default=lambda value: value.tolist())
    step = max(1, _CHUNK_ROWS // n_points)
    for first in range(0, n_frames, step):
        part = tracks.isel(frame=slice(first, first + step))
        frame, point = np.indices(part.x_px.shape).reshape(2, -1)
        flags = pd.Categorical.from_codes(
            part.flag.values.astype(int), [flag.name.lower() for flag in Flag]
        )
        columns = {
            "frame": part.frame.values[frame],
            "time_s": part.time_s.values.round(_TIME_DECIMALS)[frame],
            **{name: pd.Categorical(part[name].values)[point] for name in PER_POINT},
            "point": part.point.values[point],
            **{
                name: part[name].values.astype(float).round(_DECIMALS).ravel()
                for name in PER_FRAME_AND_POINT
            },
            "quality": part.quality.values.astype(float).round(_DECIMALS)[frame],
            "flag": flags[frame],
            "pixel_mm": np.full(len(frame), tracks.attrs.get("pixel_mm", np.nan)),
            "about": np.full(len(frame), np.nan),
        }
        if first == 0:
            # `about` needs quotes, and Arrow quotes all of a part or none. So its row goes alone.
            first_row = {name: cells[:1] for name, cells in columns.items()}
            yield first_row | {"about": np.array([about])}
            columns = {name: cells[1:] for name, cells in columns.items()}
        yield columns
