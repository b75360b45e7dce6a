"""A short text that tells one recording from all others, and survives renaming and converting.

It holds the recording's size, and the signs of the coarsest cosine coefficients of four frames.
So it follows both the head's shape and its movements, and no picture can be made from it.
"""

import numpy as np

from uvula.data.recording import Recording
from uvula.shape.arrays import Array

# Stored files hold fingerprints, so these two numbers can never change.
FRAMES = 4
"""Evenly spread over the recording."""
COEFFICIENTS = 12
"""Along each side of a frame."""
MAX_CHANGED_SHARE = 0.2
"""The share of signs that may differ. H.264 changes fewer in `benchmarks.belonging`."""
ANY = "any"
"""What a user writes in place of a fingerprint, to vouch for a label file."""


def fingerprint_of(recording: Recording) -> str:
    """Such as `90x68x68-f3a1...`: frames, rows, columns, and the signs in hexadecimal."""
    count, (rows, columns) = recording.n_frames, recording.image_shape
    numbers = ((np.arange(FRAMES) + 0.5) * count / FRAMES).astype(int)
    frames = np.nan_to_num(recording.take(numbers.tolist()).astype(float), posinf=0, neginf=0)
    coarse = _cosines(COEFFICIENTS, rows) @ frames @ _cosines(COEFFICIENTS, columns).T
    coefficients = _cosines(FRAMES, FRAMES) @ coarse.reshape(FRAMES, -1)
    # In a still picture the movements are zero, give or take rounding.
    signs = coefficients > 1e-9 * np.abs(coefficients).max()
    return f"{count}x{rows}x{columns}-{np.packbits(signs).tobytes().hex()}"


def is_same_recording(one: str, other: str) -> bool:
    """Whether two fingerprints are of the same frames, however those were compressed."""
    if ANY in (one, other):
        return True
    if one.partition("-")[0] != other.partition("-")[0] or len(one) != len(other):
        return False
    return bool((_signs(one) != _signs(other)).mean(1).max() <= MAX_CHANGED_SHARE)


def _cosines(count: int, length: int) -> Array:
    return np.asarray(np.cos(np.pi * np.outer(np.arange(count), np.arange(length) + 0.5) / length))


def _signs(fingerprint: str) -> Array:
    packed = np.frombuffer(bytes.fromhex(fingerprint.partition("-")[2]), np.uint8)
    return np.unpackbits(packed).reshape(FRAMES, -1)
