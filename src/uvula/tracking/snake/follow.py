"""The paper's seven steps (section 2.3.1), from one frame to the next."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.snake.appearance import Appearance
from uvula.tracking.snake.flow import carry, lucas_kanade
from uvula.tracking.snake.prior import SpeakerPrior
from uvula.tracking.snake.profiles import normals_of, sample_normals
from uvula.tracking.snake.search import best_candidates, vagueness
from uvula.tracking.snake.settings import SnakeSettings
from uvula.tracking.snake.spline import mean_spacing, respace


class Fit(NamedTuple):
    image: Array
    shape: Array
    mismatch: float
    """The mean Mahalanobis distance per profile sample; under 1 on the training labels."""


@dataclass(frozen=True)
class Snake:
    """A trained model, set up for one speaker. Images and shapes are on the canvas."""

    prior: SpeakerPrior
    appearance: Appearance
    stretches: Array
    """See `stretches_of`."""
    settings: SnakeSettings

    def begin(self, image: Array, shape: Array) -> Fit:
        """Fit an image that follows no other, from a rough shape."""
        return self._evolve(image, shape, self._edge_energy(image))

    def follow(self, image: Array, previous: Fit) -> Fit:
        """Fit the next image, from where the optical flow carries the previous shape."""
        flow = lucas_kanade(previous.image, image, self.settings.flow_window)
        predicted = carry(previous.shape, flow.forward, flow.round_trip, self.settings.flow_gate)
        external = self._edge_energy(image) + self.settings.motion * flow.round_trip
        return self._evolve(image, predicted, external)

    def _edge_energy(self, image: Array) -> Array:
        """Equation 15, weighted."""
        dx, dy = (cv2.Sobel(image, -1, *order, scale=0.5) for order in ((1, 0), (0, 1)))
        energy: Array = -self.settings.edge * (dx * dx + dy * dy)
        return energy

    def _evolve(self, image: Array, shape: Array, external: Array) -> Fit:
        settings, stretches = self.settings, self.stretches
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
            sd = np.sqrt(settings.edge_sd**2 + vagueness(costs, offsets, chosen))
            before, shape = shape, self.prior.project(found, normals, sd, settings.limit_sd)
            if np.abs(np.vecdot(shape - before, normals)).mean() < settings.tolerance:
                break
        return Fit(image, shape, float(distances[reach].mean()) / len(self.appearance.mean))
