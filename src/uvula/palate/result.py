"""What a fit returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Landmarks, Mesh
from uvula.palate.measures import sizes
from uvula.palate.model import PalateModel
from uvula.shape.arrays import Array


@dataclass(frozen=True)
class PalateFit:
    mesh: Mesh
    """In the data's frame, with the model's faces."""
    coefficients: Array
    """(modes,), in standard deviations"""
    log_probability: float
    """The log density of the coefficients."""
    sd_mm: Array
    """(vertices,): the SD of the surface's place along its normal; NaN if the method gives none"""
    residuals_mm: Array
    """From the surface to each observation, positive into the tissue.

    Without data: the distance to each landmark.
    """
    landmarks: Landmarks
    """All of the model's landmarks, on the mesh."""
    size_sd_mm: Mapping[str, float]
    """The SD of height_mm, width_mm and length_mm, if the method gives any."""

    @classmethod
    def of(
        cls,
        model: PalateModel,
        vertices: Array,
        sd_mm: Array,
        residuals: Array,
        deviations: Iterable[Array] = (),
    ) -> "PalateFit":
        mesh, coefficients = Mesh(vertices, model.faces), model.coefficients(vertices)
        density = float(model.shape.log_probability(coefficients))
        drawn = [sizes(vertices + moves, model.landmarks) for moves in deviations]
        size_sd = {name: float(np.std([d[name] for d in drawn])) for name in set().union(*drawn)}
        return cls(mesh, coefficients, density, sd_mm, residuals, model.landmarks_on(mesh), size_sd)

    def summary(self) -> dict[str, float]:
        """The figures that this method gives."""
        figures = {
            "residual_mm": float(np.median(np.abs(self.residuals_mm))),
            "median_sd_mm": float(np.median(self.sd_mm)),
            "largest_sd_mm": float(self.sd_mm.max()),
            "log_probability": self.log_probability if len(self.coefficients) else np.nan,
        }
        return {name: value for name, value in figures.items() if np.isfinite(value)}
