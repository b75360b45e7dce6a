"""An MRI volume as evidence: the step from dark air to bright mucosa along each normal."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uvula.data.spatial import Mesh, Volume
from uvula.errors import UvulaError, UvulaWarning
from uvula.palate.prior import Prior
from uvula.palate.solver import Step, at_vertices, distrust
from uvula.palate.surface import vertex_normals
from uvula.palate.voxels import crop, inside, sample
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

OFFSETS_MM = np.linspace(-6, 6, 25)
MARGIN_MM = 12.0
EDGE_SD = 0.2
"""Of one edge's place, in voxels. Neighbouring normals share voxels, so this exceeds the error."""
FLOOR = 0.3
REACH = 1.0


class Edges(NamedTuple):
    """What lies along some normals. Grey values run from 0 for air to about 1 for tissue."""

    offset_mm: Array
    air: Array
    tissue: Array
    trust: Array
    """From 0, where there is no step from air to tissue, to 1."""


@dataclass(frozen=True)
class Image:
    prior: Prior
    volume: Volume

    @classmethod
    def around(cls, prior: Prior, volume: Volume, mesh: Mesh) -> "Image":
        block = crop(volume, mesh.vertices, MARGIN_MM)
        dark, bright = np.percentile(block.voxels, [5, 90])
        if bright <= dark:
            raise UvulaError("The volume is blank round the landmarks. Are they from this volume?")
        return cls(prior, Volume((block.voxels - dark) / (bright - dark), block.affine))

    def edges(self, places: Array, normals: Array, reach_mm: float) -> Edges:
        profiles = sample(self.volume, places[:, None] + OFFSETS_MM[:, None] * normals[:, None])
        rise, offsets = profiles[:, 3:] - profiles[:, :-3], (OFFSETS_MM[3:] + OFFSETS_MM[:-3]) / 2
        best = (rise * np.exp(-0.5 * (offsets / reach_mm) ** 2)).argmax(1)
        # The centre of the whole rise is steadier than its steepest place.
        near = rise * (np.abs(offsets - offsets[best, None]) < 2.6)
        weights = (near - FLOOR * near.max(1, keepdims=True)).clip(0)
        offset = weights @ offsets / weights.sum(1).clip(1e-12)
        beyond = OFFSETS_MM - offset[:, None]
        air = profiles.min(1, where=np.abs(beyond + 1.25) < 1.5, initial=np.inf)
        tissue = profiles.max(1, where=np.abs(beyond - 1.25) < 1.5, initial=-np.inf)
        trust = np.interp(tissue - air, [0.1, 0.6], [0, 1]) * np.interp(air, [0.35, 0.65], [1, 0])
        return Edges(offset, air, tissue, trust * inside(self.volume, places))

    def blur_mm(self, normals: Array) -> Array:
        """A voxel's extent along each normal."""
        extent: Array = np.linalg.norm(normals @ self.volume.affine[:3, :3], axis=1)
        return extent

    def look(self, mesh: Mesh, step: Step) -> Observations:
        few = step.rows <= len(self.prior.spread_out)
        chosen = self.prior.spread_out[: step.rows] if few else np.arange(len(mesh.vertices))
        places, normals = mesh.vertices[chosen], vertex_normals(mesh)[chosen]
        found = self.edges(places, normals, REACH + 1.5 * step.slack_mm)
        sd = np.hypot(EDGE_SD * self.blur_mm(normals), step.slack_mm)
        sd *= distrust(found.offset_mm, sd) / found.trust.clip(1e-6)
        targets = places + found.offset_mm[:, None] * normals
        return at_vertices(chosen, normals, targets, sd)[found.trust > 0]

    def shares(self, mesh: Mesh) -> dict[str, float]:
        """How much of the surface is seen, and how much is hidden for each reason."""
        places, normals = mesh.vertices, vertex_normals(mesh)
        found, within = self.edges(places, normals, 1.0), inside(self.volume, places)
        seen = (found.trust > 0.2) & (np.abs(found.offset_mm) < 1)
        grey = sample(self.volume, places + np.array([-2, -1, 0, 2, 4])[:, None, None] * normals)
        hidden = within & ~seen
        states = {
            "seen": seen,
            "tongue contact": hidden & (grey[:2].mean(0) > 0.4),
            "a signal void": hidden & (grey.max(0) < 0.15),
            "the volume's edge": ~within,
        }
        return {name: float(state.mean()) for name, state in states.items()}

    def check(self, mesh: Mesh) -> None:
        shares = self.shares(mesh)
        seen = shares.pop("seen")
        causes = [f"{cause} hides {share:.0%}" for cause, share in shares.items() if share > 0.1]
        found = f"The image shows {seen:.0%} of the palate's surface"
        found += f": {', and '.join(causes)}." if causes else "."
        if seen < 0.3:
            raise UvulaError(
                f"{found} That is too little to fit. Check that the landmarks belong to this "
                "volume, use a scan with the tongue lowered, or fit the landmarks alone."
            )
        if causes or seen < 0.7:
            message = f"{found} The rest comes from the model, and is less certain."
            warnings.warn(message, UvulaWarning, stacklevel=2)
