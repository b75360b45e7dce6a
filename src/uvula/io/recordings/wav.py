"""Sound as WAV, which forced aligners and Praat read."""

import wave
from pathlib import Path

import numpy as np

from uvula.data.audio import Audio

FULL_SCALE = 2**15


def write_wav(audio: Audio, path: Path) -> None:
    """Mono, with 16 bits, at the sound's own rate. Its first sample is 0 s in a TextGrid."""
    samples = np.rint(audio.samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, audio.rate_hz, len(samples), "NONE", ""))
        file.writeframes(samples.astype(np.int16).tobytes())
