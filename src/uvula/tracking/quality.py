"""From what the tracer expects of its own errors to SDs and qualities."""

from dataclasses import dataclass

import numpy as np

from uvula.compiled import kernel
from uvula.data.tracks import CONFIDENT
from uvula.shape.arrays import Array
from uvula.tracking.prediction import Prediction

MIN_VISIBLE_SHARE = 0.6
"""A frame that shows less of the tract is doubtful, however clear the rest is. Chosen by hand."""
MIN_MEDIAN_QUALITY = 0.33
"""Other slices of a head, taken for a tract, mostly stay under this. Blurred scans pass 0.45."""
MIN_CONFIDENT_SHARE = 0.1
"""With this share of confident frames, a recording is tracked however poor the others are."""


@dataclass(frozen=True)
class Calibration:
    """What a tracer's expected errors mean. Errors are in patch pixels."""

    sd_per_error: Array
    """(the tracer's points,): makes ±1.645 SD hold simulated truth 90% of the time"""
    unmodelled_sd: float
    """The further error that real images bring. Set it to 0 to judge SDs on simulated ones."""
    doubtful_errors: Array
    """(the tracer's points,): the error at which a point's quality falls to 0.5"""
    doubtful_mean_error: float
    """The mean error of the visible points at which a frame's quality falls to 0.5."""

    def sd(self, errors: Array) -> Array:
        """The SD of each point, from its expected error."""
        return np.asarray(np.sqrt((errors * self.sd_per_error) ** 2 + self.unmodelled_sd**2))

    def qualities(self, prediction: Prediction) -> tuple[Array, Array]:
        """Of each frame (frames,) and of each point (frames, points), from 0 to 1."""
        point_quality, mean_error, visible_share = _summarise_points(
            prediction.errors, prediction.hidden, self.doubtful_errors
        )
        is_tract = np.tanh(prediction.log_odds / 2)  # 0 at even odds, and 1 for certain.
        quality = is_tract / (1 + (mean_error / self.doubtful_mean_error) ** 4)
        quality = np.minimum(quality, CONFIDENT * (visible_share / MIN_VISIBLE_SHARE) ** 2)
        return quality.clip(1e-6), point_quality  # Exactly 0 is kept for frames with no tract.


def shows_a_tract(quality: Array) -> bool:
    """From the quality of a recording's frames in which the networks found something like one."""
    if not len(quality):
        return False
    confident_share = np.mean(quality >= CONFIDENT)
    return bool(np.median(quality) > MIN_MEDIAN_QUALITY or confident_share > MIN_CONFIDENT_SHARE)


@kernel
def _summarise_points(
    errors: Array, hidden: Array, doubtful_errors: Array
) -> tuple[Array, Array, Array]:
    """Each point's quality; each frame's mean error over its visible points, and their share."""
    quality, one = np.empty_like(errors), np.float32(1)
    mean_errors, shares = np.empty(len(errors), np.float32), np.empty(len(errors), np.float32)
    for frame in range(len(errors)):
        total, count = np.float32(0), np.float32(1e-6)
        for point in range(errors.shape[1]):
            visible = one - hidden[frame, point]
            ratio = errors[frame, point] / doubtful_errors[point]
            quality[frame, point] = visible / (one + ratio * ratio * ratio * ratio)
            total += visible * errors[frame, point]
            count += visible
        mean_errors[frame], shares[frame] = total / count, count / errors.shape[1]
    return quality, mean_errors, shares
