"""ROIs, markups and TextGrids read as their own programs show them, and text stays text."""

import json
import zipfile
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

import uvula
from uvula.io.labels.read import read_example
from uvula.measure.intervals import describe_intervals

KNOTS = np.array([[8.0, 30], [13, 21], [23, 18], [32, 25], [34, 37]])
POINT = [1.5, 2, -3]


def roi(name, points=KNOTS, kind=ROI_TYPE.POLYLINE, **fields):
    made = ImagejRoi.frompoints(points, name=name)
    made.roitype = kind
    for field, value in fields.items():
        setattr(made, field, value)
    return made


def save_rois(path, *rois):
    with zipfile.ZipFile(path, "w") as archive:
        for number, each in enumerate(rois):
            archive.writestr(f"{number}.roi", each.tobytes())
    return path


def save_tier(path, *intervals, name="phones", encoding="utf-8"):
    rows = "".join(f'{start}\n{end}\n"{label}"\n' for start, end, label in intervals)
    head = f'"ooTextFile"\n"TextGrid"\n0\n5\n<exists>\n1\n"IntervalTier"\n"{name}"\n0\n5\n'
    path.write_text(f"{head}{len(intervals)}\n{rows}", encoding)
    return path


def test_a_spline_is_the_curve_through_its_knots(tmp_path):
    """Knots on a circle: the closed spline is round, where their polygon is 8% too small."""
    angles = np.arange(8) * np.pi / 4
    knots = 20.5 + 10 * np.column_stack([np.cos(angles), np.sin(angles)])
    fitted = ROI_OPTIONS.SPLINE_FIT | ROI_OPTIONS.SUB_PIXEL_RESOLUTION
    rois = roi("ring", knots, ROI_TYPE.POLYGON, options=fitted), roi("tongue", options=fitted)
    drawn = uvula.read_labels(save_rois(tmp_path / "a.zip", *rois)).frames[0]
    assert np.allclose(np.hypot(*(drawn["ring"].points - 20).T), 10, atol=0.02)
    line = drawn["lower"].points
    assert (len(line), line[[0, -1]].round(6).tolist()) == (100, KNOTS[[0, -1]].tolist())
    assert np.linalg.norm(line[:, None] - KNOTS, axis=-1).min(axis=0).max() < 0.3


def test_an_oval_is_its_outline(tmp_path):
    oval = ImagejRoi(roitype=ROI_TYPE.OVAL, name="hyoid", left=10, top=20, right=20, bottom=24)
    points = uvula.read_labels(save_rois(tmp_path / "a.zip", oval)).frames[0]["hyoid"].points
    assert np.allclose(np.hypot(*((points - [14.5, 21.5]) / [5, 2]).T), 1)


@pytest.mark.parametrize(
    "rois",
    [
        [roi("tongue", position=6), roi("tongue-1", position=10)],
        [roi("tongue", t_position=k, z_position=2, position=3 * k - 1) for k in (6, 10)],
        [roi("0006-0027-0021_tongue"), roi("0010-0027-0021_tongue")],
        [roi("s1_F0005_tongue"), roi("s1_F0009_tongue")],
    ],
)
@pytest.mark.filterwarnings("ignore:.*numbers in their names")
def test_each_roi_finds_its_frame(tmp_path, rois):
    labels = uvula.read_labels(save_rois(tmp_path / "a.zip", *rois))
    assert {k: set(v["lower"].articulators) for k, v in labels.frames.items()} == {
        5: {"tongue"},
        9: {"tongue"},
    }


def test_rois_of_one_picture_apply_to_it(tmp_path, frames, tracks):
    path = save_rois(tmp_path / "a.zip", roi("s1_F0952_tongue", position=952))
    assert "tongue" in uvula.evaluate(tracks.isel(frame=[0]), uvula.read_labels(path)).part.values
    Image.fromarray(frames[0]).save(tmp_path / "a.png")
    assert list(read_example(path)[0].frames) == [0]


def test_rois_follow_oblong_pixels_into_square_ones(tmp_path):
    stored = np.zeros((5, 20, 48), np.uint8)
    stored[:, 7, 30] = 255
    notes = {"unit": "mm", "axes": "TYX"}
    tifffile.imwrite(tmp_path / "a.tif", stored, imagej=True, resolution=(1, 1 / 3), metadata=notes)
    path = save_rois(tmp_path / "a.zip", roi("tongue", np.array([[30.0, 7], [31, 7]]), position=1))
    labels, recording = read_example(path)
    x, y = labels.frames[0]["lower"].points[0].astype(int)
    assert recording.take([0])[0, y, x] == 255


def test_a_gap_parts_neighbours_and_intervals_are_put_in_order(tmp_path):
    path = save_tier(tmp_path / "a.TextGrid", (3, 3.5, "c"), (0, 0.5, "a"), (0.5001, 1, "b"))
    table = describe_intervals(uvula.read_textgrid(path).tier(None), None)
    rows = table[["interval", "previous", "label", "next"]].to_numpy().tolist()
    assert rows == [[1, "", "a", "b"], [2, "a", "b", ""], [3, "", "c", ""]]


def test_overlapping_intervals_are_named(tmp_path):
    with pytest.warns(uvula.UvulaWarning, match=r"overlap at 0\.8 s"):
        uvula.read_textgrid(save_tier(tmp_path / "a.TextGrid", (0, 1, "a"), (0.8, 2, "b")))


@pytest.mark.parametrize(
    ("unit", "size"),
    [("um", 1000), (["um", "UCUM", "micrometer"], 1000), (["cm", "UCUM", "centimeter"], 0.1)],
)
def test_markups_come_in_millimetres_without_their_unplaced_points(tmp_path, unit, size):
    points = [
        {"label": "a", "position": [size * value for value in POINT]},
        {"label": "b", "position": [0, 0, 0], "positionStatus": "missing"},
        {"label": "c"},
    ]
    node = {"coordinateSystem": "RAS", "coordinateUnits": unit, "controlPoints": points}
    (tmp_path / "l.mrk.json").write_text(json.dumps({"markups": [node]}))
    assert uvula.describe(tmp_path / "l.mrk.json")["positions_mm"] == {"a": POINT}


@pytest.mark.parametrize(
    "text",
    [
        "# Markups fiducial file version = 5.6\n# CoordinateSystem = LPS\n"
        "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
        "1,-1.5,-2,-3,0,0,0,1,1,1,0,a,,,2,0\n2,0,0,0,0,0,0,1,1,1,0,b,,,3,0\n",
        "# Fiducial List file\n# columns = label,x,y,z,sel,vis\na,1.5,2,-3,1,1\n",
    ],
)
def test_fcsv_of_new_and_old_slicers(tmp_path, text):
    (tmp_path / "l.fcsv").write_text(text)
    assert uvula.describe(tmp_path / "l.fcsv")["positions_mm"] == {"a": POINT}


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,z\na,1.5,2,-3\nTotal,1.5,2,-3\n",
        "x,y,z,name\n1.5,2,-3,a\n\n1.5,2,-3,TOTAL:\n1.5,2,-3,Mean\n",
        "name,X (centimetres),Y [mm],z_m\na,.15,2,-.003\n",
    ],
)
def test_a_total_is_no_landmark_and_each_column_has_its_unit(tmp_path, text):
    (tmp_path / "l.csv").write_text(text)
    assert uvula.describe(tmp_path / "l.csv")["positions_mm"] == {"a": POINT}


def test_points_in_an_unknown_unit_are_refused_by_name(tmp_path):
    (tmp_path / "t.csv").write_text("x (px),y (px)\n1,2\n30,40\n")
    with pytest.raises(uvula.UvulaError, match="'px', which is no unit of length"):
        uvula.read_trace(tmp_path / "t.csv")


def test_a_mesh_may_name_its_unit(tmp_path):
    (tmp_path / "m.obj").write_text(
        "# This file uses centimeters as units.\nv 0 0 0\nv 3 0 0\nv 0 20 0\nf 1 2 3\n"
    )
    assert uvula.describe(tmp_path / "m.obj")["size_mm"] == [30, 200, 0]


@pytest.mark.parametrize("order", [[9, 8, 7, 6, 5, 4, 3, 2, 1, 0], [4, 0, 3, 1, 2, 5, 8, 6, 9, 7]])
def test_wave_columns_may_come_in_any_order_within_a_sensor(tmp_path, order):
    names = [k for n in (3, 7) for k in (f"Sensor {n} Id", "Q0", "X[cm]", "Y[cm]", "Z[cm]")]
    table = pd.DataFrame(
        [[2, 1, 1, 2, 3, 6, 1, 4, 5, 6], [2, 1, 7, 8, 9, 6, 1, 4, 5, 6]], columns=names
    )
    table.iloc[:, order].to_csv(tmp_path / "w.tsv", sep="\t", index=False)
    points = uvula.read_trace(tmp_path / "w.tsv", channel=3).points
    assert points.tolist() == [[10, 20, 30], [70, 80, 90]]
    table.iloc[:, [0, 1, 3, 4, 5, 6, 7, 8, 9, 2]].to_csv(tmp_path / "w.tsv", sep="\t", index=False)
    with pytest.raises(uvula.UvulaError, match="mixes the columns"):
        uvula.read_trace(tmp_path / "w.tsv", channel=3)


@pytest.mark.parametrize("seed", range(4))
def test_deeplabcut_columns_may_come_in_any_order(tmp_path, seed):
    columns = [("scorer", "bodyparts", "coords", "labeled-data"), ("", "", "", "v2")]
    columns += [("", "", "", "img005.png")]
    columns += [
        ("me", f"tongue{k}", axis, k + (axis == "y") / 2) for k in (1, 2, 10) for axis in "xy"
    ]
    shuffled = [columns[k] for k in np.random.default_rng(seed).permutation(len(columns))]
    pd.DataFrame(shuffled).T.to_csv(tmp_path / "d.csv", header=False, index=False)
    points = uvula.read_labels(tmp_path / "d.csv").frames[5]["lower"].points
    assert points.tolist() == [[1, 1.5], [2, 2.5], [10, 10.5]]


def test_names_in_either_normal_form_are_one(tmp_path):
    one, two = (normalize(form, "pointé") for form in ("NFC", "NFD"))
    (tmp_path / "l.json").write_text(json.dumps({one: POINT, two: POINT}))
    with pytest.raises(uvula.UvulaError, match="repeats"):
        uvula.read_landmarks(tmp_path / "l.json")
    (tmp_path / "s.csv").write_text(f"frame,contour,x,y\n0,{one},1,2\n0,{two},3,4\n", "utf-8")
    assert list(uvula.read_labels(tmp_path / "s.csv").frames[0]) == [one]
    assert uvula.read_textgrid(save_tier(tmp_path / "a.TextGrid", name=two)).tier(one).name == two


def test_a_guessed_encoding_says_so_and_may_be_given(tmp_path, command):
    path = save_tier(tmp_path / "a.TextGrid", name="čř", encoding="cp1250")
    _, out, error = command("info", path)
    assert ("èø" in out, error.count("a guess"), "--encoding" in error) == (True, 1, True)
    _, out, error = command("info", path, "--encoding", "cp1250")
    assert ("čř" in out, error) == (True, "")
    with uvula.text_encoding("cp1250"):
        assert uvula.read_textgrid(save_tier(path, name="čř")).tier(None).name == "čř"


def test_a_stray_byte_is_named_and_garbles_nothing(tmp_path):
    path = save_tier(tmp_path / "a.TextGrid", (0, 1, "ʃə"), (1, 2, "?"))
    path.write_bytes(path.read_bytes().replace(b"?", b"\xe9"))
    with pytest.raises(uvula.UvulaError, match="line 17, is not UTF-8"):
        uvula.read_textgrid(path)


def test_a_mistyped_first_row_is_no_title(tmp_path):
    (tmp_path / "t.csv").write_text("about 1.5,2,3\n20,4,6\n40,9,12\n")
    with pytest.raises(uvula.UvulaError, match="line 1: column 1 holds 'about"):
        uvula.read_trace(tmp_path / "t.csv")


def test_a_late_row_with_too_many_cells_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "1.5,20\n" * 200 + "1,5,30\n")
    with pytest.raises(uvula.UvulaError, match="unequal length"):
        uvula.read_trace(tmp_path / "t.csv")
