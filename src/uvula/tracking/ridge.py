"""Ridge regression for each point of a shape, with the penalty set by leaving labels out."""

from dataclasses import dataclass

import numpy as np

from uvula.data.layout import Layout, runs
from uvula.shape.arrays import Array

MIN_FRAMES_FOR_GAINS = 4
"""Fewer labelled frames give an offset alone."""
PENALTIES_PER_FRAME = 10.0 ** np.arange(-3, 3.1, 0.5)
"""The penalties to try."""
MIN_PENALTY = 10.0
"""Frames of one clip share their faults, so leaving one out favours too small a penalty."""


@dataclass(frozen=True)
class Ridge:
    """One small linear map per point."""

    gains: Array
    """(points, features, outputs)"""
    offsets: Array
    """(points, outputs)"""

    def __call__(self, features: Array) -> Array:
        """From (frames, points, features) to (frames, points, outputs)."""
        outputs: Array = (features.swapaxes(0, 1) @ self.gains).swapaxes(0, 1) + self.offsets
        return outputs


def fit_ridge(
    features: Array, targets: Array, layout: Layout, *, prior_frames: float
) -> tuple[Ridge, Array]:
    """The regression, and what it predicts for each frame when that frame is left out.

    `targets` (frames, points, outputs) are NaN where an articulator was not drawn. Offsets are
    averaged as if `prior_frames` more frames had shown an offset of 0.
    """
    _, n_points, n_features = features.shape
    gains = np.zeros((n_points, n_features, targets.shape[2]), np.float32)
    offsets, left_out = np.zeros_like(gains[:, 0]), np.zeros(targets.shape, np.float32)
    for _, points in runs(layout.articulators):
        drawn = np.isfinite(targets[:, points]).all((1, 2))
        count = int(drawn.sum())
        if not count:
            continue
        x, y = (array[drawn, points].swapaxes(0, 1).astype(float) for array in (features, targets))
        x_mean, y_mean = x.mean(1, keepdims=True), y.mean(1, keepdims=True)
        gains[points], errors = _best_gains(x - x_mean, y - y_mean)
        left_out[drawn, points] = (y - errors).swapaxes(0, 1)
        offsets[points] = (y_mean * count / (count + prior_frames) - x_mean @ gains[points])[:, 0]
    return Ridge(gains, offsets), left_out


def _best_gains(x: Array, y: Array) -> tuple[Array, Array]:
    """For centred x and y (points, frames, any): the gains, and the left-out errors.

    The points share the penalty whose left-out error is least. One SVD gives those errors for
    every penalty: each residual is divided by one minus its leverage.
    """
    count = x.shape[1]
    left, singular, right = np.linalg.svd(x, full_matrices=False)
    projected = left.swapaxes(1, 2) @ y

    def left_out_errors(penalty: float) -> Array:
        kept = (singular**2 / (singular**2 + penalty))[..., None]
        leverage = left**2 @ kept + 1 / max(count, 2)
        return np.asarray((y - left @ (kept * projected)) / (1 - leverage))

    penalty = np.inf
    if count >= MIN_FRAMES_FOR_GAINS:
        penalties = (PENALTIES_PER_FRAME * count).clip(MIN_PENALTY)
        penalty = min(penalties, key=lambda tried: np.abs(left_out_errors(tried)).mean())
    inverse = (singular / (singular**2 + penalty))[..., None]
    return right.swapaxes(1, 2) @ (inverse * projected), left_out_errors(penalty)
