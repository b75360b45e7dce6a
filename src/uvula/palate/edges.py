"""An MRI volume as evidence: the step from dark air to bright mucosa along each normal."""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Mesh, Volume
from uvula.palate.closest import closest
from uvula.palate.prior import Prior
from uvula.palate.profiles import OFFSETS_MM, Edges, find_edges
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import Estimate, Step, at_vertices, robust_widening
from uvula.palate.surface import dot, vertex_normals
from uvula.palate.verdict import Support
from uvula.palate.voxels import crop, extent_mm, inside, sample, spacing_mm
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

MARGIN_MM = 12.0
EDGE_SD = 0.3
"""Of one edge's place, in voxels. Neighbouring normals share voxels, so this exceeds the error."""
LEAST_SEEN = 0.06
"""Of the surface. A thin gap shows a strip along the middle, which is a tenth of it or more."""
LIFTED_MM = 2.5
"""Where the tongue hides the palate, a fit may rise this far to the floor of the nose."""
LEAST_SEEN_ALONE = 0.3
"""Where the atlas does not know the head, nothing else says that the edges are the palate's."""
CEILING_SD = 3.0
REACH_MM = 0.8
LEAN = 1.0
"""Of the slack: the search looks low, where the tongue's edge has the wrong sign to mislead."""


@dataclass(frozen=True)
class Image:
    prior: Prior
    volume: Volume
    """Cropped, with grey values from 0 for air to about 1 for tissue."""
    expected: Mesh
    """From the landmarks alone."""
    expected_sd_mm: Array

    @classmethod
    def around(cls, start: Estimate, volume: Volume) -> "Image":
        block = crop(volume, start.mesh.vertices, MARGIN_MM)
        dark, bright = np.percentile(block.voxels, [5, 90])
        # In noise, which has steps everywhere, neighbours differ as much as any two voxels do.
        steps = np.diff(block.voxels, axis=spacing_mm(block).argmin())
        if bright <= dark or steps.var() > 1.6 * block.voxels.var():
            raise NoFitError("The volume is blank or noise round the landmarks.", Remedy.FRAME)
        scaled = Volume((block.voxels - dark) / (bright - dark), block.affine)
        return cls(start.prior, scaled, start.mesh, start.sd_mm())

    def above_expected(self, places: Array, normals: Array) -> tuple[Array, Array]:
        """How far each place is above the expected surface, and that surface's SD there."""
        feet = closest(self.expected, places)
        above = dot(places - feet.interpolate(self.expected.vertices), normals)
        return above, feet.interpolate(self.expected_sd_mm)

    def edges(self, places: Array, normals: Array, slack_mm: float = 0.2) -> Edges:
        # The step from bone to the floor of the nose looks just like the one from air to mucosa.
        # Only the landmarks tell them apart, so nothing far above what they suggest is believed.
        above, sd_mm = self.above_expected(places, normals)
        ceiling = CEILING_SD * sd_mm.clip(0.9) - above
        profiles = sample(self.volume, places[:, None] + OFFSETS_MM[:, None] * normals[:, None])
        ceiling = np.where(inside(self.volume, places), ceiling, -99)
        return find_edges(profiles, LEAN * slack_mm, REACH_MM + slack_mm, ceiling)

    def look(self, mesh: Mesh, step: Step) -> Observations:
        chosen = self.prior.evenly_spaced[: step.rows]
        places, normals = mesh.vertices[chosen], vertex_normals(mesh)[chosen]
        found = self.edges(places, normals, step.slack_mm)
        sd = np.hypot(EDGE_SD * extent_mm(self.volume, normals), step.slack_mm)
        sd *= robust_widening(found.offset_mm, sd) / found.trust.clip(1e-6)
        targets = places + found.offset_mm[:, None] * normals
        return at_vertices(chosen, normals, targets, sd)[found.trust > 0]

    def shares(self, mesh: Mesh) -> dict[str, float]:
        """How much of the surface is seen, and how much is hidden for each reason."""
        places, normals = mesh.vertices, vertex_normals(mesh)
        found, within = self.edges(places, normals), inside(self.volume, places)
        seen = (found.trust > 0.2) & (np.abs(found.offset_mm) < 1)
        grey = sample(self.volume, places + np.array([-2, -1, 0, 2, 4])[:, None, None] * normals)
        hidden = within & ~seen
        states = {
            "seen": seen,
            "lifted": seen & (self.above_expected(places, normals)[0] > LIFTED_MM),
            "tongue contact": hidden & (grey[:2].mean(0) > 0.4),
            "a signal void": hidden & (grey.max(0) < 0.15),
            "the volume's edge": ~within,
        }
        return {name: float(state.mean()) for name, state in states.items()}

    def support(self, mesh: Mesh, *, is_recognised: bool) -> Support:
        shares = self.shares(mesh)
        seen, lifted = shares.pop("seen"), shares.pop("lifted")
        causes = [f"{cause} hides {share:.0%}" for cause, share in shares.items() if share > 0.1]
        found = f"The image shows {seen:.0%} of the palate's surface"
        found += f": {', and '.join(causes)}." if causes else "."
        if seen - lifted < LEAST_SEEN or (seen < LEAST_SEEN_ALONE and not is_recognised):
            return Support(NoFitError(f"{found} That is too little to fit.", Remedy.OTHER_SCAN))
        doubt = f"{found} The rest comes from the model, and is less certain."
        return Support(doubt=doubt if causes or seen < 0.7 else None)
