"""The training loop."""

import time
from dataclasses import dataclass

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from training.tracker.batches import Batch, Jitter, draw_batch
from training.tracker.hardware import CORES, as_array, best_device
from training.tracker.loss import loss_of, twin_loss
from training.tracker.muon import Muon
from training.tracker.network import Block, Network
from training.tracker.samples import Sampled, with_patches
from uvula.simulate.anatomy import random_head
from uvula.simulate.articulation import Posture, articulate
from uvula.simulate.truth import true_shape
from uvula.tracking.sampling import PATCH

STANDARD = true_shape(articulate(random_head(np.random.default_rng(0), variety=0), Posture()))
"""The mean head in its mean posture."""
WINDOW_CENTRE_MM = np.array([42, 18])
BATCH = 512
"""Tracts in a batch."""
RATE = 4e-3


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
    n_others=320,
)
TRACER = Role(
    2.3,
    finest_mm=1.25,
    n_passes=2,
    jitter=Jitter(turn=0.05, log_scale=0.045, shift_mm=2.5),
    n_others=24,
)


@dataclass(frozen=True)
class Batches(Dataset):
    """Each step's batch. It depends on the seed and the step, and not on who draws it."""

    window: np.ndarray
    role: Role
    sources: list
    steps: int
    seed: int
    twins: bool
    decoys: list

    def __len__(self):
        return self.steps

    def __getitem__(self, step):
        rng = np.random.default_rng([self.seed, step])
        pictures = [pool[k] for pool, n in self.sources for k in rng.integers(len(pool), size=n)]
        batch = draw_batch(
            rng,
            pictures,
            self.role.n_others,
            STANDARD.astype(np.float32),
            self.role.jitter,
            twins=self.twins,
            decoys=self.decoys,
        )
        return with_patches(batch, self.window), batch._replace(images=np.empty(0))


def fit(network, role, sources, steps, *, rate=RATE, seed=0, twins=False, decoys=()):
    """Train in place. `sources` holds (pictures, how many of them go into each batch)."""
    device = best_device()
    network.to(device).train()
    batches = DataLoader(
        Batches(network.window, role, sources, steps, seed, twins, decoys),
        batch_size=None,
        num_workers=max(1, CORES - 3),
        pin_memory=device.type == "cuda",
        multiprocessing_context="fork",  # So the workers share the pictures.
    )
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
    distances = []
    for step, (sampled, batch) in enumerate(batches, 1):
        sampled, batch = Sampled(*map(as_array, sampled)), Batch(*map(as_array, batch))
        with torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"):
            outputs = network(sampled, len(batch.shapes))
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
            recent = as_array(torch.stack(distances[-500:]).mean(0)).round(3)
            print(f"{time.strftime('%X')} step {step} of {steps}: {recent} mm", flush=True)
    return network.cpu().eval()
