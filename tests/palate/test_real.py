"""Real scans, heads and traces. The shipped model learned from the scans, so none is a score."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import uvula
from uvula.palate.anatomy import LANDMARKS, anatomical_frame
from uvula.palate.closest import closest
from uvula.shape.curves import nearest, resample

HEADS = Path(__file__).parents[2] / "training" / "palate_heads.csv"


@pytest.fixture(scope="module")
def data(real_data):
    return real_data / "palate"


def head(data, name):
    marks = pd.read_csv(HEADS, comment="#").query("head == @name")
    places = dict(zip(marks.name, marks[["x", "y", "z"]].to_numpy(), strict=True))
    return uvula.read_volume(next(data.glob(f"head-mri/*/{name}*"))), places


def fit_head(volume, places, offset=0):
    landmarks = uvula.Landmarks({name: place + offset for name, place in places.items()})
    return uvula.fit_palate(volume, landmarks=landmarks)


@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
@pytest.mark.parametrize("name", ["IXI049", "IXI165", "IXI253"])
def test_a_head_needs_no_landmarks_and_high_ones_are_refused(data, name):
    volume, places = head(data, name)
    marked = fit_head(volume, places).mesh
    assert closest(marked, uvula.fit_palate(volume).mesh.vertices).distance.mean() < 0.5
    assert closest(marked, fit_head(volume, places, [0, 0, 1]).mesh.vertices).distance.mean() < 0.5
    with pytest.raises(uvula.UvulaError, match="mm off the palate"):
        fit_head(volume, places, [0, 0, 8])


@pytest.mark.parametrize("count", [3, 7])
@pytest.mark.parametrize(("name", "cause"), [("IXI263", "contact"), ("IXI211", "void")])
def test_a_hidden_palate_is_refused_for_its_true_cause(data, name, cause, count):
    volume, places = head(data, name)
    for given in ({name: places[name] for name in LANDMARKS[:count]}, None):
        with pytest.raises(uvula.UvulaError, match=cause):
            uvula.fit_palate(volume, landmarks=given and uvula.Landmarks(given))


def test_the_rear_coil_reaches_the_palate_as_it_does_the_trace(data):
    trace = uvula.read_trace(data / "traces/hprc_palates.csv", channel="F01")
    sensors = uvula.read_sensors(data / "traces/F01_B01_S01_R01_N.mat")
    table = uvula.palate_distances(sensors, uvula.fit_palate(trace).mesh, names=["TR"])
    by_hand = nearest(table[["x_mm", "z_mm"]].to_numpy(), trace.points)[0]
    assert np.abs(table.distance_mm.abs() - by_hand).mean() < 0.5
    closures = uvula.phone_distances(table, sensors.textgrid).query("label == 'K'")
    assert closures.min_distance_mm.max() < 2
    y_up = uvula.fit_palate(uvula.Points(trace.points)).mesh
    with pytest.raises(uvula.UvulaError, match="another frame"):
        uvula.palate_distances(sensors, y_up)


def test_a_coil_on_the_tongue_is_no_palate_trace(data):
    for name in ("TT", "TB", "TR"):
        with pytest.raises(uvula.UvulaError):
            uvula.fit_palate(uvula.read_trace(data / "traces/F01_B01_S01_R01_N.mat", channel=name))


def test_an_ema_sweep_gives_a_usual_palate(data):
    fit = uvula.fit_palate(uvula.read_trace(data / "traces/sf2_palate.txt", channel=15))
    assert np.abs(fit.coefficients).max() < 3
    assert 25 < uvula.palate_measures(fit.mesh)["length_mm"] < 42
    assert fit.summary()["residual_mm"] < 0.2


@pytest.mark.parametrize("speaker", [9, 21, 37])
def test_a_long_midline_is_not_fitted_back_to_front(data, speaker):
    midline = uvula.read_trace(data / "traces/AverageArticulations.mat", unit="cm", channel=speaker)
    marks = uvula.fit_palate(midline).landmarks.positions
    assert marks["FrontTeethCenter"][0] < marks["BackCenter"][0]


def test_noisy_tongues_are_never_fitted_as_palates(data):
    drawn = loadmat(data / "traces/AverageArticulations.mat")["averageArticulations"] * [-10, 10]
    noise = np.random.default_rng(1)
    for speaker in (32, 39, 40):  # Those most like a palate.
        tongue = noise.normal(resample(drawn[speaker, 1328:1490], 60), 0.3)
        with pytest.raises(uvula.UvulaError, match="tongue"):
            uvula.fit_palate(uvula.Points(tongue))


@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
def test_the_flattest_palate_is_found_and_told_from_the_floor_of_the_nose(data):
    person = data / "train/097"
    volume = uvula.read_volume(person / "mri-thin.nii.gz")
    truth = uvula.read_trace(person / "truth.csv").points
    assert np.median(closest(uvula.fit_palate(volume).mesh, truth).distance) < 0.3
    places = uvula.read_landmarks(person / "landmarks.json").positions
    with pytest.raises(uvula.UvulaError, match="mm off the palate"):
        fit_head(volume, places, 8 * anatomical_frame(places).rotation[2])


@pytest.mark.parametrize(
    ("person", "trace"), [("083", "zigzag"), ("097", "zigzag"), ("023", "midline")]
)
def test_a_trace_that_is_alike_both_ways_is_right_or_asked_about(data, person, trace):
    places = uvula.read_landmarks(data / "train" / person / "landmarks.json").positions
    upright = anatomical_frame(places)(
        uvula.read_trace(data / "train" / person / f"{trace}.csv").points
    )
    upside_down = uvula.Points(upright * [-1, 1, -1])
    try:
        fit = uvula.fit_palate(upside_down)
    except uvula.UvulaError as error:
        assert "--facing +y" in str(error)
        fit = uvula.fit_palate(upside_down, facing="+y")
    assert (fit.directions["front"], fit.directions["top"]) == ("+y", "-z")


def test_a_jaw_needs_no_landmarks_but_a_whole_tract_does(data):
    assert uvula.fit_palate(uvula.read_mesh(data / "short/080.ply")).summary()["residual_mm"] < 0.05
    with pytest.raises(uvula.UvulaError, match="--landmarks"):
        uvula.fit_palate(uvula.read_mesh(data / "meshes/badinpalate.obj", unit="m"))


@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
def test_a_threshold_and_the_authors_template_do_not_blame_right_landmarks(data):
    volume = uvula.read_volume(data / "train/023/mri-thin.nii.gz")
    fit = uvula.extract_palate(
        volume,
        landmarks=uvula.read_landmarks(data / "train/023/landmarks-clicked.json"),
        template=uvula.read_mesh(data / "template/palate_template.ply"),
        template_landmarks=uvula.read_landmarks(data / "template/landmarks.json"),
        threshold="auto",
    )
    assert fit.summary()["residual_mm"] < 0.3


def test_the_authors_template_with_its_extra_and_mirrored_landmarks(data):
    template, case = uvula.read_mesh(data / "template/palate_template.ply"), data / "train/003"
    scan, marks = uvula.read_mesh(case / "scan.ply"), uvula.read_landmarks(case / "landmarks.json")
    theirs = uvula.read_landmarks(data / "template/landmarks.json")
    fit = uvula.extract_palate(scan, landmarks=marks, template=template, template_landmarks=theirs)
    assert np.array_equal(fit.mesh.faces, template.faces)
    assert uvula.compare_palates(fit.mesh, scan).summary()["median_mm"] < 0.1
    their_left = fit.mesh.vertices[theirs.vertices["BackLeft"]]
    assert np.linalg.norm(their_left - marks.positions["BackRight"]) < 3
