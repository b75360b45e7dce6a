"""The step from air to tissue in grey profiles that run from the mouth into the palate."""

from typing import NamedTuple

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

STEP_MM = 0.5
OFFSETS_MM = np.arange(-12, 13) * STEP_MM
CLEAR_RISE = 0.3
"""A larger rise is no likelier to be the mucosa, which is often dimmer than the nose above it."""
TAILS = 0.3


class Edges(NamedTuple):
    """One for each profile. Grey values run from 0 for air to about 1 for tissue."""

    offset_mm: Array
    air: Array
    tissue: Array

    @property
    def trust(self) -> Array:
        """From 0, where there is no step from air to tissue, to 1."""
        clear = np.interp(self.tissue - self.air, [0.08, 0.5], [0, 1])
        trust: Array = clear * np.interp(self.air, [0.35, 0.65], [1, 0])
        return trust


def find_edges(profiles: Array, lean_mm: float, reach_mm: float, ceiling_mm: Array) -> Edges:
    """The likeliest rise within about `reach_mm` of `lean_mm` below each profile's middle.

    It must be under the profile's ceiling.
    """
    return Edges(*_likeliest(profiles, lean_mm, reach_mm, ceiling_mm))


@kernel
def _likeliest(profiles: Array, lean_mm: float, reach_mm: float, ceiling_mm: Array) -> Array:
    found = np.zeros((3, len(profiles)))
    for row, grey in enumerate(profiles):
        best, start = 0.0, 0
        while start < len(grey) - 1:
            stop, steepest = start, 0.0
            while stop < len(grey) - 1 and grey[stop + 1] > grey[stop] + 1e-6:
                steepest = max(steepest, grey[stop + 1] - grey[stop])
                stop += 1
            # The centre of a whole rise is steadier than its steepest place.
            total = moment = 0.0
            for place in range(start, stop):
                weight = max(grey[place + 1] - grey[place] - TAILS * steepest, 0.0)
                total, moment = total + weight, moment + weight * (OFFSETS_MM[place] + STEP_MM / 2)
            offset = moment / max(total, 1e-12)
            score = min(grey[stop] - grey[start], CLEAR_RISE) ** 2
            score *= np.exp(-0.5 * ((offset + lean_mm) / reach_mm) ** 2)
            if score > best and offset < ceiling_mm[row]:
                best = score
                found[0, row], found[1, row], found[2, row] = offset, grey[start], grey[stop]
            start = stop + 1
    return found
