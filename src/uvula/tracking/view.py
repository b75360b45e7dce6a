"""A square window on the frames, at any place, size and turn, mirrored or not."""

from dataclasses import dataclass

import cv2
import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.procrustes import align


@dataclass(frozen=True)
class View:
    """Patch point p lies at linear @ p + offset in the image."""

    linear: Array
    offset: Array

    @property
    def scale(self) -> float:
        """Image pixels per patch pixel."""
        return float(np.linalg.norm(self.linear[0]))

    def to_image(self, points: Array) -> Array:
        moved: Array = points @ self.linear.T + self.offset
        return moved

    def to_patch(self, points: Array) -> Array:
        moved: Array = (points - self.offset) @ np.linalg.inv(self.linear).T
        return moved

    def moved(self, standard: Array, seen: Array) -> "View":
        """The view in which a shape `seen` in this one lies closest to `standard`."""
        step = align(standard, seen)
        return View(self.linear @ step.rotation * step.scale, self.to_image(step.translation))

    def unpooled(self, factor: int) -> "View":
        """The same view, on the images as they were before pooling."""
        return View(self.linear * factor, unpool(self.offset, factor))

    def cut(self, images: Array, size: int) -> Array:
        """Patches (images, size, size) of float images, black outside them."""
        factor = max(1, int(self.scale + 0.3))  # Averaging first keeps noise from aliasing.
        matrix = np.column_stack([self.linear, self.offset - (factor - 1) / 2]) / factor
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        patches = [
            cv2.warpAffine(i, matrix, (size, size), flags=flags) for i in pool(images, factor)
        ]
        return np.maximum(patches, 0)


def pool(images: Array, factor: int) -> Array:
    """The means of squares of `factor` pixels. See `unpool` for where they lie."""
    if factor == 1:
        return images
    rows, columns = (side // factor for side in images.shape[1:])
    pooled = np.empty((len(images), rows, columns), np.float32)
    for image, small in zip(images[:, : rows * factor, : columns * factor], pooled, strict=True):
        cv2.resize(np.asarray(image, np.float32), (columns, rows), small, 0, 0, cv2.INTER_AREA)
    return pooled


def unpool(points: Array, factor: int) -> Array:
    """Points of a pooled image, in the original."""
    original: Array = points * factor + (factor - 1) / 2
    return original
