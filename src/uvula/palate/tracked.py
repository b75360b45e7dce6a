"""The hard palate of a tracked recording, as a midline in millimetres."""

import math
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.spatial import Points
from uvula.errors import UvulaError
from uvula.palate.checks import MIN_POINTS
from uvula.shape.arrays import Array
from uvula.shape.procrustes import align

if TYPE_CHECKING:
    import xarray as xr

MAX_FRAMES = 500
"""The median of so many evenly spaced frames is as good as that of all."""
COARSEST_PIXEL_MM = 100


def tracked_midline(tracks: xr.Dataset) -> tuple[Array, Array]:
    """The midline (points, 3) from the front, in the image's plane, and the way up."""
    from uvula.data.tracks import Flag, layout_of, shapes_of

    if "pixel_mm" not in tracks.attrs:
        raise UvulaError("The tracks have no pixel size. Give --pixel-mm.")
    if not 0 < tracks.attrs["pixel_mm"] < COARSEST_PIXEL_MM:
        raise UvulaError(f"--pixel-mm must be a pixel's side, not {tracks.attrs['pixel_mm']}.")
    layout = layout_of(tracks)
    palate, tongue = layout.indices("hard_palate"), layout.indices("tongue")
    if len(palate) < MIN_POINTS or not len(tongue):
        raise UvulaError("The tracks need a tongue and five or more points of hard_palate.")
    good = np.flatnonzero(np.isin(tracks.flag.values, (Flag.OK, Flag.CORRECTED)))
    if not len(good):
        raise UvulaError("No frame of the tracks is flagged ok. Correct some in `uvula studio`.")
    chosen = tracks.isel(frame=good[:: math.ceil(len(good) / MAX_FRAMES)])
    shapes = shapes_of(chosen).astype(float) * tracks.attrs["pixel_mm"]

    # The head may move, so each frame's palate is brought back to the usual place first.
    usual = np.median(shapes[:, palate], axis=0)
    midline = np.median([align(each, usual, scale=False)(each) for each in shapes[:, palate]], 0)
    up = midline.mean(0) - np.median(shapes[:, tongue].mean(1), axis=0)
    return Points(midline).in_space(), np.append(up, 0)
