"""The palate behind the template: the rest of the hard palate, and the start of the soft one.

Few scans reach so far, so the rear has no modes of its own. It is the template's back edge, drawn
backwards in rows, and it is the less certain the further it goes. Its vertices and faces come after
the template's, row by row, so a mesh may end at any row and the others keep their numbers.
"""

from dataclasses import dataclass, replace

import numpy as np

from uvula.data.spatial import Mesh
from uvula.palate import surface
from uvula.palate.prior import RELIEF_MODES, Kernel, Prior, leading_functions
from uvula.shape.arrays import Array

# Chosen by cross-validation over people.
SAGS = Kernel((18.0, 16.0, 1e3), symmetry=0.6)
"""How the rear's height departs from the usual one."""
SAG_MODES = 36
SLOPE_BASE_MM = 5.0
"""The slope at the back edge is taken over this length, and fades over the same length."""
SLOPE_SHARE = 0.5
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
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        added = np.stack([a, d, c, a, c, b], -1).reshape(-1, 3)
        faces_up = surface.area_vectors(template)[:, 2].sum() > 0
        return np.concatenate([template.faces, added if faces_up else added[:, ::-1]])

    def extend(self, prior: Prior, rows: int) -> Prior:
        """The prior with this many rows behind its back edge. Its factors are alike for any."""
        offsets, count = self.offsets_mm[:rows], len(prior.mean)
        added = (prior.mean[self.edge] + offsets).reshape(-1, 3)
        mean = np.concatenate([prior.mean, added])
        faces = self.faces(Mesh(prior.mean, prior.faces), rows)

        # Each row moves with the back edge, and carries on a part of its slope.
        factors = prior.factors.reshape(count, 3, -1)
        ahead = prior.mean[self.edge] + [0, SLOPE_BASE_MM, 0]
        inner = np.linalg.norm(prior.mean - ahead[:, None], axis=2).argmin(1)
        slope = factors[self.edge] - factors[inner]
        slope[..., -RELIEF_MODES:] = 0
        lever = -SLOPE_SHARE * np.expm1(offsets[..., 1] / SLOPE_BASE_MM)
        carried = factors[self.edge] + lever[..., None, None] * slope
        factors = np.concatenate([factors, carried.reshape(len(added), 3, -1)])

        sags = np.zeros((len(mean), 3, SAG_MODES))
        sags[count:, 2] = self._sags(prior.mean)[: len(added)]
        parts = [factors[..., :-RELIEF_MODES], sags, factors[..., -RELIEF_MODES:]]
        left_out = np.hypot(np.tile(prior.left_out_mm[self.edge], (rows, 1)), ROUGHNESS_MM)
        return replace(
            prior,
            mean=mean,
            faces=faces,
            factors=np.concatenate(parts, axis=2).reshape(mean.size, -1),
            left_out_mm=np.concatenate([prior.left_out_mm, left_out]),
            rim=surface.on_rim(faces),
            evenly_spaced=surface.farthest_first(
                mean, len(prior.evenly_spaced) * len(mean) // count
            ),
        )

    def _sags(self, template: Array) -> Array:
        """(vertices of all rows, modes): the rear's own changes of height."""
        points = (template[self.edge] + self.offsets_mm).reshape(-1, 3)
        sd = self.sd_mm.repeat(len(self.edge))
        anchors = surface.farthest_first(points, 3 * SAG_MODES)
        covariance = np.outer(sd, sd[anchors]) * SAGS.between(points, points[anchors])
        return leading_functions(covariance / (1 + SAGS.symmetry), anchors, SAG_MODES)
