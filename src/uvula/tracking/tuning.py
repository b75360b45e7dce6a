"""Carries the network's contours over to a user's labels: their speaker, style or own contours.

It is regression in the paper's terms. Each of the user's points starts from the network's nearest
point and is moved by the shape around it; then, a few times over, by the image's profile along its
normal. Every ridge is set by leaving labels out, so one frame gives an offset and thousands give
a tracker of their own.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from uvula.data.layout import Layout, runs
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, nearest, points_at

PROFILE = np.arange(-3, 4)
NEIGHBOURS = np.array([-2, 0, 2])
"""The points, counted along the contour, whose profiles each point sees."""
CONTEXT = 12
"""How many of the network's points each point sees."""
DOUBT = 0.8
"""Labels are noisy, so an offset is averaged as if this many more of them had shown none."""
CLIP_DOUBT = 0.45
"""Likewise for a detour, in clips. Set on pairs of clips of the training speakers."""
LARGEST_HABIT = 0.6
"""In patch pixels. No more than this is taken off a detour, so a plain correction is followed."""
FEW = 4
"""Fewer labels than this give an offset alone."""
MEAN_ERROR_PER_SD = np.sqrt(2 / np.pi)
"""Of a normal distribution."""
PRIOR_LABELS = 8
"""A few labels say little about their own error, so this many more count as foreseen."""
RIDGES = 10.0 ** np.arange(-3, 3.1, 0.5)
"""To try, for each label."""
LEAST_RIDGE = 10.0
"""Frames of one clip share their faults, so leaving one out favours a fit that fails on others."""


@dataclass(frozen=True)
class Ridge:
    """One small linear map per point."""

    gains: Array
    """(points, features, outputs)"""
    offsets: Array
    """(points, outputs)"""

    def __call__(self, features: Array) -> Array:
        """From (frames, points, features) to (frames, points, outputs)."""
        moves: Array = (features.swapaxes(0, 1) @ self.gains).swapaxes(0, 1) + self.offsets
        return moves


@dataclass(frozen=True)
class Stage:
    step: float
    """Between the samples of a profile, in patch pixels."""
    ridge: Ridge


@dataclass(frozen=True)
class Tuning:
    layout: Layout
    context: Array
    """(points, CONTEXT): the network's points that each point sees, the nearest first"""
    start: Ridge
    stages: tuple[Stage, ...]
    error_ratios: Array
    """(points,): the error on left-out labels, over what the network expects"""

    @property
    def sources(self) -> Array:
        """The network's point that each point starts from."""
        return self.context[:, 0]

    def __call__(self, patches: Array, seen: Array) -> Array:
        """From the shapes `seen` in these patches to the user's."""
        shapes: Array = seen[:, self.sources] + self.start(_around(seen, self.context))
        for stage in self.stages:
            profiles, normals = _profiles(patches, shapes, self.layout, stage.step)
            shapes += normals * stage.ridge(profiles)
        return shapes


def fit_tuning(
    patches: Array,
    seen: Array,
    sd: Array,
    labels: Array,
    drawn: Array,
    layout: Layout,
    sources: Array | None,
) -> Tuning:
    """From labels (frames, points, 2) in patch pixels, NaN where a contour was not drawn.

    Only the points that are `drawn` teach anything. `seen` and `sd` are the network's. `sources`
    are its points that the layout's stand for, or None if the layout is the user's own.
    """
    same_points = sources is not None
    guide = seen.mean(0)[sources] if same_points else np.nanmean(labels, axis=0)
    distances = np.linalg.norm(guide[:, None] - seen.mean(0), axis=2)
    context = distances.argsort(1, kind="stable")[:, : 2 * CONTEXT : 2]
    if sources is not None:
        context[:, 0] = sources
    shapes = seen[:, context[:, 0]]
    # Where a point lies along a label is only a guess, so the network's own guess counts too.
    targets = _closest(0.6 * shapes + 0.4 * labels, labels, layout) if same_points else labels
    counted = np.where(drawn, 1, np.nan)[..., None]
    start, moves = _fit_ridge(
        _around(seen, context),
        counted * (targets - shapes),
        layout,
        doubt=DOUBT if same_points else 0,
    )
    shapes, stages = shapes + moves, []
    steps = (0.9,) if same_points else (1.6, 1.1, 0.8)
    for step in steps if len(labels) >= FEW else ():
        profiles, normals = _profiles(patches, shapes, layout, step)
        misses = ((_closest(shapes, labels, layout) - shapes) * normals).sum(2, keepdims=True)
        ridge, moves = _fit_ridge(profiles, counted * misses, layout, doubt=DOUBT)
        shapes = shapes + normals * moves
        stages.append(Stage(step, ridge))
    misses = np.linalg.norm(counted * (_closest(shapes, labels, layout) - shapes), axis=2)
    ratios = misses / (MEAN_ERROR_PER_SD * sd[:, context[:, 0]])
    ratios = (np.nansum(ratios, 0) + PRIOR_LABELS) / (np.isfinite(ratios).sum(0) + PRIOR_LABELS)
    # A label that agrees with the network may be a copy of it, so it never lowers an SD.
    return Tuning(layout, context, start, tuple(stages), ratios.clip(1).astype(np.float32))


def without_clip_habits(
    labels: Array, drawn: Array, seen: Array, layout: Layout, n_clips: int
) -> Array:
    """The labels, less the share of their steady detours that other clips would not repeat.

    How far a labeller keeps from an articulator carries over to other clips. A detour at one place
    does so only in part, the more surely the more clips show it.
    """
    normals = point_normals(seen, layout)
    misses = np.where(drawn, ((_closest(seen, labels, layout) - seen) * normals).sum(2), 0)
    steady = misses.sum(0) / drawn.sum(0).clip(1)
    for _, points in runs(layout.articulators):
        steady[points] -= np.median(steady[points])
    habits = (steady * CLIP_DOUBT / (n_clips + CLIP_DOUBT)).clip(-LARGEST_HABIT, LARGEST_HABIT)
    # A label's points slide along it, so each takes the habit of the network's nearest point.
    kept = labels.copy()
    for points in layout.slices.values():
        for frame in np.flatnonzero(drawn[:, points].any(1)):
            curve = seen[frame, points]
            feet = nearest(labels[frame, points], curve)[1]
            for axis, moves in enumerate(habits[points] * normals[frame, points].T):
                kept[frame, points, axis] -= np.interp(feet, arc_length(curve), moves)
    return kept


def _fit_ridge(
    features: Array, targets: Array, layout: Layout, *, doubt: float
) -> tuple[Ridge, Array]:
    """The ridge whose left-out error is least on each articulator, and its left-out predictions."""
    _, n_points, n_features = features.shape
    gains = np.zeros((n_points, n_features, targets.shape[2]), np.float32)
    offsets, left_out = np.zeros_like(gains[:, 0]), np.zeros(targets.shape, np.float32)
    for _, points in runs(layout.articulators):
        drawn = np.isfinite(targets[:, points]).all((1, 2))
        count = int(drawn.sum())
        if not count:
            continue
        x, y = (array[drawn, points].swapaxes(0, 1).astype(float) for array in (features, targets))
        x_mean, y_mean = x.mean(1, keepdims=True), y.mean(1, keepdims=True)
        left, singular, right = np.linalg.svd(x - x_mean, full_matrices=False)
        along = left.swapaxes(1, 2) @ (y - y_mean)
        best = np.inf
        left_out[drawn, points] = y.swapaxes(0, 1)
        for ridge in (RIDGES * count).clip(LEAST_RIDGE) if count >= FEW else [np.inf]:
            kept = (singular**2 / (singular**2 + ridge))[..., None]
            misses = (y - y_mean - left @ (kept * along)) / (1 - left**2 @ kept - 1 / max(count, 2))
            if (loss := np.abs(misses).mean()) < best:
                best, left_out[drawn, points] = loss, (y - misses).swapaxes(0, 1)
                shrunk = (singular / (singular**2 + ridge))[..., None]
                gains[points] = right.swapaxes(1, 2) @ (shrunk * along)
        offsets[points] = (y_mean * count / (count + doubt) - x_mean @ gains[points])[:, 0]
    return Ridge(gains, offsets), left_out


def _around(shapes: Array, context: Array) -> Array:
    return shapes[:, context].reshape(len(shapes), len(context), -1)


def point_normals(shapes: Array, layout: Layout) -> Array:
    """Unit normals (frames, points, 2) of each contour."""
    before, after = layout.neighbours().T
    along = shapes[:, after] - shapes[:, before]
    return np.asarray(
        along[..., ::-1] * [1, -1] / (np.linalg.norm(along, axis=2, keepdims=True) + 1e-6)
    )


def _profiles(images: Array, shapes: Array, layout: Layout, step: float) -> tuple[Array, Array]:
    """Each point's and its neighbours' profiles (frames, points, samples), and the normals."""
    contours = layout.slices.values()
    normals = point_normals(shapes, layout)
    places = (shapes[:, :, None] + normals[:, :, None] * step * PROFILE[:, None]).astype(np.float32)
    profiles = np.array(
        [
            cv2.remap(image, place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for image, place in zip(images, places, strict=True)
        ]
    )
    seen = [
        (np.arange(c.start, c.stop)[:, None] + NEIGHBOURS).clip(c.start, c.stop - 1)
        for c in contours
    ]
    return profiles[:, np.concatenate(seen)].reshape(*shapes.shape[:2], -1), normals


def _closest(shapes: Array, labels: Array, layout: Layout) -> Array:
    """For each point, the closest place on its label."""
    closest = np.full(shapes.shape, np.nan)
    for points in layout.slices.values():
        for frame in np.flatnonzero(np.isfinite(labels[:, points.start, 0])):
            curve = labels[frame, points]
            closest[frame, points] = points_at(curve, nearest(shapes[frame, points], curve)[1])
    return closest
