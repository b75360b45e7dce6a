"""What figures of several panels share: the grid, the titles, and shapes with their bands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.curves import unit_normals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

MAX_PANELS = 100
SHAPE_AXES = {"xlabel": "Forwards (mm)", "ylabel": "Upwards (mm)"}


def add_panels(
    figure: Figure, count: int, columns: int, *, share_y: bool | Literal["row"] = True
) -> list[Axes]:
    """So many panels with one x axis, in reading order. The rest of the last row stays blank."""
    rows = int(np.ceil(count / columns))
    grid = figure.subplots(rows, columns, sharex=True, sharey=share_y, squeeze=False).ravel()
    for spare in grid[count:]:
        spare.set_axis_off()
    return list(grid[:count])


def set_title(axes: Axes, title: str, size: float | str = "large") -> None:
    """At a fixed height: to find a free one, Matplotlib measures every tick, time and again."""
    axes.set_title(title, y=1, fontsize=size)


def add_legend(
    figure: Figure, lines: Sequence[Line2D], captions: Sequence[str], columns: int
) -> None:
    """Above the panels. Matplotlib's own captions would leave out a label such as "_a"."""
    figure.legend(lines, captions, loc="outside upper center", ncols=columns, frameon=False)


def face_left(panels: Sequence[Axes]) -> None:
    """Draw the shapes in these panels undistorted, and with the lips at the left, as is usual."""
    for axes in panels:
        axes.set_aspect("equal")
    panels[0].invert_xaxis()  # They share it.


def draw_band(axes: Axes, curve: Array, sd: Array, colour: str, opacity: float) -> None:
    """Shade the strip that reaches `sd` (points,) to either side of a curve (points, 2)."""
    offsets = sd[:, None] * unit_normals(curve)
    outline = np.concatenate([curve + offsets, (curve - offsets)[::-1]])
    axes.fill(*outline.T, color=colour, alpha=opacity, linewidth=0)
