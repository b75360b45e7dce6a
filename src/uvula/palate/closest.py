"""The closest place on a triangle mesh, exactly, through a tree of bounding boxes."""

from dataclasses import dataclass

import numpy as np

from uvula.compiled import kernel
from uvula.data.spatial import Mesh
from uvula.shape.arrays import Array

type Point = tuple[float, float, float]
"""Kernels pass points as tuples, since each slice of an array costs more than the sums on it."""

BITS_PER_AXIS = 10  # Of a Morton code: cells of a thousandth of the mesh's size.
DEEPEST_TREE = 64  # Levels; enough for any number of triangles.
MIN_SQUARED_SINE = 1e-12  # Of a triangle's angle. A flatter triangle counts as its three edges.
TINY_MM2 = 1e-30  # Keeps an edge of no length from dividing by zero.


@dataclass(frozen=True)
class ClosestPoints:
    """For each of some points, the closest place on a mesh."""

    faces: Array
    """(points,)"""
    corners: Array
    """(points, 3): the vertices of that face"""
    weights: Array
    """(points, 3): barycentric"""
    distance: Array
    """(points,)"""

    def interpolate(self, per_vertex: Array) -> Array:
        values: Array = np.einsum("pc,pc...->p...", self.weights, per_vertex[self.corners])
        return values

    def on_rim(self, is_rim_vertex: Array) -> Array:
        """Whether each closest place is on the open edge, so that the point lies past the mesh."""
        return self.interpolate(is_rim_vertex) > 1 - 1e-6


def closest(mesh: Mesh, points: Array) -> ClosestPoints:
    """The place on the mesh that is closest to each of the points (points, 3)."""
    vertices = np.ascontiguousarray(mesh.vertices, float)
    faces = np.ascontiguousarray(mesh.faces, np.int64)
    codes = _morton_codes(vertices, faces)
    order = np.argsort(codes)
    triangles = vertices.take(faces.take(order, axis=0), axis=0)
    children, boxes = _tree(triangles, codes[order])
    points = np.ascontiguousarray(points, float)
    found, weights, distance = _search(triangles, children, boxes, points)
    return ClosestPoints(order[found], mesh.faces[order[found]], weights, distance)


@kernel
def _morton_codes(vertices: Array, faces: Array) -> Array:
    """Codes that sort triangles so that neighbours in the list are neighbours in space."""
    low = np.array([vertices[:, axis].min() for axis in range(3)])
    cell = (vertices - low).max() / (2**BITS_PER_AXIS - 1) + TINY_MM2
    # Each number of a cell with its bits three places apart, so that the axes can be interleaved.
    spaced = np.zeros(2**BITS_PER_AXIS, np.int64)
    for number in range(1, len(spaced)):
        spaced[number] = spaced[number >> 1] << 3 | number & 1
    codes = np.zeros(len(faces), np.int64)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for axis in range(3):
            centre = (vertices[a, axis] + vertices[b, axis] + vertices[c, axis]) / 3
            number = min(max(int((centre - low[axis]) / cell), 0), len(spaced) - 1)
            codes[face] |= spaced[number] << axis
    return codes


@kernel
def _tree(triangles: Array, codes: Array) -> tuple[Array, Array]:
    """Each node's two children (nodes, 2) and its box (nodes, low and high, 3).

    The first nodes are the triangles themselves, and the last one is the root. Neighbours in the
    list are joined first where their codes share the most leading bits.
    """
    count = len(triangles)
    children = np.empty((2 * count - 1, 2), np.int64)
    boxes = np.empty((2 * count - 1, 2, 3))
    # Nodes that have no parent yet, and how much each one's codes differ from the next one's.
    orphans, gaps = np.empty(count, np.int64), np.empty(count, np.int64)
    n_orphans, parent = 0, count
    for face in range(count):
        for axis in range(3):
            a, b, c = triangles[face, 0, axis], triangles[face, 1, axis], triangles[face, 2, axis]
            boxes[face, 0, axis], boxes[face, 1, axis] = min(a, b, c), max(a, b, c)
        gap = np.iinfo(np.int64).max
        if face + 1 < count:
            # Among equal codes the triangles' numbers decide, which keeps the tree shallow.
            gap = (codes[face] ^ codes[face + 1]) << 32 | face ^ (face + 1)
        right = face
        while n_orphans and gaps[n_orphans - 1] < gap:
            n_orphans -= 1
            left = orphans[n_orphans]
            children[parent, 0], children[parent, 1] = left, right
            for axis in range(3):
                boxes[parent, 0, axis] = min(boxes[left, 0, axis], boxes[right, 0, axis])
                boxes[parent, 1, axis] = max(boxes[left, 1, axis], boxes[right, 1, axis])
            right, parent = parent, parent + 1
        orphans[n_orphans], gaps[n_orphans] = right, gap
        n_orphans += 1
    return children, boxes


@kernel
def _to_box(boxes: Array, node: int, point: Point) -> float:
    """The squared distance."""
    squared = 0.0
    for axis in range(3):
        gap = max(boxes[node, 0, axis] - point[axis], point[axis] - boxes[node, 1, axis], 0.0)
        squared += gap * gap
    return squared


@kernel
def _to_triangle(triangles: Array, face: int, point: Point) -> tuple[float, float, float]:
    """The squared distance, and the weights s and t of the second and third corners."""
    # Dot products of the two edges (u, v) and the point (p), all taken from the first corner.
    uu = uv = vv = up = vp = pp = 0.0
    for axis in range(3):
        corner = triangles[face, 0, axis]
        u, v = triangles[face, 1, axis] - corner, triangles[face, 2, axis] - corner
        p = point[axis] - corner
        uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
        up, vp, pp = up + u * p, vp + v * p, pp + p * p
    determinant = uu * vv - uv * uv
    s, t = (vv * up - uv * vp) / determinant, (uu * vp - uv * up) / determinant
    if determinant > MIN_SQUARED_SINE * uu * vv and s >= 0 and t >= 0 and s + t <= 1:
        return pp - s * up - t * vp, s, t
    # The point is not over the triangle, so the closest place is some way along an edge.
    first = min(max(up / (uu + TINY_MM2), 0.0), 1.0)
    second = min(max(vp / (vv + TINY_MM2), 0.0), 1.0)
    third = min(max((vp - up + uu - uv) / (uu + vv - 2 * uv + TINY_MM2), 0.0), 1.0)
    best = np.inf, 0.0, 0.0
    for s, t in ((first, 0.0), (0.0, second), (1 - third, third)):
        squared = pp - 2 * (s * up + t * vp - s * t * uv) + s * s * uu + t * t * vv
        if squared < best[0]:
            best = squared, s, t
    return best


@kernel
def _search(
    triangles: Array, children: Array, boxes: Array, points: Array
) -> tuple[Array, Array, Array]:
    """Each point's triangle, the weights of its corners, and the distance."""
    faces, weights = np.zeros(len(points), np.int64), np.zeros((len(points), 3))
    distance = np.empty(len(points))
    # The nodes that are still to be searched, and the squared distances to their boxes.
    waiting, bounds = np.empty(DEEPEST_TREE, np.int64), np.empty(DEEPEST_TREE)
    for index in range(len(points)):
        point = points[index, 0], points[index, 1], points[index, 2]
        best, best_s, best_t = np.inf, 0.0, 0.0
        n_waiting, waiting[0], bounds[0] = 1, len(boxes) - 1, 0.0
        while n_waiting:
            n_waiting -= 1
            node, bound = waiting[n_waiting], bounds[n_waiting]
            while bound < best and node >= len(triangles):
                node, other = children[node, 0], children[node, 1]
                bound, other_bound = _to_box(boxes, node, point), _to_box(boxes, other, point)
                if other_bound < bound:
                    node, bound, other, other_bound = other, other_bound, node, bound
                if other_bound < best:
                    waiting[n_waiting], bounds[n_waiting] = other, other_bound
                    n_waiting += 1
            if bound < best:
                squared, s, t = _to_triangle(triangles, node, point)
                if squared < best:
                    best, best_s, best_t, faces[index] = squared, s, t, node
        weights[index, 0] = 1 - best_s - best_t
        weights[index, 1], weights[index, 2] = best_s, best_t
        distance[index] = np.sqrt(max(best, 0.0))
    return faces, weights, distance
