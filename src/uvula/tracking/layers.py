"""A network's layers on bytes, and running them on a batch of frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.tracking.dot_products import COLUMN_MULTIPLE, ROW_MULTIPLE, multiply

BATCH = 16
"""Frames that go through a layer together, so that its weights stay in the processor's cache."""
CACHE_LINE_BYTES = 64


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
class Stack:
    """Layers made ready for a batch, with a buffer before and after each.

    A buffer's last row stays zero, as the padding.
    """

    layers: list[Layer]
    buffers: list[Array]

    @classmethod
    def of(cls, layers: Sequence[Layer], places: int, channels: int) -> Stack:
        batched, buffers = [], [np.empty((BATCH * places + 1, channels), np.uint8)]
        for layer in layers:
            (rows, n_taps), outputs = layer.taps.shape, len(layer.scales)
            period = ROW_MULTIPLE if len(layer.biases) == 1 else len(layer.biases)
            check_network(
                layer.weights.shape == (n_taps * channels // 4, outputs, 4)
                and layer.taps.max() < places
            )
            check_network(period % ROW_MULTIPLE == 0 and outputs % COLUMN_MULTIPLE == 0)
            in_batch = layer.taps + places * np.arange(BATCH)[:, None, None]
            taps = np.where(layer.taps < 0, BATCH * places, in_batch).reshape(-1, n_taps)
            biases = np.broadcast_to(layer.biases, (period, outputs))
            batched.append(
                Layer(
                    _aligned(taps.astype(np.int32)),
                    _aligned(layer.weights.astype(np.int8)),
                    _aligned(layer.scales.astype(np.float32)),
                    _aligned(biases.astype(np.float32)),
                )
            )
            kind = np.float32 if layer is layers[-1] else np.uint8
            buffers.append(np.empty((BATCH * rows + 1, outputs), kind))
            places, channels = rows, outputs
        return cls(batched, buffers)

    def with_new_buffers(self) -> Stack:
        """So that threads share nothing."""
        buffers = [np.empty_like(buffer) for buffer in self.buffers]
        for buffer in buffers:
            buffer[-1] = 0
        return Stack(self.layers, buffers)

    def run(self, count: int) -> Array:
        """The last layer's outputs for the first `count` frames in the first buffer."""
        for layer, inputs, outputs in zip(
            self.layers, self.buffers, self.buffers[1:], strict=False
        ):
            places = len(layer.taps) // BATCH
            rows = math.ceil(count * places / ROW_MULTIPLE) * ROW_MULTIPLE
            multiply(inputs, layer.taps, layer.weights, layer.scales, layer.biases, outputs[:rows])
        return self.buffers[-1]


def check_network(holds: bool | np.bool_) -> None:
    """The compiled code checks no index, so a damaged model has to be refused before it runs."""
    if not holds:
        raise UvulaError("The model's network is damaged.")


def _aligned(values: Array) -> Array:
    """A copy that starts on a line of the cache, from where a vector loads in one step."""
    memory = np.empty(values.nbytes + CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE_BYTES
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy
