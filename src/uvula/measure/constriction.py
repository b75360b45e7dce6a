"""The shortest distance between two open curves, where it is, and how sure that is."""

import math

import numpy as np

from uvula.compiled import kernel
from uvula.data.tracks import CONFIDENT
from uvula.measure.speaker import Block
from uvula.shape.arrays import Array
from uvula.shape.polylines import closest_place, segments_cross, value_at

STRETCH_MM = 1.0
"""A constriction reaches as far as its gap is within this of the narrowest."""
SD_AT_CONTACT = 0.125
"""The share of a gap's SD that is left at contact, where the two tissues have one edge."""
END_SD_MM = 2.5
"""How unsure the end of a stretch is along its contour, where nothing in the picture marks it."""
DEEPEST_MM = 10.0
"""Tissues overlap by less. From further off, a curve's two sides are easily mixed up."""
RIVAL_MM = 4.0
"""A place whose gap seems this much wider could still be the narrowest, if it is not seen."""


def constriction(
    block: Block, mover: Array, target: Array, *, mover_is_upper: bool = False
) -> Array:
    """Degree, its SD, the place's x and y, and its SD (5, frames), between two stretches of points.

    Shapes are in the anatomical frame, where `target`, which is part of the upper contour or the
    rear wall, has air on its left. The place is the middle of the constriction, on the target.
    Overlap is contact. All are NaN where the picture does not show both sides.
    """
    movers, targets = (
        Block(*(whole.take(at, axis=1) for whole in block)) for at in (mover, target)
    )
    air = 1.0 if mover_is_upper else -1.0
    return _constrictions(*movers, *targets, air)


@kernel
def _constrictions(
    movers: Array,
    mover_sd: Array,
    mover_quality: Array,
    targets: Array,
    target_sd: Array,
    target_quality: Array,
    air: float,
) -> Array:
    found = np.full((5, len(movers)), np.nan)
    count = targets.shape[1]
    pairs = np.empty((4, count + movers.shape[1]))
    gaps, mover_places, target_places, weights = pairs[0], pairs[1], pairs[2], pairs[3]
    for frame in range(len(movers)):
        mover, target = movers[frame], targets[frame]
        if np.isnan(mover.sum() + target.sum()):
            continue
        # Between polylines the shortest distance starts at a vertex of one or the other.
        for k in range(count):
            gaps[k], mover_places[k] = _gap(target, k, 1.0, mover, air)
            target_places[k] = k
        for k in range(len(mover)):
            gaps[count + k], target_places[count + k] = _gap(mover, k, air, target, 1.0)
            mover_places[count + k] = k
        if not (
            _is_seen(target_quality[frame], gaps[:count])
            and _is_seen(mover_quality[frame], gaps[count:])
        ):
            continue
        best = gaps.argmin()
        _weigh_stretch(weights, gaps, target_places, count, best)
        on_mover, on_target = _dot(weights, mover_places), _dot(weights, target_places)
        x, y = value_at(target[:, 0], on_target), value_at(target[:, 1], on_target)

        least, here, there = gaps[best], mover_places[best], target_places[best]
        dx = value_at(mover[:, 0], here) - value_at(target[:, 0], there)
        dy = value_at(mover[:, 1], here) - value_at(target[:, 1], there)
        sd = math.hypot(value_at(mover_sd[frame], on_mover), value_at(target_sd[frame], on_target))
        slant = math.hypot(_slant(mover, here, dx, dy), _slant(target, there, dx, dy))
        gap_sd = math.hypot(sd, END_SD_MM * slant * (least > 0) * (sd > 0))
        found[0, frame] = 0.0 if _cross(mover, target, gaps[:count]) else least
        apart = min(least / (2 * gap_sd + 1e-9), 1)
        found[1, frame] = gap_sd * (SD_AT_CONTACT + (1 - SD_AT_CONTACT) * apart)
        beyond = _before_start(mover, target, weights[count:], target_places[count:])
        found[2, frame] = x + beyond * (target[0, 0] - target[1, 0])
        found[3, frame] = y + beyond * (target[0, 1] - target[1, 1])
        found[4, frame] = _place_sd(target, gaps[:count] - least, weights, sd, x, y)
    return found


@kernel
def _weigh_stretch(weights: Array, gaps: Array, places: Array, count: int, best: int) -> None:
    """Weights that sum to 1, for the pairs in the unbroken stretch around the narrowest.

    `places` are on the target, whose own `count` vertices come first.
    """
    widest = gaps[best] + STRETCH_MM
    first, last = math.ceil(places[best]) - 1, math.floor(places[best]) + 1
    while first >= 0 and gaps[first] < widest:
        first -= 1
    while last < count and gaps[last] < widest:
        last += 1
    for k in range(len(gaps)):
        weights[k] = max(widest - gaps[k], 0.0) * (first < places[k] < last)
    weights /= weights.sum()


@kernel
def _before_start(mover: Array, target: Array, weights: Array, feet: Array) -> float:
    """How far the mover's weighted points lie in front of the target, in its first segments.

    Without this, every tip at the teeth would get the place of the target's first point.
    """
    run, rise = target[1, 0] - target[0, 0], target[1, 1] - target[0, 1]
    total = 0.0
    for k in range(len(mover)):
        if feet[k] == 0:
            along = (target[0, 0] - mover[k, 0]) * run + (target[0, 1] - mover[k, 1]) * rise
            total += weights[k] * along
    return float(total / (run**2 + rise**2 + 1e-18))


@kernel
def _slant(curve: Array, place: float, dx: float, dy: float) -> float:
    """How much a gap in the direction (dx, dy) changes as the curve's end slides; 0 elsewhere."""
    if 0 < place < len(curve) - 1:
        return 0.0
    end = 0 if place == 0 else len(curve) - 2
    run, rise = curve[end + 1, 0] - curve[end, 0], curve[end + 1, 1] - curve[end, 1]
    return float(abs(run * dx + rise * dy) / (math.hypot(dx, dy) * math.hypot(run, rise) + 1e-9))


@kernel
def _place_sd(target: Array, excess: Array, weights: Array, sd: float, x: float, y: float) -> float:
    """The SD of the place (x, y), from how much wider the gap is at each vertex of the target.

    Any vertex within the noise of the narrowest could be the true place. One in the stretch counts
    for less, since noise only moves the stretch's ends.
    """
    total, spread = 1.0, 0.0
    for k in range(len(target)):
        chance = math.exp(-0.5 * (excess[k] / (sd + 1e-9)) ** 2)
        squared = (target[k, 0] - x) ** 2 + (target[k, 1] - y) ** 2
        total += chance
        spread += chance * squared * (1 / 3 if weights[k] > 0 else 1.0)
    return math.sqrt(spread / total) * (sd > 0)


@kernel
def _dot(weights: Array, values: Array) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * values[k]
    return total


@kernel
def _is_seen(quality: Array, gaps: Array) -> bool:
    """Whether the points at and around the narrowest place are confident, on the whole."""
    if quality.min() >= CONFIDENT:
        return True
    weights = np.exp(-0.5 * ((gaps - gaps.min()) / RIVAL_MM) ** 2)
    return bool((weights * quality).sum() >= CONFIDENT * weights.sum())


@kernel
def _gap(curve: Array, k: int, air: float, other: Array, other_air: float) -> tuple[float, float]:
    """From vertex k to the other curve, 0 if each is in the other's tissue; and the foot."""
    x, y = curve[k, 0], curve[k, 1]
    distance, foot = closest_place((x, y), other, 0, len(other))
    if distance < DEEPEST_MM and 0 < foot < len(other) - 1:
        dx, dy = value_at(other[:, 0], foot) - x, value_at(other[:, 1], foot) - y
        if air * _left(curve, k, dx, dy) < 0 and other_air * _left(other, foot, -dx, -dy) < 0:
            return 0.0, foot
    return distance, foot


@kernel
def _left(curve: Array, place: float, dx: float, dy: float) -> float:
    """Positive if (dx, dy) points to the left of the curve at this fractional index."""
    before, after = max(math.ceil(place) - 1, 0), min(math.floor(place) + 1, len(curve) - 1)
    run, rise = curve[after, 0] - curve[before, 0], curve[after, 1] - curve[before, 1]
    return float(run * dy - rise * dx)


@kernel
def _cross(a: Array, b: Array, gaps: Array) -> bool:
    """`gaps` are from b's vertices to a. Most segments are too short to reach across theirs."""
    for j in range(len(b) - 1):
        run, rise = b[j + 1, 0] - b[j, 0], b[j + 1, 1] - b[j, 1]
        if (gaps[j] + gaps[j + 1]) ** 2 > run**2 + rise**2 + 1e-9:
            continue
        start, end = (b[j, 0], b[j, 1]), (b[j + 1, 0], b[j + 1, 1])
        for i in range(len(a) - 1):
            if segments_cross((a[i, 0], a[i, 1]), (a[i + 1, 0], a[i + 1, 1]), start, end):
                return True
    return False
