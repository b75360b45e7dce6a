"""How far a palate is from a reference surface (the paper's section 4.2)."""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Mesh
from uvula.errors import UvulaError
from uvula.palate.closest import closest
from uvula.palate.search import rigid_step
from uvula.palate.solver import robust_sd, robust_widening
from uvula.palate.surface import area_vectors, dot, on_rim, unit
from uvula.shape.arrays import Array

ROUNDS = 30


@dataclass(frozen=True)
class Comparison:
    mesh: Mesh
    """In the reference's frame."""
    distances_mm: Array
    """From each vertex to the closest place on the reference; NaN past the reference's edge."""

    def summary(self) -> dict[str, float]:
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


def compare(mesh: Mesh, reference: Mesh) -> Comparison:
    feet = closest(reference, mesh.vertices)
    offsets = mesh.vertices - feet.interpolate(reference.vertices)
    across = np.abs(dot(offsets, unit(area_vectors(reference))[feet.faces]))
    past = (feet.interpolate(on_rim(reference.faces)) > 1 - 1e-6) & (feet.distance > across + 0.1)
    if past.mean() > 0.7 or np.median(feet.distance) > 5:
        raise UvulaError(
            f"The mesh is about {np.median(feet.distance):.1f} mm from the reference, and they "
            "hardly overlap. Give --align if their frames differ, and check their units."
        )
    return Comparison(mesh, np.where(past, np.nan, feet.distance))


def settle(mesh: Mesh, reference: Mesh) -> Mesh:
    """Point-to-plane ICP without scale, so that the mesh keeps its shape and size."""
    normals, rim = unit(area_vectors(reference)), on_rim(reference.faces)
    vertices = mesh.vertices
    for _ in range(ROUNDS):
        points = vertices[:: max(1, len(vertices) // 2000)]
        feet = closest(reference, points)
        gaps = dot(feet.interpolate(reference.vertices) - points, normals[feet.faces])
        weights = (feet.interpolate(rim) < 1 - 1e-6) / robust_widening(
            gaps, max(robust_sd(gaps), 0.1)
        ) ** 2
        centre = points.mean(0)
        rotation, shift = rigid_step(points - centre, normals[feet.faces], gaps, weights)
        before, vertices = vertices, (vertices - centre) @ rotation.T + centre + shift
        if np.abs(vertices - before).max() < 1e-3:
            break
    return Mesh(vertices, mesh.faces)
