"""The paper's baseline: the grid-line segmentation of Kim, Kumar, Lee and Narayanan (2014).

python -m benchmarks.kim repeats the search for its settings, on the training speakers.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from benchmarks.clips import PROTOCOLS
from training.data import TRAIN, example, require
from uvula.data.layout import AIRWAY
from uvula.measure.accuracy import boundaries_of
from uvula.measure.grid import semi_polar_grid
from uvula.tracking.correspondence import shapes_from

STEP_PX = 0.25


@dataclass(frozen=True)
class KimSettings:
    closing_px: int = 15
    """The disc whose morphological closing estimates the coil's sensitivity."""
    midpoint: float = 0.5
    steepness: float = 2
    step_cost: float = 0.3
    """Per squared pixel that the path moves sideways between two lines."""
    threshold: float = 0.5
    inward_px: float = 1
    outward_px: float = 1
    """How far each line reaches on either side of the first label's centre line."""
    fenced: bool = False
    """Reach from the first label's two boundaries instead."""
    smoothing_lines: float = 3


TUNED = {
    "Kim": KimSettings(steepness=4, inward_px=3, outward_px=3, smoothing_lines=0),
    "smoothed": KimSettings(closing_px=21, steepness=4, threshold=0.45, inward_px=4, outward_px=3),
    "fenced": KimSettings(fenced=True),
}
"""The four steps alone; with boundaries smoothed across lines; and also fenced by the label."""
CHOICES = {
    "closing_px": (5, 7, 11, 15, 21, 31),
    "midpoint": (0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    "steepness": (1, 2, 4, 8, 16),
    "step_cost": (0.003, 0.01, 0.03, 0.1, 0.3, 1),
    "threshold": (0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7),
    "inward_px": (0, 0.5, 1, 2, 3, 4, 5, 6, 8),
    "outward_px": (0, 0.5, 1, 2, 3, 4, 5, 6),
    "smoothing_lines": (1, 2, 3, 4, 6),
}


def grid_truth(clip):
    """A clip's grid, from its first label; its labelled frames; and their boundaries."""
    labels, recording = example(clip)
    grid = semi_polar_grid(shapes_from(labels, AIRWAY)[1][0], AIRWAY)
    return grid, recording.take(list(labels.frames)), boundaries_of(labels.frames.values(), grid)


def kim_boundaries(frames, grid, first, settings):
    """(frames, 2, lines). Like the snake it gets one label, `first`, which places the lines."""
    lines = np.arange(first.shape[1])
    lower, upper = (np.interp(lines, lines[np.isfinite(b)], b[np.isfinite(b)]) for b in first)
    if not settings.fenced:
        lower = upper = ndimage.gaussian_filter1d((lower + upper) / 2, 4, mode="nearest")
    start, stop = np.minimum(lower, upper) - settings.inward_px, upper + settings.outward_px
    length = np.ceil((stop - start) / STEP_PX).astype(int)
    offsets = stop - STEP_PX * np.arange(length.max() + 1)[::-1, None]
    x, y = grid.points(offsets).astype(np.float32).T
    profiles = np.array(
        [cv2.remap(_enhance(frame, settings), x, y, cv2.INTER_LINEAR) for frame in frames]
    )
    outside = (offsets < start).T
    path = _darkest_path(np.where(outside, 1e3, profiles), offsets.T, settings.step_cost)

    tissue = (profiles > settings.threshold) | outside
    sample = np.arange(len(offsets))
    inner = np.where(tissue & (sample <= path[..., None]), sample, 0).max(2)
    outer = np.where(tissue & (sample >= path[..., None]), sample, sample[-1]).min(2)
    found = offsets[np.stack([inner, outer], axis=1), lines]
    if not settings.smoothing_lines:
        return found
    return ndimage.gaussian_filter1d(found, settings.smoothing_lines, mode="nearest")


def _enhance(frame, settings):
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (settings.closing_px,) * 2)
    image = frame.astype(np.float32)
    sensitivity = cv2.GaussianBlur(cv2.morphologyEx(image, cv2.MORPH_CLOSE, disc), (0, 0), 2)
    return 1 / (1 + np.exp(settings.steepness * (settings.midpoint - image / (sensitivity + 1))))


def _darkest_path(profiles, offsets, step_cost):
    """Viterbi over (frames, lines, samples), for all frames at once."""
    total, came_from = profiles[:, 0], []
    for line in range(1, len(offsets)):
        options = total[:, None] + step_cost * (offsets[line][:, None] - offsets[line - 1]) ** 2
        came_from.append(options.argmin(2))
        total = options.min(2) + profiles[:, line]
    path = [total.argmin(1)]
    for choices in reversed(came_from):
        path.append(choices[np.arange(len(choices)), path[-1]])
    return np.array(path[::-1]).T


def tune(best):
    """Coordinate descent on total RMSE, over clips that neither protocol scores."""
    clips = [grid_truth(clip) for clip in TRAIN if clip in PROTOCOLS["seen"][0]]

    def rmse(settings):
        errors = [
            kim_boundaries(frames[5::30], grid, truth[0], settings) - truth[5::30]
            for grid, frames, truth in clips
        ]
        return np.sqrt(np.nanmean(np.concatenate(errors) ** 2))

    previous = None
    while best != previous:
        previous = best
        for name, values in CHOICES.items():
            if name == "smoothing_lines" and not best.smoothing_lines:
                continue
            best = min((replace(best, **{name: value}) for value in values), key=rmse)
    print(f"{rmse(best):.3f} px", best)


if __name__ == "__main__":
    require("rtmri/contours")
    for start in TUNED.values():
        tune(start)
