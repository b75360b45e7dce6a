"""Giving tracks another pixel size or frame rate."""

import numpy as np
import xarray as xr

from uvula.data.clock import SAME_RATE, steady_times
from uvula.data.recording import check_calibration
from uvula.io.recordings.presets import find_preset, preset_pixel_mm
from uvula.measure.speaker import name_of


def calibrate(
    tracks: xr.Dataset,
    *,
    pixel_mm: float | None = None,
    fps: float | None = None,
    corpus: str | None = None,
) -> xr.Dataset:
    """Set the pixel size or the frame rate of tracks that lack it, or have it wrong.

    Parameters
    ----------
    tracks
        From `track` or `read_tracks`. They are not changed.
    pixel_mm
        The side of a pixel.
    fps
        Frames per second. Frame k is then at k / fps.
    corpus
        "usc-timit", "usc-75", "artspeech" or "goettingen". It sets both, unless they are given.

    Returns
    -------
    xarray.Dataset
        The same points, with new attributes `pixel_mm` and `fps`, and new times `time_s`.

    Examples
    --------
    >>> tracks = uvula.calibrate(uvula.read_tracks("demo/tracks.nc"), pixel_mm=3.0, fps=25)
    >>> float(tracks.time_s[50])
    2.0
    """
    check_calibration(pixel_mm, fps)
    if corpus is not None:
        preset = find_preset(corpus)
        rows = tracks.attrs.get("height_px", preset.pixels)
        columns = tracks.attrs.get("width_px", preset.pixels)
        pixel_mm = pixel_mm or preset_pixel_mm(corpus, name_of(tracks), (rows, columns))
        if fps is None:
            return _retimed(tracks.assign_attrs(pixel_mm=pixel_mm), preset.fps, keep_gaps=True)
    if pixel_mm:
        tracks = tracks.assign_attrs(pixel_mm=pixel_mm)
    return _retimed(tracks, fps, keep_gaps=False) if fps else tracks


def _retimed(tracks: xr.Dataset, fps: float, *, keep_gaps: bool) -> xr.Dataset:
    """At this rate. With `keep_gaps`, frames that the recording dropped still leave theirs."""
    old_s, new_s = tracks.time_s.values, tracks.frame.values / fps
    if keep_gaps and np.isclose(tracks.attrs.get("fps", 0), fps, rtol=SAME_RATE):
        return tracks
    if keep_gaps and (np.diff(tracks.frame) == 1).all() and (steady := steady_times(old_s)):
        new_s = old_s * steady[1] / fps
    # The sound keeps its distance from the first frame.
    if "audio_start_s" in tracks.attrs and np.isfinite(shift_s := new_s[0] - old_s[0]):
        tracks = tracks.assign_attrs(audio_start_s=tracks.audio_start_s + float(shift_s))
    return tracks.assign_attrs(fps=fps).assign_coords(time_s=("frame", new_s))
