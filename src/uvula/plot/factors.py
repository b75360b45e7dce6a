"""The modes of a guided factor analysis."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from uvula.measure.factors import Factors
from uvula.plot.panels import add_legend, add_panels, face_left, set_title
from uvula.plot.style import BLUE, FONT_PT, PAGE_WIDTH_IN, VERMILION, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = 4
LEGEND_IN = 0.5
SHOWN_SD = 2


def plot_factors(factors: Factors) -> Figure:
    """Draw how each factor moves the articulators.

    Parameters
    ----------
    factors
        From `guided_factor_analysis`.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each factor, with the mean shape and the shapes at scores of +2 and −2 SD. Its
        title says how much of its articulator's variance the factor explains.
    """
    rows, side_in = ceil(len(factors.names) / COLUMNS), PAGE_WIDTH_IN / COLUMNS
    # A factor's first row is that of its own articulator.
    explained = factors.explained.drop_duplicates("factor").set_index("factor")
    with new_figure(PAGE_WIDTH_IN, rows * side_in + LEGEND_IN) as figure:
        panels = add_panels(figure, len(factors.names), COLUMNS)
        for axes, name, loading in zip(panels, factors.names, factors.loadings_mm, strict=True):
            movement = np.where(loading.any(1, keepdims=True), loading, np.nan)
            for points in factors.layout.slices.values():
                axes.plot(*factors.mean_mm[points].T, color="0.65", linewidth=0.6)
                for score, colour in ((SHOWN_SD, VERMILION), (-SHOWN_SD, BLUE)):
                    shape = factors.mean_mm + score * movement
                    axes.plot(*shape[points].T, color=colour, linewidth=1)
            share, articulator = explained.loc[name, ["share", "articulator"]]
            set_title(axes, f"{name.replace('_', ' ')}: {share:.0%} of {articulator}", FONT_PT)
            axes.set(xticks=[], yticks=[])
        face_left(panels)
        captions = "mean", f"+{SHOWN_SD} SD", f"−{SHOWN_SD} SD"
        add_legend(figure, panels[0].lines[: len(captions)], captions, columns=len(captions))
    return figure
