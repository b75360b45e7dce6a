"""A user's corrections are kept apart from the predictions, and laid over them on reading."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from uvula.api.links import find_labels, take_links
from uvula.data.labels import Contour, Labels
from uvula.data.layout import Layout
from uvula.data.tracks import Flag, image_shape_of, is_inside, layout_of
from uvula.io.files import PathLike
from uvula.io.labels.imagej import on_one_picture
from uvula.io.labels.read import read_labels
from uvula.io.own import tracks as stored
from uvula.shape.arrays import Array
from uvula.tracking.correspondence import is_drawn, laid_over


def read_tracks(path: PathLike, *, corrected: bool = True) -> xr.Dataset:
    """Open tracks, with their recording's corrections laid over them.

    Parameters
    ----------
    path
        A `.nc`, `.csv` or `.mat` file that uvula wrote.
    corrected
        False gives the tracker's prediction alone.

    Returns
    -------
    xarray.Dataset
        `x_px`, `y_px`, `sd_px` and `point_quality` over (frame, point), and `quality` and `flag`
        over frame. Each frame has a `time_s`, and each point a `contour` and an `articulator`.

    Examples
    --------
    >>> tracks = uvula.read_tracks("demo/tracks.nc")
    >>> tracks.x_px.shape
    (120, 152)
    """
    tracks = stored.read_tracks(path)
    links, labels = take_links(tracks), Labels({})
    if not corrected:
        return tracks
    for link in links:
        if found := find_labels(link, tracks, Path(path)):
            read = read_labels(found, **(link.reading or {}))
            labels = labels.under(on_one_picture(read) if tracks.sizes["frame"] == 1 else read)
    return tracks if labels.is_empty else with_corrections(tracks, labels)


def with_corrections(tracks: xr.Dataset, labels: Labels) -> xr.Dataset:
    """Put drawn contours in place of the tracker's.

    Parameters
    ----------
    tracks
        From `track` or `read_tracks`. They are not changed.
    labels
        Drawn on the same recording. They may hold only some articulators of a frame.

    Returns
    -------
    xarray.Dataset
        A copy in which labelled frames have the flag "corrected". Rejected frames have the flag
        "unusable", and their points are NaN.

    Examples
    --------
    >>> tracks, labels = uvula.read_tracks("demo/tracks.nc"), uvula.read_labels("demo/speech.csv")
    >>> int((uvula.with_corrections(tracks, labels).flag == "corrected").sum())
    10
    """
    name = f"the tracks of {tracks.attrs.get('recording', 'this recording')}"
    labels.check_fingerprint(name, tracks.attrs.get("fingerprint"))
    image_shape = image_shape_of(tracks)
    labels.check_fit(name, int(tracks.frame.max()) + 1, image_shape)
    tracks, layout = tracks.copy(deep=True), layout_of(tracks)
    x_px, y_px, rows = tracks.x_px.values, tracks.y_px.values, tracks.indexes["frame"]
    for number in rows.intersection([*labels.frames, *labels.unusable]):
        row = rows.get_loc(number)
        if number in labels.unusable:
            x_px[row] = y_px[row] = tracks.sd_px.values[row] = np.nan
            tracks.flag.values[row], tracks.quality.values[row] = Flag.UNUSABLE, 0
            tracks.point_quality.values[row] = 0
            continue
        guide = np.column_stack([x_px[row], y_px[row]])
        shape = drawn_shape(labels.frames[number], layout, guide, exact=bool(labels.fingerprint))
        drawn = np.isfinite(shape[:, 0])
        if drawn.any():
            x_px[row, drawn], y_px[row, drawn] = shape[drawn].T
            tracks.point_quality.values[row, drawn] = is_inside(shape[drawn], image_shape)
            tracks.flag.values[row], tracks.quality.values[row] = Flag.CORRECTED, 1
    return tracks


def drawn_shape(
    contours: Mapping[str, Contour], layout: Layout, guide: Array, *, exact: bool
) -> Array:
    """One frame's labels as points (points, 2) of the layout; NaN for articulators not drawn.

    `guide` is the prediction, which places the points of a curve that has no anchors. With `exact`,
    a curve that has just the layout's points keeps them, as those that the studio saves must.
    """
    shape, articulators = laid_over(contours, layout, guide), np.array(layout.articulators)
    shape[~is_drawn(contours, layout, shape, guide)] = np.nan
    if not exact:
        return shape
    for name, contour in contours.items():
        rows = layout.slices.get(name) or layout.indices(name)
        if tuple(articulators[rows]) == contour.articulators:
            shape[rows] = contour.points
    return shape


def drawn_contours(shape: Array, layout: Layout) -> dict[str, Contour]:
    """The reverse of `drawn_shape`: whole contours where it can be, else single articulators."""
    contours = {}
    for name, contour in layout.split(shape).items():
        if np.isfinite(contour.points).all():
            contours[name] = contour
            continue
        for part in dict.fromkeys(contour.articulators):
            points = shape[layout.indices(part)]
            if np.isfinite(points).all():
                contours[part] = Contour(points, (part,) * len(points))
    return contours
