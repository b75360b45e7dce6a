"""Work along time: filling in bad frames, and smoothing."""

import math

import numpy as np

from uvula.shape.arrays import Array

FRAMES_AT_ONCE = 4096
KERNEL_REACH_SD = 3
"""Frames further away have almost no weight."""


def interpolate_bad_frames(values: Array, good: Array) -> None:
    """Fill the other frames of `values` in place, on a line between their good neighbours."""
    known, missing = np.flatnonzero(good), np.flatnonzero(~good)
    for first in range(0, len(missing), FRAMES_AT_ONCE):
        frames = missing[first : first + FRAMES_AT_ONCE]
        place = np.interp(frames, known, np.arange(len(known)))
        before, after = known[np.floor(place).astype(int)], known[np.ceil(place).astype(int)]
        share = (place % 1).reshape(-1, *(1,) * (values.ndim - 1))
        values[frames] = (1 - share) * values[before] + share * values[after]


def smooth(shapes: Array, time_s: Array, good: Array, sd_s: float) -> Array:
    """Shapes (frames, points, 2) after a parabola is fitted to the good frames around each.

    Unlike an average, a parabola keeps the height of a peak, and so the closure of a quick gesture.
    """
    if len(shapes) < 3:
        return shapes
    frame_s = np.median(np.diff(time_s)).clip(1e-6)
    reach = min(math.ceil(KERNEL_REACH_SD * sd_s / frame_s), len(shapes))
    smoothed = shapes.copy()
    for frames in np.array_split(np.flatnonzero(good), math.ceil(good.sum() / FRAMES_AT_ONCE)):
        around = frames[:, None] + np.arange(-reach, reach + 1)
        inside = around.clip(0, len(shapes) - 1)
        lag = (time_s[inside] - time_s[frames, None]) / sd_s
        weights = np.where(good[inside] & (inside == around), np.exp(-0.5 * lag**2), 0)
        # Weighted least squares; the taps give the value of the parabola at a lag of 0.
        powers = lag[..., None] ** np.arange(3)
        moments = np.einsum("fn,fni,fnj->fij", weights, powers, powers) + np.diag([0, 1e-6, 1e-6])
        taps = weights * np.einsum("fni,fi->fn", powers, np.linalg.inv(moments)[:, 0])
        total = np.zeros_like(shapes[frames])
        for tap, neighbours in zip(taps.T.astype(np.float32), inside.T, strict=True):
            total += tap[:, None, None] * shapes[neighbours]
        smoothed[frames] = total
    return smoothed
