"""Puts labels with any number of points into one layout, so that a point means one place."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from uvula.data.labels import Contour, Labels
from uvula.data.layout import AIRWAY, VOCAL_TRACT, Layout, runs
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, between_anchors, nearest, points_at

Parts = dict[str, tuple[str, ...]]
"""The articulators of each contour, in order."""
MIN_POINTS = 3
MAX_POINTS = 60
"""On one articulator of a new layout."""


def layout_for(labels: Sequence[Labels]) -> Layout:
    """The shipped layout if the labels use its names; else one with points in step with length."""
    frames = [contours for file in labels for contours in file.frames.values()]
    if not frames:
        raise UvulaError(f"{labels[0].name if labels else 'The input'} has no labelled frames.")
    usual = _usual_parts(frames)
    if AIRWAY.slices.keys() <= usual.keys() and usual.items() <= _parts(VOCAL_TRACT).items():
        return VOCAL_TRACT.with_only(usual)
    lengths = defaultdict(list)
    for contours in frames:
        for name, contour in contours.items():
            if _names(contour.articulators) == usual.get(name):
                lengths[name].append(np.diff(_anchors(contour)))
    typical = {name: np.median(lengths[name], axis=0) for name in usual}
    spacing = sum(length.sum() for length in typical.values()) / len(VOCAL_TRACT)
    counts = {}
    for name, parts in usual.items():
        wanted = np.clip(
            np.round(typical[name] / max(spacing, 1e-9)), MIN_POINTS, MAX_POINTS
        ).astype(int)
        counts[name] = dict(zip(parts, wanted.tolist(), strict=True))
    return Layout.from_counts(counts)


def shapes_from(labels: Labels, layout: Layout) -> tuple[Array, Array]:
    """Frame numbers and shapes (frames, points, 2) of the frames that have every contour."""
    shapes = np.array([shape_from(contours, layout) for contours in labels.frames.values()])
    keep = np.array([np.isfinite(shape).all() for shape in shapes], bool)
    if not keep.any():
        names = {name for contours in labels.frames.values() for name in contours}
        raise UvulaError(
            f"{labels.name} has no frame with the contours {', '.join(layout.slices)} and their "
            f"articulators; it has {', '.join(sorted(names)) or 'no contours'}."
        )
    return np.array(list(labels.frames))[keep], shapes[keep]


def shape_from(contours: Mapping[str, Contour], layout: Layout) -> Array:
    """Points (points, 2) evenly spaced between anatomical anchors; NaN for a missing contour."""
    shape = np.full((len(layout), 2), np.nan)
    for name, points in layout.slices.items():
        if name in contours and len(contours[name].points) > 1:
            shape[points] = _in_layout(contours[name], runs(layout.articulators[points]))
    return shape


def with_even_steps(shape: Array, layout: Layout) -> Array:
    """The same contours (points, 2), with even steps between their anatomical anchors."""
    even = []
    for points in layout.slices.values():
        curve = shape[points]
        anchors = [own.start for _, own in runs(layout.articulators[points])] + [len(curve) - 1]
        even.append(between_anchors(curve, arc_length(curve)[anchors], anchors))
    return np.concatenate(even)


def laid_over(contours: Mapping[str, Contour], layout: Layout, tracked: Array) -> Array:
    """Like `shape_from`, but a `tracked` shape places the points where anchors are missing.

    So a curve may be drawn in either direction, only in part, or for one articulator. The rest of
    its contour stays as it was tracked.
    """
    shape = shape_from(contours, layout)
    for name, points in layout.slices.items():
        if np.isfinite(shape[points]).all():
            drawn_chord, chord = (s[points][-1] - s[points][0] for s in (shape, tracked))
            if np.vdot(drawn_chord, chord) < 0:
                shape[points] = shape[points][::-1]
            continue
        curves = _curves_on(name, layout, contours)
        if curves:
            shape[points] = tracked[points]
        for part, curve in curves:
            rows = np.arange(points.start, points.stop) if part == name else layout.indices(part)
            places = nearest(tracked[rows], curve)[1]
            beside = (places > 0) & (places < arc_length(curve)[-1] - 1e-9)
            shape[rows[beside]] = points_at(curve, places[beside])
    return shape


def is_drawn(
    contours: Mapping[str, Contour], layout: Layout, shape: Array, tracked: Array
) -> Array:
    """(points,): the articulators of a `laid_over` shape that come from the labels."""
    articulators = np.array(layout.articulators)
    named = [part for contour in contours.values() for part in contour.articulators]
    moved = articulators[(shape != tracked).any(1)]
    return np.isin(articulators, [*named, *moved]) & np.isfinite(shape[:, 0])


def _curves_on(
    name: str, layout: Layout, contours: Mapping[str, Contour]
) -> list[tuple[str, Array]]:
    """The drawn curves that belong to this contour, each named after it or after an articulator."""
    wanted = (name, *layout.articulators[layout.slices[name]])
    curves = []
    for drawn_name, contour in contours.items():
        if drawn_name == name:
            curves.append((name, contour.points))
        else:
            curves += [(part, contour.points[own]) for part, own in runs(contour.articulators)]
    return [(part, curve) for part, curve in curves if part in wanted and len(curve) > 1]


def _in_layout(contour: Contour, parts: list[tuple[str, slice]]) -> Array | float:
    """The contour's points in these `parts` of a layout; NaN if it has other articulators."""
    starts = [points.start for _, points in parts] + [parts[-1][1].stop - 1]
    if len(parts) == 1:
        anchors = arc_length(contour.points)[[0, -1]]
    elif _names(contour.articulators) == tuple(name for name, _ in parts):
        anchors = _anchors(contour)
    else:
        return np.nan
    if (
        len(contour.points) == starts[-1] + 1
        and runs(contour.articulators) == parts
        and (len(parts) > 1 or contour.articulators[0] in VOCAL_TRACT.slices)
    ):
        return contour.points  # Corrected tracks are in the layout already.
    return between_anchors(contour.points, anchors, starts)


def _anchors(contour: Contour) -> Array:
    """The arc length at which each articulator starts, and at which the contour ends."""
    starts = [points.start for _, points in runs(contour.articulators)]
    return arc_length(contour.points)[[*starts, -1]]


def _names(articulators: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name, _ in runs(articulators))


def _parts(layout: Layout) -> Parts:
    return {name: _names(layout.articulators[points]) for name, points in layout.slices.items()}


def _usual_parts(frames: Sequence[Mapping[str, Contour]]) -> Parts:
    """The contours that at least half the frames have, each with its commonest articulators."""
    counts: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for contours in frames:
        for name, contour in contours.items():
            counts[name][_names(contour.articulators)] += 1
    most = max(counter.total() for counter in counts.values())
    return {name: c.most_common(1)[0][0] for name, c in counts.items() if 2 * c.total() >= most}
