"""The training loop."""

import time
from dataclasses import dataclass

import numpy as np
import torch

from training.tracker.batches import Jitter, draw_batch
from training.tracker.loss import loss_of, twin_loss
from training.tracker.muon import HAS_BFLOAT16, Muon
from training.tracker.network import Block, Network
from uvula.simulate.anatomy import random_head
from uvula.simulate.articulation import Posture, articulate
from uvula.simulate.truth import true_shape
from uvula.tracking.sampling import PATCH

STANDARD = true_shape(articulate(random_head(np.random.default_rng(0), variety=0), Posture()))
"""The mean head in its mean posture."""
WINDOW_CENTRE_MM = np.array([42, 18])
BATCH = 64
"""Tracts in a batch."""
RATE = 3e-3


@dataclass(frozen=True)
class Role:
    step_mm: float
    """Between the samples of a patch."""
    finest_mm: float
    """Finer images are pooled to about this."""
    n_passes: int
    jitter: Jitter
    n_others: int
    """Patches in a batch that show no tract."""

    def new_network(self):
        torch.manual_seed(0)
        first = WINDOW_CENTRE_MM - self.step_mm * (PATCH - 1) / 2
        return Network(STANDARD, [*first, self.step_mm], self.n_passes)


FINDER = Role(
    3.3,
    finest_mm=1.9,
    n_passes=0,
    jitter=Jitter(turn=0.27, log_scale=0.19, shift_mm=22),
    n_others=40,
)
TRACER = Role(
    2.3,
    finest_mm=1.25,
    n_passes=2,
    jitter=Jitter(turn=0.05, log_scale=0.045, shift_mm=2.5),
    n_others=4,
)


def fit(network, role, sources, steps, *, rate=RATE, seed=0, twins=False, decoys=()):
    """Train in place. `sources` holds (pictures, how many of them go into each batch)."""
    rng = np.random.default_rng(seed)
    inner = [part.convolution.weight for part in network.modules() if isinstance(part, Block)]
    others = [w for w in network.parameters() if not any(w is kernel for kernel in inner)]
    optimisers = (
        Muon(inner, 3 * rate, weight_decay=0.03),
        torch.optim.AdamW(others, rate, weight_decay=0.01, fused=True),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda k: min((k + 1) / 50, 1 - k / steps))
        for optimiser in optimisers
    ]
    network.train()
    distances = []
    for step in range(1, steps + 1):
        pictures = [pool[k] for pool, count in sources for k in rng.integers(len(pool), size=count)]
        batch = draw_batch(
            rng, pictures, role.n_others, network.standard, role.jitter, twins=twins, decoys=decoys
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            outputs = network(batch.images, batch.views, len(batch.shapes))
        loss, distance = loss_of(*outputs, batch)
        if twins:
            loss = loss + twin_loss(outputs[0], batch)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        for stepper in (*optimisers, *schedules):
            stepper.step()
        distances.append(distance)
        if step % 500 == 0:
            recent = np.mean(distances[-500:], 0).round(3)
            print(f"{time.strftime('%X')} step {step} of {steps}: {recent} mm", flush=True)
    return network.eval()
