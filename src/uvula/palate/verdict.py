"""The one check that every finished fit must pass, so that no wrong mesh is returned as right.

A fit stands if it is better than its rivals, if the data shows it, and if it is a probable palate.
A rival is the same data read in another way: with Left and Right exchanged, with the landmarks
elsewhere, back to front, or as a tongue. The rivals come first, since they name the true cause.
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uvula.data.spatial import Mesh
from uvula.errors import UvulaWarning
from uvula.palate.closest import closest
from uvula.palate.model import PalateModel
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import Estimate
from uvula.palate.surface import dot, folded, unfold, vertex_normals
from uvula.shape.arrays import Array

SIZES = (0.45, 2.0)
"""The smallest and largest palate, against the model's average."""
MOST_FOLDED = 0.08
"""The share of the faces that may be folded, and still be ironed out."""
MOST_SURPRISE = 150.0
"""Of the broad factors: the sum of their squares. The most unusual scanned person has about 70."""
BAND_SD = 1.645
"""Half the width of a 90% band."""
SLID = (
    "The data fits nearly as well with all the landmarks some millimetres away. Check them: the "
    "mesh may have slid along the palate. The SDs are wider for it."
)


class Rival(NamedTuple):
    lead: float
    """By how much it beats the fit, beyond what it needs to be believed."""
    fault: NoFitError
    """What is wrong with the input if the rival is right."""
    slid: Mesh | None = None
    """Its palate, if that lies away from the landmarks and the data cannot rule it out."""


class Support(NamedTuple):
    """What the data has to say against a fit."""

    fault: NoFitError | None = None
    doubt: str | None = None
    """The fit stands, but the user should know this."""


def judge(
    model: PalateModel, estimate: Estimate, rivals: Sequence[Rival], *supports: Support
) -> Mesh:
    """The estimate's mesh, if it passes. Otherwise the error names the likeliest cause."""
    if rivals and (best := max(rivals, key=lambda rival: rival.lead)).lead > 0:
        raise best.fault
    for support in supports:
        if support.fault:
            raise support.fault
    if model.people and estimate.surprise > MOST_SURPRISE:
        raise NoFitError("The best fit is too unlike any palate to be one.", Remedy.READING)
    mesh = repair_mesh(model, estimate, estimate.mesh)
    doubts = [support.doubt for support in supports if support.doubt]
    for doubt in doubts + ([SLID] if is_open(rivals) else []):
        warnings.warn(doubt, UvulaWarning, stacklevel=2)
    return mesh


def is_open(rivals: Sequence[Rival]) -> bool:
    """Whether the data leaves it open where the landmarks belong."""
    return any(rival.slid for rival in rivals)


def widened(sd_mm: Array, mesh: Mesh, rivals: Sequence[Rival]) -> Array:
    """A mesh's band, made wide enough to reach each rival that the data cannot rule out."""
    for slid in (rival.slid for rival in rivals if rival.slid):
        gaps = closest(slid, mesh.vertices).interpolate(slid.vertices) - mesh.vertices
        sd_mm = np.maximum(sd_mm, np.abs(dot(gaps, vertex_normals(mesh))) / BAND_SD)
    return sd_mm


def repair_mesh(model: PalateModel, estimate: Estimate, mesh: Mesh) -> Mesh:
    """The mesh without the small folds that an extreme shape can bring, if it is a palate."""
    pose = model.pose_of(mesh.vertices)
    if not SIZES[0] < pose.scale < SIZES[1]:
        raise NoFitError(f"The best fit is {pose.scale:.2f} times a usual palate.", Remedy.READING)
    usual = Mesh(pose(estimate.prior.mean), mesh.faces)
    share = np.mean(folded(mesh, usual))
    if share > MOST_FOLDED or (share and folded(mesh := unfold(mesh, usual), usual).any()):
        raise NoFitError("The best fit folds over itself, so it is no palate.", Remedy.PLACES)
    return mesh
