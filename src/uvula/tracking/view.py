"""A square window on the frames, at any place, size and turn, mirrored or not."""

from dataclasses import dataclass

import cv2
import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array
from uvula.shape.procrustes import align

WHITE = 2**16 - 1


@dataclass(frozen=True)
class View:
    """Patch point p lies at linear @ p + offset in the image."""

    linear: Array
    offset: Array

    @property
    def scale(self) -> float:
        """Image pixels per patch pixel."""
        return float(np.hypot(*self.linear[0]))

    def to_image(self, points: Array) -> Array:
        # As complex numbers, the shift runs over whole rows, and not over pairs.
        moved: Array = points.reshape(-1, 2) @ self.linear.T.astype(points.dtype)
        moved.view(np.result_type(moved, np.complex64))[:] += complex(*self.offset)
        return moved.reshape(points.shape)

    def to_patch(self, points: Array) -> Array:
        moved: Array = (points - self.offset) @ np.linalg.inv(self.linear).T
        return moved

    def moved(self, standard: Array, found: Array) -> View:
        """The view in which points `found` in this one lie closest to `standard`."""
        step = align(standard, found)
        return View(self.linear @ step.rotation * step.scale, self.to_image(step.translation))

    def matrix(self, factor: int = 1) -> Array:
        """(2, 3): the view on images that were pooled by this factor."""
        return np.column_stack([self.linear / factor, (self.offset - (factor - 1) / 2) / factor])


def as_images(frames: Array, factor: int = 1) -> Array:
    """Frames of any type, each stretched over 16 bits and pooled in squares of `factor` pixels.

    So the units of a file make no difference, and no frame affects another.
    """
    if frames.dtype not in (np.uint8, np.uint16):
        frames = np.nan_to_num(frames.astype(float), nan=0, posinf=0, neginf=0, copy=False)
    images = np.empty(frames.shape, np.uint16)
    _to_full_range(
        np.require(frames, requirements=["C", "W"]).reshape(len(frames), -1),
        images.reshape(len(frames), -1),
    )
    if factor == 1:
        return images
    rows, columns = (max(side // factor, 2) for side in frames.shape[1:])
    whole = images[:, : rows * factor, : columns * factor]
    return np.array([cv2.resize(i, (columns, rows), interpolation=cv2.INTER_AREA) for i in whole])


@kernel
def _to_full_range(frames: Array, images: Array) -> None:
    for index in range(len(frames)):
        frame, image = frames[index], images[index]
        lowest = highest = frame[0]
        for at in range(len(frame)):
            lowest, highest = min(lowest, frame[at]), max(highest, frame[at])
        gain = WHITE / (float(highest) - lowest) if highest > lowest else 0.0
        # A little over a half, so that exact halves round alike in any units.
        shift = 0.5001 - gain * lowest
        for at in range(len(frame)):
            image[at] = np.int32(gain * frame[at] + shift)
