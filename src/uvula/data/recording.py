"""A real-time MRI recording, whose frames are read when they are needed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from uvula.errors import UvulaError
from uvula.shape.arrays import Array

BLOCK_PIXELS = 2**21
"""Roughly how many pixels a source puts in one block: a few megabytes."""

type Progress = Callable[[int, int], None]
"""Called with the frames done and the frames expected."""


class Block(NamedTuple):
    """Consecutive grey frames (frames, rows, columns) of any numeric type, and their times."""

    frames: Array
    time_s: Array
    """The file's own timestamps; NaN where it has none."""


class FrameSource(Protocol):
    """Where the frames come from. Safe to use from several threads."""

    @property
    def shape(self) -> tuple[int, int, int]:
        """(frames, rows, columns). `blocks` gives exactly this many frames."""

    def blocks(self) -> Iterator[Block]:
        """Every frame in order, holding only a block at a time."""

    def take(self, indices: Sequence[int]) -> Array:
        """These frames, with the same pixels as `blocks` gives."""


@dataclass(frozen=True)
class ArraySource:
    """Frames that are in memory, or mapped into it."""

    frames: Array
    time_s: Array | None = None

    @property
    def shape(self) -> tuple[int, int, int]:
        count, rows, columns = self.frames.shape
        return count, rows, columns

    def blocks(self) -> Iterator[Block]:
        count, rows, columns = self.shape
        time_s = np.full(count, np.nan) if self.time_s is None else self.time_s
        size = max(1, BLOCK_PIXELS // (rows * columns))
        for first in range(0, count, size):
            yield Block(self.frames[first : first + size], time_s[first : first + size])

    def take(self, indices: Sequence[int]) -> Array:
        return np.asarray(self.frames[np.asarray(indices, int)])


def check_calibration(pixel_mm: float | None, fps: float | None) -> None:
    """Refuse a pixel size or a frame rate that is not a positive number."""
    for option, value in (("--pixel-mm", pixel_mm), ("--fps", fps)):
        if value is not None and not 0 < value < np.inf:
            raise UvulaError(f"{option} must be a positive number, not {value}.")


@dataclass(frozen=True)
class Recording:
    """The frames of a recording, from `read_recording` or `Recording.from_array`.

    Frames are decoded only when they are needed: `take` gives some, and `blocks` gives all.

    Attributes
    ----------
    n_frames : int
        How many there are.
    image_shape : tuple of int
        (rows, columns)
    source
        Where the frames come from.
    pixel_mm : float or None
        The side of a pixel, if it is known.
    fps : float or None
        The nominal frames per second. Frames carry their own timestamps, unless `retimed`.
    retimed : bool
        Frame k is at k / fps, whatever the file says.
    path : pathlib.Path or None
        The file or folder. None for frames in memory.
    audio_start_s : float
        When the first sample of the file's sound plays, on the clock of the frames.
    first_s : float
        The time of the first frame.
    n_dropped : int
        How many frames are missing in the gaps between its times.

    Examples
    --------
    >>> frames = uvula.read_recording("demo/speech.mp4").take([0, 1, 2])
    >>> frames.shape
    (3, 68, 68)
    >>> uvula.Recording.from_array(frames, pixel_mm=2.94).n_frames
    3
    """

    source: FrameSource
    pixel_mm: float | None = None
    fps: float | None = None
    retimed: bool = False
    path: Path | None = None
    audio_start_s: float = 0.0
    first_s: float = 0.0
    n_dropped: int = 0

    def __post_init__(self) -> None:
        check_calibration(self.pixel_mm, self.fps)

    @classmethod
    def from_array(
        cls, frames: Array, *, pixel_mm: float | None = None, fps: float | None = None
    ) -> Recording:
        """From grey frames (frames, rows, columns), or one image (rows, columns)."""
        if frames.ndim not in (2, 3) or frames.size == 0:
            raise UvulaError(f"Frames must have shape (frames, rows, columns), not {frames.shape}.")
        source = ArraySource(frames.reshape(-1, *frames.shape[-2:]))
        return cls(source, pixel_mm, fps, retimed=fps is not None)

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the recording"

    @property
    def n_frames(self) -> int:
        return self.source.shape[0]

    @property
    def image_shape(self) -> tuple[int, int]:
        """(rows, columns)"""
        return self.source.shape[1:]

    def blocks(self) -> Iterator[Block]:
        """Every frame in order, a block at a time."""
        done = 0
        for frames, time_s in self.source.blocks():
            if self.retimed and self.fps:
                time_s = (done + np.arange(len(frames))) / self.fps
            done += len(frames)
            yield Block(frames, time_s)

    def take(self, indices: Sequence[int]) -> Array:
        """These frames (frames, rows, columns), counted from 0."""
        for index in indices:
            if not 0 <= index < self.n_frames:
                raise UvulaError(f"{self.name} has frames 0 to {self.n_frames - 1}, not {index}.")
        return self.source.take(indices)
