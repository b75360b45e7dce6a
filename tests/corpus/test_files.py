"""Parquet tables, and text that is not plain ASCII, in a whole run."""

from unicodedata import normalize

import pandas as pd

import uvula
from uvula.corpus.run import is_out_of_date, rerun
from uvula.data.textgrid import Interval, Tier


def save_labels(path, *labels, encoding="utf-8"):
    intervals = tuple(Interval(k / 10, (k + 1) / 10, label) for k, label in enumerate(labels))
    uvula.write_textgrid(uvula.TextGrid((Tier("phones", intervals),), 0, len(labels) / 10), path)
    path.write_bytes(path.read_text("utf-8").encode(encoding))


def test_parquet_holds_the_same_rows_with_exact_labels(finished):
    labels = ["007", "NA", "=foo", "a\nb"]
    save_labels(finished.corpus / "A/01.TextGrid", *labels)
    assert finished.work(parquet=True)["tracked"] == 0
    frames = pd.read_parquet(finished.results / "frames.parquet")
    pd.testing.assert_frame_equal(frames, finished.table("frames"), check_dtype=False)
    assert pd.read_parquet(finished.results / "tokens.parquet").label[:4].tolist() == labels
    finished.run()
    assert not (finished.results / "frames.parquet").exists(), "it would fall behind"


def test_the_encoding_reaches_the_workers_and_a_rerun(finished, command):
    save_labels(finished.corpus / "A/01.TextGrid", "čř", encoding="cp1250")
    assert "a guess" in "".join(command(*finished.arguments("--workers=1"))[1:])
    assert command(*finished.arguments("--workers=2", "--encoding=cp1250"))[0] == 0
    assert finished.table("tokens").label[0] == "čř"
    assert not is_out_of_date(rerun(finished.results, workers=1))
    assert finished.table("tokens").label[0] == "čř"


def test_a_manifest_finds_a_file_in_either_normal_form(fresh):
    (fresh.corpus / "A/01.mp4").rename(fresh.corpus / normalize("NFD", "é.mp4"))
    rows = f"video,speaker\né.mp4,Zoë\nA/02.mp4,{normalize('NFD', 'Zoë')}\n"
    (fresh.corpus / "list.csv").write_text(rows, "utf-8")
    results = fresh.run(fresh.corpus / "list.csv", speakers=None, check_only=True)
    assert [(entry.speaker, entry.n_frames > 0) for entry in results.recordings] == [
        ("Zoë", True)
    ] * 2
