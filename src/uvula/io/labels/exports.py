"""Tracks in the forms of other programs' labels."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.labels import Labels
from uvula.data.tracks import layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.io.labels import imagej, span

if TYPE_CHECKING:
    import xarray as xr


def write_span(tracks: xr.Dataset, path: Path) -> None:
    span.write_track(_as_labels(tracks), _image_shape(tracks), path)


def write_rois(tracks: xr.Dataset, path: Path) -> None:
    imagej.write_rois(_as_labels(tracks), path)


def write_masks(tracks: xr.Dataset, path: Path) -> None:
    from uvula.io.labels import masks

    masks.write_masks(shapes_of(tracks), layout_of(tracks), _image_shape(tracks), path)


def _as_labels(tracks: xr.Dataset) -> Labels:
    """The frames that have contours."""
    layout, shapes = layout_of(tracks), shapes_of(tracks).astype(float)
    numbered = zip(tracks.frame.values.tolist(), shapes, strict=True)
    return Labels({k: layout.split(shape) for k, shape in numbered if np.isfinite(shape).all()})


def _image_shape(tracks: xr.Dataset) -> tuple[int, int]:
    if "width_px" not in tracks.attrs:
        raise UvulaError(
            "These tracks have lost their image size. Export the file that uvula wrote."
        )
    return int(tracks.attrs["height_px"]), int(tracks.attrs["width_px"])
