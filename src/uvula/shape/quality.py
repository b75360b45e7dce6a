"""Davies's three measures of a shape model, each for 1, 2, ... modes."""

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel, principal_components

MAX_FOLDS = 12
"""Each fold costs one PCA."""


def compactness(model: ShapeModel) -> Array:
    """The share of the variance that the first modes hold."""
    held: Array = np.cumsum(model.sd**2) / (model.sd**2).sum()
    return held


def generalisation(shapes: Array, n_modes: int) -> Array:
    """Mean point distance from each aligned shape to its fit by a model of the other shapes.

    Shapes are left out one by one, or in `MAX_FOLDS` groups if there are more than that.
    """
    totals = np.zeros(n_modes)
    folds = np.arange(len(shapes)) % MAX_FOLDS
    for fold in np.unique(folds):
        left_out = folds == fold
        others = principal_components(shapes[~left_out])
        missed, coefficients = shapes[left_out] - others.mean, others.project(shapes[left_out])
        basis = others.basis
        for mode in range(n_modes):
            if mode < len(basis):
                missed -= coefficients[:, mode, None, None] * basis[mode]
            totals[mode] += _mean_lengths(missed).sum()
    return totals / len(shapes)


def specificity(model: ShapeModel, shapes: Array, *, samples: int = 100, seed: int = 0) -> Array:
    """Mean point distance from a random shape of the model to the nearest aligned real one."""
    draws = np.random.default_rng(seed).standard_normal((samples, len(model.sd)))
    real, sampled = shapes - model.mean, np.zeros((samples, *model.mean.shape))
    # Squared distances to the real shapes, less a term that is the same for all of them.
    distances = np.tile((real**2).sum((1, 2)), (samples, 1))
    errors = []
    for draw, mode in zip(draws.T, model.basis, strict=True):
        sampled += draw[:, None, None] * mode
        distances -= 2 * np.outer(draw, np.tensordot(real, mode))
        errors.append(_mean_lengths(sampled - real[distances.argmin(1)]).mean())
    return np.array(errors)


def _mean_lengths(offsets: Array) -> Array:
    lengths: Array = np.sqrt(np.einsum("spd,spd->sp", offsets, offsets)).mean(1)
    return lengths
