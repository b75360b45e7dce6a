"""Geometry of triangle meshes."""

import numpy as np
from scipy import sparse

from uvula.data.spatial import Mesh
from uvula.shape.arrays import Array

MOST_SAMPLES = 200_000


def dot(first: Array, second: Array) -> Array:
    """Row by row."""
    products: Array = np.einsum("...d,...d->...", first, second)
    return products


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-30)[..., None]
    return scaled


def principal_axes(points: Array) -> Array:
    """Rows from the widest direction to the thinnest, in a right-handed frame."""
    axes = np.linalg.eigh(np.cov(points.T))[1].T[::-1]
    right_handed: Array = axes * np.linalg.det(axes)
    return right_handed


def area_vectors(mesh: Mesh) -> Array:
    """Each face's normal, as long as its area."""
    a, b, c = mesh.vertices.take(mesh.faces.T, axis=0)
    return np.cross(b - a, c - a) / 2


def vertex_normals(mesh: Mesh) -> Array:
    corners, count = mesh.faces.ravel(), len(mesh.vertices)
    sums = [np.bincount(corners, np.repeat(axis, 3), count) for axis in area_vectors(mesh).T]
    return unit(np.column_stack(sums))


def adjacency(faces: Array) -> sparse.csr_array:
    """(vertices, vertices): how many faces share each edge."""
    size = faces.max() + 1
    ends = (faces.ravel(), np.roll(faces, 1, axis=1).ravel())
    directed = sparse.csr_array((np.ones(faces.size), ends), (size, size))
    return directed + directed.T


def on_rim(faces: Array) -> Array:
    """Whether each vertex lies on an open edge."""
    found: Array = (adjacency(faces) == 1).sum(1) > 0
    return found


def averaging(faces: Array) -> sparse.csr_array:
    """The map that replaces each vertex's value by the mean of its neighbours'."""
    edges = adjacency(faces)
    return sparse.diags_array(1 / edges.sum(1).clip(1)) @ edges


def smooth(values: Array, mean_of_neighbours: sparse.csr_array, rounds: int) -> Array:
    for _ in range(rounds):
        values = mean_of_neighbours @ values
    return values


def broad_part(values: Array, faces: Array, rounds: int = 30) -> Array:
    """Values (vertices, ...) without what changes within about √rounds vertices."""
    neighbours = averaging(faces)
    smoothed = smooth(values, neighbours, rounds)
    # Smoothing what was lost gives back the curvature that the first pass flattened.
    broad: Array = smoothed + smooth(values - smoothed, neighbours, rounds)
    return broad


def farthest_first(points: Array, count: int) -> Array:
    """The indices of `count` points, such that any first few are evenly spread."""
    chosen, gaps = np.zeros(min(count, len(points)), int), np.full(len(points), np.inf)
    lengths = dot(points, points)
    for place in range(1, len(chosen)):
        last = chosen[place - 1]
        gaps = np.minimum(gaps, lengths + lengths[last] - 2 * (points @ points[last]))
        # Rounding settles the ties of a symmetric mesh alike on every machine.
        chosen[place] = gaps.round(6).argmax()
    return chosen


def scatter(mesh: Mesh, per_mm2: float) -> tuple[Array, Array]:
    """Points spread by area over the mesh, in random order, and the normal at each."""
    vectors = area_vectors(mesh)
    area = np.cumsum(np.linalg.norm(vectors, axis=1))
    generator = np.random.default_rng(0)
    count = min(round(area.max(initial=0) * per_mm2), MOST_SAMPLES)
    places = np.linspace(0, area.max(initial=0), count, endpoint=False)
    faces = generator.permutation(np.searchsorted(area, places))
    weights = generator.dirichlet(np.ones(3), len(faces))
    points = np.einsum("pc,pcd->pd", weights, mesh.vertices[mesh.faces[faces]])
    return points, unit(vectors[faces])


def section(mesh: Mesh, origin: Array, normal: Array) -> Array:
    """The segments (segments, 2, 3) in which a plane cuts the mesh, in no order."""
    height = (mesh.vertices - origin) @ normal
    edges = np.stack([mesh.faces, np.roll(mesh.faces, 1, axis=1)], axis=-1)
    start, end = edges[(height[edges[..., 0]] > 0) != (height[edges[..., 1]] > 0)].T
    share = (height[start] / (height[start] - height[end]))[:, None]
    cuts: Array = (1 - share) * mesh.vertices[start] + share * mesh.vertices[end]
    return cuts.reshape(-1, 2, 3)


def folded(mesh: Mesh, original: Mesh) -> Array:
    """The faces that turn against the surface round them, and did not in the `original`."""
    neighbours = averaging(mesh.faces)

    def agreement(each: Mesh) -> Array:
        around = smooth(vertex_normals(each), neighbours, 8).take(each.faces.T, axis=0).sum(0)
        return dot(unit(area_vectors(each)), unit(around))

    turned = agreement(mesh) < 0.1
    return turned & (agreement(original) > 0.5) if turned.any() else turned


def unfold(mesh: Mesh, original: Mesh) -> Mesh:
    """Iron out folds: round each, the vertices' moves from the `original` are evened out."""
    neighbours, loose = averaging(mesh.faces), np.zeros(len(mesh.vertices))
    for _ in range(30):
        if not (turned := folded(mesh, original)).any():
            break
        loose[mesh.faces[turned]] = 1
        loose = np.sign(loose + neighbours @ loose)
        moves = mesh.vertices - original.vertices
        for _ in range(5):
            moves += loose[:, None] * (neighbours @ moves - moves)
        mesh = Mesh(original.vertices + moves, mesh.faces)
    return mesh
