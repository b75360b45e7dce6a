"""Points on the palate as evidence: a scan, a point cloud or a probe trace."""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Mesh
from uvula.palate.closest import closest
from uvula.palate.prior import Prior
from uvula.palate.solver import Step, distrust, robust_sd
from uvula.palate.surface import dot, scatter, unit, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

NEAR_MM = 7.0
SAMPLES_PER_MM2 = 10
LEAST_NOISE_MM = 0.2
STEEPEST = np.cos(np.radians(60))


@dataclass(frozen=True)
class Cloud:
    points: Array
    """(points, 3), in random order, so that the first few stand for all"""
    normals: Array | None = None
    """Pointing either way."""

    def __getitem__(self, rows: Array | slice) -> "Cloud":
        return Cloud(self.points[rows], None if self.normals is None else self.normals[rows])

    def near(self, mesh: Mesh, reach_mm: float = NEAR_MM) -> "Cloud":
        boxed = self[in_box(self.points, mesh, reach_mm)]
        return boxed[closest(mesh, boxed.points).distance < reach_mm]

    def look(self, prior: Prior, mesh: Mesh, step: Step) -> Observations:
        """Each point draws the closest place on the surface along the normal there."""
        cloud = self[: step.rows]
        feet = closest(mesh, cloud.points)
        normals = unit(feet.interpolate(vertex_normals(mesh)))
        residuals = dot(cloud.points - feet.interpolate(mesh.vertices), normals)
        usable = feet.interpolate(prior.rim) < 1 - 1e-6
        if cloud.normals is not None:
            usable &= np.abs(dot(cloud.normals, normals)) > STEEPEST
        noise = max(robust_sd(residuals[usable]), step.slack_mm, LEAST_NOISE_MM)
        sd = noise * distrust(residuals, noise)
        rows = Observations(feet.corners, feet.weights, normals, dot(cloud.points, normals), sd)
        return rows[usable]


def in_box(points: Array, mesh: Mesh, margin_mm: float) -> Array:
    low, high = mesh.vertices.min(0) - margin_mm, mesh.vertices.max(0) + margin_mm
    inside: Array = ((low < points) & (points < high)).all(-1)
    return inside


def from_scan(scan: Mesh, per_mm2: float = SAMPLES_PER_MM2) -> Cloud:
    return Cloud(*scatter(scan, per_mm2))


def from_points(points: Array) -> Cloud:
    return Cloud(np.random.default_rng(0).permutation(points))
