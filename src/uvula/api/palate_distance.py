"""The distance from EMA sensors to a palate, by sample and by phone."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from uvula.data.names import folded
from uvula.data.spatial import Landmarks, Mesh, Sensors
from uvula.data.textgrid import TextGrid, Tier
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.own.model import shipped_model
from uvula.measure.intervals import describe_intervals, word_tier
from uvula.palate import distance
from uvula.palate.anatomy import anatomical_frame
from uvula.palate.model import PalateModel
from uvula.palate.templates import landmark_vertices
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

THICKEST_PROBE_MM = 10.0
PHONE_COLUMNS = (
    *("n_samples", "mid_distance_mm", "mean_distance_mm", "min_distance_mm"),
    *("min_sd_mm", "min_time_s", "min_behind_teeth_mm", "flag"),
)


def palate_distances(
    sensors: Sensors,
    mesh: Mesh,
    *,
    names: Sequence[str] | None = None,
    probe_mm: float = 0.0,
    model: PalateModel | None = None,
    template_landmarks: Landmarks | None = None,
) -> pd.DataFrame:
    """The signed distance from each sensor to the palate, at each sample.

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
    A row for each sensor and sample: `sensor`, `sample`, `time_s`; the sensor's `x_mm`, `y_mm` and
    `z_mm`; `distance_mm`, which is negative inside the tissue, and its `sd_mm`; the nearest place's
    `palate_x_mm`, `palate_y_mm`, `palate_z_mm` and `behind_teeth_mm`; and a `flag`.
    """
    if not 0 <= probe_mm <= THICKEST_PROBE_MM:
        raise UvulaError(f"--probe-mm must be from 0 to {THICKEST_PROBE_MM:g}, not {probe_mm}.")
    known = {folded(name): name for name in sensors.positions_mm}
    chosen = [known.get(folded(str(name)), name) for name in names or sensors.positions_mm]
    if unknown := [name for name in chosen if name not in sensors.positions_mm]:
        listed = ", ".join(sensors.positions_mm)
        raise UvulaError(f"There is no sensor {unknown[0]!r}. Give --sensors some of: {listed}.")
    mesh, frame, front_mm = true_palate(mesh, probe_mm, model, template_landmarks)
    distance.check_frame(mesh, frame, sensors.positions_mm)
    if mesh.sd_mm is None:
        message = "The mesh holds no uncertainty, so sd_mm is empty. A fit saved as PLY keeps it."
        warnings.warn(message, UvulaWarning, stacklevel=2)

    def table(name: str) -> pd.DataFrame:
        points = sensors.positions_mm[name]
        found = distance.distances(mesh, frame, points)
        return pd.DataFrame(
            {"sensor": name, "sample": np.arange(len(points)), "time_s": sensors.time_s[name]}
            | {f"{axis}_mm": values for axis, values in zip("xyz", points.T, strict=True)}
            | {"distance_mm": found.signed_mm, "sd_mm": found.sd_mm}
            | {f"palate_{k}_mm": values for k, values in zip("xyz", found.nearest.T, strict=True)}
            | {"behind_teeth_mm": front_mm - frame(found.nearest)[:, 1]}
            | {"flag": pd.Categorical.from_codes(found.flags, distance.FLAGS)}
        )

    return pd.concat(map(table, dict.fromkeys(chosen)), ignore_index=True)


def phone_distances(
    distances: pd.DataFrame, textgrid: TextGrid, *, tier: str | None = None
) -> pd.DataFrame:
    """The result of `palate_distances`, for each sensor in each labelled interval of a tier.

    `tier` defaults to the one with the most intervals. The columns are the interval's; the distance
    at its middle, its mean and its least; and the SD, time, place and flag of that least one. An
    interval without a sample takes the nearest one and the flag "between_samples", or stays empty
    with the flag "outside" or "lost".
    """
    phones = phone_tier(textgrid, tier)
    intervals = describe_intervals(phones, word_tier(textgrid, phones))
    if intervals.empty:
        raise UvulaError(f"The tier {phones.name!r} has no labels. Give --tier another.")
    spans = intervals[["start_s", "end_s"]].to_numpy()
    parts = [
        intervals.join(pd.DataFrame(_in_spans(rows, spans), columns=PHONE_COLUMNS)).assign(sensor=k)
        for k, rows in distances.groupby("sensor", sort=False)
    ]
    table = pd.concat(parts).sort_index(kind="stable", ignore_index=True)
    if outside := table.interval[table.flag == "outside"].nunique():
        message = f"{outside} intervals lie outside the recording. Is the TextGrid this one's?"
        warnings.warn(message, UvulaWarning, stacklevel=2)
    return table[["sensor", *table.columns[:-1]]]


def phone_tier(textgrid: TextGrid, tier: str | None) -> Tier:
    """The chosen tier, or the one with the most intervals."""
    if tier is None and textgrid.tiers:
        return max(textgrid.tiers, key=lambda each: (not each.is_points, len(each.intervals)))
    return textgrid.tier(tier)


def true_palate(
    mesh: Mesh, probe_mm: float, model: PalateModel | None, template_landmarks: Landmarks | None
) -> tuple[Mesh, Similarity, float]:
    """The mesh beyond the probe, the map to its own frame, and how far forwards its teeth are."""
    model = model or shipped_model("palate")
    vertices = landmark_vertices(mesh, template_landmarks, model, by_place=False)
    frame = anatomical_frame({name: mesh.vertices[vertex] for name, vertex in vertices.items()})
    moved = replace(mesh, vertices=mesh.vertices + probe_mm * distance.into_tissue(mesh, frame))
    return moved, frame, float(frame(mesh.vertices[vertices["FrontTeethCenter"]])[1])


def _in_spans(rows: pd.DataFrame, spans: Array) -> list[tuple[object, ...]]:
    """One sensor's `PHONE_COLUMNS` for each (start, end)."""
    time_s, gaps = rows.time_s.to_numpy(), rows.distance_mm.to_numpy()
    at_least = rows[["sd_mm", "time_s", "behind_teeth_mm"]].to_numpy()
    flags, found = rows.flag.to_numpy(str), list[tuple[object, ...]]()
    period = np.median(np.diff(time_s)) if len(time_s) > 1 else 0.0
    for (first, stop), middle in zip(np.searchsorted(time_s, spans), spans.mean(1), strict=True):
        inside = np.arange(first, stop) if stop > first else [np.abs(time_s - middle).argmin()]
        is_outside = not time_s[0] - period <= middle <= time_s[-1] + period
        if is_outside or np.isnan(gaps[inside]).all():
            found.append((0, *[np.nan] * 6, "outside" if is_outside else "lost"))
            continue
        least, around = inside[np.nanargmin(gaps[inside])], slice(max(first - 1, 0), stop + 1)
        mid = np.interp(middle, time_s[around], gaps[around])
        flag = flags[least] if stop > first else "between_samples"
        count = np.isfinite(gaps[first:stop]).sum()
        found.append((count, mid, np.nanmean(gaps[inside]), gaps[least], *at_least[least], flag))
    return found
