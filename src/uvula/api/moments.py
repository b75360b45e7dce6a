"""Which frames of a recording deserve a look, for the studio's queue and a corpus's report."""

import numpy as np
import xarray as xr

from uvula.data.tracks import Flag
from uvula.shape.arrays import Array

SAME_MOMENT_S = 0.2
"""Frames this near each other are one moment, and one stands for it. About a syllable."""
BLACK_IN_A_ROW = 5
"""Of a longer run of black frames, such as a title card, only the first are offered."""


def unreviewed_rows(tracks: xr.Dataset) -> Array:
    """The tracked frames that are not near one that the user dealt with, and the black frames."""
    flags, reach, rows = (
        tracks.flag.values,
        _frames_per_moment(tracks),
        np.arange(tracks.sizes["frame"]),
    )
    is_black, is_done = flags == Flag.BAD_FRAME, np.isin(flags, [Flag.CORRECTED, Flag.UNUSABLE])
    is_near = np.convolve(is_done, np.ones(2 * reach + 1))[reach:-reach] > 0
    # For a black frame: how far it is from the last frame that is neither black nor dealt with.
    place_in_run = rows - np.maximum.accumulate(np.where(is_black | is_done, -1, rows))
    return rows[np.where(is_black, place_in_run <= BLACK_IN_A_ROW, ~is_near)]


def worst_moments(tracks: xr.Dataset, rows: Array, count: int) -> Array:
    """The worst of these rows in each moment, worst first.

    All flagged moments are given. Others are added until there are `count`.
    """
    flags, reach = tracks.flag.values, _frames_per_moment(tracks)
    is_taken, picks = np.zeros(len(flags), bool), list[int]()
    flagged_first = np.lexsort([quality_of(tracks)[rows], flags[rows] == Flag.OK])
    for row in rows[flagged_first].tolist():
        if len(picks) >= count and flags[row] == Flag.OK:
            break
        if not is_taken[row] or flags[row] == Flag.BAD_FRAME:
            picks.append(row)
            is_taken[max(0, row - reach) : row + reach + 1] = True
    return np.array(picks, int)


def quality_of(tracks: xr.Dataset) -> Array:
    """Each frame's. One that the tracker did not rate counts as perfect, and so is offered last."""
    return np.asarray(np.nan_to_num(tracks.quality.values, nan=1))


def _frames_per_moment(tracks: xr.Dataset) -> int:
    return max(2, int(SAME_MOMENT_S * tracks.attrs.get("fps", 0)))
