"""A speaker's guided factor analysis, and its scores."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from uvula.api.result_tables import frame_table
from uvula.api.speaker import reference_shape
from uvula.data.tracks import Flag, layout_of
from uvula.errors import UvulaError
from uvula.measure.factors import Factors, guided_factors
from uvula.measure.speaker import FixedFrames, fixed_blocks, name_of, pixel_mm_of, reference_mm
from uvula.threads import one_blas_thread

MAX_FRAMES = 5000
"""An even sample of a speaker's frames is thinned to stay under this, so that memory is flat."""


@one_blas_thread()
def guided_factor_analysis(recordings: xr.Dataset | Iterable[xr.Dataset]) -> Factors:
    """Find one speaker's factors of the jaw, tongue, lips, velum and larynx.

    Parameters
    ----------
    recordings
        The tracks of one or more recordings of the speaker. Only frames that are flagged "ok" or
        "corrected" count. Tracks whose palates do not match are refused. A generator keeps only
        one recording in memory at a time.

    Returns
    -------
    Factors
        With their loadings, and the variance that each explains. `factor_scores` applies them.

    Examples
    --------
    >>> factors = uvula.guided_factor_analysis(uvula.read_tracks("demo/tracks.nc"))
    >>> factors.names[:3]
    ('jaw', 'tongue_1', 'tongue_2')
    """
    samples, every, count = list[xr.Dataset](), 1, 0
    for tracks in [recordings] if isinstance(recordings, xr.Dataset) else recordings:
        good = np.flatnonzero(np.isin(tracks.flag.values, (Flag.OK, Flag.CORRECTED)))
        places = count + np.arange(len(good))
        count += len(good)
        samples.append(tracks.isel(frame=good).assign_coords(place=("frame", places)))
        while count > every * MAX_FRAMES:
            every *= 2
        thinned = (_every(sample, every) for sample in samples)
        samples = [sample for sample in thinned if sample.sizes["frame"]]
    if not samples:
        raise UvulaError("Factors need frames that are flagged ok, and these tracks have none.")
    # Tracks that were pooled already all hold the same reference.
    references = {tuple(np.ravel(sample.attrs.get("reference_px", ()))) for sample in samples}
    is_pooled = len(references) == 1 and "reference_px" in samples[0].attrs
    fixed = reference_mm(samples[0], None if is_pooled else reference_shape(samples))
    blocks = [block for sample in samples for block in fixed_blocks(sample, fixed)]
    sample = FixedFrames(*map(np.concatenate, zip(*blocks, strict=True)))
    return guided_factors(sample, fixed, layout_of(samples[0]))


def _every(sample: xr.Dataset, step: int) -> xr.Dataset:
    """One in `step` of the good frames, whose `place` counts on through all the recordings."""
    is_kept = sample["place"].values % step == 0
    return sample if is_kept.all() else sample.isel(frame=is_kept)


@one_blas_thread()
def factor_scores(factors: Factors, tracks: xr.Dataset) -> pd.DataFrame:
    """Give the score of each factor in each frame.

    Parameters
    ----------
    factors
        From `guided_factor_analysis`.
    tracks
        Of a recording of the same speaker.

    Returns
    -------
    pandas.DataFrame
        A row per frame: `frame`, `time_s`, the scores in SD (`jaw_score`, `tongue_1_score` and so
        on), `quality` and `flag`. `measure_intervals`, `gestures` and the figures take this table.
    """
    if layout_of(tracks) != factors.layout:
        raise UvulaError(f"The tracks of {name_of(tracks)} have other points than these factors.")
    fixed = reference_mm(tracks, factors.reference_mm / pixel_mm_of(tracks))
    scores = np.concatenate([factors.scores_of(block) for block in fixed_blocks(tracks, fixed)])
    names = [f"{name}_score" for name in factors.names]
    return frame_table(tracks, dict(zip(names, scores.T, strict=True)))
