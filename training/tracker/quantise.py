"""From a trained PyTorch network to the same layers on bytes."""

import math

import numpy as np
import torch
from torch.nn import functional

from training.tracker.batches import SKULL
from training.tracker.network import CONTEXT_LAYER, NEIGHBOURS, PASSES, SKETCH_MM, Block, Flatten
from uvula.tracking.dot_products import COLUMN_MULTIPLE, LARGEST_INPUT
from uvula.tracking.layers import Layer
from uvula.tracking.network import Pass, StripNetwork
from uvula.tracking.sampling import CELL, CELLS, STRIP_CHANNELS

CLIPPED_SHARE = 2e-5
"""The share of each channel's values that may pass the largest byte."""


@torch.no_grad()
def quantise(network, batch, finest_mm):
    """`batch` should hold a thousand pictures or so, from which each channel's range is set."""
    steps = _steps(network, batch)
    step = np.full(CELL**2, 1 / LARGEST_INPUT)
    trunk = _layers(network.trunk, (CELLS, CELLS), step, steps)
    scale = np.append(np.full(network.standard.size, SKETCH_MM), 1)
    trunk[-1].scales[: len(scale)] *= scale
    trunk[-1].biases[:, : len(scale)] *= scale
    passes, context = [], network.trunk[CONTEXT_LAYER]
    for modules, (pattern, _) in zip(network.passes, PASSES, strict=False):
        step = np.append(np.full(STRIP_CHANNELS, 1 / LARGEST_INPUT), steps[context])
        passes.append(Pass(pattern, tuple(_layers(modules, (1, len(NEIGHBOURS)), step, steps))))
        context = modules[-2]
    return StripNetwork(
        tuple(trunk),
        CONTEXT_LAYER,
        tuple(passes),
        network.standard,
        network.window,
        finest_mm,
        NEIGHBOURS,
        SKULL,
    )


def _steps(network, batch):
    """For each block, what one unit of each output channel's byte stands for."""
    steps = {}

    def note(block, _, outputs):
        values = outputs.transpose(0, 1).flatten(1)
        highest = values.topk(1 + int(CLIPPED_SHARE * values.shape[1])).values[:, -1].numpy()
        steps[block] = np.maximum(highest, 0.1 * np.median(highest)) / LARGEST_INPUT

    hooks = [m.register_forward_hook(note) for m in network.modules() if isinstance(m, Block)]
    network.eval()(batch.images, batch.views, len(batch.shapes))
    for hook in hooks:
        hook.remove()
    return steps


def _layers(modules, grid, step, steps):
    layers, places = [], torch.arange(grid[0] * grid[1]).reshape(1, 1, *grid).float()
    for module in modules:
        if isinstance(module, Flatten):
            places = places.reshape(1, -1, 1, 1)
        elif isinstance(module, Block):
            convolution, norm = module.convolution, module.norm
            taps = (
                functional.unfold(
                    places + 1,
                    convolution.kernel_size,
                    convolution.dilation,
                    convolution.padding,
                    convolution.stride,
                )[0].T
                - 1
            )
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            by_place = 0 if module.place_bias is None else module.place_bias[0, :, 0].T
            biases = ((by_place - norm.running_mean) * gain + norm.bias).numpy() / steps[module]
            weights = (convolution.weight.permute(0, 2, 3, 1).flatten(1) * gain[:, None]).numpy()
            layers.append(_layer(taps, weights / steps[module][:, None], biases, step))
            rows = math.ceil(places.shape[2] / convolution.stride[0])
            places, step = torch.arange(len(taps)).reshape(1, 1, rows, -1).float(), steps[module]
        else:
            weights, biases = module.linear.weight.numpy(), module.linear.bias.numpy()
            layers.append(_layer(places.reshape(-1, 1), weights, biases, step))
    return layers


def _layer(taps, weights, biases, input_step):
    spare = (0, -len(weights) % COLUMN_MULTIPLE)
    weights = np.pad(weights * np.tile(input_step, taps.shape[1]), (spare, (0, 0)))
    scales = np.maximum(np.abs(weights).max(1), 1e-12) / 127
    whole = np.rint(weights / scales[:, None]).astype(np.int8)
    return Layer(
        taps.numpy().astype(np.int16),
        np.ascontiguousarray(whole.reshape(len(whole), -1, 4).swapaxes(0, 1)),
        scales.astype(np.float32),
        np.pad(np.atleast_2d(biases), ((0, 0), spare)).astype(np.float32),
    )
