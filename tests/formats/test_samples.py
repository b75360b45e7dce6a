"""Every later version must open these files whole, and they must still work.

They hold simulated data only; `make.py` made them. `project-1` is a corpus with the index and the
tracks of its results, as release 0.1 wrote them with `--key-frames 100`. Frame 1 has labels and
frame 3 a correction; frames 5 and 7 were corrected and rejected after the run. `project-2` holds
only results, from a later run on the same corpus.
"""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.api.road import ModelIdentity
from uvula.corpus import results
from uvula.corpus.run import rerun
from uvula.data import tracks
from uvula.data.fingerprint import fingerprint_of
from uvula.data.layout import AIRWAY
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.io.own import model, tidy
from uvula.simulate.palate import simulate_palate

FOLDER = Path(__file__).parent


@pytest.fixture(scope="module")
def speech():
    """Simulated frames, the true shape of the first, and what version 1 of each model tracked."""
    return dict(np.load(FOLDER / "speech-1.npz"))


def samples(kind):
    paths = sorted(FOLDER.glob(f"{kind}-*"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def contents(path):
    """Every array and setting of a model file, by its place."""
    found = {}

    def note(name, item):
        found.update({f"{name}/{key}": value for key, value in item.attrs.items()})
        if isinstance(item, h5py.Dataset):
            found[name] = item[()]

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def test_each_current_version_has_its_sample():
    versions = {"labels": tidy.FORMAT_VERSION, "tracks": tracks.FORMAT_VERSION}
    assert (FOLDER / f"project-{results.FORMAT_VERSION}").is_dir()
    for kind, version in (versions | model.FORMAT_VERSIONS).items():
        assert list(FOLDER.glob(f"{kind}-{version}.*")), kind


@samples("labels")
def test_labels(path):
    labels = uvula.read_labels(path)
    assert (list(labels.frames), labels.unusable) == ([0, 6], {3})
    names = [name for contour in labels.frames[6].values() for name in contour.articulators]
    assert tuple(names) == AIRWAY.articulators
    drawn = np.concatenate([contour.points for contour in labels.frames[0].values()])
    assert np.allclose(drawn, shapes_of(uvula.read_tracks(FOLDER / "tracks-1.nc"))[0], atol=1e-5)


def test_labels_keep_their_fingerprint_and_the_drawing_on_an_unusable_frame(speech, tmp_path):
    path = FOLDER / "labels-1-with-fingerprint.csv"
    labels = uvula.read_labels(path)
    assert labels.fingerprint == fingerprint_of(uvula.Recording.from_array(speech["frames"]))
    assert np.array_equal(labels.drawing(3)["wall"].points, labels.frames[0]["wall"].points)
    uvula.write_labels(labels, tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == path.read_text()


@pytest.mark.parametrize("suffix", ["csv", "nc", "mat"])
def test_flags_are_stored_under_fixed_names_and_numbers(suffix, tmp_path):
    names = ["ok", "doubtful", "bad_frame", "corrected", "unusable"]
    found = uvula.read_tracks(FOLDER / "tracks-2.nc").isel(frame=[0] * 5)
    found = found.assign(frame=range(5), flag=("frame", tracks.as_flags(np.arange(5))))
    path = tmp_path / f"tracks.{suffix}"
    uvula.write_tracks(found, path)
    assert uvula.read_tracks(path).flag.values.tolist() == names
    if suffix == "csv":
        assert pd.read_csv(path).flag.unique().tolist() == names


@samples("tracks")
def test_tracks(path):
    found = uvula.read_tracks(path)
    assert layout_of(found) == AIRWAY
    assert np.allclose(shapes_of(found)[0, 0], [17.8786, 33.1889], atol=1e-4)
    assert np.allclose(found.time_s, np.arange(3) / 23.18, atol=1e-6)
    assert (found.flag[1], found.quality[1], found.sd_px.mean()) == (Flag.DOUBTFUL, 0.25, 0.5)
    assert found.point_quality[2, 19:21].values.tolist() == [1, 1 if "-1" in path.name else 0.25]
    facts = {"pixel_mm": 2.94, "fps": 23.18, "width_px": 68, "audio_start_s": 0.25}
    assert facts.items() <= found.attrs.items()
    assert uvula.tract_variables(found).tract_length_mm.between(130, 200).all()


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(FOLDER / "project-1", tmp_path / "project")


def edited(path, **options):
    flags = uvula.read_tracks(path, **options).flag.values
    return {frame: Flag(flag).name for frame, flag in enumerate(flags) if flag >= Flag.CORRECTED}


def test_old_tracks_keep_their_corrections_and_say_when_later_ones_are_out_of_reach(project):
    path = project / "results/tracks/s1.nc"
    assert edited(path) == {1: "CORRECTED", 3: "CORRECTED", 5: "CORRECTED", 7: "UNUSABLE"}
    (project / "corpus").rename(project / "moved")
    with pytest.warns(uvula.UvulaWarning, match="s1.labels.csv beside the tracks"):
        assert list(edited(path)) == [1, 3]


def test_old_results_run_again_with_their_labels(project):
    assert not rerun(project / "results", workers=1).failures
    path = project / "results/tracks/s1.nc"
    assert list(edited(path)) == [1, 3, 5, 7]
    assert not edited(path, corrected=False)


@pytest.fixture
def project_2(tmp_path):
    shutil.copytree(FOLDER / "project-1/corpus", tmp_path / "corpus")
    return shutil.copytree(FOLDER / "project-2/results", tmp_path / "results")


def test_results_lose_nothing(project_2):
    before = json.loads((project_2 / "results.json").read_text())
    results.write_results(uvula.read_results(project_2))
    after = json.loads((project_2 / "results.json").read_text())
    assert before["settings"].items() <= after["settings"].items()
    assert before["recordings"][0].items() <= after["recordings"][0].items()


def test_tracks_of_version_2_find_their_labels_and_name_their_model(project_2):
    path = project_2 / "tracks/s1.nc"
    assert edited(path) == {1: "CORRECTED", 3: "CORRECTED", 5: "CORRECTED", 7: "UNUSABLE"}
    assert not edited(path, corrected=False)
    assert ModelIdentity.of_tracks(uvula.read_tracks(path)) is not None


def test_results_of_version_2_run_again(project_2):
    assert not rerun(project_2, workers=1).failures
    assert list(edited(project_2 / "tracks/s1.nc")) == [1, 3, 5, 7]


@pytest.mark.parametrize("suffix", ["ply", "obj"])
def test_a_fitted_palate_keeps_its_uncertainties(suffix):
    mesh = uvula.read_mesh(FOLDER / f"fitted-palate.{suffix}")
    assert np.array_equal(mesh.faces, uvula.read_model(FOLDER / "palate-1.h5").faces)
    assert mesh.measure_sd == {"width_mm": 0.5, "length_mm": np.inf}
    assert suffix == "obj" or np.allclose(mesh.sd_mm, np.linspace(0.25, 1, 169))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.h5")), ids=lambda path: path.name)
def test_a_model_loses_nothing(path, tmp_path):
    uvula.write_model(uvula.read_model(path), tmp_path / "again.h5")
    before, after = contents(path), contents(tmp_path / "again.h5")
    np.testing.assert_equal({name: after.get(name) for name in before}, before)
    assert uvula.describe(path)["file"] == path.name


@samples("tracker")
def test_a_tracker_tracks_as_it_did(path, speech):
    found = uvula.track(uvula.Recording.from_array(speech["frames"]), model=uvula.read_model(path))
    is_first = path.stem == "tracker-1"
    as_then = speech["tracker"] if is_first else np.load(FOLDER / f"tracked-by-{path.stem}.npy")
    assert np.linalg.norm(shapes_of(found) - as_then, axis=2).mean(1).max() < 0.3


@samples("snake")
def test_a_snake_tracks_as_it_did(path, speech):
    start = uvula.Labels({0: AIRWAY.split(speech["start"].astype(float))})
    recording = uvula.Recording.from_array(speech["frames"])
    found = uvula.track(recording, model=uvula.read_model(path), start=start)
    assert np.linalg.norm(shapes_of(found) - speech["snake"], axis=2).mean(1).max() < 0.3


@samples("palate")
def test_palate_model(path):
    truth = simulate_palate()
    fit = uvula.fit_palate(truth.mesh, landmarks=truth.landmarks, model=uvula.read_model(path))
    assert np.abs(truth.distance(fit.mesh.vertices)).mean() < 0.5
