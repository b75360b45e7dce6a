"""The last, free-form step: every vertex moves along its normal to meet dense data."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.distance import cdist

from uvula.data.spatial import Mesh
from uvula.palate.solver import Step
from uvula.palate.surface import neighbour_mean, normalised, smooth, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

# Chosen by trial on the training people.
DETAIL_STEP = Step(0, 0, 50_000)
DETAIL_REACH_MM = 2.0
"""Only points this near to the mesh take part."""
DENSE_CELLS = 1000
"""Cubes of 1 mm. A palate's surface fills more, and a short probe trace fewer."""
COUNTED_POINTS = 20_000
PATCHES = 40
PATCH_RADIUS_MM = 2.5
MIN_PATCH_WIDTH = 0.6
"""Against its length. On a surface a patch is a disc, and along a probe's path it is a strip."""
OFFSET_SD_MM = 2.0
"""Of a vertex's move."""
BUMP_SD_MM = 0.4
"""Of the difference between a vertex's move and the mean of its neighbours'."""
NORMAL_SMOOTHING_ROUNDS = 4
UNSEEN_WEIGHT = 0.01
"""At each vertex, the SD from before this step counts as this share of one point."""


def cell_numbers(points: Array) -> Array:
    """One number for each cube of side 1 that holds points."""
    numbers: Array = np.floor(points).astype(int) @ [1, 2**20, 2**40]
    return numbers


def is_dense(points: Array) -> bool:
    """Whether the points cover a palate's area without gaps, as no probe trace does."""
    points = points[:COUNTED_POINTS]
    if len(np.unique(cell_numbers(points))) <= DENSE_CELLS:
        return False
    # A noisy probe that was sampled fast also fills many cells, but its points still form lines.
    widths = []
    for gaps in cdist(points[:: len(points) // PATCHES], points):
        patch = points[gaps < PATCH_RADIUS_MM]
        centred = patch - patch.mean(0)
        _, across, along = np.linalg.eigvalsh(centred.T @ centred).clip(1e-12)
        widths.append(np.sqrt(across / along))
    return bool(np.median(widths) > MIN_PATCH_WIDTH)


def add_detail(mesh: Mesh, observed: Observations) -> Mesh:
    """Least squares, with a penalty on each move and on its difference from its neighbours'."""
    count, neighbours = len(mesh.vertices), neighbour_mean(mesh.faces)
    # Smoothed normals do not cross each other in a crease, so the mesh cannot fold there.
    normals = normalised(smooth(vertex_normals(mesh), neighbours, NORMAL_SMOOTHING_ROUNDS))
    columns = np.arange(count).repeat(3)
    along_normals = sparse.csr_array((normals.ravel(), columns, np.arange(3 * count + 1)))
    design = sparse.diags_array(1 / observed.sd) @ observed.matrix(count) @ along_normals
    bumps = (sparse.eye_array(count) - neighbours) / BUMP_SD_MM
    precision = design.T @ design + bumps.T @ bumps + sparse.eye_array(count) / OFFSET_SD_MM**2
    # These are SuperLU's settings for a symmetric, positive definite matrix.
    solver = splu(precision.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    offsets = solver.solve(design.T @ (observed.residuals(mesh.vertices) / observed.sd))
    return Mesh(mesh.vertices + offsets[:, None] * normals, mesh.faces)


def detail_sd_mm(mesh: Mesh, observed: Observations, unseen_sd_mm: Array) -> Array:
    """Per vertex: how far the points round it still are, or `unseen_sd_mm` where there are none."""
    neighbours = neighbour_mean(mesh.faces)

    def summed_round_vertices(per_corner: Array) -> Array:
        sums = np.bincount(observed.points.ravel(), per_corner.ravel(), len(mesh.vertices))
        return smooth(sums, neighbours, 1)

    weights = observed.weights * (observed.sd.min() / observed.sd[:, None]) ** 2
    squares = summed_round_vertices(weights * observed.residuals(mesh.vertices)[:, None] ** 2)
    squares += UNSEEN_WEIGHT * unseen_sd_mm**2
    sd: Array = np.sqrt(squares / (summed_round_vertices(weights) + UNSEEN_WEIGHT))
    return sd
