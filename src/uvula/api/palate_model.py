"""Palate models: train one, judge it, and go between meshes and coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from uvula.api.palate import require_positive
from uvula.data.spatial import Landmarks, Mesh
from uvula.errors import UvulaError
from uvula.io.own.model import shipped_model
from uvula.palate import templates, train
from uvula.palate.model import PalateModel
from uvula.shape.arrays import Array
from uvula.threads import one_blas_thread

MAX_SAMPLES = 10_000
"""So many meshes take about 600 MB."""


@one_blas_thread()
def train_palate_model(
    meshes: Sequence[Mesh] | Mapping[str, Mesh],
    *,
    template_landmarks: Landmarks | None = None,
    modes: int | None = None,
    mirror: bool = False,
) -> PalateModel:
    """Build a model of meshes that share one template.

    Parameters
    ----------
    meshes
        One for each person, from `extract_palate`. Given by name, errors name the mesh.
    template_landmarks
        The landmarks of your own template, if the meshes were made with one.
    modes
        How many to keep. By default half the number of people, so that no person's palate can be
        rebuilt from the model.
    mirror
        Learn from each palate's mirror image too. This needs the shipped template.

    Returns
    -------
    PalateModel
        To save with `write_model`, or to give to `fit_palate`.

    Examples
    --------
    >>> model = uvula.train_palate_model(uvula.sample_palates(6))
    >>> model.people, model.shape.modes.shape
    (6, (3, 2437, 3))
    """
    shipped = shipped_model("palate")
    named = templates.template_parts(_named(meshes), shipped)
    shapes, first = templates.stack(named), next(iter(named.values()))
    vertices = templates.landmark_vertices(first, template_landmarks, shipped, by_place=False)
    if mirror and not shipped.describes(first):
        raise UvulaError("--mirror needs meshes of the shipped template, which is symmetric.")
    modes = len(shapes) // 2 if modes is None else modes
    require_positive({"--modes": modes})
    opposite = templates.opposite_vertices(shipped.mean) if mirror else None
    model = train.train(shapes, first.faces, vertices, modes=modes, opposite=opposite)
    return replace(model, rear=shipped.rear) if shipped.describes(first) else model


@one_blas_thread()
def palate_model_quality(
    model: PalateModel, meshes: Sequence[Mesh] | Mapping[str, Mesh]
) -> dict[str, Array]:
    """Judge a model by compactness, generalisation and specificity, for 1, 2, ... modes.

    Parameters
    ----------
    model
        From `train_palate_model`.
    meshes
        Those that it was trained on.

    Returns
    -------
    dict
        Columns of shape (modes,): the number of `modes`; `compactness`, the share of the variance
        that they hold; `generalisation_mm`, the error on a person who was left out; and
        `specificity_mm`, the distance from a random palate to the nearest real one.
    """
    named = _named(meshes)
    for mesh in named.values():
        model.check_describes(mesh)
    return train.quality(model, templates.stack(templates.template_parts(named, model)))


@one_blas_thread()
def sample_palates(
    count: int = 1,
    *,
    coefficients: ArrayLike | None = None,
    model: PalateModel | None = None,
    seed: int = 0,
) -> list[Mesh]:
    """Make palates from random or given coefficients (the paper's equation 1).

    Parameters
    ----------
    count
        How many random palates to make.
    coefficients
        (modes,) or (palates, modes), in standard deviations, in place of random ones. Those of
        later modes may be left out, and are then 0.
    model
        In place of the shipped one.
    seed
        The same seed gives the same palates.

    Returns
    -------
    list of Mesh
        With the template's vertices, in the model's frame: x right, y forwards and z up.

    Examples
    --------
    >>> (mesh,) = uvula.sample_palates(coefficients=[2, -1])
    >>> coefficients, _ = uvula.palate_coefficients(mesh)
    >>> coefficients[:2].round(1).tolist()
    [2.0, -1.0]
    """
    model = model or shipped_model("palate")
    modes = len(model.shape.sd)
    if not 0 < count <= MAX_SAMPLES or seed < 0:
        raise UvulaError(f"--count must be from 1 to {MAX_SAMPLES:,}, and --seed not negative.")
    if coefficients is None:
        given = np.random.default_rng(seed).standard_normal((count, modes))
    else:
        given = np.atleast_2d(np.asarray(coefficients, float))
    if given.shape[1] > modes or not np.isfinite(given).all():
        raise UvulaError(f"The model has {modes} modes. Give at most that many numbers.")
    shapes = model.shape.truncate(given.shape[1]).generate(given)
    return [Mesh(shape, model.faces) for shape in shapes]


def palate_coefficients(mesh: Mesh, model: PalateModel | None = None) -> tuple[Array, float]:
    """Give a mesh's coefficients, whatever its place and size, and how probable they are.

    Parameters
    ----------
    mesh
        Made from the model's template.
    model
        In place of the shipped one.

    Returns
    -------
    coefficients : numpy.ndarray
        (modes,), in standard deviations.
    log_probability : float
        Their log density. Compare it only within one model.
    """
    model = model or shipped_model("palate")
    model.check_describes(mesh)
    coefficients = model.coefficients(mesh.vertices)
    return coefficients, float(model.shape.log_probability(coefficients))


def _named(meshes: Sequence[Mesh] | Mapping[str, Mesh]) -> Mapping[str, Mesh]:
    if isinstance(meshes, Mapping):
        return meshes
    return {f"mesh {number}": mesh for number, mesh in enumerate(meshes, 1)}
