"""How sure each measure is, and whether the data informed it at all."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from uvula.data.spatial import Mesh
from uvula.palate.measures import measure
from uvula.palate.prior import Prior
from uvula.palate.surface import dot, vertex_normals
from uvula.shape.arrays import Array

DRAWS = 40
SKETCH_VERTICES = 200
BAND_GAIN = 2.0
"""A band does not say which vertices err together, so SDs that rest on it alone are widened."""
INFORMED = 0.62
"""A measure is the data's if its SD falls to this share of what the model alone allows."""
SLIDING = {
    "height": (0.17, 0.4),
    "width": (0.17, 0.45),
    "length": (0.17, 0.7),
    "area": (0.17, 0.5),
    "volume": (0.17, 0.45),
    "doming": (0.0, 0.4),
    "asymmetry": (0.55, 0.6),
    "midline": (0.35, 0.6),
}
"""Data fixes the surface, but the mesh may slide along it further than the posterior says. That
adds this share of the model's own SD, with landmarks of 1 mm and without, by cross-validation."""


@dataclass(frozen=True)
class Gauge:
    """Takes the measures of many random palates quickly, on a few of their vertices."""

    vertices: Array
    faces: Array
    landmarks: Mapping[str, int]
    """As places among `vertices`."""
    mean: Array
    draws: Array
    """(draws, those vertices, 3): random ways in which a palate differs from the mean"""

    @classmethod
    def of(cls, prior: Prior, landmarks: Mapping[str, int]) -> "Gauge":
        parts = [prior.evenly_spaced[:SKETCH_VERTICES], np.flatnonzero(prior.rim)[::4]]
        chosen = np.union1d(np.concatenate(parts), list(landmarks.values()))
        factors = prior.factors.reshape(len(prior.mean), 3, -1)[chosen]
        draws = np.moveaxis(factors @ standard_draws(factors.shape[2]), 2, 0)
        places = {name: int(np.searchsorted(chosen, k)) for name, k in landmarks.items()}
        mean = prior.mean[chosen]
        return cls(chosen, Delaunay(mean[:, :2]).simplices, places, mean, draws)

    def sd(self, vertices: Array, deviations: Array) -> dict[str, float]:
        """Of each measure of a mesh, which may be off by deviations (draws, vertices, 3)."""
        return self._sd(vertices[self.vertices], deviations[:, self.vertices])

    def prior_sd(self) -> dict[str, float]:
        return self._sd(self.mean, self.draws)

    def sd_from_band(self, vertices: Array, sd_mm: Array) -> dict[str, float]:
        """Roughly, from nothing but each vertex's SD along its normal."""
        normals = vertex_normals(Mesh(self.mean, self.faces))
        shares = BAND_GAIN * sd_mm[self.vertices] / dot(self.draws, normals).std(0)
        return self._sd(vertices[self.vertices], self.draws * shares[:, None])

    def _sd(self, points: Array, deviations: Array) -> dict[str, float]:
        # About the fit's own value, not the draws' mean: asymmetry grows with any change at all.
        own, *drawn = (
            measure(Mesh(each, self.faces), self.landmarks)
            for each in (points, *(points + deviations))
        )
        return {k: math.sqrt(np.mean([(d[k] - own[k]) ** 2 for d in drawn])) for k in own}


def standard_draws(factors: int) -> Array:
    """(factors, draws) of standard normal numbers. They are the same for every fit, and each factor
    has exactly its variance.
    """
    noise = np.random.default_rng(0).standard_normal((factors, DRAWS))
    even: Array = noise / np.sqrt(np.mean(noise**2, axis=1, keepdims=True))
    return even


def with_sliding(
    sd: Mapping[str, float], prior_sd: Mapping[str, float], landmark_sd_mm: float
) -> dict[str, float]:
    """The SDs of a fit to data. Without landmarks, their SD is infinite."""

    def share(name: str) -> float:
        marked, unmarked = SLIDING[name.partition("_")[0]]
        return min(marked * landmark_sd_mm, unmarked) if landmark_sd_mm < math.inf else unmarked

    return {name: math.hypot(sd[name], share(name) * prior_sd[name]) for name in sd}


def uninformed(sd: Mapping[str, float], prior_sd: Mapping[str, float]) -> dict[str, float]:
    """An infinite SD for each measure that is still the model's own guess."""
    return {name: math.inf for name in sd if sd[name] > INFORMED * prior_sd[name] + 1e-3}
