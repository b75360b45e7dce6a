"""One anatomy for all recordings of a speaker, and how each recording's head departs from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from uvula.api.measure import reference_shape
from uvula.data.layout import Layout
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.measure.anatomy import palate_axes
from uvula.measure.frame import fix_to_palate, typical_shape
from uvula.shape.arrays import Array
from uvula.tracking.anatomy import impose_anatomy
from uvula.tracking.footage import spread

SHIFTED_MM, TURNED_DEG = 4.0, 4.0
"""A head that lies this far from the speaker's usual place was repositioned."""


class Head(NamedTuple):
    typical_mm: Array
    """(points, 2): the recording's median shape, in the frame of its palate"""
    centre_mm: Array
    """(2,): where the middle of the hard palate lies in the image"""
    axes: Array
    """(2, 2): forwards and upwards, in the image"""


def head_of(tracks: xr.Dataset) -> Head:
    layout, pixel_mm = layout_of(tracks), tracks.attrs["pixel_mm"]
    good = np.flatnonzero(tracks.flag.values != Flag.BAD_FRAME)
    sample = tracks.isel(frame=spread(good, 256))
    seen = np.median(shapes_of(sample), axis=0) * np.float64(pixel_mm)
    centre = seen[layout.indices("hard_palate")].mean(0)
    return Head(reference_shape([sample]) * pixel_mm, centre, palate_axes(seen, layout)[1])


def shared_anatomy(heads: Sequence[Head], layout: Layout) -> tuple[Array, list[dict[str, object]]]:
    """The speaker's reference shape in millimetres, and each head's departure from the usual."""
    typical, centres, axes = map(np.array, zip(*heads, strict=True))
    reference = typical_shape(typical, layout) if len(heads) > 1 else typical[0]
    palate = layout.indices("hard_palate")
    misses = (fix_to_palate(typical, reference, layout) - reference)[:, palate]
    misfits = np.sqrt((misses**2).sum(2).mean(1))
    forwards = axes[:, 0] @ [1, 1j]

    def departures(usual: int) -> tuple[Array, Array]:
        shifts = np.linalg.norm(centres - centres[usual], axis=1)
        return shifts, np.abs(np.angle(forwards / forwards[usual], deg=True))

    # The usual place is a real recording's: midway between two sessions, the head never lay.
    shifts, turns = departures(min(range(len(heads)), key=lambda k: np.sum(departures(k))))
    return reference, [
        {
            "head_shift_mm": round(float(shift), 2),
            "head_turn_deg": round(float(turn), 2),
            "repositioned": bool(shift > SHIFTED_MM or turn > TURNED_DEG),
            "palate_misfit_mm": round(float(misfit), 2),
        }
        for shift, turn, misfit in zip(shifts, turns, misfits, strict=True)
    ]


def with_palate(tracks: xr.Dataset, reference_mm: Array, head: Head) -> xr.Dataset:
    """The tracks with the speaker's hard palate in place of this recording's estimate of it."""
    shapes, layout = shapes_of(tracks), layout_of(tracks)
    # The axes mirror the palate if the head faces the other way in this recording.
    palate = reference_mm[layout.indices("hard_palate")] @ head.axes / tracks.attrs["pixel_mm"]
    impose_anatomy(shapes, layout, tracks.flag.values != Flag.BAD_FRAME, palate)
    dims = tracks.x_px.dims
    return tracks.assign(x_px=(dims, shapes[..., 0]), y_px=(dims, shapes[..., 1]))
