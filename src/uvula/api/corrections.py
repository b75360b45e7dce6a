"""A user's corrections are kept apart from the predictions, and laid over them."""

import os
from pathlib import Path

import numpy as np
import xarray as xr

from uvula.data.labels import Labels
from uvula.data.tracks import Flag, layout_of
from uvula.io.files import PathLike
from uvula.io.labels.read import read_labels
from uvula.io.own import tracks as stored
from uvula.tracking.correspondence import laid_over


def read_tracks(path: PathLike) -> xr.Dataset:
    """Open tracks from `.nc` or `.csv`, with any corrections made since they were written."""
    tracks = stored.read_tracks(path)
    link = tracks.attrs.pop("corrections", None)
    return _corrected(tracks, Path(path).resolve().parent / link) if link else tracks


def linked_to_corrections(tracks: xr.Dataset, corrections: Path, output: Path) -> xr.Dataset:
    """Tracks to write to `output`: corrected now, and again whenever they are read."""
    try:
        link = os.path.relpath(corrections.resolve(), output.resolve().parent)
    except ValueError:  # They are on different drives.
        link = str(corrections.resolve())
    return _corrected(tracks, corrections).assign_attrs(corrections=Path(link).as_posix())


def with_corrections(tracks: xr.Dataset, labels: Labels) -> xr.Dataset:
    """The tracks with a user's labels in place of the predictions, flagged as such."""
    size = (tracks.attrs.get("height_px", np.inf), tracks.attrs.get("width_px", np.inf))
    labels.check_fit("the tracks", int(tracks.frame.max()) + 1, size)
    tracks, layout = tracks.copy(deep=True), layout_of(tracks)
    x_px, y_px, rows = tracks.x_px.values, tracks.y_px.values, tracks.indexes["frame"]
    for number in rows.intersection([*labels.frames, *labels.unusable]):
        row = rows.get_loc(number)
        if number in labels.unusable:
            x_px[row] = y_px[row] = tracks.sd_px.values[row] = np.nan
            tracks.flag.values[row], tracks.quality.values[row] = Flag.UNUSABLE, 0
            continue
        shape = laid_over(labels.frames[number], layout, np.column_stack([x_px[row], y_px[row]]))
        drawn = np.isfinite(shape[:, 0])
        if drawn.any():
            x_px[row, drawn], y_px[row, drawn] = shape[drawn].T
            tracks.flag.values[row], tracks.quality.values[row] = Flag.CORRECTED, 1
    return tracks


def _corrected(tracks: xr.Dataset, corrections: Path) -> xr.Dataset:
    return with_corrections(tracks, read_labels(corrections)) if corrections.is_file() else tracks
