"""Which of a DICOM series' many clocks tells the order and the times of its frames."""

import math
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uvula.data.clock import steady_times
from uvula.errors import UvulaWarning
from uvula.io.recordings.declared import TIME_DECIMALS
from uvula.shape.arrays import Array

DAY_S = 86400
_EXACT_FRAMES = 100
"""A clock that ticks slower than the frames gives the rate to within 1% over this many."""
_MAX_FALLS = 0.25
"""A clock that falls back at a larger share of its steps is shuffled, and does not restart."""
_INTERLEAVED = 0.75
"""Runs that overlap in time halve the usual step once they are sorted. Other runs keep it."""


class Clocks(NamedTuple):
    """What a frame's fields say of its time. Each is NaN where absent."""

    frame_s: tuple[float, ...]
    """Its acquisition, by each field that an enhanced file has for a frame."""
    file_s: tuple[float, ...]
    """The same by each field of its file, and last by the file's own start."""
    trigger_s: float
    """Since a trigger, which may be the start of the scan, or of a part of it."""
    content_s: float
    """When the image was made. Some scanners mean its acquisition, others its reconstruction."""
    position: float
    """Its number in order of time."""
    interval_s: float

    def later(self, offset_s: float) -> Clocks:
        """For a frame this long after the first of its file; NaN if the file does not say."""
        shift_s = 0.0 if math.isnan(offset_s) else offset_s
        return self._replace(
            file_s=tuple(start_s + offset_s for start_s in self.file_s),
            trigger_s=self.trigger_s + shift_s,
            content_s=self.content_s + offset_s,
        )


def in_time_order(path: Path, clocks: Sequence[Clocks], n_files: int) -> tuple[Array, Array | None]:
    """The order of the frames, and then their times from 0, if the series tells them.

    `clocks` come in order of instance number, which settles ties. The clocks are tried in the
    order that docs/coordinates.md gives.
    """
    _, _, trigger_s, content_s, position, interval_s = zip(*clocks, strict=True)
    acquired = list(map(_from_start, np.transpose([k.frame_s + k.file_s for k in clocks])))
    acquired = [clock for clock in acquired if np.ptp(clock) > 0]  # False if it has a NaN.
    positions = np.nan_to_num(position)

    # A clock that tells every frame from the next.
    for clock in _fine_clocks(acquired, np.array(trigger_s), positions):
        if np.isfinite(clock).all() and len(set(clock)) == len(clock):
            return clock.argsort(), np.sort(clock - clock.min()).round(TIME_DECIMALS)

    # A stated interval between frames.
    if 1 < n_files < len(clocks):
        acquired = []  # Files of several frames that start at one time follow each other.
    order = np.lexsort([positions, *acquired[::-1]])
    if interval_s[0] > 0:
        is_counted = (np.diff(positions[order]) > 0).all()
        slots = positions[order] - positions.min() if is_counted else np.arange(len(order))
        return order, slots * interval_s[0]

    # A clock of acquisition that ticks slower than the frames.
    for clock in acquired:
        if (np.diff(clock[order]) >= 0).all() and steady_times(clock[order]):
            ticks = np.flatnonzero(np.diff(clock[order]))
            if ticks[-1] - ticks[0] < _EXACT_FRAMES:
                _warn(f"{path} has a coarse clock and few frames, so its rate is rough.")
            return order, clock[order]

    # The time at which each image was made.
    made_s = _from_start(np.array(content_s))
    if not (acquired or positions.any()) and np.ptp(made_s) > 0:
        order = made_s.argsort(kind="stable")
    if (np.diff(made_s[order]) >= 0).all() and steady_times(made_s[order]):
        _warn(f"{path} is timed only by ContentTime, which may be when images were reconstructed.")
        return order, made_s[order]
    if n_files > 1 and not positions.any():
        _warn(f"{path} does not time each frame, so they are in order of instance number.")
    return order, None


def _fine_clocks(acquired: list[Array], trigger_s: Array, positions: Array) -> Iterator[Array]:
    """The clocks that may tell every frame from the next, the most trusted first."""
    yield from acquired
    if not acquired and _restarts(trigger_s):
        return
    # A trigger's time counts from the start of the scan, or from that of each acquisition.
    for clock in (trigger_s, *(start_s + trigger_s for start_s in acquired)):
        if all((np.diff(other[clock.argsort()]) >= 0).all() for other in (*acquired, positions)):
            yield clock


def _restarts(trigger_s: Array) -> bool:
    """Whether it climbs and falls back again and again, as it does at each beat of a heart."""
    steps_s = np.diff(trigger_s)
    falls = steps_s < 0
    if not 0 < falls.sum() < _MAX_FALLS * len(steps_s):
        return False
    # The runs of shuffled files do not overlap in time, and those of heartbeats do.
    return bool(np.median(np.diff(np.sort(trigger_s))) < _INTERLEAVED * np.median(steps_s))


def _from_start(clock_s: Array) -> Array:
    if np.ptp(clock_s) > DAY_S / 2:  # It ran past midnight, with no date.
        clock_s = (clock_s + DAY_S / 2) % DAY_S
    return np.asarray(clock_s - clock_s.min()).round(TIME_DECIMALS)


def _warn(problem: str) -> None:
    warnings.warn(f"{problem} Give --fps if you know the rate.", UvulaWarning, stacklevel=1)
