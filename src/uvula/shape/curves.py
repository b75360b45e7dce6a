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


def resample(curve: Array, count: int) -> Array:
    """`count` evenly spaced points from one end to the other."""
    return points_at(curve, np.linspace(0, arc_length(curve)[-1], count))


def between_anchors(curve: Array, anchors: Array, numbers: Sequence[int] | Array) -> Array:
    """Points evenly spaced from anchor to anchor. Point `numbers[k]` lies at arc `anchors[k]`."""
    return points_at(curve, np.interp(np.arange(numbers[-1] + 1), numbers, anchors))


def unit_normals(curve: Array) -> Array:
    """(points, 2): across a plane curve at each point; zero where it has no direction."""
    across = np.gradient(curve, axis=0)[:, ::-1] * [1, -1] if len(curve) > 1 else 0 * curve
    return np.asarray(across / (np.linalg.norm(across, axis=1, keepdims=True) + 1e-12))


def nearest(points: Array, curve: Array) -> tuple[Array, Array]:
    """Each point's distance to the curve, and the arc length of the closest place."""
    steps = np.diff(curve, axis=0)
    lengths = np.maximum(np.linalg.norm(steps, axis=1), 1e-12)
    # With the coordinates first, each sum runs over whole planes, which is twice as fast.
    offsets = points.T[:, :, None] - np.ascontiguousarray(curve.T[:, None, :-1], float)
    along = np.clip(np.einsum("dps,sd->ps", offsets, steps) / lengths**2, 0, 1)
    offsets -= along * steps.T[:, None]
    squares = np.einsum("dps,dps->ps", offsets, offsets)
    rows, step = np.arange(len(points)), squares.argmin(1)
    before = lengths.cumsum() - lengths
    return np.sqrt(squares[rows, step]), before[step] + along[rows, step] * lengths[step]
