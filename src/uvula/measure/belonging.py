"""Whether contours belong to a recording: by its fingerprint, or else by the edges in its image."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import xarray as xr

from uvula.data.fingerprint import fingerprint_of, is_same_recording
from uvula.data.labels import Contour
from uvula.data.layout import runs
from uvula.data.recording import Recording
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, resample
from uvula.shape.poses import as_complex, unit_tangents

STEPS_PER_SIDE = 68
"""Distances here are in steps: 1/68 of the image's shorter side, as a pixel of USC-TIMIT is."""
# The rest were set by hand, on the data of `benchmarks.belonging`.
CHECKED_FRAMES = 6
BLUR_STEPS = 0.8
"""The SD of the Gaussian through which edges are found."""
NEAR_STEPS = 0.5
"""The small shift of the contours in search of the edges, and the spacing of the shifts tried."""
FAR_STEPS = 2.0
"""The larger shift."""
FAINT_EDGE_SHARE = 0.3
"""An edge with this share of the image's mean slope counts half, so that noise counts little."""
MIN_SAMPLES = 8
"""On one articulator."""
MAX_SAMPLES = 400
MIN_AGREEMENT_OF_TRACKS = 0.57
"""What tracks without a fingerprint need. Over their own images they reach 0.7."""


class Agreement(NamedTuple):
    """From 0 to 1: how well contours follow an image's edges, after a small or a larger shift."""

    near: float
    far: float


def check_tracks_fit(tracks: xr.Dataset, recording: Recording, name: str = "The tracks") -> None:
    """Refuse tracks that were made from another recording. They may hold only some frames."""
    rows, columns = recording.image_shape
    size = tracks.attrs.get("width_px", columns), tracks.attrs.get("height_px", rows)
    count = int(tracks.frame.max()) + 1
    remedy = "Check that they belong together, or track it again."
    if size != (columns, rows) or count > recording.n_frames:
        raise UvulaError(
            f"{name} have {count:,} frames of {size[0]}×{size[1]} pixels, but {recording.name} has "
            f"{recording.n_frames:,} of {columns}×{rows}. {remedy}"
        )
    if recording.path is None:
        return  # Frames in memory may well be a processed copy.
    source = tracks.attrs.get("recording", recording.name)
    if "fingerprint" in tracks.attrs:
        fits = is_same_recording(tracks.attrs["fingerprint"], fingerprint_of(recording))
    elif source != recording.name and count != recording.n_frames:
        fits = False
    else:
        predicted = np.flatnonzero(np.isin(tracks.flag.values, [Flag.OK, Flag.DOUBTFUL]))
        seen = tracks.isel(frame=frames_to_check(predicted))
        contours = map(layout_of(seen).split, shapes_of(seen).astype(float))
        frames = dict(zip(seen.frame.values.tolist(), contours, strict=True))
        fits = edge_agreement(frames, recording).near >= MIN_AGREEMENT_OF_TRACKS
    if not fits:
        source = "another recording" if source == recording.name else source
        raise UvulaError(f"{name} were made from {source}, not from {recording.name}. {remedy}")


def frames_to_check(frames: Collection[int]) -> list[int]:
    """Enough of these frames to tell whose they are, evenly spread."""
    return list(frames)[:: len(frames) // CHECKED_FRAMES + 1]


def edge_agreement(frames: Mapping[int, Mapping[str, Contour]], recording: Recording) -> Agreement:
    """The median over these frames. Where nothing can be told it is 1, so nothing is refused."""
    if not frames:
        return Agreement(1, 1)
    steps = np.arange(-FAR_STEPS, FAR_STEPS + NEAR_STEPS, NEAR_STEPS)
    shifts = np.reshape(np.meshgrid(steps, steps), (2, -1)).T
    images = recording.take(list(frames)).astype(float)
    scores = [
        _agreement(image, curves, shifts)
        for image, contours in zip(np.nan_to_num(images), frames.values(), strict=True)
        if (curves := _stretches(contours)) and np.ptp(image) > 0
    ]
    if not scores:
        return Agreement(1, 1)
    typical = np.median(scores, axis=0)
    return Agreement(typical[np.abs(shifts).max(1) <= NEAR_STEPS].max(), typical.max())


def _stretches(contours: Mapping[str, Contour]) -> list[Array]:
    """Each articulator apart, since the tissue may be bright along one and dark along the next."""
    curves = (c.points[at] for c in contours.values() for _, at in runs(c.articulators))
    return [curve for curve in curves if arc_length(curve)[-1] > 0]


def _agreement(image: Array, curves: list[Array], shifts: Array) -> Array:
    """For each shift, from 0 to 1: how steadily the brightness changes across the curves.

    Along a true boundary the tissue is always on one side. Along any other curve, the changes
    point every way and cancel out.
    """
    from scipy import ndimage

    step_px = max(1.0, min(image.shape) / STEPS_PER_SIDE)
    slope_x, slope_y = (
        ndimage.gaussian_filter(image, BLUR_STEPS * step_px, order) for order in ((0, 1), (1, 0))
    )
    slopes = slope_x + 1j * slope_y
    faint = FAINT_EDGE_SHARE * np.abs(slopes).mean()
    totals, count = np.zeros(len(shifts)), 0
    for curve in curves:
        n_samples = np.clip(arc_length(curve)[-1] / step_px, MIN_SAMPLES, MAX_SAMPLES)
        points = resample(curve, int(n_samples))
        normals = 1j * unit_tangents([as_complex(points)])
        x, y = (points + step_px * shifts[:, None]).transpose(2, 0, 1)
        found = ndimage.map_coordinates(slopes, [y, x], order=1)
        across = (found * normals.conj()).real / (np.abs(found) + faint)
        totals += np.abs(across.sum(1))
        count += len(points)
    return totals / count
