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
from uvula.palate.verdict import DataCheck
from uvula.palate.voxels import crop, extent_mm, inside, sample, spacing_mm
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

# Chosen by trial on the training people's simulated MRI and on the real heads.
MARGIN_MM = 12.0
AIR_AND_TISSUE_PERCENTILES = (5, 90)
NOISE_VARIANCE_RATIO = 1.6
"""The variance of the steps between neighbours, over the voxels' own. In pure noise it is 2."""
EDGE_SD_VOXELS = 0.3
"""Of one edge's place. Neighbouring normals share voxels, so this exceeds the error."""
REACH_MM = 0.8
"""How far an edge is sought, beyond a step's tolerance."""
SETTLED_TOLERANCE_MM = 0.2
"""The tolerance round a surface that is fitted already."""
CEILING_SD = 3.0
MIN_CEILING_SD_MM = 0.9
"""No edge is believed that lies so many SD, of at least this size, above the expected surface."""

# How the finished fit is judged.
SEEN_CONFIDENCE = 0.2
SEEN_WITHIN_MM = 1.0
"""A vertex is seen if an edge of this confidence lies this near."""
MOUTH_SIDE_MM = np.array([-2, -1])
TISSUE_SIDE_MM = np.array([0, 2, 4])
"""Where the grey is read, along the normal, to tell what hides a vertex."""
TONGUE_GREY = 0.4
VOID_GREY = 0.15
"""The mouth side is brighter where the tongue touches. In a signal void both sides are darker."""
LIFTED_MM = 2.5
"""Where the tongue hides the palate, a fit may rise this far to the floor of the nose."""
MIN_SEEN = 0.06
"""Of the surface. A thin gap shows a strip along the middle, which is a tenth of it or more."""
MIN_SEEN_WITHOUT_ATLAS = 0.3
"""Where the atlas does not know the head, nothing else says that the edges are the palate's."""
WELL_SEEN = 0.7
MIN_NAMED_SHARE = 0.1
"""A cause that hides more of the surface than this is named to the user."""


@dataclass(frozen=True)
class EdgeEvidence:
    prior: Prior
    volume: Volume
    """Cropped, with grey values from 0 for air to about 1 for tissue."""
    expected: Mesh
    """From the landmarks alone."""
    expected_sd_mm: Array

    @classmethod
    def around(cls, start: Estimate, volume: Volume) -> EdgeEvidence:
        block = crop(volume, start.mesh.vertices, MARGIN_MM)
        air, tissue = np.percentile(block.voxels, AIR_AND_TISSUE_PERCENTILES)
        steps = np.diff(block.voxels, axis=spacing_mm(block).argmin())
        if tissue <= air or steps.var() > NOISE_VARIANCE_RATIO * block.voxels.var():
            raise NoFitError("The volume is blank or noise round the landmarks.", Remedy.FRAME)
        scaled = Volume((block.voxels - air) / (tissue - air), block.affine)
        return cls(start.prior, scaled, start.mesh, start.sd_mm())

    def find(
        self, places: Array, normals: Array, tolerance_mm: float = SETTLED_TOLERANCE_MM
    ) -> Edges:
        """The edge along the normal through each place."""
        # The step from bone to the floor of the nose looks just like the one from air to mucosa.
        # Only the landmarks tell them apart, so nothing far above what they suggest is believed.
        above_mm, sd_mm = self._above_expected(places, normals)
        highest_mm = CEILING_SD * sd_mm.clip(MIN_CEILING_SD_MM) - above_mm
        highest_mm[~inside(self.volume, places)] = -np.inf
        profiles = sample(self.volume, places[:, None] + OFFSETS_MM[:, None] * normals[:, None])
        # The search aims low, where the tongue's edge has the wrong sign to mislead it.
        return find_edges(profiles, -tolerance_mm, REACH_MM + tolerance_mm, highest_mm)

    def observe(self, mesh: Mesh, step: Step) -> Observations:
        vertices = self.prior.evenly_spaced[: step.most_observations]
        places, normals = mesh.vertices[vertices], vertex_normals(mesh)[vertices]
        edges = self.find(places, normals, step.tolerance_mm)
        sd = np.hypot(EDGE_SD_VOXELS * extent_mm(self.volume, normals), step.tolerance_mm)
        sd *= robust_widening(edges.offset_mm, sd) / edges.confidence.clip(1e-6)
        targets = places + edges.offset_mm[:, None] * normals
        return at_vertices(vertices, normals, targets, sd)[edges.confidence > 0]

    def check(self, mesh: Mesh, *, has_atlas_match: bool) -> DataCheck:
        """Whether the image shows enough of the surface, and what hides the rest."""
        places, normals = mesh.vertices, vertex_normals(mesh)
        edges = self.find(places, normals)
        is_seen = (edges.confidence > SEEN_CONFIDENCE) & (np.abs(edges.offset_mm) < SEEN_WITHIN_MM)
        above_mm, _ = self._above_expected(places, normals)
        seen, seen_in_place = is_seen.mean(), np.mean(is_seen & (above_mm <= LIFTED_MM))

        causes = [
            f"{cause} hides {share:.0%}"
            for cause, share in self._hidden_shares(places, normals, is_seen).items()
            if share > MIN_NAMED_SHARE
        ]
        found = f"The image shows {seen:.0%} of the palate's surface"
        found += f": {', and '.join(causes)}." if causes else "."
        if seen_in_place < MIN_SEEN or (seen < MIN_SEEN_WITHOUT_ATLAS and not has_atlas_match):
            return DataCheck(NoFitError(f"{found} That is too little to fit.", Remedy.OTHER_SCAN))
        if causes or seen < WELL_SEEN:
            return DataCheck(warning=f"{found} The rest comes from the model, and is less certain.")
        return DataCheck()

    def _above_expected(self, places: Array, normals: Array) -> tuple[Array, Array]:
        """How far each place is above the expected surface, and that surface's SD there."""
        nearest = closest(self.expected, places)
        above_mm = dot(places - nearest.interpolate(self.expected.vertices), normals)
        return above_mm, nearest.interpolate(self.expected_sd_mm)

    def _hidden_shares(self, places: Array, normals: Array, is_seen: Array) -> dict[str, float]:
        """How much of the surface is hidden by each cause."""
        mouth_side = sample(self.volume, places + MOUTH_SIDE_MM[:, None, None] * normals)
        tissue_side = sample(self.volume, places + TISSUE_SIDE_MM[:, None, None] * normals)
        brightest = np.maximum(mouth_side.max(0), tissue_side.max(0))
        is_inside = inside(self.volume, places)
        is_hidden = is_inside & ~is_seen
        return {
            "tongue contact": float(np.mean(is_hidden & (mouth_side.mean(0) > TONGUE_GREY))),
            "a signal void": float(np.mean(is_hidden & (brightest < VOID_GREY))),
            "the volume's edge": float(np.mean(~is_inside)),
        }
