"""The networks in PyTorch. `uvula.tracking.network` runs the same layers on bytes."""

import numpy as np
import torch
from torch import nn

from uvula.data.layout import VOCAL_TRACT
from uvula.tracking import sampling
from uvula.tracking.dot_products import LARGEST_INPUT
from uvula.tracking.network import CONTEXT_CHANNELS
from uvula.tracking.sampling import CELL, CELLS, STRIP_CHANNELS

N_POINTS = len(VOCAL_TRACT)
NEIGHBOURS = VOCAL_TRACT.neighbours()
CONTEXT_LAYER = 3
"""The trunk's layer whose map the first pass reads."""
SKETCH_MM = 5.0
"""What 1 means at the trunk's output."""


def strip_pattern(middle_mm, along_mm, sides_mm):
    """(2, STRIP): a line of samples across the contour, and a shorter one on each side of it."""
    lines = [(0, middle_mm), (-along_mm, sides_mm), (along_mm, sides_mm)]
    places = [(along, side * mm) for along, line in lines for mm in line for side in (-1, 1)]
    return np.array(places, np.float32).T.copy()


PASSES = (
    (strip_pattern([0.6, 1.8, 3, 4.2, 5.5, 7, 8.8, 11], 2.0, [1, 3.2]), (1, 2, 4)),
    (strip_pattern([0.4, 1.2, 2, 3, 4.2, 5.8], 1.5, [0.7, 2, 3.6]), (1, 2)),
)
"""Each pass's samples, and the dilations of its convolutions along the contours."""


class Block(nn.Module):
    """A convolution, batch normalisation and a ReLU. `places` get a bias each."""

    def __init__(self, inputs, outputs, size=1, *, stride=1, padding=0, dilation=1, places=0):
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
        self.place_bias = nn.Parameter(torch.zeros(1, outputs, 1, places)) if places else None
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02)

    def forward(self, features):
        features = self.convolution(features)
        if self.place_bias is not None:
            features = features + self.place_bias.to(features.dtype)
        return self.norm(features).relu_()


class Head(nn.Module):
    """A last layer, in full precision."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        nn.init.zeros_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    @torch.autocast("cpu", enabled=False)
    def forward(self, features):
        return self.linear(features.flatten(2).transpose(1, 2).float())


class Flatten(nn.Module):
    def forward(self, features):
        return features.permute(0, 2, 3, 1).reshape(len(features), -1, 1, 1)


class Network(nn.Module):
    """A trunk sketches all points from a patch; each pass then moves them by their strips."""

    def __init__(self, standard, window, n_passes):
        super().__init__()
        self.standard, self.window = standard.astype(np.float32), np.array(window, np.float32)
        self.trunk = nn.ModuleList(
            [
                Block(CELL**2, 32, 3, padding=1),
                Block(32, 32, 3, padding=1),
                Block(32, 64, 3, stride=2, padding=1),
                Block(64, CONTEXT_CHANNELS, 3, padding=1),
                Block(CONTEXT_CHANNELS, 96, 3, stride=2, padding=1),
                Flatten(),
                Block(96 * 16, 256),
                Block(256, 256),
                Head(256, 2 * N_POINTS + 1),
            ]
        )
        self.passes = nn.ModuleList(
            nn.Sequential(
                Block(STRIP_CHANNELS + CONTEXT_CHANNELS, CONTEXT_CHANNELS, places=N_POINTS),
                *(
                    Block(
                        CONTEXT_CHANNELS, CONTEXT_CHANNELS, (1, 3), padding=(0, d), dilation=(1, d)
                    )
                    for d in dilations
                ),
                Head(CONTEXT_CHANNELS, 4),
            )
            for _, dilations in PASSES[:n_passes]
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, images, views, n_tracts=None):
        """The shapes after each stage, the log odds of a tract, and the last pass's other outputs.

        Those are each point's log error and the log odds that it is hidden. Images after the
        first `n_tracts` only get their log odds.
        """
        seen = [
            (image[None], view[None], self.window)
            for image, view in zip(images, views, strict=True)
        ]
        patches = np.empty((len(seen), CELLS**2, CELL**2), np.uint8)
        shadings = [
            sampling.cut_patches(*frame, patch) for frame, patch in zip(seen, patches, strict=True)
        ]
        features = as_input(patches, CELLS)
        for depth, layer in enumerate(self.trunk):
            features = layer(features)
            if depth == CONTEXT_LAYER:
                context = features[:n_tracts]
        log_odds, offsets = features[:, 0, -1], features[:n_tracts, 0, :-1]
        stages = [torch.from_numpy(self.standard) + SKETCH_MM * offsets.reshape(-1, N_POINTS, 2)]
        outputs = None
        for layers, (pattern, _) in zip(self.passes, PASSES, strict=False):
            shapes = stages[-1].detach().numpy()
            if len(stages) == 1:
                context = self._at_points(context, shapes)
            strips = np.empty((len(shapes), N_POINTS, STRIP_CHANNELS), np.uint8)
            tangents = [
                sampling.cut_strips(
                    *frame, *shading, shape[None], self.standard, NEIGHBOURS, pattern, strip
                )
                for frame, shading, shape, strip in zip(
                    seen, shadings, shapes, strips, strict=False
                )
            ]
            context = layers[:-1](torch.cat([as_input(strips, 1).to(context.dtype), context], 1))
            outputs, along = layers[-1](context), torch.from_numpy(np.concatenate(tangents))
            across = along.flip(-1) * torch.tensor([-1.0, 1.0])
            stages.append(
                stages[-1].detach() + outputs[..., :1] * along + outputs[..., 1:2] * across
            )
        return stages, log_odds, None if outputs is None else outputs[..., 2:]

    def _at_points(self, features, shapes):
        side = features.shape[-1]
        cells, shares = sampling.surrounding_cells(shapes, self.window, side)
        blend = np.zeros((len(cells), side**2), np.float32)
        np.put_along_axis(blend, cells, shares, axis=1)
        blend = torch.from_numpy(blend).reshape(len(shapes), N_POINTS, -1)
        return (blend @ features.flatten(2).transpose(1, 2))[:, None].permute(0, 3, 1, 2)


def as_input(samples, rows):
    """Bytes (frames, places, channels) as a map from 0 to 1, with this many rows."""
    values = torch.from_numpy(samples).reshape(len(samples), rows, -1, samples.shape[-1])
    return (values * (1 / LARGEST_INPUT)).permute(0, 3, 1, 2)
