"""One anatomy for all recordings of a speaker, and never for two people."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from uvula.data.layout import Layout
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.measure import speaker
from uvula.measure.anatomy import head_axes
from uvula.measure.frame import fix_to_palate, typical_shape
from uvula.shape.arrays import Array
from uvula.shape.poses import as_complex, rigid_misfits
from uvula.tracking.anatomy import impose_anatomy

SHIFTED_MM, TURNED_DEG = 4.0, 4.0
"""A head that lies this far from the speaker's usual place was repositioned."""
MOST_MISFIT_MM = {("hard_palate",): 0.6, ("hard_palate", "pharynx"): 3.0}
"""How far these parts may differ (RMS, after a rigid fit) between recordings of one person.
Just above the most that `benchmarks/belonging.py` finds within a speaker, across sessions."""
SAMPLED_FRAMES = 256
MOST_CANDIDATES = 200
"""How many of a speaker's recordings are tried as the typical one."""


class Head(NamedTuple):
    typical_mm: Array
    """(points, 2): the recording's median shape, in its anatomical frame"""
    centre_mm: Array
    """(2,): where the middle of the hard palate lies in the image"""
    axes: Array
    """(2, 2): forwards and upwards, in the image"""


def pool_speaker(recordings: Sequence[xr.Dataset]) -> list[xr.Dataset]:
    """The tracks of one speaker's recordings, with one hard palate and one reference shape.

    Both are the median over the recordings, so measures of the results compare with each other.
    This is what a corpus run does. Tracks whose palates do not match are refused.
    """
    if len(recordings) < 2:
        return list(recordings)
    heads = _heads_of_one_person(recordings)
    reference_mm, _ = shared_anatomy(heads, layout_of(recordings[0]))
    return [with_anatomy(t, reference_mm, h) for t, h in zip(recordings, heads, strict=True)]


def reference_shape(recordings: Sequence[xr.Dataset], *, like: xr.Dataset | None = None) -> Array:
    """One speaker's typical shape (points, 2), in the pixel size of `like` or the first tracks.

    Tracks whose palates do not match each other, or that of `like`, are refused.
    """
    shape = speaker.reference_shape(recordings, like=like)
    compared = [*recordings] if like is None else [like, *recordings]
    if len(compared) > 1:
        _heads_of_one_person(compared)
    return shape


def head_of(tracks: xr.Dataset) -> Head:
    layout, pixel_mm = layout_of(tracks), speaker.pixel_mm_of(tracks)
    good = np.flatnonzero(~np.isin(tracks.flag.values, [Flag.BAD_FRAME, Flag.UNUSABLE]))
    sample = tracks.isel(frame=good[:: len(good) // SAMPLED_FRAMES + 1])
    typical = speaker.reference_shape([sample]) * pixel_mm
    seen = np.nanmedian(shapes_of(sample), axis=0) * np.float64(pixel_mm)
    centre = seen[layout.indices("hard_palate")].mean(0)
    return Head(typical, centre, head_axes(seen, layout)[1])


def matching_groups(heads: Sequence[Head], layout: Layout) -> list[list[int]]:
    """The places of the heads that can be one person's, largest group first."""
    typical = np.array([head.typical_mm for head in heads])
    left, groups = np.arange(len(heads)), []
    while len(left):
        candidates = left[:: len(left) // MOST_CANDIDATES + 1]
        shares = [
            misfits_mm(typical[candidates], typical[left], layout.indices(*parts)) / most
            for parts, most in MOST_MISFIT_MM.items()
        ]
        misfit = np.max(shares, axis=0)
        members = misfit[np.minimum(misfit, 1).sum(1).argmin()] <= 1
        groups.append(left[members].tolist())
        left = left[~members]
    return sorted(groups, key=len, reverse=True)


def misfits_mm(shapes: Array, others: Array, points: Array) -> Array:
    """(shapes, others): the RMS distance between these points, after the best turn and shift."""
    return rigid_misfits(as_complex(shapes[:, points]), as_complex(others[:, points]))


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


def with_anatomy(tracks: xr.Dataset, reference_mm: Array, head: Head) -> xr.Dataset:
    """The tracks with the speaker's reference shape, and its hard palate in place of their own."""
    shapes, layout, flags = shapes_of(tracks), layout_of(tracks), tracks.flag.values
    reference_px = reference_mm / tracks.attrs["pixel_mm"]
    # The axes mirror the palate if the head faces the other way in this recording.
    palate = reference_px[layout.indices("hard_palate")] @ head.axes
    rows = flags < Flag.CORRECTED
    if (flags[rows] != Flag.BAD_FRAME).any():
        predicted = shapes[rows]
        impose_anatomy(predicted, layout, flags[rows] != Flag.BAD_FRAME, palate)
        shapes[rows] = predicted
    dims = tracks.x_px.dims
    pooled = tracks.assign(x_px=(dims, shapes[..., 0]), y_px=(dims, shapes[..., 1]))
    return pooled.assign_attrs(reference_px=reference_px.ravel())


def _heads_of_one_person(recordings: Sequence[xr.Dataset]) -> list[Head]:
    names, layout = [speaker.name_of(tracks) for tracks in recordings], layout_of(recordings[0])
    for name, tracks in zip(names, recordings, strict=True):
        if layout_of(tracks) != layout:
            raise UvulaError(
                f"The tracks of {name} and {names[0]} have different points, so they cannot share "
                "a reference. Track both with one model."
            )
    heads = [head_of(tracks) for tracks in recordings]
    most, *others = matching_groups(heads, layout)
    if others:
        raise UvulaError(
            f"The palates in {names[others[0][0]]} and {names[most[0]]} do not match, so they "
            "cannot share a reference. Check that they show one person, in the same slice, and "
            "check their pixel sizes."
        )
    return heads
