"""What a fit returns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Landmarks, Mesh
from uvula.palate import measure_sd
from uvula.palate.anatomy import anatomical_frame, direction_name
from uvula.palate.model import PalateModel
from uvula.shape.arrays import Array

SIZES = ("height_mm", "width_mm", "length_mm")


@dataclass(frozen=True)
class PalateFit:
    """A fitted palate with its uncertainty, from `fit_palate` or `extract_palate`.

    Parameters
    ----------
    mesh
        In the data's frame: the model's template, then the rows of vertices behind it.
    coefficients
        (modes,), in standard deviations.
    log_probability
        The log density of the coefficients.
    sd_mm
        (vertices,): the SD of the surface's place along its normal. NaN if the method gives none.
    residuals_mm
        From the surface to each observation, positive into the tissue. Without data, the
        distance to each landmark.
    landmarks
        All of the model's landmarks, on the mesh.
    size_sd_mm
        The SD of `height_mm`, `width_mm` and `length_mm`, if the method gives any. Unlike those
        of `palate_measures`, it is a number even where the data did not inform the size.
    """

    mesh: Mesh
    coefficients: Array
    log_probability: float
    sd_mm: Array
    residuals_mm: Array
    landmarks: Landmarks
    size_sd_mm: Mapping[str, float]

    @property
    def directions(self) -> dict[str, str]:
        """The data's axes that the palate's "right", "front" and "top" are nearest to, as "-x"."""
        axes = anatomical_frame(self.landmarks.positions).rotation
        return dict(zip(("right", "front", "top"), map(direction_name, axes), strict=True))

    def summary(self) -> dict[str, float]:
        """The median residual, median and largest SD, and log probability, where there are any."""
        figures = {
            "residual_mm": float(np.median(np.abs(self.residuals_mm))),
            "median_sd_mm": float(np.median(self.sd_mm)),
            "largest_sd_mm": float(self.sd_mm.max()),
            "log_probability": self.log_probability if len(self.coefficients) else np.nan,
        }
        return {name: value for name, value in figures.items() if np.isfinite(value)}


def make_result(
    model: PalateModel,
    vertices: Array,
    sd_mm: Array,
    residuals_mm: Array,
    deviations: Array | None = None,
    *,
    sliding_mm: float = 0.0,
) -> PalateFit:
    """The fit with these vertices.

    `deviations` (draws, vertices, 3) are ways in which the true palate may differ, if the method
    gives any. `sliding_mm` is the SD of the landmarks that keep a fit to data from sliding along
    the surface, or infinite if none do.
    """
    faces = model.faces_for(len(vertices))
    if deviations is None:
        mesh, size_sd = Mesh(vertices, faces), {}
    else:
        posterior_sd = model.measure_sampler.sd(vertices, deviations)
        sd = measure_sd.with_sliding(posterior_sd, model.prior_measure_sd, sliding_mm)
        uninformed = measure_sd.uninformed(posterior_sd, model.prior_measure_sd)
        mesh = Mesh(vertices, faces, sd_mm, sd | uninformed)
        size_sd = {name: sd[name] for name in SIZES}
    coefficients = model.coefficients(vertices)
    return PalateFit(
        mesh=mesh,
        coefficients=coefficients,
        log_probability=float(model.shape.log_probability(coefficients)),
        sd_mm=sd_mm,
        residuals_mm=residuals_mm,
        landmarks=model.landmarks_on(mesh),
        size_sd_mm=size_sd,
    )
