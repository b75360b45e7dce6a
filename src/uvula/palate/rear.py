"""The palate behind the template: the rest of the hard palate, and the start of the soft one.

Few scans reach so far, so the rear has no modes of its own. It is the template's back edge, drawn
backwards in rows, and it is the less certain the further it goes. Its vertices and faces come after
the template's, row by row, so a mesh may end at any row and the others keep their numbers.
"""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Mesh
from uvula.palate import surface
from uvula.palate.prior import RELIEF_MODES, Kernel, Prior, faces_point_up, leading_functions
from uvula.shape.arrays import Array

# Chosen by cross-validation over the training people.
SAGS = Kernel((18.0, 16.0, 1e3), symmetry=0.6)
"""How the rear's height departs from the usual one."""
SAG_MODES = 36
SAG_ANCHORS = 108
SLOPE_BASE_MM = 5.0
"""The slope at the back edge is taken over this length, and fades over the same length."""
SLOPE_SHARE = 0.5
"""So much of that slope carries on."""
ROUGHNESS_MM = 0.08
"""The SD of the relief that is too fine for the sags."""


@dataclass(frozen=True)
class Rear:
    edge: Array
    """(columns,): the vertices of the template's back edge, from left to right"""
    offsets_mm: Array
    """(rows, columns, 3): from each of those to the vertices behind it"""
    sd_mm: Array
    """(rows,): of the height, given the back edge"""
    hard_rows: int
    """How many rows the hard palate usually has."""

    def faces(self, template: Mesh, rows: int) -> Array:
        """The template's faces, then those of the first rows, wound the same way."""
        behind = len(template.vertices) + np.arange(rows * len(self.edge))
        grid = np.concatenate([self.edge, behind]).reshape(rows + 1, -1)
        # The four corners of each cell, which is cut into two triangles.
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        added = np.stack([a, d, c, a, c, b], -1).reshape(-1, 3)
        if not faces_point_up(template):
            added = added[:, ::-1]
        return np.concatenate([template.faces, added])

    def extend(self, prior: Prior, rows: int) -> Prior:
        """The prior with this many rows behind its back edge.

        A factor means the same for any number of rows, so a fit can change that number.
        """
        n_template = len(prior.mean)
        added = (prior.mean[self.edge] + self.offsets_mm[:rows]).reshape(-1, 3)
        mean = np.concatenate([prior.mean, added])
        faces = self.faces(Mesh(prior.mean, prior.faces), rows)

        factors = self._carried_back(prior, rows)
        sags = np.zeros((len(mean), 3, SAG_MODES))
        sags[n_template:, 2] = self._sags(prior.mean)[: len(added)]
        relief_last = [factors[..., :-RELIEF_MODES], sags, factors[..., -RELIEF_MODES:]]
        left_out_mm = np.hypot(np.tile(prior.left_out_mm[self.edge], (rows, 1)), ROUGHNESS_MM)
        n_spaced = len(prior.evenly_spaced) * len(mean) // n_template
        return Prior(
            mean=mean,
            faces=faces,
            factors=np.concatenate(relief_last, axis=2).reshape(mean.size, -1),
            left_out_mm=np.concatenate([prior.left_out_mm, left_out_mm]),
            rim=surface.on_rim(faces),
            evenly_spaced=surface.farthest_first(mean, n_spaced),
        )

    def _carried_back(self, prior: Prior, rows: int) -> Array:
        """(vertices, 3, factors): each row moves with the back edge, and a part of its slope."""
        factors = prior.factors.reshape(len(prior.mean), 3, -1)
        ahead = prior.mean[self.edge] + [0, SLOPE_BASE_MM, 0]
        vertices_ahead = np.linalg.norm(prior.mean - ahead[:, None], axis=2).argmin(1)
        slope = factors[self.edge] - factors[vertices_ahead]
        slope[..., -RELIEF_MODES:] = 0
        behind_mm = -self.offsets_mm[:rows, :, 1]
        slope_share = SLOPE_SHARE * (1 - np.exp(-behind_mm / SLOPE_BASE_MM))
        carried = factors[self.edge] + slope_share[..., None, None] * slope
        return np.concatenate([factors, carried.reshape(-1, *factors.shape[1:])])

    def _sags(self, template: Array) -> Array:
        """(vertices of all rows, modes): the rear's own changes of height."""
        points = (template[self.edge] + self.offsets_mm).reshape(-1, 3)
        sd = self.sd_mm.repeat(len(self.edge))
        anchors = surface.farthest_first(points, SAG_ANCHORS)
        covariance = np.outer(sd, sd[anchors]) * SAGS.between(points, points[anchors])
        return leading_functions(covariance / (1 + SAGS.symmetry), anchors, SAG_MODES)
