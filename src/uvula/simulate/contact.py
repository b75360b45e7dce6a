"""Contact between simulated tissues: boundaries may touch, and never cross."""

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.polylines import ray_crossings


def pressed(soft: Array, obstacle: Array, centre: Array, share: float = 1.0) -> Array:
    """The curve `soft`, drawn towards `centre` by this share of what lies beyond the obstacle."""
    rays = soft - centre
    beyond = 1 - np.minimum(reach(rays, obstacle - centre), 1)
    flattened: Array = soft - share * beyond[:, None] * rays
    return flattened


def reach(rays: Array, curve: Array) -> Array:
    """The multiple of each ray from the origin that first meets the curve; infinite for a miss."""
    rays, curve = np.ascontiguousarray(rays, float), np.ascontiguousarray(curve, float)
    first = ray_crossings(curve[None], np.zeros_like(rays), rays)[0, 0]
    return np.where(np.isnan(first), np.inf, first)
