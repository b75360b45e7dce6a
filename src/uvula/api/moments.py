"""Which frames of a recording deserve a look, for the studio's queue and a corpus's report."""

import numpy as np
import xarray as xr

from uvula.data.tracks import Flag
from uvula.shape.arrays import Array

APART_S = 0.2
"""Frames this near each other are one moment, and one of them stands for it."""
BLACK_IN_A_ROW = 5
"""Of a longer run of black frames, such as a title card, only the first are offered."""


def unreviewed_rows(tracks: xr.Dataset) -> Array:
    """The tracked frames that are not near one that the user dealt with, and the black frames."""
    flags, gap, rows = tracks.flag.values, _gap(tracks), np.arange(tracks.sizes["frame"])
    is_black, is_done = flags == Flag.BAD_FRAME, flags >= Flag.CORRECTED
    is_near = np.convolve(is_done, np.ones(2 * gap + 1))[gap:-gap] > 0
    place_in_run = rows - np.maximum.accumulate(np.where(is_black | is_done, -1, rows))
    return rows[np.where(is_black, place_in_run <= BLACK_IN_A_ROW, ~is_near)]


def worst_moments(tracks: xr.Dataset, rows: Array, count: int) -> Array:
    """Of these rows, each moment's worst, worst first: all that are flagged, or else `count`."""
    flags, gap = tracks.flag.values, _gap(tracks)
    is_taken, picks = np.zeros(len(flags), bool), list[int]()
    for row in rows[np.lexsort([quality_of(tracks)[rows], flags[rows] == Flag.OK])].tolist():
        if len(picks) >= count and flags[row] == Flag.OK:
            break
        if not is_taken[row] or flags[row] == Flag.BAD_FRAME:
            picks.append(row)
            is_taken[max(0, row - gap) : row + gap + 1] = True
    return np.array(picks, int)


def quality_of(tracks: xr.Dataset) -> Array:
    """A frame that the tracker did not rate ranks last."""
    return np.asarray(np.nan_to_num(tracks.quality.values, nan=1))


def _gap(tracks: xr.Dataset) -> int:
    return max(2, int(APART_S * tracks.attrs.get("fps", 0)))
