"""What all pictures share: colours, grey levels, and settings for print."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.layout import Layout
from uvula.io.files import PathLike, check_output, replacing
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#0072B2", "#D55E00", "#000000", "#F0E442")
"""Okabe and Ito's palette, which stays distinct under colour blindness."""
ORANGE, SKY, GREEN, PURPLE, BLUE, VERMILION, BLACK, YELLOW = COLOURS
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
PRINT_DPI = 300


def contour_colours(layout: Layout) -> dict[str, str]:
    """A colour for each contour that shows on a dark image."""
    return dict(zip(layout.slices, cycle((ORANGE, SKY, GREEN, PURPLE, YELLOW, VERMILION))))


def grey_range(frames: Array) -> tuple[float, float]:
    """The values to show as black and as white, leaving out the brightest noise."""
    per_frame = np.percentile(np.nan_to_num(frames.astype(float)), [0.5, 99], axis=(1, 2))
    black, white = np.median(per_frame, axis=1)  # A scan's first frames are far brighter.
    return float(black), float(white if white > black else max(frames.max(), black + 1))


@contextmanager
def new_figure(width_in: float, height_in: float) -> Iterator["Figure"]:
    """A figure to draw on, unknown to pyplot. Text drawn meanwhile is never read as TeX."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"font.size": 8, "text.parse_math": False, "text.usetex": False}):
        yield Figure((width_in, height_in), layout="constrained")


def save_figure(figure: "Figure", path: PathLike, *, dpi: float = PRINT_DPI) -> None:
    """As PNG, SVG or PDF. Fonts in a PDF are TrueType, since journals refuse Type 3."""
    from matplotlib import rc_context

    check_output(path, suffixes=FIGURE_SUFFIXES)
    with replacing(path) as partial, rc_context({"pdf.fonttype": 42}):
        figure.savefig(partial, dpi=dpi)
