"""The last, free-form step: every vertex moves along its normal to meet dense data."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from uvula.data.spatial import Mesh
from uvula.palate.surface import averaging, smooth, unit, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

OFFSET_SD_MM = 2.0
BUMP_SD_MM = 0.4
UNSEEN_WEIGHT = 0.01


def is_dense(points: Array) -> bool:
    """Whether the points cover a palate's area without gaps, as no probe trace does."""
    return len(np.unique(np.floor(points[:20_000]).astype(int) @ [1, 2**20, 2**40])) > 1000


def add_detail(mesh: Mesh, seen: Observations) -> Mesh:
    """Least squares, with a price on each offset and on its difference from its neighbours'."""
    count, neighbours = len(mesh.vertices), averaging(mesh.faces)
    # Smoothed normals do not cross each other in a crease, so the mesh cannot fold there.
    normals = unit(smooth(vertex_normals(mesh), neighbours, 4))
    columns = np.arange(count).repeat(3)
    along = sparse.csr_array((normals.ravel(), columns, np.arange(3 * count + 1)))
    design = sparse.diags_array(1 / seen.sd) @ seen.matrix(count) @ along
    bumps = (sparse.eye_array(count) - neighbours) / BUMP_SD_MM
    precision = design.T @ design + bumps.T @ bumps + sparse.eye_array(count) / OFFSET_SD_MM**2
    solver = splu(precision.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    offsets = solver.solve(design.T @ ((seen.values - seen.of(mesh.vertices)) / seen.sd))
    return Mesh(mesh.vertices + offsets[:, None] * normals, mesh.faces)


def detail_sd_mm(mesh: Mesh, seen: Observations, unseen_sd_mm: Array) -> Array:
    """Per vertex: how far the points round it still are, or `unseen_sd_mm` where there are none."""
    count, corners = len(mesh.vertices), seen.points.ravel()
    weights = seen.weights * (seen.sd.min() / seen.sd[:, None]) ** 2
    squares = weights * (seen.values - seen.of(mesh.vertices))[:, None] ** 2
    sums = np.column_stack(
        [np.bincount(corners, each.ravel(), count) for each in (squares, weights)]
    )
    square, weight = smooth(sums, averaging(mesh.faces), 1).T
    sd: Array = np.sqrt((square + UNSEEN_WEIGHT * unseen_sd_mm**2) / (weight + UNSEEN_WEIGHT))
    return sd
