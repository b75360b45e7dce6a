"""Compiled geometry of polylines: the closest place, crossings, and even spacing.

A *place* on a polyline is a fractional index: 2.25 is a quarter of the way from point 2 to point 3.
"""

import math

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

_TINY = 1e-18
"""Added to a length or its square, so that a repeated point divides nothing by zero."""


@kernel
def closest_place(
    point: tuple[float, ...], curve: Array, start: int, stop: int
) -> tuple[float, float]:
    """The distance from a point to `curve[start:stop]`, and the closest place on `curve`.

    The point is a tuple, so that the compiler knows the number of dimensions and unrolls the loops.
    """
    least_squared, place = np.inf, float(start)
    for k in range(start, stop - 1):
        along = length_squared = 0.0
        for axis in range(len(point)):
            step = curve[k + 1, axis] - curve[k, axis]
            along += (point[axis] - curve[k, axis]) * step
            length_squared += step**2
        share = min(max(along / (length_squared + _TINY), 0.0), 1.0)
        squared = 0.0
        for axis in range(len(point)):
            step = curve[k + 1, axis] - curve[k, axis]
            squared += (point[axis] - curve[k, axis] - share * step) ** 2
        if squared < least_squared:
            least_squared, place = squared, k + share
    return math.sqrt(least_squared), place


@kernel
def closest_places(points: Array, curve: Array) -> tuple[Array, Array]:
    """`closest_place` for each of the points (points, 2 or 3), on the whole curve."""
    distances, places = np.empty(len(points)), np.empty(len(points))
    for k, point in enumerate(points):
        if len(point) == 2:
            found = closest_place((point[0], point[1]), curve, 0, len(curve))
        else:
            found = closest_place((point[0], point[1], point[2]), curve, 0, len(curve))
        distances[k], places[k] = found
    return distances, places


@kernel
def value_at(values: Array, place: float) -> float:
    """One number per point of a polyline, interpolated at a place."""
    k = min(int(place), len(values) - 2)
    return float(values[k] + (place - k) * (values[k + 1] - values[k]))


@kernel
def evenly_spaced(curves: Array, count: int) -> Array:
    """Curves (curves, points, dimensions) as `count` points each, evenly spaced from end to end."""
    n_points, n_axes = curves.shape[1:]
    spaced, arc = np.empty((len(curves), count, n_axes)), np.zeros(n_points)
    for number, curve in enumerate(curves):
        for k in range(1, n_points):
            length_squared = 0.0
            for axis in range(n_axes):
                length_squared += (curve[k, axis] - curve[k - 1, axis]) ** 2
            arc[k] = arc[k - 1] + math.sqrt(length_squared)
        before, after = 0, min(1, n_points - 1)
        for step in range(count):
            wanted = arc[-1] * step / max(count - 1, 1)
            while after < n_points - 1 and arc[after] < wanted:
                before, after = after, after + 1
            share = (wanted - arc[before]) / (arc[after] - arc[before] + _TINY)
            for axis in range(n_axes):
                start = curve[before, axis]
                spaced[number, step, axis] = start + share * (curve[after, axis] - start)
    return spaced


@kernel
def segments_cross(
    start: tuple[float, float],
    end: tuple[float, float],
    other_start: tuple[float, float],
    other_end: tuple[float, float],
) -> bool:
    """Whether two segments in the plane cross. Those that only touch do not.

    It has no branches, so that a loop over many segments can test several at once.
    """
    step_x, step_y = end[0] - start[0], end[1] - start[1]
    other_x, other_y = other_end[0] - other_start[0], other_end[1] - other_start[1]
    offset_x, offset_y = other_start[0] - start[0], other_start[1] - start[1]
    # The two lines meet at the share `along / determinant` of each segment.
    determinant = step_x * other_y - step_y * other_x
    along = offset_x * other_y - offset_y * other_x
    other_along = offset_x * step_y - offset_y * step_x
    return (along * (along - determinant) < 0) & (other_along * (other_along - determinant) < 0)


@kernel
def ray_crossings(curves: Array, origins: Array, directions: Array) -> Array:
    """Where rays (rays, 2) first and last cross each of the curves (curves, points, 2).

    Returns (2, curves, rays): multiples of each ray's direction from its origin; NaN for a miss.
    """
    found = np.full((2, len(curves), len(origins)), np.nan)
    x, y = origins[:, 0].copy(), origins[:, 1].copy()
    dx, dy = directions[:, 0].copy(), directions[:, 1].copy()
    first, last = np.empty_like(x), np.empty_like(x)
    for number, curve in enumerate(curves):
        first[:], last[:] = np.inf, -np.inf
        for k in range(1, len(curve)):
            from_x, from_y = curve[k - 1, 0], curve[k - 1, 1]
            to_x, to_y = curve[k, 0], curve[k, 1]
            for ray in range(len(x)):  # Rays run innermost, so that several are tested at once.
                from_across = (from_x - x[ray]) * dy[ray] - (from_y - y[ray]) * dx[ray]
                to_across = (to_x - x[ray]) * dy[ray] - (to_y - y[ray]) * dx[ray]
                from_along = (from_x - x[ray]) * dx[ray] + (from_y - y[ray]) * dy[ray]
                to_along = (to_x - x[ray]) * dx[ray] + (to_y - y[ray]) * dy[ray]
                share = from_across / (from_across - to_across)
                along = from_along + share * (to_along - from_along)
                crosses = (from_across * to_across <= 0) & (from_across != to_across) & (along >= 0)
                first[ray] = min(first[ray], along if crosses else np.inf)
                last[ray] = max(last[ray], along if crosses else -np.inf)
        for ray in range(len(x)):
            if last[ray] >= 0:
                length_squared = dx[ray] ** 2 + dy[ray] ** 2
                found[0, number, ray] = first[ray] / length_squared
                found[1, number, ray] = last[ray] / length_squared
    return found
