"""Points on the palate as evidence: a scan, a point cloud or a probe trace."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from uvula.data.spatial import Mesh, Volume
from uvula.palate.closest import closest
from uvula.palate.detail import cell_numbers, is_dense
from uvula.palate.prior import Prior
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import Step, robust_sd, robust_widening
from uvula.palate.surface import dot, normalised, sample_surface, vertex_normals
from uvula.palate.verdict import DataCheck
from uvula.palate.voxels import Threshold, crop, surface_points
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

STEEPEST_COSINE = np.cos(np.radians(60))
"""A point's normal may be 60° from the surface's, as in the program of the paper's authors."""

# Chosen by trial on the training people. First, which points are used.
SEARCH_SAMPLES_PER_MM2 = 0.5
FIT_SAMPLES_PER_MM2 = 10
CELL_MM = 1.5
PROBE_SAMPLES_PER_CELL = 5
"""A probe's samples in one place share their error, so more of them say no more."""
NEAR_MM = 7.0
"""Points that are further from the mesh are left out."""

# How much each point counts.
MIN_NOISE_MM = 0.2
ANOTHER_SURFACE_MM = 2.5
"""A point that is further from the mesh may be of something else, such as the floor of the nose."""
COARSE_ABOVE_MM = 0.3
"""In steps with a wider tolerance, a point on the misleading side is sooner an outlier."""
MOUTH_SIDE_STRICTNESS = 2
NOSE_SIDE_STRICTNESS = 3
"""So many times sooner: for a scan or a trace, and for a thresholded volume."""

# How the finished fit is judged.
JUDGED_POINTS = 5000
AGREEMENT_MM = 0.7
"""The width of the Gaussian that `agreement` is."""
ON_SURFACE = 0.3
"""The least `agreement` of a point that lies on the surface."""
MIN_POINTS_ON_SURFACE = 3
MIN_SHARE_ON_SURFACE = 0.4
"""Of the points near the mesh."""
MAX_NOISE_MM = 1.0
SCANNED_BEHIND_MM = 2.5
"""Few scans reach further behind BackCenter, so only what is in front must be covered."""
COVERED_MM = 2.5
"""A vertex is covered if a point lies this near."""
MIN_COVERED = 0.5
WELL_COVERED = 0.85


class Projection(NamedTuple):
    """Points, each set against the closest place on a mesh."""

    rows: Observations
    heights: Array
    """Above the surface, so positive in the tissue."""
    is_over: Array
    """Whether the point is over the mesh and not past its edge, and its normal agrees."""


@dataclass(frozen=True)
class Cloud:
    prior: Prior
    points: Array
    """(points, 3), in an order such that the first few stand for all"""
    normals: Array | None = None
    """A probe trace has none."""
    least_noise_mm: float = MIN_NOISE_MM
    is_from_volume: bool = False
    """Then the normals point into the tissue. A scan's may point either way."""

    def __getitem__(self, rows: Array | slice) -> Cloud:
        normals = None if self.normals is None else self.normals[rows]
        return replace(self, points=self.points[rows], normals=normals)

    @property
    def is_trace(self) -> bool:
        return self.normals is None and not is_dense(self.points)

    def is_near(self, mesh: Mesh, reach_mm: float = NEAR_MM) -> Array:
        """Whether each point is within this reach of a vertex."""
        low, high = _box_round(mesh, reach_mm)
        is_near = np.asarray(np.all((low < self.points) & (self.points < high), axis=1))
        tree = cKDTree(mesh.vertices, balanced_tree=False, compact_nodes=False)
        gaps, _ = tree.query(self.points[is_near], distance_upper_bound=reach_mm)
        is_near[is_near] = gaps < reach_mm
        return is_near

    def near(self, mesh: Mesh, reach_mm: float = NEAR_MM) -> Cloud:
        return self[self.is_near(mesh, reach_mm)]

    def normals_agree(self, normals: Array) -> Array:
        """Whether each point can lie on a surface with this normal."""
        if self.normals is None:
            return np.ones(len(normals), bool)
        cosines = dot(self.normals, normals)
        agree: Array = (cosines if self.is_from_volume else np.abs(cosines)) > STEEPEST_COSINE
        return agree

    def project(self, mesh: Mesh) -> Projection:
        nearest = closest(mesh, self.points)
        normals = normalised(nearest.interpolate(vertex_normals(mesh)))
        heights = dot(self.points - nearest.interpolate(mesh.vertices), normals)
        is_over = ~nearest.on_rim(self.prior.rim) & self.normals_agree(normals)
        values = dot(self.points, normals)
        rows = Observations(nearest.corners, nearest.weights, normals, values, np.ones(len(values)))
        return Projection(rows, heights, is_over)

    def observe(self, mesh: Mesh, step: Step) -> Observations:
        """Each point pulls the closest place on the surface along the normal there."""
        rows, heights, is_over = self[: step.most_observations].project(mesh)
        rows, heights = rows[is_over], heights[is_over]
        # Teeth, and a probe that lifts off, are in the mouth: only the tissue side shows the noise.
        tissue_side = heights[(heights > 0) & (heights < ANOTHER_SURFACE_MM)]
        noise_mm = max(robust_sd(tissue_side), step.tolerance_mm, self.least_noise_mm)
        scale_mm = np.full(len(heights), noise_mm)
        if step.tolerance_mm > COARSE_ABOVE_MM:
            if self.is_from_volume:  # There it is the floor of the nose that misleads.
                scale_mm[heights > 0] /= NOSE_SIDE_STRICTNESS
            else:
                scale_mm[heights < 0] /= MOUTH_SIDE_STRICTNESS
        return replace(rows, sd=noise_mm * robust_widening(heights, scale_mm))

    def agreement(self, projection: Projection) -> Array:
        """From 0 to 1: how well each point lies on the surface."""
        width_mm = max(AGREEMENT_MM, 2 * self.least_noise_mm)
        closeness = np.exp(-0.5 * (projection.heights / width_mm) ** 2)
        return np.where(projection.is_over, closeness, 0.0)

    def on_surface(self, mesh: Mesh) -> Cloud:
        return self[self.agreement(self.project(mesh)) > ON_SURFACE]

    def misfit_error(self, mesh: Mesh) -> NoFitError | None:
        """The error, if the points near the mesh do not lie on it."""
        _, heights, is_over = projection = self[:JUDGED_POINTS].project(mesh)
        n_on = np.count_nonzero(self.agreement(projection) > ON_SURFACE)
        # A jaw's other side may be a few millimetres away, so a surface is judged more closely.
        is_near = is_over & (np.abs(heights) < (NEAR_MM if self.is_trace else ANOTHER_SURFACE_MM))
        share = n_on / max(int(is_near.sum()), 1)
        noise_mm = robust_sd(heights[is_near & (heights > 0)])
        is_smooth = noise_mm <= max(MAX_NOISE_MM, self.least_noise_mm)
        if n_on >= MIN_POINTS_ON_SURFACE and share >= MIN_SHARE_ON_SURFACE and is_smooth:
            return None
        found = f"only {share:.0%} of those near the best one lie on it"
        return NoFitError(f"No palate fits these points: {found}.", Remedy.READING)

    def check(self, mesh: Mesh, *, has_landmarks: bool) -> DataCheck:
        """Whether the points lie on the mesh and, if they are a surface, cover it."""
        error = self.misfit_error(mesh)
        if error or self.is_trace:
            return DataCheck(error)
        expected = mesh.vertices[self.prior.mean[:, 1] > -SCANNED_BEHIND_MM]
        gaps, _ = cKDTree(self[:JUDGED_POINTS].on_surface(mesh).points).query(expected)
        covered = np.mean(gaps < COVERED_MM)
        found = f"The data covers {covered:.0%} of the fitted palate."
        if covered >= WELL_COVERED:
            return DataCheck()
        if covered < MIN_COVERED:
            return DataCheck(NoFitError(found, Remedy.FRAME if has_landmarks else Remedy.LANDMARKS))
        if has_landmarks:
            return DataCheck(warning=f"{found} The rest comes from the model.")
        return DataCheck(NoFitError(f"{found} That is too little to be sure of.", Remedy.LANDMARKS))


def from_scan(prior: Prior, scan: Mesh, around: Mesh | None = None) -> Cloud:
    """Points on a scan: many `around` a palate whose place is known, or else a few everywhere."""
    if around is None:
        return Cloud(prior, *sample_surface(scan, SEARCH_SAMPLES_PER_MM2))
    corners = scan.vertices.take(scan.faces.T, axis=0)
    low, high = _box_round(around, NEAR_MM)
    is_near = ((corners.max(0) > low) & (corners.min(0) < high)).all(1)
    near = Mesh(scan.vertices, scan.faces[is_near])
    return Cloud(prior, *sample_surface(near, FIT_SAMPLES_PER_MM2))


def from_points(prior: Prior, points: Array, normals: Array | None = None) -> Cloud:
    """One point of each small cell first, then a second, so that a resting probe weighs little."""
    shuffled = np.random.default_rng(0).permutation(len(points))
    cells = cell_numbers((points[shuffled] - np.median(points, axis=0)) / CELL_MM)
    by_cell = np.argsort(cells, kind="stable")
    first_of_cell = np.searchsorted(cells[by_cell], cells[by_cell])
    rank_in_cell = np.empty(len(points), int)
    rank_in_cell[by_cell] = np.arange(len(points)) - first_of_cell
    order = shuffled[np.argsort(rank_in_cell, kind="stable")]
    is_surface = is_dense(points[order])
    per_cell = FIT_SAMPLES_PER_MM2 * CELL_MM**2 if is_surface else PROBE_SAMPLES_PER_CELL
    return Cloud(prior, points, normals)[order[: np.count_nonzero(rank_in_cell < per_cell)]]


def from_threshold(prior: Prior, volume: Volume, around: Mesh, threshold: Threshold) -> Cloud:
    """The paper's surface points of a volume, `around` a palate whose place is known."""
    block = crop(volume, around.vertices, NEAR_MM)
    return replace(from_points(prior, *surface_points(block, threshold)), is_from_volume=True)


def _box_round(mesh: Mesh, margin_mm: float) -> tuple[Array, Array]:
    return mesh.vertices.min(0) - margin_mm, mesh.vertices.max(0) + margin_mm
