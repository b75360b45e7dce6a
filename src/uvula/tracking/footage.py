"""A recording in stretches that fit in memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.shape.arrays import Array

MAX_FRAMES = 4096
MAX_BYTES = 2**26
"""What one stretch holds at most."""
MIN_SIDE = 32
"""In pixels. A smaller image cannot show a vocal tract."""


class Stretch(NamedTuple):
    first: int
    """The number of its first frame."""
    frames: Array
    time_s: Array


def spread(items: Array, count: int) -> Array:
    """At most `count` of the items, evenly spread."""
    count = min(count, len(items))
    chosen: Array = items[((np.arange(count) + 0.5) * len(items) / max(count, 1)).astype(int)]
    return chosen


def check_image_size(recording: Recording) -> None:
    rows, columns = recording.image_shape
    if min(rows, columns) < MIN_SIDE:
        raise UvulaError(
            f"{recording.name} is {columns}×{rows} pixels, too small to show a vocal tract."
        )


def stretch_length(recording: Recording) -> int:
    rows, columns = recording.image_shape
    return min(MAX_FRAMES, max(1, MAX_BYTES // (2 * rows * columns)))


def stretches(recording: Recording) -> Iterator[Stretch]:
    """Consecutive stretches of frames. Where they end is the same for any format."""
    size, first = stretch_length(recording), 0
    frames: list[Array] = []
    times: list[Array] = []
    for block in recording.blocks():
        frames.append(block.frames)
        times.append(block.time_s)
        while sum(map(len, frames)) >= size:
            held, held_s = np.concatenate(frames), np.concatenate(times)
            frames, times = [held[size:].copy()], [held_s[size:]]
            yield Stretch(first, held[:size], held_s[:size])
            first += size
    if sum(map(len, frames)):
        yield Stretch(first, np.concatenate(frames), np.concatenate(times))
