"""Picks frames that stand for many others, the more so where the tracker is unsure."""

import numpy as np

from uvula.shape.arrays import Array
from uvula.threads import one_blas_thread
from uvula.tracking.chunks import even_sample

MAX_CANDIDATES = 1500
"""The table of distances grows with the square of this."""


@one_blas_thread()
def most_informative(shapes: Array, weights: Array, count: int) -> Array:
    """Rows of `shapes` (frames, numbers), best first.

    Each pick is the one that most lowers the weighted sum of the distances from every frame to its
    nearest pick.
    """
    from scipy.spatial.distance import pdist, squareform

    size = max(MAX_CANDIDATES, count)
    heaviest = np.argsort(-weights)[: size // 10]
    rows = np.union1d(even_sample(np.arange(len(shapes)), size), heaviest)
    distances = squareform(pdist(shapes[rows])).astype(np.float32)
    nearest = np.full(len(rows), distances.max(), np.float32)
    picks: list[int] = []
    for _ in range(min(count, len(rows))):
        remaining = np.minimum(distances, nearest) @ weights[rows].astype(np.float32)
        remaining[picks] = np.inf
        picks.append(int(remaining.argmin()))
        nearest = np.minimum(nearest, distances[picks[-1]])
    return rows[picks]
