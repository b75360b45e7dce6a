"""What all pictures share: colours, grey levels, and settings for print."""

from __future__ import annotations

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

PAGE_WIDTH_IN = 7.0  # Both columns of a journal's page.
FONT_PT = 8
PRINT_DPI = 300
PNG_COMPRESSION = 3  # Of zlib's 9. Measured against the usual 6: half the time, an eighth larger.
BLACK_PERCENTILE = 0.5  # Of a frame's grey values; chosen by eye, as is the next.
WHITE_PERCENTILE = 99


def contour_colours(layout: Layout) -> dict[str, str]:
    """A colour for each contour that shows on a dark image."""
    return dict(zip(layout.slices, cycle((ORANGE, SKY, GREEN, PURPLE, YELLOW, VERMILION))))


def grey_range(frames: Array) -> tuple[float, float]:
    """The values to show as black and as white, leaving out the brightest noise."""
    values = np.nan_to_num(frames.astype(float))
    per_frame = np.percentile(values, [BLACK_PERCENTILE, WHITE_PERCENTILE], axis=(1, 2))
    black, white = np.median(per_frame, axis=1)  # A scan's first frames are far brighter.
    if white <= black:  # Nearly all pixels have one value.
        white = max(values.max(), black + 1)
    return float(black), float(white)


@contextmanager
def new_figure(width_in: float, height_in: float) -> Iterator[Figure]:
    """A figure to draw on, unknown to pyplot. Text drawn meanwhile is never read as TeX."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"font.size": FONT_PT, "text.parse_math": False, "text.usetex": False}):
        yield Figure((width_in, height_in), layout="constrained")


def save_figure(figure: Figure, path: PathLike, *, dpi: float = PRINT_DPI) -> None:
    """Save a figure as PNG, SVG or PDF.

    Parameters
    ----------
    figure
        From `contact_sheet` or one of the `plot_` functions, or any other Matplotlib figure.
    path
        Its suffix sets the format. Fonts in a PDF are TrueType, since journals refuse Type 3.
    dpi
        Dots per inch of a PNG, and of the images inside an SVG or a PDF.

    Examples
    --------
    >>> variables = uvula.tract_variables(uvula.read_tracks("demo/tracks.nc"))
    >>> uvula.save_figure(uvula.plot_variables(variables, names=["lip_aperture"]), "lips.pdf")
    """
    from matplotlib import rc_context

    check_output(path, suffixes=FIGURE_SUFFIXES)
    with replacing(path) as partial, rc_context({"pdf.fonttype": 42}):
        if partial.suffix.lower() == ".png":
            with _laid_out(figure, dpi):
                figure.savefig(partial, dpi=dpi, pil_kwargs={"compress_level": PNG_COMPRESSION})
        else:
            figure.savefig(partial, dpi=dpi)


@contextmanager
def _laid_out(figure: Figure, dpi: float) -> Iterator[None]:
    """Place the panels now. Left to `savefig`, that would draw the whole figure twice."""
    from matplotlib import rc_context

    engine, screen_dpi = figure.get_layout_engine(), figure.dpi
    try:
        figure.set_dpi(dpi)  # The size of text depends a little on it.
        if engine:
            engine.execute(figure)
        with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)  # None means the default one, which is off here.
            yield
    finally:
        figure.set_layout_engine(engine)
        figure.set_dpi(screen_dpi)
