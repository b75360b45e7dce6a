"""Points on the palate as evidence: a scan, a point cloud or a probe trace."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from uvula.data.spatial import Mesh, Volume
from uvula.palate.closest import closest
from uvula.palate.detail import is_dense
from uvula.palate.prior import Prior
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import Step, robust_sd, robust_widening
from uvula.palate.surface import dot, scatter, unit, vertex_normals
from uvula.palate.verdict import Support
from uvula.palate.voxels import Threshold, crop, surface_points
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

NEAR_MM = 7.0
ANOTHER_SURFACE_MM = 2.5
JUDGED_POINTS = 5000
ON_SURFACE = 0.3
"""The least `agreement` of a point that lies on the surface."""
BEHIND_MM = 2.5
SAMPLES_PER_MM2 = 10
LEAST_NOISE_MM = 0.2
CELL_MM = 1.5
PROBE_SAMPLES = 5
"""In one cell. A probe's samples there share their error, so more of them say no more."""
STEEPEST = np.cos(np.radians(60))


@dataclass(frozen=True)
class Cloud:
    prior: Prior
    points: Array
    """(points, 3), in an order such that the first few stand for all"""
    normals: Array | None = None
    """A probe trace has none."""
    least_noise_mm: float = LEAST_NOISE_MM
    oriented: bool = False
    """The normals point into the tissue. A scan's may point either way."""

    def __getitem__(self, rows: Array | slice) -> "Cloud":
        normals = None if self.normals is None else self.normals[rows]
        return replace(self, points=self.points[rows], normals=normals)

    @property
    def is_trace(self) -> bool:
        return self.normals is None and not is_dense(self.points)

    def is_near(self, mesh: Mesh, reach_mm: float = NEAR_MM) -> Array:
        found = in_box(self.points, mesh, reach_mm)
        tree = cKDTree(mesh.vertices, balanced_tree=False, compact_nodes=False)
        found[found] = tree.query(self.points[found], distance_upper_bound=reach_mm)[0] < reach_mm
        return found

    def near(self, mesh: Mesh, reach_mm: float = NEAR_MM) -> "Cloud":
        return self[self.is_near(mesh, reach_mm)]

    def faces(self, normals: Array) -> Array:
        """Whether each point can lie on a surface with this normal."""
        cosines = np.ones(len(normals)) if self.normals is None else dot(self.normals, normals)
        can: Array = (cosines if self.oriented else np.abs(cosines)) > STEEPEST
        return can

    def meet(self, mesh: Mesh) -> tuple[Observations, Array, Array]:
        """A row for each point, its height above the surface, and whether it is over it at all."""
        feet = closest(mesh, self.points)
        normals = unit(feet.interpolate(vertex_normals(mesh)))
        heights = dot(self.points - feet.interpolate(mesh.vertices), normals)
        over = (feet.interpolate(self.prior.rim) < 1 - 1e-6) & self.faces(normals)
        values = dot(self.points, normals)
        rows = Observations(feet.corners, feet.weights, normals, values, np.ones(len(values)))
        return rows, heights, over

    def look(self, mesh: Mesh, step: Step) -> Observations:
        """Each point draws the closest place on the surface along the normal there."""
        rows, heights, over = self[: step.rows].meet(mesh)
        rows, heights = rows[over], heights[over]
        # Teeth, and a probe that lifts off, are in the mouth: only the tissue side shows the noise.
        above = heights[(heights > 0) & (heights < ANOTHER_SURFACE_MM)]
        noise = max(robust_sd(above), step.slack_mm, self.least_noise_mm)
        # In a volume it is the floor of the nose that misleads, and that is on the tissue side.
        is_suspect = heights > 0 if self.oriented else heights < 0
        scale = np.where(
            is_suspect & (step.slack_mm > 0.3), noise / (3 if self.oriented else 2), noise
        )
        return replace(rows, sd=noise * robust_widening(heights, scale))

    def agreement(self, mesh: Mesh) -> Array:
        """From 0 to 1: how well each point lies on the surface."""
        _, heights, over = self.meet(mesh)
        tolerance = max(0.7, 2 * self.least_noise_mm)
        shares: Array = over * np.exp(-0.5 * (heights / tolerance) ** 2)
        return shares

    def misses(self, mesh: Mesh) -> NoFitError | None:
        """The fault, if the points near the mesh do not lie on it."""
        cloud = self[:JUDGED_POINTS]
        _, heights, over = cloud.meet(mesh)
        on = cloud.agreement(mesh) > ON_SURFACE
        # A jaw's other side may be a few millimetres away, so a surface is judged more closely.
        near = over & (np.abs(heights) < (NEAR_MM if self.is_trace else ANOTHER_SURFACE_MM))
        noise = robust_sd(heights[near & (heights > 0)])
        if on.sum() >= max(3, 0.4 * near.sum()) and noise <= max(1.0, self.least_noise_mm):
            return None
        found = f"only {on.sum() / max(near.sum(), 1):.0%} of those near the best one lie on it"
        return NoFitError(f"No palate fits these points: {found}.", Remedy.READING)

    def support(self, mesh: Mesh, *, is_marked: bool) -> Support:
        """Whether the points lie on the mesh and, if they are a surface, cover it."""
        if (fault := self.misses(mesh)) or self.is_trace:
            return Support(fault)
        cloud = self[:JUDGED_POINTS]
        on = cloud.agreement(mesh) > ON_SURFACE
        # Few scans reach far behind the first molars.
        template = mesh.vertices[self.prior.mean[:, 1] > -BEHIND_MM]
        covered = np.mean(cKDTree(cloud.points[on]).query(template)[0] < 2.5)
        found = f"The data covers {covered:.0%} of the fitted palate."
        if covered < 0.5:
            return Support(NoFitError(found, Remedy.FRAME if is_marked else Remedy.LANDMARKS))
        if covered < 0.85 and not is_marked:
            return Support(
                NoFitError(f"{found} That is too little to be sure of.", Remedy.LANDMARKS)
            )
        return Support(doubt=f"{found} The rest comes from the model." if covered < 0.85 else None)


def in_box(points: Array, mesh: Mesh, margin_mm: float) -> Array:
    low, high = mesh.vertices.min(0) - margin_mm, mesh.vertices.max(0) + margin_mm
    inside: Array = ((low < points) & (points < high)).all(-1)
    return inside


def from_scan(prior: Prior, scan: Mesh, around: Mesh | None = None) -> Cloud:
    """Points all over a scan: many `around` a palate whose place is known, else a few."""
    if around is None:
        return Cloud(prior, *scatter(scan, 0.5))
    corners = scan.vertices.take(scan.faces.T, axis=0)
    low, high = around.vertices.min(0) - NEAR_MM, around.vertices.max(0) + NEAR_MM
    close = ((corners.max(0) > low) & (corners.min(0) < high)).all(1)
    return Cloud(prior, *scatter(Mesh(scan.vertices, scan.faces[close]), SAMPLES_PER_MM2))


def from_points(prior: Prior, points: Array, normals: Array | None = None) -> Cloud:
    """One point of each small cell first, then a second, so a resting probe weighs little."""
    shuffled = np.random.default_rng(0).permutation(len(points))
    cells = np.floor((points[shuffled] - np.median(points, axis=0)) / CELL_MM).astype(int)
    keys = cells @ [1, 2**20, 2**40]
    by_cell = np.argsort(keys, kind="stable")
    rank = np.empty(len(points), int)
    rank[by_cell] = np.arange(len(points)) - np.searchsorted(keys[by_cell], keys[by_cell])
    order = shuffled[np.argsort(rank, kind="stable")]
    most = SAMPLES_PER_MM2 * CELL_MM**2 if is_dense(points[order]) else PROBE_SAMPLES
    return Cloud(prior, points, normals)[order[: np.sum(rank < most)]]


def from_threshold(prior: Prior, volume: Volume, around: Mesh, threshold: Threshold) -> Cloud:
    block = crop(volume, around.vertices, NEAR_MM)
    return replace(from_points(prior, *surface_points(block, threshold)), oriented=True)
