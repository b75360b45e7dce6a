"""Runs the tracer on every frame of a stretch, with a view that stays on the head."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.finder import centred, find_tract
from uvula.tracking.footage import spread
from uvula.tracking.prediction import Network, Prediction
from uvula.tracking.view import View, as_images

BLOCK = 512
"""Frames that are traced at once."""
SAMPLE = 32
"""Frames on whose mean a view is centred."""
STRAYED = 2.0
"""How far a head may lie from its place, as an RMS in patch pixels, before the view follows."""
SEARCHES = 3
"""How many searches may fail among the frames of a block in which no tract was seen."""
ALIKE = 0.8
"""Frames that correlate this well show the same thing, so one search serves them all."""
THUMBNAIL = 16
"""About how many pixels across are compared for that."""


class Sighting(NamedTuple):
    """Frames that show a tract in one view."""

    numbers: Array
    images: Array
    view: View
    seen: Prediction


def sightings(frames: Array, finder: Network, tracer: Network) -> Iterator[Sighting]:
    """Each frame that shows a tract, once. The others are passed over."""
    view = None
    for first in range(0, len(frames), BLOCK):
        images = frames[first : first + BLOCK]
        waiting, searched, failures = np.arange(len(images)), np.zeros(len(images), bool), 0
        while len(waiting):
            if view is not None:
                lost = []
                for found in _follow(images, waiting, view, tracer):
                    if isinstance(found, Sighting):
                        yield found._replace(numbers=first + found.numbers)
                        view = found.view if 2 * len(found.numbers) > len(waiting) else view
                    else:
                        lost.append(found)
                waiting = np.sort(np.concatenate(lost))
            new_view = None
            while new_view is None and failures < SEARCHES and not searched[waiting].all():
                alike = _largest_group(images, waiting[~searched[waiting]])
                searched[alike] = True
                new_view = find_tract(images[alike[0]], finder, tracer)
                failures += new_view is None or len(alike) == 1
            if new_view is None:
                break
            is_first = view is None
            sample = spread(np.arange(first, len(frames)) if is_first else first + waiting, SAMPLE)
            view = _centred_on(frames[sample], new_view, tracer)


def _follow(
    images: Array, waiting: Array, view: View, tracer: Network
) -> Iterator[Sighting | Array]:
    """Sightings in this view or near it, and the numbers of the frames that show no tract there."""
    moved = False
    while len(waiting):
        own = _rows(images, waiting)
        seen = tracer(own, [view])
        shown = seen.log_odds > 0
        near = _distances(seen.shapes, tracer.standard, tracer) < STRAYED
        near[0] |= moved  # The view was centred on this frame, so it can come no nearer.
        if len(kept := np.flatnonzero(shown & near)):
            rows = slice(None) if len(kept) == len(waiting) else kept
            yield Sighting(waiting[rows], own[rows], view, seen.rows(rows))
        yield waiting[~shown]
        waiting, shapes = waiting[shown & ~near], seen.shapes[shown & ~near]
        if len(waiting):
            together = _distances(shapes, shapes[0], tracer) < STRAYED / 2
            view, moved = centred(view, tracer, shapes[together].mean(0)), True


def _distances(shapes: Array, shape: Array, tracer: Network) -> Array:
    """How far each head lies from one head, by its shift and by its turn and size."""
    heads = np.ascontiguousarray(shapes[:, tracer.anchors], np.float32).view(np.complex64)[..., 0]
    head = (shape[tracer.anchors] @ [1, 1j]).astype(np.complex64)
    arms = head - head.mean()
    misses = heads - head
    turned = np.abs(misses @ arms.conj()) / np.linalg.norm(arms) / np.sqrt(len(arms))
    return np.asarray(np.hypot(np.abs(misses.mean(1)), turned))


def _centred_on(images: Array, view: View, tracer: Network) -> View:
    """The view centred on those images that show a head in about its place."""
    for _ in range(2):
        seen = tracer(images, [view])
        near = (seen.log_odds > 0) & (
            _distances(seen.shapes, tracer.standard, tracer) < 2 * STRAYED
        )
        if near.any():
            view = centred(view, tracer, seen.shapes[near].mean(0))
    return view


def _largest_group(images: Array, numbers: Array) -> Array:
    """The frame that the most others look like, and then those others."""
    step = max(1, min(images.shape[1:]) // THUMBNAIL)
    small = as_images(images[numbers, step // 2 :: step, step // 2 :: step])
    small = np.sqrt(small.reshape(len(numbers), -1), dtype=np.float32)
    small -= small.mean(1, keepdims=True)
    small /= np.linalg.norm(small, axis=1, keepdims=True) + np.float32(1e-9)
    candidates = spread(np.arange(len(numbers)), SAMPLE)
    likeness = small[candidates] @ small.T
    best = np.where(likeness > ALIKE, likeness, 0).sum(1).argmax()
    others = (likeness[best] > ALIKE) & (numbers != numbers[candidates[best]])
    return np.append(numbers[candidates[best]], numbers[others])


def _rows(images: Array, numbers: Array) -> Array:
    return images if len(numbers) == len(images) else images[numbers]
