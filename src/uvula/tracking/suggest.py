"""Picks frames that stand for many others, the more so where the tracker is unsure."""

import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.footage import spread

MAX_CANDIDATES = 1500


def most_informative(shapes: Array, doubt: Array, count: int) -> Array:
    """Rows of `shapes` (frames, numbers), best first.

    Each pick is the one that most shortens the way from every frame to its nearest pick, with
    frames weighted by their `doubt`.
    """
    from scipy.spatial.distance import cdist

    size = max(MAX_CANDIDATES, count)
    rows = np.union1d(spread(np.arange(len(shapes)), size), np.argsort(-doubt)[: size // 10])
    centred = shapes[rows] - shapes[rows].mean(0)
    distances = cdist(centred, centred).astype(np.float32)
    nearest, picks = np.full(len(rows), distances.max(), np.float32), list[int]()
    for _ in range(min(count, len(rows))):
        remaining = np.minimum(distances, nearest) @ doubt[rows].astype(np.float32)
        remaining[picks] = np.inf
        picks.append(int(remaining.argmin()))
        nearest = np.minimum(nearest, distances[picks[-1]])
    return rows[picks]
