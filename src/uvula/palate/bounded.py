"""The paper's fit (section 2.4): a similarity, ICP, then coefficients within limits."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import cKDTree

from uvula.data.spatial import Mesh
from uvula.palate.cloud import Cloud
from uvula.palate.landmarks import Marks
from uvula.palate.result import PalateFit
from uvula.palate.solver import at_vertices
from uvula.palate.surface import vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations, join, observe_points
from uvula.shape.procrustes import Similarity, align

REACH_MM = 4.0
ROUNDS = 10


def fit_bounded(cloud: Cloud | None, marks: Marks, limit_sd: float) -> PalateFit:
    model, pose = marks.model, marks.start
    shape, faces = model.shape, model.template_prior.faces
    rows = observe_points(marks.vertices, marks.points, 1.0)
    coefficients = np.zeros(len(shape.sd))
    if cloud is None:
        vertices = pose(shape.generate(_descend(marks, pose, rows, coefficients, limit_sd)))
        residuals = marks.distances(vertices)
    else:
        tree = cKDTree(cloud.points)
        for _ in range(ROUNDS):
            pairs, targets = _pair(cloud, tree, Mesh(pose(shape.mean), faces))
            sources = shape.mean[np.concatenate([pairs.points[:, 0], marks.vertices])]
            pose = align(sources, np.concatenate([targets, marks.points]))
        for _ in range(ROUNDS):
            pairs, _ = _pair(cloud, tree, Mesh(pose(shape.generate(coefficients)), faces))
            coefficients = _descend(marks, pose, join(pairs, rows), coefficients, limit_sd)
        vertices = pose(shape.generate(coefficients))
        residuals = pairs.values - pairs.of(vertices)
    return PalateFit.of(model, vertices, np.full(len(vertices), np.nan), residuals)


def _pair(cloud: Cloud, tree: cKDTree, mesh: Mesh) -> tuple[Observations, Array]:
    """Vertices with the tangent planes of their nearest points, and those points."""
    if cloud.normals is None:  # A trace leaves most vertices without a partner.
        distance, vertices = cKDTree(mesh.vertices).query(cloud.points)
        targets, normals = cloud.points, vertex_normals(mesh)[vertices]
        usable = distance < REACH_MM
    else:
        distance, nearest = tree.query(mesh.vertices)
        vertices, targets = np.arange(len(nearest)), cloud.points[nearest]
        normals = cloud.normals[nearest]
        usable = (distance < REACH_MM) & cloud[nearest].faces(vertex_normals(mesh))
    return at_vertices(vertices, normals, targets, np.ones(len(targets)))[usable], targets[usable]


def _descend(
    marks: Marks, pose: Similarity, rows: Observations, start: Array, limit_sd: float
) -> Array:
    shape = marks.model.shape
    design = rows.of(pose(shape.basis) - pose.translation).T
    wanted = rows.values - rows.of(pose(shape.mean))

    def energy(coefficients: Array) -> tuple[float, Array]:
        residuals = design @ coefficients - wanted
        return residuals @ residuals / 2, design.T @ residuals

    bounds = [(-limit_sd, limit_sd)] * len(start)
    found: Array = minimize(energy, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return found
