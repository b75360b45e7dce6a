"""Real scans, heads and traces. The shipped model learned from the scans, so none is a score."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.palate.closest import closest

HEADS = Path(__file__).parents[2] / "benchmarks" / "palate_heads.csv"


@pytest.fixture(scope="module")
def data(real_data):
    return real_data / "palate"


def fit_head(data, name, offset=0):
    marks = pd.read_csv(HEADS, comment="#").query("head == @name")
    places = dict(zip(marks.name, marks[["x", "y", "z"]].to_numpy() + offset, strict=True))
    volume = uvula.read_volume(next(data.glob(f"head-mri/*/{name}*")))
    return uvula.fit_palate(volume, landmarks=uvula.Landmarks(places))


@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
def test_high_landmarks_do_not_lift_the_fit_to_the_floor_of_the_nose(data):
    first, raised = (fit_head(data, "IXI049", [0, 0, up]).mesh for up in (0, 1))
    assert closest(raised, first.vertices).distance.mean() < 0.5


@pytest.mark.parametrize(("name", "cause"), [("IXI213", "contact"), ("IXI211", "void")])
def test_a_hidden_palate_is_refused(data, name, cause):
    with pytest.raises(uvula.UvulaError, match=cause):
        fit_head(data, name)


def test_an_ema_sweep_gives_a_usual_palate(data):
    fit = uvula.fit_palate(uvula.read_trace(data / "traces/sf2_palate.txt", channel=15))
    assert np.abs(fit.coefficients).max() < 3
    assert 10 < uvula.palate_measures(fit.mesh)["height_mm"] < 22
    assert fit.summary()["residual_mm"] < 0.2


@pytest.mark.parametrize("speaker", [9, 21, 37])
def test_a_long_midline_is_not_fitted_back_to_front(data, speaker):
    midline = uvula.read_trace(data / "traces/AverageArticulations.mat", unit="cm", channel=speaker)
    marks = uvula.fit_palate(midline).landmarks.positions
    assert marks["FrontTeethCenter"][0] < marks["BackCenter"][0]


def test_a_jaw_needs_no_landmarks_but_a_whole_tract_does(data):
    assert uvula.fit_palate(uvula.read_mesh(data / "short/080.ply")).summary()["residual_mm"] < 0.05
    with pytest.raises(uvula.UvulaError, match="--landmarks"):
        uvula.fit_palate(uvula.read_mesh(data / "meshes/badinpalate.obj", unit="m"))


def test_the_authors_template_with_its_extra_and_mirrored_landmarks(data):
    template, case = uvula.read_mesh(data / "template/palate_template.ply"), data / "train/003"
    scan, marks = uvula.read_mesh(case / "scan.ply"), uvula.read_landmarks(case / "landmarks.json")
    theirs = uvula.read_landmarks(data / "template/landmarks.json")
    fit = uvula.extract_palate(scan, landmarks=marks, template=template, template_landmarks=theirs)
    assert np.array_equal(fit.mesh.faces, template.faces)
    assert uvula.compare_palates(fit.mesh, scan).summary()["median_mm"] < 0.1
    their_left = fit.mesh.vertices[theirs.vertices["BackLeft"]]
    assert np.linalg.norm(their_left - marks.positions["BackRight"]) < 3
