"""Landmarks of a gesture: an articulator moves to its target, holds it, and leaves."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from uvula.data.textgrid import Interval, Tier
from uvula.measure.intervals import OUTSIDE, WORST_FIRST
from uvula.measure.variables import unit_of
from uvula.shape.arrays import Array

LANDMARKS = ("onset", "peak_velocity", "target", "maximum", "release", "release_velocity", "offset")
TIMES = tuple(f"{name}_s" for name in LANDMARKS)
RISING_ENDINGS = (
    "velic_opening_mm",
    "lip_protrusion_mm",
    "larynx_height_mm",
    "top_y_mm",
    "_intensity",
)
"""The endings of variables whose gestures usually go towards a maximum."""
STEP_S = 0.001
SMOOTHING_S = 0.010
REACH_S = 0.4
"""How far from its interval a gesture may start or end."""
SLACK_S = 0.05
"""How far from its interval a gesture may peak, since sound lags or leads the movement."""
LEAST_MM = 0.5
"""A smaller movement is noise."""
LEAST_SHARE = 0.05
"""The same for a column that is not in millimetres, as a share of its usual range."""
PAUSE = 0.5
"""Two movements are apart if the speed between them falls to this share of the slower one's."""
WOBBLE = 0.2
"""A movement under this share of the range nearby is taken as part of a larger one."""


def gesture_columns(variable: str) -> list[str]:
    """The landmarks' times, and then four measures in the variable's own unit."""
    unit = unit_of(variable)
    speed = f"{unit or '_per'}_s"
    sizes = f"extreme{unit}", f"amplitude{unit}"
    return [*TIMES, *sizes, f"peak_velocity{speed}", f"release_velocity{speed}"]


def gesture_table(
    variables: pd.DataFrame,
    frame_s: Array,
    intervals: pd.DataFrame,
    variable: str,
    *,
    sign: float,
    threshold: float,
) -> pd.DataFrame:
    """The intervals with their `gesture_columns`, and the worst flag between onset and offset."""
    values, flags = variables[variable].to_numpy(float), variables["flag"].to_numpy()
    rows, least = [], LEAST_MM
    if unit_of(variable) != "_mm":
        usual = variables[variable].quantile([0.05, 0.95]).to_numpy(float)
        least = max(LEAST_SHARE * np.nan_to_num(np.ptp(usual)), 1e-6)
    for start_s, end_s in zip(intervals.start_s, intervals.end_s, strict=True):
        found = _find_gesture(frame_s, values, (start_s, end_s), sign, threshold, least)
        if np.isfinite(found[0]):
            first, last = np.searchsorted(frame_s, [found[0], np.nanmax(found[: len(TIMES)])])
            flag = min(flags[first : last + 1], key=WORST_FIRST.index)
        else:
            flag = OUTSIDE if end_s < frame_s[0] or start_s > frame_s[-1] else "no_gesture"
        rows.append((variable, *found, flag))
    return intervals.join(
        pd.DataFrame(rows, columns=["variable", *gesture_columns(variable), "flag"])
    )


def _find_gesture(
    time_s: Array,
    values: Array,
    span_s: tuple[float, float],
    sign: float,
    threshold: float,
    least: float,
) -> Array:
    """`gesture_columns` for the interval's highest peak of `sign * values`; NaN if there is none.

    Onset and target are where the speed towards the peak passes `threshold` of its greatest, and
    release and offset likewise on the way back.
    """
    from scipy.interpolate import PchipInterpolator

    (start_s, end_s), found = span_s, np.full(len(TIMES) + 4, np.nan)
    near = slice(*np.searchsorted(time_s, [start_s - REACH_S, end_s + REACH_S]))
    known = np.isfinite(values[near])
    if known.sum() < 3:
        return found
    stamps = time_s[near][known]
    fine = np.arange(stamps[0], stamps[-1], STEP_S)
    # This interpolation never overshoots, so a closure stays flat and its aperture stays 0.
    height = PchipInterpolator(stamps, sign * values[near][known])(fine)
    smooth = gaussian_filter1d(height, SMOOTHING_S / STEP_S, mode="nearest")
    found_peak = _peak_and_flanks(smooth, np.maximum(start_s - fine, fine - end_s), least)
    if found_peak is None:
        return found
    first, peak, last = found_peak
    velocity = np.gradient(smooth, STEP_S)
    rise, fall = slice(first, peak + 1), slice(peak, last + 1)
    closing = first + _movement(velocity[rise], start_s - fine[rise], threshold, least)
    # Backwards in time, the release is one more movement towards the peak.
    opening = (
        last - _movement(-velocity[fall][::-1], fine[fall][::-1] - end_s, threshold, least)[::-1]
    )
    marks = np.array([*closing, peak, *opening])
    around = np.searchsorted(time_s[near], fine[marks[[0, -1]]])
    if known[max(around[0] - 1, 0) : around[1] + 1].all():
        extreme = height[closing[-1] : opening[0] + 1].max()
        speeds = velocity[closing[1]], -velocity[opening[1]]
        found[:] = *fine[marks], sign * extreme, extreme - height[closing[0]], *speeds
        if last == peak:
            found[[*range(LANDMARKS.index("release"), len(TIMES)), -1]] = np.nan
    return found


def _peak_and_flanks(height: Array, away_s: Array, least: float) -> tuple[int, int, int] | None:
    """Where the chosen peak's rise starts, its top, and where its fall ends.

    Large peaks are tried first, so that a wobble during a closure does not split its gesture.
    """
    from scipy.signal import find_peaks

    tilted = height + 1e-9 * np.arange(len(height))  # Or two tops at 0 mm would both be prominent.
    for prominence in (max(least, WOBBLE * np.ptp(height)), least):
        peaks = find_peaks(tilted, prominence=prominence)[0]
        tops = [_middle_of_top(height, peak) for peak in peaks]
        near = [k for k, top in enumerate(tops) if away_s[top] <= SLACK_S]
        if near:
            k = max(near, key=lambda k: (away_s[tops[k]] <= 0, height[tops[k]]))
            earlier, top, later = [0, *tops, len(height)][k : k + 3]
            rise, fall = height[earlier : top + 1].argmin(), height[top:later].argmin()
            return earlier + int(rise), top, top + int(fall)
    # A constriction may be made and then held, as [g] is into a close [i]. It has no fall.
    if (away_s <= 0).any():
        top = int(np.where(away_s <= 0, height, -np.inf).argmax())
        is_made = height[top] - height[: top + 1][away_s[: top + 1] <= 2 * SLACK_S].min() >= least
        held = height[top:][away_s[top:] <= 2 * SLACK_S]
        if is_made and away_s[-1] > SLACK_S and np.ptp(held) < least:
            return int(height[: top + 1].argmin()), top, top
    return None


def _middle_of_top(height: Array, peak: int) -> int:
    lower = np.flatnonzero(height < height[peak] - 1e-6)
    return int(lower[lower < peak].max() + lower[lower > peak].min()) // 2


def _movement(speed: Array, early_s: Array, threshold: float, least: float) -> Array:
    """The `_fast_stretch` of the movement that makes the constriction, from the rise towards it.

    The rise may hold earlier movements, such as the one from rest into the vowel before. Those end
    well before the interval, which starts `early_s` after each sample.
    """
    from scipy.signal import find_peaks

    peaks, facts = find_peaks(np.pad(speed, 1), prominence=0)
    peaks = peaks[facts["prominences"] >= (1 - PAUSE) * speed[peaks - 1]] - 1
    starts = [0]
    for before, after in pairwise(peaks):
        if speed[before:after].min() <= PAUSE * min(speed[before], speed[after]):
            starts.append(int(before + speed[before:after].argmin()))
    chosen = 0
    for first, stop in pairwise([*starts, len(speed)]):
        if speed[first:stop].sum() * STEP_S >= least:
            chosen = first
            if early_s[first + _fast_stretch(speed[first:stop], threshold)[-1]] <= SLACK_S:
                break
    return chosen + _fast_stretch(speed[chosen:], threshold)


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
    times = table[list(TIMES)].to_numpy(float).round(6)
    for label, row in zip(table["label"], times, strict=True):
        for landmark, time_s in zip(LANDMARKS, row.tolist(), strict=True):
            if np.isfinite(time_s):
                points.setdefault(time_s, []).append(f"{label} {landmark}")
    marks = (Interval(time_s, time_s, "; ".join(points[time_s])) for time_s in sorted(points))
    return Tier(name, tuple(marks), is_points=True)
