"""A recording's sound."""

from dataclasses import dataclass

from uvula.shape.arrays import Array


@dataclass(frozen=True)
class Audio:
    """A recording's sound, as from `read_audio`.

    Parameters
    ----------
    samples
        (samples,): mono, from -1 to 1.
    rate_hz
        Samples per second.
    start_s
        When the first sample sounds, on the clock of the frames' `time_s`.
    """

    samples: Array
    rate_hz: int
    start_s: float = 0.0
