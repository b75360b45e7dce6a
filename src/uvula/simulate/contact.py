"""Contact between simulated tissues: boundaries may touch, and never cross."""

from collections.abc import Sequence

import numpy as np

from uvula.shape.arrays import Array


def press(soft: Array, obstacles: Sequence[Array], centre: Array) -> None:
    """Pull the curve `soft`, in place, towards `centre` until no obstacle cuts it."""
    rays = soft - centre
    for obstacle in obstacles:
        corners = obstacle - centre
        rays *= np.nan_to_num(_reach(rays, corners), nan=1).min(1, initial=1)[:, None]
        # An obstacle's corner can still poke through a segment, between two of the points.
        excess = np.nan_to_num(_reach(corners, rays), nan=1).max(0, initial=1)
        rays /= np.maximum(np.append(excess, 1), np.append(1, excess))[:, None]
    soft[:] = centre + rays


def _reach(rays: Array, curve: Array) -> Array:
    """(rays, segments): the multiple of each ray that lands on each segment; NaN for a miss."""
    side = rays[:, :1] * curve[:, 1] - rays[:, 1:] * curve[:, 0]
    area = curve[:-1, 0] * curve[1:, 1] - curve[:-1, 1] * curve[1:, 0]
    crosses = side[:, :-1] * side[:, 1:] < 0
    reach = np.divide(area, np.diff(side), out=np.zeros(crosses.shape), where=crosses)
    return np.where(reach > 0, reach, np.nan)
