"""A recording in chunks of frames that fit in memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.shape.arrays import Array

MAX_CHUNK_FRAMES = 4096
MAX_CHUNK_BYTES = 64 * 2**20
"""Counted at two bytes a pixel, so that chunks end at the same frames in any format."""
MIN_SIDE_PX = 32
"""A smaller image cannot show a vocal tract."""


class Chunk(NamedTuple):
    first: int
    """The number of its first frame."""
    frames: Array
    time_s: Array


def even_sample(items: Array, count: int) -> Array:
    """At most `count` of the items, taken at even steps."""
    count = min(count, len(items))
    chosen: Array = items[((np.arange(count) + 0.5) * len(items) / max(count, 1)).astype(int)]
    return chosen


def check_image_size(recording: Recording) -> None:
    rows, columns = recording.image_shape
    if min(rows, columns) < MIN_SIDE_PX:
        raise UvulaError(
            f"{recording.name} is {columns}×{rows} pixels, too small to show a vocal tract."
        )


def frames_per_chunk(recording: Recording) -> int:
    rows, columns = recording.image_shape
    return min(MAX_CHUNK_FRAMES, max(1, MAX_CHUNK_BYTES // (2 * rows * columns)))


def chunks(recording: Recording) -> Iterator[Chunk]:
    """All the frames, in order."""
    size, first = frames_per_chunk(recording), 0
    frames: list[Array] = []
    times: list[Array] = []
    for block in recording.blocks():
        frames.append(block.frames)
        times.append(block.time_s)
        while sum(map(len, frames)) >= size:
            held, held_s = np.concatenate(frames), np.concatenate(times)
            frames, times = [held[size:].copy()], [held_s[size:]]
            yield Chunk(first, held[:size], held_s[:size])
            first += size
    if sum(map(len, frames)):
        yield Chunk(first, np.concatenate(frames), np.concatenate(times))
