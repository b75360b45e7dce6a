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
LANDMARK_COLUMNS = tuple(f"{name}_s" for name in LANDMARKS)
RISING_ENDINGS = (
    "velic_opening_mm",
    "lip_protrusion_mm",
    "larynx_height_mm",
    "top_y_mm",
    "_intensity",
)
"""The endings of variables whose gestures usually go towards a maximum."""
STEP_S = 0.001
"""The variable is interpolated to this step, so that landmarks may fall between frames."""
# The rest were set by hand. `benchmarks.analyses study` checks the landmarks against sound.
SMOOTHING_S = 0.010
"""The SD of the Gaussian that smooths the variable before its speed is taken."""
REACH_S = 0.4
"""How far from its interval a gesture may start or end."""
LAG_S = 0.05
"""How far from its interval a gesture may peak, since sound lags or leads the movement."""
SMALLEST_MOVEMENT_MM = 0.5
"""A smaller movement is noise."""
SMALLEST_MOVEMENT_SHARE = 0.05
"""The same for a column that is not in millimetres, as a share of its usual range."""
PAUSE_SPEED_SHARE = 0.5
"""Two movements are apart if the speed between them falls to this share of the slower one's."""
WOBBLE_SHARE = 0.2
"""A movement under this share of the range nearby is taken as part of a larger one."""
USUAL_RANGE = [0.05, 0.95]
"""The quantiles between which a variable usually lies."""
HELD_S = 2 * LAG_S
"""A constriction that is never released must form, and hold, within this of its interval."""
ROUNDING = 1e-6
"""Two values of a variable that differ by less are equal."""


def gesture_columns(variable: str) -> list[str]:
    """The landmarks' times, and then four measures in the variable's own unit."""
    unit = unit_of(variable)
    speed = f"{unit or '_per'}_s"
    sizes = f"extreme{unit}", f"amplitude{unit}"
    return [*LANDMARK_COLUMNS, *sizes, f"peak_velocity{speed}", f"release_velocity{speed}"]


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
    rows, smallest = [], SMALLEST_MOVEMENT_MM
    if unit_of(variable) != "_mm":
        usual = variables[variable].quantile(USUAL_RANGE).to_numpy(float)
        smallest = max(SMALLEST_MOVEMENT_SHARE * np.nan_to_num(np.ptp(usual)), ROUNDING)
    for start_s, end_s in zip(intervals.start_s, intervals.end_s, strict=True):
        found = _find_gesture(frame_s, values, (start_s, end_s), sign, threshold, smallest)
        if np.isfinite(found[0]):
            first, last = np.searchsorted(
                frame_s, [found[0], np.nanmax(found[: len(LANDMARK_COLUMNS)])]
            )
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
    smallest: float,
) -> Array:
    """`gesture_columns` for the interval's highest peak of `sign * values`; NaN if there is none.

    Onset and target are where the speed towards the peak passes `threshold` of its greatest, and
    release and offset likewise on the way back.
    """
    from scipy.interpolate import PchipInterpolator

    start_s, end_s = span_s
    found = np.full(len(gesture_columns("")), np.nan)
    near = slice(*np.searchsorted(time_s, [start_s - REACH_S, end_s + REACH_S]))
    known = np.isfinite(values[near])
    if known.sum() < 3:
        return found
    stamps = time_s[near][known]
    fine = np.arange(stamps[0], stamps[-1], STEP_S)
    # This interpolation never overshoots, so a closure stays flat and its aperture stays 0.
    height = PchipInterpolator(stamps, sign * values[near][known])(fine)
    smooth = gaussian_filter1d(height, SMOOTHING_S / STEP_S, mode="nearest")
    found_peak = _peak_and_flanks(smooth, np.maximum(start_s - fine, fine - end_s), smallest)
    if found_peak is None:
        return found
    first, peak, last = found_peak
    velocity = np.gradient(smooth, STEP_S)
    rise, fall = slice(first, peak + 1), slice(peak, last + 1)
    closing = first + _movement(velocity[rise], start_s - fine[rise], threshold, smallest)
    # Backwards in time, the release is one more movement towards the peak.
    backwards = _movement(-velocity[fall][::-1], fine[fall][::-1] - end_s, threshold, smallest)
    opening = last - backwards[::-1]
    marks = np.array([*closing, peak, *opening])
    around = np.searchsorted(time_s[near], fine[marks[[0, -1]]])
    # A gesture that spans an unmeasured frame is not given.
    if known[max(around[0] - 1, 0) : around[1] + 1].all():
        extreme = height[closing[-1] : opening[0] + 1].max()
        speeds = velocity[closing[1]], -velocity[opening[1]]
        found[:] = *fine[marks], sign * extreme, extreme - height[closing[0]], *speeds
        if last == peak:  # It is held, so it has no landmarks or speed of release.
            found[LANDMARKS.index("release") : len(LANDMARKS)] = found[-1] = np.nan
    return found


def _peak_and_flanks(
    height: Array, outside_s: Array, smallest: float
) -> tuple[int, int, int] | None:
    """Where the chosen peak's rise starts, its top, and where its fall ends.

    `outside_s` is how far each sample lies outside the interval; inside, it is 0 or less. Large
    peaks are tried first, so that a wobble during a closure does not split its gesture.
    """
    from scipy.signal import find_peaks

    # Without this slight tilt, two equal tops of one closure would both count as prominent.
    tilted = height + 1e-9 * np.arange(len(height))
    for prominence in (max(smallest, WOBBLE_SHARE * np.ptp(height)), smallest):
        peaks = find_peaks(tilted, prominence=prominence)[0]
        tops = [_middle_of_top(height, peak) for peak in peaks]
        near = [k for k, top in enumerate(tops) if outside_s[top] <= LAG_S]
        if near:
            k = max(near, key=lambda k: (outside_s[tops[k]] <= 0, height[tops[k]]))
            earlier, top, later = [0, *tops, len(height)][k : k + 3]
            rise, fall = height[earlier : top + 1].argmin(), height[top:later].argmin()
            return earlier + int(rise), top, top + int(fall)
    return _held_constriction(height, outside_s, smallest)


def _held_constriction(
    height: Array, outside_s: Array, smallest: float
) -> tuple[int, int, int] | None:
    """As `_peak_and_flanks`, for a rise with no fall, such as that of [g] into a close [i]."""
    is_inside, is_near = outside_s <= 0, outside_s <= HELD_S
    if not is_inside.any() or outside_s[-1] <= LAG_S:
        return None
    top = int(np.where(is_inside, height, -np.inf).argmax())
    before, after = slice(top + 1), slice(top, None)
    is_made = height[top] - height[before][is_near[before]].min() >= smallest
    is_held = np.ptp(height[after][is_near[after]]) < smallest
    return (int(height[before].argmin()), top, top) if is_made and is_held else None


def _middle_of_top(height: Array, peak: int) -> int:
    """A closure has a flat top."""
    lower = np.flatnonzero(height < height[peak] - ROUNDING)
    return int(lower[lower < peak].max() + lower[lower > peak].min()) // 2


def _movement(speed: Array, early_s: Array, threshold: float, smallest: float) -> Array:
    """The `_fast_stretch` of the movement that makes the constriction, from the rise towards it.

    The rise may hold earlier movements, such as the one from rest into the vowel before. Those end
    well before the interval, which starts `early_s` after each sample.
    """
    from scipy.signal import find_peaks

    # The padding lets the first or last sample be a peak, and shifts the indices by 1.
    peaks, properties = find_peaks(np.pad(speed, 1), prominence=0)
    peaks = peaks[properties["prominences"] >= (1 - PAUSE_SPEED_SHARE) * speed[peaks - 1]] - 1
    starts = [0]
    for before, after in pairwise(peaks):
        if speed[before:after].min() <= PAUSE_SPEED_SHARE * min(speed[before], speed[after]):
            starts.append(int(before + speed[before:after].argmin()))
    chosen = 0
    for first, stop in pairwise([*starts, len(speed)]):
        if speed[first:stop].sum() * STEP_S >= smallest:
            chosen = first
            if early_s[first + _fast_stretch(speed[first:stop], threshold)[-1]] <= LAG_S:
                break
    return chosen + _fast_stretch(speed[chosen:], threshold)


def _fast_stretch(speed: Array, threshold: float) -> Array:
    """The first, the fastest and the last index of the fast stretch around the greatest speed."""
    fastest = speed.argmax()
    slow = np.flatnonzero(speed < threshold * speed[fastest])
    first = slow[slow < fastest].max(initial=0)
    last = slow[slow > fastest].min(initial=len(speed) - 1)
    return np.array([first, fastest, last])


def landmark_tier(table: pd.DataFrame, name: str) -> Tier:
    """A point tier of the landmarks in a table of gestures. Those that coincide share a point."""
    points: dict[float, list[str]] = {}
    times = table[list(LANDMARK_COLUMNS)].to_numpy(float).round(6)
    for label, row in zip(table["label"], times, strict=True):
        for landmark, time_s in zip(LANDMARKS, row.tolist(), strict=True):
            if np.isfinite(time_s):
                points.setdefault(time_s, []).append(f"{label} {landmark}")
    marks = (Interval(time_s, time_s, "; ".join(points[time_s])) for time_s in sorted(points))
    return Tier(name, tuple(marks), is_points=True)
