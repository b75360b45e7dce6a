"""How far a palate is from a reference surface (the paper's section 4.2)."""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Mesh
from uvula.errors import UvulaError
from uvula.palate.closest import closest
from uvula.palate.search import rigid_step
from uvula.palate.solver import robust_sd, robust_widening
from uvula.palate.surface import area_vectors, dot, normalised, on_rim
from uvula.shape.arrays import Array

# Chosen by eye.
PAST_EDGE_MM = 0.1
"""A vertex is past the reference's edge if it is this much further from it than from its plane."""
MAX_PAST_EDGE = 0.7
MAX_MEDIAN_MM = 5.0
"""With a larger share past the edge, or a larger distance, the two are in different frames."""
MAX_ICP_ROUNDS = 30
ICP_POINTS = 2000
MIN_NOISE_MM = 0.1
SETTLED_MM = 1e-3


@dataclass(frozen=True)
class PalateComparison:
    """How far a palate is from a reference surface, from `compare_palates`.

    Parameters
    ----------
    mesh
        The palate, in the reference's frame.
    distances_mm
        (vertices,): to the closest place on the reference. NaN past the reference's edge.
    """

    mesh: Mesh
    distances_mm: Array

    def summary(self) -> dict[str, float]:
        """Statistics of the distances, and the share of the vertices that were `compared`."""
        known = self.distances_mm[np.isfinite(self.distances_mm)]
        return {
            "mean_mm": float(known.mean()),
            "median_mm": float(np.median(known)),
            "p95_mm": float(np.percentile(known, 95)),
            "max_mm": float(known.max()),
            "under_0.5_mm": float(np.mean(known < 0.5)),
            "under_1_mm": float(np.mean(known < 1)),
            "compared": len(known) / len(self.distances_mm),
        }


def compare(mesh: Mesh, reference: Mesh) -> PalateComparison:
    nearest = closest(reference, mesh.vertices)
    offsets = mesh.vertices - nearest.interpolate(reference.vertices)
    to_plane = np.abs(dot(offsets, normalised(area_vectors(reference))[nearest.faces]))
    is_past = nearest.on_rim(on_rim(reference.faces)) & (nearest.distance > to_plane + PAST_EDGE_MM)
    median_mm = np.median(nearest.distance)
    if is_past.mean() > MAX_PAST_EDGE or median_mm > MAX_MEDIAN_MM:
        raise UvulaError(
            f"The mesh is about {median_mm:.1f} mm from the reference, and they hardly overlap. "
            "Give --align if their frames differ, and check their units."
        )
    return PalateComparison(mesh, np.where(is_past, np.nan, nearest.distance))


def align_to_surface(mesh: Mesh, reference: Mesh) -> Mesh:
    """Point-to-plane ICP without scale, so that the mesh keeps its shape and size."""
    face_normals, rim = normalised(area_vectors(reference)), on_rim(reference.faces)
    vertices = mesh.vertices
    for _ in range(MAX_ICP_ROUNDS):
        points = vertices[:: max(1, len(vertices) // ICP_POINTS)]
        nearest = closest(reference, points)
        normals = face_normals[nearest.faces]
        gaps = dot(nearest.interpolate(reference.vertices) - points, normals)
        weights = 1 / robust_widening(gaps, max(robust_sd(gaps), MIN_NOISE_MM)) ** 2
        weights[nearest.on_rim(rim)] = 0
        centre = points.mean(0)
        rotation, shift = rigid_step(points - centre, normals, gaps, weights)
        before, vertices = vertices, (vertices - centre) @ rotation.T + centre + shift
        if np.abs(vertices - before).max() < SETTLED_MM:
            break
    return Mesh(vertices, mesh.faces)
