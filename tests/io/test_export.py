import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import tifffile
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from scipy.io import loadmat, savemat

import uvula
from uvula.data.layout import AIRWAY
from uvula.data.tracks import shapes_of
from uvula.io.files import replacing
from uvula.io.guard import check_size


@pytest.fixture
def saved(tmp_path, tracks):
    uvula.write_tracks(tracks, tmp_path / "s.nc")
    return tmp_path / "s.nc"


@pytest.mark.parametrize("name", ["t.nc", "t.csv", "t.mat"])
def test_tracks_survive_a_round_trip_and_replace_earlier_ones(saved, tracks, command, name):
    for _ in range(2):
        assert command("export", saved, "-o", saved.with_name(name))[0] == 0
    found = uvula.read_tracks(saved.with_name(name))
    xr.testing.assert_allclose(found, tracks, atol=1e-4)
    assert found.attrs == tracks.attrs
    facts = json.loads(command("info", saved.with_name(name), "--json")[1])
    assert (facts["kind"], facts["pixel_mm"], facts["flags"]["unusable"]) == ("tracks", 2.5, 1)


def test_the_csv_is_a_plain_table(tmp_path, tracks):
    uvula.write_tracks(tracks, tmp_path / "t.csv")
    table = pd.read_csv(tmp_path / "t.csv")
    assert ",".join(table).startswith("frame,time_s,contour,articulator,point,x_px,y_px")
    assert np.allclose(table.x_px, tracks.x_px.values.ravel(), atol=1e-4, equal_nan=True)
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "r.csv", sep=";", decimal=",")
    xr.testing.assert_allclose(uvula.read_tracks(tmp_path / "r.csv"), tracks, atol=1e-4)
    table[table.frame != 1].to_csv(tmp_path / "some.csv")
    kinds = [uvula.describe(tmp_path / name)["kind"] for name in ("r.csv", "some.csv")]
    assert kinds == ["tracks", "labels"]


@pytest.mark.parametrize(("name", "to"), [("t.zip", "imagej"), ("t.mat", "span")])
def test_contours_come_back_from_other_programs_files(saved, tracks, command, name, to):
    for _ in range(2):
        assert command("export", saved, "-o", saved.with_name(name), "--to", to)[0] == 0
    labels = uvula.read_labels(saved.with_name(name))
    assert list(labels.frames) == [0, 1, 2, 4]
    for contour, expected in AIRWAY.split(shapes_of(tracks)[4]).items():
        assert np.allclose(labels.frames[4][contour].points, expected.points, atol=1e-4)
        assert labels.frames[4][contour].articulators[:16] == expected.articulators[:16]


def test_span_gets_its_own_layout(saved, command):
    command("export", saved, "-o", saved.with_name("t.mat"), "--to", "span")
    cell = loadmat(saved.with_name("t.mat"))["trackdata"][0, 0]
    segments = cell["contours"][0, 0]["segment"][0, 0]
    assert (cell["frameNo"][0, 0], segments.shape) == (1, (1, 4))
    upper = segments[0, 2][0, 0]
    assert np.unique(upper["i"]).tolist() == [1, 2, 5]
    counts = [segment[0, 0]["i"].max() for segment in segments[0, :3]]
    assert counts == [6, 4, 5], "its scripts add these up, to find the palate as section 11"
    wall = segments[0, 1][0, 0]
    assert (wall["i"][15:] == 1).sum() == len(AIRWAY.indices("pharynx"))
    assert np.allclose(upper["v"][:, 1], 19.5 - 10.31, atol=1e-4), "y is up, from the centre"


def test_masks_hold_the_pixels_whose_centres_are_inside(saved, command):
    for _ in range(2):
        assert command("export", saved, "-o", saved.with_name("m.tif"))[0] == 0
    masks = tifffile.imread(saved.with_name("m.tif"))
    assert masks.shape == (5, 40, 48)
    assert (masks[0, 11:31, 10:41] == 1).all()
    assert not (
        masks[0, :11].any() or masks[0, 31:].any() or masks[0, :, 41:].any() or masks[3].any()
    )


def test_nothing_computed_replaces_labels_or_an_input(saved, tracks, frames, command):
    folder = saved.parent
    uvula.write_tracks(tracks, folder / "all.csv")
    lines = (folder / "all.csv").read_text().splitlines(keepends=True)
    (folder / "some.csv").write_text("".join(lines[:125] + lines[-124:]))
    (folder / "typed.csv").write_text("My labels\nFrame;Contour;X;Y\n0;lower;1;2\n", "utf-16")
    uvula.write_labels(uvula.read_labels(folder / "some.csv"), folder / "own.csv")
    savemat(folder / "iisc.mat", {"annotation": {"UL": [1, 2]}})
    tifffile.imwrite(folder / "s.tif", frames)
    for name in ("some.csv", "typed.csv", "own.csv", "iisc.mat", "s.tif", "s.nc"):
        before = (folder / name).read_bytes()
        status, _, error = command("export", saved, "-o", folder / name)
        assert (status, (folder / name).read_bytes()) == (1, before)
        assert "another name" in error
    with pytest.raises(uvula.UvulaError, match="labels"):
        uvula.write_table(pd.DataFrame({"a": [1]}), folder / "own.csv")
    with pytest.raises(uvula.UvulaError, match="labels"):
        uvula.write_tracks(tracks, folder / "own.csv")


def test_no_picture_replaces_a_frame_of_its_folder(saved, frames, command):
    folder = saved.with_name("frames")
    folder.mkdir()
    for k in range(5):
        tifffile.imwrite(folder / f"{k}.tif", frames[k])
    (folder / "9.png").write_bytes(b"a frame")
    assert "is an input" in command("render", folder, saved, "-o", folder / "9.png")[2]


def test_an_interrupted_write_leaves_the_old_file_alone(saved):
    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt), replacing(saved) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


PHONES = [
    "ʃ",
    "t͡ʃʰ",
    "@",
    "@:",
    "@U",
    "-",
    "NA",
    "007",
    "+",
    "@(r)",
    'a"b',
    "a,b",
    "<&>",
    "{=1}",
    "<r>a</r>",
    "a;b",
    "-1.5",
]
FORMULAS = ["=SUM(A1)", "@SUM(1,2)", "+cmd|' /c x'!A0", '-HYPERLINK("x")', "=1+1", "\t=NOW ()"]
FORMULAS += ["=A:A", "=foo", "+1+1", "-A1", "@A:A", "＝1+1", "'=x"]


def test_phones_are_exact_and_formulas_inert_in_csv(tmp_path):
    uvula.write_table(
        pd.DataFrame({"label": PHONES + FORMULAS, "gap_mm": -1.5}), tmp_path / "t.csv"
    )
    table = pd.read_csv(tmp_path / "t.csv", keep_default_na=False)
    assert table.label.tolist() == PHONES + [f"'{formula}" for formula in FORMULAS]
    assert (table.gap_mm == -1.5).all()


def test_every_label_is_text_in_a_spreadsheet(tmp_path):
    labels = [*PHONES, *FORMULAS]
    gaps = [np.nan, *range(1, len(labels))]
    uvula.write_table(pd.DataFrame({"gap_mm": gaps, "label": labels}), tmp_path / "t.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "t.xlsx").active.rows
    assert [(label.value, label.data_type) for _, label in rows] == [(k, "s") for k in labels]
    assert [gap.value for gap, _ in rows] == [None, *gaps[1:]]


@given(st.lists(st.floats(), min_size=1, max_size=8), st.integers(-(2**62), 2**62))
def test_numbers_keep_ten_digits_of_their_column(tmp_path_factory, values, whole):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    uvula.write_table(pd.DataFrame({"x": values, "n": whole}), path)
    table = pd.read_csv(path, dtype={"x": float})
    largest = max((abs(value) for value in values if np.isfinite(value)), default=0)
    assert np.allclose(table.x, values, rtol=0, atol=1e-9 * largest + 1e-17, equal_nan=True)
    assert (table.n == whole).all()


def test_tracks_longer_than_any_text_come_back_from_csv(tmp_path, tracks, monkeypatch):
    """The limit on texts is made small here, and the writer's and the parser's runs are crossed."""
    monkeypatch.setitem(check_size.__kwdefaults__, "limit", 2**20)
    count = 2**18 // tracks.sizes["point"] + 5
    long = tracks.isel(frame=np.arange(count) % 5).assign_coords(frame=np.arange(count))
    uvula.write_tracks(long, tmp_path / "t.csv")
    xr.testing.assert_allclose(uvula.read_tracks(tmp_path / "t.csv"), long, atol=1e-4)


def test_parquet_keeps_every_label_and_digit(tmp_path):
    labels = [*PHONES, *FORMULAS, ""]
    gaps = np.r_[np.nan, np.random.default_rng(0).random(len(labels) - 1)]
    counts = pd.array([None, *range(1, len(labels))], "Int64")
    uvula.write_table(pd.DataFrame({"=a": labels, "mm": gaps, "n": counts}), tmp_path / "t.parquet")
    assert parquet.read_table(tmp_path / "t.parquet").to_pydict() == {
        "=a": labels,
        "mm": [None, *gaps[1:]],
        "n": [None, *counts[1:]],
    }


@pytest.mark.parametrize("first", ["a.csv", "a.xlsx", "a.parquet"])
def test_a_result_table_is_read_back_and_converted(tmp_path, command, first):
    labels = [*PHONES, *FORMULAS]
    table = pd.DataFrame({"speaker": "007", "interval": range(len(labels)), "label": labels})
    table = table.assign(gap_mm=[np.nan] + [2.5] * (len(labels) - 1), flag="ok")
    uvula.write_table(table, tmp_path / first)
    assert uvula.describe(tmp_path / first)["rows"] == len(table)
    assert command("export", tmp_path / first, "-o", tmp_path / "b.parquet")[0] == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "b.parquet"), table)
