"""Painting with exact areas, so that an edge in the picture lies where the curve does."""

import math
from dataclasses import dataclass

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_CIRCLE = np.exp(1j * _ANGLES)


@dataclass(frozen=True)
class Painter:
    pixels: Array
    """(rows, columns)"""
    to_pixels: Array
    """(2, 3): from the head's millimetres to pixel coordinates"""

    def fill(self, outline: Array, value: float, opacity: float = 1.0) -> None:
        """Paint the inside of a closed outline (points, 2)."""
        _fill(self.pixels, self.to_pixels, outline, value * opacity, opacity)

    def add(self, outline: Array) -> None:
        """Add the share of each pixel that the outline covers, so that neighbours leave no seam."""
        _fill(self.pixels, self.to_pixels, outline, 1.0, 0.0)

    def layer(
        self,
        curve: Array,
        from_mm: float | Array,
        to_mm: float | Array,
        value: float,
        opacity: float = 1.0,
    ) -> None:
        """Paint a band between two depths, on the right of the curve as it runs on the screen."""
        self.fill(np.vstack([beside(curve, from_mm), beside(curve, to_mm)[::-1]]), value, opacity)

    def blob(
        self, centre: Array, radii_mm: Array, angle: float, value: float, opacity: float = 1.0
    ) -> None:
        """Paint an ellipse."""
        outline = (radii_mm[0] * _CIRCLE.real + 1j * radii_mm[1] * _CIRCLE.imag) * np.exp(
            1j * angle
        )
        self.fill(outline.view(float).reshape(-1, 2) + centre, value, opacity)


def random_opacity(rng: np.random.Generator, chance: float, most: float) -> float:
    """An opacity of up to `most` with this chance, and otherwise 0. Above 1 counts as 1."""
    draw, share = rng.random(2)
    return float(min(share * most, 1)) if draw < chance else 0.0


def beside(curve: Array, depth_mm: float | Array) -> Array:
    """The curve moved to its right, as it runs on the screen."""
    return _beside(np.ascontiguousarray(curve), np.full(len(curve), depth_mm, float))


@kernel
def _beside(curve: Array, depths: Array) -> Array:
    moved = np.empty_like(curve)
    for k in range(len(curve)):
        before, after = max(k - 1, 0), min(k + 1, len(curve) - 1)
        run, rise = curve[after, 0] - curve[before, 0], curve[after, 1] - curve[before, 1]
        share = depths[k] / (math.hypot(run, rise) + 1e-9)
        moved[k, 0], moved[k, 1] = curve[k, 0] - share * rise, curve[k, 1] + share * run
    return moved


@kernel
def _fill(pixels: Array, to_pixels: Array, outline: Array, value: float, erased: float) -> None:
    """Each edge leaves its signed area in the cells that it crosses; a running sum then fills."""
    # Here pixel (0, 0) spans 0 to 1.
    x = outline[:, 0] * to_pixels[0, 0] + outline[:, 1] * to_pixels[0, 1] + to_pixels[0, 2] + 0.5
    y = outline[:, 0] * to_pixels[1, 0] + outline[:, 1] * to_pixels[1, 1] + to_pixels[1, 2] + 0.5
    left, right = max(int(x.min()), 0), min(int(x.max()) + 1, pixels.shape[1])
    top, bottom = max(int(y.min()), 0), min(int(y.max()) + 1, pixels.shape[0])
    if left >= right or top >= bottom:
        return
    width = right - left
    areas = np.zeros((bottom - top, width + 2), np.float32)
    for k in range(len(x)):
        x0, y0, x1, y1 = x[k - 1] - left, y[k - 1] - top, x[k] - left, y[k] - top
        start, stop = max(min(y0, y1), 0.0), min(max(y0, y1), bottom - top)
        slope = (x1 - x0) / (y1 - y0)
        while start < stop:
            row = int(start)
            end = min(row + 1.0, stop)
            # In pieces of at most half a pixel across, each as if it stood upright.
            pieces = int(2 * abs(slope) * (end - start)) + 1
            height = (end - start) / pieces
            for piece in range(pieces):
                at = min(max(x0 + slope * (start + (piece + 0.5) * height - y0), 0.0), width)
                area, column = math.copysign(height, y1 - y0), int(at)
                areas[row, column] += area * (column + 1 - at)
                areas[row, column + 1] += area * (at - column)
            start = end
    for row in range(bottom - top):
        covered, line = np.float32(0), pixels[top + row, left:right]
        for column in range(width):
            covered += areas[row, column]
            line[column] += min(abs(covered), 1) * (value - erased * line[column])
