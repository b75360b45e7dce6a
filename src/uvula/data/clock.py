"""The steady rate behind the times of frames, whose clock may be coarse and may skip frames."""

import numpy as np

from uvula.shape.arrays import Array

TICKS_S = (1.0, 0.1, 0.01, 0.0025, 0.001)
"""What clocks count in: decimal places of a second, and the 2.5 ms of Siemens scanners."""
FEWEST_SLIPS = 3
"""A step that is a whole frame too long is a dropped frame, unless it recurs like clockwork."""
SAME_RATE = 2e-4
"""The share by which two rates may differ and be one, such as 83.28 and 83.278."""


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
    slots = np.arange(len(time_s))
    # A clock of 10 ms reads 83 frames/s as 10, 10, 10, 10, 20: slips, and no frame is lost.
    slips = min((steps_s > 1.4 * steps_s.min()).sum(), (steps_s < steps_s.max() / 1.4).sum())
    if slips < FEWEST_SLIPS or _line(slots, time_s)[1] > 1.25 * tick_s:
        # Where a slip would be as long as a drop, only longer steps are surely drops.
        slack_s = tick_s if slips > max(FEWEST_SLIPS, len(steps_s) / 10) else 0.0
        is_single = steps_s < max(1.5 * usual_s, usual_s + 1.1 * slack_s)
        frames = np.where(is_single, 1, np.rint(steps_s / steps_s[is_single].mean()))
        slots = np.r_[0, frames.cumsum()]
    period_s, spread_s = _line(slots, time_s)
    is_rounded = spread_s <= 1.25 * tick_s
    return time_s[0] + slots * period_s if is_rounded else time_s, _rate(period_s)


def count_dropped(time_s: Array, fps: float | None) -> int:
    """How many more frames this rate would have put between the first time and the last."""
    return max(round(float(time_s[-1] - time_s[0]) * fps) + 1 - len(time_s), 0) if fps else 0


def _between_ticks(time_s: Array) -> tuple[Array, float] | None:
    """Only the first frame after each tick is timed, to within a frame."""
    firsts = np.flatnonzero(np.diff(time_s)) + 1
    if len(firsts) < 2:
        return None
    period_s, spread_s = _line(firsts, time_s[firsts])
    is_steady = spread_s <= 1.5 * period_s
    return (time_s[0] + np.arange(len(time_s)) * period_s, _rate(period_s)) if is_steady else None


def _line(slots: Array, time_s: Array) -> tuple[float, float]:
    """The time per slot of the best straight line, and how widely the times spread around it."""
    centred = slots - slots.mean()
    period_s = float(centred @ (time_s - time_s[0]) / (centred @ centred))
    return period_s, float(np.ptp(time_s - period_s * slots))


def _are_whole(counts: Array) -> bool:
    return bool(np.abs(counts - np.rint(counts)).max() < 1e-3 < counts.min())


def _rate(period_s: float) -> float:
    return float(f"{1 / period_s:.6g}")
