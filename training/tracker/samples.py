"""A batch's images of many sizes, sampled by the same kernels as in tracking."""

from typing import NamedTuple

import numpy as np

from training.tracker.hardware import in_threads
from uvula.compiled import kernel
from uvula.data.layout import VOCAL_TRACT
from uvula.tracking.sampling import CELL, CELLS, STRIP_CHANNELS, cut_patches, cut_strips

NEIGHBOURS = VOCAL_TRACT.neighbours()


class Sampled(NamedTuple):
    """Images with their patches. As a few flat arrays, they pass quickly between processes."""

    pixels: np.ndarray
    extents: np.ndarray
    """(images, 3): each one's first place in `pixels`, its rows and its columns"""
    views: np.ndarray
    patches: np.ndarray
    black: np.ndarray
    levels: np.ndarray


def with_patches(batch, window):
    patches = np.empty((len(batch.images), CELLS**2, CELL**2), np.uint8)
    shadings = [
        cut_patches(image[None], view[None], window, patch)
        for image, view, patch in zip(batch.images, batch.views, patches, strict=True)
    ]
    sizes = np.array([image.shape for image in batch.images])
    starts = np.cumsum(sizes.prod(1)) - sizes.prod(1)
    return Sampled(
        np.concatenate(batch.images, axis=None),
        np.column_stack([starts, sizes]),
        batch.views,
        patches,
        *map(np.concatenate, zip(*shadings, strict=True)),
    )


def strips_around(shapes, sampled, window, standard, pattern):
    """The strips of the first images, which have these shapes, and the points' tangents."""
    strips = np.empty((*shapes.shape[:2], STRIP_CHANNELS), np.uint8)

    def cut(numbers):
        return _cut_each(numbers, sampled, window, shapes, standard, NEIGHBOURS, pattern, strips)

    return strips, in_threads(cut, np.arange(len(shapes)))


@kernel
def _cut_each(numbers, sampled, window, shapes, standard, neighbours, pattern, strips):
    tangents = np.empty((len(numbers), len(standard), 2), np.float32)
    for place, k in enumerate(numbers):
        start, rows, columns = sampled.extents[k]
        tangents[place] = cut_strips(
            sampled.pixels[start : start + rows * columns].reshape(1, rows, columns),
            sampled.views[k : k + 1],
            window,
            sampled.black[k : k + 1],
            sampled.levels[k : k + 1],
            shapes[k : k + 1],
            standard,
            neighbours,
            pattern,
            strips[k],
        )[0]
    return tangents
