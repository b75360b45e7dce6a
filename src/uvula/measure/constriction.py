"""The shortest distance between two open curves, where it is, and how sure that is."""

import math

import numpy as np

from uvula.compiled import kernel
from uvula.data.tracks import CONFIDENT
from uvula.measure.speaker import Block
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length

TIE_MM = 0.02
SD_AT_CONTACT = math.sqrt(0.5 - 0.5 / math.pi)
"""The SD of max(0, x), for a standard normal x."""
ARC_ERROR = 0.025
"""The SD of a distance along the wall, as a share of it: every bend adds its own error."""
RIVAL_MM = 4.0
"""A place whose gap seems this much wider could still be the narrowest, if it is not seen."""


def constriction(
    block: Block, mover: Array, target: Array, wall: Array, *, mover_is_upper: bool
) -> Array:
    """Degree, its SD, location and its SD (4, frames) between two stretches of points.

    Shapes are in the palate's frame, where `target`, which is part of the upper contour or the rear
    wall, has air on its left. Location is arc length along the curve `wall`. Overlap is contact.
    All four are NaN where the picture does not show both sides.
    """
    movers, targets = (
        Block(*(whole.take(at, axis=1) for whole in block)) for at in (mover, target)
    )
    air = 1.0 if mover_is_upper else -1.0
    return _constrictions(*movers, *targets, air, wall, arc_length(wall))


@kernel
def _constrictions(
    movers: Array,
    mover_sd: Array,
    mover_quality: Array,
    targets: Array,
    target_sd: Array,
    target_quality: Array,
    air: float,
    wall: Array,
    wall_arc: Array,
) -> Array:
    found = np.full((4, len(movers)), np.nan)
    count = targets.shape[1]
    pairs = np.empty((3, count + movers.shape[1]))
    gaps, mover_places, target_places = pairs[0], pairs[1], pairs[2]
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
        least = gaps.min()
        if not (
            _is_seen(target_quality[frame], gaps[:count])
            and _is_seen(mover_quality[frame], gaps[count:])
        ):
            continue
        # Where several places tie, as all along a contact, the constriction is at their middle.
        ties = np.maximum(least + TIE_MM - gaps, 0)
        on_mover, on_target = (ties * mover_places).sum(), (ties * target_places).sum()
        on_mover, on_target = on_mover / ties.sum(), on_target / ties.sum()
        sd = math.hypot(_at(mover_sd[frame], on_mover), _at(target_sd[frame], on_target))
        x, y = _at(target[:, 0], on_target), _at(target[:, 1], on_target)

        # Any vertex whose gap is within the noise of the least could be the true place.
        total, spread = 1.0, 0.0
        for k in range(len(target)):
            weight = math.exp(-0.5 * ((gaps[k] - least) / (sd + 1e-9)) ** 2)
            total += weight
            spread += weight * ((target[k, 0] - x) ** 2 + (target[k, 1] - y) ** 2)
        found[0, frame] = 0.0 if _cross(mover, target, gaps[:count]) else least
        # A gap cannot be negative, which cuts off the errors on one side of a closure.
        found[1, frame] = sd * min(SD_AT_CONTACT + (1 - SD_AT_CONTACT) * least / (2 * sd + 1e-9), 1)
        found[2, frame] = _at(wall_arc, _nearest(x, y, wall)[1])
        found[3, frame] = math.sqrt(spread / total + (ARC_ERROR * found[2, frame]) ** 2 * (sd > 0))
    return found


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
    distance, foot = _nearest(x, y, other)
    if 0 < foot < len(other) - 1:
        dx, dy = _at(other[:, 0], foot) - x, _at(other[:, 1], foot) - y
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
def _nearest(x: float, y: float, curve: Array) -> tuple[float, float]:
    """The distance to the curve, and the fractional index of the closest place."""
    least, foot = np.inf, 0.0
    for k in range(len(curve) - 1):
        run, rise = curve[k + 1, 0] - curve[k, 0], curve[k + 1, 1] - curve[k, 1]
        dx, dy = x - curve[k, 0], y - curve[k, 1]
        share = min(max((dx * run + dy * rise) / (run**2 + rise**2 + 1e-18), 0.0), 1.0)
        squared = (dx - share * run) ** 2 + (dy - share * rise) ** 2
        if squared < least:
            least, foot = squared, k + share
    return math.sqrt(least), foot


@kernel
def _cross(a: Array, b: Array, gaps: Array) -> bool:
    """`gaps` are from b's vertices to a. Most segments are too short to reach across theirs."""
    for j in range(len(b) - 1):
        run, rise = b[j + 1, 0] - b[j, 0], b[j + 1, 1] - b[j, 1]
        if (gaps[j] + gaps[j + 1]) ** 2 > run**2 + rise**2 + 1e-9:
            continue
        for i in range(len(a) - 1):
            if _straddles(a, i, b, j) and _straddles(b, j, a, i):
                return True
    return False


@kernel
def _straddles(a: Array, i: int, b: Array, j: int) -> bool:
    """Whether segment j of b has an end on either side of segment i of a."""
    run, rise = a[i + 1, 0] - a[i, 0], a[i + 1, 1] - a[i, 1]
    start = run * (b[j, 1] - a[i, 1]) - rise * (b[j, 0] - a[i, 0])
    end = run * (b[j + 1, 1] - a[i, 1]) - rise * (b[j + 1, 0] - a[i, 0])
    return bool(start * end < 0)


@kernel
def _at(values: Array, place: float) -> float:
    k = min(int(place), len(values) - 2)
    return float(values[k] + (place - k) * (values[k + 1] - values[k]))
