"""Real midlines and real EMA speech: python -m benchmarks.palate_real [PART...]

The parts are thirds, facing and speech. Each midline is fitted with a model that left its speaker
out.
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline, make_smoothing_spline
from scipy.spatial.transform import Rotation

import uvula
from benchmarks.palate import unseen_model
from training import palate_midlines
from training.palate import DATA, people
from uvula.palate.anatomy import anatomical_frame
from uvula.shape.curves import nearest

TRACES = DATA / "traces"
FOLDS = 4
BEHIND_TIP_MM = (4, 39)
"""The part of a midline that is cut into thirds: from the gum behind the incisor's tip."""
TIPS_DEGREES = (0, 40, -40)
TONGUE_NOISE_MM = 0.3


@cache
def speakers():
    return palate_midlines.speakers(TRACES)


@cache
def without_fold(fold):
    """Only the rear's mean and SD, which all 49 share, still know these speakers."""
    model = unseen_model()
    others = [each for number, each in enumerate(speakers()) if number % FOLDS != fold]
    midlines = model.learned_midlines[0], palate_midlines.traced_midline(model, others)
    around = replace(model.surroundings, tongue=palate_midlines.tongue(others))
    return replace(model, learned_midlines=midlines, surroundings=around)


def drawn():
    """The 41 midlines with their incisors, facing -x, each with a model that has not seen it."""
    for number in range(41):
        trace = uvula.read_trace(TRACES / "AverageArticulations.mat", unit="cm", channel=number + 1)
        yield trace.points, without_fold(number % FOLDS)


def thirds():
    rows = []
    for whole, model in drawn():
        points = whole[whole[:, 1].argmin() :]
        share = np.interp(points[:, 0] - points[0, 0], BEHIND_TIP_MM, [0, 3], left=-1, right=-1)
        for number, third in enumerate(("front", "middle", "back")):
            hidden = np.floor(share) == number
            try:
                errors = predict(model, points[~hidden & (share >= 0)], points[hidden])
            except uvula.UvulaError as error:
                print(third, error)
                continue
            rows.append({"third": third, **errors})
    print(pd.DataFrame(rows).groupby("third", sort=False).agg(["mean", "count"]).round(3))


def predict(model, shown, hidden):
    """The mean distance from the hidden points to each method's curve."""
    vertices = uvula.fit_palate(uvula.Points(shown), facing="-x", model=model).mesh.vertices
    middle = vertices[np.abs(model.long_prior.mean[: len(vertices), 0]) < 0.01, :2]
    middle, shown = (each[np.unique(each[:, 0], return_index=True)[1]] for each in (middle, shown))
    curves = {
        "model": straight_on(CubicSpline(*middle.T), middle),
        "spline": straight_on(make_smoothing_spline(*shown.T), shown),
    }
    return {name: nearest(hidden, curve)[0].mean() for name, curve in curves.items()}


def straight_on(spline, points):
    """Points along a curve, which goes straight on past its ends, the way of its last 2 mm."""
    first, last = points[0, 0], points[-1, 0]
    x = np.arange(first - 20, last + 20, 0.05)
    within = x.clip(first, last)
    inwards = np.where(x < first, 2.0, -2.0)
    slope = (spline(within + inwards) - spline(within)) / inwards
    return np.c_[x, spline(within) + slope * (x - within)]


def facing():
    """What becomes of level and tipped midlines, and of tongues. All face +x at first."""
    noise = np.random.default_rng(0)
    real = [(each, without_fold(number % FOLDS)) for number, each in enumerate(speakers())]
    tongues = [(each.tongue, model) for each, model in real if each.tongue is not None]
    kinds = {
        "drawn on MRI": [(points * [-1, 1], model) for points, model in drawn()],
        "probed": [(each.midline, model) for each, model in real if each.tongue is None],
        "simulated": [(upright_midline(case), unseen_model()) for case in people("test")],
        "tongue": tongues,
        "noisy tongue": [(noise.normal(p, TONGUE_NOISE_MM), model) for p, model in tongues],
    }
    counts = Counter(
        (kind, degrees, outcome(points, model, degrees))
        for kind, traces in kinds.items()
        for degrees in ((0,) if "tongue" in kind else TIPS_DEGREES)
        for points, model in traces
    )
    print(pd.Series(counts).unstack(fill_value=0).to_string())


def upright_midline(case):
    frame = anatomical_frame(uvula.read_landmarks(case / "landmarks.json").positions)
    return frame(uvula.read_trace(case / "midline.csv").points)[:, 1:]


def outcome(points, model, degrees):
    turn = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    try:
        fit = uvula.fit_palate(uvula.Points(points @ turn[:2, :2].T), model=model)
    except uvula.UvulaError as error:
        return "asked" if "--facing" in str(error) else "refused"
    _, front, top = anatomical_frame(fit.landmarks.positions).rotation @ turn
    return "fitted" if front[0] > 0 and top[1] > 0 else "TURNED"


def speech():
    trace = uvula.read_trace(TRACES / "hprc_palates.csv", channel="F01")
    sensors = uvula.read_sensors(TRACES / "F01_B01_S01_R01_N.mat")
    fold = [each.name for each in speakers()].index("F01") % FOLDS
    mesh = uvula.fit_palate(trace, model=without_fold(fold)).mesh
    print(f"The mesh covers {np.ptp(mesh.vertices[np.abs(mesh.vertices[:, 1]) < 0.2, 0]):.0f} mm")
    print(f"of a trace of {np.ptp(trace.points[:, 0]):.0f} mm.")
    table = uvula.palate_distances(sensors, mesh, names=["TT", "TB", "TR"])
    points = table[["x_mm", "z_mm"]].to_numpy()
    is_through = points[:, 1] > np.interp(points[:, 0], *trace.points.T)
    table["to_trace_mm"] = np.where(is_through, -1, 1) * nearest(points, trace.points)[0]
    for name, rows in table.groupby("sensor", sort=False):
        ours, theirs = rows.distance_mm, rows.to_trace_mm
        print(
            f"{name}: r {ours.corr(theirs):.3f}, least {ours.min():.1f} and {theirs.min():.1f} mm"
        )


if __name__ == "__main__":
    for part in (thirds, facing, speech):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
