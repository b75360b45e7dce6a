"""Tissues that meet may touch, and never cross each other or themselves.

The constants here were chosen by hand.
"""

import math

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array
from uvula.shape.polylines import closest_place, segments_cross

MAX_PUSHES = 8
"""Attempts to part two contours where they overlap."""
MAX_RETREATS = 60
"""Further attempts, which draw them back towards their usual places."""
RETREAT_SHARE = 0.1
"""Of the way back, in each of those attempts."""
MIN_YIELDING = 0.3
"""Keeps a push small where both sides are nearly bone."""
CARRY_REACHES = 2.5
"""A point is no longer carried along at this many times the `reach`."""
LANES = 32
"""Segments that are tested at once. `x` and `y` have this many spare places at their ends."""
CLEARANCE = 0.005
"""Left at a contact, as a share of the spacing of points, so that rounding cannot cross them."""
MAX_DEPTH = 3.0
"""In the same unit. A point deeper than this is behind a thin structure, not inside it."""


def air_side(shapes: Array, points: slice, curve: slice) -> int:
    """On which side of `curve` the nearer `points` usually lie: the side of the air."""
    heights = []
    for shape in shapes[:: max(1, len(shapes) // 4)]:
        places = [
            _height_above(shape, i, curve.start, curve.stop)
            for i in range(points.start, points.stop)
        ]
        heights += [height for segment, _, _, _, height in places if segment >= 0]
    return 1 if np.sign(heights).sum() >= 0 else -1


@kernel
def keep_apart(shapes: Array, contours: Array, pairs: Array, mobility: Array, rest: Array) -> None:
    """Takes the loops out of each of the `contours`, and parts each of the `pairs`.

    A contour is its first point and its stop. A pair holds two, each with the side of the air too.
    A point moves in step with its `mobility`: 0 for bone. In the shape `rest`, nothing crosses.
    """
    x, y = np.zeros(len(rest) + LANES, np.float32), np.zeros(len(rest) + LANES, np.float32)
    for shape in shapes:
        for attempt in range(MAX_PUSHES + MAX_RETREATS):
            for point in range(len(shape)):
                x[point], y[point] = shape[point, 0], shape[point, 1]
            crossed = False
            for pair in range(len(pairs)):
                for own in range(2):
                    start, stop = pairs[pair, own, 0], pairs[pair, own, 1]
                    other = pairs[pair, 1 - own]
                    first, last = _overlap(x, y, start, stop, other[0], other[1])
                    if first == last:
                        break
                    crossed = True
                    if attempt < MAX_PUSHES:
                        _push_out(shape, first, last, other, mobility)
                    else:
                        _retreat(shape, first, last, rest, mobility)
            if not crossed:
                for contour in range(len(contours)):
                    crossed |= _untangle(
                        shape, x, y, contours[contour, 0], contours[contour, 1], mobility
                    )
            if not crossed:
                break


@kernel
def _untangle(shape: Array, x: Array, y: Array, start: int, stop: int, mobility: Array) -> bool:
    """Where the sides of a fold have passed each other, turns the loop over. True if it did."""
    for a in range(start, stop - 3):
        if _crossings(x, y, a, a + 2, stop):
            b = a + 2
            while b < stop - 2 and not _crossings(x, y, a, b, b + 2):
                b += 1
            if mobility[a + 1 : b + 1].min() > 0:
                shape[a + 1 : b + 1] = shape[b:a:-1].copy()
            else:  # Bone stays, so the soft end of the loop is drawn back along its curve.
                for point, towards in ((a + 1, a), (a, max(a - 1, start)), (b, b + 1)):
                    shape[point] += 0.5 * mobility[point] * (shape[towards] - shape[point])
            return True
    return False


@kernel
def _crossings(x: Array, y: Array, a: int, begin: int, end: int) -> int:
    """How often the segment that starts at point `a` crosses a stretch of curve."""
    start, stop = (x[a], y[a]), (x[a + 1], y[a + 1])
    count, one = np.int32(0), np.uintp(1)
    for first in range(begin, end - 1, LANES):
        left = np.int32(end - 1 - first)
        for lane in range(LANES):  # A fixed count and no branches, so that it runs on vectors.
            b = np.uintp(first) + np.uintp(lane)
            crosses = segments_cross(start, stop, (x[b], y[b]), (x[b + one], y[b + one]))
            count = np.int32(count + (crosses & (np.int32(lane) < left)))
    return int(count)


@kernel
def _overlap(x: Array, y: Array, start: int, stop: int, begin: int, end: int) -> tuple[int, int]:
    """The range of one contour's points that spans its crossings of another; empty if none."""
    first, last, total = stop, start, 0
    for a in range(start, stop - 1):
        count = _crossings(x, y, a, begin, end)
        if count:
            first, last, total = min(first, a), a + 2, total + count
    if total % 2:  # It went in and did not come out, so one of its ends is inside.
        return (start, last) if first - start < stop - last else (first, stop)
    return (first, last) if total else (start, start)


@kernel
def _push_out(shape: Array, first: int, last: int, curve: Array, mobility: Array) -> None:
    """Moves points that lie under the curve, and the curve there, until they meet."""
    start, stop, side = curve
    for point in range(first, last):
        segment, along, x, y, height = _height_above(shape, point, start, stop)
        if segment < 0:
            continue
        spacing = np.hypot(
            shape[segment + 1, 0] - shape[segment, 0], shape[segment + 1, 1] - shape[segment, 1]
        )
        if -MAX_DEPTH * spacing < side * height < CLEARANCE * spacing:
            before, after = mobility[segment] * (1 - along), mobility[segment + 1] * along
            yielding = mobility[point] + before * (1 - along) + after * along
            push = (2 * side * CLEARANCE * spacing - height) / max(yielding, MIN_YIELDING)
            for index, share in (
                (point, np.float64(mobility[point])),
                (segment, -before),
                (segment + 1, -after),
            ):
                shape[index, 0] += share * push * x
                shape[index, 1] += share * push * y


@kernel
def _retreat(shape: Array, first: int, last: int, rest: Array, mobility: Array) -> None:
    """Draws points towards `rest`: pushing cannot free a thin velum that the tongue has covered."""
    anchor = mobility.argmin()
    for point in range(first, last):
        for axis in range(2):
            home = rest[point, axis] - rest[anchor, axis] + shape[anchor, axis]
            shape[point, axis] += RETREAT_SHARE * mobility[point] * (home - shape[point, axis])


@kernel
def _height_above(
    shape: Array, point: int, start: int, stop: int
) -> tuple[int, float, float, float, float]:
    """Where a point of the shape lies beside the curve `shape[start:stop]`.

    Returns the closest segment (-1 past an end), the share of the way along it, the x and y of the
    unit normal there, and the point's signed distance along that normal.
    """
    x, y = shape[point, 0], shape[point, 1]
    closest, _ = _closest_vertex(shape, point, start, stop)
    # For speed, only the two segments that meet at the closest vertex are searched.
    distance, place = closest_place((x, y), shape, max(closest - 1, start), min(closest + 2, stop))
    segment = max(math.ceil(place) - 1, start)
    along = place - segment
    away_x = x - shape[segment, 0] - along * (shape[segment + 1, 0] - shape[segment, 0])
    away_y = y - shape[segment, 1] - along * (shape[segment + 1, 1] - shape[segment, 1])
    # At a corner, only the normals of both segments together tell the sides apart.
    normal_x = normal_y = 0.0
    for k in range(segment, min(math.floor(place) + 1, stop - 1)):
        step_x, step_y = shape[k + 1, 0] - shape[k, 0], shape[k + 1, 1] - shape[k, 1]
        length = np.sqrt(step_x**2 + step_y**2) + 1e-12
        normal_x, normal_y = normal_x + step_y / length, normal_y - step_x / length
    height = distance if normal_x * away_x + normal_y * away_y >= 0 else -distance
    if distance > 1e-4:
        normal_x, normal_y = away_x / height, away_y / height
    is_past_an_end = place == start or place == stop - 1
    return -1 if is_past_an_end else segment, along, normal_x, normal_y, height


@kernel
def carry_along(shapes: Array, start: int, moves: Array, points: Array, reach: float) -> None:
    """Moves a stretch of curve, and the `points` close to it as well, so that narrow gaps stay."""
    for frame in range(len(shapes)):
        shape, move = shapes[frame], moves[frame]
        for point in points:
            if _closest_vertex(shape, point, start, start + len(move))[1] > (3 * reach) ** 2:
                continue
            segment, along, _, _, height = _height_above(shape, point, start, start + len(move))
            if segment >= 0:
                share = max(1 - (height / (CARRY_REACHES * reach)) ** 2, 0) ** 2
                before, after = move[segment - start], move[segment - start + 1]
                for axis in range(2):
                    shape[point, axis] += share * (
                        before[axis] + along * (after[axis] - before[axis])
                    )
        for point in range(len(move)):
            for axis in range(2):
                shape[start + point, axis] += move[point, axis]


@kernel
def _closest_vertex(shape: Array, point: int, start: int, stop: int) -> tuple[int, float]:
    """The vertex in a range that is closest to a point, and its squared distance."""
    x, y = shape[point, 0], shape[point, 1]
    closest, least = start, np.float32(np.inf)
    for vertex in range(start, stop):
        distance = (shape[vertex, 0] - x) ** 2 + (shape[vertex, 1] - y) ** 2
        if distance < least:
            closest, least = vertex, distance
    return closest, float(least)
