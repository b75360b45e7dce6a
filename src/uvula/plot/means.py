"""Mean tongue shapes, area functions and trajectories of groups of tokens, with bands of one SD."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from uvula.errors import UvulaError
from uvula.measure.means import added, moments, sums_of
from uvula.measure.variables import GAPS, find_variable
from uvula.plot.figures import PAGE_IN, axis_title
from uvula.plot.style import COLOURS, new_figure
from uvula.shape.curves import unit_normals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Kind: TypeAlias = Literal["tongue", "area", "trajectories"]
USUAL_TRAJECTORIES = ("lip_aperture", "tongue_tip_degree", "tongue_body_degree", "jaw_opening")
OUTLINE = ("upper_lip", "hard_palate", "velum", "pharynx")
"""Drawn in grey around the tongues."""
DASHES = ("-", "--", ":")
MOST_GROUPS, MOST_PANELS = len(DASHES) * len(COLOURS), 100


def plot_means(
    tokens: pd.DataFrame | Iterable[pd.DataFrame],
    *,
    kind: Kind = "tongue",
    by: str | Sequence[str] = "label",
    panels: str | None = None,
    variables: Sequence[str] = USUAL_TRAJECTORIES,
    normalised: bool = False,
) -> "Figure":
    """Each group's mean, with a band of one SD across its tokens. Doubtful ones are left out.

    Parameters
    ----------
    tokens
        One or more results of `measure_intervals`: of `tract_contours` for "tongue", of
        `tract_profile` for "area", and of any table of frames, with steps, for "trajectories".
    by
        The columns whose values get a line each, such as "label", "context" or "speaker".
    panels
        A column whose values get a panel each.
    variables
        For "trajectories": any columns of numbers.
    normalised
        For "tongue": at the standard size and place, so that speakers compare.
    """
    if kind not in ("tongue", "area", "trajectories"):
        raise UvulaError(f"There is no kind {kind!r}; there are tongue, area and trajectories.")
    by = [by] if isinstance(by, str) else list(by)
    by = list(dict.fromkeys("label" if name == "phone" else name for name in by))
    panels = "label" if panels == "phone" else panels
    if not by or panels in by:
        raise UvulaError("--by needs one or more columns, other than that of --panels.")
    totals: dict[str, pd.DataFrame] = {}
    for table in [tokens] if isinstance(tokens, pd.DataFrame) else tokens:
        keys = [panels or "", *by]
        table = table if panels else table.assign(**{"": ""})
        for name, sums in _sums(table, kind, keys, variables, normalised).items():
            totals[name] = added([totals.get(name, pd.DataFrame()), sums])
    means = {name: moments(total) for name, total in totals.items() if not total.empty}
    outline = means.pop("outline", None) if kind == "tongue" else None
    if not means:
        raise UvulaError("There is no token to draw. Check --labels and --tier.")
    found = sorted({key[:-1] for mean in means.values() for key in mean.index})
    titles = list(dict.fromkeys(key[0] for key in found))
    groups = sorted({key[1:] for key in found})
    if len(groups) > MOST_GROUPS or len(titles) > MOST_PANELS:
        raise UvulaError(
            f"That is {len(groups)} lines in {len(titles)} panels, and a figure holds "
            f"{MOST_GROUPS} in {MOST_PANELS}. Choose some with --labels, or other groups."
        )
    cells = [(name, title) for name in means for title in titles]
    columns = len(titles) if 1 < len(titles) <= 6 and len(means) > 1 else _columns(len(cells))
    rows, side = -(-len(cells) // columns), min(PAGE_IN / columns, 4.0)
    with new_figure(columns * side, rows * side * 0.85 + 0.7) as figure:
        shares_y: Any = len(means) == 1 or ("row" if columns == len(titles) else False)
        grid = figure.subplots(rows, columns, sharex=True, sharey=shares_y, squeeze=False).ravel()
        lines = {}
        for axes, (name, title) in zip(grid, cells, strict=False):
            axes.set_title(title, fontsize=8)
            if outline is not None and title in outline.index:
                for _, part in outline.loc[title].groupby(level=0):
                    axes.plot(part.iloc[:, 1], part.iloc[:, 2], color="0.6", linewidth=0.7)
            for place, group in enumerate(groups):
                if (title, *group) in means[name].index:
                    colour, dash = COLOURS[place % len(COLOURS)], DASHES[place // len(COLOURS)]
                    _draw(axes, means[name].loc[title, *group], kind, name, colour, dash)
                    lines[group] = axes.lines[-1]
            _label(axes, kind, name)
            if len(means) == 1:
                axes.label_outer()
        for spare in grid[len(cells) :]:
            spare.set_axis_off()
        if kind == "tongue":
            grid[0].invert_xaxis()  # Facing left, as is the custom.
        # Given outright, since matplotlib leaves out labels that start with an underscore.
        captions = [" ".join(map(str, group)) for group in groups]
        handles, across = [lines[group] for group in groups], min(len(groups), 2 * columns + 2)
        figure.legend(handles, captions, loc="outside upper center", ncols=across, frameon=False)
    return figure


def _columns(cells: int) -> int:
    return cells if cells < 4 else 2 if cells == 4 else 3 if cells < 7 else 4 if cells < 17 else 6


def _sums(
    table: pd.DataFrame, kind: Kind, keys: list[str], variables: Sequence[str], normalised: bool
) -> dict[str, pd.DataFrame]:
    """For each thing that is drawn. The last level of each index runs along its line."""
    if kind == "area":
        return {"area_cm2": sums_of(table, [*keys, "line"], ["distance_mm", "area_cm2"])}
    if kind == "trajectories":
        names = [find_variable(name, list(table.select_dtypes("number"))) for name in variables]
        return {name: sums_of(table, [*keys, "proportion"], [name]) for name in names}
    if "articulator" not in table:
        raise UvulaError("Tongue shapes need tokens of `tract_contours`.")
    axes = ["x_norm_mm", "y_norm_mm"] if normalised else ["x_mm", "y_mm"]
    tongue, outline = (table[table["articulator"].isin(own)] for own in (["tongue"], OUTLINE))
    return {
        "tongue": sums_of(tongue, [*keys, "point"], axes),
        "outline": sums_of(outline, [keys[0], "contour", "point"], axes),
    }


def _draw(axes: "Axes", mean: pd.DataFrame, kind: Kind, name: str, colour: str, dash: str) -> None:
    """`mean` is of one group, with the columns of `moments`."""
    if kind == "tongue":
        points = mean.iloc[:, 1:3].to_numpy()
        covariances = mean.iloc[:, 3:].to_numpy().reshape(-1, 2, 2)
        normals = unit_normals(points)
        sd = np.sqrt(np.einsum("pi,pij,pj->p", normals, covariances, normals).clip(0))
        band = np.concatenate(
            [points + sd[:, None] * normals, (points - sd[:, None] * normals)[::-1]]
        )
        axes.fill(*band.T, color=colour, alpha=0.2, linewidth=0)
    else:
        along = mean["distance_mm"] if kind == "area" else mean.index
        points, sd = np.column_stack([along, mean[name]]), mean[f"{name}*{name}"].clip(0) ** 0.5
        lower = (mean[name] - sd).clip(0 if name in (*GAPS, "area_cm2") else None)
        axes.fill_between(along, lower, mean[name] + sd, color=colour, alpha=0.2, linewidth=0)
    axes.plot(*points.T, color=colour, linestyle=dash, linewidth=1.1)


def _label(axes: "Axes", kind: Kind, name: str) -> None:
    if kind == "tongue":
        axes.set(aspect=1, xlabel="Forwards (mm)", ylabel="Upwards (mm)")
    else:
        along = "From the glottis (mm)" if kind == "area" else "Share of the interval"
        axes.set(xlabel=along, ylabel=axis_title(name))
