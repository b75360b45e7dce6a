"""One rule for every command: only an unchanged result of uvula's is replaced unasked."""

import os

import numpy as np
import pytest

import uvula
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.palate import simulate_palate


@pytest.fixture
def project(tmp_path, monkeypatch, tracks, frames):
    monkeypatch.chdir(tmp_path)
    palate = simulate_palate()
    uvula.write_tracks(tracks.assign_attrs(fingerprint="any"), "s.nc")
    uvula.write_mesh(palate.mesh, "scan.ply")
    for name in ("marks.fcsv", "landmarks.json"):
        uvula.write_landmarks(palate.landmarks, name)
    for name in ("s.mp4", "other.mp4"):
        write_video(zip(frames[:5], np.arange(5) / 20, strict=True), name, fps=20)
    for name in ("notes.csv", "photo.png", "list.xlsx", "data.parquet"):
        (tmp_path / name).write_text("The user's own")
    (tmp_path / "s.csv").write_text("frame,contour,x,y\n0,lower,1,2\n")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "render s.mp4 s.nc -o other.mp4",
        "render s.mp4 s.nc -o photo.png",
        "palate fit --landmarks landmarks.json -o scan.ply",
        "export marks.fcsv -o landmarks.json",
        "export s.nc -o s.csv",
        "measure s.nc -o notes.csv",
        "measure s.nc -o list.xlsx",
        "measure s.nc -o data.parquet",
    ],
)
def test_a_users_file_needs_overwrite_and_an_earlier_result_does_not(project, command, line):
    output = project / line.split()[-1]
    before = output.read_bytes()
    status, _, error = command(*line.split())
    assert (status, output.read_bytes()) == (1, before)
    assert output.name in error
    assert "--overwrite" in error
    assert command(*line.split(), "--overwrite")[0] == 0
    assert command(*line.split())[0] == 0


def test_a_result_stays_one_when_moved_and_becomes_the_users_when_edited(project, command):
    command("measure", "s.nc", "-o", "a.csv")
    table = (project / "a.csv").rename(project / "b.csv")
    assert command("measure", "s.nc", "-o", table)[0] == 0
    written = table.stat()
    table.write_bytes(table.read_bytes().replace(b"ok", b"no"))
    os.utime(table, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert command("measure", "s.nc", "-o", table)[0] == 1


def test_a_source_is_no_result_though_its_export_has_the_same_bytes(project, command):
    command("export", "landmarks.json", "-o", "copy.json")
    assert (project / "copy.json").read_bytes() == (project / "landmarks.json").read_bytes()
    assert command("export", "copy.json", "-o", "landmarks.json")[0] == 1


def test_an_input_is_never_replaced(project, command):
    status, _, error = command("render", "s.mp4", "s.nc", "-o", "s.mp4", "--overwrite")
    assert (status, "is an input" in error) == (1, True)


def test_exported_labels_are_exported_again_but_no_table_replaces_them(project, command):
    assert [command("export", "s.csv", "-o", "t.csv")[0] for _ in range(2)] == [0, 0]
    assert command("measure", "s.nc", "-o", "t.csv")[0] == 1
