"""Moves the network's contours to where a user draws them: for their speaker, style or contours.

Each of the user's points starts from the network's nearest point. One regression moves it by the
shape around it. Others then move it along its normal, by the image's profile there. So one labelled
frame gives an offset, and thousands give a tracker of their own.

Lengths are in patch pixels. The constants were chosen on the USC-TIMIT training speakers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from uvula.data.layout import Layout, runs
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, nearest, points_at
from uvula.tracking.ridge import MIN_FRAMES_FOR_GAINS, Ridge, fit_ridge

PROFILE_SAMPLES = np.arange(-3, 4)
"""Where a profile samples the image, in steps along the normal."""
PROFILE_POINTS = np.array([-2, 0, 2])
"""The points, counted along the contour, whose profiles move a point."""
PROFILE_STEPS_PX = (0.9,)
"""One for each stage, when the user's points are the network's own."""
NEW_PROFILE_STEPS_PX = (1.6, 1.1, 0.8)
"""The same for new contours, which start further from their place."""
CONTEXT_POINTS = 12
"""How many of the network's points make up the shape around a point."""
SLIDE_SHARE = 0.15
"""How far a point follows its label along the contour, where the label's place is only a guess."""
OFFSET_PRIOR_FRAMES = 0.8
"""Labels are noisy, so an offset is averaged as if this many more frames had shown none."""
ERROR_PRIOR_FRAMES = 8
"""A few labels say little about their error, so this many more count as the network expects."""
CLIP_VARIANCE = 0.35
"""Of a detour that only one clip's labels make, beside that of one that all clips make."""
FRAME_VARIANCE = 1.0
"""The same for a detour in only one frame."""
MAX_SHRINK_PX = 0.6
"""No more than this is taken off a detour, so a large correction is followed."""
MEAN_ERROR_PER_SD = np.sqrt(2 / np.pi)
"""Of a normal distribution."""


class LabelledFrames(NamedTuple):
    """What a tuning learns from."""

    patches: Array
    traced: Array
    """(frames, points, 2): the contours of the tracker that is to be tuned"""
    sd: Array
    """(frames, points): its SDs"""
    labels: Array
    """(frames, the new layout's points, 2); NaN where a contour was not drawn"""
    drawn: Array
    """(frames, the new layout's points): False also where the tracker filled a contour in"""


@dataclass(frozen=True)
class Stage:
    step: float
    """Between the samples of a profile."""
    ridge: Ridge


@dataclass(frozen=True)
class Tuning:
    layout: Layout
    context: Array
    """(points, CONTEXT_POINTS): the network's points around each point, the nearest first"""
    start: Ridge
    stages: tuple[Stage, ...]
    error_ratios: Array
    """(points,): the error on left-out labels, over what the network expects"""

    @property
    def sources(self) -> Array:
        """The network's point that each point starts from."""
        return self.context[:, 0]

    def __call__(self, patches: Array, traced: Array) -> Array:
        """From the shapes that were `traced` in these patches to the user's."""
        shapes: Array = traced[:, self.sources] + self.start(_shape_around(traced, self.context))
        for stage in self.stages:
            profiles, normals = _profiles(patches, shapes, self.layout, stage.step)
            shapes += normals * stage.ridge(profiles)
        return shapes


def fit_tuning(frames: LabelledFrames, layout: Layout, sources: Array | None) -> Tuning:
    """`sources` are the network's points that the layout's stand for; None for new contours."""
    patches, traced, sd, labels, drawn = frames
    context = _context_points(frames, sources)
    shapes = traced[:, context[:, 0]]
    steps_px: tuple[float, ...]
    if sources is None:
        targets, prior_frames, steps_px = labels, 0.0, NEW_PROFILE_STEPS_PX
    else:
        targets = _closest((1 - SLIDE_SHARE) * shapes + SLIDE_SHARE * labels, labels, layout)
        prior_frames, steps_px = OFFSET_PRIOR_FRAMES, PROFILE_STEPS_PX
    if len(labels) < MIN_FRAMES_FOR_GAINS:
        steps_px = ()

    def where_drawn(values: Array) -> Array:
        return np.where(drawn[..., None], values, np.nan)

    # Each stage learns from left-out predictions, as those are what new frames will give it.
    around, errors = _shape_around(traced, context), where_drawn(targets - shapes)
    start, moves = fit_ridge(around, errors, layout, prior_frames=prior_frames)
    shapes, stages = shapes + moves, []
    for step_px in steps_px:
        profiles, normals = _profiles(patches, shapes, layout, step_px)
        errors = where_drawn(_offsets_to(labels, shapes, normals, layout)[..., None])
        ridge, moves = fit_ridge(profiles, errors, layout, prior_frames=OFFSET_PRIOR_FRAMES)
        shapes = shapes + normals * moves
        stages.append(Stage(step_px, ridge))
    distances = np.linalg.norm(where_drawn(_closest(shapes, labels, layout) - shapes), axis=2)
    error_ratios = _error_ratios(distances, sd[:, context[:, 0]])
    return Tuning(layout, context, start, tuple(stages), error_ratios)


def with_detours_shrunk(
    frames: LabelledFrames, layout: Layout, sources: Array, n_clips: int
) -> LabelledFrames:
    """With labels that keep only the share of each detour that other clips would repeat.

    A labeller's usual distance from an articulator carries over to other clips. A detour is a
    further distance at one place. It carries over only in part: more, the more labels show it.
    """
    traced, labels, drawn = frames.traced[:, sources], frames.labels.copy(), frames.drawn
    normals = point_normals(traced, layout)
    offsets = np.where(drawn, _offsets_to(labels, traced, normals, layout), 0)
    detours = offsets.sum(0) / drawn.sum(0).clip(1)
    for _, points in runs(layout.articulators):
        detours[points] -= np.median(detours[points])
    noise = CLIP_VARIANCE / n_clips + FRAME_VARIANCE / len(labels)
    removed = (detours * noise / (1 + noise)).clip(-MAX_SHRINK_PX, MAX_SHRINK_PX)
    # A label's points are spaced in their own way, so each moves as the nearest traced place does.
    for points in layout.slices.values():
        for frame in np.flatnonzero(drawn[:, points].any(1)):
            curve = traced[frame, points]
            places = nearest(labels[frame, points], curve)[1]
            for axis, moves in enumerate(removed[points] * normals[frame, points].T):
                labels[frame, points, axis] -= np.interp(places, arc_length(curve), moves)
    return frames._replace(labels=labels)


def point_normals(shapes: Array, layout: Layout) -> Array:
    """Unit normals (frames, points, 2) of each contour."""
    before, after = layout.neighbours().T
    along = shapes[:, after] - shapes[:, before]
    lengths = np.linalg.norm(along, axis=2, keepdims=True) + 1e-6
    return np.asarray(along[..., ::-1] * [1, -1] / lengths)


def _context_points(frames: LabelledFrames, sources: Array | None) -> Array:
    """Every second one of the network's nearest points, since neighbours move much alike."""
    mean = frames.traced.mean(0)
    places = np.nanmean(frames.labels, axis=0) if sources is None else mean[sources]
    distances = np.linalg.norm(places[:, None] - mean, axis=2)
    context: Array = distances.argsort(1, kind="stable")[:, : 2 * CONTEXT_POINTS : 2]
    if sources is not None:
        context[:, 0] = sources
    return context


def _error_ratios(distances: Array, sd: Array) -> Array:
    ratios = distances / (MEAN_ERROR_PER_SD * sd)
    total, count = np.nansum(ratios, 0), np.isfinite(ratios).sum(0)
    mean_ratios = (total + ERROR_PRIOR_FRAMES) / (count + ERROR_PRIOR_FRAMES)
    # A label that agrees with the network may be a copy of it, so it never lowers an SD.
    return np.asarray(mean_ratios.clip(1), np.float32)


def _shape_around(shapes: Array, context: Array) -> Array:
    return shapes[:, context].reshape(len(shapes), len(context), -1)


def _profiles(images: Array, shapes: Array, layout: Layout, step: float) -> tuple[Array, Array]:
    """Each point's and its neighbours' profiles (frames, points, samples), and the normals."""
    normals = point_normals(shapes, layout)
    places = shapes[:, :, None] + normals[:, :, None] * step * PROFILE_SAMPLES[:, None]
    profiles = np.array(
        [
            cv2.remap(image, place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for image, place in zip(images, places.astype(np.float32), strict=True)
        ]
    )
    neighbours = [
        (np.arange(own.start, own.stop)[:, None] + PROFILE_POINTS).clip(own.start, own.stop - 1)
        for own in layout.slices.values()
    ]
    return profiles[:, np.concatenate(neighbours)].reshape(*shapes.shape[:2], -1), normals


def _offsets_to(labels: Array, shapes: Array, normals: Array, layout: Layout) -> Array:
    """(frames, points): how far each point's label lies along its normal."""
    return np.asarray(((_closest(shapes, labels, layout) - shapes) * normals).sum(2))


def _closest(shapes: Array, labels: Array, layout: Layout) -> Array:
    """For each point, the closest place on its label."""
    closest = np.full(shapes.shape, np.nan)
    for points in layout.slices.values():
        for frame in np.flatnonzero(np.isfinite(labels[:, points.start, 0])):
            curve = labels[frame, points]
            closest[frame, points] = points_at(curve, nearest(shapes[frame, points], curve)[1])
    return closest
