"""A recording in stretches that fit in memory, made alike whatever the scanner's units."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.tracking.view import pool

MAX_FRAMES, MAX_BYTES = 4096, 2**26
"""What one stretch holds at most."""
MIN_SIDE, WORKING_SIDE = 32, 200
"""Images with a shorter side than the first are refused; those past the second are pooled."""


@dataclass(frozen=True)
class Footage:
    frames: Array
    """(frames, rows, columns), in the file's own type unless pooled"""
    factor: int
    """By how much the frames are pooled."""
    black: float
    white: float
    blank: Array
    """(frames,): too dark, too bright or too even to show anything"""

    @classmethod
    def of(cls, frames: Array, factor: int) -> "Footage":
        if frames.dtype.kind == "f" and not np.isfinite(frames).all():
            frames = np.nan_to_num(frames, nan=0, posinf=0, neginf=0)
        step = min(frames.shape[1:]) // 12
        contrast = frames[:, step // 2 :: step, step // 2 :: step].std((1, 2), dtype=np.float64)
        usual = np.median(
            contrast[contrast > 0.1 * np.percentile(contrast, 90)] if contrast.any() else 0
        )
        blank = contrast <= 0.15 * usual
        sample = frames[spread(np.flatnonzero(~blank), 8)]
        if not len(sample):
            return cls(frames, factor, 0, 1, blank)
        # The very lowest value may be padding, which says nothing about the level of air.
        black = float(np.percentile(sample[sample > sample.min()].astype(np.float32), 2))
        if black >= sample.max():
            black = float(sample.min())
        return cls(frames, factor, black, float(sample.max()), blank)

    def images(self, indices: Array | slice) -> Array:
        """These frames as floats, with air at 0 and the brightest tissue near 1."""
        images = self.frames[indices].astype(np.float32)
        images -= np.float32(self.black)
        images /= np.float32(self.white - self.black)
        return np.maximum(images, 0, out=images)


def spread(items: Array, count: int) -> Array:
    """At most `count` of the items, evenly spread."""
    count = min(count, len(items))
    chosen: Array = items[((np.arange(count) + 0.5) * len(items) / max(count, 1)).astype(int)]
    return chosen


def working_factor(recording: Recording) -> int:
    """How much to pool this recording's frames as they are read."""
    rows, columns = recording.image_shape
    if min(rows, columns) < MIN_SIDE:
        raise UvulaError(
            f"{recording.name} is {columns}×{rows} pixels, too small to show a vocal tract."
        )
    return -(-min(rows, columns) // WORKING_SIDE)


def stretches(recording: Recording) -> Iterator[tuple[Footage, Array]]:
    """Consecutive stretches with their times. Where they end is the same for any format."""
    factor = working_factor(recording)
    rows, columns = (side // factor for side in recording.image_shape)
    size = min(MAX_FRAMES, max(1, MAX_BYTES // (2 * rows * columns)))
    frames: list[Array] = []
    times: list[Array] = []
    for block in recording.blocks():
        frames.append(pool(block.frames, factor))
        times.append(block.time_s)
        while sum(map(len, frames)) >= size:
            held, held_s = np.concatenate(frames), np.concatenate(times)
            frames, times = [held[size:].copy()], [held_s[size:]]
            yield Footage.of(held[:size], factor), held_s[:size]
    if sum(map(len, frames)):
        yield Footage.of(np.concatenate(frames), factor), np.concatenate(times)
