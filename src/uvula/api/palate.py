"""Palates: fit, extract, train, sample, measure and compare."""

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.io.model import shipped_model
from uvula.palate.fit import PalateFit, fit
from uvula.palate.landmarks import match
from uvula.palate.model import PalateModel


def fit_palate(
    data: Volume | Mesh | Points | None = None,
    *,
    landmarks: Landmarks,
    model: PalateModel | None = None,
    landmark_sd_mm: float = 1.0,
) -> PalateFit:
    """The most probable palate, given the data and three or more landmarks."""
    model = model or shipped_model("palate")
    return fit(model, data, match(model, landmarks.positions, landmark_sd_mm))
