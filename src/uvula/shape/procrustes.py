"""Least-squares alignment of shapes by rotation, translation and, if wanted, scale."""

from dataclasses import dataclass

import numpy as np

from uvula.shape.arrays import Array

MAX_ROUNDS = 100
SETTLED_SHARE = 1e-9
"""Generalised Procrustes stops once the mean moves by less than this share of its size."""


@dataclass(frozen=True)
class Similarity:
    """The map x -> scale * rotation @ x + translation."""

    rotation: Array
    scale: float
    translation: Array

    def __call__(self, points: Array) -> Array:
        moved: Array = points @ (self.scale * self.rotation.T) + self.translation
        return moved

    def inverse(self) -> Similarity:
        back = self.rotation.T
        return Similarity(back, 1 / self.scale, -back @ self.translation / self.scale)


def align(source: Array, target: Array, *, scale: bool = True) -> Similarity:
    """The similarity that brings `source` closest to `target`, never a reflection.

    This is Umeyama's method.
    """
    source_centre, target_centre = source.mean(0, dtype=float), target.mean(0, dtype=float)
    centred = source - source_centre
    left, singular, right = np.linalg.svd((target - target_centre).T @ centred)
    signs = np.ones(len(singular))
    signs[-1] = np.sign(np.linalg.det(left @ right))
    rotation = left * signs @ right
    factor = float(singular @ signs / np.sum(centred**2)) if scale else 1.0
    return Similarity(rotation, factor, target_centre - factor * rotation @ source_centre)


def generalised_procrustes(shapes: Array, *, scale: bool = True) -> Array:
    """Align (shapes, points, dimensions) to their own mean, centred on the origin.

    The mean keeps the shapes' average size, so results stay in the input's units.
    """
    centred = shapes - shapes.mean(1, keepdims=True)
    size = np.linalg.norm(centred, axis=(1, 2)).mean()
    mean = centred[0]
    for _ in range(MAX_ROUNDS):
        aligned = np.array([align(shape, mean, scale=scale)(shape) for shape in centred])
        if scale:
            aligned *= size / np.linalg.norm(aligned.mean(0))
        previous, mean = mean, aligned.mean(0)
        if np.linalg.norm(mean - previous) < SETTLED_SHARE * size:
            break
    return aligned
