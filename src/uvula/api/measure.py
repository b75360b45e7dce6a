"""From tracks to numbers for each frame: tract variables, and aperture and area functions."""

import numpy as np
import pandas as pd
import xarray as xr

from uvula.api.result_tables import frame_table, long_table
from uvula.data.tracks import layout_of
from uvula.measure import tube
from uvula.measure.grid import LINES, semi_polar_grid
from uvula.measure.speaker import fixed_blocks, reference_mm
from uvula.measure.variables import RESONANCE_SD_SHARES, RESONANCES, sd_name, variables_of
from uvula.shape.arrays import Array
from uvula.threads import one_blas_thread

PROFILE_COLUMNS = ("distance_mm", "aperture_mm", "area_cm2", "centre_x_mm", "centre_y_mm")


@one_blas_thread()
def tract_variables(
    tracks: xr.Dataset,
    *,
    reference: Array | None = None,
    alpha: tube.Coefficients = None,
    beta: tube.Coefficients = None,
) -> pd.DataFrame:
    """Measure constrictions, the jaw, the larynx and the tongue's shape in each frame.

    Parameters
    ----------
    tracks
        From `track` or `read_tracks`, with a pixel size.
    reference
        (points, 2): a shape in pixels, from `reference_shape`, that fixes the anatomical frame.
        Give all recordings of a speaker the same one. By default it is the speaker's, if the
        tracks were pooled, or else their own median shape.
    alpha, beta
        As in `tract_profile`. They change only the resonances.

    Returns
    -------
    pandas.DataFrame
        A row per frame: `frame`, `time_s`, each variable followed by its standard deviation (such
        as `lip_aperture_mm` and `lip_aperture_sd_mm`), `quality` and `flag`. docs/measures.md
        defines the variables. One is NaN where the picture does not show a part that it rests on.

    Examples
    --------
    >>> variables = uvula.tract_variables(uvula.read_tracks("demo/tracks.nc"))
    >>> variables.columns[:4].tolist()
    ['frame', 'time_s', 'lip_aperture_mm', 'lip_aperture_sd_mm']
    >>> closed = variables.query("lip_aperture_mm <= 0.5")
    """
    fixed, layout = reference_mm(tracks, reference), layout_of(tracks)
    grid, power_law = semi_polar_grid(fixed, layout), tube.power_law(alpha, beta)
    sides, blocks = grid.sides(fixed, layout), []
    for block in fixed_blocks(tracks, fixed):
        tract = tube.tube_of(block.shapes, layout, grid)
        area = tube.area_cm2(tract.aperture, *power_law)
        resonances = tube.resonances_hz(area, tract.distance, tract.length)
        columns = variables_of(block, tract.length, fixed, layout)
        unseen = np.isnan(columns["tract_length_mm"]) | tube.has_blind_stretch(block.quality, sides)
        resonances[unseen] = np.nan
        for name, hz, share in zip(RESONANCES, resonances.T, RESONANCE_SD_SHARES, strict=True):
            columns[name], columns[sd_name(name)] = hz, share * hz
        blocks.append(np.where(np.isfinite(tract.length), list(columns.values()), np.nan))
    return frame_table(tracks, dict(zip(columns, np.hstack(blocks), strict=True)))


@one_blas_thread()
def tract_profile(
    tracks: xr.Dataset,
    *,
    reference: Array | None = None,
    alpha: tube.Coefficients = None,
    beta: tube.Coefficients = None,
) -> xr.Dataset:
    """Measure the aperture function, the area function and the centre line in each frame.

    Parameters
    ----------
    tracks, reference
        As in `tract_variables`.
    alpha, beta
        The area in cm² is α · d^β, with the aperture d in cm. Each is one number, or several that
        are spread evenly from the glottis to the lips. The defaults are Maeda's.

    Returns
    -------
    xarray.Dataset
        Over (frame, line), for the grid's lines from 1 at the glottis to 92 at the lips:
        `aperture_mm`, `area_cm2`, `distance_mm` from the glottis, `centre_x_mm` and `centre_y_mm`.
        It also holds each frame's `flag`, and each line's `alpha`, `beta`, `grid_origin_mm` and
        `grid_direction`.

    Examples
    --------
    >>> profile = uvula.tract_profile(uvula.read_tracks("demo/tracks.nc"))
    >>> profile.area_cm2.shape
    (120, 92)
    """
    fixed, layout = reference_mm(tracks, reference), layout_of(tracks)
    grid, power_law = semi_polar_grid(fixed, layout), tube.power_law(alpha, beta)
    values = np.empty((len(PROFILE_COLUMNS), tracks.sizes["frame"], LINES), np.float32)
    sides, done = grid.sides(fixed, layout), 0
    for shapes, _, quality in fixed_blocks(tracks, fixed):
        tract = tube.tube_of(shapes, layout, grid)
        area = tube.area_cm2(tract.aperture, *power_law)
        block = values[:, done : done + len(shapes)]
        block[:] = [tract.distance, tract.aperture, area, *np.moveaxis(tract.centre, 2, 0)]
        unseen = tube.unseen_lines(quality, sides)
        block[1:, unseen] = np.nan
        block[0, unseen[:, 0]] = np.nan  # Distances count from the glottis, and need only that.
        done += len(shapes)
    profile = {
        name: (("frame", "line"), v) for name, v in zip(PROFILE_COLUMNS, values, strict=True)
    }
    return xr.Dataset(
        {
            **profile,
            "flag": tracks.flag,
            "alpha": ("line", power_law[0]),
            "beta": ("line", power_law[1]),
            "grid_origin_mm": (("line", "axis"), grid.origins),
            "grid_direction": (("line", "axis"), grid.directions),
        },
        coords={"line": np.arange(1, LINES + 1), "axis": ["x", "y"]},
        attrs=tracks.attrs,
    )


def articulator_quality(tracks: xr.Dataset) -> pd.DataFrame:
    """Say how well each frame shows each articulator.

    Parameters
    ----------
    tracks
        From `track` or `read_tracks`.

    Returns
    -------
    pandas.DataFrame
        A row per frame: `frame`, `time_s`, and a column for each articulator with the mean of its
        points' `point_quality`, from 0 to 1. Below 0.5, most of it is hidden or unclear.
    """
    layout, quality = layout_of(tracks), tracks.point_quality.values
    means = {
        name: quality[:, layout.indices(name)].mean(1)
        for name in dict.fromkeys(layout.articulators)
    }
    return pd.DataFrame({"frame": tracks.frame.values, "time_s": tracks.time_s.values} | means)


def profile_table(profile: xr.Dataset) -> pd.DataFrame:
    """Turn aperture and area functions into a long table.

    Parameters
    ----------
    profile
        From `tract_profile`.

    Returns
    -------
    pandas.DataFrame
        A row per frame and grid line: `frame`, `time_s`, `line`, `distance_mm`, `aperture_mm`,
        `area_cm2`, `centre_x_mm`, `centre_y_mm` and `flag`.
    """
    return long_table(profile)
