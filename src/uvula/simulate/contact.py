"""Contact between simulated tissues: boundaries may touch, and never cross."""

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array


def pressed(soft: Array, obstacle: Array, centre: Array, share: float = 1.0) -> Array:
    """The curve `soft`, drawn towards `centre` by this share of what lies beyond the obstacle."""
    rays = soft - centre
    beyond = 1 - np.minimum(reach(rays, obstacle - centre), 1)
    flattened: Array = soft - share * beyond[:, None] * rays
    return flattened


@kernel
def reach(rays: Array, curve: Array) -> Array:
    """The multiple of each ray from the origin that first meets the curve; infinite for a miss."""
    multiples = np.full(len(rays), np.inf)
    for ray in range(len(rays)):
        x, y = rays[ray, 0], rays[ray, 1]
        for k in range(len(curve) - 1):
            before = x * curve[k, 1] - y * curve[k, 0]
            after = x * curve[k + 1, 1] - y * curve[k + 1, 0]
            if before * after <= 0 and before != after:
                area = curve[k, 0] * curve[k + 1, 1] - curve[k, 1] * curve[k + 1, 0]
                if area / (after - before) > 0:
                    multiples[ray] = min(multiples[ray], area / (after - before))
    return multiples
