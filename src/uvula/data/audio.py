"""A recording's sound."""

from dataclasses import dataclass

from uvula.shape.arrays import Array


@dataclass(frozen=True)
class Audio:
    samples: Array
    """(samples,): mono, from -1 to 1"""
    rate_hz: int
    start_s: float = 0.0
    """When the first sample sounds, on the clock of the frames' `time_s`."""
