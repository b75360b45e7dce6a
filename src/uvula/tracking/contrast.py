"""Takes brightness and coil shading out of square patches, for training and tracking alike."""

from functools import cache

import numpy as np

from uvula.shape.arrays import Array


def local_level(patches: Array) -> Array:
    """The brightness around each pixel of patches (..., size, size), kept above zero."""
    blur = _blur_matrix(patches.shape[-1])
    level: Array = blur @ patches @ blur.T
    level += 0.15 * patches.mean((-2, -1), keepdims=True) + np.float32(1e-20)
    return level


def normalise(patches: Array, level: Array | None = None) -> Array:
    """Non-negative patches mapped to between -1.5 and 2.5, with `level` at 0.5.

    The curve saturates, so bright fat or a row of noise cannot swamp a faint edge.
    """
    total = patches + (local_level(patches) if level is None else level)
    np.divide(patches, total, out=total)
    total *= 4
    total -= 1.5
    return total


@cache
def _blur_matrix(size: int) -> Array:
    offsets = np.subtract.outer(np.arange(size), np.arange(size))
    weights = np.exp(-0.5 * (offsets / (size / 9)) ** 2)
    rows: Array = weights / weights.sum(1, keepdims=True)
    return rows.astype(np.float32)
