"""Runs the tracer on every frame of a chunk, with a view that stays on the head.

Nearly all frames share one view. Frames in which the head has moved get another, and frames in
which it is lost go back to the finder. The constants here were chosen by hand.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.poses import as_complex
from uvula.tracking.chunks import even_sample
from uvula.tracking.finder import centred, find_tract
from uvula.tracking.prediction import Network, Prediction
from uvula.tracking.view import View, as_images

FRAMES_AT_ONCE = 512
SAMPLE_FRAMES = 32
"""A view is centred on the mean of this many frames."""
MAX_HEAD_MOVE_PX = 2.0
"""In patch pixels, as an RMS. If the head moves further, the view follows it."""
MAX_FAILED_SEARCHES = 3
"""Among `FRAMES_AT_ONCE` frames. This bounds the time spent on a video with no tract."""
MIN_CORRELATION = 0.8
"""Frames that correlate this well show the same thing, so one search serves them all."""
THUMBNAIL_PX = 16
"""About how many pixels across are compared for that correlation."""


class Detection(NamedTuple):
    """Frames that show a tract in one view."""

    numbers: Array
    images: Array
    view: View
    prediction: Prediction

    def only(self, kept: Array) -> Detection:
        if kept.all():
            return self
        prediction = self.prediction.rows(kept)
        return Detection(self.numbers[kept], self.images[kept], self.view, prediction)


def detect_tracts(frames: Array, finder: Network, tracer: Network) -> Iterator[Detection]:
    """Each frame that shows a tract, once. The others are left out."""
    view = None
    for first in range(0, len(frames), FRAMES_AT_ONCE):
        numbers = np.arange(first, min(first + FRAMES_AT_ONCE, len(frames)))
        found: list[Detection] = []
        if view is not None:
            found = _trace_near(frames, numbers, view, tracer)
        unsearched, failures = _not_found(numbers, found), 0
        while len(unsearched) and failures < MAX_FAILED_SEARCHES:
            similar = _largest_similar_group(frames, unsearched)
            new_view, newly_found = find_tract(frames[similar[0]], finder, tracer), []
            if new_view is not None:
                lost = _not_found(numbers, found)
                # The first view is for the whole chunk, and a later one for the lost frames.
                served = np.arange(first, len(frames)) if view is None and not found else lost
                new_view = _centred_on(frames[even_sample(served, SAMPLE_FRAMES)], new_view, tracer)
                newly_found = _trace_near(frames, lost, new_view, tracer)
            if not newly_found:
                failures += 1
            found += newly_found
            unsearched = np.setdiff1d(_not_found(unsearched, newly_found), similar)
        if found:
            view = max(found, key=lambda detection: len(detection.numbers)).view
        yield from found


def _trace_near(frames: Array, numbers: Array, view: View, tracer: Network) -> list[Detection]:
    """Those of the frames that show a tract in this view, or near it."""
    traced = _trace(frames, numbers, view, tracer)
    shapes, has_tract = traced.prediction.shapes, traced.prediction.log_odds > 0
    is_near = _head_distances(shapes, tracer.standard, tracer) < MAX_HEAD_MOVE_PX
    found, moved = [traced.only(has_tract & is_near)], np.flatnonzero(has_tract & ~is_near)
    while len(moved):
        together = _head_distances(shapes[moved], shapes[moved[0]], tracer) < MAX_HEAD_MOVE_PX / 2
        together[0] = True
        group, moved = moved[together], moved[~together]
        new_view = centred(view, tracer, shapes[group].mean(0))
        new_view = _centred_on(frames[even_sample(numbers[group], SAMPLE_FRAMES)], new_view, tracer)
        again = _trace(frames, numbers[group], new_view, tracer)
        found.append(again.only(again.prediction.log_odds > 0))
    return [detection for detection in found if len(detection.numbers)]


def _trace(frames: Array, numbers: Array, view: View, tracer: Network) -> Detection:
    are_consecutive = numbers[-1] - numbers[0] == len(numbers) - 1  # Then a slice saves a copy.
    images = frames[numbers[0] : numbers[-1] + 1] if are_consecutive else frames[numbers]
    return Detection(numbers, images, view, tracer(images, [view]))


def _not_found(numbers: Array, found: list[Detection]) -> Array:
    for detection in found:
        numbers = np.setdiff1d(numbers, detection.numbers, assume_unique=True)
    return numbers


def _head_distances(shapes: Array, shape: Array, tracer: Network) -> Array:
    """How far each head lies from one head, by its shift and by its turn and size."""
    heads = as_complex(shapes[:, tracer.anchors])
    head = as_complex(shape[tracer.anchors]).astype(np.complex64)
    radii = head - head.mean()
    offsets = heads - head
    turned = np.abs(offsets @ radii.conj()) / np.linalg.norm(radii) / np.sqrt(len(radii))
    return np.asarray(np.hypot(np.abs(offsets.mean(1)), turned))


def _centred_on(images: Array, view: View, tracer: Network) -> View:
    """The view centred on those images that show a head in about its place."""
    for _ in range(2):
        prediction = tracer(images, [view])
        distances = _head_distances(prediction.shapes, tracer.standard, tracer)
        usable = (prediction.log_odds > 0) & (distances < 2 * MAX_HEAD_MOVE_PX)
        if usable.any():
            view = centred(view, tracer, prediction.shapes[usable].mean(0))
    return view


def _largest_similar_group(images: Array, numbers: Array) -> Array:
    """The frame that the most others look like, and then those others."""
    step = max(1, min(images.shape[1:]) // THUMBNAIL_PX)
    small = as_images(images[numbers, step // 2 :: step, step // 2 :: step])
    small = np.sqrt(small.reshape(len(numbers), -1), dtype=np.float32)
    small -= small.mean(1, keepdims=True)
    small /= np.linalg.norm(small, axis=1, keepdims=True) + np.float32(1e-9)
    candidates = even_sample(np.arange(len(numbers)), SAMPLE_FRAMES)
    correlations = small[candidates] @ small.T
    is_similar = correlations > MIN_CORRELATION
    best = np.where(is_similar, correlations, 0).sum(1).argmax()
    others = is_similar[best] & (numbers != numbers[candidates[best]])
    return np.append(numbers[candidates[best]], numbers[others])
