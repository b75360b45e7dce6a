"""Tracks as shapes in millimetres, in their speaker's anatomical frame."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.measure.anatomy import check_articulators, outer_wall
from uvula.measure.frame import fix_to_palate, in_head_frame, typical_shape
from uvula.measure.intervals import between_frames
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length

BLOCK_FRAMES = 1024
"""Frames that are measured at once, which keeps the memory flat."""
SAMPLED_FRAMES = 500
"""A reference shape is the median of about this many frames of each recording."""
SHORTEST_WALL_MM = 65.0
"""Along the outer wall, from the lips to the glottis. A newborn's is about 85."""
LONGEST_WALL_MM = 270.0
"""A tall man's is about 220."""


def name_of(tracks: xr.Dataset) -> str:
    return str(tracks.attrs.get("recording", "the recording"))


def pixel_mm_of(tracks: xr.Dataset) -> float:
    if "pixel_mm" not in tracks.attrs:
        raise UvulaError(
            f"The tracks of {name_of(tracks)} have no pixel size, and measures are in millimetres. "
            "Give --pixel-mm, or --corpus for a public corpus."
        )
    return float(tracks.attrs["pixel_mm"])


def check_same_points(tracks: xr.Dataset, other: xr.Dataset) -> None:
    if layout_of(tracks) != layout_of(other):
        raise UvulaError(
            f"The tracks of {name_of(tracks)} and {name_of(other)} have different points, so they "
            "cannot share a reference. Track both with one model."
        )


def reference_shape(recordings: Sequence[xr.Dataset], *, like: xr.Dataset | None = None) -> Array:
    """One speaker's typical shape (points, 2), in the pixel size of `like` or the first tracks."""
    like = recordings[0] if like is None else like
    layout, samples = layout_of(like), []
    check_articulators(layout, name_of(like))
    for tracks in recordings:
        check_same_points(tracks, like)
        usable = np.flatnonzero(np.isfinite(tracks.x_px.values.sum(1) + tracks.y_px.values.sum(1)))
        chosen = usable[:: max(1, len(usable) // SAMPLED_FRAMES)]
        samples.append(shapes_of(tracks.isel(frame=chosen)) * np.float64(pixel_mm_of(tracks)))
    shapes = np.concatenate(samples)
    front, back = layout.indices("hard_palate")[[0, -1]]
    shapes = shapes[(shapes[:, front] != shapes[:, back]).any(1)]  # Some tools fill gaps with 0.
    if not len(shapes):
        raise UvulaError(f"The tracks of {name_of(recordings[0])} have no usable frame.")
    return typical_shape(shapes, layout) / pixel_mm_of(like)


def reference_mm(tracks: xr.Dataset, reference: Array | None) -> Array:
    """The reference shape (points, 2), in millimetres in the anatomical frame.

    `reference` is in the tracks' pixels. None is their speaker's, or failing that their own.
    """
    layout = layout_of(tracks)
    check_articulators(layout, name_of(tracks))
    if reference is None and "reference_px" in tracks.attrs:
        reference = np.reshape(tracks.attrs["reference_px"], (-1, 2))
    shape = reference_shape([tracks]) if reference is None else np.asarray(reference, float)
    if shape.shape != (len(layout), 2) or not np.isfinite(shape).all():
        raise UvulaError(
            f"The reference has shape {shape.shape}, but the tracks of {name_of(tracks)} need "
            f"{(len(layout), 2)} without NaN. Make it from tracks of the same model."
        )
    fixed = in_head_frame(shape, layout) * pixel_mm_of(tracks)
    length_mm = arc_length(outer_wall(fixed, layout))[-1]
    if not SHORTEST_WALL_MM < length_mm < LONGEST_WALL_MM:
        raise UvulaError(
            f"With a pixel size of {pixel_mm_of(tracks):g} mm, the vocal tract in "
            f"{name_of(tracks)} would be about {length_mm:.0f} mm long, which no person's is. "
            "Check --pixel-mm: a video that was enlarged or shrunk has other pixels than the scan."
        )
    return fixed


class FixedFrames(NamedTuple):
    """Some frames, fixed to the palate: in millimetres in the anatomical frame."""

    shapes: Array
    """(frames, points, 2)"""
    sd: Array
    """(frames, points)"""
    quality: Array
    """(frames, points)"""

    def only(self, points: Array) -> FixedFrames:
        """The same frames with only these points."""
        return FixedFrames(*(field.take(points, axis=1) for field in self))


def fixed_blocks(tracks: xr.Dataset, reference: Array) -> Iterator[FixedFrames]:
    """The tracks moved onto a `reference_mm`, a block of frames at a time."""
    layout, pixel_mm = layout_of(tracks), np.float64(pixel_mm_of(tracks))
    for first in range(0, tracks.sizes["frame"], BLOCK_FRAMES):
        block = tracks.isel(frame=slice(first, first + BLOCK_FRAMES))
        shapes = fix_to_palate(shapes_of(block) * pixel_mm, reference, layout)
        # A bad frame is flagged as a whole, and keeps the values that were filled in.
        is_bad = block.flag.values.astype(int)[:, None] == Flag.BAD_FRAME
        quality = np.where(is_bad, 1, block.point_quality.values.astype(float))
        yield FixedFrames(shapes, block.sd_px.values * pixel_mm, quality)


def shapes_at(tracks: xr.Dataset, reference: Array, frame_s: Array, time_s: Array) -> Array:
    """Shapes as in `fixed_blocks`, interpolated at these times; NaN outside the video."""
    before, after, share = between_frames(frame_s, time_s)
    first, second = (
        np.concatenate([block.shapes for block in fixed_blocks(tracks.isel(frame=at), reference)])
        for at in (before, after)
    )
    return np.asarray(first + share[:, None, None] * (second - first))
