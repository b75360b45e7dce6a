"""From a file of tracks, and the files that go with it, to its tables."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import uvula
from uvula.api.tables import Sampling, Tables
from uvula.errors import UvulaError
from uvula.io.files import PathLike

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from uvula.measure.tube import Coefficients


def measure_tracks(
    path: PathLike,
    *,
    textgrid: uvula.TextGrid | PathLike | None = None,
    tier: str | None = None,
    word_tier: str | None = None,
    steps: int = 1,
    audio_offset_s: float = 0.0,
    reference: Sequence[PathLike] = (),
    alpha: Coefficients = None,
    beta: Coefficients = None,
    intensity: bool = False,
    regions: Sequence[uvula.Region] = (),
    video: PathLike | None = None,
    columns: PathLike | None = None,
    pixel_mm: float | None = None,
    fps: float | None = None,
    corpus: str | None = None,
    corrected: bool = True,
) -> Tables:
    """Open a file of tracks for measuring, as `uvula measure` does.

    Parameters
    ----------
    path
        The tracks, from `uvula track` or `track_file`.
    textgrid
        The phones, or their file. Tokens and gestures need them.
    tier, word_tier, steps, audio_offset_s
        As in `measure_intervals`.
    reference
        Files of tracks of the same speaker, to take the anatomical frame and the grid from.
    alpha, beta
        As in `tract_profile`.
    intensity
        Add the columns of `region_intensity` to the frames.
    regions
        Add those, and a column for each of these further regions.
    video
        The recording, for intensities. By default the one beside the tracks.
    columns
        A table of your own measures, by `frame` or `time_s`, to add to the frames.
    pixel_mm, fps, corpus
        As in `calibrate`.
    corrected
        As in `read_tracks`.

    Returns
    -------
    Tables
        With `frames`, `profile`, `contours`, `tokens()` and `gestures()`. Each is made when it is
        first asked for.

    Examples
    --------
    >>> tables = uvula.measure_tracks("demo/tracks.nc", textgrid="demo/speech.TextGrid")
    >>> len(tables.frames)
    120
    >>> vowels = tables.tokens().query("label == 'a'")
    """

    def read(file: PathLike) -> xr.Dataset:
        tracks = uvula.read_tracks(file, corrected=corrected)
        return uvula.calibrate(tracks, pixel_mm=pixel_mm, fps=fps, corpus=corpus)

    if textgrid is not None and not isinstance(textgrid, uvula.TextGrid):
        textgrid = uvula.read_textgrid(textgrid)
    tracks = read(path)
    video_name = Path(tracks.attrs.get("recording", "?"))
    shape = recording = None
    if reference:
        shape = uvula.reference_shape([read(file) for file in reference], like=tracks)
    if intensity or regions:
        recording = uvula.read_recording(video or _video_beside(Path(path), video_name))
    return Tables(
        tracks,
        textgrid,
        Sampling(tier=tier, word_tier=word_tier, steps=steps),
        audio_offset_s,
        reference=shape,
        alpha=alpha,
        beta=beta,
        recording=recording,
        regions=regions,
        own_columns=_own_columns(columns, video_name.stem) if columns else None,
    )


def _video_beside(tracks: Path, name: Path) -> Path:
    video = tracks.parent / name.name
    if not video.exists():
        raise UvulaError(f"Intensities need {name}, which is not beside {tracks}. Give --video.")
    return video


def _own_columns(path: PathLike, recording: str) -> pd.DataFrame:
    from uvula.io.tables.series import read_series, rows_of

    rows = rows_of(read_series(path), recording)
    if rows.empty:
        raise UvulaError(f"{path} has no rows for the recording {recording}.")
    return rows
