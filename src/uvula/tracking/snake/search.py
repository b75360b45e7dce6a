"""Step 1: the best candidate for every point at once, by dynamic programming."""

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

TEMPERATURE = 4.0
"""Energies over this are log-likelihoods: 2 for a Gaussian, doubled as samples overlap."""


@kernel
def best_candidates(
    costs: Array, shape: Array, normals: Array, offsets: Array, spacing: Array, continuity: float
) -> Array:
    """The candidate (points,) that each point takes at the global minimum of equation 13.

    `costs` (candidates, points) holds the energies of single points. Equation 14 links point j to
    the next, which it wants `spacing[j]` away; a negative spacing marks the end of a contour.
    """
    n_candidates, n_points = costs.shape
    # The least energy of all later points and links, given this point's candidate.
    best = np.zeros((n_points, n_candidates), np.float32)
    x, y = np.empty((2, n_points, n_candidates), np.float32)
    for point in range(n_points):
        for here in range(n_candidates):
            x[point, here] = shape[point, 0] + offsets[here] * normals[point, 0]
            y[point, here] = shape[point, 1] + offsets[here] * normals[point, 1]
    following = np.zeros((n_points, n_candidates), np.int32)
    for point in range(n_points - 2, -1, -1):
        weight = np.float32(continuity if spacing[point] >= 0 else 0)
        wanted = np.float32(spacing[point])
        for here in range(n_candidates):
            least, choice = np.float32(np.inf), 0
            for there in range(n_candidates):
                dx, dy = x[point + 1, there] - x[point, here], y[point + 1, there] - y[point, here]
                stretch = np.sqrt(dx * dx + dy * dy) - wanted
                energy = (
                    weight * stretch * stretch + costs[there, point + 1] + best[point + 1, there]
                )
                if energy < least:
                    least, choice = energy, there
            best[point, here], following[point, here] = least, choice
    chosen = np.empty(n_points, np.int64)
    chosen[0] = np.argmin(costs[:, 0] + best[0])
    for point in range(n_points - 1):
        chosen[point + 1] = following[point, chosen[point]]
    return chosen


@kernel
def match_variance(costs: Array, offsets: Array, chosen: Array) -> Array:
    """(points,): the mean squared distance from the chosen candidate to those that fit as well."""
    variances = np.empty(len(chosen))
    for point, choice in enumerate(chosen):
        least, total, moment = costs[:, point].min(), 0.0, 0.0
        for candidate, offset in enumerate(offsets):
            likelihood = np.exp((least - costs[candidate, point]) / TEMPERATURE)
            total += likelihood
            moment += likelihood * (offset - offsets[choice]) ** 2
        variances[point] = moment / total
    return variances
