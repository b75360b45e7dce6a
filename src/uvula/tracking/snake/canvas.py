"""The snake works on a small canvas that is fixed to the head.

So it meets every recording at the size, direction and brightness that it was trained on.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.procrustes import align

FIELD_PX = 68
"""Canvas pixels across a training image, whatever its own size."""
MARGIN_PX = 9
"""Canvas pixels around the mean shape."""
MAX_UNBLURRED_SHRINK = 1.2
"""Frame pixels per canvas pixel."""


@dataclass(frozen=True)
class Canvas:
    to_frame: Array
    """(2, 3): the affine map from the canvas to the recording's pixels"""
    size: tuple[int, int]
    """(columns, rows)"""

    @classmethod
    def around(cls, shape: Array, mean: Array) -> Canvas:
        """The canvas on which `shape`, mirrored if it faces the other way, lies over `mean`."""
        mirror = facing_like(shape, mean)
        back = align(shape * mirror, mean).inverse()
        to_frame = mirror[:, None] * np.column_stack([back.scale * back.rotation, back.translation])
        columns, rows = np.ceil(mean.max(0) + MARGIN_PX).astype(int).tolist()
        return cls(to_frame, (columns, rows))

    def points_on(self, points: Array) -> Array:
        """From the recording's pixels to the canvas."""
        moved: Array = (points - self.to_frame[:, 2]) @ np.linalg.inv(self.to_frame[:, :2]).T
        return moved

    def points_off(self, points: Array) -> Array:
        """From the canvas to the recording's pixels."""
        moved: Array = points @ self.to_frame[:, :2].T + self.to_frame[:, 2]
        return moved

    def resample(self, frame: Array) -> Array:
        """The frame on the canvas, with a mean brightness of 1. All ones if it shows nothing."""
        image: Array = np.asarray(frame, np.float32)
        shrink = float(np.hypot(*self.to_frame[0, :2]))
        if shrink > MAX_UNBLURRED_SHRINK:  # Or finer frames would alias.
            image = cv2.GaussianBlur(image, (0, 0), 0.5 * np.sqrt(shrink**2 - 1))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = cv2.warpAffine(image, self.to_frame, self.size, None, flags, cv2.BORDER_REPLICATE)
        # The root evens out contrast between the bright face and the dim pharynx.
        root = np.sqrt(image - image.min())
        total = float(root.sum())
        resampled: Array = root * (root.size / total) if 0 < total < np.inf else np.ones_like(root)
        return resampled


def facing_like(shape: Array, other: Array) -> Array:
    """(1, 1), or (-1, 1) if the shape's mirror image is more like the other shape."""

    def misfit(mirror: Array) -> float:
        return float(np.linalg.norm(align(shape * mirror, other)(shape * mirror) - other))

    return min(np.array([1, 1]), np.array([-1, 1]), key=misfit)


def correlation(image: Array, other: Array) -> float:
    """The correlation of two resampled frames; 0 if either shows nothing."""
    a, b = image - 1, other - 1
    return float(np.vdot(a, b) / (np.sqrt(np.vdot(a, a) * np.vdot(b, b)) + 1e-9))
