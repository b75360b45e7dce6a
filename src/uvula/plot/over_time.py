"""Figures of measures over time, under the spectrogram and the tiers of a TextGrid."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from uvula.measure.variables import GAPS, UNITS, find_variable, sd_name, unit_of, without_unit
from uvula.plot.style import BLUE, ORANGE, SKY, VERMILION, grey_range
from uvula.plot.timeline import Timeline, TimelineOptions
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL_VARIABLES = (
    "lip_aperture",
    "tongue_tip_degree",
    "tongue_body_degree",
    "tongue_root_degree",
    "velic_opening",
)
# Sizes and limits, all chosen by eye.
VARIABLE_IN = 0.85
APERTURE_IN = 2.6
KYMOGRAPH_IN = 2.2
TITLE_LETTERS = 14  # In a line of the title beside a variable's panel.
BRIGHTEST_PERCENTILE = 98  # Of the apertures. Wider ones get the same colour.
SAMPLED_FRAMES = 1000  # Enough to find each grid line's usual distance from the glottis.


def plot_variables(
    variables: pd.DataFrame,
    *,
    names: Sequence[str] = USUAL_VARIABLES,
    **timeline: Unpack[TimelineOptions],
) -> Figure:
    """Draw tract variables, or any other columns, over time.

    Time is counted from the start of the sound, as in Praat.

    Parameters
    ----------
    variables
        A table with a row for each frame, such as that of `tract_variables`.
    names
        The columns to draw. The unit may be left out, as in "lip_aperture".
    **timeline
        Any of these keywords:

        - `audio`, from `read_audio`, adds a spectrogram.
        - `textgrid` adds its tiers, or only the one that `tier` names.
        - `start_s` and `end_s` are the first and last second to show. By default all are shown.
        - `audio_offset_s` is as in `measure_intervals`.

    Returns
    -------
    matplotlib.figure.Figure
        Its `axes` are the spectrogram, each tier, and each variable with a band of one SD.
        Crosses mark doubtful and bad frames.

    Examples
    --------
    >>> variables = uvula.tract_variables(uvula.read_tracks("demo/tracks.nc"))
    >>> audio = uvula.read_audio("demo/speech.mp4")
    >>> figure = uvula.plot_variables(variables, names=["lip_aperture"], audio=audio, end_s=2.5)
    >>> len(figure.axes)
    2
    """
    columns = [find_variable(name, list(variables.select_dtypes("number"))) for name in names]
    view = Timeline.of(variables, **timeline)
    rows, time_s = variables.iloc[view.frames], view.time_s
    flagged = rows["flag"].isin(["doubtful", "bad_frame"]).to_numpy()
    with view.figure([VARIABLE_IN] * len(columns)) as (figure, panels):
        for axes, column in zip(panels, columns, strict=True):
            values = rows[column].to_numpy(float)
            sd = rows[sd_name(column)].to_numpy() if sd_name(column) in rows else 0
            least = 0 if column in GAPS else None
            lower = np.clip(values - sd, least, np.inf)
            axes.fill_between(time_s, lower, values + sd, color=BLUE, alpha=0.2, linewidth=0)
            axes.plot(time_s, values, color=BLUE, linewidth=1)
            axes.plot(time_s[flagged], values[flagged], "x", color=VERMILION, markersize=3)
            axes.set(ylim=(least, None), ylabel=fill(axis_title(column), TITLE_LETTERS))
        figure.align_ylabels([axes for axes in figure.axes if len(axes.get_yticks())])
    return figure


def plot_aperture(profile: xr.Dataset, **timeline: Unpack[TimelineOptions]) -> Figure:
    """Draw the aperture along the whole tract over time.

    Parameters
    ----------
    profile
        From `tract_profile`.
    **timeline
        `audio`, `textgrid`, `tier`, `start_s`, `end_s` and `audio_offset_s`, as in
        `plot_variables`.

    Returns
    -------
    matplotlib.figure.Figure
        An image with the glottis at the bottom and the lips at the top. Constrictions are dark.
    """
    view = Timeline.of(profile, **timeline)
    aperture_mm = profile.aperture_mm.values[view.frames].T
    step = profile.sizes["frame"] // SAMPLED_FRAMES + 1
    distance_mm = np.nanmedian(profile.distance_mm.values[::step], axis=0)
    with view.figure([APERTURE_IN]) as (figure, [axes]):
        cells = _cell_edges(view.time_s), _cell_edges(distance_mm)
        image = axes.pcolorfast(*cells, aperture_mm, cmap="cividis")
        image.set_clim(0, np.percentile(np.nan_to_num(aperture_mm), BRIGHTEST_PERCENTILE))
        axes.set(xlim=(view.start_s, view.end_s), ylabel="Distance from the glottis (mm)")
        figure.colorbar(image, label="Aperture (mm)", extend="max", pad=0.01)
    return figure


def plot_kymograph(kymograph: xr.Dataset, **timeline: Unpack[TimelineOptions]) -> Figure:
    """Draw the grey values along one grid line over time.

    Parameters
    ----------
    kymograph
        From `uvula.kymograph`.
    **timeline
        As in `plot_variables`: the sound, the TextGrid and the stretch of time.

    Returns
    -------
    matplotlib.figure.Figure
        A grey image, with the tract's inner boundary in orange and its outer one in blue.
    """
    view = Timeline.of(kymograph, **timeline)
    shown = kymograph.isel(frame=view.frames)
    greys, offset_mm = shown.intensity.values.T, shown.offset_mm.values
    with view.figure([KYMOGRAPH_IN]) as (figure, [axes]):
        cells = _cell_edges(view.time_s), _cell_edges(offset_mm)
        axes.pcolorfast(*cells, greys, cmap="gray").set_clim(*grey_range(greys[None]))
        axes.plot(view.time_s, shown.inner_mm.values, color=ORANGE, linewidth=0.7)
        axes.plot(view.time_s, shown.outer_mm.values, color=SKY, linewidth=0.7)
        axes.set(xlim=(view.start_s, view.end_s), ylim=(offset_mm[0], offset_mm[-1]))
        axes.set_ylabel(f"Along line {int(kymograph.line)} (mm)")
    return figure


def axis_title(column: str) -> str:
    """Such as "Lip aperture (mm)"."""
    words, unit = without_unit(column).replace("_", " "), UNITS.get(unit_of(column))
    title = words[:1].upper() + words[1:]
    return f"{title} ({unit})" if unit else title


def _cell_edges(middles: Array) -> Array:
    """Half way between neighbours, and as far again beyond the first and the last."""
    padded = np.pad(middles, 1, "reflect", reflect_type="odd")
    return np.asarray((padded[1:] + padded[:-1]) / 2)
