"""The default fit: from any kind of data to a palate and its uncertainty."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.palate import cloud, edges
from uvula.palate.detail import add_detail
from uvula.palate.landmarks import Marks
from uvula.palate.model import PalateModel
from uvula.palate.prior import RELIEF_MODES
from uvula.palate.solver import COARSE, FINE, Estimate, Step, refine, together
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
    """(vertices,): the standard deviation of the surface's place along its normal"""
    residuals_mm: Array
    """From the surface to each observation that was used; positive into the tissue."""
    landmarks: Landmarks
    """All of the model's landmarks, on the mesh."""


def fit(model: PalateModel, data: Volume | Mesh | Points | None, marks: Marks) -> PalateFit:
    prior = model.prior
    steps = (Step(99, 0, 0), Step(99, 60, 0), Step(99, RELIEF_MODES, 0))
    estimate = refine(Estimate.at(prior, marks.start), marks.look, steps)
    mesh = estimate.mesh
    if data is not None:
        if isinstance(data, Volume):
            look = partial(edges.look, edges.crop(data, mesh.vertices, 12), prior)
        else:
            found = (
                cloud.from_scan(data) if isinstance(data, Mesh) else cloud.from_points(data.points)
            )
            look = partial(found.near(mesh).look, prior)
        estimate = refine(estimate, together(marks.look, look), COARSE + FINE)
        mesh = estimate.mesh
        if isinstance(data, Mesh):
            mesh = add_detail(mesh, look(mesh, Step(0, 0, 10**5)))
    mesh = Mesh(mesh.vertices, model.faces)
    z = model.coefficients(mesh.vertices)
    probability = float(model.shape.log_probability(z))
    return PalateFit(mesh, z, probability, estimate.sd_mm(), np.zeros(0), model.landmarks_on(mesh))
