"""Where one contour has entered another's tissue, moves both back until they only touch."""

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

ROUNDS = 8
CLEARANCE = 0.01
"""Left at a contact, as a share of the spacing of points, so that rounding cannot cross them."""
DEPTH = 3.0
"""In the same unit. A point deeper than this is behind a thin structure, not inside it."""


def side_of(shapes: Array, points: slice, curve: slice) -> int:
    """On which side of `curve` the nearer `points` usually lie: the side of the air."""
    heights = []
    for shape in shapes[:: max(1, len(shapes) // 4)]:
        feet = [_foot(shape, i, curve.start, curve.stop) for i in range(points.start, points.stop)]
        heights += [height for segment, _, _, _, height in feet if segment >= 0]
    return 1 if np.sign(heights).sum() >= 0 else -1


@kernel
def keep_apart(shapes: Array, pairs: Array, give: Array) -> None:
    """Each row of `pairs` is a range of points, the range of a curve, and the curve's airy side.

    A point moves in step with its `give`: 0 for bone.
    """
    watch = np.empty((len(pairs), shapes.shape[1]), np.bool_)
    for shape in shapes:
        watch[:] = True
        for _ in range(ROUNDS):
            moved = False
            for pair in range(len(pairs)):
                first, last, start, stop, side = pairs[pair]
                steps = shape[start + 1 : stop] - shape[start : stop - 1]
                spacing = np.sqrt((steps**2).sum() / len(steps))
                for point in range(first, last):
                    if not watch[pair, point]:
                        continue
                    segment, along, x, y, height = _foot(shape, point, start, stop)
                    watch[pair, point] = side * height < spacing
                    if segment < 0 or not -DEPTH * spacing < side * height < CLEARANCE * spacing:
                        continue
                    before, after = give[segment] * (1 - along), give[segment + 1] * along
                    slack = give[point] + before * (1 - along) + after * along
                    push = (2 * side * CLEARANCE * spacing - height) / max(slack, 0.3)
                    for index, share in (
                        (point, np.float64(give[point])),
                        (segment, -before),
                        (segment + 1, -after),
                    ):
                        shape[index, 0] += share * push * x
                        shape[index, 1] += share * push * y
                    moved = True
            if not moved:
                break


@kernel
def _foot(
    shape: Array, point: int, start: int, stop: int
) -> tuple[int, float, float, float, float]:
    """The closest place on the curve: its segment (-1 past an end), how far along that is, the
    unit normal there, and the point's signed height above it."""
    x, y = shape[point, 0], shape[point, 1]
    closest, least = start, np.float32(np.inf)
    for vertex in range(start, stop):
        distance = (shape[vertex, 0] - x) ** 2 + (shape[vertex, 1] - y) ** 2
        if distance < least:
            closest, least = vertex, distance
    best, best_along, normal_x, normal_y, away_x, away_y, nearest = (
        -1,
        0.0,
        0.0,
        0.0,
        0.0,
        0.0,
        np.inf,
    )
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
