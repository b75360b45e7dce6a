"""The shipped kind of network, which is small enough to see every frame.

A trunk of convolutions sketches all the points from a coarse patch. Each pass then reads the
frame's own pixels in a strip across every point, and moves the points onto the tissue's edge.
All layers run on bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uvula.compiled import kernel
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.tracking import sampling
from uvula.tracking.dot_products import COLUMN_MULTIPLE, ROW_MULTIPLE, multiply
from uvula.tracking.prediction import Prediction
from uvula.tracking.sampling import CELL, CELLS, PATCH, STRIP, STRIP_CHANNELS
from uvula.tracking.view import View, as_images

BATCH = 16
"""Frames that go through a layer together, so that its weights stay in the processor's cache."""
CONTEXT_CHANNELS = 64
"""What a pass reads at each point, beside its strip."""


@dataclass(frozen=True)
class Layer:
    """Any convolution: each place's outputs come from the channels of a few places before it."""

    taps: Array
    """(places, taps): which places of the layer before; -1 for the padding"""
    weights: Array
    """signed bytes (taps × channels / 4, outputs, 4)"""
    scales: Array
    """(outputs,)"""
    biases: Array
    """(1 or places, outputs)"""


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
        lone = as_images(images, factor) if len(images) == 1 else None
        found = Prediction.empty(max(len(images), len(views)), len(self.standard_mm))
        stacks = [stack.with_new_buffers() for stack in self._stacks]
        for first in range(0, len(found.shapes), BATCH):
            rows = slice(first, first + BATCH)
            own = as_images(images[rows], factor) if lone is None else lone
            self._predict(
                own, matrices if len(views) == 1 else matrices[rows], stacks, found.rows(rows)
            )
        in_mm = found.shapes.reshape(len(found.shapes), -1)
        in_mm -= np.tile(self.window[:2], len(self.standard_mm))
        in_mm /= self.window[2]
        errors, hidden = (
            np.exp(found.errors) / self.window[2],
            0.5 + 0.5 * np.tanh(found.hidden / 2),
        )
        return found._replace(errors=errors, hidden=hidden)

    def patches(self, images: Array, views: Sequence[View]) -> Array:
        cells = np.empty((max(len(images), len(views)) * CELLS**2, CELL**2), np.uint8)
        factor, matrices = self._pooled(views)
        sampling.cut_patches(as_images(images, factor), matrices, self.window, cells)
        grey = cells.reshape(-1, CELLS, CELLS, CELL, CELL).swapaxes(2, 3).reshape(-1, PATCH, PATCH)
        return np.asarray(grey * np.float32(1 / 40) - np.float32(1.5))

    def _pooled(self, views: Sequence[View]) -> tuple[int, Array]:
        """How much to pool the images, and maps (views, 2, 3) from standard mm onto them."""
        x, y, step = self.window
        factor = max(1, round(self.finest_mm * views[0].scale / step))
        to_patch = np.array([[1, 0, -x], [0, 1, -y], [0, 0, step]]) / step
        matrices = np.array([view.matrix(factor) for view in views]) @ to_patch
        return factor, matrices.astype(np.float32)

    def _predict(
        self, images: Array, views: Array, stacks: list["_Stack"], out: Prediction
    ) -> None:
        """Fills `out` with shapes in standard millimetres, log errors and log odds."""
        trunk, (count, n_points) = stacks[0], out.errors.shape
        shading = sampling.cut_patches(images, views, self.window, trunk.buffers[0])
        sketch = trunk.run(count)[:count]
        np.add(sketch[:, : 2 * n_points].reshape(count, -1, 2), self.standard_mm, out=out.shapes)
        out.log_odds[:] = sketch[:, 2 * n_points]
        for index, (one_pass, stack) in enumerate(zip(self.passes, stacks[1:], strict=True)):
            strips = stack.buffers[0]
            if index:
                strips[: count * n_points, STRIP_CHANNELS:] = stacks[index].buffers[-2][
                    : count * n_points
                ]
            else:
                side = round(len(self.trunk[self.context_layer].taps) ** 0.5)
                cells = sampling.surrounding_cells(out.shapes, self.window, side)
                _blend(trunk.buffers[self.context_layer + 1], *cells, n_points, side**2, strips)
            tangents = sampling.cut_strips(
                images,
                views,
                self.window,
                *shading,
                out.shapes,
                self.standard_mm,
                self.neighbours,
                one_pass.pattern,
                strips,
            )
            _move(stack.run(count), tangents, out.shapes, out.errors, out.hidden)

    @cached_property
    def _stacks(self) -> list["_Stack"]:
        """The compiled code checks no index, so a damaged model has to be refused here."""
        n_points = len(self.standard_mm)
        stacks = [_Stack.of(self.trunk, CELLS**2, CELL**2)]
        _check(len(self.trunk[-1].scales) > 2 * n_points and self.window.shape == (3,))
        _check(
            self.neighbours.shape == (n_points, 2)
            and np.isin(self.neighbours, range(n_points)).all()
        )
        context = self.trunk[self.context_layer]
        _check(len(context.taps) in (16, 64, 256) and len(context.scales) == CONTEXT_CHANNELS)
        for one_pass in self.passes:
            _check(
                one_pass.pattern.shape == (2, STRIP) and len(one_pass.layers[-1].taps) == n_points
            )
            stacks.append(
                _Stack.of(one_pass.layers, n_points, STRIP_CHANNELS + len(context.scales))
            )
            context = one_pass.layers[-2]
        return stacks


@dataclass(frozen=True)
class _Stack:
    """Layers made ready for a batch, with a buffer before and after each.

    A buffer's last row stays zero, as the padding.
    """

    layers: list[Layer]
    buffers: list[Array]

    @classmethod
    def of(cls, layers: Sequence[Layer], places: int, channels: int) -> "_Stack":
        batched, buffers = [], [np.empty((BATCH * places + 1, channels), np.uint8)]
        for layer in layers:
            (rows, n_taps), outputs = layer.taps.shape, len(layer.scales)
            period = ROW_MULTIPLE if len(layer.biases) == 1 else len(layer.biases)
            _check(
                layer.weights.shape == (n_taps * channels // 4, outputs, 4)
                and layer.taps.max() < places
            )
            _check(period % ROW_MULTIPLE == outputs % COLUMN_MULTIPLE == 0)
            in_batch = layer.taps + places * np.arange(BATCH)[:, None, None]
            taps = np.where(layer.taps < 0, BATCH * places, in_batch).reshape(-1, n_taps)
            biases = np.broadcast_to(layer.biases, (period, outputs))
            parts = (taps, np.int32), (layer.weights, np.int8), (layer.scales, "f4"), (biases, "f4")
            batched.append(Layer(*(_aligned(np.asarray(*part)) for part in parts)))
            kind = np.float32 if layer is layers[-1] else np.uint8
            buffers.append(np.empty((BATCH * rows + 1, outputs), kind))
            places, channels = rows, outputs
        return cls(batched, buffers)

    def with_new_buffers(self) -> "_Stack":
        """So that threads share nothing."""
        buffers = [np.empty_like(buffer) for buffer in self.buffers]
        for buffer in buffers:
            buffer[-1] = 0
        return _Stack(self.layers, buffers)

    def run(self, count: int) -> Array:
        """The last layer's outputs for the first `count` frames in the first buffer."""
        for layer, inputs, outputs in zip(
            self.layers, self.buffers, self.buffers[1:], strict=False
        ):
            rows = -(-count * len(layer.taps) // BATCH // ROW_MULTIPLE) * ROW_MULTIPLE
            multiply(inputs, layer.taps, layer.weights, layer.scales, layer.biases, outputs[:rows])
        return self.buffers[-1]


def _check(holds: bool | np.bool_) -> None:
    if not holds:
        raise UvulaError("The model's network is damaged.")


def _aligned(values: Array) -> Array:
    """A copy that starts on a line of the cache, from where a vector loads in one step."""
    memory = np.empty(values.nbytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@kernel
def _blend(
    maps: Array, cells: Array, shares: Array, n_points: int, n_cells: int, strips: Array
) -> None:
    """Interpolates each frame's map at its points, into the last columns of their strips."""
    source, target, width = maps.reshape(-1), strips.reshape(-1), np.uintp(maps.shape[1])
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
