"""Sound as WAV, which forced aligners and Praat read."""

import wave
from pathlib import Path

import numpy as np

from uvula.data.audio import Audio

FULL_SCALE = 2**15
"""Of a 16-bit sample."""


def write_wav(audio: Audio, path: Path) -> None:
    """Mono, with 16 bits, at the sound's own rate. Its first sample is 0 s in a TextGrid."""
    samples = np.rint(audio.samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1)
    with wave.open(str(path), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(audio.rate_hz)
        file.writeframes(samples.astype(np.int16).tobytes())
