"""Measures of the pixels themselves, at places that follow the head."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from uvula.api.result_tables import frame_table
from uvula.data.recording import Recording
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.measure.belonging import check_tracks_fit
from uvula.measure.frame import fix_to_palate
from uvula.measure.grid import LINES, semi_polar_grid
from uvula.measure.regions import Region, brightness, disc, to_pixels, usual_regions
from uvula.measure.speaker import BLOCK_FRAMES, fixed_blocks, pixel_mm_of, reference_mm
from uvula.shape.arrays import Array
from uvula.threads import one_blas_thread

KYMOGRAPH_OFFSETS_MM = np.arange(-35, 15.1, 0.5)
"""Offsets from the outer wall, set by hand: from inside a low tongue to beyond the palate."""


@one_blas_thread()
def region_intensity(
    recording: Recording,
    tracks: xr.Dataset,
    *,
    regions: Sequence[Region] = (),
    reference: Array | None = None,
) -> pd.DataFrame:
    """Measure the brightness of small regions that tissue enters at a constriction.

    Parameters
    ----------
    recording
        From `read_recording`.
    tracks
        Of that recording. They give only the position of the head.
    regions
        Your own, beside the usual "lips", "tongue_tip", "tongue_body" and "velum". One with a
        usual name replaces that one.
    reference
        As in `tract_variables`.

    Returns
    -------
    pandas.DataFrame
        A row per frame: `frame`, `time_s`, the mean grey value of each region (`lips_intensity` and
        so on), `quality` and `flag`. A region that is not wholly in the picture is NaN.

    Examples
    --------
    >>> recording = uvula.read_recording("demo/speech.mp4")
    >>> tracks, hyoid = uvula.read_tracks("demo/tracks.nc"), uvula.Region("hyoid", -40, -50, 4)
    >>> uvula.region_intensity(recording, tracks, regions=[hyoid]).hyoid_intensity.shape
    (120,)
    """
    fixed = reference_mm(tracks, reference)
    maps = _head_positions(tracks, fixed)
    if len({region.name for region in regions}) < len(regions):
        raise UvulaError("Two regions have the same name. Rename one.")
    discs = {}
    for region in [*usual_regions(fixed, layout_of(tracks)), *regions]:
        centre, radius = np.array([region.x, region.y], float), region.radius
        if region.unit == "px":
            usual = np.nanmedian(maps, axis=0)
            centre = np.linalg.solve(usual[:2].T, centre - usual[2])
            radius *= pixel_mm_of(tracks)
        discs[f"{region.name}_intensity"] = disc(centre, radius)
    sizes = np.array([len(points) for points in discs.values()])
    means = np.full((len(maps), len(discs)), np.nan)
    for rows, greys in _sampled(recording, tracks, maps, np.concatenate(list(discs.values()))):
        means[rows] = np.add.reduceat(greys, sizes.cumsum() - sizes, axis=1) / sizes
    return frame_table(tracks, dict(zip(discs, means.T, strict=True)))


@one_blas_thread()
def kymograph(
    recording: Recording, tracks: xr.Dataset, *, line: int, reference: Array | None = None
) -> xr.Dataset:
    """Follow the grey values along one line of the grid over time.

    Parameters
    ----------
    recording, tracks
        As in `region_intensity`.
    line
        From 1 at the glottis to 92 at the lips.
    reference
        As in `tract_variables`.

    Returns
    -------
    xarray.Dataset
        `intensity` over (frame, offset_mm). Offsets rise outwards, and are 0 at the usual place of
        the outer wall. `inner_mm` and `outer_mm` are the offsets of each frame's contours.
    """
    if not 1 <= line <= LINES:
        raise UvulaError(f"--line must be from 1 (the glottis) to {LINES} (the lips), not {line}.")
    fixed, layout = reference_mm(tracks, reference), layout_of(tracks)
    grid = semi_polar_grid(fixed, layout)
    wall = grid.boundaries(fixed[None], layout)[1][0]
    met = np.flatnonzero(np.isfinite(wall))
    zero = np.interp(line - 1, met, wall[met])
    points = grid.origins[line - 1] + np.outer(
        zero + KYMOGRAPH_OFFSETS_MM, grid.directions[line - 1]
    )
    greys = np.full((tracks.sizes["frame"], len(points)), np.nan, np.float32)
    for rows, found in _sampled(recording, tracks, _head_positions(tracks, fixed), points):
        greys[rows] = found
    crossings = [
        np.array(grid.boundaries(block.shapes, layout))[..., line - 1] - zero
        for block in fixed_blocks(tracks, fixed)
    ]
    inner, outer = np.hstack(crossings)
    return xr.Dataset(
        {
            "intensity": (("frame", "offset_mm"), greys),
            "inner_mm": ("frame", inner),
            "outer_mm": ("frame", outer),
            "flag": tracks.flag,
        },
        coords={"offset_mm": KYMOGRAPH_OFFSETS_MM, "line": line},
        attrs=tracks.attrs,
    )


def _head_positions(tracks: xr.Dataset, fixed: Array) -> Array:
    """Each frame's map from `to_pixels`; NaN where the frame shows no head."""
    layout, pixel_mm, maps = layout_of(tracks), pixel_mm_of(tracks), []
    corners = [layout.indices("hard_palate")[0], *layout.indices("pharynx")[[0, -1]]]
    for first in range(0, tracks.sizes["frame"], BLOCK_FRAMES):
        seen = shapes_of(tracks.isel(frame=slice(first, first + BLOCK_FRAMES))).astype(float)
        moved = fix_to_palate(seen * pixel_mm, fixed, layout)
        maps.append(to_pixels(moved[:, corners], seen[:, corners]))
    is_bad = tracks.flag.values.astype(int) == Flag.BAD_FRAME
    return np.where(is_bad[:, None, None], np.nan, np.concatenate(maps))


def _sampled(
    recording: Recording, tracks: xr.Dataset, maps: Array, points_mm: Array
) -> Iterator[tuple[Array, Array]]:
    """Rows of the tracks with their grey values (rows, points), a block of the video at a time."""
    check_tracks_fit(tracks, recording)
    numbers, first = tracks.frame.values, 0
    for images, _ in recording.blocks():
        rows = np.flatnonzero((numbers >= first) & (numbers < first + len(images)))
        chosen = np.ascontiguousarray(images[numbers[rows] - first], np.float32)
        yield rows, brightness(chosen, maps[rows], points_mm)
        first += len(images)
