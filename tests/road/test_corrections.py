"""Predictions never change, and corrections are found or missed aloud."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import uvula
from uvula.api.corrections import drawn_contours
from uvula.data.tracks import Flag, layout_of, shapes_of


@pytest.fixture
def correct(speech):
    return lambda video: uvula.write_labels(speech.labels([5]), video.with_suffix(".labels.csv"))


@pytest.fixture
def tracks(video, track):
    path = video.parents[1] / "out" / "t.nc"
    track(video, path)
    return path


def corrected_frames(path):
    return np.flatnonzero(uvula.read_tracks(path).flag == Flag.CORRECTED).tolist()


@pytest.mark.parametrize("name", ["t.nc", "t.csv", "t.mat"])
def test_tracks_keep_the_prediction_its_origin_and_no_folder(video, track, correct, name):
    path = video.parents[1] / "out" / name
    correct(video)
    track(video, path, "--no-adapt", "--smooth-s=0.02")
    assert corrected_frames(path) == [5]
    stored = uvula.read_tracks(path, corrected=False)
    predicted = uvula.track(uvula.read_recording(video), smooth_s=0.02)
    np.testing.assert_allclose(shapes_of(stored), shapes_of(predicted), atol=1e-3)
    assert stored.fingerprint == predicted.fingerprint
    assert json.loads(stored.settings)["smooth_s"] == 0.02
    assert json.loads(stored.model)["is_shipped"]
    assert not [word for word in (b"Jane", b"project") if word in path.read_bytes()]


def test_tracks_tell_models_apart(video, track, speech, tmp_path):
    mine = tmp_path / "mine.h5"
    uvula.write_model(uvula.adapt(speech.labels([2]), speech.recording), mine)
    track(video, tmp_path / "a.nc")
    track(video, tmp_path / "b.nc", "--model", mine)
    a, b = (json.loads(uvula.read_tracks(tmp_path / name).model) for name in ("a.nc", "b.nc"))
    assert a["digest"] != b["digest"] and not b["is_shipped"]


def move_project(video, tracks):
    return shutil.move(tracks.parents[1], tracks.parents[2] / "elsewhere") / "out" / tracks.name


def copy_tracks(video, tracks):
    (folder := tracks.parents[2] / "a" / "b").mkdir(parents=True)
    return shutil.copy(tracks, folder / "copy.nc")


def move_videos(video, tracks):
    shutil.move(video.parent, video.parents[1] / "raw" / "2027")
    return tracks


@pytest.mark.parametrize("change", [move_project, copy_tracks, move_videos])
@pytest.mark.parametrize("has_corrections", [True, False])
@pytest.mark.filterwarnings("error::uvula.UvulaWarning")
def test_corrections_are_found_after_a_move(video, tracks, correct, change, has_corrections):
    if has_corrections:
        correct(video)
    assert corrected_frames(change(video, tracks)) == [5] * has_corrections


def test_a_copied_project_follows_its_own_corrections(video, tracks, correct, tmp_path):
    copy = shutil.copytree(tracks.parents[1], tmp_path / "copy")
    correct(video)
    assert corrected_frames(copy / "out/t.nc") == []


def test_lost_corrections_stop_a_command_until_a_remedy(
    video, tracks, track, correct, command, tmp_path
):
    correct(video)
    track(video, tracks)
    away = shutil.move(video.parent, tmp_path / "another disk")
    table = tmp_path / "table.csv"
    status, _, error = command("measure", tracks, "-o", table)
    assert status == 1 and "Put s.labels.csv beside the tracks" in error and not table.exists()
    assert command("measure", tracks, "-o", table, "--uncorrected")[0] == 0
    assert "corrected" not in set(pd.read_csv(table).flag)
    shutil.copy(away / "s.labels.csv", tracks.parent)
    assert corrected_frames(tracks) == [5]


def test_tracks_that_cannot_know_of_corrections_say_so(video, tracks, tmp_path):
    shutil.move(video.parent, tmp_path / "another disk")
    with pytest.warns(uvula.UvulaWarning, match="s.labels.csv"):
        uvula.read_tracks(tracks)


def test_no_choice_is_made_between_two_copies_of_a_moved_recording(video, tracks, correct):
    correct(video)
    shutil.copytree(video.parent, video.parents[1] / "second rater")
    video.parent.rename(video.parents[1] / "first rater")
    with pytest.raises(uvula.UvulaError, match="several copies"):
        uvula.read_tracks(tracks)


def test_an_export_stands_alone(video, tracks, correct, command, tmp_path):
    correct(video)
    assert command("export", tracks, "-o", tmp_path / "sent.nc")[0] == 0
    shutil.rmtree(tracks.parents[1])
    assert corrected_frames(tmp_path / "sent.nc") == [5]


def test_one_articulator_is_corrected_exactly_and_alone(speech, tmp_path):
    tracks, layout = speech.tracks, layout_of(speech.tracks)
    expected, tongue = shapes_of(tracks).astype(float), layout.indices("tongue")
    expected[3, tongue] += np.random.default_rng(0).normal(0, 0.5, (len(tongue), 2))
    shape = np.full_like(expected[3], np.nan)
    shape[tongue] = expected[3, tongue]
    labels = uvula.Labels({3: drawn_contours(shape, layout)}, fingerprint=tracks.fingerprint)
    assert list(labels.frames[3]) == ["tongue"]
    uvula.write_labels(labels, tmp_path / "s.csv")
    before = tracks.copy(deep=True)
    found = uvula.with_corrections(tracks, uvula.read_labels(tmp_path / "s.csv"))
    np.testing.assert_allclose(shapes_of(found), expected, atol=1e-4)
    xr.testing.assert_identical(tracks, before)


def test_an_unusable_frame_keeps_its_drawing_out_of_sight(speech, tmp_path):
    drawn = speech.labels([2, 3]).frames
    labels = replace(speech.labels([2]), unusable=frozenset([3]), shelved={3: drawn[3]})
    uvula.write_labels(labels, tmp_path / "s.csv")
    found = uvula.read_labels(tmp_path / "s.csv")
    assert (list(found.frames), found.unusable, list(found.shelved)) == ([2], {3}, [3])
    np.testing.assert_allclose(
        found.shelved[3]["lower"].points, drawn[3]["lower"].points, atol=1e-5
    )
