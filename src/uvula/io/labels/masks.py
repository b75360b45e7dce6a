"""Tracks as a TIFF stack in which each pixel holds the number of its region."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile

from uvula.data.layout import AIRWAY, Layout
from uvula.io.overwrite import EXPORT_MARK
from uvula.shape.arrays import Array

_TISSUES = ("tongue", "lower_lip", "upper_lip", "velum")
"""Each becomes a region, by closing its curve with a straight line."""
_BLOCK_FRAMES = 128
"""How many frames are filled at a time, which bounds the memory."""


def regions(layout: Layout) -> dict[str, Array]:
    """The points round each region. Regions count from 1, and later ones cover earlier ones.

    With contours that are not ours, each contour is a region.
    """
    points = {name: np.arange(len(layout))[place] for name, place in layout.slices.items()}
    if not {*AIRWAY.slices, *_TISSUES} <= {*points, *layout.articulators}:
        return points
    # The airway starts at the middle of each lip's arc, where the lips come closest.
    lower = points["lower"][len(layout.indices("lower_lip")) // 2 :]
    upper = points["upper"][len(layout.indices("upper_lip")) // 2 :]
    airway = np.concatenate([lower, points["wall"][::-1], upper[::-1]])
    return {"airway": airway} | {name: layout.indices(name) for name in _TISSUES}


def write_masks(shapes: Array, layout: Layout, image_shape: tuple[int, int], path: Path) -> None:
    outlines = regions(layout)

    def frames() -> Iterator[Array]:
        for first in range(0, len(shapes), _BLOCK_FRAMES):
            block = shapes[first : first + _BLOCK_FRAMES]
            masks = np.zeros((len(block), *image_shape), np.uint8)
            for number, points in enumerate(outlines.values(), 1):
                masks[_inside(block[:, points], *image_shape)] = number
            yield from masks

    tifffile.imwrite(
        path,
        frames(),
        shape=(len(shapes), *image_shape),
        dtype=np.uint8,
        imagej=True,
        metadata={"axes": "TYX", "regions": " ".join(outlines).encode("ascii", "replace").decode()},
        software=EXPORT_MARK.decode(),
    )


def _inside(polygons: Array, rows: int, columns: int) -> Array:
    """(frames, rows, columns): whether a pixel's centre has an odd number of edges to its left."""
    start, end = polygons, np.roll(polygons, -1, axis=1)
    y = np.arange(rows)
    # Each edge that crosses a row of pixels, and the x at which it does.
    frame, edge, row = np.nonzero((start[..., 1:] <= y) != (end[..., 1:] <= y))
    (x0, y0), (x1, y1) = start[frame, edge].T, end[frame, edge].T
    x = np.nan_to_num(x0 + (row - y0) * (x1 - x0) / (y1 - y0), nan=columns)
    crossings = np.zeros((len(polygons), rows, columns + 1), np.uint8)
    np.add.at(crossings, (frame, row, np.clip(np.ceil(x), 0, columns).astype(int)), np.uint8(1))
    edges_to_the_left = crossings.cumsum(axis=2, dtype=np.uint8)[..., :-1]
    return np.asarray(edges_to_the_left & 1, bool)  # The last bit tells an odd number.
