"""The one check that every finished fit must pass, so that no wrong mesh is returned as right.

A fit stands if it is better than its rivals, if the data shows it, and if it is a probable palate.
A *rival* is the same data read in another way: with Left and Right exchanged, with the landmarks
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
from uvula.palate.surface import dot, folded_faces, unfold, vertex_normals
from uvula.shape.arrays import Array

# Limits that lie well beyond all the scanned people.
SMALLEST_SIZE = 0.45
LARGEST_SIZE = 2.0
"""Against the model's average."""
MAX_FOLDED = 0.08
"""The share of the faces that may be folded, and still be repaired."""
MAX_MAHALANOBIS = 150.0
"""Of `Estimate.squared_mahalanobis`. The most unusual scanned person has about 70."""

BAND_SD = 1.645
"""A 90% band of a normal distribution reaches this many SD to either side."""
UNCONFIRMED = (
    "The data cannot confirm where the landmarks lie along this palate: it fits nearly as well "
    "with all of them further forwards or back. The SDs are wider, to allow for both."
)


class Rival(NamedTuple):
    margin: float
    """How far it beats the fit, beyond the lead that it needs. Above 0, the fit is refused."""
    error: NoFitError
    """What is wrong with the input if the rival is right."""
    possible_mesh: Mesh | None = None
    """Its palate, if the data can neither rule it out nor prefer it clearly."""


class DataCheck(NamedTuple):
    """What one kind of data has to say against a fit."""

    error: NoFitError | None = None
    warning: str | None = None
    """The fit stands, but the user should know this."""


def judge(
    model: PalateModel, estimate: Estimate, rivals: Sequence[Rival], *checks: DataCheck
) -> Mesh:
    """The estimate's mesh, if it passes. Otherwise the error names the likeliest cause."""
    raise_if_beaten(rivals)
    for check in checks:
        if check.error:
            raise check.error
    is_learned = model.people > 0
    if is_learned and estimate.squared_mahalanobis > MAX_MAHALANOBIS:
        raise NoFitError("The best fit is too unlike any palate to be one.", Remedy.READING)
    mesh = repair_mesh(model, estimate, estimate.mesh)
    messages = [check.warning for check in checks if check.warning]
    if possible_meshes(rivals):
        messages.append(UNCONFIRMED)
    for message in messages:
        warnings.warn(message, UvulaWarning, stacklevel=2)
    return mesh


def raise_if_beaten(rivals: Sequence[Rival]) -> None:
    """Raise the error of the best rival, if that is believed."""
    best = max(rivals, key=lambda rival: rival.margin, default=None)
    if best and best.margin > 0:
        raise best.error


def possible_meshes(rivals: Sequence[Rival]) -> list[Mesh]:
    """The palates of the rivals that the data cannot rule out."""
    return [rival.possible_mesh for rival in rivals if rival.possible_mesh]


def widened(sd_mm: Array, mesh: Mesh, rivals: Sequence[Rival]) -> Array:
    """A mesh's SD, made wide enough for its 90% band to hold those of the `possible_meshes`."""
    farthest_mm = np.zeros(len(sd_mm))
    for other in possible_meshes(rivals):
        gaps = closest(other, mesh.vertices).interpolate(other.vertices) - mesh.vertices
        farthest_mm = np.maximum(farthest_mm, np.abs(dot(gaps, vertex_normals(mesh))))
    # If either mesh is as likely as the other, this is the RMS error that their gap adds.
    widened_mm: Array = sd_mm + farthest_mm / np.sqrt(2)
    return widened_mm


def repair_mesh(model: PalateModel, estimate: Estimate, mesh: Mesh) -> Mesh:
    """The mesh without the small folds that an extreme shape can bring, if it is a palate."""
    pose = model.pose_of(mesh.vertices)
    if not SMALLEST_SIZE < pose.scale < LARGEST_SIZE:
        raise NoFitError(f"The best fit is {pose.scale:.2f} times a usual palate.", Remedy.READING)
    average = Mesh(pose(estimate.prior.mean), mesh.faces)
    folded_share = np.mean(folded_faces(mesh, average))
    if folded_share == 0:
        return mesh
    if folded_share <= MAX_FOLDED:
        mesh = unfold(mesh, average)
        if not folded_faces(mesh, average).any():
            return mesh
    raise NoFitError("The best fit folds over itself, so it is no palate.", Remedy.PLACES)
