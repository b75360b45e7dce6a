import json

import numpy as np
import pandas as pd
import pytest
from roifile import ROI_TYPE, ImagejRoi
from scipy.ndimage import gaussian_gradient_magnitude, map_coordinates

import uvula
from uvula.io.labels.read import read_example

CLEAN = "frame,contour,x_px,y_px\n2,lower,1.5,2\n2,lower,3,4.25\n"
POINTS = [[1.5, 2], [3, 4.25]]


@pytest.mark.parametrize(
    "name", ["NA", "007", "ʃ", "a,b", 'q"', "@", "1.50", "tongue", "=SUM(1)", "#1"]
)
def test_labels_survive_a_round_trip(tmp_path, name):
    path = tmp_path / "trip.csv"
    points = np.random.default_rng(0).normal(30, 40, (3, 2))
    contours = {name: uvula.Contour(points, (name, name, "tip"))}
    uvula.write_labels(uvula.Labels({7: contours, 9: contours}, frozenset({0, 8})), path)
    labels = uvula.read_labels(path)
    assert (list(labels.frames), labels.unusable) == ([7, 9], {0, 8})
    assert labels.frames[9][name].articulators == (name, name, "tip")
    assert np.allclose(labels.frames[9][name].points, points, atol=1e-6)


def test_no_labels_survive_a_round_trip(tmp_path):
    uvula.write_labels(uvula.Labels({}), tmp_path / "none.csv")
    assert uvula.read_labels(tmp_path / "none.csv").frames == {}


@pytest.mark.filterwarnings("ignore:.*is a guess")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace(",", "  ").replace("\n", "\r"),
        CLEAN.upper().replace(",", " , "),
        "Contour labels, Göttingen,,\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
        'Y,X,Frame,Contour,point,note\n"4,25",3,2.0,Lower,1,é\n2,"1,5",2.0,Lower,0\n',
    ],
)
def test_labels_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "s.csv").write_bytes(text.encode(encoding))
    assert uvula.read_labels(tmp_path / "s.csv").frames[2]["lower"].points.tolist() == POINTS


def test_labels_in_a_spreadsheet(tmp_path):
    (tmp_path / "s.csv").write_text(CLEAN)
    pd.read_csv(tmp_path / "s.csv").to_excel(
        tmp_path / "s.xlsx", startrow=2, startcol=1, index=False
    )
    assert uvula.read_labels(tmp_path / "s.xlsx").frames[2]["lower"].points.tolist() == POINTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("4.25", "4.2.5"), "line 3: column y_px holds '4.2.5'"),
        (CLEAN.replace(".", ","), "line 2, has more cells"),
        (CLEAN.replace("4.25", ""), "line 3: a point needs both"),
        (CLEAN.replace("\n2,", "\n2.5,"), "line 2: the frame must be a whole number"),
        (CLEAN.replace("\n2,", "\n#REF!,", 1), "line 2: column frame holds '#REF!'"),
        (CLEAN.replace("y_px", "height"), "needs a column named y_px"),
        (CLEAN.replace("y_px", "y_px,format_version").replace("25\n", "25,2\n"), "newer uvula"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(uvula.UvulaError, match=message):
        uvula.read_labels(tmp_path / "s.csv")


@pytest.mark.parametrize(("kind", "shift"), [(ROI_TYPE.POLYGON, 0.5), (ROI_TYPE.POLYLINE, 0)])
def test_imagej_areas_count_from_the_corner(tmp_path, kind, shift):
    roi = ImagejRoi.frompoints(np.array(POINTS), name="S1_F0952_Soft-Palate")
    roi.roitype, roi.position = kind, 4
    roi.tofile(tmp_path / "a.roi")
    contour = uvula.read_labels(tmp_path / "a.roi").frames[3]["upper"]
    assert ((contour.points + shift).tolist(), contour.articulators[0]) == (POINTS, "velum")


def test_via_needs_its_scale(tmp_path):
    shape = {"name": "polyline", "all_points_x": [8, 14], "all_points_y": [10, 19]}
    row = ["s1_3_12.png", json.dumps(shape), '{"part": "Tongue"}']
    columns = ["#filename", "region_shape_attributes", "region_attributes"]
    pd.DataFrame([row], columns=columns).to_csv(tmp_path / "via.csv", index=False)
    with pytest.raises(uvula.UvulaError, match="--label-scale"):
        uvula.read_labels(tmp_path / "via.csv")
    labels = uvula.read_labels(tmp_path / "via.csv", label_scale=4, label_offset=-2)
    assert labels.frames[10]["lower"].points.tolist() == POINTS


@pytest.mark.parametrize(("order", "body"), [("xy", "2.5 3\n4 5.25"), ("rc", "2 1,5\n\n4,25\t3")])
def test_pts_needs_its_order(tmp_path, order, body):
    (tmp_path / "f_6.pts").write_text(f"version: 1\nn_points: 2\n{{\n{body}\n}}")
    with pytest.raises(uvula.UvulaError, match="--pts-order"):
        uvula.read_labels(tmp_path, label_scale=1)
    labels = uvula.read_labels(tmp_path, label_scale=1, pts_order=order)
    assert labels.frames[6]["points"].points.tolist() == POINTS


@pytest.mark.parametrize(
    "text",
    [
        "scorer,a,a,a,a,a,a\nbodyparts,tongue1,tongue1,tongue2,tongue2,hyoid,hyoid\n"
        "coords,x,y,x,y,x,y\nlabeled-data/v2/img005.png,1.5,2,3,4.25,,\n",
        "scorer,,,a,a,a,a\nindividuals,,,i,i,i,i\nbodyparts,,,tongue_1,tongue_1,tongue_2,tongue_2\n"
        "coords,,,x,y,x,y\nlabeled-data,v2,img005.png,1.5,2,3,4.25\n",
        "scorer,a,a,a,a,a,a\nbodyparts,tongue1,tongue1,tongue1,tongue2,tongue2,tongue2\n"
        "coords,x,y,likelihood,x,y,likelihood\n5,1.5,2,0.9,3,4.25,0.9\n",
    ],
)
def test_deeplabcut(tmp_path, text):
    (tmp_path / "dlc.csv").write_text(text)
    (contour,) = uvula.read_labels(tmp_path / "dlc.csv").frames[5].values()
    assert (contour.points.tolist(), contour.articulators) == (POINTS, ("tongue",) * 2)
    assert uvula.describe(tmp_path / "dlc.csv")["kind"] == "labels"


def test_the_recording_is_found_beside_its_labels(tmp_path, frames):
    (tmp_path / "s1.labels.csv").write_text(CLEAN)
    np.save(tmp_path / "s10.npy", frames)
    with pytest.raises(uvula.UvulaError, match="no recording beside it"):
        read_example(tmp_path / "s1.labels.csv")
    np.save(tmp_path / "s1.npy", frames)
    assert read_example(tmp_path / "s1.labels.csv", fps=5)[1].name == "s1.npy"


@pytest.mark.parametrize(
    ("name", "step"),
    [("label-formats/template_struct.mat", 1), ("artspeech/1617_P2_S9_F1478.zip", 4)],
)
def test_real_labels_lie_on_their_edges(real_data, name, step):
    labels, recording = read_example(real_data / "rtmri" / name)
    edges = gaussian_gradient_magnitude(recording.take([0])[0].astype(float), 0.7 * step)
    points = np.concatenate([labels.frames[0][k].points for k in ("lower", "upper")])
    shifts = step * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    strength = [map_coordinates(edges, (points + s).T[::-1], order=1).mean() for s in shifts]
    assert np.argmax(strength) == 0
