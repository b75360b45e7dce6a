"""Chosen frames with their contours, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from uvula.data.recording import Recording
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.measure.belonging import check_tracks_fit
from uvula.measure.intervals import audio_times, labels_at
from uvula.plot.panels import set_title
from uvula.plot.style import contour_colours, grey_range, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Sizes and limits, all chosen by eye.
USUAL_FRAMES = 12
MAX_FRAMES = 144
FRAME_WIDTH_IN = 2.0
WIDEST_SHEET_IN = 14.0
CAPTION_IN = 0.2


def contact_sheet(
    recording: Recording,
    tracks: xr.Dataset,
    *,
    frames: Sequence[int] | None = None,
    columns: int = 4,
    textgrid: TextGrid | None = None,
    tier: str | None = None,
    audio_offset_s: float = 0.0,
) -> Figure:
    """Draw some frames side by side, with their contours.

    Parameters
    ----------
    recording
        From `read_recording`.
    tracks
        Of that recording.
    frames
        Up to 144 frames, counted from 0. By default twelve, evenly spaced.
    columns
        How many frames stand in a row.
    textgrid
        Adds the phone to each caption.
    tier, audio_offset_s
        As in `measure_intervals`.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each frame. Its caption has the number, the time, and any flag.

    Examples
    --------
    >>> recording = uvula.read_recording("demo/speech.mp4")
    >>> sheet = uvula.contact_sheet(recording, uvula.read_tracks("demo/tracks.nc"), frames=[10, 20])
    >>> len(sheet.axes)
    2
    """
    check_tracks_fit(tracks, recording)
    tracked = tracks.frame.values
    if frames is None:
        evenly_spaced = np.linspace(0, len(tracked) - 1, USUAL_FRAMES, dtype=int)
        frames = np.unique(tracked[evenly_spaced]).tolist()
    if not 0 < len(frames) <= MAX_FRAMES or columns < 1:
        raise UvulaError(f"A contact sheet holds 1 to {MAX_FRAMES} frames, in 1 or more columns.")
    if absent := set(frames) - set(tracked.tolist()):
        raise UvulaError(
            f"The tracks have frames {tracked[0]} to {tracked[-1]}, not {min(absent)}."
        )
    images, chosen = recording.take(frames), tracks.sel(frame=list(frames))
    layout = layout_of(tracks)
    black, white = grey_range(images)
    phones = [""] * len(frames)
    if textgrid:
        time_s = audio_times(tracks, audio_offset_s)[np.searchsorted(tracked, frames)]
        phones = labels_at(textgrid.tier(tier), time_s).tolist()

    columns = min(columns, len(frames))
    rows = ceil(len(frames) / columns)
    height_px, width_px = recording.image_shape
    width_in = min(FRAME_WIDTH_IN, WIDEST_SHEET_IN / columns)
    height_in = width_in * height_px / width_px + CAPTION_IN
    with new_figure(columns * width_in, rows * height_in) as figure:
        for index, (image, shape) in enumerate(zip(images, shapes_of(chosen), strict=True)):
            axes = figure.add_subplot(rows, columns, index + 1)
            axes.imshow(
                image,
                cmap="gray",
                vmin=black,
                vmax=white,
                interpolation="bilinear",
                interpolation_stage="data",  # Scales one channel, not four.
            )
            axes.set_autoscale_on(False)
            axes.set_axis_off()
            set_title(axes, _caption(chosen.isel(frame=index), phones[index]))
            for name, colour in contour_colours(layout).items():
                axes.plot(*shape[layout.slices[name]].T, color=colour, linewidth=0.8)
    return figure


def flag_in_words(flag: int) -> str:
    """What a picture says of a frame; nothing if all is well."""
    return "" if flag == Flag.OK else Flag(flag).name.lower().replace("_", " ")


def _caption(frame: xr.Dataset, phone: str) -> str:
    parts = [
        f"frame {int(frame.frame)}",
        f"{float(frame.time_s):.2f} s" if np.isfinite(frame.time_s) else "",
        " ".join(phone.split()),
        flag_in_words(int(frame.flag)),
    ]
    return ", ".join(part for part in parts if part)
