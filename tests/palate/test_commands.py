import numpy as np
import pandas as pd
import pytest
import trimesh
from PIL import Image

import uvula
from uvula.data.textgrid import Interval, Tier
from uvula.palate.anatomy import swap_sides


@pytest.fixture(autouse=True)
def _in_a_folder_of_inputs(tmp_path, monkeypatch, palate):
    monkeypatch.chdir(tmp_path)
    uvula.write_landmarks(palate.landmarks, "marks.json")
    uvula.write_mesh(palate.mesh, "scan.ply")
    np.savetxt("midline.txt", palate.midline().points[:, 1:] * [-1, 1])


@pytest.fixture
def palate_verb(command):
    def run(line):
        status, printed, error = command("palate", *line.split())
        assert status == 0, error
        return printed

    return run


def test_fit_writes_a_mesh_tables_and_a_picture(palate_verb, palate):
    printed = palate_verb(
        "fit midline.txt --facing -x -o p.ply --vertices v.csv --report r.csv --picture p.png"
    )
    assert "front is towards -x, and its top towards +y" in printed
    mesh, vertices = trimesh.load("p.ply", process=False), pd.read_csv("v.csv")
    assert mesh.body_count == 1
    assert np.allclose(vertices[["x_mm", "y_mm", "z_mm"]], mesh.vertices, atol=1e-4)
    (report,) = pd.read_csv("r.csv").itertuples()
    assert abs(report.length_mm - palate.length_mm) < 2 * report.length_sd_mm
    assert np.isnan(report.width_mm) and "not measured" in printed
    assert np.asarray(Image.open("p.png")).std() > 10


def test_measure_gives_sds_and_leaves_empty_what_a_midline_cannot_tell(palate_verb, palate):
    np.savetxt("line.txt", palate.midline().points)
    palate_verb("fit line.txt --landmarks marks.json -o line.ply")
    palate_verb("fit scan.ply --landmarks marks.json -o whole.obj")
    line = uvula.read_mesh("line.ply")
    uvula.write_mesh(uvula.Mesh(line.vertices, line.faces, line.sd_mm), "headless.ply")
    palate_verb("measure line.ply headless.ply whole.obj -o m.csv")
    table = pd.read_csv("m.csv", index_col="mesh")
    assert table.loc["whole.obj"].notna().all()
    sides = ["doming", "doming_sd", "asymmetry_mm", "asymmetry_sd_mm"]
    assert table.loc[["line.ply", "headless.ply"], sides].isna().all(axis=None)
    assert (abs(table.height_mm - palate.height_mm) < 2 * table.height_sd_mm).all()


def test_distance_writes_samples_phones_and_a_picture(palate_verb, palate):
    sensors = palate.sensors()
    columns = {
        f"{name}_{axis}": points[:, k]
        for name, points in sensors.positions_mm.items()
        for k, axis in enumerate("xyz")
    }
    pd.DataFrame(columns).to_csv("s.csv", index=False)
    phones = Tier("phones", (Interval(0, 0.4, ""), Interval(0.4, 0.6, "$t"), Interval(0.6, 2, "a")))
    uvula.write_textgrid(uvula.TextGrid((phones,), 0, 2), "s.TextGrid")
    palate_verb("fit scan.ply -o p.ply")
    palate_verb("distance s.csv p.ply --rate-hz 200 --textgrid s.TextGrid -o d.csv --picture d.png")
    assert len(pd.read_csv("d.csv")) == 800
    (stop,) = pd.read_csv("d-phones.csv").query("sensor == 'TT' and label == '$t'").itertuples()
    assert (stop.min_distance_mm, stop.min_time_s) == pytest.approx((0, 0.5), abs=0.1)
    assert np.asarray(Image.open("d.png")).std() > 10


def test_extract_then_measure_and_compare(palate_verb, palate):
    palate_verb("extract scan.ply --landmarks marks.json --landmark-sd-mm 0.1 -o p.ply")
    palate_verb("measure p.ply -o m.csv")
    found = pd.read_csv("m.csv").loc[0, ["height_mm", "width_mm", "length_mm"]].tolist()
    assert found == pytest.approx([palate.height_mm, palate.width_mm, palate.length_mm], abs=0.4)
    palate_verb("compare p.ply scan.ply --vertices d.csv --picture c.png")
    assert pd.read_csv("d.csv").distance_mm.mean() < 0.04


def test_sample_then_train_and_use_the_model(palate_verb, command):
    palate_verb("sample --count 4 -o s.ply")
    palate_verb("train s-1.ply s-2.ply s-3.ply s-4.ply --mirror -o own.h5 --report q.csv")
    assert pd.read_csv("q.csv").modes.tolist() == [1, 2]
    palate_verb("sample --model own.h5 --coefficients -2 1 -o given.ply")
    coefficients, _ = uvula.palate_coefficients(
        uvula.read_mesh("given.ply"), uvula.read_model("own.h5")
    )
    assert np.allclose(coefficients, [-2, 1], atol=0.05)
    assert "probability" in command("info", "given.ply", "--model", "own.h5")[1]
    palate_verb("fit --landmarks marks.json --model own.h5 --method bounded -o p.obj")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit scan.ply --landmarks swapped.json -o p.ply", "swapped.json: Left and Right"),
        ("fit scan.ply -o scan.ply", "scan.ply"),
        ("fit scan.ply -o p.ply --picture p.doc", "p.doc"),
        ("fit midline.txt --facing +z -o p.ply", "--facing"),
        ("fit -o p.ply", "--landmarks"),
        ("measure scan.ply -o m.csv", "not made from the model's template"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(command, tmp_path, palate, line, message):
    uvula.write_landmarks(uvula.Landmarks(swap_sides(palate.landmarks.positions)), "swapped.json")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, error = command("palate", *line.split())
    assert (status, message in error) == (1, True), error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
