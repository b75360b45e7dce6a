"""Step 2: even spacing along a cubic spline, between anatomical anchors."""

import numpy as np

from uvula.compiled import kernel
from uvula.data.layout import Layout, runs
from uvula.shape.arrays import Array


def stretches_of(layout: Layout) -> Array:
    """(articulators, 4): the points at its two anchors, and at the two ends of its contour."""
    stretches = []
    for contour in layout.slices.values():
        first, last = contour.start, contour.stop - 1
        for _, points in runs(layout.articulators[contour]):
            stretches.append((first + points.start, min(first + points.stop, last), first, last))
    return np.array(stretches)


@kernel
def mean_spacing(shape: Array, stretches: Array) -> Array:
    """Equation 14's d, per articulator, for the link after each point; -1 where there is none."""
    spacing = np.full(len(shape), -1.0)
    for start, end, _, _ in stretches:
        total = 0.0
        for point in range(start, end):
            total += _link_length(shape, point)
        spacing[start:end] = total / max(end - start, 1)
    return spacing


@kernel
def respace(shape: Array, stretches: Array) -> Array:
    """Slide points along the Catmull-Rom spline through them, until each stretch is even."""
    even = shape.copy()
    spacing = mean_spacing(shape, stretches)
    for start, end, first, last in stretches:
        link, passed = start, 0.0
        for point in range(start + 1, end):
            wanted = (point - start) * spacing[start]
            while link < end - 1 and passed + _link_length(shape, link) < wanted:
                passed += _link_length(shape, link)
                link += 1
            t = (wanted - passed) / (_link_length(shape, link) + 1e-12)
            for axis in range(2):
                b, c = shape[link, axis], shape[link + 1, axis]
                # The spline runs from b to c. Past the end of a contour, it goes straight on.
                a = shape[link - 1, axis] if link > first else 2 * b - c
                d = shape[link + 2, axis] if link + 1 < last else 2 * c - b
                cubic = 2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)
                even[point, axis] = b + t * (c - a + t * cubic) / 2
    return even


@kernel
def _link_length(shape: Array, point: int) -> float:
    dx, dy = shape[point + 1, 0] - shape[point, 0], shape[point + 1, 1] - shape[point, 1]
    return float(np.sqrt(dx * dx + dy * dy))
