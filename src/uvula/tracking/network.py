"""Runs a trained network on patches."""

import threading
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.tracking.contrast import normalise

BATCH = 8
"""OpenCV plans its memory anew whenever the batch changes size."""

_per_thread = threading.local()


class Prediction(NamedTuple):
    shapes: Array
    """(patches, points, 2)"""
    errors: Array
    """(patches, points): the expected distance to a labeller's curve"""
    log_odds: Array
    """(patches,): that the patch shows a whole, upright tract facing left"""


@dataclass(frozen=True)
class Network:
    onnx: Array
    """The bytes of the graph and its weights."""
    size: int
    """The side of a patch."""
    standard: Array
    """(points, 2): where the network expects the mean tract in a patch"""

    def __call__(self, patches: Array) -> Prediction:
        """Predictions in patch pixels, for non-negative patches (patches, size, size)."""
        graph, outputs = self._graph(), []
        for first in range(0, len(patches), BATCH):
            graph.setInput(normalise(patches[first : first + BATCH])[:, None])
            outputs.append(graph.forward(["points", "log_errors", "presence"]))
        points, log_errors, log_odds = map(np.concatenate, zip(*outputs, strict=True))
        return Prediction(points.transpose(0, 2, 1), np.exp(log_errors), log_odds[:, 0])

    def _graph(self) -> cv2.dnn.Net:
        """A loaded graph holds its own buffers, so each thread needs its own."""
        loaded = _per_thread.__dict__
        onnx, graph = loaded.get(f"graph{self.size}", (None, None))
        if onnx is not self.onnx:
            try:
                graph = cv2.dnn.readNetFromONNX(self.onnx)
            except cv2.error as error:
                raise UvulaError("The model's network is damaged.") from error
            loaded[f"graph{self.size}"] = self.onnx, graph
        assert isinstance(graph, cv2.dnn.Net)
        return graph
