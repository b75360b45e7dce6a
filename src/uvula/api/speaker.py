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
from uvula.threads import one_blas_thread
from uvula.tracking.anatomy import impose_anatomy

SHIFTED_MM = 4.0
"""A head that lies this far from the speaker's usual place was repositioned. Set by hand."""
TURNED_DEG = 4.0
"""So was one that is turned this far."""
MAX_MISFIT_MM = {("hard_palate",): 0.6, ("hard_palate", "pharynx"): 3.0}
"""How far these parts may differ (RMS, after a rigid fit) between recordings of one person.
Just above the most that `benchmarks/belonging.py` finds within a speaker, across sessions."""
HEAD_FRAMES = 256
"""A `Head` is the median of at most this many frames."""
MAX_CANDIDATES = 200
"""How many of a speaker's recordings are tried as the typical one, to bound the time."""


class Head(NamedTuple):
    """The anatomy that one recording shows, and where it lies in the image."""

    typical_mm: Array
    """(points, 2): the recording's median shape, in its anatomical frame"""
    centre_mm: Array
    """(2,): where the middle of the hard palate lies in the image"""
    axes: Array
    """(2, 2): forwards and upwards, in the image"""


@one_blas_thread()
def pool_speaker(recordings: Sequence[xr.Dataset]) -> list[xr.Dataset]:
    """Give all recordings of one speaker the same hard palate and reference shape.

    Both are the median over the recordings, so their measures compare with each other. A corpus
    run does this by itself.

    Parameters
    ----------
    recordings
        The tracks of each recording, with a pixel size. Tracks whose palates do not match are
        refused.

    Returns
    -------
    list of xarray.Dataset
        The tracks in the same order, each with the attribute `reference_px`.
    """
    if len(recordings) < 2:
        return list(recordings)
    heads = _heads_of_one_person(recordings)
    reference_mm, _ = shared_anatomy(heads, layout_of(recordings[0]))
    return [with_anatomy(t, reference_mm, h) for t, h in zip(recordings, heads, strict=True)]


@one_blas_thread()
def reference_shape(recordings: Sequence[xr.Dataset], *, like: xr.Dataset | None = None) -> Array:
    """Find a speaker's median shape, to measure all their recordings in one anatomical frame.

    Parameters
    ----------
    recordings
        The tracks of each recording, with a pixel size. Tracks whose palates do not match each
        other, or that of `like`, are refused.
    like
        The tracks that the shape is for. By default the first of `recordings`.

    Returns
    -------
    numpy.ndarray
        (points, 2), in the pixel size of `like`. Give it as `reference` to `tract_variables`.

    Examples
    --------
    >>> tracks = uvula.read_tracks("demo/tracks.nc")
    >>> early, late = tracks.isel(frame=slice(60)), tracks.isel(frame=slice(60, None))
    >>> reference = uvula.reference_shape([early, late])
    >>> variables = uvula.tract_variables(late, reference=reference)
    """
    shape = speaker.reference_shape(recordings, like=like)
    compared = [*recordings] if like is None else [like, *recordings]
    if len(compared) > 1:
        _heads_of_one_person(compared)
    return shape


def head_of(tracks: xr.Dataset) -> Head:
    layout, pixel_mm = layout_of(tracks), speaker.pixel_mm_of(tracks)
    good = np.flatnonzero(~np.isin(tracks.flag.values, [Flag.BAD_FRAME, Flag.UNUSABLE]))
    sample = tracks.isel(frame=good[:: len(good) // HEAD_FRAMES + 1])
    typical = speaker.reference_shape([sample]) * pixel_mm
    seen = np.nanmedian(shapes_of(sample), axis=0) * np.float64(pixel_mm)
    centre = seen[layout.indices("hard_palate")].mean(0)
    return Head(typical, centre, head_axes(seen, layout)[1])


def matching_groups(heads: Sequence[Head], layout: Layout) -> list[list[int]]:
    """The indices of the heads that can be one person's, largest group first."""
    typical = np.array([head.typical_mm for head in heads])
    left, groups = np.arange(len(heads)), []
    while len(left):
        candidates = left[:: len(left) // MAX_CANDIDATES + 1]
        shares = [
            misfits_mm(typical[candidates], typical[left], layout.indices(*parts)) / most
            for parts, most in MAX_MISFIT_MM.items()
        ]
        misfit = np.max(shares, axis=0)
        # A misfit of 1 is the limit. The group forms round the candidate that fits most others.
        typical_one = np.minimum(misfit, 1).sum(1).argmin()
        members = misfit[typical_one] <= 1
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
    forwards = as_complex(axes[:, 0])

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
    rows = ~np.isin(flags, [Flag.CORRECTED, Flag.UNUSABLE])
    if (flags[rows] != Flag.BAD_FRAME).any():
        predicted = shapes[rows]
        impose_anatomy(predicted, layout, flags[rows] != Flag.BAD_FRAME, palate)
        shapes[rows] = predicted
    dims = tracks.x_px.dims
    pooled = tracks.assign(x_px=(dims, shapes[..., 0]), y_px=(dims, shapes[..., 1]))
    return pooled.assign_attrs(reference_px=reference_px.ravel())


def _heads_of_one_person(recordings: Sequence[xr.Dataset]) -> list[Head]:
    names, layout = [speaker.name_of(tracks) for tracks in recordings], layout_of(recordings[0])
    for tracks in recordings:
        speaker.check_same_points(tracks, recordings[0])
    heads = [head_of(tracks) for tracks in recordings]
    most, *others = matching_groups(heads, layout)
    if others:
        raise UvulaError(
            f"The palates in {names[others[0][0]]} and {names[most[0]]} do not match, so they "
            "cannot share a reference. Check that they show one person, in the same slice, and "
            "check their pixel sizes."
        )
    return heads
