"""Runs the tracer on every frame of a stretch, with a view that stays on the head."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.poses import as_complex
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

    def only(self, kept: Array) -> "Sighting":
        if kept.all():
            return self
        return Sighting(self.numbers[kept], self.images[kept], self.view, self.seen.rows(kept))


def sightings(frames: Array, finder: Network, tracer: Network) -> Iterator[Sighting]:
    """Each frame that shows a tract, once. The others are passed over."""
    view = None
    for first in range(0, len(frames), BLOCK):
        waiting = np.arange(first, min(first + BLOCK, len(frames)))
        found: list[Sighting] = [] if view is None else _follow(frames, waiting, view, tracer)
        unsearched, failures = _without(waiting, found), 0
        while len(unsearched) and failures < SEARCHES:
            alike = _largest_group(frames, unsearched)
            new_view, more = find_tract(frames[alike[0]], finder, tracer), []
            if new_view is not None:
                lost = _without(waiting, found)
                # The first view is for the whole stretch, and a later one for these frames.
                among = np.arange(first, len(frames)) if view is None and not found else lost
                new_view = _centred_on(frames[spread(among, SAMPLE)], new_view, tracer)
                more = _follow(frames, lost, new_view, tracer)
            found, failures = found + more, failures + (not more)
            unsearched = np.setdiff1d(_without(unsearched, more), alike)
        if found:
            view = max(found, key=lambda sighting: len(sighting.numbers)).view
        yield from found


def _follow(frames: Array, numbers: Array, view: View, tracer: Network) -> list[Sighting]:
    """Those of the frames that show a tract in this view, or near it."""
    everything = _look(frames, numbers, view, tracer)
    shapes, shown = everything.seen.shapes, everything.seen.log_odds > 0
    near = _distances(shapes, tracer.standard, tracer) < STRAYED
    found, strayed = [everything.only(shown & near)], np.flatnonzero(shown & ~near)
    while len(strayed):
        together = _distances(shapes[strayed], shapes[strayed[0]], tracer) < STRAYED / 2
        together[0] = True
        group, strayed = strayed[together], strayed[~together]
        moved = centred(view, tracer, shapes[group].mean(0))
        moved = _centred_on(frames[spread(numbers[group], SAMPLE)], moved, tracer)
        again = _look(frames, numbers[group], moved, tracer)
        found.append(again.only(again.seen.log_odds > 0))
    return [sighting for sighting in found if len(sighting.numbers)]


def _look(frames: Array, numbers: Array, view: View, tracer: Network) -> Sighting:
    is_run = numbers[-1] - numbers[0] == len(numbers) - 1
    images = frames[numbers[0] : numbers[-1] + 1] if is_run else frames[numbers]
    return Sighting(numbers, images, view, tracer(images, [view]))


def _without(numbers: Array, found: list[Sighting]) -> Array:
    for sighting in found:
        numbers = np.setdiff1d(numbers, sighting.numbers, assume_unique=True)
    return numbers


def _distances(shapes: Array, shape: Array, tracer: Network) -> Array:
    """How far each head lies from one head, by its shift and by its turn and size."""
    heads = as_complex(shapes[:, tracer.anchors])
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
