"""A midline without landmarks: which way it faces, which part it shows, and if it is a palate.

The *lead* of one fit over another is the difference between their log probabilities.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import logsumexp

from uvula.errors import UvulaWarning
from uvula.palate.anatomy import MIN_FACING_COSINE, axis_name, direction_name
from uvula.palate.curves import CurveFit, PlaneTrace, TraceEnd, fit_curve, start_pose
from uvula.palate.model import MIDLINE_STEP_MM, PalateModel
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.solver import Estimate
from uvula.palate.surface import dot, principal_axes
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel
from uvula.shape.posterior import Observations, join
from uvula.shape.procrustes import Similarity


class Start(NamedTuple):
    """Where a trace's front may be, against the front of the model's curve."""

    past_mm: float
    short_mm: float


# Chosen by trial on the training people, the real midlines and the same speakers' tongues.
MAX_POINTS = 120
MIN_NOISE_MM = 0.025
"""Of a drawn curve, which has next to none of its own."""
PALATE_STARTS = (Start(0, 0), Start(7, 0), Start(15, 0), Start(0, 6), Start(0, 13))
TONGUE_STARTS = (Start(0, 0), Start(0, 12))
FRONT_END = TraceEnd(0, shares=(0.85, 0.15), means_mm=(0, 0), sds_mm=(1.5, 7))
"""A trace usually ends at the front teeth, but may stop short or run on."""
BACK_END = TraceEnd(0, shares=(0.4, 0.6), means_mm=(0, -10), sds_mm=(1.8, 14))
"""Some end at `BackCenter`, and many go further. `palate_ends` fills in the point."""
TONGUE_TIP = TraceEnd(0, shares=(1.0,), means_mm=(-6,), sds_mm=(6,))
TONGUE_ROOT = TraceEnd(-1, shares=(1.0,), means_mm=(12,), sds_mm=(10,))

TILT_SD_RADIANS = np.radians(15)
"""Of a palate's gum plane against the axes of a laboratory's frame."""
ANY_TILT_DENSITY = 0.03
"""Of a palate that is tipped in any way, against that of a level one."""
UPSIDE_DOWN_LOG_PRIOR = -1.6
"""Of a top towards the low end of an axis, as in a picture's rows."""
MIN_EXPLAINED = 0.6
"""The share of a trace that must lie on the palate."""

# Each of these tables is for `np.interp`: the cases, then the lead for each.
FACING_LEADS = ((-1.5, 0.0, 1.5), (3.0, 2.0, 1.2))
"""By how much more level the best fit is than one that faces the other way, in log prior: the lead
that its shape alone needs. Tipped by 40°, a palate back to front is much like a palate, so a level
frame may decide only if the shape agrees."""
HALF_TURN_LEAD = 4.0
"""The least lead over a fit that is also upside down. An S-shaped midline is alike both ways."""
CONTRADICTING_LEAD = 8.0
"""A facing that the user gave is doubted if the other one leads by this much. In trials, the
wrong facing of a whole trace led by up to 7."""
OVER_TONGUE_LEADS_BY_TILT = ((-0.9, -0.4), (4.0, -2.5))
"""By the palate's log prior of tilt: the lead that it needs over a tongue, or the user is asked.
Many a tongue passes for a tipped palate, while a level palate may even be a little less likely."""
OVER_TONGUE_LEADS_BY_LENGTH = ((60.0, 66.0), (-2.5, 9.0))
"""The same, by the distance between the trace's ends in millimetres. With some noise, a whole
tongue is much like a hard and a soft palate."""
CLEAR_TONGUE_LEAD = 25.0
"""A trace is refused as a tongue if a tongue leads by this much. For real palates it reached 24."""

# The SDs of the surface's middle, against the completed curve.
ACROSS_CURVE_SD_MM = 0.03
ALONG_CURVE_SD_MM = 5.0
OUT_OF_PLANE_SD_MM = 0.3


@dataclass(frozen=True)
class MidlineFit:
    """One way to read a midline: a curve's fit, put back into the data's frame."""

    fit: CurveFit
    plane: Similarity
    """From the trace's plane, z = 0, to the data's frame."""

    @property
    def axes(self) -> Array:
        """The palate's right, front and top, in the data's frame."""
        front, top = self.fit.pose.rotation.T @ self.plane.rotation.T[:2]
        return np.array([np.cross(front, top), front, top])

    @property
    def front(self) -> Array:
        front: Array = self.axes[1]
        return front

    @property
    def tilt_log_prior(self) -> float:
        """About 0 if its top is along any axis of the data's frame, and less if it is tipped."""
        top = self.axes[2]
        cosine = top[np.abs(top).argmax()]
        tilt = np.arccos(min(abs(cosine), 1))
        log_prior = float(np.log(ANY_TILT_DENSITY + np.exp(-0.5 * (tilt / TILT_SD_RADIANS) ** 2)))
        return log_prior + UPSIDE_DOWN_LOG_PRIOR if cosine < 0 else log_prior

    @property
    def log_probability(self) -> float:
        return self.fit.log_evidence + self.tilt_log_prior

    def observations(self, model: PalateModel) -> Observations:
        """Rows that lay the surface's middle on the completed curve."""
        corners, weights = model.midline_places
        curve = self.plane(np.pad(self.fit.curve, ((0, 0), (0, 1))))

        def rows(directions: Array, sd_mm: float) -> Observations:
            sd = np.full(len(curve), sd_mm)
            return Observations(corners, weights, directions, dot(directions, curve), sd)

        right = np.tile(self.axes[0], (len(curve), 1))
        tangents = np.gradient(curve, axis=0) / MIDLINE_STEP_MM
        return join(
            rows(right, OUT_OF_PLANE_SD_MM),
            rows(tangents, ALONG_CURVE_SD_MM),
            rows(np.cross(right, tangents), ACROSS_CURVE_SD_MM),
        )

    def start(self, model: PalateModel) -> Estimate:
        """The average palate, in this fit's pose."""
        origin = self.plane(np.append(self.fit.pose.translation, 0))
        return Estimate.at(model.long_prior, Similarity(self.axes.T, 1.0, origin))


def fit_midline(
    model: PalateModel, tongue: ShapeModel, points: Array, forwards: Array | None
) -> MidlineFit:
    """The most probable fit to a flat trace (points, 3), if it clearly beats its rivals.

    `forwards` is the way that the trace faces, if the user knows it.
    """
    trace, plane = _in_plane(points)
    palates, tongues = [], []
    for front, up in product(([1, 0], [-1, 0]), ([0, 1], [0, -1])):
        way = np.array(front), np.array(up)
        palates += [MidlineFit(fit, plane) for fit in palate_fits(model, trace, *way)]
        fits = _fits(tongue, trace, *way, TONGUE_STARTS, (TONGUE_TIP, TONGUE_ROOT))
        tongues += [MidlineFit(fit, plane) for fit in fits]
    likeliest = max(palates, key=lambda each: each.log_probability)
    if forwards is not None:
        palates = [each for each in palates if each.front @ forwards > MIN_FACING_COSINE]
    if not palates:
        axis = axis_name(plane.rotation[:, 0])
        raise NoFitError(f"The midline runs along {axis}.", Remedy.FACING, axis)
    best = max(palates, key=lambda each: each.log_probability)
    if likeliest.log_probability > best.log_probability + CONTRADICTING_LEAD:
        message = (
            f"The midline's shape suggests that it faces {direction_name(likeliest.front)}. It is "
            "fitted as --facing says: check that."
        )
        warnings.warn(message, UvulaWarning, stacklevel=2)

    # A tongue's curve can take in a tooth, which the palate's does not reach.
    as_tongue = max(each.log_probability for each in tongues) - best.fit.teeth_cost
    _check_is_palate(best, trace, best.log_probability - as_tongue, is_vouched=forwards is not None)
    _check_facing(best, palates)
    return best


def fit_oriented_midline(
    model: PalateModel, points: Array, forwards: Array, up: Array, noise_mm: float
) -> MidlineFit:
    """The most probable fit to a midline whose front and top are known."""
    trace, plane = _in_plane(points, noise_mm)
    fits = palate_fits(model, trace, forwards @ plane.rotation[:, :2], up @ plane.rotation[:, :2])
    return MidlineFit(max(fits, key=lambda fit: fit.log_evidence), plane)


def palate_ends(model: PalateModel) -> tuple[TraceEnd, TraceEnd]:
    back_mm = model.shape.mean[model.landmarks["BackCenter"], 1]
    back_point = int(np.abs(model.midline.mean[:, 0] - back_mm).argmin())
    return FRONT_END, BACK_END._replace(point=back_point)


def palate_fits(model: PalateModel, trace: PlaneTrace, front: Array, up: Array) -> list[CurveFit]:
    """Fits from every start, to palates as scans show them and as people trace them."""
    ends = palate_ends(model)
    return [
        fit
        for curve_model in model.learned_midlines or [model.midline]
        for fit in _fits(curve_model, trace, front, up, PALATE_STARTS, ends)
    ]


def _check_is_palate(
    best: MidlineFit, trace: PlaneTrace, lead_over_tongue: float, *, is_vouched: bool
) -> None:
    """`is_vouched` says that the user gave the facing, and so has answered the question."""
    if lead_over_tongue < -CLEAR_TONGUE_LEAD:
        raise NoFitError("The trace has the shape of a tongue, not of a palate.", Remedy.READING)
    if best.fit.explained < MIN_EXPLAINED:
        cause = f"No palate fits these points: only {best.fit.explained:.0%} lie on the best one."
        raise NoFitError(cause, Remedy.READING)
    needed = max(
        np.interp(best.tilt_log_prior, *OVER_TONGUE_LEADS_BY_TILT),
        np.interp(pdist(trace.points).max(), *OVER_TONGUE_LEADS_BY_LENGTH),
    )
    if lead_over_tongue < needed and not is_vouched:
        cause = "The trace may be of a tongue. Are you sure that it is a palate?"
        raise NoFitError(cause, Remedy.FACING, axis_name(best.front))


def _check_facing(best: MidlineFit, palates: Sequence[MidlineFit]) -> None:
    """The evidence for each facing is summed over all the fits that face that way."""
    same_way, other_way = [], []
    for each in palates:
        if each.front @ best.front > 0:
            same_way.append(each.fit.log_evidence)
        else:
            needed = float(np.interp(best.tilt_log_prior - each.tilt_log_prior, *FACING_LEADS))
            if each.axes[2] @ best.axes[2] < 0:
                needed = max(needed, HALF_TURN_LEAD)
            other_way.append(each.fit.log_evidence + needed)
    if other_way and logsumexp(other_way) > logsumexp(same_way):
        cause = "The midline fits about as well back to front."
        raise NoFitError(cause, Remedy.FACING, axis_name(best.front))


def _in_plane(points: Array, noise_mm: float = MIN_NOISE_MM) -> tuple[PlaneTrace, Similarity]:
    """A flat trace in two columns, and the map that puts it back."""
    plane = Similarity(principal_axes(points).T, 1.0, points.mean(0))
    return PlaneTrace.of(plane.inverse()(points[:MAX_POINTS])[:, :2], noise_mm), plane


def _fits(
    curve_model: ShapeModel,
    trace: PlaneTrace,
    front: Array,
    up: Array,
    starts: Sequence[Start],
    ends: tuple[TraceEnd, TraceEnd],
) -> list[CurveFit]:
    points, fits = trace.points, []
    from_front_mm = np.linalg.norm(points - points[(points @ front).argmax()], axis=1)
    step_mm = np.linalg.norm(curve_model.mean[1] - curve_model.mean[0])
    for past_mm, short_mm in starts:
        first = points[np.abs(from_front_mm - past_mm).argmin()]
        behind = points[from_front_mm >= min(past_mm, from_front_mm.max())]
        pose = start_pose(curve_model, behind, first, up, round(short_mm / step_mm))
        fits.append(fit_curve(curve_model, trace, pose, ends))
    return fits
