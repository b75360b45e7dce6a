"""The mean shape of the whole tract for each phone of one recording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from uvula.data.textgrid import TextGrid
from uvula.data.tracks import layout_of
from uvula.errors import UvulaError
from uvula.measure.intervals import audio_times, describe_intervals, with_labels
from uvula.measure.speaker import reference_mm, shapes_at
from uvula.plot.panels import MAX_PANELS, SHAPE_AXES, add_panels, draw_band, face_left, set_title
from uvula.plot.style import BLUE, COLOURS, PAGE_WIDTH_IN, new_figure
from uvula.shape.arrays import Array
from uvula.shape.curves import unit_normals
from uvula.threads import one_blas_thread

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Sizes and limits, all chosen by eye.
MAX_IN_ONE_PANEL = 4  # Labels.
PANEL_ASPECT = 1.1  # Height over width.
AXIS_TITLE_IN = 0.3


@one_blas_thread()
def plot_mean_contours(
    tracks: xr.Dataset,
    textgrid: TextGrid,
    *,
    tier: str | None = None,
    labels: Sequence[str] | None = None,
    reference: Array | None = None,
    audio_offset_s: float = 0.0,
) -> Figure:
    """Draw each phone's mean shape, taken at the midpoints of its tokens.

    Parameters
    ----------
    tracks
        With a pixel size and times.
    textgrid
        The phones of the same recording.
    tier, audio_offset_s
        As in `measure_intervals`.
    labels
        The phones to draw. By default all.
    reference
        As in `tract_variables`.

    Returns
    -------
    matplotlib.figure.Figure
        Every contour, with a band of one SD across tokens. Up to four labels share one panel.
        More get a panel each, with the speaker's typical shape in grey.
    """
    intervals = describe_intervals(textgrid.tier(tier), None)
    if labels:
        intervals = with_labels(intervals, labels)
    typical = reference_mm(tracks, reference)
    midpoints_s = (intervals.start_s + intervals.end_s).to_numpy() / 2
    shapes = shapes_at(tracks, typical, audio_times(tracks, audio_offset_s), midpoints_s)
    usable = np.isfinite(shapes).all((1, 2))
    shapes, phones = shapes[usable], intervals["label"].to_numpy()[usable]
    tokens_by_caption = {
        f"{phone} (n = {np.sum(phones == phone)})": shapes[phones == phone]
        for phone in sorted(set(phones))
    }
    if not 0 < len(tokens_by_caption) <= MAX_PANELS:
        raise UvulaError(
            f"The tier has {len(tokens_by_caption)} different labels within the video, and the "
            f"figure needs 1 to {MAX_PANELS}. Check --tier, or choose some with --labels."
        )
    contours = list(layout_of(tracks).slices.values())
    if len(tokens_by_caption) <= MAX_IN_ONE_PANEL:
        return _in_one_panel(tokens_by_caption, contours)
    return _in_a_panel_each(tokens_by_caption, contours, typical)


def _in_one_panel(tokens_by_caption: Mapping[str, Array], contours: Sequence[slice]) -> Figure:
    width_in = PAGE_WIDTH_IN / 2
    with new_figure(width_in, width_in * PANEL_ASPECT + AXIS_TITLE_IN) as figure:
        axes = figure.add_subplot()
        for tokens, colour in zip(tokens_by_caption.values(), COLOURS, strict=False):
            for points in contours:
                _draw_mean(axes, tokens[:, points], colour)
        first_contours = axes.lines[:: len(contours)]
        axes.legend(first_contours, list(tokens_by_caption), frameon=False, loc="lower left")
        axes.set(**SHAPE_AXES)
        face_left([axes])
    return figure


def _in_a_panel_each(
    tokens_by_caption: Mapping[str, Array], contours: Sequence[slice], typical: Array
) -> Figure:
    count = len(tokens_by_caption)
    columns = 4 if count <= 16 else 6
    rows, width_in = ceil(count / columns), PAGE_WIDTH_IN / columns
    with new_figure(PAGE_WIDTH_IN, rows * width_in * PANEL_ASPECT + AXIS_TITLE_IN) as figure:
        panels = add_panels(figure, count, columns)
        for axes, (caption, tokens) in zip(panels, tokens_by_caption.items(), strict=True):
            set_title(axes, caption)
            for points in contours:
                _draw_mean(axes, tokens[:, points], BLUE)
                axes.plot(*typical[points].T, color="0.75", linewidth=0.5, zorder=0)
        bottom_left = panels[(rows - 1) * columns]
        bottom_left.set(**SHAPE_AXES)
        face_left(panels)
    return figure


def _draw_mean(axes: Axes, curves: Array, colour: str) -> None:
    """The mean of curves (tokens, points, 2), with their SD at right angles to it."""
    mean = curves.mean(0)
    axes.plot(*mean.T, color=colour, linewidth=1)
    if len(curves) > 1:
        offsets = ((curves - mean) * unit_normals(mean)).sum(2)
        draw_band(axes, mean, offsets.std(0, ddof=1), colour, opacity=0.25)
