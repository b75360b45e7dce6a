"""Davies's three measures of a shape model, each for 1, 2, ... modes."""

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel, principal_components


def compactness(model: ShapeModel) -> Array:
    """The share of the variance that the first modes hold."""
    held: Array = np.cumsum(model.sd**2) / (model.sd**2).sum()
    return held


def generalisation(shapes: Array, n_modes: int) -> Array:
    """Mean point distance from each aligned shape to its fit by a model of the other shapes."""
    errors = np.empty((len(shapes), n_modes))
    for index, shape in enumerate(shapes):
        others = principal_components(np.delete(shapes, index, axis=0))
        for count in range(1, n_modes + 1):
            model = others.truncate(count)
            errors[index, count - 1] = _distance(model.generate(model.project(shape)), shape)
    return errors.mean(0)


def specificity(model: ShapeModel, shapes: Array, *, samples: int = 100, seed: int = 0) -> Array:
    """Mean point distance from a random shape of the model to the nearest aligned real one."""
    draws = np.random.default_rng(seed).standard_normal((samples, len(model.sd)))
    errors = []
    for count in range(1, len(model.sd) + 1):
        random_shapes = model.truncate(count).generate(draws[:, :count])
        errors.append(np.mean([_distance(shapes, shape).min() for shape in random_shapes]))
    return np.array(errors)


def _distance(shapes: Array, shape: Array) -> Array:
    distance: Array = np.linalg.norm(shapes - shape, axis=-1).mean(-1)
    return distance
