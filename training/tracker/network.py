"""A small U-Net in which every cell votes for the place of every point."""

import io

import numpy as np
import torch
from torch import nn
from torch.nn import functional

STRIDE = 4


def convolution(inputs, outputs, size=3, stride=1):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.inner = convolution(channels, channels)

    def forward(self, features):
        return features + self.inner(features)


class VotingNetwork(nn.Module):
    """From patches (n, 1, size, size) to points, their log errors, and the odds of a tract.

    Points come as (n, 2, points) in patch pixels. Each point gathers the features of the cells
    that vote for it, and reads its sub-pixel offset off those, so a coarse grid will do.
    """

    def __init__(self, size, n_points, widths):
        super().__init__()
        half, quarter, eighth, sixteenth = widths
        self.to_quarter = nn.Sequential(
            convolution(1, half, 4, 2),
            Residual(half),
            convolution(half, quarter, 3, 2),
            Residual(quarter),
        )
        self.to_eighth = nn.Sequential(convolution(quarter, eighth, 3, 2), Residual(eighth))
        self.to_sixteenth = nn.Sequential(convolution(eighth, sixteenth, 3, 2), Residual(sixteenth))
        self.from_sixteenth = convolution(sixteenth, eighth, 1)
        self.from_eighth = convolution(eighth, quarter)
        self.last = Residual(quarter)
        self.votes = nn.Conv2d(quarter, n_points, 1)
        self.readout = nn.Parameter(torch.zeros(3, n_points, quarter))
        self.presence = nn.Linear(2 * sixteenth, 1)
        nn.init.normal_(self.votes.weight, std=0.01)
        centres = torch.arange(size // STRIDE) * STRIDE + (STRIDE - 1) / 2
        self.register_buffer("grid", torch.cartesian_prod(centres, centres).flip(1))

    def forward(self, patches):
        quarter = self.to_quarter(patches)
        eighth = self.to_eighth(quarter)
        sixteenth = self.to_sixteenth(eighth)
        eighth = eighth + functional.interpolate(self.from_sixteenth(sixteenth), scale_factor=2)
        quarter = quarter + functional.interpolate(self.from_eighth(eighth), scale_factor=2)
        features = self.last(quarter)
        pooled = torch.cat([sixteenth.mean((2, 3)), sixteenth.amax((2, 3))], 1)
        weights = self.votes(features).flatten(2).contiguous().softmax(-1)
        gathered = weights @ features.flatten(2).transpose(1, 2)
        offsets = (gathered[:, None] * self.readout[:2]).sum(-1)
        # Errors are read off the features without shaping them.
        log_errors = (gathered.detach() * self.readout[2]).sum(-1)
        return (weights @ self.grid).transpose(1, 2) + offsets, log_errors, self.presence(pooled)


def to_onnx(network, size):
    """The network as ONNX bytes, with its weights folded for inference."""
    file = io.BytesIO()
    network = network.eval().to(memory_format=torch.contiguous_format)
    torch.onnx.export(
        network,
        (torch.zeros(1, 1, size, size),),
        file,
        input_names=["patches"],
        output_names=["points", "log_errors", "presence"],
        dynamic_axes={"patches": {0: "count"}},
        dynamo=False,
    )
    return np.frombuffer(file.getvalue(), np.uint8)
