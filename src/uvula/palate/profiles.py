"""The step from air to tissue in grey profiles that run from the mouth into the palate.

Grey values run from 0 for air to about 1 for tissue.
"""

from typing import NamedTuple

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

STEP_MM = 0.5
OFFSETS_MM = np.arange(-12, 13) * STEP_MM
"""Where a profile is sampled, along the normal."""

# Chosen by trial on the training people's simulated MRI and on the real heads.
CLEAR_RISE = 0.3
"""A larger rise is no likelier to be the mucosa, which is often dimmer than the nose above it."""
TAIL_SHARE = 0.3
"""Slopes below this share of a rise's steepest one do not count towards its centre."""
DOUBTFUL_TO_SURE_RISE = (0.08, 0.5)
SURE_TO_DOUBTFUL_AIR = (0.35, 0.65)
"""The confidence in an edge grows with its rise, and falls with the grey at its foot."""


class Edges(NamedTuple):
    """One for each profile. A profile without an edge has zeros."""

    offset_mm: Array
    air: Array
    """The grey value at the foot of the rise."""
    tissue: Array
    """And at its top."""

    @property
    def confidence(self) -> Array:
        """From 0, where there is no step from air to tissue, to 1."""
        by_rise = np.interp(self.tissue - self.air, DOUBTFUL_TO_SURE_RISE, [0, 1])
        confidence: Array = by_rise * np.interp(self.air, SURE_TO_DOUBTFUL_AIR, [1, 0])
        return confidence


def find_edges(profiles: Array, expected_mm: float, reach_mm: float, highest_mm: Array) -> Edges:
    """The likeliest rise of each profile, within about `reach_mm` of the offset `expected_mm`.

    It must lie below that profile's `highest_mm`.
    """
    return Edges(*_likeliest_rises(profiles, expected_mm, reach_mm, highest_mm))


@kernel
def _likeliest_rises(profiles: Array, expected_mm: float, reach_mm: float, highest: Array) -> Array:
    found = np.zeros((3, len(profiles)))
    for row, grey in enumerate(profiles):
        best_score, start = 0.0, 0
        while start < len(grey) - 1:
            stop, steepest = start, 0.0
            while stop < len(grey) - 1 and grey[stop + 1] > grey[stop] + 1e-6:
                steepest = max(steepest, grey[stop + 1] - grey[stop])
                stop += 1
            # The centre of a whole rise is steadier than its steepest place.
            total = moment = 0.0
            for place in range(start, stop):
                weight = max(grey[place + 1] - grey[place] - TAIL_SHARE * steepest, 0.0)
                total += weight
                moment += weight * (OFFSETS_MM[place] + STEP_MM / 2)
            offset = moment / max(total, 1e-12)
            score = min(grey[stop] - grey[start], CLEAR_RISE) ** 2
            score *= np.exp(-0.5 * ((offset - expected_mm) / reach_mm) ** 2)
            if score > best_score and offset < highest[row]:
                best_score = score
                found[0, row], found[1, row], found[2, row] = offset, grey[start], grey[stop]
            start = stop + 1
    return found
