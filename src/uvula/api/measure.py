"""From tracks to numbers: tract variables, area functions, tables per phone, and accuracy."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from uvula.data.clock import SAME_RATE, steady_times
from uvula.data.labels import Labels
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import Flag, flag_names, layout_of, shapes_of
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.labels.imagej import on_one_picture
from uvula.io.recordings.presets import find_preset, preset_pixel_mm
from uvula.measure import accuracy, anatomy, intervals, tube
from uvula.measure.gestures import RISING, gesture_table, landmark_tier
from uvula.measure.grid import LINES, Grid, semi_polar_grid
from uvula.measure.speaker import fixed_blocks, name_of, reference_mm
from uvula.measure.variables import (
    RESONANCE_ERRORS,
    RESONANCES,
    find_variable,
    sd_name,
    variables_of,
    without_unit,
)
from uvula.shape.arrays import Array
from uvula.threads import one_blas_thread
from uvula.tracking.correspondence import layout_for, shapes_from

PROFILE = ("distance_mm", "aperture_mm", "area_cm2", "centre_x_mm", "centre_y_mm")
MOST_STEPS = 1000


def calibrate(
    tracks: xr.Dataset,
    *,
    pixel_mm: float | None = None,
    fps: float | None = None,
    corpus: str | None = None,
) -> xr.Dataset:
    """The same tracks with another pixel size or frame rate, or those of a public corpus."""
    for option, value in (("--pixel-mm", pixel_mm), ("--fps", fps)):
        if value is not None and not 0 < value < np.inf:
            raise UvulaError(f"{option} must be a positive number, not {value}.")
    if corpus is not None:
        preset = find_preset(corpus)
        rows, columns = (
            tracks.attrs.get(side, preset.pixels) for side in ("height_px", "width_px")
        )
        pixel_mm = pixel_mm or preset_pixel_mm(corpus, name_of(tracks), (rows, columns))
        if fps is None:
            return _retimed(tracks.assign_attrs(pixel_mm=pixel_mm), preset.fps, keep_gaps=True)
    if pixel_mm:
        tracks = tracks.assign_attrs(pixel_mm=pixel_mm)
    return _retimed(tracks, fps, keep_gaps=False) if fps else tracks


def _retimed(tracks: xr.Dataset, fps: float, *, keep_gaps: bool) -> xr.Dataset:
    """At this rate. With `keep_gaps`, frames that the recording dropped still leave theirs."""
    old_s, new_s = tracks.time_s.values, tracks.frame.values / fps
    if keep_gaps and np.isclose(tracks.attrs.get("fps", 0), fps, rtol=SAME_RATE):
        return tracks
    if keep_gaps and (np.diff(tracks.frame) == 1).all() and (steady := steady_times(old_s)):
        new_s = old_s * steady[1] / fps
    # The sound keeps its distance from the first frame.
    if "audio_start_s" in tracks.attrs and np.isfinite(shift_s := new_s[0] - old_s[0]):
        tracks = tracks.assign_attrs(audio_start_s=tracks.audio_start_s + float(shift_s))
    return tracks.assign_attrs(fps=fps).assign_coords(time_s=("frame", new_s))


@one_blas_thread()
def tract_variables(
    tracks: xr.Dataset,
    *,
    reference: Array | None = None,
    alpha: tube.Coefficients = None,
    beta: tube.Coefficients = None,
) -> pd.DataFrame:
    """One row per frame: each tract variable and its SD, three resonances, quality and flag.

    Positions are in the anatomical frame. `reference` is a shape (points, 2) in pixels
    of the tracks' size, as from `reference_shape`: give all recordings of a speaker the same one.
    `alpha` and `beta` are as in `tract_profile`, and change only the resonances.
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
        for name, hz, share in zip(RESONANCES, resonances.T, RESONANCE_ERRORS, strict=True):
            columns[name], columns[sd_name(name)] = hz, share * hz
        blocks.append(np.where(np.isfinite(tract.length), list(columns.values()), np.nan))
    return frame_table(tracks, dict(zip(columns, np.hstack(blocks), strict=True)))


def frame_table(tracks: xr.Dataset, columns: Mapping[str, Array]) -> pd.DataFrame:
    """A row per frame, in the form that `measure_intervals`, `gestures` and the figures take."""
    first = {"frame": tracks.frame.values, "time_s": tracks.time_s.values}
    last = {"quality": tracks.quality.values, "flag": flag_names(tracks.flag.values)}
    table = pd.DataFrame({**first, **columns, **last})
    table.attrs["audio_start_s"] = float(tracks.attrs.get("audio_start_s", 0.0))
    return table


@one_blas_thread()
def tract_profile(
    tracks: xr.Dataset,
    *,
    reference: Array | None = None,
    alpha: tube.Coefficients = None,
    beta: tube.Coefficients = None,
) -> xr.Dataset:
    """The aperture function, area function and centre line, over `frame` and the grid's `line`.

    Area is α · d^β, with the aperture d in cm. Each coefficient is one number, or several that are
    spread from the glottis to the lips; the default is Maeda's.
    """
    fixed, layout = reference_mm(tracks, reference), layout_of(tracks)
    grid, power_law = semi_polar_grid(fixed, layout), tube.power_law(alpha, beta)
    values = np.empty((len(PROFILE), tracks.sizes["frame"], LINES), np.float32)
    sides, done = grid.sides(fixed, layout), 0
    for shapes, _, quality in fixed_blocks(tracks, fixed):
        tract = tube.tube_of(shapes, layout, grid)
        area = tube.area_cm2(tract.aperture, *power_law)
        block = values[:, done : done + len(shapes)]
        block[:] = [tract.distance, tract.aperture, area, *np.moveaxis(tract.centre, 2, 0)]
        unseen = tube.unseen_lines(quality, sides)
        block[1:, unseen] = np.nan
        block[0, unseen[:, 0]] = np.nan  # It counts from the glottis.
        done += len(shapes)
    profile = {name: (("frame", "line"), v) for name, v in zip(PROFILE, values, strict=True)}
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
    """How well each frame shows each articulator, from 0 to 1.

    Returns one row per frame, with `frame`, `time_s` and a column for each articulator: the mean
    of its points' `point_quality`. Below 0.5, most of the articulator is hidden or unclear.
    """
    layout, quality = layout_of(tracks), tracks.point_quality.values
    means = {
        name: quality[:, layout.indices(name)].mean(1)
        for name in dict.fromkeys(layout.articulators)
    }
    return pd.DataFrame({"frame": tracks.frame.values, "time_s": tracks.time_s.values} | means)


def profile_table(profile: xr.Dataset) -> pd.DataFrame:
    """The result of `tract_profile` with one row per frame and grid line."""
    return long_table(profile)


def long_table(measured: xr.Dataset) -> pd.DataFrame:
    """A profile or contours with one row per frame and item, which is a line or a point."""
    frames = pd.DataFrame({name: measured[name].values for name in ("frame", "time_s")})
    values = {name: own.values for name, own in _per_item(measured).items()}
    return _by_item(measured, frames, values, flag_names(measured.flag.values))


def _per_item(measured: xr.Dataset) -> dict[str, xr.DataArray]:
    found = measured.data_vars.items()
    return {str(name): own for name, own in found if own.ndim == 2 and own.dims[0] == "frame"}


def _by_item(
    measured: xr.Dataset, rows: pd.DataFrame, values: Mapping[str, Array], flags: Array
) -> pd.DataFrame:
    """Each row once for every item, with the item's names and its `values` (rows, items)."""
    row, item = np.indices(next(iter(values.values())).shape).reshape(2, -1)
    columns: dict[str, Any] = {name: rows[name].array.take(row) for name in rows.columns}
    for name in ("contour", "articulator", "point", "line"):
        if name in measured.coords:
            own = measured[name].values
            columns[name] = own[item] if own.dtype.kind == "i" else pd.Categorical(own)[item]
    columns |= {name: own.ravel() for name, own in values.items()}
    return pd.DataFrame(columns | {"flag": pd.array(flags, "str").take(row)}, copy=False)


def evaluate(tracks: xr.Dataset, labels: Labels) -> pd.DataFrame:
    """Errors on the labelled frames, in pixels and, if the pixel size is known, in millimetres.

    Rows with the `metric` "grid_rmse" give the RMS distance along the grid's lines for each region
    and boundary, if tracks and labels name the vocal tract's articulators. Rows with
    "mean_distance" give each articulator's mean distance from its label. Frames that the user
    corrected or rejected are left out.
    """
    numbers, layout = tracks.frame.values, layout_of(tracks)
    size = tuple(tracks.attrs.get(side, 2**31) for side in ("height_px", "width_px"))
    labels = on_one_picture(labels) if numbers.max() == 0 else labels
    labels.check_fingerprint(name_of(tracks), tracks.attrs.get("fingerprint"))
    labels.check_fit(name_of(tracks), int(numbers.max()) + 1, (size[0], size[1]))
    shared = _frames_to_score(tracks, labels)
    tracked = [layout.split(shape) for shape in shapes_of(tracks.sel(frame=shared)).astype(float)]
    labelled = [labels.frames[frame] for frame in shared]
    table = accuracy.mean_distances(tracked, labelled)
    if table.empty:
        raise UvulaError(
            f"{labels.name} labels none of the tracked frames with a name that the tracks have: "
            f"{', '.join(dict.fromkeys(layout.contours + layout.articulators))}."
        )
    if set(anatomy.NEEDED) <= set(layout.articulators) & set(layout_for([labels]).articulators):
        grid = grid_of(labels)
        crossings = (accuracy.boundaries_of(frames, grid) for frames in (tracked, labelled))
        table = pd.concat([accuracy.grid_rmse(*crossings), table], ignore_index=True)
    if "pixel_mm" in tracks.attrs:
        table["error_mm"] = table.error_px * tracks.attrs["pixel_mm"]
    return table


def _frames_to_score(tracks: xr.Dataset, labels: Labels) -> list[int]:
    """A corrected frame holds its own label, and would flatter the tracker."""
    flags = tracks.flag.to_series()
    flags = flags[flags.index.isin(list(labels.frames))]
    edited = flags.isin([Flag.CORRECTED, Flag.UNUSABLE])
    if edited.any():
        message = (
            f"{edited.sum()} of {len(flags)} labelled frames were corrected or rejected by hand"
        )
        if edited.all():
            raise UvulaError(f"{message}, so they say nothing of the tracker. Label other frames.")
        warnings.warn(f"{message}, and are left out.", UvulaWarning, stacklevel=3)
    return list(flags.index[~edited])


def grid_of(labels: Labels) -> Grid:
    """The grid of `evaluate`, in pixels. The labels alone place it, so trackers compare fairly."""
    layout = layout_for([labels])
    return semi_polar_grid(np.median(shapes_from(labels, layout)[1], axis=0), layout)


def measure_intervals(
    variables: pd.DataFrame | xr.Dataset,
    textgrid: TextGrid,
    *,
    tier: str | None = None,
    word_tier: str | None = None,
    steps: int = 1,
    audio_offset_s: float = 0.0,
) -> pd.DataFrame:
    """A table of frames, `tract_profile` or `tract_contours`, in each labelled interval.

    One step is the midpoint; more run evenly from start to end. `audio_offset_s` is when the
    sound starts on the video's clock, beyond what the video file says. Rows outside the video stay,
    with the flag "outside", and those that no frame saw get the flag "between_frames".
    `word_tier` defaults to the tier named "words", if there is one.
    """
    if not 1 <= steps <= MOST_STEPS:
        raise UvulaError(f"--steps must be from 1 to {MOST_STEPS}, not {steps}.")
    frame_s = intervals.audio_times(variables, audio_offset_s)
    rows = intervals.at_steps(_intervals(textgrid, tier, word_tier), frame_s, steps)
    if isinstance(variables, pd.DataFrame):
        table = intervals.sample(variables, frame_s, rows)
    else:
        before, after, share = intervals.between_frames(frame_s, rows.time_s.to_numpy())
        share = share[:, None].astype(np.float32)
        values = {
            name: own.values[before] + share * (own.values[after] - own.values[before])
            for name, own in _per_item(variables).items()
        }
        flags = intervals.flags_at(flag_names(variables.flag.values), frame_s, rows)
        table = _by_item(variables, rows, values, flags)
    _warn_of_outside(table, frame_s)
    return table


def gestures(
    variables: pd.DataFrame,
    textgrid: TextGrid,
    *,
    variable: str,
    labels: Sequence[str],
    tier: str | None = None,
    word_tier: str | None = None,
    towards: Literal["minimum", "maximum"] | None = None,
    threshold: float = 0.2,
    audio_offset_s: float = 0.0,
) -> pd.DataFrame:
    """One row of gesture landmarks for each interval that has one of these labels.

    The gesture goes `towards` the variable's minimum, or its maximum for the velic opening, the
    lip protrusion, heights and intensities. Any column of numbers will do. `threshold` is a share
    of the peak velocity. Times are on the TextGrid's clock. A row without a gesture stays, with the
    flag "no_gesture".
    """
    return gestures_of(
        variables, textgrid, variable, labels, tier, word_tier, towards, threshold, audio_offset_s
    )


def gestures_of(
    variables: pd.DataFrame,
    textgrid: TextGrid,
    variable: str,
    labels: Sequence[str],
    tier: str | None,
    word_tier: str | None,
    towards: str | None,
    threshold: float,
    audio_offset_s: float,
    *,
    may_lack_labels: bool = False,
) -> pd.DataFrame:
    """As `gestures`. If it `may_lack_labels`, it may have no rows."""
    variable = find_variable(variable, list(variables.select_dtypes("number")))
    if not 0 < threshold < 1:
        raise UvulaError(f"--threshold is a share of peak velocity, from 0 to 1, not {threshold}.")
    frame_s = intervals.audio_times(variables, audio_offset_s)
    rows = _intervals(textgrid, tier, word_tier)
    if may_lack_labels:
        rows = rows[intervals.has_label(rows, labels)].reset_index(drop=True)
    else:
        rows = intervals.with_labels(rows, labels)
    sign = 1.0 if (towards == "maximum" if towards else variable.endswith(RISING)) else -1.0
    table = gesture_table(variables, frame_s, rows, variable, sign=sign, threshold=threshold)
    _warn_of_outside(table, frame_s)
    return table


def with_gesture_tier(textgrid: TextGrid, table: pd.DataFrame) -> TextGrid:
    """The TextGrid with a tier for each variable of `gestures`, with a point for each landmark."""
    tiers = [
        landmark_tier(rows, f"{without_unit(str(variable))} gestures")
        for variable, rows in table.groupby("variable", sort=False)
    ]
    times = [textgrid.start_s, textgrid.end_s, *(p.start_s for t in tiers for p in t.intervals)]
    others = [old for old in textgrid.tiers if old.name not in {tier.name for tier in tiers}]
    return TextGrid((*others, *tiers), min(times), max(times))


def _intervals(textgrid: TextGrid, tier: str | None, word_tier: str | None) -> pd.DataFrame:
    chosen = textgrid.tier(tier)
    try:
        words = textgrid.tier(word_tier) if word_tier else intervals.word_tier(textgrid, chosen)
    except UvulaError as error:
        raise UvulaError(str(error).replace("--tier", "--word-tier")) from None
    table = intervals.describe_intervals(chosen, words)
    if table.empty:
        raise UvulaError(f"The tier {chosen.name!r} has no labels. Give --tier another.")
    return table


def _warn_of_outside(table: pd.DataFrame, frame_s: Array) -> None:
    if outside := (table["flag"] == intervals.OUTSIDE).sum():
        warnings.warn(
            f"{outside} of {len(table)} rows lie outside the video, which runs from "
            f"{frame_s[0]:.2f} to {frame_s[-1]:.2f} s. They are flagged 'outside'. "
            "Check that the TextGrid belongs to it, and the frame rate.",
            UvulaWarning,
            stacklevel=3,
        )
