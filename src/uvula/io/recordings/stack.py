"""Frames that a file hands over by number, so that any length streams."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uvula.data.recording import BLOCK_PIXELS, Block
from uvula.io.guard import reading
from uvula.shape.arrays import Array


@dataclass(frozen=True)
class StackSource:
    """A `FrameSource` for every format but video."""

    path: Path
    shape: tuple[int, int, int]
    read: Callable[[Array], Array]
    """Given rising frame numbers, their pixels."""
    time_s: Array | None = None

    def blocks(self) -> Iterator[Block]:
        count, rows, columns = self.shape
        block_frames = max(1, BLOCK_PIXELS // (rows * columns))
        for first in range(0, count, block_frames):
            wanted = np.arange(first, min(first + block_frames, count))
            time_s = np.full(len(wanted), np.nan) if self.time_s is None else self.time_s[wanted]
            yield Block(self._read(wanted), time_s)

    def take(self, indices: Sequence[int]) -> Array:
        wanted, order = np.unique(np.asarray(indices, int), return_inverse=True)
        return self._read(wanted)[order] if len(wanted) else np.zeros((0, *self.shape[1:]))

    def _read(self, wanted: Array) -> Array:
        with reading(self.path, "a recording"):
            return intensities(self.read(wanted)).reshape(len(wanted), *self.shape[1:])


def intensities(pixels: Array) -> Array:
    """Real, finite, contiguous and in this machine's byte order; a complex image's magnitude."""
    if pixels.dtype.names and "G" in pixels.dtype.names:  # How NIfTI stores colours.
        pixels = pixels["G"]
    if pixels.dtype.names:  # How MATLAB stores complex numbers in HDF5.
        pixels = np.hypot(*(pixels[name] for name in pixels.dtype.names))
    if pixels.dtype.kind == "c":
        pixels = np.abs(pixels)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
