"""The schema of tracks: an `xarray.Dataset` over `frame` and `point`.

Variables: `x_px`, `y_px`, `sd_px` and `point_quality` (frame, point); `quality` and `flag` (frame).
Coordinates: `frame`, `time_s` (frame); `point`, `contour` and `articulator` (point).
Attributes: see `make_tracks`. A fact that is not known is left out, never guessed.
Later steps add `model` (its identity), `reference_px` (a speaker's shared reference shape) and,
in a file, `label_files` (where the corrections are).
"""

import json
from collections.abc import Mapping
from enum import IntEnum
from importlib.metadata import version

import numpy as np
import xarray as xr

from uvula.data.fingerprint import fingerprint_of
from uvula.data.layout import Layout
from uvula.data.recording import Recording
from uvula.shape.arrays import Array

FORMAT_VERSION = 2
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
    facts = {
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
    per_point = {"x_px": shapes[..., 0], "y_px": shapes[..., 1], "sd_px": sd_px}
    inside = is_inside(shapes[..., 0], columns) & is_inside(shapes[..., 1], rows)
    per_point["point_quality"] = inside if point_quality is None else inside * point_quality
    return xr.Dataset(
        {
            **{k: (("frame", "point"), np.asarray(v, np.float32)) for k, v in per_point.items()},
            "quality": ("frame", quality.astype(np.float32)),
            "flag": ("frame", as_flags(flag)),
        },
        coords={
            "frame": np.arange(len(shapes)),
            "time_s": ("frame", time_s),
            "point": np.arange(len(layout)),
            "contour": ("point", list(layout.contours)),
            "articulator": ("point", list(layout.articulators)),
        },
        attrs={name: value for name, value in facts.items() if value is not None},
    )


def is_inside(places_px: Array, side_px: float) -> Array:
    """Whether coordinates along one axis lie in the picture."""
    return (places_px >= -0.5) & (places_px <= side_px - 0.5)


def shapes_of(tracks: xr.Dataset) -> Array:
    """(frames, points, 2)"""
    return np.stack([tracks.x_px.values, tracks.y_px.values], axis=-1)


def layout_of(tracks: xr.Dataset) -> Layout:
    return Layout(tuple(tracks.contour.values.tolist()), tuple(tracks.articulator.values.tolist()))
