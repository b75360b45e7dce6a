"""The networks of tracker files in format version 1, which OpenCV runs.

They were trained on patches made with exactly the numbers below.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import cv2
import numpy as np

from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.tracking.prediction import Prediction
from uvula.tracking.view import View, as_images

BATCH = 8
"""OpenCV plans its memory anew whenever the batch changes size."""


class _LoadedGraphs(threading.local):
    """A loaded graph holds its own buffers, so each thread needs its own."""

    def __init__(self) -> None:
        self.by_size: dict[int, tuple[Array, cv2.dnn.Net]] = {}


_loaded = _LoadedGraphs()


@dataclass(frozen=True)
class OnnxNetwork:
    """A `prediction.Network`."""

    onnx: Array
    """The bytes of the graph and its weights."""
    size: int
    standard: Array

    @property
    def anchors(self) -> Array:
        return np.arange(len(self.standard))

    def __call__(self, images: Array, views: Sequence[View]) -> Prediction:
        graph, patches, outputs = self._graph(), self.patches(images, views), []
        for first in range(0, len(patches), BATCH):
            graph.setInput(patches[first : first + BATCH, None])
            outputs.append(graph.forward(["points", "log_errors", "presence"]))
        points, log_errors, log_odds = map(np.concatenate, zip(*outputs, strict=True))
        shapes = np.ascontiguousarray(points.transpose(0, 2, 1))
        return Prediction(shapes, np.exp(log_errors), np.zeros_like(log_errors), log_odds[:, 0])

    def patches(self, images: Array, views: Sequence[View]) -> Array:
        factor = max(1, int(views[0].scale + 0.3))  # Averaging first keeps noise from aliasing.
        floats = [_above_black(image) for image in as_images(images, factor)]
        pairs = islice(zip(cycle(floats), cycle(views)), max(len(floats), len(views)))
        flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, (self.size, self.size)
        cut = [
            cv2.warpAffine(image, view.matrix(factor), size, flags=flags) for image, view in pairs
        ]
        patches = np.maximum(cut, 0)
        # Dividing by the blurred patch takes out the shading of the coil.
        offsets = np.subtract.outer(np.arange(self.size), np.arange(self.size))
        blur = np.exp(-0.5 * (9 * offsets / self.size) ** 2, dtype=np.float32)
        blur /= blur.sum(1, keepdims=True)
        level = blur @ patches @ blur.T + 0.15 * patches.mean((1, 2), keepdims=True) + 1e-20
        return np.asarray(4 * patches / (patches + level) - 1.5, np.float32)

    def _graph(self) -> cv2.dnn.Net:
        if self.size not in _loaded.by_size or _loaded.by_size[self.size][0] is not self.onnx:
            try:
                _loaded.by_size[self.size] = self.onnx, cv2.dnn.readNetFromONNX(self.onnx)
            except cv2.error as error:
                raise UvulaError("The model's network is damaged.") from error
        return _loaded.by_size[self.size][1]


def _above_black(image: Array) -> Array:
    """The very lowest value may be padding, which says nothing about the level of air."""
    above = image[image > image.min()]
    black = np.percentile(above, 2) if len(above) else image.min()
    return np.maximum(image - float(black), 0).astype(np.float32)
