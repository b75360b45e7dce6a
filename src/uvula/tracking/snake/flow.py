"""Step 7: dense Lucas-Kanade flow between two frames, and how far it can be trusted."""

from typing import NamedTuple

import cv2
import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

DAMPING = 1e-3
"""Added to the structure tensor, so that flat regions get no flow."""


class Flow(NamedTuple):
    forward: Array
    """(rows, columns, 2): from the earlier frame to the later"""
    round_trip: Array
    """(rows, columns): equation 16, the squared miss after going to the other frame and back"""


def lucas_kanade(earlier: Array, later: Array, window: int) -> Flow:
    forward, backward = (
        _solve(cv2.blur(_moments(a, b), (window, window)))
        for a, b in ((earlier, later), (later, earlier))
    )
    return Flow(forward, _round_trip(backward, forward))


@kernel
def carry(shape: Array, forward: Array, round_trip: Array, gate: float) -> Array:
    """Move points with the flow, the less the more that its round trip misses."""
    moved = shape.copy()
    for point in range(len(shape)):
        row, column = _pixel(round_trip, shape[point, 0], shape[point, 1])
        trust = gate**2 / (gate**2 + round_trip[row, column] + 1e-12)
        for axis in range(2):
            moved[point, axis] += trust * forward[row, column, axis]
    return moved


@kernel
def _moments(source: Array, target: Array) -> Array:
    """Per pixel: xx, xy, yy, xt, yt, products of derivatives."""
    rows, columns = source.shape
    moments = np.zeros((rows, columns, 5), np.float32)
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            dx = (source[row, column + 1] - source[row, column - 1]) / 2
            dy = (source[row + 1, column] - source[row - 1, column]) / 2
            dt = target[row, column] - source[row, column]
            for index, product in enumerate((dx * dx, dx * dy, dy * dy, dx * dt, dy * dt)):
                moments[row, column, index] = product
    return moments


@kernel
def _solve(moments: Array) -> Array:
    rows, columns, _ = moments.shape
    flow = np.empty((rows, columns, 2), np.float32)
    for row in range(rows):
        for column in range(columns):
            xx, xy, yy, xt, yt = moments[row, column]
            xx, yy = xx + DAMPING, yy + DAMPING
            flow[row, column, 0] = (xy * yt - yy * xt) / (xx * yy - xy * xy)
            flow[row, column, 1] = (xy * xt - xx * yt) / (xx * yy - xy * xy)
    return flow


@kernel
def _round_trip(out: Array, back: Array) -> Array:
    rows, columns, _ = out.shape
    miss = np.empty((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            dx, dy = out[row, column, 0], out[row, column, 1]
            y, x = _pixel(miss, column + dx, row + dy)
            miss[row, column] = (dx + back[y, x, 0]) ** 2 + (dy + back[y, x, 1]) ** 2
    return miss


@kernel
def _pixel(image: Array, x: float, y: float) -> tuple[int, int]:
    """The nearest row and column that the image has."""
    rows, columns = image.shape
    return min(max(int(y + 0.5), 0), rows - 1), min(max(int(x + 0.5), 0), columns - 1)
