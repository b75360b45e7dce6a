"""Whatever a file holds, it is described or refused with one message."""

import gzip
import json
import pickle
import re
import struct
import subprocess
import sys
import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.io import savemat, wavfile

import uvula
from uvula.api.export import export
from uvula.data.textgrid import Interval, Tier

MODEL = Path(__file__).parents[1] / "formats" / "palate-1.h5"


@pytest.fixture(scope="module")
def samples(tmp_path_factory, frames, tracks, save_everywhere):
    folder = tmp_path_factory.mktemp("samples")
    save_everywhere(folder, frames[:5])
    for name in ("v.nii", "v.nrrd", "v.mha"):
        sitk.WriteImage(sitk.GetImageFromArray(frames[:5]), folder / name)
    uvula.write_tracks(tracks, folder / "t.nc")
    for name, to in (("t.csv", None), ("t.mat", None), ("t.zip", None), ("span.mat", "span")):
        export(folder / "t.nc", folder / name, to=to)
    export(folder / "t.zip", folder / "labels.csv")
    points = np.random.default_rng(0).normal(0, 20, (30, 3))
    for name in ("m.ply", "m.stl", "m.obj"):
        uvula.write_mesh(uvula.Mesh(points, np.arange(30).reshape(10, 3)), folder / name)
    for name in ("l.json", "l.csv", "l.fcsv", "l.mrk.json"):
        uvula.write_landmarks(uvula.Landmarks({"a": points[0], "b": points[1]}), folder / name)
    np.savetxt(folder / "trace.txt", points)
    np.resize(points, (5, 84)).astype("<f4").tofile(folder / "trace.pos")
    (folder / "model.h5").write_bytes(MODEL.read_bytes())
    (folder / "1.pts").write_text("version: 1\nn_points: 2\n{\n1 2\n3 4\n}\n")
    (folder / "picture.png").write_bytes((folder / "pictures/frame0.png").read_bytes())
    wavfile.write(folder / "s.wav", 8000, np.ones(400, np.int16))
    uvula.write_textgrid(
        uvula.TextGrid((Tier("a", (Interval(0, 1, "b"),)),), 0, 1), folder / "g.TextGrid"
    )
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.is_file()}


def outcome(path, data):
    path.write_bytes(data)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", uvula.UvulaWarning)
            return uvula.describe(path)
    except uvula.UvulaError as error:
        assert path.name in str(error)
        assert "\n" not in str(error)
        return None


def test_whole_files_open_and_empty_ones_do_not(tmp_path, samples):
    for name, data in samples.items():
        assert json.dumps(outcome(tmp_path / name, data), allow_nan=False) != "null", name
        assert outcome(tmp_path / name, b"") is None


@settings(max_examples=5, phases=[Phase.generate])
@given(st.floats(0.01, 0.9))
def test_cut_files(tmp_path_factory, samples, share):
    # Video and sound keep what they have, and a text cut at a line's end is a shorter text.
    may_open = r".*\.(avi|mkv|wav|csv|fcsv|txt|obj|pos)"
    opened = []
    for name, data in samples.items():
        if outcome(tmp_path_factory.getbasetemp() / name, data[: int(share * len(data))]):
            opened.append(name)
    assert [name for name in opened if not re.fullmatch(may_open, name)] == []


@settings(max_examples=5, phases=[Phase.generate])
@given(st.randoms(use_true_random=False))
def test_mislabelled_files(tmp_path_factory, samples, random):
    for name in samples:
        other = random.choice(list(samples))
        facts = outcome(tmp_path_factory.getbasetemp() / name, samples[other])
        assert facts is None or facts["file"] == name


def test_nothing_is_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(tmp_path / "a.npy", np.array([Marker()]))
    for name in ("a.npy", "a.h5", "a.mat"):
        assert outcome(tmp_path / name, (tmp_path / "a.npy").read_bytes()) is None
        assert outcome(tmp_path / f"b{name}", pickle.dumps(Marker())) is None
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_absurd_headers_are_refused_within_2_gb(tmp_path, samples, frames, save_dicom):
    def patched(name, place, value):
        data = bytearray(samples[name])
        data[place : place + len(value)] = value
        return data

    files = {
        "v.nii.gz": gzip.compress(patched("v.nii", 42, struct.pack("<3h", 30000, 30000, 30000))),
        "v.nrrd": samples["v.nrrd"].replace(b"48 40 5", b"4800 4000 5000"),
        "v.mha": samples["v.mha"].replace(b"48 40 5", b"4800 4000 5000"),
        "m.ply": samples["m.ply"].replace(b"vertex 30", b"vertex 3000000000"),
        "m.stl": patched("m.stl", 80, struct.pack("<I", 2**31)),
        "a.npy": samples["stack.npy"].replace(b"48), }      ", b"48000000), }"),
        "a.avi": patched(
            "raw.avi", samples["raw.avi"].index(b"strf") + 12, struct.pack("<2i", 16000, 16000)
        ),
        "g.TextGrid": samples["g.TextGrid"].replace(b"size = 1", b"size = 9999999999"),
        "1.pts": samples["1.pts"].replace(b": 2", b": 9999999999"),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    savemat(tmp_path / "a.mat", {"movie": frames})
    sizes = struct.pack("<3i", *frames.shape), struct.pack("<3i", 9000, 4000, 4000)
    (tmp_path / "a.mat").write_bytes((tmp_path / "a.mat").read_bytes().replace(*sizes))
    save_dicom(tmp_path / "a.dcm", frames, NumberOfFrames=2 * 10**9)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("recon", (10**9, 84, 84), "f4", chunks=(1, 84, 84))[0] = 1
    for name in ("t.nc", "model.h5"):
        (tmp_path / name).write_bytes(samples[name])
        with h5py.File(tmp_path / name, "a") as file:
            file.create_dataset("more", (10**10,), "f4", chunks=True)
    script = (
        "import os, resource, sys\n"
        "os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"
        "resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)\n"
        "import uvula\n"
        "for path in sys.argv[1:]:\n"
        "    try: print(uvula.describe(path))\n"
        "    except uvula.UvulaError as e: print('refused', repr(e.__cause__)[:11], path)\n"
    )
    paths = sorted(tmp_path.iterdir())
    said = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)
    assert said.stdout.count("refused") == len(paths), said.stdout + said.stderr
    assert "MemoryError" not in said.stdout


def test_one_real_file_of_each_sort_is_described(real_data, command):
    files = [path for path in sorted(real_data.rglob("*.*")) if path.suffix != ".md"]
    for path in {re.sub(r"[FM]?\d+", "", str(path)): path for path in files}.values():
        status, out, _ = command("info", path, "--json")
        assert (status, json.loads(out)["file"]) == (0, path.name)
