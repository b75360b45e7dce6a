"""Mean tongue shapes, area functions and trajectories of groups of tokens, with bands of one SD."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from math import ceil
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from uvula.errors import UvulaError
from uvula.measure.means import added, moments, sums_of
from uvula.measure.variables import GAPS, find_variable
from uvula.plot.over_time import axis_title
from uvula.plot.panels import (
    MAX_PANELS,
    SHAPE_AXES,
    add_legend,
    add_panels,
    draw_band,
    face_left,
    set_title,
)
from uvula.plot.style import COLOURS, FONT_PT, PAGE_WIDTH_IN, new_figure
from uvula.shape.curves import unit_normals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

type Kind = Literal["tongue", "area", "trajectories"]
USUAL_TRAJECTORIES = ("lip_aperture", "tongue_tip_degree", "tongue_body_degree", "jaw_opening")
TRAJECTORY_STEPS = 21  # A sample at every 5% of an interval.
OUTLINE = ("upper_lip", "hard_palate", "velum", "pharynx")
"""The articulators that are drawn in grey around the tongues."""
LINE_STYLES = list(product(("-", "--", ":"), COLOURS))
"""The dash and the colour of each group."""
ONE_PANEL = ""
"""The name, and the only value, of the column that stands in if no other gives the panels."""

# Sizes and limits, all chosen by eye.
MAX_COLUMNS = 6
WIDEST_PANEL_IN = 4.0
PANEL_ASPECT = 0.85  # Height over width.
LEGEND_AND_AXIS_IN = 0.7
BAND_OPACITY = 0.2


class Means(NamedTuple):
    """Tables from `moments`. Their index is the panel, the group, and the place along the line."""

    by_quantity: dict[str, pd.DataFrame]
    """The keys are "tongue", or "area_cm2", or the variables of trajectories."""
    outline: pd.DataFrame | None
    """Around the tongues. Its index is the panel, the contour and the point."""


def plot_means(
    tokens: pd.DataFrame | Iterable[pd.DataFrame],
    *,
    kind: Kind = "tongue",
    by: str | Sequence[str] = "label",
    panels: str | None = None,
    variables: Sequence[str] = USUAL_TRAJECTORIES,
    normalised: bool = False,
) -> Figure:
    """Draw the mean tongue shape, area function or trajectories of each group of tokens.

    Tokens that are doubtful, bad or unusable are left out.

    Parameters
    ----------
    tokens
        One or more results of `measure_intervals`.
    kind
        "tongue" needs tokens of `tract_contours`, and "area" those of `tract_profile`.
        "trajectories" needs tokens of any table of frames, measured at several `steps`.
    by
        The columns whose values get a line each, such as "label", "context" or "speaker".
    panels
        A column whose values get a panel each.
    variables
        For "trajectories": any columns of numbers.
    normalised
        For "tongue": at the standard size and place, so that speakers compare.

    Returns
    -------
    matplotlib.figure.Figure
        A line for each group, with a band of one SD across its tokens.

    Examples
    --------
    >>> contours = uvula.tract_contours(uvula.read_tracks("demo/tracks.nc"))
    >>> tokens = uvula.measure_intervals(contours, uvula.read_textgrid("demo/speech.TextGrid"))
    >>> figure = uvula.plot_means(tokens[tokens.label.isin(["a", "i"])])
    >>> [text.get_text() for text in figure.legends[0].texts]
    ['a', 'i']
    """
    if kind not in get_args(Kind.__value__):
        raise UvulaError(f"There is no kind {kind!r}; there are tongue, area and trajectories.")
    by = [by] if isinstance(by, str) else by
    group_columns = list(dict.fromkeys(map(_column_name, by)))
    panel_column = _column_name(panels) if panels else ONE_PANEL
    if not group_columns or panel_column in group_columns:
        raise UvulaError("--by needs one or more columns, other than that of --panels.")
    tables = [tokens] if isinstance(tokens, pd.DataFrame) else tokens
    means = _means(tables, kind, [panel_column, *group_columns], variables, normalised)
    if not means.by_quantity:
        raise UvulaError("There is no token to draw. Check --labels and --tier.")
    return _figure(means, kind)


def _column_name(word: str) -> str:
    return "label" if word == "phone" else word


def _means(
    tables: Iterable[pd.DataFrame],
    kind: Kind,
    keys: list[str],
    variables: Sequence[str],
    normalised: bool,
) -> Means:
    """Only sums are kept from each table, so a corpus of any size fits in memory."""
    totals: dict[str, pd.DataFrame] = {}
    for table in tables:
        with_panel = table.assign(**{ONE_PANEL: ONE_PANEL})
        for quantity, sums in _sums(with_panel, kind, keys, variables, normalised).items():
            totals[quantity] = added([totals.get(quantity, pd.DataFrame()), sums])
    means = {quantity: moments(total) for quantity, total in totals.items() if not total.empty}
    outline = means.pop("outline", None) if kind == "tongue" else None
    return Means(means, outline)


def _sums(
    table: pd.DataFrame, kind: Kind, keys: list[str], variables: Sequence[str], normalised: bool
) -> dict[str, pd.DataFrame]:
    if kind == "area":
        return {"area_cm2": sums_of(table, [*keys, "line"], ["distance_mm", "area_cm2"])}
    if kind == "trajectories":
        names = [find_variable(name, list(table.select_dtypes("number"))) for name in variables]
        return {name: sums_of(table, [*keys, "proportion"], [name]) for name in names}
    if "articulator" not in table:
        raise UvulaError("Tongue shapes need tokens of `tract_contours`.")
    coordinates = ["x_norm_mm", "y_norm_mm"] if normalised else ["x_mm", "y_mm"]
    tongue = table[table["articulator"] == "tongue"]
    outline = table[table["articulator"].isin(OUTLINE)]
    return {
        "tongue": sums_of(tongue, [*keys, "point"], coordinates),
        "outline": sums_of(outline, [keys[0], "contour", "point"], coordinates),
    }


def _figure(means: Means, kind: Kind) -> Figure:
    keys = {key[:-1] for table in means.by_quantity.values() for key in table.index}
    titles, groups = sorted({key[0] for key in keys}), sorted({key[1:] for key in keys})
    if len(groups) > len(LINE_STYLES) or len(titles) > MAX_PANELS:
        raise UvulaError(
            f"That is {len(groups)} lines in {len(titles)} panels, and a figure holds "
            f"{len(LINE_STYLES)} in {MAX_PANELS}. Choose some with --labels, or other groups."
        )
    contents = list(product(means.by_quantity, titles))
    has_one_quantity = len(means.by_quantity) == 1
    columns = _usual_columns(len(contents))
    if not has_one_quantity and 1 < len(titles) <= MAX_COLUMNS:
        columns = len(titles)  # A row for each quantity.
    share_y: bool | Literal["row"] = has_one_quantity
    if not has_one_quantity and columns == len(titles):
        share_y = "row"
    width_in = min(PAGE_WIDTH_IN / columns, WIDEST_PANEL_IN)
    height_in = ceil(len(contents) / columns) * width_in * PANEL_ASPECT + LEGEND_AND_AXIS_IN

    with new_figure(columns * width_in, height_in) as figure:
        panels = add_panels(figure, len(contents), columns, share_y=share_y)
        lines = {}
        for axes, (quantity, title) in zip(panels, contents, strict=True):
            set_title(axes, title, FONT_PT)
            if means.outline is not None and title in means.outline.index:
                for _, contour in means.outline.loc[title].groupby(level=0):
                    axes.plot(*contour.iloc[:, 1:3].to_numpy().T, color="0.6", linewidth=0.7)
            table = means.by_quantity[quantity]
            for group, (dash, colour) in zip(groups, LINE_STYLES, strict=False):
                if (title, *group) in table.index:
                    mean = table.loc[title, *group]
                    lines[group] = _draw_mean(axes, mean, kind, quantity, colour)
                    lines[group].set(linestyle=dash)
            axes.set(**_axis_titles(kind, quantity))
            if has_one_quantity:
                axes.label_outer()
        if kind == "tongue":
            face_left(panels)
        captions = [" ".join(map(str, group)) for group in groups]
        legend_columns = min(len(groups), 2 * columns + 2)
        add_legend(figure, [lines[group] for group in groups], captions, legend_columns)
    return figure


def _usual_columns(panels: int) -> int:
    if panels == 4:
        return 2
    if panels <= 6:
        return min(panels, 3)
    return 4 if panels <= 16 else MAX_COLUMNS


def _draw_mean(axes: Axes, mean: pd.DataFrame, kind: Kind, quantity: str, colour: str) -> Line2D:
    """`mean` is of one group. Its columns are the count, the means, and their covariances."""
    if kind == "tongue":
        points = mean.iloc[:, 1:3].to_numpy()
        covariances = mean.iloc[:, 3:].to_numpy().reshape(-1, 2, 2)
        normals = unit_normals(points)
        variances = np.einsum("pi,pij,pj->p", normals, covariances, normals)
        draw_band(axes, points, np.sqrt(variances.clip(0)), colour, BAND_OPACITY)
    else:
        along = mean["distance_mm"] if kind == "area" else mean.index
        values, sd = mean[quantity], np.sqrt(mean[f"{quantity}*{quantity}"].clip(0))
        lower = (values - sd).clip(0 if quantity in (*GAPS, "area_cm2") else None)
        axes.fill_between(along, lower, values + sd, color=colour, alpha=BAND_OPACITY, linewidth=0)
        points = np.column_stack([along, values])
    (line,) = axes.plot(*points.T, color=colour, linewidth=1.1)
    return line


def _axis_titles(kind: Kind, quantity: str) -> dict[str, str]:
    if kind == "tongue":
        return SHAPE_AXES
    along = "From the glottis (mm)" if kind == "area" else "Share of the interval"
    return {"xlabel": along, "ylabel": axis_title(quantity)}
