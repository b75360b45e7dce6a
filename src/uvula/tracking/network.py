"""The shipped kind of network, which is small enough to see every frame.

A trunk of convolutions sketches all the points from a coarse patch. Each pass then reads the
frame's own pixels in a strip across every point, and moves the points onto the tissue's edge.
All layers run on bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import isqrt

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array
from uvula.tracking import sampling
from uvula.tracking.layers import BATCH, Layer, Stack, check_network
from uvula.tracking.prediction import Prediction
from uvula.tracking.sampling import CELL, CELLS, PATCH, STRIP, STRIP_CHANNELS
from uvula.tracking.view import View, as_images

CONTEXT_CHANNELS = 64
"""What a pass reads at each point, beside its strip."""


@dataclass(frozen=True)
class Pass:
    pattern: Array
    """(2, STRIP): where a strip's samples lie along and across the contour, in standard mm"""
    layers: tuple[Layer, ...]
    """The last gives each point's move along and across, log error, and log odds of hiding."""


@dataclass(frozen=True)
class StripNetwork:
    """A `prediction.Network`."""

    trunk: tuple[Layer, ...]
    """The last layer gives each point's offset from the standard, and the log odds of a tract."""
    context_layer: int
    """The trunk's layer whose map the first pass reads."""
    passes: tuple[Pass, ...]
    standard_mm: Array
    """(points, 2)"""
    window: Array
    """The x and y of a patch's first sample, and the step between samples, in standard mm."""
    finest_mm: float
    """Images are pooled to pixels of about this size, if they have finer ones."""
    neighbours: Array
    """(points, 2): the points before and after each"""
    anchors: Array

    size = PATCH

    @property
    def standard(self) -> Array:
        return np.asarray((self.standard_mm - self.window[:2]) / self.window[2])

    def __call__(self, images: Array, views: Sequence[View]) -> Prediction:
        factor, matrices = self._pooled(views)
        single_image = as_images(images, factor) if len(images) == 1 else None
        found = Prediction.empty(max(len(images), len(views)), len(self.standard_mm))
        stacks = [stack.with_new_buffers() for stack in self._stacks]
        for first in range(0, len(found.shapes), BATCH):
            rows = slice(first, first + BATCH)
            own = as_images(images[rows], factor) if single_image is None else single_image
            own_views = matrices if len(views) == 1 else matrices[rows]
            self._predict(own, own_views, stacks, found.rows(rows))
        shapes = found.shapes.reshape(len(found.shapes), -1)
        shapes -= np.tile(self.window[:2], len(self.standard_mm))
        shapes /= self.window[2]
        chance_hidden = 0.5 + 0.5 * np.tanh(found.hidden / 2)
        return found._replace(errors=np.exp(found.errors) / self.window[2], hidden=chance_hidden)

    def patches(self, images: Array, views: Sequence[View]) -> Array:
        cells = np.empty((max(len(images), len(views)) * CELLS**2, CELL**2), np.uint8)
        factor, matrices = self._pooled(views)
        sampling.cut_patches(as_images(images, factor), matrices, self.window, cells)
        grey = cells.reshape(-1, CELLS, CELLS, CELL, CELL).swapaxes(2, 3).reshape(-1, PATCH, PATCH)
        # As `OnnxNetwork` scales its patches, so that a tuning suits either.
        return np.asarray(grey * np.float32(4 / sampling.GREY_SCALE) - np.float32(1.5))

    def _pooled(self, views: Sequence[View]) -> tuple[int, Array]:
        """How much to pool the images, and maps (views, 2, 3) from standard mm onto them."""
        x, y, step = self.window
        factor = max(1, round(self.finest_mm * views[0].scale / step))
        to_patch = np.array([[1, 0, -x], [0, 1, -y], [0, 0, step]]) / step
        matrices = np.array([view.matrix(factor) for view in views]) @ to_patch
        return factor, matrices.astype(np.float32)

    def _predict(self, images: Array, views: Array, stacks: list[Stack], out: Prediction) -> None:
        """Fills `out` with shapes in standard millimetres, log errors and log odds."""
        trunk, (count, n_points) = stacks[0], out.errors.shape
        shading = sampling.cut_patches(images, views, self.window, trunk.buffers[0])
        sketch = trunk.run(count)[:count]
        np.add(sketch[:, : 2 * n_points].reshape(count, -1, 2), self.standard_mm, out=out.shapes)
        out.log_odds[:] = sketch[:, 2 * n_points]

        frames = images, views, self.window, *shading
        contours, rows = (out.shapes, self.standard_mm, self.neighbours), slice(count * n_points)
        for one_pass, (before, stack) in zip(self.passes, pairwise(stacks), strict=True):
            strips = stack.buffers[0]
            if before is trunk:
                side = isqrt(len(self.trunk[self.context_layer].taps))
                cells = sampling.surrounding_cells(out.shapes, self.window, side)
                _interpolate_context(
                    trunk.buffers[self.context_layer + 1], *cells, n_points, side**2, strips
                )
            else:
                strips[rows, STRIP_CHANNELS:] = before.buffers[-2][rows]
            tangents = sampling.cut_strips(*frames, *contours, one_pass.pattern, strips)
            _move(stack.run(count), tangents, out.shapes, out.errors, out.hidden)

    @cached_property
    def _stacks(self) -> list[Stack]:
        """The trunk, and then each pass."""
        n_points, context = len(self.standard_mm), self.trunk[self.context_layer]
        check_network(len(self.trunk[-1].scales) > 2 * n_points and self.window.shape == (3,))
        check_network(self.neighbours.shape == (n_points, 2))
        check_network(np.isin(self.neighbours, range(n_points)).all())
        check_network(len(context.taps) >= 4 and len(context.scales) == CONTEXT_CHANNELS)
        stacks = [Stack.of(self.trunk, CELLS**2, CELL**2)]
        for one_pass in self.passes:
            check_network(one_pass.pattern.shape == (2, STRIP))
            check_network(all(len(layer.taps) == n_points for layer in one_pass.layers))
            stacks.append(Stack.of(one_pass.layers, n_points, STRIP_CHANNELS + CONTEXT_CHANNELS))
        return stacks


@kernel
def _interpolate_context(
    maps: Array, cells: Array, shares: Array, n_points: int, n_cells: int, strips: Array
) -> None:
    """Interpolates each frame's map at its points, into the last columns of their strips."""
    source, target, width = maps.reshape(-1), strips.reshape(-1), np.uintp(maps.shape[1])
    # Shares in 256ths, so that all the sums fit in 16 bits.
    parts = (shares * np.float32(256) + np.float32(0.5)).astype(np.uint16)
    for frame in range(len(cells) // n_points):
        first = np.uintp(frame * n_cells)
        for row in range(np.uintp(frame * n_points), np.uintp((frame + 1) * n_points)):
            a, b = (first + cells[row, 0]) * width, (first + cells[row, 1]) * width
            c, d = (first + cells[row, 2]) * width, (first + cells[row, 3]) * width
            of_a, of_b, of_c, of_d = parts[row, 0], parts[row, 1], parts[row, 2], parts[row, 3]
            into = row * np.uintp(strips.shape[1]) + np.uintp(STRIP_CHANNELS)
            for k in range(np.uintp(CONTEXT_CHANNELS)):
                total = of_a * source[a + k] + of_b * source[b + k] + np.uint16(128)
                target[into + k] = (
                    np.uint16(total + of_c * source[c + k] + of_d * source[d + k]) >> 8
                )


@kernel
def _move(outputs: Array, tangents: Array, shapes: Array, errors: Array, hidden: Array) -> None:
    for frame in range(len(shapes)):
        for point in range(shapes.shape[1]):
            row = frame * shapes.shape[1] + point
            along, across = outputs[row, 0], outputs[row, 1]
            run, rise = tangents[frame, point, 0], tangents[frame, point, 1]
            shapes[frame, point, 0] += along * run - across * rise
            shapes[frame, point, 1] += along * rise + across * run
            errors[frame, point], hidden[frame, point] = outputs[row, 2], outputs[row, 3]
