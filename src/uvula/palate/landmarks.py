"""A user's landmarks: matched to the model's by name, checked, and turned into observations."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from uvula.data.names import letters_and_digits
from uvula.data.spatial import Mesh
from uvula.errors import UvulaError, UvulaWarning
from uvula.palate.anatomy import swap_sides
from uvula.palate.closest import closest
from uvula.palate.model import PalateModel
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import Estimate, Step, refine, robust_widening
from uvula.palate.surface import dot, vertex_normals
from uvula.palate.verdict import SIZES, Rival, Support, is_open
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations, observe_points
from uvula.shape.procrustes import Similarity, align

UNITS = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "um": 0.001}
FIXING_POSE = 3
"""So many landmarks fix the pose."""
FARTHEST_MM = 12.0
ALONG_SHARE = 0.3
"""Of a miss along the surface, this share counts towards making a landmark an outlier."""
STEPS = (Step(99, 0, 0), Step(99, 60, 0), Step(99, 60, 0))
"""Of a fit to landmarks alone, in which none is an outlier."""

Value = TypeVar("Value")


@dataclass(frozen=True)
class Marks:
    model: PalateModel
    positions: Mapping[str, Array]
    """Under the model's names."""
    sd_mm: float
    floats: bool = False
    """Only their places against each other count."""
    found_pose: Similarity | None = None
    """For fewer than three, which fix no pose: that of a fit without landmarks."""

    @property
    def vertices(self) -> Array:
        return np.array([self.model.landmarks[name] for name in self.positions])

    @property
    def points(self) -> Array:
        return np.array(list(self.positions.values()), float)

    @property
    def start(self) -> Similarity:
        """The paper's rigid alignment: from the model's mean to the landmarks."""
        return self.found_pose or align(self.model.shape.mean[self.vertices], self.points)

    def swapped(self) -> "Marks":
        return replace(self, positions=swap_sides(self.positions))

    def distances(self, vertices: Array) -> Array:
        gaps: Array = np.linalg.norm(vertices[self.vertices] - self.points, axis=1)
        return gaps

    def misfit(self) -> Array:
        """How far each landmark is from the average palate's, once pose and size are removed."""
        return self.distances(self.start(self.model.shape.mean)) / self.start.scale

    def offset(self, vertices: Array) -> Array:
        """How far the landmarks are, on average, from those of a mesh."""
        mean: Array = (self.points - vertices[self.vertices]).mean(0)
        return mean

    def look(self, mesh: Mesh, step: Step) -> Observations:
        rows, vertices = observe_points(self.vertices, self.points, self.sd_mm), mesh.vertices
        if self.floats:
            count, vertices = len(self.positions), vertices + self.offset(vertices)
            rows = replace(
                rows,
                points=np.tile(self.vertices, (len(rows), 1)),
                weights=(np.eye(count) - 1 / count).repeat(3, axis=0),
                values=(self.points - self.points.mean(0)).ravel(),
            )
        misses = self.points - vertices[self.vertices]
        across = dot(misses, vertex_normals(mesh)[self.vertices])
        # Data shows where the surface is, but only landmarks keep the mesh from sliding along it.
        gaps = np.hypot(across, ALONG_SHARE * np.linalg.norm(misses, axis=1))
        doubt = robust_widening(gaps, 2 * max(self.sd_mm, step.slack_mm, 1.0))
        return replace(rows, sd=rows.sd * doubt.repeat(3))

    def estimate(self) -> Estimate:
        """The palate of the landmarks alone."""
        return refine(Estimate.at(self.model.prior, self.start), self.look, STEPS)

    def support(self, mesh: Mesh) -> Support:
        """Whether the landmarks lie on a surface that was fitted to data."""
        gaps = closest(mesh, self.points).distance
        allowed = 2.5 + 2 * max(self.sd_mm, 1.0)
        worst = f"{list(self.positions)[gaps.argmax()]} is {gaps.max():.1f} mm from the surface"
        strays = np.sum(gaps > allowed)
        if strays > (len(gaps) > 4) or (
            len(gaps) > 2 and gaps.clip(max=allowed).mean() > 0.55 * allowed
        ):
            cause = (
                f"The data and the landmarks disagree: {worst} that the data shows, and the "
                f"landmarks average {gaps.mean():.1f} mm."
            )
            return Support(NoFitError(cause, Remedy.FRAME))
        return Support(doubt=f"{worst}, so it counted for little." if strays else None)


def sliding_mm(marks: Marks | None, rivals: Sequence[Rival]) -> float:
    """How firmly the landmarks, if there are enough, hold a mesh in place along the surface."""
    return marks.sd_mm if marks and not marks.found_pose and not is_open(rivals) else np.inf


def respell(named: Mapping[str, Value], known: Collection[str]) -> dict[str, Value]:
    """Under the `known` names, where they differ only in case, punctuation or "centre"."""

    def key(name: str) -> str:
        return letters_and_digits(name).replace("centre", "center")

    spelling = {key(name): name for name in known}
    respelled = {spelling.get(key(name), name): value for name, value in named.items()}
    if len(respelled) < len(named):
        raise UvulaError(f"The landmarks name one place twice: {', '.join(named)}. Keep one.")
    return respelled


def match(
    model: PalateModel, positions: Mapping[str, Array], sd_mm: float, fewest: int = FIXING_POSE
) -> Marks:
    """The landmarks that the model knows, if they can be those of a palate."""
    positions = respell(positions, model.landmarks)
    shared = {name: positions[name] for name in model.landmarks if name in positions}
    if len(shared) < fewest:
        least = "three" if fewest == FIXING_POSE else "one"
        raise UvulaError(
            f"The landmarks are named {', '.join(list(positions)[:12]) or 'nothing'}. "
            f"At least {least} must be among {', '.join(model.landmarks)}."
        )
    if unknown := [name for name in positions if name not in shared]:
        message = f"The model has no landmark {', '.join(unknown[:12])}; left out."
        warnings.warn(message, UvulaWarning, stacklevel=2)
    marks = Marks(model, shared, sd_mm)
    _check(marks)
    return marks


def likely_unit(size: float) -> str | None:
    """The unit in which something of this size, against an average palate, would be usual."""
    return next((unit for unit, mm in UNITS.items() if 0.3 < size * mm < 3.0), None)


def _check(marks: Marks) -> None:
    points = marks.points
    if not np.isfinite(points).all():
        raise UvulaError("A landmark's position is not a number. Correct it or leave it out.")
    if len(points) < FIXING_POSE:
        return
    spans, usual = (
        np.linalg.svd(each - each.mean(0), compute_uv=False)
        for each in (points, marks.model.shape.mean[marks.vertices])
    )
    if spans[1] <= 0.03 * spans[0]:
        raise NoFitError("The landmarks lie on one line, so they fix no pose.")
    size = float(np.linalg.norm(spans) / np.linalg.norm(usual))
    if not SIZES[0] < size < SIZES[1]:
        guess = f" They seem to be in {unit}." if (unit := likely_unit(size)) else ""
        cause = f"The landmarks span {size:.3g} times a usual palate.{guess}"
        raise NoFitError(cause, Remedy.LANDMARK_UNIT)
    # Exchanged sides are told later, and with the data's help.
    misfit = min(marks.misfit(), marks.swapped().misfit(), key=np.mean)
    # A template may be one person, who is further from others than their average is.
    if misfit.max() > FARTHEST_MM * (1 if marks.model.people else 1.5):
        raise NoFitError(
            f"The landmarks lack a palate's layout: {list(marks.positions)[misfit.argmax()]} "
            f"is {misfit.max():.0f} mm out of place."
        )
