"""What the image looks like across the boundary at each point (the paper's section 2.2)."""

from dataclasses import dataclass, replace

import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.snake.profiles import derivative_profile, mahalanobis, sample_normals
from uvula.tracking.snake.settings import SnakeSettings


@dataclass(frozen=True)
class Appearance:
    """A Gaussian over each point's profile."""

    mean: Array
    """(length, points)"""
    whitening: Array
    """(length, length, points): W, lower triangular, with WᵀW the inverse covariance"""

    def towards(self, profile: Array, share: float) -> Appearance:
        """With the mean moved this share of the way to one speaker's profiles."""
        return replace(self, mean=self.mean + share * (profile - self.mean))

    def distances(
        self, image: Array, shape: Array, normals: Array, settings: SnakeSettings
    ) -> Array:
        """(candidates, points): the Mahalanobis distance of each place that a point can move to."""
        reach = settings.profile_samples + settings.search_samples
        samples = sample_normals(image, shape, normals, _offsets(reach, settings))
        return mahalanobis(samples, self.mean, self.whitening, settings.contrast_floor)


def profiles_at(image: Array, shape: Array, normals: Array, settings: SnakeSettings) -> Array:
    """(length, points): the profiles of a shape that lies on the boundary."""
    samples = sample_normals(image, shape, normals, _offsets(settings.profile_samples, settings))
    return derivative_profile(samples, settings.contrast_floor)


def fit_appearance(profiles: Array, floor: float) -> Appearance:
    """From (frames, length, points). Every eigenvalue gains `floor` times the average one."""
    mean = profiles.mean(0)
    centred = (profiles - mean).T.astype(float)
    covariance = centred @ centred.mT / max(len(profiles) - 1, 1)
    average = np.einsum("pii->", covariance) / mean.size
    covariance += max(floor * average, 1e-6) * np.eye(len(mean))
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    return Appearance(mean, np.ascontiguousarray(whitening.transpose(1, 2, 0), np.float32))


def usual_mismatch(profiles: Array, floor: float) -> float:
    """The mean distance to expect in new frames: that of each half from a model of the other."""
    halves, distances = np.array_split(profiles, 2), []
    for seen, unseen in (halves, halves[::-1]):
        model = fit_appearance(seen, floor)
        whitened = model.whitening.transpose(2, 0, 1) @ (unseen - model.mean).T
        distances.append(np.square(whitened).sum(1).mean())
    return float(np.mean(distances))


def _offsets(reach: int, settings: SnakeSettings) -> Array:
    """Where to sample for 2 * reach + 1 differences, centred on the point."""
    return np.arange(-reach - 0.5, reach + 1) * settings.sample_step
