"""How sure each measure is, and whether the data informed it at all."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

from uvula.data.spatial import Mesh
from uvula.palate.measures import measure
from uvula.palate.prior import Prior
from uvula.palate.surface import dot, vertex_normals
from uvula.shape.arrays import Array

DRAWS = 40
"""Random palates for each SD, which is then known to about a tenth."""
COARSE_VERTICES = 200
RIM_STRIDE = 4
"""The draws are measured on so many evenly spaced vertices, and on every fourth of the rim."""

# Chosen by cross-validation over the training people.
BAND_GAIN = 2.0
"""A band does not say which vertices err together, so SDs that rest on it alone are widened."""
INFORMED_SHARE = 0.62
"""The data informed a measure if its SD fell to this share of the prior's."""
MIN_SD = 1e-3
"""A smaller SD, such as that of a height which is zero by definition, counts as informed."""


class Sliding(NamedTuple):
    """Data fixes the surface, but the mesh may slide along it further than the posterior says.

    That adds a share of the prior's SD to a measure's SD.
    """

    per_landmark_mm: float
    """The share for each millimetre of the landmarks' SD."""
    without_landmarks: float


SLIDING = {
    "height": Sliding(0.17, 0.4),
    "width": Sliding(0.17, 0.45),
    "length": Sliding(0.17, 0.7),
    "area": Sliding(0.17, 0.5),
    "volume": Sliding(0.17, 0.45),
    "doming": Sliding(0.0, 0.4),
    "asymmetry": Sliding(0.55, 0.6),
    "midline": Sliding(0.35, 0.6),
}


@dataclass(frozen=True)
class MeasureSampler:
    """Takes the measures of many random palates quickly, on a coarse mesh."""

    vertices: Array
    """Which of the template's vertices the coarse mesh has."""
    faces: Array
    landmarks: Mapping[str, int]
    """As vertices of the coarse mesh."""
    mean: Array
    prior_deviations: Array
    """(draws, coarse vertices, 3): random ways in which a palate differs from the mean"""

    @classmethod
    def of(cls, prior: Prior, landmarks: Mapping[str, int]) -> MeasureSampler:
        parts = [prior.evenly_spaced[:COARSE_VERTICES], np.flatnonzero(prior.rim)[::RIM_STRIDE]]
        chosen = np.union1d(np.concatenate(parts), list(landmarks.values()))
        factors = prior.factors.reshape(len(prior.mean), 3, -1)[chosen]
        deviations = np.moveaxis(factors @ standard_draws(factors.shape[2]), 2, 0)
        places = {name: int(np.searchsorted(chosen, vertex)) for name, vertex in landmarks.items()}
        mean = prior.mean[chosen]
        return cls(chosen, Delaunay(mean[:, :2]).simplices, places, mean, deviations)

    def sd(self, vertices: Array, deviations: Array) -> dict[str, float]:
        """Of each measure of a mesh, which may be off by deviations (draws, vertices, 3)."""
        return self._sd(vertices[self.vertices], deviations[:, self.vertices])

    def prior_sd(self) -> dict[str, float]:
        """Of each measure, before any data."""
        return self._sd(self.mean, self.prior_deviations)

    def sd_from_band(self, vertices: Array, sd_mm: Array) -> dict[str, float]:
        """Roughly, from nothing but each vertex's SD along its normal."""
        normals = vertex_normals(Mesh(self.mean, self.faces))
        prior_sd_mm = dot(self.prior_deviations, normals).std(0)
        shares = BAND_GAIN * sd_mm[self.vertices] / prior_sd_mm
        return self._sd(vertices[self.vertices], self.prior_deviations * shares[:, None])

    def _sd(self, points: Array, deviations: Array) -> dict[str, float]:
        fitted = measure(Mesh(points, self.faces), self.landmarks)
        drawn = [measure(Mesh(each, self.faces), self.landmarks) for each in points + deviations]
        # About the fit's own value, not the draws' mean: asymmetry grows with any change at all.
        return {
            name: math.sqrt(np.mean([(draw[name] - value) ** 2 for draw in drawn]))
            for name, value in fitted.items()
        }


def standard_draws(factors: int) -> Array:
    """(factors, draws) of standard normal numbers.

    They are the same for every fit, and are scaled so that each factor has a variance of exactly 1.
    """
    noise = np.random.default_rng(0).standard_normal((factors, DRAWS))
    scaled: Array = noise / np.sqrt(np.mean(noise**2, axis=1, keepdims=True))
    return scaled


def with_sliding(
    sd: Mapping[str, float], prior_sd: Mapping[str, float], landmark_sd_mm: float
) -> dict[str, float]:
    """The SDs of a fit to data, widened by `SLIDING`. Without landmarks, their SD is infinite."""
    widened = {}
    for name in sd:
        sliding = SLIDING[name.partition("_")[0]]
        share = sliding.without_landmarks
        if landmark_sd_mm < math.inf:
            share = min(share, sliding.per_landmark_mm * landmark_sd_mm)
        widened[name] = math.hypot(sd[name], share * prior_sd[name])
    return widened


def uninformed(sd: Mapping[str, float], prior_sd: Mapping[str, float]) -> dict[str, float]:
    """An infinite SD for each measure that is still the model's own guess."""
    return {name: math.inf for name in sd if sd[name] > INFORMED_SHARE * prior_sd[name] + MIN_SD}
