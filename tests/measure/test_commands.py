"""`uvula measure` and `uvula evaluate`, as a user runs them."""

import json

import openpyxl
import pandas as pd
import pytest

import uvula
from uvula.data.textgrid import Interval, Tier

LABELS = ["ʃ", "@", "@:", "-", "NA", "007", "=SUM(1,2)"]


@pytest.fixture
def folder(speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uvula.write_tracks(speech.tracks, "s.nc")
    uvula.write_textgrid(speech.textgrid, "s.TextGrid")
    spans = tuple(Interval(k / 4, (k + 1) / 4, label) for k, label in enumerate(LABELS))
    uvula.write_textgrid(uvula.TextGrid((Tier("phones", spans),), 0, 1.75), "odd.TextGrid")
    return tmp_path


def test_a_row_per_frame(command, folder):
    assert command("measure", "s.nc", "-o", "t.csv", "--reference", "s.nc")[0] == 0
    table = pd.read_csv("t.csv")
    assert len(table) == 60
    assert {"lip_aperture_mm", "lip_aperture_sd_mm", "f1_estimate_hz", "flag"} <= set(table)


def test_labels_are_exact_and_formulas_inert(command, folder):
    for name in ("t.csv", "t.xlsx"):
        assert command("measure", "s.nc", "--textgrid", "odd.TextGrid", "-o", name)[0] == 0
    *plain, formula = pd.read_csv("t.csv", keep_default_na=False, dtype=str).label
    assert plain == LABELS[:-1]
    assert not formula.startswith("=")
    cells = openpyxl.load_workbook("t.xlsx").active["B"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(label, "s") for label in LABELS]


def test_gestures_give_a_table_and_a_tier(command, folder):
    options = "--textgrid s.TextGrid --tier phones --gesture tongue-tip-degree --labels t n"
    status, *_ = command(*f"measure s.nc {options} -o g.csv --textgrid-out g.TextGrid".split())
    assert status == 0
    table = pd.read_csv("g.csv")
    assert table.label.tolist() == ["t", "n"]
    assert table.maximum_s.between(table.start_s, table.end_s).all()
    assert len(uvula.read_textgrid("g.TextGrid").tier("tongue_tip_degree gestures").intervals) == 14
    again = f"measure s.nc {options} -o g.csv --textgrid-out".split()
    assert command(*again, "g.TextGrid")[0] == 0
    assert "--overwrite" in command(*again, "odd.TextGrid")[2]


def test_the_area_function_takes_its_coefficients(command, folder):
    assert command("measure", "s.nc", "--profile", "--alpha", 2, "--beta", 1, "-o", "p.csv")[0] == 0
    table = pd.read_csv("p.csv").dropna()
    assert table.area_cm2.to_numpy() == pytest.approx(table.aperture_mm / 5, abs=1e-3)


def test_a_corpus_supplies_the_missing_pixel_size(command, folder, speech):
    bare = speech.tracks.copy()
    del bare.attrs["pixel_mm"]
    uvula.write_tracks(bare, "bare.nc")
    status, _, error = command("measure", "bare.nc", "-o", "t.csv")
    assert status == 1
    assert "--pixel-mm" in error
    assert not (folder / "t.csv").exists()
    command("measure", "bare.nc", "-o", "t.csv", "--corpus", "usc-timit")
    command("measure", "s.nc", "-o", "whole.csv")
    assert (folder / "t.csv").read_text() == (folder / "whole.csv").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--tier phones", "--textgrid"),
        ("--textgrid s.TextGrid --tier syllables", "Give --tier"),
        ("--textgrid odd.TextGrid --steps 0", "--steps"),
        ("--textgrid odd.TextGrid --gesture nose --labels @", "lip_aperture"),
        ("--textgrid odd.TextGrid --gesture lip_aperture", "--labels"),
        ("--pixel-mm 0", "--pixel-mm"),
    ],
)
def test_bad_options_are_named(command, folder, options, message):
    status, _, error = command("measure", "s.nc", "-o", "t.csv", *options.split())
    assert status == 1
    assert message in error
    assert not (folder / "t.csv").exists()


def test_evaluate_prints_a_table_or_json(command, folder, speech):
    uvula.write_labels(speech.labels([3, 9]), "s.csv")
    assert "hard_palate" in command("evaluate", "s.nc", "s.csv")[1]
    rows = json.loads(command("evaluate", "s.nc", "s.csv", "--json")[1])
    assert len(rows) == 25
    assert max(row["error_mm"] for row in rows) < 0.01
