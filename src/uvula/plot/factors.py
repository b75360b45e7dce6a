"""The modes of a guided factor analysis."""

from typing import TYPE_CHECKING

import numpy as np

from uvula.measure.factors import Factors
from uvula.plot.figures import PAGE_IN
from uvula.plot.style import BLUE, VERMILION, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = 4
SHOWN_SD = 2


def plot_factors(factors: Factors) -> "Figure":
    """A panel for each factor: the mean shape, and what scores of ±2 make of it."""
    rows, side = -(-len(factors.names) // COLUMNS), PAGE_IN / COLUMNS
    own = factors.explained.drop_duplicates("factor").set_index("factor")
    with new_figure(PAGE_IN, rows * side + 0.5) as figure:
        panels = figure.subplots(rows, COLUMNS, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, name, loading in zip(panels, factors.names, factors.loadings_mm, strict=False):
            moved = np.where(loading.any(1, keepdims=True), loading, np.nan)
            for points in factors.layout.slices.values():
                axes.plot(*factors.mean_mm[points].T, color="0.65", linewidth=0.6)
                for score, colour in ((SHOWN_SD, VERMILION), (-SHOWN_SD, BLUE)):
                    shape = factors.mean_mm + score * moved
                    axes.plot(*shape[points].T, color=colour, linewidth=1)
            share = f"{own.loc[name, 'share']:.0%} of {own.loc[name, 'articulator']}"
            axes.set_title(f"{name.replace('_', ' ')}: {share}", fontsize=8)
            axes.set(aspect=1, xticks=[], yticks=[])
        for spare in panels[len(factors.names) :]:
            spare.set_axis_off()
        panels[0].invert_xaxis()  # Facing left, as is the custom.
        captions = "mean", f"+{SHOWN_SD} SD", f"−{SHOWN_SD} SD"
        figure.legend(
            panels[0].lines[:3], captions, loc="outside upper center", ncols=3, frameon=False
        )
    return figure
