"""From meshes in correspondence to a model (the paper's section 2.2)."""

from collections.abc import Mapping

import numpy as np

from uvula.data.spatial import Mesh
from uvula.errors import UvulaError
from uvula.palate.anatomy import MIRROR, anatomical_frame
from uvula.palate.model import PalateModel
from uvula.palate.surface import dot, low_pass, neighbour_mean, smooth, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel, principal_components
from uvula.shape.procrustes import align, generalised_procrustes
from uvula.shape.quality import compactness, generalisation, specificity

FOLDS = 8
"""The people are left out in so many groups, to see what the modes miss."""
SPECIFICITY_SAMPLES = 30

# Chosen by cross-validation over the training people. Pairs are for the swells and the rugae.
MIN_SIZE_SD = 0.05
RELIEF_GAIN = (1.0, 1.4)
MIN_RELIEF_MM = (0.37, 0.03)
RUGAE_SMOOTHING_ROUNDS = 4
"""What `low_pass` removes in so many rounds counts as rugae."""
VARIANCE_SMOOTHING_ROUNDS = 10
TEMPLATE_SIZE_SD = 0.1
TEMPLATE_RELIEF_MM = (1.4, 0.24)
"""Of a model that has learned nothing."""


def train(
    shapes: Array,
    faces: Array,
    landmarks: Mapping[str, int],
    *,
    modes: int | None = None,
    opposite: Array | None = None,
) -> PalateModel:
    """The model of shapes (people, vertices, 3).

    `opposite` gives each vertex's twin on the other side; with it, mirror images count too.
    """
    people = len(shapes)
    sizes = np.linalg.norm(shapes - shapes.mean(1, keepdims=True), axis=(1, 2))
    if opposite is not None:
        shapes = np.concatenate([shapes, shapes[:, opposite] * MIRROR])
    aligned = _upright(_aligned_to(generalised_procrustes(shapes).mean(0), shapes), landmarks)
    shape = principal_components(aligned)
    if not len(shape.sd):
        raise UvulaError("The meshes all have one shape. A model needs those of different people.")
    shape = shape.truncate(modes or len(shape.sd))

    relief_mm = _relief_mm(aligned, shape, faces, np.arange(len(aligned)) % people)
    size_sd = max(float(np.std(sizes / sizes.mean(), ddof=1)), MIN_SIZE_SD)
    return PalateModel(shape, faces, landmarks, size_sd, relief_mm, people)


def from_template(template: Mesh, landmarks: Mapping[str, int]) -> PalateModel:
    """A model that has learned nothing: the template may stretch and bend smoothly in any way."""
    (mean,) = _upright(template.vertices[None], landmarks)
    shape = ShapeModel(mean, np.empty((0, *mean.shape)), np.empty(0))
    relief_mm = np.tile(TEMPLATE_RELIEF_MM, (len(mean), 1))
    return PalateModel(shape, template.faces, landmarks, TEMPLATE_SIZE_SD, relief_mm, people=0)


def _relief_mm(aligned: Array, shape: ShapeModel, faces: Array, person: Array) -> Array:
    """What the modes miss of people who did not train them, in swells and in rugae."""
    missed, folds = np.empty_like(aligned), person % FOLDS
    for fold in np.unique(folds):
        held_out = aligned[folds == fold]
        others = principal_components(aligned[folds != fold]).truncate(len(shape.sd))
        missed[folds == fold] = held_out - others.generate(others.project(held_out))
    normals = vertex_normals(Mesh(shape.mean, faces))
    swells = low_pass(dot(missed, normals).T, faces)
    heights = dot(aligned - shape.mean, normals).T
    rugae = heights - low_pass(heights, faces, RUGAE_SMOOTHING_ROUNDS)
    variances = np.column_stack([np.mean(swells**2, axis=1), np.mean(rugae**2, axis=1)])
    sd = np.sqrt(smooth(variances, neighbour_mean(faces), VARIANCE_SMOOTHING_ROUNDS))
    relief_mm: Array = np.hypot(RELIEF_GAIN * sd, MIN_RELIEF_MM)
    return relief_mm


def _aligned_to(mean: Array, shapes: Array) -> Array:
    """Aligned so that no mode holds any pose or size, and a sample's coefficients come back."""
    return np.array([align(mean, shape).inverse()(shape) for shape in shapes])


def _upright(shapes: Array, landmarks: Mapping[str, int]) -> Array:
    """The shapes in the anatomical frame of their mean."""
    mean_landmarks = {name: shapes[:, vertex].mean(0) for name, vertex in landmarks.items()}
    return anatomical_frame(mean_landmarks)(shapes)


def quality(model: PalateModel, shapes: Array) -> dict[str, Array]:
    """Compactness, generalisation and specificity by number of modes, for its training shapes."""
    mean, count = model.shape.mean, len(model.shape.sd)
    aligned = _aligned_to(mean, shapes)
    total_variance = ((aligned - mean) ** 2).sum() / (len(aligned) - 1)
    held_share = min((model.shape.sd**2).sum() / total_variance, 1)
    return {
        "modes": np.arange(1, count + 1),
        "compactness": compactness(model.shape) * held_share,
        "generalisation_mm": generalisation(aligned, count),
        "specificity_mm": specificity(model.shape, aligned, samples=SPECIFICITY_SAMPLES),
    }
