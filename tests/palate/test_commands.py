import numpy as np
import pandas as pd
import pytest
import trimesh
from PIL import Image

import uvula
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
    assert abs(report.width_mm - palate.width_mm) < 2 * report.width_sd_mm
    assert np.asarray(Image.open("p.png")).std() > 10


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
