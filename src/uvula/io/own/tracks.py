"""Tracks as netCDF, as a tidy CSV, or as a MATLAB struct."""

import json
from collections.abc import Mapping
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from uvula.data.tracks import FORMAT_VERSION, Flag
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import by_suffix, check_size, check_version, reading
from uvula.io.own.hdf5 import new_hdf5
from uvula.io.own.tidy import COLUMNS, read_points
from uvula.io.protect import check_not_labels
from uvula.io.tables.cells import csv_rows, csv_text, number_cells, text_cells
from uvula.io.tables.dialect import plain
from uvula.shape.arrays import Array

_READERS = {".nc": "own.tracks:_read_netcdf", ".mat": "own.tracks:_read_matlab"} | dict.fromkeys(
    (".csv", ".tsv", ".txt", ".xlsx"), "own.tracks:_read_csv"
)
_WRITERS = {
    ".nc": "own.tracks:_write_netcdf",
    ".csv": "own.tracks:_write_csv",
    ".mat": "own.tracks:_write_matlab",
}
_PER_POINT = ("x_px", "y_px", "sd_px")
_PER_FRAME = ("frame", "time_s", "quality", "flag")
_NAMES = ("contour", "articulator")
_CHUNK_ROWS = 2**14


def read_tracks(path: PathLike) -> xr.Dataset:
    """Open tracks from `.nc`, `.csv` or `.mat`."""
    path = existing(path)
    with reading(path, "tracks"):
        tracks: xr.Dataset = by_suffix(path, _READERS, "tracks")(path)
        check_version(path, tracks.attrs.get("format_version", 1), FORMAT_VERSION)
    return tracks


def check_tracks_output(path: PathLike) -> None:
    """Refuse, before any work, a name that `write_tracks` would refuse."""
    by_suffix(Path(path), _WRITERS, "tracks")
    check_not_labels(path)


def write_tracks(tracks: xr.Dataset, path: PathLike) -> None:
    """Save as `.nc`, `.csv` or `.mat`. Earlier tracks are replaced; labels never are."""
    check_tracks_output(path)
    with replacing(path) as partial:
        by_suffix(partial, _WRITERS, "tracks")(tracks, partial)


def _read_netcdf(path: Path) -> xr.Dataset:
    with h5py.File(path) as file:
        if not {*_PER_POINT, *COLUMNS, "quality", "flag"} <= set(file):
            raise UvulaError(f"{path} holds no tracks. Make them with `uvula track`.")
        for item in file.values():
            check_size(path, [getattr(item, "nbytes", 0)])
    return xr.load_dataset(path, engine="h5netcdf", decode_timedelta=False)


def _write_netcdf(tracks: xr.Dataset, path: Path) -> None:
    """netCDF-4 is HDF5 with dimension scales. Through xarray, each file takes six times as long."""
    labels = [name for name in tracks.coords if name not in tracks.dims]
    with new_hdf5(path) as file:
        file.attrs.update(tracks.attrs)
        for name, variable in tracks.variables.items():
            is_text = variable.dtype.kind in "OUT"
            values = variable.values.astype(h5py.string_dtype()) if is_text else variable.values
            file.create_dataset(name, data=values).attrs.update(variable.attrs)
        for name in tracks.dims:
            file[name].make_scale(name)
        for name in (*tracks.data_vars, *labels):
            for axis, dimension in zip(file[name].dims, tracks[name].dims, strict=True):
                axis.attach_scale(file[dimension])
        for name in tracks.data_vars:
            own = (str(label) for label in labels if label in tracks[name].coords)
            file[name].attrs["coordinates"] = " ".join(own)


def _read_matlab(path: Path) -> xr.Dataset:
    from uvula.io import matlab

    file = matlab.MatFile(path)
    if "tracks" not in file.shapes:
        raise UvulaError(f"{path} holds no tracks. Make them with `uvula track`.")
    struct = file.load("tracks")
    arrays = {name: np.atleast_1d(struct.pop(name)) for name in (*_PER_POINT, *_PER_FRAME, *_NAMES)}
    return _dataset(arrays, struct)


def _write_matlab(tracks: xr.Dataset, path: Path) -> None:
    from uvula.io import matlab

    arrays = {name: tracks[name].values.astype(float) for name in (*_PER_POINT, *_PER_FRAME)}
    names = {name: tracks[name].values.astype(object) for name in _NAMES}
    matlab.save(path, {"tracks": arrays | names | tracks.attrs})


def _dataset(arrays: Mapping[str, Array], facts: Mapping[str, object]) -> xr.Dataset:
    shape = len(arrays["frame"]), len(arrays["contour"])
    return xr.Dataset(
        {
            **{k: (("frame", "point"), arrays[k].reshape(shape).astype("f4")) for k in _PER_POINT},
            "quality": ("frame", arrays["quality"].astype(np.float32)),
            "flag": ("frame", arrays["flag"].astype(np.int8)),
        },
        coords={
            "frame": arrays["frame"].astype(int),
            "time_s": ("frame", arrays["time_s"].astype(float)),
            "point": np.arange(shape[1]),
            **{name: ("point", arrays[name].tolist()) for name in _NAMES},
        },
        attrs=facts,
    )


def _read_csv(path: Path) -> xr.Dataset:
    table = read_points(path)
    count = table.frame.nunique()
    size = len(table) // max(count, 1)

    def grid(name: str) -> Array:
        return np.reshape(table[name].to_numpy(), (count, size))

    even = count > 0 and (table.groupby("frame").size() == size).all()
    if not even or (grid("contour") != grid("contour")[0]).any():
        raise UvulaError(
            f"{path} does not have the same points in every frame, as tracks do. "
            "If it holds labels, `uvula adapt` and `uvula track` turn them into tracks."
        )
    notes = table.about[table.about.to_numpy() != ""] if "about" in table else ()
    facts: dict[str, object] = next((json.loads(note) for note in notes if note[:1] == "{"), {})
    facts.pop("rows", None)
    if table.pixel_mm.notna().any():
        facts["pixel_mm"] = float(table.pixel_mm.dropna().iloc[0])
    flags = {plain(flag.name): flag.value for flag in Flag} | {"": Flag.OK}
    codes, typed = pd.factorize(grid("flag")[:, 0] if "flag" in table else np.full(count, ""))
    names = [plain(name) for name in typed]
    if unknown := set(names) - set(flags):
        known = ", ".join(flag.name.lower() for flag in Flag)
        raise UvulaError(f"{path} has the flag {unknown.pop()!r}; flags are {known}.")
    arrays = {name: grid(name) for name in _PER_POINT} | {name: grid(name)[0] for name in _NAMES}
    arrays |= {name: grid(name)[:, 0] for name in ("frame", "time_s", "quality")}
    return _dataset(arrays | {"flag": np.array([flags[name] for name in names])[codes]}, facts)


def _write_csv(tracks: xr.Dataset, path: Path) -> None:
    """The first row's last cell holds the attributes, so that the file stays a plain table."""
    count, size = tracks.x_px.shape
    names = zip(tracks.contour.values, tracks.articulator.values, tracks.point.values, strict=True)
    points = text_cells(",".join(csv_text(str(cell)) for cell in row) for row in names)
    flags = text_cells(flag.name.lower() for flag in Flag)
    frame, time_s, quality, flag = (tracks[name].values[:, None] for name in _PER_FRAME)
    per_point = [tracks[name].values for name in _PER_POINT]
    pixel_mm = str(tracks.attrs.get("pixel_mm", "")).encode()
    facts = {"rows": count * size} | tracks.attrs
    about = csv_text(json.dumps(facts, default=lambda value: value.tolist())).encode()
    step = max(1, _CHUNK_ROWS // size)
    with path.open("wb") as file:
        file.write(",".join([*COLUMNS, "sd_px,quality,flag,pixel_mm,about\n"]).encode())
        for first in range(0, count, step):
            part = slice(first, first + step)
            rows = csv_rows(
                [
                    number_cells(frame[part]),
                    number_cells(time_s[part], 6),
                    points,
                    *(number_cells(values[part].astype(float), 4) for values in per_point),
                    number_cells(quality[part].astype(float), 4),
                    flags[flag[part]],
                    pixel_mm,
                    b"",
                ]
            )
            file.write(rows if first else rows.replace(b",\n", b",%b\n" % about, 1))
