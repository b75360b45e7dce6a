"""From meshes in correspondence to a model (the paper's section 2.2)."""

from collections.abc import Mapping

import numpy as np

from uvula.data.spatial import Mesh
from uvula.errors import UvulaError
from uvula.palate.anatomy import MIRROR, anatomical_frame
from uvula.palate.model import PalateModel
from uvula.palate.surface import averaging, broad_part, dot, smooth, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel, principal_components
from uvula.shape.procrustes import align, generalised_procrustes
from uvula.shape.quality import compactness, generalisation, specificity

FOLDS = 8
LEAST_SIZE_SD = 0.05
RELIEF_GAIN = (1.0, 1.4)
LEAST_RELIEF_MM = (0.37, 0.03)
TEMPLATE_SIZE_SD = 0.1
TEMPLATE_RELIEF_MM = (1.4, 0.24)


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
    aligned = _upright(_towards(generalised_procrustes(shapes).mean(0), shapes), landmarks)
    shape = principal_components(aligned)
    if not len(shape.sd):
        raise UvulaError("The meshes all have one shape. A model needs those of different people.")
    shape = shape.truncate(modes or len(shape.sd))

    relief_mm = _relief_mm(aligned, shape, faces, np.arange(len(aligned)) % people)
    size_sd = max(float(np.std(sizes / sizes.mean(), ddof=1)), LEAST_SIZE_SD)
    return PalateModel(shape, faces, landmarks, size_sd, relief_mm, people)


def from_template(template: Mesh, landmarks: Mapping[str, int]) -> PalateModel:
    """A model that has learned nothing: the template may stretch and bend smoothly in any way."""
    (mean,) = _upright(template.vertices[None], landmarks)
    shape = ShapeModel(mean, np.empty((0, *mean.shape)), np.empty(0))
    relief_mm = np.tile(TEMPLATE_RELIEF_MM, (len(mean), 1))
    return PalateModel(shape, template.faces, landmarks, TEMPLATE_SIZE_SD, relief_mm, people=0)


def _relief_mm(aligned: Array, shape: ShapeModel, faces: Array, person: Array) -> Array:
    """What the modes miss of people who did not train them, in swells and in rugae."""
    missed = np.empty_like(aligned)
    for held_out in (person % FOLDS == fold for fold in np.unique(person % FOLDS)):
        others = principal_components(aligned[~held_out]).truncate(len(shape.sd))
        missed[held_out] = aligned[held_out] - others.generate(others.project(aligned[held_out]))
    normals = vertex_normals(Mesh(shape.mean, faces))
    across, relief = dot(missed, normals).T, dot(aligned - shape.mean, normals).T
    squares = [broad_part(across, faces) ** 2, (relief - broad_part(relief, faces, 4)) ** 2]
    sd = np.sqrt(smooth(np.mean(squares, axis=2).T, averaging(faces), 10))
    relief_mm: Array = np.hypot(RELIEF_GAIN * sd, LEAST_RELIEF_MM)
    return relief_mm


def _towards(mean: Array, shapes: Array) -> Array:
    """Aligned so that no mode holds any pose or size, and a sample's coefficients come back."""
    return np.array([align(mean, shape).inverse()(shape) for shape in shapes])


def _upright(shapes: Array, landmarks: Mapping[str, int]) -> Array:
    """The shapes in the anatomical frame of their mean."""
    return anatomical_frame({name: shapes[:, k].mean(0) for name, k in landmarks.items()})(shapes)


def quality(model: PalateModel, shapes: Array) -> dict[str, Array]:
    """Compactness, generalisation and specificity by number of modes, for its training shapes."""
    mean, count = model.shape.mean, len(model.shape.sd)
    aligned = _towards(mean, shapes)
    total = ((aligned - mean) ** 2).sum() / (len(aligned) - 1)
    return {
        "modes": np.arange(1, count + 1),
        "compactness": compactness(model.shape) * min((model.shape.sd**2).sum() / total, 1),
        "generalisation_mm": generalisation(aligned, count),
        "specificity_mm": specificity(model.shape, aligned, samples=30),
    }
