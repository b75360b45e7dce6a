"""The narrowest gap between a moving articulator and its target: how wide, where, and how sure.

A *place* on a curve is a fractional index of its points, as in `shape.polylines`.
"""

import math
from typing import NamedTuple

import numpy as np

from uvula.compiled import kernel
from uvula.data.tracks import CONFIDENT
from uvula.measure.speaker import FixedFrames
from uvula.shape.arrays import Array
from uvula.shape.polylines import closest_place, segments_cross, value_at

# These lengths were set by hand. `benchmarks.tracking_simulated measures` checks the SDs.
STRETCH_MM = 1.0
"""A constriction reaches as far as its gap is within this of the narrowest."""
DEEPEST_OVERLAP_MM = 10.0
"""Tissues overlap by less. From further off, the two sides of a curve are easily mixed up."""
RIVAL_MM = 4.0
"""A place whose gap seems this much wider could still be the narrowest, if it is not seen."""
END_SD_MM = 2.5
"""How unsure the end of a stretch is along its contour, where nothing in the picture marks it."""
SD_SHARE_AT_CONTACT = 0.125
"""The share of a gap's SD that is left at contact, where the two tissues have one edge."""
CLEARLY_OPEN_SDS = 2.0
"""A gap of this many of its SDs keeps the whole SD."""
VARIANCE_SHARE_IN_STRETCH = 1 / 3
"""How much a vertex inside the stretch adds to the place's variance, beside one outside."""

_AIR_ON_LEFT = 1.0
_AIR_ON_RIGHT = -1.0
_TINY = 1e-9
"""Keeps a divisor from being zero."""


class Constriction(NamedTuple):
    """Per frame, in millimetres. All are NaN where the picture does not show both sides."""

    degree: Array
    """The narrowest gap. Overlap counts as contact, which is 0."""
    degree_sd: Array
    x: Array
    """With `y`: the middle of the constriction, on the target."""
    y: Array
    place_sd: Array


def constriction(
    frames: FixedFrames, mover: Array, target: Array, *, mover_is_upper: bool = False
) -> Constriction:
    """Between two stretches of points, which are given by their indices.

    In the anatomical frame, the upper contour and the rear wall have the air on their left, and
    the lower contour on its right. `target` is part of the upper contour or the rear wall.
    """
    mover_air = _AIR_ON_LEFT if mover_is_upper else _AIR_ON_RIGHT
    return Constriction(*_constrictions(*frames.only(mover), *frames.only(target), mover_air))


def with_added_sd(sd: Array, added_sd: Array | float) -> Array:
    """The SD of the sum of two independent errors. Exact contours, whose SD is 0, stay exact."""
    return np.hypot(sd, np.where(sd > 0, added_sd, 0))


@kernel
def _constrictions(
    movers: Array,
    mover_sd: Array,
    mover_quality: Array,
    targets: Array,
    target_sd: Array,
    target_quality: Array,
    mover_air: float,
) -> Array:
    """The fields of `Constriction`, as (5, frames)."""
    found = np.full((5, len(movers)), np.nan)
    # Between polylines, the shortest distance starts at a vertex of one or the other. So each
    # vertex is paired with its closest place on the other curve. The target's come first.
    n_target = targets.shape[1]
    pairs = np.empty((4, n_target + movers.shape[1]))
    gaps, mover_places, target_places, weights = pairs[0], pairs[1], pairs[2], pairs[3]
    target_gaps, mover_gaps = gaps[:n_target], gaps[n_target:]
    for frame in range(len(movers)):
        mover, target = movers[frame], targets[frame]
        if np.isnan(mover.sum() + target.sum()):
            continue
        for k in range(n_target):
            gaps[k], mover_places[k] = _gap(target, k, _AIR_ON_LEFT, mover, mover_air)
            target_places[k] = k
        for k in range(len(mover)):
            pair = n_target + k
            gaps[pair], target_places[pair] = _gap(mover, k, mover_air, target, _AIR_ON_LEFT)
            mover_places[pair] = k
        if not _is_seen(target_quality[frame], target_gaps):
            continue
        if not _is_seen(mover_quality[frame], mover_gaps):
            continue

        narrowest = gaps.argmin()
        gap = gaps[narrowest]
        _weigh_stretch(weights, gaps, target_places, n_target, narrowest)
        on_mover, on_target = _dot(weights, mover_places), _dot(weights, target_places)
        x, y = value_at(target[:, 0], on_target), value_at(target[:, 1], on_target)
        ahead = _ahead_of_target(mover, target, weights[n_target:], target_places[n_target:])
        sd = math.hypot(value_at(mover_sd[frame], on_mover), value_at(target_sd[frame], on_target))
        slant = _slant_at_ends(mover, mover_places[narrowest], target, target_places[narrowest])

        found[0, frame] = 0.0 if _curves_cross(mover, target, target_gaps) else gap
        found[1, frame] = _degree_sd(gap, sd, slant)
        found[2, frame] = x + ahead * (target[0, 0] - target[1, 0])
        found[3, frame] = y + ahead * (target[0, 1] - target[1, 1])
        found[4, frame] = _place_sd(target, target_gaps - gap, weights, sd, x, y)
    return found


@kernel
def _gap(curve: Array, k: int, air: float, other: Array, other_air: float) -> tuple[float, float]:
    """The distance from vertex k to the other curve, and the closest place on that.

    The distance is 0 if each lies on the tissue's side of the other.
    """
    x, y = curve[k, 0], curve[k, 1]
    distance, place = closest_place((x, y), other, 0, len(other))
    if distance < DEEPEST_OVERLAP_MM and 0 < place < len(other) - 1:
        dx, dy = value_at(other[:, 0], place) - x, value_at(other[:, 1], place) - y
        other_is_inside = air * _leftwards(curve, k, dx, dy) < 0
        if other_is_inside and other_air * _leftwards(other, place, -dx, -dy) < 0:
            return 0.0, place
    return distance, place


@kernel
def _leftwards(curve: Array, place: float, dx: float, dy: float) -> float:
    """Positive if (dx, dy) points to the left of the curve at this place."""
    before, after = max(math.ceil(place) - 1, 0), min(math.floor(place) + 1, len(curve) - 1)
    step_x, step_y = curve[after, 0] - curve[before, 0], curve[after, 1] - curve[before, 1]
    return float(step_x * dy - step_y * dx)


@kernel
def _curves_cross(a: Array, b: Array, gaps: Array) -> bool:
    """`gaps` are from b's vertices to a. They rule out most of b's segments, as too far away."""
    for j in range(len(b) - 1):
        start, end = (b[j, 0], b[j, 1]), (b[j + 1, 0], b[j + 1, 1])
        length_squared = (end[0] - start[0]) ** 2 + (end[1] - start[1]) ** 2
        if (gaps[j] + gaps[j + 1]) ** 2 > length_squared + _TINY:
            continue
        for i in range(len(a) - 1):
            if segments_cross((a[i, 0], a[i, 1]), (a[i + 1, 0], a[i + 1, 1]), start, end):
                return True
    return False


@kernel
def _is_seen(quality: Array, gaps: Array) -> bool:
    """Whether the points at and around the narrowest place are confident, on the whole."""
    if quality.min() >= CONFIDENT:
        return True
    weights = np.exp(-0.5 * ((gaps - gaps.min()) / RIVAL_MM) ** 2)
    return bool((weights * quality).sum() >= CONFIDENT * weights.sum())


@kernel
def _weigh_stretch(
    weights: Array, gaps: Array, target_places: Array, n_target: int, narrowest: int
) -> None:
    """Fill in weights that sum to 1, for the pairs in the unbroken stretch around the narrowest."""
    widest = gaps[narrowest] + STRETCH_MM
    before = math.ceil(target_places[narrowest]) - 1
    after = math.floor(target_places[narrowest]) + 1
    while before >= 0 and gaps[before] < widest:
        before -= 1
    while after < n_target and gaps[after] < widest:
        after += 1
    for k in range(len(gaps)):
        weights[k] = max(widest - gaps[k], 0.0) if before < target_places[k] < after else 0.0
    weights /= weights.sum()


@kernel
def _ahead_of_target(mover: Array, target: Array, weights: Array, target_places: Array) -> float:
    """How far the mover's weighted points lie before the target's start, in its first segments.

    Without this, every tongue tip at the teeth would get the place of the target's first point.
    """
    step_x, step_y = target[1, 0] - target[0, 0], target[1, 1] - target[0, 1]
    total = 0.0
    for k in range(len(mover)):
        if target_places[k] == 0:
            ahead = (target[0, 0] - mover[k, 0]) * step_x + (target[0, 1] - mover[k, 1]) * step_y
            total += weights[k] * ahead
    return float(total / (step_x**2 + step_y**2 + _TINY**2))


@kernel
def _slant_at_ends(mover: Array, on_mover: float, target: Array, on_target: float) -> float:
    """How much the gap between these places changes as the curves' ends slide along them."""
    dx = value_at(mover[:, 0], on_mover) - value_at(target[:, 0], on_target)
    dy = value_at(mover[:, 1], on_mover) - value_at(target[:, 1], on_target)
    return math.hypot(_end_cosine(mover, on_mover, dx, dy), _end_cosine(target, on_target, dx, dy))


@kernel
def _end_cosine(curve: Array, place: float, dx: float, dy: float) -> float:
    """Of the angle between (dx, dy) and the curve, if the place is one of its ends; else 0."""
    if 0 < place < len(curve) - 1:
        return 0.0
    end = 0 if place == 0 else len(curve) - 2
    step_x, step_y = curve[end + 1, 0] - curve[end, 0], curve[end + 1, 1] - curve[end, 1]
    lengths = math.hypot(dx, dy) * math.hypot(step_x, step_y)
    return float(abs(step_x * dx + step_y * dy) / (lengths + _TINY))


@kernel
def _degree_sd(gap: float, contours_sd: float, slant: float) -> float:
    """From the SD of the two contours there, and `_slant_at_ends`. Exact contours give 0."""
    sd = contours_sd
    if gap > 0 and contours_sd > 0:
        sd = math.hypot(contours_sd, END_SD_MM * slant)
    openness = min(gap / (CLEARLY_OPEN_SDS * sd + _TINY), 1)
    return sd * (SD_SHARE_AT_CONTACT + (1 - SD_SHARE_AT_CONTACT) * openness)


@kernel
def _place_sd(target: Array, excess: Array, weights: Array, sd: float, x: float, y: float) -> float:
    """The SD of the place (x, y), from the `excess` of the gap at each vertex of the target.

    Any vertex within the noise of the narrowest could be the true place. One in the stretch counts
    for less, since noise only moves the stretch's ends.
    """
    if sd == 0:
        return 0.0
    total_chance, squares = 1.0, 0.0  # The place itself has the chance 1.
    for k in range(len(target)):
        chance = math.exp(-0.5 * (excess[k] / (sd + _TINY)) ** 2)
        share = VARIANCE_SHARE_IN_STRETCH if weights[k] > 0 else 1.0
        total_chance += chance
        squares += chance * share * ((target[k, 0] - x) ** 2 + (target[k, 1] - y) ** 2)
    return math.sqrt(squares / total_chance)


@kernel
def _dot(weights: Array, values: Array) -> float:
    """`weights @ values`, without the cost of calling BLAS."""
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * values[k]
    return total
