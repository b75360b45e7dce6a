"""Chosen frames with their contours, side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from uvula.data.recording import Recording
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.measure.belonging import check_tracks_fit
from uvula.measure.intervals import audio_times, labels_at
from uvula.plot.style import contour_colours, grey_range, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL_FRAMES, MOST_FRAMES = 12, 144


def contact_sheet(
    recording: Recording,
    tracks: xr.Dataset,
    *,
    frames: Sequence[int] | None = None,
    columns: int = 4,
    textgrid: TextGrid | None = None,
    tier: str | None = None,
    audio_offset_s: float = 0.0,
) -> "Figure":
    """These frames, counted from 0, with their contours and phones; by default twelve in all."""
    check_tracks_fit(tracks, recording)
    tracked = tracks.frame.values
    if frames is None:
        frames = np.unique(
            tracked[np.linspace(0, len(tracked) - 1, USUAL_FRAMES, dtype=int)]
        ).tolist()
    if not 0 < len(frames) <= MOST_FRAMES or columns < 1:
        raise UvulaError(f"A contact sheet holds 1 to {MOST_FRAMES} frames, in 1 or more columns.")
    if absent := set(frames) - set(tracked.tolist()):
        raise UvulaError(
            f"The tracks have frames {tracked[0]} to {tracked[-1]}, not {min(absent)}."
        )
    images, chosen = recording.take(frames), tracks.sel(frame=list(frames))
    layout, (black, white) = layout_of(tracks), grey_range(images)
    phones = [""] * len(frames)
    if textgrid:
        heard_s = audio_times(tracks, audio_offset_s)[np.searchsorted(tracked, frames)]
        phones = labels_at(textgrid.tier(tier), heard_s).tolist()
    columns = min(columns, len(frames))
    rows = -(-len(frames) // columns)
    width = min(2.0, 14 / columns)
    height = width * images.shape[1] / images.shape[2] + 0.2
    with new_figure(columns * width, rows * height) as figure:
        for place, (image, shape) in enumerate(zip(images, shapes_of(chosen), strict=True)):
            axes = figure.add_subplot(rows, columns, place + 1)
            axes.imshow(image, cmap="gray", vmin=black, vmax=white, interpolation="bilinear")
            axes.set(autoscale_on=False, title=_caption(chosen.isel(frame=place), phones[place]))
            axes.set_axis_off()
            for name, colour in contour_colours(layout).items():
                axes.plot(*shape[layout.slices[name]].T, color=colour, linewidth=0.8)
    return figure


def flag_note(flag: int) -> str:
    """What a picture says of a frame; nothing if all is well."""
    return "" if flag == Flag.OK else Flag(flag).name.lower().replace("_", " ")


def _caption(frame: xr.Dataset, phone: str) -> str:
    time = f"{float(frame.time_s):.2f} s" if np.isfinite(frame.time_s) else ""
    parts = f"frame {int(frame.frame)}", time, " ".join(phone.split()), flag_note(int(frame.flag))
    return ", ".join(filter(None, parts))
