"""Applying what a file declares about its frames: their units, proportions, turn and rate."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uvula.data.clock import count_dropped, steady_times
from uvula.data.names import folded
from uvula.data.recording import Block, FrameSource, Recording
from uvula.errors import UvulaWarning
from uvula.io.guard import check_frame
from uvula.io.units import duration_s, length_mm
from uvula.shape.arrays import Array

TIME_DECIMALS = 6
"""Times are kept to the microsecond, which is as fine as any header states them."""
_SQUARE_TOLERANCE = 1e-3
"""The share by which the sides of a pixel may differ while it counts as square."""
_NO_UNIT = ("", "pixel", "pixels", "px", "unknown", "frame", "frames")
"""What programs write when they know no unit. These need no warning."""


class Turn(NamedTuple):
    """Any quarter turn or mirroring, as these steps in this order."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_exif(cls, orientation: int) -> Turn:
        """TIFF and EXIF number the eight turns from 1."""
        return cls(
            transpose=orientation in (5, 6, 7, 8),
            flip_x=orientation in (2, 3, 6, 7),
            flip_y=orientation in (3, 4, 7, 8),
        )


UPRIGHT = Turn()


def as_declared(
    recording: Recording,
    path: Path,
    *,
    sides_mm: Sequence[float] | None = None,
    aspect: float = 1.0,
    turn: Turn = UPRIGHT,
) -> Recording:
    """The recording with square pixels, the right way up.

    Parameters
    ----------
    sides_mm
        A stored pixel's width and height, if known. The longer side is resampled to the shorter.
    aspect
        Otherwise, its width over its height. The height is kept, as video players keep it.
    turn
        Applied after that.
    """
    stretch = aspect, 1.0
    if sides_mm is not None and all(0 < side < math.inf for side in sides_mm):
        across, down = sides_mm
        stretch = across / min(sides_mm), down / min(sides_mm)
        # Headers hold single precision, in which 2.94 is 2.940000057.
        recording = replace(recording, pixel_mm=float(f"{min(sides_mm):.7g}"))
    if math.isclose(*stretch, rel_tol=_SQUARE_TOLERANCE):
        stretch = 1.0, 1.0
    if (stretch, turn) == ((1.0, 1.0), UPRIGHT):
        return recording
    source = ShownSource(recording.source, stretch, turn)
    check_frame(path, *source.shape[1:])
    return replace(recording, source=source)


@dataclass(frozen=True)
class ShownSource:
    """Stored frames as their file says to show them."""

    stored: FrameSource
    stretch: tuple[float, float]
    """How many times wider and higher a frame becomes."""
    turn: Turn

    @property
    def shape(self) -> tuple[int, int, int]:
        count, rows, columns = self.stored.shape
        rows, columns = round(rows * self.stretch[1]), round(columns * self.stretch[0])
        return (count, columns, rows) if self.turn.transpose else (count, rows, columns)

    def blocks(self) -> Iterator[Block]:
        return (Block(self._shown(frames), time_s) for frames, time_s in self.stored.blocks())

    def take(self, indices: Sequence[int]) -> Array:
        return self._shown(self.stored.take(indices))

    def shown_points(self, points: Array) -> Array:
        """Where points (x, y) of a stored frame lie in the shown one."""
        points = (points + 0.5) * self.stretch - 0.5
        points = points[:, ::-1] if self.turn.transpose else points
        _, rows, columns = self.shape
        last = np.array([columns - 1, rows - 1])
        return np.where([self.turn.flip_x, self.turn.flip_y], last - points, points)

    def _shown(self, frames: Array) -> Array:
        if self.stretch != (1.0, 1.0):
            frames = _stretched(frames, *self.stretch)
        frames = frames.swapaxes(1, 2) if self.turn.transpose else frames
        frames = frames[:, :, ::-1] if self.turn.flip_x else frames
        frames = frames[:, ::-1] if self.turn.flip_y else frames
        return np.ascontiguousarray(frames)


def _stretched(frames: Array, across: float, down: float) -> Array:
    import cv2

    if frames.dtype not in (np.uint8, np.uint16, np.int16, np.float64):
        frames = frames.astype(np.float32)
    # Cubic interpolation is sharper, but would pass over pixels of a frame that shrinks by half.
    method = cv2.INTER_CUBIC if across > 0.5 else cv2.INTER_AREA
    resized = [
        cv2.resize(frame, None, fx=across, fy=down, interpolation=method) for frame in frames
    ]
    shape = len(frames), round(frames.shape[1] * down), round(frames.shape[2] * across)
    return np.reshape(resized, shape)


@dataclass(frozen=True)
class RetimedSource:
    """Frames whose file gave them a wrong rate. Dropped frames keep their gaps."""

    stored: FrameSource
    slowing: float
    """The file's rate over the true one."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.stored.shape

    def blocks(self) -> Iterator[Block]:
        return (Block(frames, time_s * self.slowing) for frames, time_s in self.stored.blocks())

    def take(self, indices: Sequence[int]) -> Array:
        return self.stored.take(indices)


def in_mm(length: float, unit: str, path: Path) -> float:
    """NaN if the unit is not known."""
    return length * _size_of(unit, length_mm, path, "pixel size", "--pixel-mm")


def in_seconds(time: float, unit: str, path: Path) -> float:
    """NaN if the unit is not known."""
    return time * _size_of(unit, duration_s, path, "frame interval", "--fps")


def with_interval(recording: Recording, interval_s: float) -> Recording:
    """With a frame every so many seconds, unless that is NaN or 0."""
    if not 0 < interval_s < math.inf:
        return recording
    return replace(recording, fps=float(f"{1 / interval_s:.6g}"), retimed=True)


def with_times(recording: Recording, time_s: Array) -> Recording:
    """With these readings of a clock, if they show a rate. The source must be a `StackSource`."""
    is_clock = len(time_s) == recording.n_frames and (np.diff(time_s) >= 0).all()
    if not is_clock or (steady := steady_times(time_s - time_s[0])) is None:
        return recording
    time_s, fps = steady
    source = replace(recording.source, time_s=time_s.round(TIME_DECIMALS))  # type: ignore[type-var]
    n_dropped = count_dropped(time_s, fps)
    return replace(recording, source=source, fps=fps, retimed=False, n_dropped=n_dropped)


def _size_of(
    unit: str, size_of: Callable[[str], float | None], path: Path, what: str, option: str
) -> float:
    size = size_of(unit)
    if size is None and folded(unit) not in _NO_UNIT:
        message = f"{path} gives its {what} in {unit[:20]!r}, an unknown unit. Give {option}."
        warnings.warn(message, UvulaWarning, stacklevel=1)
    return size or math.nan
