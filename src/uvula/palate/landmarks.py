"""A user's landmarks: matched to the model's by name, checked, and turned into observations."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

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
from uvula.palate.verdict import LARGEST_SIZE, SMALLEST_SIZE, DataCheck, Rival, possible_meshes
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations, observe_points
from uvula.shape.procrustes import Similarity, align

MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "um": 0.001}
PLAUSIBLE_SIZES = (0.3, 3.0)
"""Against an average palate. Units are ten times apart, so only one gives a size in this range."""
FIXING_POSE = 3
"""So many landmarks fix the pose."""
MAX_NAMES_SHOWN = 12
LANDMARK_STEPS = (Step(99, 0, 0), Step(99, 60, 0), Step(99, 60, 0))
"""Of a fit to landmarks alone. The tolerance is so wide that none is an outlier."""

# Chosen by trial on the training people.
CLICK_SD_MM = 1.0
"""No check expects a landmark to be surer than this, whatever SD the user gives."""
IN_LINE_SHARE = 0.03
"""Landmarks lie on one line if their width is less than this share of their length."""
FARTHEST_MM = 12.0
"""How far a landmark may be from the average palate's, once pose and size are removed."""
FARTHEST_FROM_TEMPLATE_MM = 18.0
"""A template may be one person, who is further from others than their average is."""
ALONG_SHARE = 0.3
"""Of a miss along the surface, this share counts towards making a landmark an outlier."""
STRAY_MM = 2.5
"""A landmark is a stray if it is this far from the fitted surface, plus two SD."""
MEAN_STRAY_SHARE = 0.55
"""On average, the landmarks may be this share of that distance away."""
MIN_WITH_A_STRAY = 5
"""From so many landmarks on, one of them may be a stray at any distance."""
NEAR_STRAY_SHARE = 1.25
"""Among fewer, one may be a stray within this share of that distance."""


@dataclass(frozen=True)
class LandmarkEvidence:
    model: PalateModel
    positions: Mapping[str, Array]
    """Under the model's names."""
    sd_mm: float
    is_relative: bool = False
    """Only their places against each other count, so they are free to shift together."""
    found_pose: Similarity | None = None
    """For fewer than three, which fix no pose: that of a fit without landmarks."""

    @property
    def vertices(self) -> Array:
        return np.array([self.model.landmarks[name] for name in self.positions])

    @property
    def points(self) -> Array:
        return np.array(list(self.positions.values()), float)

    @property
    def pose(self) -> Similarity:
        """The paper's first alignment: from the model's mean to the landmarks."""
        return self.found_pose or align(self.model.shape.mean[self.vertices], self.points)

    @property
    def check_sd_mm(self) -> float:
        """The SD by which the landmarks are judged."""
        return max(self.sd_mm, CLICK_SD_MM)

    def swapped(self) -> LandmarkEvidence:
        return replace(self, positions=swap_sides(self.positions))

    def moved(self, shift_mm: Array) -> LandmarkEvidence:
        positions = {name: place + shift_mm for name, place in self.positions.items()}
        return replace(self, positions=positions)

    def distances(self, vertices: Array) -> Array:
        """From each landmark to its own vertex of a mesh."""
        gaps: Array = np.linalg.norm(vertices[self.vertices] - self.points, axis=1)
        return gaps

    def layout_error_mm(self) -> Array:
        """How far each landmark is from the average palate's, once pose and size are removed."""
        return self.distances(self.pose(self.model.shape.mean)) / self.pose.scale

    def offset_from(self, vertices: Array) -> Array:
        """(3,): the mean step from a mesh's landmark vertices to these landmarks"""
        mean: Array = (self.points - vertices[self.vertices]).mean(0)
        return mean

    def observe(self, mesh: Mesh, step: Step) -> Observations:
        """Three rows for each landmark, with a wider SD for one that is far off the surface."""
        rows = observe_points(self.vertices, self.points, self.sd_mm)
        misses = self.points - mesh.vertices[self.vertices]
        if self.is_relative:  # Each row is then of a landmark minus the mean of all of them.
            count = len(self.positions)
            misses -= misses.mean(0)
            rows = replace(
                rows,
                points=np.tile(self.vertices, (len(rows), 1)),
                weights=(np.eye(count) - 1 / count).repeat(3, axis=0),
                values=(self.points - self.points.mean(0)).ravel(),
            )
        across = dot(misses, vertex_normals(mesh)[self.vertices])
        # Data shows where the surface is, but only landmarks keep the mesh from sliding along it.
        gaps = np.hypot(across, ALONG_SHARE * np.linalg.norm(misses, axis=1))
        widening = robust_widening(gaps, 2 * max(self.check_sd_mm, step.tolerance_mm))
        return replace(rows, sd=rows.sd * widening.repeat(3))

    def estimate(self) -> Estimate:
        """The palate of the landmarks alone."""
        return refine(Estimate.at(self.model.prior, self.pose), self.observe, LANDMARK_STEPS)

    def check(self, mesh: Mesh) -> DataCheck:
        """Whether the landmarks lie on a surface that was fitted to data."""
        gaps = closest(mesh, self.points).distance
        allowed_mm = STRAY_MM + 2 * self.check_sd_mm
        worst = f"{list(self.positions)[gaps.argmax()]} is {gaps.max():.1f} mm from the surface"
        strays = np.count_nonzero(gaps > allowed_mm)
        is_near_stray = gaps.max() < NEAR_STRAY_SHARE * allowed_mm
        allowed_strays = 1 if len(gaps) >= MIN_WITH_A_STRAY or is_near_stray else 0
        are_all_off = (
            len(gaps) >= FIXING_POSE
            and gaps.clip(max=allowed_mm).mean() > MEAN_STRAY_SHARE * allowed_mm
        )
        if strays > allowed_strays or are_all_off:
            cause = (
                f"The data and the landmarks disagree: {worst} that the data shows, and the "
                f"landmarks average {gaps.mean():.1f} mm."
            )
            return DataCheck(NoFitError(cause, Remedy.FRAME))
        return DataCheck(warning=f"{worst}, so it counted for little." if strays else None)


def sliding_mm(landmarks: LandmarkEvidence | None, rivals: Sequence[Rival]) -> float:
    """The SD of the landmarks that keep a mesh from sliding along the surface; else infinite."""
    if landmarks is None or landmarks.found_pose or possible_meshes(rivals):
        return np.inf
    return landmarks.sd_mm


def respell[Value](named: Mapping[str, Value], known: Collection[str]) -> dict[str, Value]:
    """Under the `known` names, where they differ only in case, punctuation or "centre"."""

    def key(name: str) -> str:
        return letters_and_digits(name).replace("centre", "center")

    spelling = {key(name): name for name in known}
    respelled = {spelling.get(key(name), name): value for name, value in named.items()}
    if len(respelled) < len(named):
        raise UvulaError(f"The landmarks name one place twice: {', '.join(named)}. Keep one.")
    return respelled


def match_landmarks(
    model: PalateModel, positions: Mapping[str, Array], sd_mm: float, fewest: int = FIXING_POSE
) -> LandmarkEvidence:
    """The landmarks that the model knows, if they can be those of a palate."""
    positions = respell(positions, model.landmarks)
    known = {name: positions[name] for name in model.landmarks if name in positions}
    if len(known) < fewest:
        least = "three" if fewest == FIXING_POSE else "one"
        raise UvulaError(
            f"The landmarks are named {_listed(list(positions)) or 'nothing'}. "
            f"At least {least} must be among {', '.join(model.landmarks)}."
        )
    if unknown := [name for name in positions if name not in known]:
        message = f"The model has no landmark {_listed(unknown)}; left out."
        warnings.warn(message, UvulaWarning, stacklevel=2)
    landmarks = LandmarkEvidence(model, known, sd_mm)
    if not np.isfinite(landmarks.points).all():
        raise UvulaError("A landmark's position is not a number. Correct it or leave it out.")
    if len(known) >= FIXING_POSE:
        _check_layout(landmarks)
    return landmarks


def likely_unit(size: float) -> str | None:
    """The unit in which something of this size, against an average palate, would be usual."""
    smallest, largest = PLAUSIBLE_SIZES
    return next((unit for unit, mm in MM_PER_UNIT.items() if smallest < size * mm < largest), None)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_NAMES_SHOWN])


def _principal_extents(points: Array) -> Array:
    return np.linalg.svd(points - points.mean(0), compute_uv=False)


def _check_layout(landmarks: LandmarkEvidence) -> None:
    model = landmarks.model
    extents = _principal_extents(landmarks.points)
    if extents[1] <= IN_LINE_SHARE * extents[0]:
        raise NoFitError("The landmarks lie on one line, so they fix no pose.")
    usual_extents = _principal_extents(model.shape.mean[landmarks.vertices])
    size = float(np.linalg.norm(extents) / np.linalg.norm(usual_extents))
    if not SMALLEST_SIZE < size < LARGEST_SIZE:
        cause = f"The landmarks span {size:.3g} times a usual palate."
        if unit := likely_unit(size):
            cause += f" They seem to be in {unit}."
        raise NoFitError(cause, Remedy.LANDMARK_UNIT)
    # Exchanged sides are told later, and with the data's help.
    errors = min(landmarks.layout_error_mm(), landmarks.swapped().layout_error_mm(), key=np.mean)
    if errors.max() > (FARTHEST_MM if model.people else FARTHEST_FROM_TEMPLATE_MM):
        raise NoFitError(
            f"The landmarks lack a palate's layout: {list(landmarks.positions)[errors.argmax()]} "
            f"is {errors.max():.0f} mm out of place."
        )
