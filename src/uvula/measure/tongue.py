"""The shape of the tongue's surface, from its tip to its root."""

import math

import numpy as np

from uvula.measure.constriction import END_SD_MM, with_added_sd
from uvula.shape.arrays import Array
from uvula.shape.curves import resample
from uvula.shape.poses import as_complex

TOP_MM = 1.0
"""The highest point is the middle of all that lies within this of the top. Set by hand."""
FINE_POINTS = 64
"""The top is sought among this many evenly spaced points, which lie under 2 mm apart."""
CHORDS = 8
"""The curvature index follows chords of about 12 mm. Shorter ones would add up the noise."""


def highest_point(surfaces: Array, sd: Array) -> tuple[Array, Array, Array]:
    """Its x, its y and the SD of x, for surfaces (frames, points, 2) and their SD at the top."""
    x, y = np.moveaxis(resample(surfaces, FINE_POINTS), 2, 0)
    below = y.max(1, keepdims=True) - y
    weights = np.maximum(TOP_MM - below, 0)
    middle = (weights * x).sum(1) / weights.sum(1)
    # The flatter the tongue, the further an error in height moves the ends of that stretch.
    width = np.sqrt((weights * (x - middle[:, None]) ** 2).sum(1) / weights.sum(1))
    return middle, surfaces[..., 1].max(1), width * sd / (math.sqrt(2) * TOP_MM)


def curvature_index(surfaces: Array, sd: Array) -> tuple[Array, Array]:
    """The integral of |curvature| along each surface, in radians; and its SD, from the points'.

    An arc has the angle that it spans, and every hollow adds to that.
    """
    chords = np.diff(as_complex(resample(surfaces, CHORDS + 1)), axis=1)
    turns = np.angle(chords[:, 1:] * chords[:, :-1].conj())
    # Errors inside a bend cancel. They count at the ends, and where the bend changes its side.
    by_chord = np.diff(np.sign(turns), prepend=0, append=0)
    by_point = np.diff(by_chord, prepend=0, append=0)
    at_ends = sd[:, np.linspace(0, sd.shape[1] - 1, CHORDS + 1).round().astype(int)]
    sideways_sd = np.linalg.norm(by_point * at_ends, axis=1)
    sliding_sd = END_SD_MM * np.hypot(turns[:, 0], turns[:, -1])
    index_sd = with_added_sd(sideways_sd, sliding_sd) / np.abs(chords).mean(1)
    return np.abs(turns).sum(1), index_sd
