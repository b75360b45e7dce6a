"""Tissues that meet: they touch where no air shows between them, and never cross."""

from typing import NamedTuple

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

PUSHES, RETREATS = 8, 60
CLEARANCE = 0.02
"""Left at a contact, as a share of the spacing of points, so that rounding cannot cross them."""
DEPTH = 3.0
"""In the same unit. A point deeper than this is behind a thin structure, not inside it."""
INSIDE, AIR_PER_DIP = 1.0, 6.5
"""In patch pixels: how deep a gap's sides are sampled, and the air per unit of darkness."""
SEAM_SLOPE = 1.9
"""How fast air grows in a gap that is wider than a seam."""


class Closure(NamedTuple):
    """How to tell that two tissues touch. Widths are in patch pixels."""

    dip: float
    """A gap holds no air if its middle is this bright, as a share of its sides."""
    seam: float
    """Nor does a gap this narrow, however dark."""
    widest: float
    """Wider gaps are left alone."""


def side_of(shapes: Array, points: slice, curve: slice) -> int:
    """On which side of `curve` the nearer `points` usually lie: the side of the air."""
    heights = []
    for shape in shapes[:: max(1, len(shapes) // 4)]:
        feet = [_foot(shape, i, curve.start, curve.stop) for i in range(points.start, points.stop)]
        heights += [height for segment, _, _, _, height in feet if segment >= 0]
    return 1 if np.sign(heights).sum() >= 0 else -1


@kernel
def keep_apart(shapes: Array, pairs: Array, give: Array, rest: Array) -> None:
    """Each row of `pairs` holds two contours, each as its first point, its stop and its airy side.

    A point moves in step with its `give`: 0 for bone. In the shape `rest`, nothing crosses.
    """
    x, y = np.empty(len(rest), np.float32), np.empty(len(rest), np.float32)
    for shape in shapes:
        for attempt in range(PUSHES + RETREATS):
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
                    if attempt < PUSHES:
                        _push_out(shape, first, last, other, give)
                    else:
                        _retreat(shape, first, last, rest, give)
            if not crossed:
                break


@kernel
def _overlap(x: Array, y: Array, start: int, stop: int, begin: int, end: int) -> tuple[int, int]:
    """The range of one contour's points that spans its crossings of another; empty if none."""
    first, last, total = stop, start, 0
    from_x, from_y = x[begin : end - 1], y[begin : end - 1]
    to_x, to_y = x[begin + 1 : end], y[begin + 1 : end]
    left, right = x[begin:end].min(), x[begin:end].max()
    top, bottom = y[begin:end].min(), y[begin:end].max()
    for a in range(start, stop - 1):
        if max(x[a], x[a + 1]) < left or min(x[a], x[a + 1]) > right:
            continue
        if max(y[a], y[a + 1]) < top or min(y[a], y[a + 1]) > bottom:
            continue
        step_x, step_y, count = x[a + 1] - x[a], y[a + 1] - y[a], 0
        for b in range(len(from_x)):  # No branches, so that it runs on vectors.
            off_x, off_y = from_x[b] - x[a], from_y[b] - y[a]
            other_x, other_y = to_x[b] - from_x[b], to_y[b] - from_y[b]
            turn = step_x * other_y - step_y * other_x
            one, two = off_x * step_y - off_y * step_x, off_x * other_y - off_y * other_x
            count += (one * (one - turn) < 0) & (two * (two - turn) < 0)
        if count:
            first, last, total = min(first, a), a + 2, total + count
    if total % 2:  # It went in and did not come out, so one of its ends is inside.
        return (start, last) if first - start < stop - last else (first, stop)
    return (first, last) if total else (start, start)


@kernel
def _push_out(shape: Array, first: int, last: int, curve: Array, give: Array) -> None:
    """Moves points that lie under the curve, and the curve there, until they meet."""
    start, stop, side = curve
    for point in range(first, last):
        segment, along, x, y, height = _foot(shape, point, start, stop)
        if segment < 0:
            continue
        spacing = np.hypot(
            shape[segment + 1, 0] - shape[segment, 0], shape[segment + 1, 1] - shape[segment, 1]
        )
        if -DEPTH * spacing < side * height < CLEARANCE * spacing:
            before, after = give[segment] * (1 - along), give[segment + 1] * along
            slack = give[point] + before * (1 - along) + after * along
            push = (2 * side * CLEARANCE * spacing - height) / max(slack, 0.3)
            for index, share in (
                (point, 1.0 * give[point]),
                (segment, -before),
                (segment + 1, -after),
            ):
                shape[index, 0] += share * push * x
                shape[index, 1] += share * push * y


@kernel
def _retreat(shape: Array, first: int, last: int, rest: Array, give: Array) -> None:
    """Draws points towards `rest`: pushing cannot free a thin velum that the tongue has covered."""
    anchor = give.argmin()
    for point in range(first, last):
        for axis in range(2):
            home = rest[point, axis] - rest[anchor, axis] + shape[anchor, axis]
            shape[point, axis] += 0.1 * give[point] * (home - shape[point, axis])


@kernel
def _foot(
    shape: Array, point: int, start: int, stop: int
) -> tuple[int, float, float, float, float]:
    """The closest place on the curve: its segment (-1 past an end), how far along that is, the
    unit normal there, and the point's signed height above it."""
    x, y = shape[point, 0], shape[point, 1]
    closest, _ = _closest(shape, point, start, stop)
    best, best_along, nearest = -1, 0.0, np.inf
    normal_x = normal_y = away_x = away_y = 0.0
    for segment in range(max(closest - 1, start), min(closest + 1, stop - 1)):
        step_x = shape[segment + 1, 0] - shape[segment, 0]
        step_y = shape[segment + 1, 1] - shape[segment, 1]
        length = np.sqrt(step_x**2 + step_y**2) + 1e-12
        off_x, off_y = x - shape[segment, 0], y - shape[segment, 1]
        along = min(max((off_x * step_x + off_y * step_y) / length**2, 0.0), 1.0)
        off_x, off_y = off_x - along * step_x, off_y - along * step_y
        squared = off_x**2 + off_y**2
        if best >= 0 and along == 0 and best_along == 1:
            # At a corner, only both normals together tell the sides apart.
            normal_x, normal_y = normal_x + step_y / length, normal_y - step_x / length
        elif squared < nearest:
            best, best_along, nearest, away_x, away_y = segment, along, squared, off_x, off_y
            normal_x, normal_y = step_y / length, -step_x / length
    if (best == start and best_along == 0) or (best == stop - 2 and best_along == 1):
        best = -1
    height = np.sqrt(nearest) * (1.0 if normal_x * away_x + normal_y * away_y >= 0 else -1.0)
    if abs(height) > 1e-4:
        normal_x, normal_y = away_x / height, away_y / height
    return best, best_along, normal_x, normal_y, height


@kernel
def close_gap(
    shape: Array, patch: Array, points: Array, curve: Array, give: Array, closure: Closure
) -> None:
    """Narrows the gap between two ranges of points to the air that the patch shows in it.

    Labellers leave about a pixel between tissues that touch, and the network learns that. But air
    darkens the middle of a gap.
    """
    moves, shares = np.zeros(shape.shape), np.zeros(len(shape))
    for point in points:
        segment, along, x, y, gap = _foot(shape, point, curve[0], curve[-1] + 1)
        x, y, gap = x * np.sign(gap), y * np.sign(gap), abs(gap)
        if segment < 0 or not 0 < gap < closure.widest:
            continue
        levels = [
            _brightness(patch, shape[point, 0] + x * step, shape[point, 1] + y * step, y, -x)
            for step in (INSIDE, -gap / 2, -gap - INSIDE)
        ]
        air = AIR_PER_DIP * (closure.dip - 2 * levels[1] / (levels[0] + levels[2] + 1e-9))
        air = min(air, SEAM_SLOPE * (gap - closure.seam))
        # A little overlap keeps it closed in the frames that are placed by likeness to this one.
        excess = min(1.0, 3 * (1 - gap / closure.widest)) * max(gap - max(air, -0.15), 0.0)
        step = excess / (give[point] + give[segment] * (1 - along) + give[segment + 1] * along)
        for index, share in ((point, -1.0), (segment, 1 - along), (segment + 1, along)):
            moves[index, 0] += share * give[index] * step * x
            moves[index, 1] += share * give[index] * step * y
            shares[index] += abs(share)
    for point in range(len(shape)):
        for axis in range(2):
            shape[point, axis] += moves[point, axis] / max(shares[point], 1.0)


@kernel
def carry_along(shapes: Array, start: int, moves: Array, points: Array, reach: float) -> None:
    """Moves a stretch of curve, and the `points` close to it as well, so that narrow gaps stay."""
    for frame in range(len(shapes)):
        shape, move = shapes[frame], moves[frame]
        for point in points:
            closest, least = _closest(shape, point, start, start + len(move))
            if least < 9 * reach**2:
                for axis in range(2):
                    shape[point, axis] += move[closest - start, axis] * np.exp(
                        -0.5 * least / reach**2
                    )
        for point in range(len(move)):
            for axis in range(2):
                shape[start + point, axis] += move[point, axis]


@kernel
def _closest(shape: Array, point: int, start: int, stop: int) -> tuple[int, float]:
    """The vertex in a range that is closest to a point, and its squared distance."""
    x, y = shape[point, 0], shape[point, 1]
    closest, least = start, np.float32(np.inf)
    for vertex in range(start, stop):
        distance = (shape[vertex, 0] - x) ** 2 + (shape[vertex, 1] - y) ** 2
        if distance < least:
            closest, least = vertex, distance
    return closest, float(least)


@kernel
def _brightness(patch: Array, x: float, y: float, along_x: float, along_y: float) -> float:
    """The mean of three samples along a line, for less noise than one."""
    total = 0.0
    for step in (-0.7, 0.0, 0.7):
        at_x = min(max(x + step * along_x, 0.0), len(patch) - 1.001)
        at_y = min(max(y + step * along_y, 0.0), len(patch) - 1.001)
        column, row = int(at_x), int(at_y)
        right, down = at_x - column, at_y - row
        top = patch[row, column] * (1 - right) + patch[row, column + 1] * right
        bottom = patch[row + 1, column] * (1 - right) + patch[row + 1, column + 1] * right
        total += top * (1 - down) + bottom * down
    return total / 3
