"""The paper's fit (section 2.4): a similarity, ICP, then coefficients within limits."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import cKDTree

from uvula.data.spatial import Mesh
from uvula.palate.cloud import Cloud
from uvula.palate.landmarks import LandmarkEvidence
from uvula.palate.result import PalateFit, make_result
from uvula.palate.solver import at_vertices
from uvula.palate.surface import vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel
from uvula.shape.posterior import Observations, join, observe_points
from uvula.shape.procrustes import Similarity, align

REACH_MM = 4.0
"""Pairs that are further apart are dropped, as in the program of the paper's authors."""
ROUNDS = 10
"""Of ICP, and again of fitting the coefficients."""


def fit_bounded(cloud: Cloud | None, landmarks: LandmarkEvidence, limit_sd: float) -> PalateFit:
    model, pose = landmarks.model, landmarks.pose
    shape, faces = model.shape, model.template_prior.faces
    landmark_rows = observe_points(landmarks.vertices, landmarks.points, 1.0)
    coefficients = np.zeros(len(shape.sd))
    if cloud is None:
        coefficients = _least_squares(shape, pose, landmark_rows, coefficients, limit_sd)
        vertices = pose(shape.generate(coefficients))
        residuals = landmarks.distances(vertices)
    else:
        tree = cKDTree(cloud.points)
        for _ in range(ROUNDS):
            pairs, targets = _pair(cloud, tree, Mesh(pose(shape.mean), faces))
            sources = shape.mean[np.concatenate([pairs.points[:, 0], landmarks.vertices])]
            pose = align(sources, np.concatenate([targets, landmarks.points]))
        for _ in range(ROUNDS):
            pairs, _ = _pair(cloud, tree, Mesh(pose(shape.generate(coefficients)), faces))
            rows = join(pairs, landmark_rows)
            coefficients = _least_squares(shape, pose, rows, coefficients, limit_sd)
        vertices = pose(shape.generate(coefficients))
        residuals = pairs.residuals(vertices)
    return make_result(model, vertices, np.full(len(vertices), np.nan), residuals)


def _pair(cloud: Cloud, tree: cKDTree, mesh: Mesh) -> tuple[Observations, Array]:
    """Vertices with the tangent planes of their nearest points, and those points."""
    if cloud.normals is None:  # A trace leaves most vertices without a partner.
        distance, vertices = cKDTree(mesh.vertices).query(cloud.points)
        targets, normals = cloud.points, vertex_normals(mesh)[vertices]
        is_used = distance < REACH_MM
    else:
        distance, nearest = tree.query(mesh.vertices)
        vertices, targets = np.arange(len(nearest)), cloud.points[nearest]
        normals = cloud.normals[nearest]
        is_used = (distance < REACH_MM) & cloud[nearest].normals_agree(vertex_normals(mesh))
    return at_vertices(vertices, normals, targets, np.ones(len(targets)))[is_used], targets[is_used]


def _least_squares(
    shape: ShapeModel, pose: Similarity, rows: Observations, start: Array, limit_sd: float
) -> Array:
    """The best coefficients within ±`limit_sd`, by the paper's quasi-Newton method."""
    design = rows.of(pose(shape.basis) - pose.translation).T
    wanted = rows.residuals(pose(shape.mean))

    def energy_and_gradient(coefficients: Array) -> tuple[float, Array]:
        residuals = design @ coefficients - wanted
        return residuals @ residuals / 2, design.T @ residuals

    bounds = [(-limit_sd, limit_sd)] * len(start)
    found: Array = minimize(
        energy_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return found
