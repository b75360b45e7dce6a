"""The loss and the training loop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from training.tracker.augment import Spread, batch
from training.tracker.morph import partners
from training.tracker.muon import Muon
from training.tracker.network import VotingNetwork
from uvula.data.layout import VOCAL_TRACT
from uvula.shape.procrustes import Similarity, align


class Sample(NamedTuple):
    speaker: int
    frame: np.ndarray
    shape: np.ndarray
    to_frame: Similarity
    """From the standard patch."""


@dataclass(frozen=True)
class Recipe:
    size: int
    field_px: float
    """The width of a patch, in the corpus's pixels."""
    widths: tuple[int, int, int, int]
    spread: Spread
    steps: int
    n_tracts: int
    n_others: int
    """Patches in a batch with a tract, and without."""
    corrupt_share: float
    morph_share: float

    def standard_shape(self, mean_shape):
        """Where the mean shape lies in a patch."""
        middle = (mean_shape.min(0) + mean_shape.max(0)) / 2 + [-1, -1]
        return (mean_shape - middle) * self.size / self.field_px + (self.size - 1) / 2


FINDER = Recipe(
    size=48,
    field_px=72,
    widths=(16, 32, 48, 64),
    spread=Spread(tilt_degrees=36, log_scale=0.5, shift_px=20, warp_px=1.5),
    steps=4000,
    n_tracts=20,
    n_others=12,
    corrupt_share=0,
    morph_share=0.2,
)
TRACER = Recipe(
    size=64,
    field_px=58,
    widths=(32, 64, 96, 128),
    spread=Spread(tilt_degrees=12, log_scale=0.16, shift_px=5, warp_px=1.8),
    steps=2500,
    n_tracts=16,
    n_others=2,
    corrupt_share=0.7,
    morph_share=0.75,
)
"""More steps fit the training speakers better and other speakers worse."""
RATE = 4e-3


def nearby_segments(reach=5):
    """For each point, the segments of its own contour that it may be matched with."""
    segments = np.empty((len(VOCAL_TRACT), 2 * reach), int)
    for points in VOCAL_TRACT.slices.values():
        around = np.arange(points.start, points.stop)[:, None] + np.arange(-reach, reach)
        segments[points] = around.clip(points.start, points.stop - 2)
    return torch.from_numpy(segments)


def distance_to_curve(points, curves, segments):
    start = curves[:, segments]
    step = curves[:, segments + 1] - start
    offset = points[:, :, None] - start
    along = ((offset * step).sum(-1) / (step.square().sum(-1) + 1e-6)).clamp(0, 1)
    return ((offset - along[..., None] * step).square().sum(-1).amin(-1) + 0.01).sqrt()


def loss_of(outputs, shapes, segments):
    """Distance across the curves, both ways; a point's place along them is less sure in labels."""
    points, log_errors, presence = outputs
    points, log_errors = points[: len(shapes)].transpose(1, 2), log_errors[: len(shapes)]
    across = distance_to_curve(points, shapes, segments)
    back = distance_to_curve(shapes, points, segments)
    apart = ((points - shapes).square().sum(-1) + 0.25).sqrt()
    bend = (points - shapes).diff(n=2, dim=1).square().sum(-1).add(0.05).sqrt()
    laplace = across.detach() * torch.exp(-log_errors) + log_errors
    is_tract = (torch.arange(len(presence)) < len(shapes)).float()
    found = functional.binary_cross_entropy_with_logits(presence[:, 0], is_tract)
    loss = (across + back).mean() / 2 + 0.2 * apart.mean() + 0.1 * bend.mean()
    return loss + 0.1 * laplace.mean() + 4 * (1 - is_tract.mean()) * found, across.mean().item()


def fit(recipe, speakers, mean_shape, *, seed):
    """A network trained on speakers, each a list of clips as (frames from 0 to 1, shapes)."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    steps = recipe.steps
    standard = recipe.standard_shape(mean_shape)
    samples = [
        Sample(speaker, frame, shape, to_frame)
        for speaker, clips in enumerate(speakers)
        for frames, shapes in clips
        for to_frame in [align(standard, shapes.mean(0))]
        for frame, shape in zip(frames, shapes, strict=True)
    ]
    alike = partners(samples)
    network = VotingNetwork(recipe.size, len(VOCAL_TRACT), recipe.widths)
    network.train().to(memory_format=torch.channels_last)
    inner = [w for w in network.parameters() if w.ndim == 4 and w.shape[-1] == 3]
    others = [w for w in network.parameters() if not any(w is kernel for kernel in inner)]
    optimisers = (
        Muon(inner, 3 * RATE, weight_decay=0.1),
        torch.optim.AdamW(others, RATE, weight_decay=0.02, fused=True),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda k: min((k + 1) / 50, 1 - k / steps))
        for optimiser in optimisers
    ]
    segments, errors = nearby_segments(), []
    for step in range(1, steps + 1):
        drawn = batch(rng, samples, alike, recipe)
        patches, shapes = map(torch.from_numpy, drawn)
        outputs = network(patches.contiguous(memory_format=torch.channels_last))
        loss, error = loss_of(outputs, shapes, segments)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for stepper in (*optimisers, *schedules):
            stepper.step()
        errors.append(error)
        if step % 500 == 0:
            print(f"step {step} of {steps}: {np.mean(errors[-500:]):.3f} patch px", flush=True)
    return network.eval()
