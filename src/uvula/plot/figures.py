"""Figures for print. Each function returns a matplotlib figure, which `save_figure` writes."""

from collections.abc import Sequence
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from uvula.data.audio import Audio
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import layout_of
from uvula.errors import UvulaError
from uvula.measure.intervals import audio_times, describe_intervals, with_labels
from uvula.measure.speaker import reference_mm, shapes_at
from uvula.measure.variables import GAPS, UNITS, find_variable, sd_name, unit_of, without_unit
from uvula.plot.style import BLUE, COLOURS, ORANGE, SKY, VERMILION, grey_range, new_figure
from uvula.plot.timeline import AXIS_IN, Timeline
from uvula.shape.arrays import Array
from uvula.shape.curves import unit_normals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PAGE_IN = 7.0
USUAL_VARIABLES = (
    "lip_aperture",
    "tongue_tip_degree",
    "tongue_body_degree",
    "tongue_root_degree",
    "velic_opening",
)


def axis_title(column: str) -> str:
    """Such as "Lip aperture (mm)"."""
    words, unit = without_unit(column).replace("_", " "), UNITS.get(unit_of(column))
    return words[:1].upper() + words[1:] + (f" ({unit})" if unit else "")


def plot_variables(
    variables: pd.DataFrame,
    *,
    names: Sequence[str] = USUAL_VARIABLES,
    audio: Audio | None = None,
    textgrid: TextGrid | None = None,
    tier: str | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    audio_offset_s: float = 0.0,
) -> "Figure":
    """Any columns of a table of frames, with their SDs, under the spectrogram and the tiers.

    Time is on the sound's clock, as in Praat. Doubtful and bad frames are marked with crosses.
    """
    chosen = [find_variable(name, list(variables.select_dtypes("number"))) for name in names]
    frame_s = audio_times(variables, audio_offset_s)
    timeline = Timeline.over(frame_s, (start_s, end_s), audio, textgrid, tier)
    shown = timeline.shown(frame_s)
    rows, time_s, panels = variables.iloc[shown], frame_s[shown], [0.85] * len(chosen)
    flagged = rows["flag"].isin(["doubtful", "bad_frame"]).to_numpy()
    with new_figure(PAGE_IN, sum(timeline.heights(panels)) + AXIS_IN) as figure:
        for axes, name in zip(timeline.draw(figure, panels), chosen, strict=True):
            values = rows[name].to_numpy(float)
            sd = rows[sd_name(name)].to_numpy() if sd_name(name) in rows else 0
            least = 0 if name in GAPS else None
            lower = np.clip(values - sd, least, np.inf)
            axes.fill_between(time_s, lower, values + sd, color=BLUE, alpha=0.2, linewidth=0)
            axes.plot(time_s, values, color=BLUE, linewidth=1)
            axes.plot(time_s[flagged], values[flagged], "x", color=VERMILION, markersize=3)
            axes.set(ylim=(least, None), ylabel=fill(axis_title(name), 14))
        figure.align_ylabels([axes for axes in figure.axes if len(axes.get_yticks())])
    return figure


def plot_aperture(
    profile: xr.Dataset,
    *,
    audio: Audio | None = None,
    textgrid: TextGrid | None = None,
    tier: str | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    audio_offset_s: float = 0.0,
) -> "Figure":
    """The aperture function of `tract_profile` over time. Constrictions are dark."""
    frame_s = audio_times(profile, audio_offset_s)
    timeline = Timeline.over(frame_s, (start_s, end_s), audio, textgrid, tier)
    shown, panels = timeline.shown(frame_s), [2.6]
    aperture = profile.aperture_mm.values[shown].T
    distance = np.nanmedian(profile.distance_mm.values[:: len(frame_s) // 1000 + 1], axis=0)
    with new_figure(PAGE_IN, sum(timeline.heights(panels)) + AXIS_IN) as figure:
        (axes,) = timeline.draw(figure, panels)
        image = axes.pcolorfast(_edges(frame_s[shown]), _edges(distance), aperture, cmap="cividis")
        image.set_clim(0, np.percentile(np.nan_to_num(aperture), 98))
        axes.set(xlim=(timeline.start_s, timeline.end_s), ylabel="Distance from the glottis (mm)")
        figure.colorbar(image, label="Aperture (mm)", extend="max", pad=0.01)
    return figure


def plot_kymograph(
    kymograph: xr.Dataset,
    *,
    audio: Audio | None = None,
    textgrid: TextGrid | None = None,
    tier: str | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    audio_offset_s: float = 0.0,
) -> "Figure":
    """The grey values of `kymograph` over time, with the contours' crossings drawn on them."""
    frame_s = audio_times(kymograph, audio_offset_s)
    timeline = Timeline.over(frame_s, (start_s, end_s), audio, textgrid, tier)
    shown, panels = timeline.shown(frame_s), [2.2]
    greys, offsets = kymograph.intensity.values[shown].T, kymograph.offset_mm.values
    with new_figure(PAGE_IN, sum(timeline.heights(panels)) + AXIS_IN) as figure:
        (axes,) = timeline.draw(figure, panels)
        image = axes.pcolorfast(_edges(frame_s[shown]), _edges(offsets), greys, cmap="gray")
        image.set_clim(*grey_range(greys[None]))
        for name, colour in (("inner_mm", ORANGE), ("outer_mm", SKY)):
            axes.plot(frame_s[shown], kymograph[name].values[shown], color=colour, linewidth=0.7)
        axes.set(xlim=(timeline.start_s, timeline.end_s), ylim=offsets[[0, -1]])
        axes.set_ylabel(f"Along line {int(kymograph.line)} (mm)")
    return figure


def plot_mean_contours(
    tracks: xr.Dataset,
    textgrid: TextGrid,
    *,
    tier: str | None = None,
    labels: Sequence[str] | None = None,
    reference: Array | None = None,
    audio_offset_s: float = 0.0,
) -> "Figure":
    """Each label's mean shape at its intervals' midpoints, with a band of one SD across tokens.

    Up to four labels share one panel; more get a panel each, over the speaker's typical shape.
    """
    intervals = describe_intervals(textgrid.tier(tier), None)
    intervals = with_labels(intervals, labels) if labels else intervals
    fixed, contours = reference_mm(tracks, reference), list(layout_of(tracks).slices.values())
    middles = (intervals.start_s + intervals.end_s).to_numpy() / 2
    shapes = shapes_at(tracks, fixed, audio_times(tracks, audio_offset_s), middles)
    usable = np.isfinite(shapes).all((1, 2))
    shapes, names = shapes[usable], intervals["label"].to_numpy()[usable]
    groups = {name: shapes[names == name] for name in sorted(set(names))}
    if not 0 < len(groups) <= 100:
        raise UvulaError(
            f"The tier has {len(groups)} different labels within the video, and the figure needs "
            "1 to 100. Check --tier, or choose some with --labels."
        )
    together = len(groups) <= 4
    columns = 1 if together else min(len(groups), 4 if len(groups) <= 16 else 6)
    rows, side = (1, 3.5) if together else (-(-len(groups) // columns), PAGE_IN / columns)
    with new_figure(columns * side, rows * side * 1.1 + 0.3) as figure:
        panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for place, (name, tokens) in enumerate(groups.items()):
            axes, caption = panels[0 if together else place], f"{name} (n = {len(tokens)})"
            for points in contours:
                _draw_band(axes, tokens[:, points], COLOURS[place] if together else BLUE)
                if not together:
                    axes.plot(*fixed[points].T, color="0.75", linewidth=0.5, zorder=0)
            axes.set(aspect=1, title="" if together else caption)
        if together:
            # Given outright, since matplotlib leaves out labels that start with an underscore.
            captions = [f"{name} (n = {len(tokens)})" for name, tokens in groups.items()]
            panels[0].legend(panels[0].lines[:: len(contours)], captions, frameon=False, loc=3)
        for spare in panels[len(groups) :]:
            spare.set_axis_off()
        panels[0].invert_xaxis()  # Facing left, as is the custom.
        panels[(rows - 1) * columns].set(xlabel="Forwards (mm)", ylabel="Upwards (mm)")
    return figure


def _draw_band(axes: "Axes", curves: Array, colour: str) -> None:
    """The mean of curves (tokens, points, 2), and their spread across it."""
    mean = curves.mean(0)
    axes.plot(*mean.T, color=colour, linewidth=1)
    if len(curves) > 1:
        normals = unit_normals(mean)
        reach = ((curves - mean) * normals).sum(2).std(0, ddof=1)[:, None] * normals
        outline = np.concatenate([mean + reach, (mean - reach)[::-1]])
        axes.fill(*outline.T, color=colour, alpha=0.25, linewidth=0)


def _edges(middles: Array) -> Array:
    padded = np.pad(middles, 1, "reflect", reflect_type="odd")
    return np.asarray((padded[1:] + padded[:-1]) / 2)
