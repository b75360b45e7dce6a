"""Puts labels with any number of points into one layout, so that a point means one place."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from uvula.data.labels import Contour, Labels
from uvula.data.layout import VOCAL_TRACT, Layout, runs
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, points_at

Parts = dict[str, tuple[str, ...]]
"""The articulators of each contour, in order."""


def layout_for(labels: Sequence[Labels]) -> Layout:
    """The shipped layout if the labels use its names; else one with points in step with length."""
    frames = [contours for file in labels for contours in file.frames.values()]
    if not frames:
        raise UvulaError(f"{labels[0].name if labels else 'The input'} has no labelled frames.")
    usual = _usual_parts(frames)
    if usual == _parts(VOCAL_TRACT):
        return VOCAL_TRACT
    lengths = defaultdict(list)
    for contours in frames:
        for name, contour in contours.items():
            if _names(contour.articulators) == usual.get(name):
                lengths[name].append(np.diff(_anchors(contour)))
    typical = {name: np.median(lengths[name], axis=0) for name in usual}
    spacing = sum(length.sum() for length in typical.values()) / len(VOCAL_TRACT)
    counts = {}
    for name, parts in usual.items():
        wanted = np.clip(np.round(typical[name] / max(spacing, 1e-9)), 3, 60).astype(int)
        counts[name] = dict(zip(parts, wanted.tolist(), strict=True))
    return Layout.from_counts(counts)


def shapes_from(labels: Labels, layout: Layout, *, whole: bool = True) -> tuple[Array, Array]:
    """Frame numbers and shapes (frames, points, 2), evenly spaced between anatomical anchors.

    Frames that lack one of the layout's contours are left out; unless `whole` is off, which keeps
    them with NaN in its place.
    """
    shapes = np.full((len(labels.frames), len(layout), 2), np.nan)
    for name, points in layout.slices.items():
        parts = runs(layout.articulators[points])
        for shape, contours in zip(shapes, labels.frames.values(), strict=True):
            if name in contours and len(contours[name].points) > 1:
                shape[points] = _between_anchors(contours[name], parts)
    found = np.isfinite(shapes[..., 0])
    keep = found.all(1) if whole else found.any(1)
    if not keep.any():
        names = {name for contours in labels.frames.values() for name in contours}
        raise UvulaError(
            f"{labels.name} has no frame with the contours {', '.join(layout.slices)} and their "
            f"articulators; it has {', '.join(sorted(names)) or 'no contours'}."
        )
    return np.array(list(labels.frames))[keep], shapes[keep]


def _between_anchors(contour: Contour, parts: list[tuple[str, slice]]) -> Array | float:
    starts = [points.start for _, points in parts] + [parts[-1][1].stop - 1]
    if len(parts) == 1:
        anchors = arc_length(contour.points)[[0, -1]]
    elif _names(contour.articulators) == tuple(name for name, _ in parts):
        anchors = _anchors(contour)
    else:
        return np.nan
    return points_at(contour.points, np.interp(np.arange(starts[-1] + 1), starts, anchors))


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
    seen: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for contours in frames:
        for name, contour in contours.items():
            seen[name][_names(contour.articulators)] += 1
    most = max(counter.total() for counter in seen.values())
    return {name: c.most_common(1)[0][0] for name, c in seen.items() if 2 * c.total() >= most}
