"""The closest place on a triangle mesh, exactly, through a tree of bounding boxes."""

from dataclasses import dataclass

import numpy as np

from uvula.compiled import kernel
from uvula.data.spatial import Mesh
from uvula.shape.arrays import Array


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


def closest(mesh: Mesh, points: Array) -> ClosestPoints:
    triangles = np.asarray(mesh.vertices, float).take(mesh.faces, axis=0)
    order = np.argsort(_z_order(triangles))
    found, weights, distance = _search(triangles[order], np.ascontiguousarray(points, float))
    return ClosestPoints(order[found], mesh.faces[order[found]], weights, distance)


@kernel
def _z_order(triangles: Array) -> Array:
    """Codes that sort triangles so that neighbours in the list are neighbours in space."""
    low = triangles.min()
    cell = (triangles.max() - low) / 65535 + 1e-12
    codes = np.zeros(len(triangles), np.int64)
    for face in range(len(triangles)):
        for axis in range(3):
            place = int((triangles[face, 0, axis] - low) / cell)
            for bit in range(16):
                codes[face] |= (place >> bit & 1) << (3 * bit + axis)
    return codes


@kernel
def _boxes(triangles: Array) -> Array:
    """(nodes, low and high, 3) of a binary tree: node n holds 2n and 2n + 1; leaves come last."""
    leaves = 1
    while leaves < len(triangles):
        leaves *= 2
    boxes = np.empty((2 * leaves, 2, 3))
    for node in range(2 * leaves - 1, 0, -1):
        for axis in range(3):
            low, high = np.inf, -np.inf
            if node < leaves:
                low = min(boxes[2 * node, 0, axis], boxes[2 * node + 1, 0, axis])
                high = max(boxes[2 * node, 1, axis], boxes[2 * node + 1, 1, axis])
            elif node - leaves < len(triangles):
                for corner in range(3):
                    value = triangles[node - leaves, corner, axis]
                    low, high = min(low, value), max(high, value)
            boxes[node, 0, axis], boxes[node, 1, axis] = low, high
    return boxes


@kernel
def _to_box(boxes: Array, node: int, point: Array) -> float:
    squared = 0.0
    for axis in range(3):
        gap = max(boxes[node, 0, axis] - point[axis], point[axis] - boxes[node, 1, axis], 0.0)
        squared += gap * gap
    return squared


@kernel
def _to_triangle(triangle: Array, point: Array) -> tuple[float, float, float]:
    """The squared distance, and the weights of the second and third corners."""
    uu = uv = vv = up = vp = pp = 0.0
    for axis in range(3):
        u, v = triangle[1, axis] - triangle[0, axis], triangle[2, axis] - triangle[0, axis]
        p = point[axis] - triangle[0, axis]
        uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
        up, vp, pp = up + u * p, vp + v * p, pp + p * p
    area = uu * vv - uv * uv
    s, t = (vv * up - uv * vp) / area, (uu * vp - uv * up) / area
    if area > 1e-12 * uu * vv and s >= 0 and t >= 0 and s + t <= 1:
        return pp - s * up - t * vp, s, t
    first = min(max(up / (uu + 1e-30), 0.0), 1.0)
    second = min(max(vp / (vv + 1e-30), 0.0), 1.0)
    third = min(max((vp - up + uu - uv) / (uu + vv - 2 * uv + 1e-30), 0.0), 1.0)
    best = np.inf, 0.0, 0.0
    for s, t in ((first, 0.0), (0.0, second), (1 - third, third)):
        squared = pp - 2 * (s * up + t * vp - s * t * uv) + s * s * uu + t * t * vv
        if squared < best[0]:
            best = squared, s, t
    return best


@kernel
def _search(triangles: Array, points: Array) -> tuple[Array, Array, Array]:
    boxes = _boxes(triangles)
    leaves = len(boxes) // 2
    faces, weights = np.zeros(len(points), np.int64), np.zeros((len(points), 3))
    distance = np.empty(len(points))
    stack, bounds = np.empty(64, np.int64), np.empty(64)
    for index, point in enumerate(points):
        best, depth, stack[0], bounds[0] = np.inf, 1, 1, 0.0
        while depth:
            depth -= 1
            node = stack[depth]
            if bounds[depth] >= best:
                continue
            if node < leaves:
                left, right = _to_box(boxes, 2 * node, point), _to_box(boxes, 2 * node + 1, point)
                nearer = 2 * node + (right < left)  # Pushed last, so that it is searched first.
                stack[depth], bounds[depth] = nearer ^ 1, max(left, right)
                stack[depth + 1], bounds[depth + 1] = nearer, min(left, right)
                depth += 2
                continue
            squared, s, t = _to_triangle(triangles[node - leaves], point)
            if squared < best:
                best, faces[index] = squared, node - leaves
                weights[index, 0], weights[index, 1], weights[index, 2] = 1 - s - t, s, t
        distance[index] = np.sqrt(max(best, 0.0))
    return faces, weights, distance
