"""Polylines (points, dimensions), measured and sampled by arc length."""

import numpy as np

from uvula.shape.arrays import Array


def arc_length(curve: Array) -> Array:
    """The distance along the curve to each of its points."""
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))])


def points_at(curve: Array, positions: Array) -> Array:
    """The points at these arc lengths."""
    arc = arc_length(curve)
    return np.column_stack([np.interp(positions, arc, axis) for axis in curve.T])


def resample(curve: Array, count: int) -> Array:
    """`count` evenly spaced points from one end to the other."""
    return points_at(curve, np.linspace(0, arc_length(curve)[-1], count))


def nearest(points: Array, curve: Array) -> tuple[Array, Array]:
    """Each point's distance to the curve, and the arc length of the closest place."""
    steps = np.diff(curve, axis=0)
    lengths = np.maximum(np.linalg.norm(steps, axis=1), 1e-12)
    offsets = points[:, None] - curve[:-1]
    along = np.clip((offsets * steps).sum(2) / lengths**2, 0, 1)
    distances = np.linalg.norm(offsets - along[..., None] * steps, axis=2)
    rows, step = np.arange(len(points)), distances.argmin(1)
    return distances[rows, step], arc_length(curve)[step] + along[rows, step] * lengths[step]
