"""A midline without landmarks: which way it faces, which part it shows, and if it is a palate."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from uvula.palate.anatomy import direction_name
from uvula.palate.curves import CurveFit, End, PlaneTrace, fit_curve, start_pose
from uvula.palate.model import MIDLINE_STEP_MM, PalateModel
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import Estimate
from uvula.palate.surface import dot, principal_axes
from uvula.palate.verdict import Rival
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel
from uvula.shape.posterior import Observations, join
from uvula.shape.procrustes import Similarity

MOST_POINTS = 120
LEAST_NOISE_MM = 0.025
"""Of a drawn curve, which has next to none of its own."""
STARTS_MM = ((0, 0), (7, 0), (15, 0), (0, 6), (0, 13))
"""How far a trace may run on to the teeth, and how far it may start short of them."""
TONGUE_STARTS_MM = ((0, 0), (0, 12))
FRONT_END = End(0, shares=(0.85, 0.15), means_mm=(0, 0), sds_mm=(1.5, 7))
"""A trace usually ends at the front teeth, but may stop short or run on."""
BACK_END = End(0, shares=(0.4, 0.6), means_mm=(0, -10), sds_mm=(1.8, 14))
"""Some end at `BackCenter`, and many go further."""
TONGUE_ENDS = End(0, (1.0,), (-6,), (6,)), End(-1, (1.0,), (12,), (10,))

TILT_SD = np.radians(15)
"""Of a palate's gum plane against the axes of a laboratory's frame."""
ANY_TILT = 0.03
"""The density of a palate that is tipped in any way, against that of a level one."""
UPSIDE_DOWN = -1.6
"""The log probability of a top towards the low end of an axis, as in a picture's rows."""
LEVEL_LEAD = 1.2
EVEN_LEAD = 2.0
TIPPED_LEAD = 3.0
"""The log probability by which shape alone must favour a reading that is more level than its rival,
as level, or less."""
TONGUE_LEAD = 12.0
"""A short or smooth stretch of palate may be much like a tongue, so one must lead clearly."""
DOUBTFUL_TONGUE_LEADS = (-4.0, 2.5)
TONGUE_LEVELNESS = (-0.9, -0.4)
"""The lead at which the user is asked, for a tipped and for a level palate. A tongue that passes
for a palate does so by being tipped, so such a reading must beat the tongue clearly."""
LEAST_EXPLAINED = 0.6
"""The share of a trace that must lie on the palate."""
COMPLETED_SD_MM = 0.03
SLIDING_SD_MM = 5.0
SIDEWAYS_SD_MM = 0.3
"""Of the palate's middle: across the completed curve, along it, and out of its plane."""


@dataclass(frozen=True)
class Reading:
    """One way to read a midline."""

    fit: CurveFit
    plane: Similarity
    """From the trace's plane, z = 0, to the data's frame."""

    @property
    def axes(self) -> Array:
        """The palate's right, front and top, in the data's frame."""
        front, top = self.fit.pose.rotation.T @ self.plane.rotation.T[:2]
        return np.array([np.cross(front, top), front, top])

    @property
    def levelness(self) -> float:
        """The log probability of its tilt: 0 if its top is along any axis."""
        top = self.axes[2]
        along = top[np.abs(top).argmax()]
        level = np.exp(-0.5 * (np.arccos(min(abs(along), 1)) / TILT_SD) ** 2)
        return float(np.log(ANY_TILT + level) + UPSIDE_DOWN * (along < 0))

    @property
    def worth(self) -> float:
        return self.fit.evidence + self.levelness

    def rows(self, model: PalateModel) -> Observations:
        """The palate's middle is the completed curve."""
        corners, weights = model.middle
        curve = self.plane(np.pad(self.fit.curve, ((0, 0), (0, 1))))
        ones = np.ones(len(curve))
        each = [np.tile(axis, (len(curve), 1)) for axis in self.axes]
        tangents = np.gradient(curve, axis=0) / MIDLINE_STEP_MM
        normals = np.cross(each[0], tangents)
        return join(
            Observations(corners, weights, each[0], dot(each[0], curve), SIDEWAYS_SD_MM * ones),
            Observations(corners, weights, tangents, dot(tangents, curve), SLIDING_SD_MM * ones),
            Observations(corners, weights, normals, dot(normals, curve), COMPLETED_SD_MM * ones),
        )

    def start(self, model: PalateModel) -> Estimate:
        origin = self.plane(np.append(self.fit.pose.translation, 0))
        return Estimate.at(model.long_prior, Similarity(self.axes.T, 1.0, origin))


def read_midline(
    model: PalateModel, tongue: ShapeModel, points: Array, forwards: Array | None
) -> tuple[Reading, list[Rival]]:
    """The most probable reading of a flat trace (points, 3), and its rivals.

    `forwards` is the way that it faces, if the user knows it.
    """
    trace, plane = _in_plane(points)
    ways = [np.diag(signs) for signs in product((1, -1), repeat=2)]
    readings = [Reading(fit, plane) for way in ways for fit in palate_fits(model, trace, *way)]
    if forwards is not None:
        readings = [reading for reading in readings if reading.axes[1] @ forwards > 0.3]
    if not readings:
        axis = direction_name(plane.rotation[:, 0])[1]
        raise NoFitError(f"The midline runs along {axis}.", Remedy.FACING, axis)
    best = max(readings, key=lambda reading: reading.worth)

    tongues = [
        fit
        for front, up in ways
        for fit in _fits(tongue, trace, front, up, TONGUE_STARTS_MM, TONGUE_ENDS)
    ]
    as_tongue = max(Reading(fit, plane).worth for fit in tongues)
    # A tongue's curve can take in a tooth, which the palate's does not reach.
    as_tongue -= best.fit.teeth_cost
    return best, list(_rivals(best, readings, as_tongue, is_told=forwards is not None))


def read_facing(
    model: PalateModel, points: Array, forwards: Array, up: Array, noise_mm: float
) -> Reading:
    """The most probable reading of a midline whose front and top are known."""
    trace, plane = _in_plane(points, noise_mm)
    fits = palate_fits(model, trace, *(np.array([forwards, up]) @ plane.rotation[:, :2]))
    return Reading(max(fits, key=lambda fit: fit.evidence), plane)


def _rivals(
    best: Reading, readings: list[Reading], as_tongue: float, *, is_told: bool
) -> Iterator[Rival]:
    """The first that leads is the one to tell."""
    axis = direction_name(best.axes[1])[1]
    doubtful_lead = np.interp(best.levelness, TONGUE_LEVELNESS, DOUBTFUL_TONGUE_LEADS)
    if as_tongue > best.worth + TONGUE_LEAD:
        cause = "The trace has the shape of a tongue, not of a palate."
        yield Rival(1, NoFitError(cause, Remedy.READING))
    elif best.fit.explained < LEAST_EXPLAINED:
        cause = f"No palate fits these points: only {best.fit.explained:.0%} lie on the best one."
        yield Rival(1, NoFitError(cause, Remedy.READING))
    elif not is_told and as_tongue > best.worth + doubtful_lead:
        cause = "The trace may be of a tongue. Are you sure that it is a palate?"
        yield Rival(1, NoFitError(cause, Remedy.FACING, axis))
    elif turned := [each for each in readings if each.axes[1] @ best.axes[1] < 0]:
        # Tipped by 40°, a palate back to front is much like a palate. So a level frame may decide
        # between readings only if the shape agrees.
        needs = TIPPED_LEAD, EVEN_LEAD, LEVEL_LEAD
        lead = max(
            each.fit.evidence
            - best.fit.evidence
            + np.interp(best.levelness - each.levelness, (-1.5, 0, 1.5), needs)
            for each in turned
        )
        cause = "The midline fits about as well back to front."
        yield Rival(lead, NoFitError(cause, Remedy.FACING, axis))


def _in_plane(points: Array, noise_mm: float = LEAST_NOISE_MM) -> tuple[PlaneTrace, Similarity]:
    """A flat trace in two columns, and the map that puts it back."""
    plane = Similarity(principal_axes(points).T, 1.0, points.mean(0))
    return PlaneTrace.of(plane.inverse()(points[:MOST_POINTS])[:, :2], noise_mm), plane


def palate_ends(model: PalateModel) -> tuple[End, End]:
    back = np.abs(model.midline.mean[:, 0] - model.shape.mean[model.landmarks["BackCenter"], 1])
    return FRONT_END, BACK_END._replace(point=int(back.argmin()))


def palate_fits(model: PalateModel, trace: PlaneTrace, front: Array, up: Array) -> list[CurveFit]:
    """Fits from every start, to palates as scans show them and as people trace them."""
    kinds = model.learned_midlines or [model.midline]
    ends = palate_ends(model)
    return [fit for kind in kinds for fit in _fits(kind, trace, front, up, STARTS_MM, ends)]


def _fits(
    kind: ShapeModel,
    trace: PlaneTrace,
    front: Array,
    up: Array,
    starts_mm: tuple[tuple[int, int], ...],
    ends: tuple[End, End],
) -> list[CurveFit]:
    points, fits = trace.points, []
    gaps = np.linalg.norm(points - points[(points @ front).argmax()], axis=1)
    step_mm = np.linalg.norm(kind.mean[1] - kind.mean[0])
    for past_mm, short_mm in starts_mm:
        first = points[np.abs(gaps - past_mm).argmin()]
        behind = points[gaps >= min(past_mm, gaps.max())]
        pose = start_pose(kind, behind, first, up, round(short_mm / step_mm))
        fits.append(fit_curve(kind, trace, pose, ends))
    return fits
