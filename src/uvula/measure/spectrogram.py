"""A broad-band spectrogram, like Praat's."""

from typing import NamedTuple

import numpy as np

from uvula.data.audio import Audio
from uvula.shape.arrays import Array

WINDOW_S = 0.008
"""A Hann window of this length resolves about 250 Hz, which shows formants and not harmonics."""
STEP_S = 0.001
"""The shortest time from one column to the next."""
RANGE_DB = 50.0
"""From black to white."""
PRE_EMPHASIS_HZ = 1000.0
"""Above this, the level is raised by 6 dB per octave."""
PADDING = 4
"""The transform is this many times as long as the window, for a smooth picture."""
SILENCE = 1e-20
"""A power that keeps the logarithm of zero finite."""


class Spectrogram(NamedTuple):
    level: Array
    """(frequencies, times), rising from 0 Hz: 1 at the loudest, 0 from `RANGE_DB` below it"""
    start_s: float
    end_s: float
    top_hz: float


def spectrogram(
    audio: Audio,
    *,
    start_s: float = 0.0,
    end_s: float | None = None,
    top_hz: float = 5000.0,
    max_columns: int = 3000,
) -> Spectrogram:
    """Of a stretch of the sound, in seconds from its first sample, as a TextGrid counts them."""
    rate, samples = audio.rate_hz, audio.samples
    end_s = len(samples) / rate if end_s is None else end_s
    count = int(np.clip((end_s - start_s) / STEP_S, 1, max_columns))
    middles = start_s + (np.arange(count) + 0.5) * (end_s - start_s) / count
    width = max(4, round(WINDOW_S * rate))
    wanted = np.round(middles * rate).astype(int)[:, None] + np.arange(width) - width // 2
    is_in_sound = (wanted >= 0) & (wanted < len(samples))
    windows = np.where(is_in_sound, samples.take(wanted, mode="clip"), 0)
    frequency = np.fft.rfftfreq(PADDING * width, 1 / rate)
    shown = frequency[frequency <= top_hz]
    spectra = np.fft.rfft(windows * np.hanning(width), PADDING * width)[:, : len(shown)]
    power = np.abs(spectra) ** 2 * (1 + (shown / PRE_EMPHASIS_HZ) ** 2)
    decibels = 10 * np.log10(power.T / max(power.max(), SILENCE) + SILENCE)
    return Spectrogram(np.clip(1 + decibels / RANGE_DB, 0, 1), start_s, end_s, float(shown[-1]))
