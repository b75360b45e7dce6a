"""The paper's seven steps (section 2.3.1), from one frame to the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array
from uvula.tracking.snake.appearance import Appearance
from uvula.tracking.snake.flow import carry, lucas_kanade
from uvula.tracking.snake.prior import HEAD_MODES, SpeakerPrior
from uvula.tracking.snake.profiles import normals_of, sample_normals
from uvula.tracking.snake.search import best_candidates, match_variance
from uvula.tracking.snake.settings import SnakeSettings
from uvula.tracking.snake.spline import mean_spacing, respace


class Fit(NamedTuple):
    """What one frame passes on to the next."""

    image: Array | None
    """None before the first frame, and after a bad one."""
    shape: Array
    head: Array = np.zeros(HEAD_MODES)
    """How far the head has moved since the start frame, in `head_sd`."""
    mismatch: float = np.inf
    """The points' mean Mahalanobis distance."""


@dataclass(frozen=True)
class Snake:
    """A trained model, set up for one speaker. Images and shapes are on the canvas."""

    prior: SpeakerPrior
    appearance: Appearance
    stretches: Array
    """See `stretches_of`."""
    settings: SnakeSettings

    def follow(self, image: Array, previous: Fit) -> Fit:
        """Fit the next image, from where the optical flow carries the previous shape."""
        settings, shape = self.settings, previous.shape
        external = _edge_energy(image, settings.edge)
        if previous.image is not None:
            flow = lucas_kanade(previous.image, image, settings.flow_window)
            shape = carry(shape, flow.forward, flow.round_trip, settings.flow_gate)
            external += settings.motion * flow.round_trip
        # What is forgotten pulls the pose back to the start frame's, so it cannot drift away.
        return self._evolve(image, shape, settings.head_memory * previous.head, external)

    def _evolve(self, image: Array, shape: Array, head: Array, external: Array) -> Fit:
        settings, stretches, prior = self.settings, self.stretches, self.prior.with_head(head)
        reach = settings.search_samples
        offsets = np.arange(-reach, reach + 1) * settings.sample_step
        inertia = (settings.inertia * offsets[:, None] ** 2).astype(np.float32)
        for _ in range(settings.max_iterations):
            normals = normals_of(shape, stretches)
            distances = self.appearance.distances(image, shape, normals, settings)
            costs = distances + sample_normals(external, shape, normals, offsets) + inertia
            spacing = mean_spacing(shape, stretches)
            chosen = best_candidates(costs, shape, normals, offsets, spacing, settings.continuity)
            found = respace(shape + offsets[chosen, None] * normals, stretches)
            sd = np.sqrt(settings.edge_sd**2 + match_variance(costs, offsets, chosen))
            z = prior.project(found, normals, sd).clip(-settings.limit_sd, settings.limit_sd)
            before, shape = shape, prior.generate(z)
            if np.abs(np.vecdot(shape - before, normals)).sum() < settings.tolerance * len(shape):
                break
        return Fit(image, shape, head + z[-HEAD_MODES:], distances[reach].sum() / len(shape))


@kernel
def _edge_energy(image: Array, weight: float) -> Array:
    """Equation 15, weighted, with Sobel's gradient as the change over four pixels."""
    energy = np.zeros_like(image)
    for y in range(1, image.shape[0] - 1):
        above, row, below = image[y - 1], image[y], image[y + 1]
        for x in range(1, len(row) - 1):
            falling, rising = below[x + 1] - above[x - 1], above[x + 1] - below[x - 1]
            dx = (falling + rising) / 2 + row[x + 1] - row[x - 1]
            dy = (falling - rising) / 2 + below[x] - above[x]
            energy[y, x] = -weight * (dx * dx + dy * dy)
    return energy
