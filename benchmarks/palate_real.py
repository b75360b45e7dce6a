"""Real heads, a real EMA sweep and real midlines: python -m benchmarks.palate_real [FOLDER]

The check pictures go into the folder. The heads' landmarks are model-labelled.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline, make_smoothing_spline

import uvula
from benchmarks.common import DATA
from uvula.io.own.model import shipped_model
from uvula.palate.closest import closest
from uvula.plot.palate import plot_fit
from uvula.plot.style import save_figure

PALATE = DATA / "palate"
JITTERS = 8
BEHIND_TIP_MM = (4, 39)
"""The part of a midline that the model describes: from the gum behind the incisor's tip."""


def draw(fit, data, name):
    for folder in sys.argv[1:]:
        save_figure(plot_fit(fit, data), Path(folder) / f"{name}.png", dpi=150)


def heads():
    table = pd.read_csv(Path(__file__).with_name("palate_heads.csv"), comment="#")
    for path in sorted((PALATE / "head-mri").glob("*/*.nii.gz")):
        marks = table[table["head"] == path.name[:6]]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", uvula.UvulaWarning)
            try:
                moves = jittered(uvula.read_volume(path), marks, path.name[:6])
                said = f"moves {moves.mean():.2f} mm, at most {moves.max():.2f}. "
                said += str(caught[0].message) if caught else ""
            except uvula.UvulaError as error:
                said = f"refused. {error}"
        print(path.parent.name, path.name[:6], said)


def jittered(volume, marks, name):
    """How far the surface moves on average, for each of some jitters of 1 mm on every axis."""

    def fit(offsets):
        positions = dict(zip(marks.name, marks[["x", "y", "z"]].to_numpy() + offsets, strict=True))
        return uvula.fit_palate(volume, landmarks=uvula.Landmarks(positions))

    draw(first := fit(0), volume, name)
    jitters = np.random.default_rng(0).normal(0, 1, (JITTERS, len(marks), 3))
    return np.array([closest(fit(j).mesh, first.mesh.vertices).distance.mean() for j in jitters])


def sweep():
    trace = uvula.read_trace(PALATE / "traces" / "sf2_palate.txt", channel=15)
    draw(fit := uvula.fit_palate(trace), trace, "sf2")
    measures = uvula.palate_measures(fit.mesh)
    sizes = [f"{name} {measures[name]:.1f} ± {sd:.1f}" for name, sd in fit.size_sd_mm.items()]
    print("sf2:", *sorted(sizes), f"largest coefficient {np.abs(fit.coefficients).max():.1f} SD")


def midlines():
    rows, turned, asked = [], 0, 0
    for speaker in range(1, 42):
        path = PALATE / "traces" / "AverageArticulations.mat"
        points = uvula.read_trace(path, unit="cm", channel=speaker).points
        try:
            marks = uvula.fit_palate(uvula.Points(points)).landmarks.positions
            turned += marks["FrontTeethCenter"][0] > marks["BackCenter"][0]
        except uvula.UvulaError:
            asked += 1
        points = points[points[:, 1].argmin() :]
        behind = points[:, 0] - points[0, 0]
        share = np.interp(behind, BEHIND_TIP_MM, [0, 3], left=-1, right=-1)
        for number, third in enumerate(("front", "middle", "back")):
            hidden = np.floor(share) == number
            errors = predict(points[~hidden & (share >= 0)], points[hidden])
            rows.append({"third": third, **errors})
    print(f"Whole midlines: {turned} of 41 fitted back to front, {asked} refused.")
    print(pd.DataFrame(rows).groupby("third", sort=False).mean().round(2))


def predict(shown, hidden):
    """The mean distance from the hidden points to each method's curve."""
    vertices = uvula.fit_palate(uvula.Points(shown), facing="-x").mesh.vertices
    middle = vertices[np.abs(shipped_model("palate").shape.mean[:, 0]) < 0.01, :2]
    middle, shown = (each[np.unique(each[:, 0], return_index=True)[1]] for each in (middle, shown))
    curves = {
        "model": straight_on(CubicSpline(*middle.T), middle),
        "spline": straight_on(make_smoothing_spline(*shown.T), shown),
    }
    return {
        name: np.linalg.norm(hidden[:, None] - curve, axis=2).min(1).mean()
        for name, curve in curves.items()
    }


def straight_on(spline, points):
    """Points along a curve, which goes straight on past its ends, the way of its last 2 mm."""
    first, last = points[0, 0], points[-1, 0]
    x = np.arange(first - 20, last + 20, 0.02)
    within = x.clip(first, last)
    inwards = np.where(x < first, 2.0, -2.0)
    slope = (spline(within + inwards) - spline(within)) / inwards
    return np.c_[x, spline(within) + slope * (x - within)]


if __name__ == "__main__":
    heads()
    sweep()
    midlines()
