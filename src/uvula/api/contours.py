"""Contours in millimetres, for statistics on whole shapes."""

import numpy as np
import pandas as pd
import xarray as xr

from uvula.api.result_tables import long_table
from uvula.data.tracks import CONFIDENT, layout_of
from uvula.measure.anatomy import polar_angle_deg, polar_origin, tongue_parts
from uvula.measure.frame import normalised
from uvula.measure.speaker import fixed_blocks, reference_mm
from uvula.shape.arrays import Array
from uvula.threads import one_blas_thread

COLUMNS = (
    *("x_mm", "y_mm", "angle_deg", "radius_mm"),
    *("x_norm_mm", "y_norm_mm", "angle_norm_deg", "radius_norm_mm"),
    "sd_mm",
)


@one_blas_thread()
def tract_contours(tracks: xr.Dataset, *, reference: Array | None = None) -> xr.Dataset:
    """The contours over `frame` and `point`, in the anatomical frame. Unseen points are NaN.

    `x_mm` and `y_mm` are Cartesian. `angle_deg` and `radius_mm` are polar, about a place inside the
    tongue that the reference fixes. The same four with `_norm` are of the speaker brought to a
    standard size and place. The articulator "tongue" runs from the tip to the root; what lies under
    the tip is "tongue_underside". `reference` is as in `tract_variables`.
    """
    fixed, layout = reference_mm(tracks, reference), layout_of(tracks)
    origin = polar_origin(fixed, layout).astype(np.float32)
    values, done = np.empty((len(COLUMNS), *tracks.x_px.shape), np.float32), 0
    for shapes, sd, quality in fixed_blocks(tracks, fixed):
        own, common = shapes.astype(np.float32), normalised(shapes, fixed, layout)
        block = values[:, done : done + len(shapes)]
        block[:] = *_coordinates(own, own - origin), *_coordinates(common, common), sd
        block[:, quality < CONFIDENT] = np.nan
        done += len(shapes)
    articulators = np.array(layout.articulators, object)
    articulators[tongue_parts(layout).underside[:-1]] = "tongue_underside"
    contours = {name: (("frame", "point"), v) for name, v in zip(COLUMNS, values, strict=True)}
    return xr.Dataset(
        {**contours, "flag": tracks.flag},
        coords={
            "point": tracks.point.values,
            "contour": ("point", list(layout.contours)),
            "articulator": ("point", articulators.tolist()),
        },
        attrs=tracks.attrs,
    )


def contour_table(contours: xr.Dataset) -> pd.DataFrame:
    """The result of `tract_contours` with one row per frame and point."""
    return long_table(contours)


def _coordinates(points: Array, offsets: Array) -> tuple[Array, Array, Array, Array]:
    radius = np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)
    return points[..., 0], points[..., 1], polar_angle_deg(offsets), radius
