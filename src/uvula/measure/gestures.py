"""Landmarks of a gesture: an articulator moves to its target, holds it, and leaves."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from uvula.data.textgrid import Interval, Tier
from uvula.measure.intervals import OUTSIDE, WORST_FIRST
from uvula.shape.arrays import Array

LANDMARKS = ("onset", "peak_velocity", "target", "maximum", "release", "release_velocity", "offset")
MEASURES = ("extreme_mm", "amplitude_mm", "peak_velocity_mm_s", "release_velocity_mm_s")
COLUMNS = (*(f"{name}_s" for name in LANDMARKS), *MEASURES)
RISING = ("velic_opening_mm", "lip_protrusion_mm", "larynx_height_mm")
"""Variables whose gestures usually go towards a maximum."""
STEP_S = 0.001
SMOOTHING_S = 0.010
REACH_S = 0.4
"""How far from its interval a gesture may start or end."""
SLACK_S = 0.05
"""How far from its interval a gesture may peak, since sound lags or leads the movement."""
LEAST_MM = 0.5
"""A smaller movement is noise."""
WOBBLE = 0.2
"""A movement under this share of the range nearby is taken as part of a larger one."""


def gesture_table(
    variables: pd.DataFrame,
    frame_s: Array,
    intervals: pd.DataFrame,
    variable: str,
    *,
    sign: float,
    threshold: float,
) -> pd.DataFrame:
    """The intervals with their `COLUMNS`, and the worst flag between onset and offset."""
    values, flags = variables[variable].to_numpy(float), variables["flag"].to_numpy()
    rows = []
    for start_s, end_s in zip(intervals.start_s, intervals.end_s, strict=True):
        found = _find_gesture(frame_s, values, start_s, end_s, sign=sign, threshold=threshold)
        if np.isfinite(found[0]):
            first, last = np.searchsorted(frame_s, found[[0, len(LANDMARKS) - 1]])
            flag = min(flags[first : last + 1], key=WORST_FIRST.index)
        else:
            flag = OUTSIDE if end_s < frame_s[0] or start_s > frame_s[-1] else "no_gesture"
        rows.append((variable, *found, flag))
    return intervals.join(pd.DataFrame(rows, columns=["variable", *COLUMNS, "flag"]))


def _find_gesture(
    time_s: Array, values: Array, start_s: float, end_s: float, *, sign: float, threshold: float
) -> Array:
    """`COLUMNS` for the interval's highest peak of `sign * values`; NaN if there is none.

    Onset and target are where the speed towards the peak passes `threshold` of its greatest, and
    release and offset likewise on the way back.
    """
    from scipy.interpolate import PchipInterpolator

    found = np.full(len(COLUMNS), np.nan)
    near = slice(*np.searchsorted(time_s, [start_s - REACH_S, end_s + REACH_S]))
    known = np.isfinite(values[near])
    if known.sum() < 3:
        return found
    stamps = time_s[near][known]
    fine = np.arange(stamps[0], stamps[-1], STEP_S)
    # This interpolation never overshoots, so a closure stays flat and its aperture stays 0.
    height = PchipInterpolator(stamps, sign * values[near][known])(fine)
    smooth = gaussian_filter1d(height, SMOOTHING_S / STEP_S, mode="nearest")
    found_peak = _peak_and_flanks(smooth, np.maximum(start_s - fine, fine - end_s))
    if found_peak is None:
        return found
    first, peak, last = found_peak
    velocity = np.gradient(smooth, STEP_S)
    closing = first + _fast_stretch(velocity[first : peak + 1], threshold)
    opening = peak + _fast_stretch(-velocity[peak : last + 1], threshold)
    marks = np.array([*closing, peak, *opening])
    around = np.searchsorted(time_s[near], fine[marks[[0, -1]]])
    if known[max(around[0] - 1, 0) : around[1] + 1].all():
        extreme = height[closing[-1] : opening[0] + 1].max()
        speeds = velocity[closing[1]], -velocity[opening[1]]
        found[:] = *fine[marks], sign * extreme, extreme - height[closing[0]], *speeds
    return found


def _peak_and_flanks(height: Array, away_s: Array) -> tuple[int, int, int] | None:
    """Where the chosen peak's rise starts, its top, and where its fall ends.

    Large peaks are tried first, so that a wobble during a closure does not split its gesture.
    """
    from scipy.signal import find_peaks

    tilted = height + 1e-9 * np.arange(len(height))  # Or two tops at 0 mm would both be prominent.
    for prominence in (max(LEAST_MM, WOBBLE * np.ptp(height)), LEAST_MM):
        peaks = find_peaks(tilted, prominence=prominence)[0]
        tops = [_middle_of_top(height, peak) for peak in peaks]
        near = [k for k, top in enumerate(tops) if away_s[top] <= SLACK_S]
        if near:
            k = max(near, key=lambda k: (away_s[tops[k]] <= 0, height[tops[k]]))
            earlier, top, later = [0, *tops, len(height)][k : k + 3]
            rise, fall = height[earlier : top + 1].argmin(), height[top:later].argmin()
            return earlier + int(rise), top, top + int(fall)
    return None


def _middle_of_top(height: Array, peak: int) -> int:
    lower = np.flatnonzero(height < height[peak] - 1e-6)
    return int(lower[lower < peak].max() + lower[lower > peak].min()) // 2


def _fast_stretch(speed: Array, threshold: float) -> Array:
    """The first, the fastest and the last index of the fast stretch around the greatest speed."""
    fastest = speed.argmax()
    slow = np.flatnonzero(speed < threshold * speed[fastest])
    first, last = (
        slow[slow < fastest].max(initial=0),
        slow[slow > fastest].min(initial=len(speed) - 1),
    )
    return np.array([first, fastest, last])


def landmark_tier(table: pd.DataFrame, name: str) -> Tier:
    """A point tier of the landmarks in a table of gestures. Those that coincide share a point."""
    points: dict[float, list[str]] = {}
    times = table[list(COLUMNS[: len(LANDMARKS)])].to_numpy(float).round(6)
    for label, row in zip(table["label"], times, strict=True):
        for landmark, time_s in zip(LANDMARKS, row.tolist(), strict=True):
            if np.isfinite(time_s):
                points.setdefault(time_s, []).append(f"{label} {landmark}")
    marks = (Interval(time_s, time_s, "; ".join(points[time_s])) for time_s in sorted(points))
    return Tier(name, tuple(marks), is_points=True)
