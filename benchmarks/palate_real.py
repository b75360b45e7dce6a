"""Real midlines and real EMA speech. Each is fitted with a model that left its speaker out."""

import warnings
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline, make_smoothing_spline

import uvula
from benchmarks.pages import run_parts, show
from benchmarks.palate import fold_models, kept_model, unseen_model
from training import palate_midlines
from training.palate import DATA
from uvula.palate.anatomy import anatomical_frame
from uvula.palate.curves import plane_rotation
from uvula.palate.refusal import NoFitError, Remedy
from uvula.shape.curves import nearest

TRACES = DATA / "traces"
FOLDS = 4
DRAWN_SPEAKERS = 41
BEHIND_TIP_MM = (4, 39)
"""The part of a midline that is cut into thirds: from the gum behind the incisor's tip."""
END_SLOPE_MM = 2.0
STRAIGHT_ON_MM = 20
CURVE_STEP_MM = 0.05
TIP_DEGREES = 40
PROBE_NOISE_MM = 0.3
OUTCOMES = ("Fitted", "Asked for `--facing`", "Refused", "Fitted the wrong way round")


@cache
def speakers():
    return palate_midlines.speakers(TRACES)


@cache
def without_fold(fold):
    """Only the rear's mean and SD, which all 49 share, still know these speakers."""

    def make():
        model = unseen_model()
        others = [each for number, each in enumerate(speakers()) if number % FOLDS != fold]
        midlines = model.learned_midlines[0], palate_midlines.traced_midline(model, others)
        surroundings = replace(model.surroundings, tongue=palate_midlines.tongue(others))
        return replace(model, learned_midlines=midlines, surroundings=surroundings)

    return kept_model(f"speakers-{fold}", make)


def drawn():
    """The drawn midlines with their incisors, facing -x, each with a model that has not seen it."""
    for number in range(DRAWN_SPEAKERS):
        trace = uvula.read_trace(TRACES / "AverageArticulations.mat", unit="cm", channel=number + 1)
        yield trace.points, without_fold(number % FOLDS)


def thirds():
    rows = []
    for whole, model in drawn():
        points = whole[whole[:, 1].argmin() :]  # From the incisor's tip.
        place = np.interp(points[:, 0] - points[0, 0], BEHIND_TIP_MM, [0, 3], left=-1, right=-1)
        for number, third in enumerate(("Front", "Middle", "Back")):
            is_hidden = np.floor(place) == number
            try:
                errors = predict(model, points[~is_hidden & (place >= 0)], points[is_hidden])
            except NoFitError:
                continue
            rows.append({"Hidden third": third, **errors})
    by_third = pd.DataFrame(rows).groupby("Hidden third", sort=False)
    table = by_third.mean()
    table["Speakers fitted"] = [f"{count} of {DRAWN_SPEAKERS}" for count in by_third.size()]
    show(table, digits=3)


def predict(model, shown, hidden):
    """The mean distance from the hidden points to each method's curve."""
    vertices = uvula.fit_palate(uvula.Points(shown), facing="-x", model=model).mesh.vertices
    middle = vertices[np.abs(model.long_prior.mean[: len(vertices), 0]) < 0.01, :2]
    middle, shown = (each[np.unique(each[:, 0], return_index=True)[1]] for each in (middle, shown))
    curves = {
        "Model, mm": straight_on(CubicSpline(*middle.T), middle),
        "Smoothing spline, mm": straight_on(make_smoothing_spline(*shown.T), shown),
    }
    return {name: nearest(hidden, curve)[0].mean() for name, curve in curves.items()}


def straight_on(spline, points):
    """Points along a curve, which goes straight on past its ends."""
    first, last = points[0, 0], points[-1, 0]
    x = np.arange(first - STRAIGHT_ON_MM, last + STRAIGHT_ON_MM, CURVE_STEP_MM)
    within = x.clip(first, last)
    inwards = np.where(x < first, END_SLOPE_MM, -END_SLOPE_MM)
    slope = (spline(within + inwards) - spline(within)) / inwards
    return np.column_stack([x, spline(within) + slope * (x - within)])


def facing():
    """What becomes of level and tipped midlines, and of tongues. All face +x at first."""
    noise = np.random.default_rng(0)
    real = [(each, without_fold(number % FOLDS)) for number, each in enumerate(speakers())]
    kinds = {
        "Drawn on MRI": [(points * [-1, 1], model) for points, model in drawn()],
        "Traced with a probe": [(each.midline, model) for each, model in real[DRAWN_SPEAKERS:]],
        "Simulated": [(level_midline(person), model) for person, model in fold_models().items()],
        "Tongues with noise": [
            (noise.normal(each.tongue, PROBE_NOISE_MM), model)
            for each, model in real[:DRAWN_SPEAKERS]
        ],
    }
    rows = {}
    for kind, traces in kinds.items():
        level = [outcome(points, model, 0) for points, model in traces]
        ways = np.resize([TIP_DEGREES, -TIP_DEGREES], len(traces))
        tipped = [outcome(*trace, degrees) for trace, degrees in zip(traces, ways, strict=True)]
        for name, found in ((f"{kind}, level", level), (f"{kind}, tipped", tipped)):
            rows[name] = {each: Counter(found)[each] for each in OUTCOMES}
    show(pd.DataFrame(rows).T.rename_axis("Traces"))


def level_midline(person):
    frame = anatomical_frame(uvula.read_landmarks(person / "landmarks.json").positions)
    return frame(uvula.read_trace(person / "midline.csv").points)[:, 1:]


def outcome(points, model, degrees):
    fitted, asked, refused, turned = OUTCOMES
    turn = plane_rotation(np.radians(degrees))
    try:
        fit = uvula.fit_palate(uvula.Points(points @ turn.T), model=model)
    except NoFitError as error:
        return asked if error.remedy is Remedy.FACING else refused
    _, front, top = anatomical_frame(fit.landmarks.positions).rotation[:, :2] @ turn
    return fitted if front[0] > 0 and top[1] > 0 else turned


def speech():
    trace = uvula.read_trace(TRACES / "hprc_palates.csv", channel="F01")
    sensors = uvula.read_sensors(TRACES / "F01_B01_S01_R01_N.mat")
    fold = [each.name for each in speakers()].index("F01") % FOLDS
    mesh = uvula.fit_palate(trace, facing="+x", model=without_fold(fold)).mesh
    table = uvula.palate_distances(sensors, mesh, names=["TT", "TB", "TR"])
    points = table[["x_mm", "z_mm"]].to_numpy()
    is_inside = points[:, 1] > np.interp(points[:, 0], *trace.points.T)
    table["to_trace_mm"] = np.where(is_inside, -1, 1) * nearest(points, trace.points)[0]
    rows = {
        name: {
            "Least distance to the mesh, mm": samples.distance_mm.min(),
            "Least distance to the trace, mm": samples.to_trace_mm.min(),
            "Correlation of the two distances": samples.distance_mm.corr(samples.to_trace_mm),
        }
        for name, samples in table.groupby("sensor", sort=False)
    }
    show(pd.DataFrame(rows).T.rename_axis("Sensor"))


if __name__ == "__main__":
    warnings.simplefilter("ignore", uvula.UvulaWarning)
    run_parts([thirds, facing, speech], needs=["palate"])
