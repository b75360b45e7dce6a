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
    """Give the contours in millimetres in the anatomical frame, for statistics on whole shapes.

    Parameters
    ----------
    tracks, reference
        As in `tract_variables`.

    Returns
    -------
    xarray.Dataset
        Over (frame, point): `x_mm` and `y_mm`; the polar `angle_deg` and `radius_mm`, about a place
        inside the tongue; the same four at a standard size, such as `x_norm_mm`; and `sd_mm`. A
        point that the picture does not show is NaN. Each point has a `contour` and an
        `articulator`. The "tongue" runs from the tip to the root, and the rest of it is
        "tongue_underside".

    Examples
    --------
    >>> contours = uvula.tract_contours(uvula.read_tracks("demo/tracks.nc"))
    >>> contours.radius_mm.sel(point=contours.articulator == "tongue").shape
    (120, 28)
    """
    fixed, layout = reference_mm(tracks, reference), layout_of(tracks)
    origin = polar_origin(fixed, layout).astype(np.float32)
    values, done = np.empty((len(COLUMNS), *tracks.x_px.shape), np.float32), 0
    for shapes, sd, quality in fixed_blocks(tracks, fixed):
        real, standard = shapes.astype(np.float32), normalised(shapes, fixed, layout)
        block = values[:, done : done + len(shapes)]
        block[:] = *_coordinates(real, real - origin), *_coordinates(standard, standard), sd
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
    """Turn contours into a long table, as SSANOVA or a GAMM takes them.

    Parameters
    ----------
    contours
        From `tract_contours`.

    Returns
    -------
    pandas.DataFrame
        A row per frame and point: `frame`, `time_s`, `contour`, `articulator`, `point`, a column
        for each variable of `tract_contours`, and `flag`.
    """
    return long_table(contours)


def _coordinates(points: Array, offsets: Array) -> tuple[Array, Array, Array, Array]:
    """x and y of the points, and the angle and radius of their offsets from the polar origin."""
    radius = np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)
    return points[..., 0], points[..., 1], polar_angle_deg(offsets), radius
