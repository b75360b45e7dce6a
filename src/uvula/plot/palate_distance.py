"""The picture of EMA sensors under a palate."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.spatial import Mesh
from uvula.data.textgrid import Tier
from uvula.palate.distance import OrientedPalate
from uvula.palate.measures import SAGITTAL
from uvula.palate.verdict import BAND_SD
from uvula.plot.palate import AXIS_NAMES, band_sides, draw_cut, heat_map
from uvula.plot.style import BLACK, BLUE, GREEN, PURPLE, SKY, VERMILION, YELLOW, new_figure

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_SAMPLES = 20_000
"""Drawn of each sensor."""
MAX_LABELS = 80
"""More phones than this would overlap, so none is drawn."""


def plot_distances(table: pd.DataFrame, palate: OrientedPalate, phones: Tier | None) -> Figure:
    """From the side and from above in the palate's own frame, and the distances over time.

    Where some of the table's sensors are on the tongue, only those are drawn.
    """
    mesh, frame = palate.mesh, palate.frame
    groups = {str(name): rows for name, rows in table.groupby("sensor", sort=False)}
    places = {name: rows[["x_mm", "y_mm", "z_mm"]].to_numpy() for name, rows in groups.items()}
    shown = palate.tongue_sensors(places) or list(groups)
    upright = Mesh(frame(mesh.vertices), mesh.faces)
    sd_mm = np.zeros(len(mesh.vertices)) if mesh.sd_mm is None else mesh.sd_mm
    with new_figure(9, 6) as figure:
        panels = figure.subplot_mosaic("ab;cc", width_ratios=(3, 2))
        side, above, course = panels.values()
        for each in band_sides(upright, sd_mm):
            draw_cut(side, each, SAGITTAL, 0.0, SKY, 0.6)
        draw_cut(side, upright, SAGITTAL, 0.0, BLACK, 1.5)
        heat_map(above, upright, sd_mm, "the palate's uncertainty (SD), mm", colours="Greys")
        above.collections[0].set_alpha(0.5)
        for name, colour in zip(shown, cycle((VERMILION, BLUE, GREEN, PURPLE, YELLOW))):
            every = slice(None, None, len(groups[name]) // MAX_SAMPLES + 1)
            rows = groups[name][every]
            x, y, z = frame(places[name][every]).T
            side.plot(y, z, c=colour, lw=0.7, rasterized=True)
            above.plot(x, y, c=colour, lw=0.7, rasterized=True)
            gaps, band = rows.distance_mm, BAND_SD * rows.sd_mm
            course.plot(
                rows.time_s, gaps.where(rows.flag == "ok"), c=colour, lw=1, label=f" {name}"
            )
            course.plot(rows.time_s, gaps, ":", c=colour, lw=0.8)
            course.fill_between(rows.time_s, gaps - band, gaps + band, fc=colour, alpha=0.2)
        side.set(aspect="equal", xlabel=AXIS_NAMES[1], ylabel=AXIS_NAMES[2])
        side.set_title("The palate's midline, with its 90% band")
        course.axhline(0, c=BLACK, lw=0.8)
        course.set(xlabel="time, s", ylabel="distance to the palate, mm")
        course.set_xlim(table.time_s.min(), max(table.time_s.max(), table.time_s.min() + 1e-3))
        figure.legend(
            loc="outside lower center",
            ncols=8,
            frameon=False,
            title="Dotted: past the mesh's edge. Shaded: the 90% band.",
        )
        if phones and len(phones.intervals) <= MAX_LABELS:
            _draw_phones(course, phones)
    return figure


def _draw_phones(panel: Axes, phones: Tier) -> None:
    first, last = panel.get_xlim()
    for start_s, end_s, label in phones.intervals:
        middle = (start_s + end_s) / 2
        if first <= middle <= last:
            panel.axvline(start_s, c=BLACK, lw=0.3, alpha=0.4)
            top = panel.get_xaxis_transform()
            panel.text(middle, 1.01, label, transform=top, ha="center", va="bottom", rotation=90)
