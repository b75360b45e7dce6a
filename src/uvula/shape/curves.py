"""Polylines (points, dimensions), measured and sampled by arc length."""

from collections.abc import Sequence

import numpy as np

from uvula.shape.arrays import Array


def arc_length(curve: Array) -> Array:
    """The distance along the curve to each of its points."""
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))])


def points_at(curve: Array, positions: Array) -> Array:
    """The points at these arc lengths."""
    arc = arc_length(curve)
    return np.column_stack([np.interp(positions, arc, axis) for axis in curve.T])


def resample(curves: Array, count: int) -> Array:
    """One or more curves (..., points, dimensions), each as `count` evenly spaced points."""
    from uvula.shape.polylines import evenly_spaced  # Importing the compiler takes a while.

    stacked = np.array(curves, float, order="C").reshape(-1, *curves.shape[-2:])
    return evenly_spaced(stacked, count).reshape(*curves.shape[:-2], count, curves.shape[-1])


def between_anchors(curve: Array, anchors: Array, numbers: Sequence[int] | Array) -> Array:
    """Points evenly spaced from anchor to anchor. Point `numbers[k]` lies at arc `anchors[k]`."""
    return points_at(curve, np.interp(np.arange(numbers[-1] + 1), numbers, anchors))


def unit_normals(curve: Array) -> Array:
    """(points, 2): across a plane curve at each point; zero where it has no direction."""
    if len(curve) < 2:
        return np.zeros(curve.shape)
    across = np.gradient(curve, axis=0)[:, ::-1] * [1, -1]
    return np.asarray(across / (np.linalg.norm(across, axis=1, keepdims=True) + 1e-12))


def nearest(points: Array, curve: Array) -> tuple[Array, Array]:
    """Each point's distance to the curve, and the arc length of the closest place.

    It works in 2 or 3 dimensions. Both results are NaN where the point or the curve holds a NaN.
    """
    from uvula.shape.polylines import closest_places  # Importing the compiler takes a while.

    points, curve = np.array(points, float, order="C"), np.array(curve, float, order="C")
    distances, places = closest_places(points, curve)
    arcs = np.interp(places, np.arange(len(curve)), arc_length(curve))
    is_unknown = np.isnan(points.sum(1) + curve.sum())
    distances[is_unknown] = arcs[is_unknown] = np.nan
    return distances, arcs
