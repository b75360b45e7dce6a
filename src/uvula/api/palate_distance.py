"""The distance from EMA sensors to a palate, by sample and by phone."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from uvula.data.names import folded
from uvula.data.spatial import Landmarks, Mesh, Sensors
from uvula.data.textgrid import TextGrid, Tier
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.own.model import shipped_model
from uvula.measure.intervals import describe_intervals, word_tier
from uvula.palate.distance import FLAGS, OrientedPalate
from uvula.palate.model import PalateModel
from uvula.palate.templates import landmark_vertices
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

THICKEST_PROBE_MM = 10.0
"""A generous limit, which catches a thickness in the wrong unit."""


class _InPhone(NamedTuple):
    """One sensor's columns for one interval."""

    n_samples: int = 0
    mid_distance_mm: float = np.nan
    mean_distance_mm: float = np.nan
    min_distance_mm: float = np.nan
    min_sd_mm: float = np.nan
    min_time_s: float = np.nan
    min_behind_teeth_mm: float = np.nan
    flag: str = "lost"


def palate_distances(
    sensors: Sensors,
    mesh: Mesh,
    *,
    names: Sequence[str] | None = None,
    probe_mm: float = 0.0,
    model: PalateModel | None = None,
    template_landmarks: Landmarks | None = None,
) -> pd.DataFrame:
    """Measure the signed distance from each EMA sensor to the palate, at each sample.

    Parameters
    ----------
    sensors
        From `read_sensors`, in the same frame as the mesh. Another frame is refused.
    mesh
        From `fit_palate`.
    names
        The sensors to measure. By default, all.
    probe_mm
        How far the true palate lies beyond the trace that the mesh was fitted to: the probe's
        thickness from its sensor's centre to its tip.
    model, template_landmarks
        Either of them, if the mesh is not made from the shipped template.

    Returns
    -------
    pandas.DataFrame
        A row for each sensor and sample: `sensor`, `sample`, `time_s`; the sensor's `x_mm`, `y_mm`
        and `z_mm`; `distance_mm`, which is negative inside the tissue, and its `sd_mm`; the nearest
        place's `palate_x_mm`, `palate_y_mm`, `palate_z_mm` and `behind_teeth_mm`; and a `flag`.

    Examples
    --------
    >>> mesh = uvula.fit_palate(uvula.read_trace("demo/palate/trace.csv")).mesh
    >>> table = uvula.palate_distances(uvula.read_sensors("demo/palate/sensors.csv"), mesh)
    >>> table.groupby("sensor").distance_mm.min().abs().lt(1).tolist()
    [True, True]
    """
    known = {folded(name): name for name in sensors.positions_mm}
    chosen = [known.get(folded(str(name)), name) for name in names or sensors.positions_mm]
    if unknown := [name for name in chosen if name not in sensors.positions_mm]:
        listed = ", ".join(sensors.positions_mm)
        raise UvulaError(f"There is no sensor {unknown[0]!r}. Give --sensors some of: {listed}.")
    palate = _oriented(mesh, probe_mm, model, template_landmarks)
    palate.check_frame(sensors.positions_mm)
    if mesh.sd_mm is None:
        message = "The mesh holds no uncertainty, so sd_mm is empty. A fit saved as PLY keeps it."
        warnings.warn(message, UvulaWarning, stacklevel=2)

    def table(name: str) -> pd.DataFrame:
        points = sensors.positions_mm[name]
        found = palate.distances(points)
        columns = {
            "sensor": name,
            "sample": np.arange(len(points)),
            "time_s": sensors.time_s[name],
            "x_mm": points[:, 0],
            "y_mm": points[:, 1],
            "z_mm": points[:, 2],
            "distance_mm": found.signed_mm,
            "sd_mm": found.sd_mm,
            "palate_x_mm": found.nearest[:, 0],
            "palate_y_mm": found.nearest[:, 1],
            "palate_z_mm": found.nearest[:, 2],
            "behind_teeth_mm": palate.teeth_mm - palate.frame(found.nearest)[:, 1],
            "flag": pd.Categorical.from_codes(found.flags, FLAGS),
        }
        return pd.DataFrame(columns)

    return pd.concat(map(table, dict.fromkeys(chosen)), ignore_index=True)


def phone_distances(
    distances: pd.DataFrame, textgrid: TextGrid, *, tier: str | None = None
) -> pd.DataFrame:
    """Sum up each sensor's distance from the palate in each labelled interval of a tier.

    Parameters
    ----------
    distances
        From `palate_distances`.
    textgrid
        On the same clock as the sensors.
    tier
        By default the one with the most intervals.

    Returns
    -------
    pandas.DataFrame
        A row for each interval and `sensor`, with the interval's columns as in `measure_intervals`;
        `n_samples`; `mid_distance_mm`, `mean_distance_mm` and `min_distance_mm`; and that least
        distance's `min_sd_mm`, `min_time_s`, `min_behind_teeth_mm` and `flag`. An interval without
        a sample takes the nearest one and the flag "between_samples", or stays empty with the flag
        "outside" or "lost".
    """
    phones = _phone_tier(textgrid, tier)
    intervals = describe_intervals(phones, word_tier(textgrid, phones))
    if intervals.empty:
        raise UvulaError(f"The tier {phones.name!r} has no labels. Give --tier another.")
    spans = intervals[["start_s", "end_s"]].to_numpy()
    parts = [
        intervals.join(pd.DataFrame(_in_phones(rows, spans))).assign(sensor=sensor)
        for sensor, rows in distances.groupby("sensor", sort=False)
    ]
    table = pd.concat(parts).sort_index(kind="stable", ignore_index=True)
    if outside := table.interval[table.flag == "outside"].nunique():
        message = f"{outside} intervals lie outside the recording. Is the TextGrid this one's?"
        warnings.warn(message, UvulaWarning, stacklevel=2)
    return table[["sensor", *table.columns[:-1]]]


def plot_palate_distances(
    distances: pd.DataFrame,
    mesh: Mesh,
    *,
    textgrid: TextGrid | None = None,
    tier: str | None = None,
    probe_mm: float = 0.0,
    model: PalateModel | None = None,
    template_landmarks: Landmarks | None = None,
) -> Figure:
    """Draw the tongue's sensors under the palate, and their distances from it over time.

    Parameters
    ----------
    distances
        From `palate_distances`.
    mesh, probe_mm, model, template_landmarks
        As they were given to `palate_distances`.
    textgrid, tier
        The phones to mark, as for `phone_distances`.

    Returns
    -------
    matplotlib.figure.Figure
        For `save_figure`.
    """
    from uvula.plot.palate_distance import plot_distances

    phones = _phone_tier(textgrid, tier) if textgrid else None
    return plot_distances(distances, _oriented(mesh, probe_mm, model, template_landmarks), phones)


def _phone_tier(textgrid: TextGrid, tier: str | None) -> Tier:
    """The chosen tier, or the one with the most intervals."""
    if tier is None and textgrid.tiers:
        return max(textgrid.tiers, key=lambda each: (not each.is_points, len(each.intervals)))
    return textgrid.tier(tier)


def _oriented(
    mesh: Mesh, probe_mm: float, model: PalateModel | None, template_landmarks: Landmarks | None
) -> OrientedPalate:
    if not 0 <= probe_mm <= THICKEST_PROBE_MM:
        raise UvulaError(f"--probe-mm must be from 0 to {THICKEST_PROBE_MM:g}, not {probe_mm}.")
    model = model or shipped_model("palate")
    vertices = landmark_vertices(mesh, template_landmarks, model, by_place=False)
    return OrientedPalate.of(mesh, vertices, probe_mm)


def _in_phones(rows: pd.DataFrame, spans: Array) -> list[_InPhone]:
    """From one sensor's rows, for each span (start, end) in seconds."""
    time_s, distance_mm = rows.time_s.to_numpy(), rows.distance_mm.to_numpy()
    sd_mm, behind_teeth_mm = rows.sd_mm.to_numpy(), rows.behind_teeth_mm.to_numpy()
    flags = rows.flag.to_numpy(str)
    period_s = np.median(np.diff(time_s)) if len(time_s) > 1 else 0.0

    def in_phone(span: Array) -> _InPhone:
        (first, stop), middle_s = np.searchsorted(time_s, span), span.mean()
        if not time_s[0] - period_s <= middle_s <= time_s[-1] + period_s:
            return _InPhone(flag="outside")
        has_samples = stop > first
        used = np.arange(first, stop) if has_samples else [np.abs(time_s - middle_s).argmin()]
        if np.isnan(distance_mm[used]).all():
            return _InPhone(flag="lost")
        least = used[np.nanargmin(distance_mm[used])]
        around = slice(max(first - 1, 0), stop + 1)
        return _InPhone(
            n_samples=int(np.isfinite(distance_mm[first:stop]).sum()),
            mid_distance_mm=np.interp(middle_s, time_s[around], distance_mm[around]),
            mean_distance_mm=np.nanmean(distance_mm[used]),
            min_distance_mm=distance_mm[least],
            min_sd_mm=sd_mm[least],
            min_time_s=time_s[least],
            min_behind_teeth_mm=behind_teeth_mm[least],
            flag=flags[least] if has_samples else "between_samples",
        )

    return [in_phone(span) for span in spans]
