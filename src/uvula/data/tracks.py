"""The schema of tracks: an `xarray.Dataset` over `frame` and `point`.

Variables: `x_px`, `y_px`, `sd_px` and `point_quality` (frame, point); `quality` and `flag` (frame).
Coordinates: `frame`, `time_s` (frame); `point`, `contour` and `articulator` (point).
Attributes: see `make_tracks`. A fact that is not known is left out, never guessed.
Later steps add `model` (its identity), `reference_px` (a speaker's shared reference shape) and,
in a file, `label_files` (where the corrections are).
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from enum import IntEnum
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.fingerprint import fingerprint_of
from uvula.data.layout import Layout
from uvula.data.recording import Recording
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 2
# Files hold the arrays of tracks under these names, so they never change.
PER_FRAME_AND_POINT = ("x_px", "y_px", "sd_px", "point_quality")
PER_FRAME = ("frame", "time_s", "quality", "flag")
PER_POINT = ("contour", "articulator")
CONFIDENT = 0.5
"""A frame or a point with less quality than this is doubtful."""


class Flag(IntEnum):
    """The state of one frame. It equals its number, and its name in lower case."""

    OK = 0
    DOUBTFUL = 1
    """Tracked, with low quality."""
    BAD_FRAME = 2
    """Black or corrupt. Its contours are filled in from its neighbours."""
    CORRECTED = 3
    """The contours are the user's."""
    UNUSABLE = 4
    """Rejected by the user. Its contours are NaN."""

    def __eq__(self, other: object) -> bool:
        return self.name.lower() == other if isinstance(other, str) else int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return int(self)

    def __repr__(self) -> str:
        return self.name.lower()


def as_flags(numbers: Array) -> Array:
    """An array of `Flag`, as tracks hold it. Files hold the numbers."""
    return np.asarray(np.array(list(Flag), object)[numbers.astype(np.int8)])


def flag_names(numbers: Array) -> Array:
    """The flags as tables give them, such as "bad_frame"."""
    return np.asarray(np.array([flag.name.lower() for flag in Flag], object)[numbers.astype(int)])


def make_tracks(
    shapes: Array,
    layout: Layout,
    recording: Recording,
    *,
    time_s: Array,
    sd_px: Array,
    quality: Array,
    flag: Array,
    settings: Mapping[str, object],
    point_quality: Array | None = None,
) -> xr.Dataset:
    """Tracks from shapes (frames, points, 2) in the recording's own pixels.

    `sd_px` is the standard deviation of a point across its contour, NaN if the method gives none;
    `quality` runs from 0 to 1; `settings` are whatever it takes to repeat the result.
    `point_quality` says the same of each point. A point outside the picture always gets 0.
    """
    rows, columns = recording.image_shape
    attributes = {
        "format_version": FORMAT_VERSION,
        "uvula_version": version("uvula"),
        "recording": recording.path.name if recording.path else None,
        "fingerprint": fingerprint_of(recording),
        "width_px": columns,
        "height_px": rows,
        "pixel_mm": recording.pixel_mm,
        "fps": recording.fps,
        "audio_start_s": recording.audio_start_s or None,
        "settings": json.dumps(settings),
    }
    inside = is_inside(shapes, recording.image_shape)
    arrays = {
        "x_px": shapes[..., 0],
        "y_px": shapes[..., 1],
        "sd_px": sd_px,
        "point_quality": inside if point_quality is None else np.where(inside, point_quality, 0),
        "frame": np.arange(len(shapes)),
        "time_s": time_s,
        "quality": quality,
        "flag": flag,
        "contour": np.array(layout.contours),
        "articulator": np.array(layout.articulators),
    }
    known = {name: value for name, value in attributes.items() if value is not None}
    return tracks_from_arrays(arrays, known)


def tracks_from_arrays(arrays: Mapping[str, Array], attributes: Mapping[str, object]) -> xr.Dataset:
    """Tracks from one array for each name in `PER_FRAME_AND_POINT`, `PER_FRAME` and `PER_POINT`."""
    import xarray as xr

    shape = len(arrays["frame"]), len(arrays["contour"])
    grids = {name: np.asarray(arrays[name], np.float32) for name in PER_FRAME_AND_POINT}
    return xr.Dataset(
        {
            **{name: (("frame", "point"), grid.reshape(shape)) for name, grid in grids.items()},
            "quality": ("frame", arrays["quality"].astype(np.float32)),
            "flag": ("frame", as_flags(arrays["flag"])),
        },
        coords={
            "frame": arrays["frame"].astype(int),
            "time_s": ("frame", np.asarray(arrays["time_s"], float)),
            "point": np.arange(shape[1]),
            **{name: ("point", arrays[name].tolist()) for name in PER_POINT},
        },
        attrs=attributes,
    )


def is_inside(shapes: Array, image_shape: tuple[float, float]) -> Array:
    """Whether points (..., 2) lie in a picture of (rows, columns). NaN does not."""
    (rows, columns), x, y = image_shape, shapes[..., 0], shapes[..., 1]
    # (0, 0) is the centre of the first pixel, so the picture starts half a pixel before it.
    return np.asarray((x >= -0.5) & (x <= columns - 0.5) & (y >= -0.5) & (y <= rows - 0.5))


def image_shape_of(tracks: xr.Dataset) -> tuple[float, float]:
    """The (rows, columns) of the recording; infinite where the tracks do not say."""
    return tracks.attrs.get("height_px", np.inf), tracks.attrs.get("width_px", np.inf)


def shapes_of(tracks: xr.Dataset) -> Array:
    """(frames, points, 2)"""
    return np.stack([tracks.x_px.values, tracks.y_px.values], axis=-1)


def layout_of(tracks: xr.Dataset) -> Layout:
    return Layout(tuple(tracks.contour.values.tolist()), tuple(tracks.articulator.values.tolist()))
