import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import uvula

TIME_S = np.arange(6) / 200
RANDOM = np.random.default_rng(0)
TRUTH = {name: RANDOM.normal(x, 3, (6, 3)).round(3) for name, x in (("TT", -15), ("TB", -35))}


def wide(path):
    columns = {f"{k}_{axis}": p[:, n] for k, p in TRUTH.items() for n, axis in enumerate("xyz")}
    pd.DataFrame({"Time (ms)": 1000 * TIME_S, **columns}).to_csv(path, index=False)


def trailing(path):
    wide(path)
    path.write_text(path.read_text().replace("\n", ",\n"))


def tidy(path):
    parts = [
        pd.DataFrame(points / 10, columns=["x_cm", "y_cm", "z_cm"]).assign(sensor=k, time=TIME_S)
        for k, points in TRUTH.items()
    ]
    pd.concat(parts).to_csv(path, index=False)


def mview(path):
    phones = np.array([("t", [0, 0.01]), ("", [0.01, 0.03])], [("LABEL", "O"), ("OFFS", "O")])
    rows = [("AUDIO", 16000, np.zeros((480, 1)), phones)]
    rows += [(name, 200, np.c_[points, points], []) for name, points in TRUTH.items()]
    fields = [(name, "O") for name in ("NAME", "SRATE", "SIGNAL", "PHONES")]
    savemat(path, {"take": np.array(rows, fields)})


@pytest.mark.parametrize(
    ("write", "name"), [(wide, "s.csv"), (trailing, "s.csv"), (tidy, "s.csv"), (mview, "s.mat")]
)
def test_every_layout_gives_the_same_sensors(tmp_path, write, name):
    write(tmp_path / name)
    found = uvula.read_sensors(tmp_path / name)
    assert set(found.positions_mm) == set(TRUTH)
    for sensor, points in TRUTH.items():
        assert np.allclose(found.positions_mm[sensor], points)
        assert np.allclose(found.time_s[sensor], TIME_S)


def test_mview_brings_its_phones(tmp_path):
    mview(tmp_path / "s.mat")
    tier = uvula.read_sensors(tmp_path / "s.mat").textgrid.tier("phones")
    assert tier.intervals == ((0, 0.01, "t"), (0.01, 0.03, ""))


def test_a_lost_sample_keeps_its_place_in_time(tmp_path):
    values = np.zeros((6, 16, 7), "<f4")
    values[:, 2, :3], values[:, 4, :3] = TRUTH.values()
    values[1, 2] = 0
    header = b"AG50xDATA_V003\n00000128\nNumberOfChannels=16\nSamplingFrequencyHz=1250\n"
    (tmp_path / "s.pos").write_bytes(header.ljust(128, b"\0") + values.tobytes())
    found = uvula.read_sensors(tmp_path / "s.pos")
    assert list(found.positions_mm) == ["3", "5"]
    assert np.isnan(found.positions_mm["3"][:, 0]).tolist() == [k == 1 for k in range(6)]
    assert found.time_s["3"][5] == pytest.approx(5 / 1250)


def test_times_are_never_guessed(tmp_path):
    path = tmp_path / "s.csv"
    path.write_text("sensor,x,z\nTT,-10,1\nTT,-11,2\nTB,-40,3\nTB,-41,4\n")
    with pytest.raises(uvula.UvulaError, match="--rate-hz"):
        uvula.read_sensors(path)
    found = uvula.read_sensors(path, rate_hz=100)
    assert found.positions_mm["TB"].tolist() == [[-40, 0, 3], [-41, 0, 4]]
    assert found.time_s["TB"].tolist() == [0, 0.01]
    path.write_text("time,x,y,z\n0,0,0,1\n0.1,9,0,9\n0,20,0,3\n")
    with pytest.raises(uvula.UvulaError, match="do not rise"):
        uvula.read_sensors(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,A_x,A_y,A_z\n0,1,2,3\n1,20,2,3\nsoon,30,2,3\n", "not numbers"),
        ("time,A_x,A_y,A_z,B_x,B_y\n0,1,2,3,4,5\n1,20,2,3,4,5\n", "z for the sensor B"),
    ],
)
def test_a_faulty_table_is_named(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(uvula.UvulaError, match=message):
        uvula.read_sensors(tmp_path / "s.csv")


def test_a_midline_keeps_the_axes_that_head_it(tmp_path):
    (tmp_path / "m.csv").write_text("Z,X\n1,-10\n5,-30\n")
    assert uvula.read_trace(tmp_path / "m.csv").in_space().tolist() == [[-10, 0, 1], [-30, 0, 5]]


@pytest.mark.parametrize("suffix", [".ply", ".obj"])
def test_a_fitted_mesh_keeps_its_uncertainty(tmp_path, suffix):
    spreads = {"height_mm": 0.25, "doming": np.inf}
    mesh = uvula.Mesh(30 * np.eye(3), np.array([[0, 1, 2]]), np.array([0.5, 1, 2]), spreads)
    uvula.write_mesh(mesh, tmp_path / f"p{suffix}")
    found = uvula.read_mesh(tmp_path / f"p{suffix}")
    assert found.measure_sd == spreads
    assert found.sd_mm is None if suffix == ".obj" else found.sd_mm.tolist() == [0.5, 1, 2]
