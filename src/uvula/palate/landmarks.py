"""A user's landmarks: matched to the model's by name, checked, and turned into observations."""

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from uvula.data.spatial import Mesh
from uvula.errors import UvulaError, UvulaWarning
from uvula.palate.anatomy import swap_sides
from uvula.palate.model import PalateModel
from uvula.palate.solver import Step, distrust
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations, observe_points
from uvula.shape.procrustes import Similarity, align

SIZES = (0.45, 2.0)
"""The smallest and largest palate, against the model's average."""
UNITS = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "um": 0.001}
FARTHEST_MM = 12.0
SWAPPED = (
    "Left and Right seem to be swapped in the landmarks. They are the speaker's own left and "
    "right, in a right-handed frame such as RAS. Exchange the names."
)

Value = TypeVar("Value")


@dataclass(frozen=True)
class Marks:
    model: PalateModel
    positions: Mapping[str, Array]
    """Under the model's names."""
    sd_mm: float

    @property
    def vertices(self) -> Array:
        return np.array([self.model.landmarks[name] for name in self.positions])

    @property
    def points(self) -> Array:
        return np.array(list(self.positions.values()), float)

    @property
    def start(self) -> Similarity:
        """The paper's rigid alignment: from the model's mean to the landmarks."""
        return align(self.model.shape.mean[self.vertices], self.points)

    def swapped(self) -> "Marks":
        return replace(self, positions=swap_sides(self.positions))

    def distances(self, vertices: Array) -> Array:
        gaps: Array = np.linalg.norm(vertices[self.vertices] - self.points, axis=1)
        return gaps

    def misfit(self) -> Array:
        """How far each landmark is from the average palate's, once pose and size are removed."""
        return self.distances(self.start(self.model.shape.mean)) / self.start.scale

    def look(self, mesh: Mesh, step: Step) -> Observations:
        rows = observe_points(self.vertices, self.points, self.sd_mm)
        doubt = distrust(self.distances(mesh.vertices), 2 * max(self.sd_mm, step.slack_mm, 1.0))
        return replace(rows, sd=rows.sd * doubt.repeat(3))


def respell(named: Mapping[str, Value], known: Collection[str]) -> dict[str, Value]:
    """Under the `known` names, where they differ only in case, punctuation or "centre"."""

    def key(name: str) -> str:
        return re.sub(r"[\W_]", "", name.casefold()).replace("centre", "center")

    spelling = {key(name): name for name in known}
    respelled = {spelling.get(key(name), name): value for name, value in named.items()}
    if len(respelled) < len(named):
        raise UvulaError(f"The landmarks name one place twice: {', '.join(named)}. Keep one.")
    return respelled


def match(model: PalateModel, positions: Mapping[str, Array], sd_mm: float) -> Marks:
    """The landmarks that the model knows, if they can be those of a palate."""
    positions = respell(positions, model.landmarks)
    shared = {name: positions[name] for name in model.landmarks if name in positions}
    if len(shared) < 3:
        raise UvulaError(
            f"The landmarks are named {', '.join(list(positions)[:12]) or 'nothing'}. "
            f"At least three must be among {', '.join(model.landmarks)}."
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
    spans, usual = (
        np.linalg.svd(each - each.mean(0), compute_uv=False)
        for each in (points, marks.model.shape.mean[marks.vertices])
    )
    if spans[1] <= 0.03 * spans[0]:
        raise UvulaError("The landmarks lie on one line, so they fix no pose. Add one beside it.")
    size = float(np.linalg.norm(spans) / np.linalg.norm(usual))
    if not SIZES[0] < size < SIZES[1]:
        guess = f" They seem to be in {unit}." if (unit := likely_unit(size)) else ""
        raise UvulaError(
            f"The landmarks span {size:.3g} times a usual palate.{guess} "
            "They must be in millimetres; --landmark-unit converts them."
        )
    misfit = marks.misfit()
    if misfit.mean() > 2 and marks.swapped().misfit().mean() < 0.7 * misfit.mean():
        raise UvulaError(SWAPPED)
    # A template may be one person, who is further from others than their average is.
    if misfit.max() > FARTHEST_MM * (1 if marks.model.people else 1.5):
        raise UvulaError(
            f"The landmarks lack a palate's layout: {list(marks.positions)[misfit.argmax()]} "
            f"is {misfit.max():.0f} mm out of place. Check their names, and Left against Right."
        )
