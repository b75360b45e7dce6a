"""What a fit returns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Landmarks, Mesh
from uvula.palate import spread
from uvula.palate.model import PalateModel
from uvula.shape.arrays import Array

SIZES = ("height_mm", "width_mm", "length_mm")


@dataclass(frozen=True)
class PalateFit:
    mesh: Mesh
    """In the data's frame: the model's template, then the rows behind it."""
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
    """The SD of height_mm, width_mm and length_mm, if the method gives any.

    Unlike the mesh's `measure_sd`, it is finite even where it is only the model's.
    """

    @classmethod
    def of(
        cls,
        model: PalateModel,
        vertices: Array,
        sd_mm: Array,
        residuals: Array,
        deviations: Array | None = None,
        *,
        sliding_mm: float = 0.0,
    ) -> "PalateFit":
        """`deviations` (draws, vertices, 3) are ways in which the true palate may differ.

        `sliding_mm` is the SD of the landmarks that hold a fit to data in place, or infinite.
        """
        measure_sd, size_sd = {}, {}
        if deviations is not None:
            own, usual = model.gauge.sd(vertices, deviations), model.prior_measure_sd
            whole = spread.with_sliding(own, usual, sliding_mm)
            measure_sd, size_sd = (
                whole | spread.uninformed(own, usual),
                {k: whole[k] for k in SIZES},
            )
        band = None if deviations is None else sd_mm
        mesh = Mesh(vertices, model.faces_for(len(vertices)), band, measure_sd)
        coefficients = model.coefficients(vertices)
        density = float(model.shape.log_probability(coefficients))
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
