"""The steady rate behind the times of frames, whose clock may be coarse and may skip frames."""

import numpy as np

from uvula.shape.arrays import Array

TICKS_S = (1.0, 0.1, 0.01, 0.0025, 0.001)
"""What clocks count in: decimal places of a second, and the 2.5 ms of Siemens scanners."""
MIN_SLIPS = 3
"""A slip is a step that the clock's rounding made longer. Fewer long steps than this are drops."""
SAME_RATE = 2e-4
"""The share by which two rates may differ and be one, such as 83.28 and 83.278."""
# These margins were set by hand.
UNEVEN_RATIO = 1.4
"""A step this many times another is a slip or a drop, and not jitter."""
DROP_RATIO = 1.5
"""A step this many times the usual one is nearer to two frames than to one."""
ROUNDING_TICKS = 1.25
"""Rounding alone keeps times within one tick of a steady clock. The rest is a margin."""
SLIP_TICKS = 1.1
"""A slip is one tick longer than the usual step. The rest is a margin."""
FREQUENT_SLIPS_SHARE = 0.1
"""Of the steps. Scanners do not drop frames this often."""
COARSE_CLOCK_FRAMES = 1.5
"""A clock that is coarser than the frames is steady if it strays by no more than this."""
WHOLE_TOLERANCE = 1e-3
"""A count of ticks this near a whole number is one."""


def steady_times(time_s: Array) -> tuple[Array, float] | None:
    """Each frame's time and the frames per second, from what a clock read at each frame.

    Parameters
    ----------
    time_s
        (frames,), never falling. A clock that is coarser than the frames repeats its readings.

    Returns
    -------
    The times, freed of the clock's rounding where they are steady, and the rate. Dropped frames
    leave their gaps and do not lower the rate. None if the readings show no rate.
    """
    steps_s = np.diff(time_s)
    if not (steps_s > 0).any():
        return None
    if not (steps_s > 0).all():
        return _between_ticks(time_s)
    tick_s = next((tick for tick in TICKS_S if _are_whole(steps_s / tick)), 0.0)
    usual_s = np.quantile(steps_s, 0.5, method="lower")
    slots = np.arange(len(time_s))  # Each frame's number, counting dropped frames too.
    # A clock of 10 ms reads 83 frames/s as 10, 10, 10, 10, 20: slips, and no frame is lost.
    n_long = (steps_s > UNEVEN_RATIO * steps_s.min()).sum()
    n_short = (steps_s < steps_s.max() / UNEVEN_RATIO).sum()
    slips = min(n_long, n_short)
    if slips < MIN_SLIPS or _fit_line(slots, time_s)[1] > ROUNDING_TICKS * tick_s:
        # Where a slip would be as long as a drop, only longer steps are surely drops.
        slips_often = slips > max(MIN_SLIPS, FREQUENT_SLIPS_SHARE * len(steps_s))
        slip_s = SLIP_TICKS * tick_s if slips_often else 0.0
        is_single = steps_s < max(DROP_RATIO * usual_s, usual_s + slip_s)
        frames = np.where(is_single, 1, np.rint(steps_s / steps_s[is_single].mean()))
        slots = np.r_[0, frames.cumsum()]
    period_s, range_s = _fit_line(slots, time_s)
    if range_s <= ROUNDING_TICKS * tick_s:
        time_s = time_s[0] + slots * period_s
    return time_s, _rate(period_s)


def count_dropped(time_s: Array, fps: float | None) -> int:
    """How many more frames this rate would have put between the first time and the last."""
    return max(round(float(time_s[-1] - time_s[0]) * fps) + 1 - len(time_s), 0) if fps else 0


def _between_ticks(time_s: Array) -> tuple[Array, float] | None:
    """Only the first frame after each tick is timed, to within a frame."""
    firsts = np.flatnonzero(np.diff(time_s)) + 1
    if len(firsts) < 2:
        return None
    period_s, range_s = _fit_line(firsts, time_s[firsts])
    is_steady = range_s <= COARSE_CLOCK_FRAMES * period_s
    return (time_s[0] + np.arange(len(time_s)) * period_s, _rate(period_s)) if is_steady else None


def _fit_line(slots: Array, time_s: Array) -> tuple[float, float]:
    """The time per slot of the best straight line, and the range of the times' residuals."""
    centred = slots - slots.mean()
    period_s = float(centred @ (time_s - time_s[0]) / (centred @ centred))
    return period_s, float(np.ptp(time_s - period_s * slots))


def _are_whole(counts: Array) -> bool:
    is_whole = np.abs(counts - np.rint(counts)) < WHOLE_TOLERANCE
    return bool(is_whole.all() and counts.min() > WHOLE_TOLERANCE)


def _rate(period_s: float) -> float:
    """To six digits, so that 49.99999999 reads 50."""
    return float(f"{1 / period_s:.6g}")
