"""Geometry of triangle meshes."""

import numpy as np
from scipy import sparse

from uvula.data.spatial import Mesh
from uvula.shape.arrays import Array

MAX_SAMPLES = 200_000
"""Of `sample_surface`, so that a huge scan costs no more than a usual one."""

# Chosen by eye on fits to the training scans.
FOLD_SMOOTHING_ROUNDS = 8
"""A face is compared with the normals within about √8 vertices of it."""
FOLDED_COSINE = 0.1
"""A face is folded if the cosine of its angle to those normals is below this."""
UNFOLDED_COSINE = 0.5
"""And if, on the original mesh, it was above this."""
MAX_UNFOLDING_ROUNDS = 30
SMOOTHING_ROUNDS_PER_UNFOLDING = 5


def dot(first: Array, second: Array) -> Array:
    """The dot product along the last axis."""
    products: Array = np.einsum("...d,...d->...", first, second)
    return products


def normalised(vectors: Array) -> Array:
    """The vectors at length 1. A zero vector stays zero."""
    scaled: Array = vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-30)[..., None]
    return scaled


def principal_axes(points: Array) -> Array:
    """Rows from the widest direction to the thinnest, in a right-handed frame."""
    _, columns = np.linalg.eigh(np.cov(points.T))
    axes = columns.T[::-1]
    right_handed: Array = axes * np.linalg.det(axes)
    return right_handed


def area_vectors(mesh: Mesh) -> Array:
    """Each face's normal, as long as its area."""
    a, b, c = mesh.vertices.take(mesh.faces.T, axis=0)
    return np.cross(b - a, c - a) / 2


def vertex_normals(mesh: Mesh) -> Array:
    """(vertices, 3): the mean normal of the faces round each vertex, weighted by their areas."""
    corners, count = mesh.faces.ravel(), len(mesh.vertices)
    sums = [np.bincount(corners, np.repeat(axis, 3), count) for axis in area_vectors(mesh).T]
    return normalised(np.column_stack(sums))


def adjacency(faces: Array) -> sparse.csr_array:
    """(vertices, vertices): how many faces share each edge."""
    size = faces.max() + 1
    ends = (faces.ravel(), np.roll(faces, 1, axis=1).ravel())
    directed = sparse.csr_array((np.ones(faces.size), ends), (size, size))
    return directed + directed.T


def on_rim(faces: Array) -> Array:
    """Whether each vertex lies on the mesh's open edge."""
    found: Array = (adjacency(faces) == 1).sum(1) > 0
    return found


def neighbour_mean(faces: Array) -> sparse.csr_array:
    """The matrix that replaces each vertex's value by the mean of its neighbours' values."""
    edges = adjacency(faces)
    return sparse.diags_array(1 / edges.sum(1).clip(1)) @ edges


def smooth(values: Array, mean_of_neighbours: sparse.csr_array, rounds: int) -> Array:
    """Laplacian smoothing of values (vertices, ...), with a matrix from `neighbour_mean`."""
    for _ in range(rounds):
        values = mean_of_neighbours @ values
    return values


def low_pass(values: Array, faces: Array, rounds: int = 30) -> Array:
    """Values (vertices, ...) without what changes within about √rounds vertices."""
    neighbours = neighbour_mean(faces)
    smoothed = smooth(values, neighbours, rounds)
    # Smoothing what was lost gives back the curvature that the first pass flattened.
    broad: Array = smoothed + smooth(values - smoothed, neighbours, rounds)
    return broad


def farthest_first(points: Array, count: int) -> Array:
    """Farthest-point sampling: `count` indices, of which any first few are evenly spaced."""
    chosen = np.zeros(min(count, len(points)), int)
    squared_gaps = np.full(len(points), np.inf)
    squared_lengths = dot(points, points)
    for place in range(1, len(chosen)):
        last = chosen[place - 1]
        to_last = squared_lengths + squared_lengths[last] - 2 * (points @ points[last])
        squared_gaps = np.minimum(squared_gaps, to_last)
        # Rounding settles the ties of a symmetric mesh alike on every machine.
        chosen[place] = squared_gaps.round(6).argmax()
    return chosen


def sample_surface(mesh: Mesh, per_mm2: float) -> tuple[Array, Array]:
    """Random points at an even density over the mesh, in random order, and the normal at each."""
    vectors = area_vectors(mesh)
    cumulative_area = np.cumsum(np.linalg.norm(vectors, axis=1))
    area = cumulative_area.max(initial=0)
    places = np.linspace(0, area, min(round(area * per_mm2), MAX_SAMPLES), endpoint=False)
    generator = np.random.default_rng(0)
    faces = generator.permutation(np.searchsorted(cumulative_area, places))
    weights = generator.dirichlet(np.ones(3), len(faces))
    points = np.einsum("pc,pcd->pd", weights, mesh.vertices[mesh.faces[faces]])
    return points, normalised(vectors[faces])


def section(mesh: Mesh, origin: Array, normal: Array) -> Array:
    """The segments (segments, 2, 3) in which a plane cuts the mesh, in no order."""
    height = (mesh.vertices - origin) @ normal
    is_above = height > 0
    first, second, third = is_above[mesh.faces.T]
    faces = mesh.faces[(first != second) | (first != third)]
    edges = np.stack([faces, np.roll(faces, 1, axis=1)], axis=-1)
    start, end = edges[is_above[edges[..., 0]] != is_above[edges[..., 1]]].T
    share = (height[start] / (height[start] - height[end]))[:, None]
    cuts: Array = (1 - share) * mesh.vertices[start] + share * mesh.vertices[end]
    return cuts.reshape(-1, 2, 3)


def folded_faces(mesh: Mesh, original: Mesh) -> Array:
    """Whether each face turns against the surface round it, and did not on the `original`."""
    neighbours = neighbour_mean(mesh.faces)

    def cosines(each: Mesh) -> Array:
        normals = smooth(vertex_normals(each), neighbours, FOLD_SMOOTHING_ROUNDS)
        around = normals.take(each.faces.T, axis=0).sum(0)
        return dot(normalised(area_vectors(each)), normalised(around))

    is_folded = cosines(mesh) < FOLDED_COSINE
    if is_folded.any():
        is_folded &= cosines(original) > UNFOLDED_COSINE
    return is_folded


def unfold(mesh: Mesh, original: Mesh) -> Mesh:
    """Remove folds, by smoothing the vertices' moves from the `original` round each."""
    neighbours = neighbour_mean(mesh.faces)
    is_smoothed = np.zeros(len(mesh.vertices), bool)
    for _ in range(MAX_UNFOLDING_ROUNDS):
        is_folded = folded_faces(mesh, original)
        if not is_folded.any():
            break
        is_smoothed[mesh.faces[is_folded]] = True
        is_smoothed |= neighbours @ is_smoothed > 0  # The patch grows until the fold is gone.
        moves = mesh.vertices - original.vertices
        for _ in range(SMOOTHING_ROUNDS_PER_UNFOLDING):
            moves[is_smoothed] = (neighbours @ moves)[is_smoothed]
        mesh = Mesh(original.vertices + moves, mesh.faces)
    return mesh
