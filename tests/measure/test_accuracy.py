import json
import subprocess
import sys

import numpy as np
import pytest

import uvula
from uvula.data.layout import VOCAL_TRACT
from uvula.data.tracks import Flag, shapes_of
from uvula.shape.curves import resample


def errors(tracks, labels):
    return uvula.evaluate(tracks, labels).set_index(["metric", "part", "contour"]).sort_index()


def test_the_truth_has_no_error(speech):
    table = errors(speech.tracks, speech.labels(range(0, 60, 6)))
    assert len(table) == 8 + 12 + 5
    assert table.error_px.max() < 1e-4
    assert table.missed.sum() == 0


def test_a_wall_moved_by_one_pixel_errs_by_one_pixel_and_only_there(speech):
    moved = speech.tracks.copy(deep=True)
    moved.x_px[:, VOCAL_TRACT.slices["wall"]] += 1
    table = errors(moved, speech.labels([0, 30]))
    assert table.error_px["grid_rmse", "pharynx", "upper"] == pytest.approx(1.1, abs=0.15)
    assert table.error_mm["mean_distance", "pharynx", "wall"] == pytest.approx(2.8, abs=0.15)
    assert table.error_px["grid_rmse", "total", "lower"] < 1e-4
    assert table.error_px["grid_rmse", "lips", "upper"] < 1e-4


def test_one_labelled_articulator_needs_no_pixel_size(speech):
    tongue = resample(shapes_of(speech.tracks)[5, VOCAL_TRACT.indices("tongue")], 200)
    labels = uvula.Labels({5: {"tongue": uvula.Contour(tongue, ("tongue",) * 200)}})
    table = uvula.evaluate(speech.tracks.drop_attrs(), labels)
    assert table.part.tolist() == ["tongue"]
    assert table.error_px[0] < 0.05
    assert "error_mm" not in table


def test_a_partly_labelled_frame_counts_for_what_it_has(speech):
    frames = dict(speech.labels([1, 2, 3]).frames)
    frames[3] = {"upper": frames[3]["upper"]}
    table = errors(speech.tracks, uvula.Labels(frames))
    assert table["count"]["mean_distance", "velum", "upper"] == 3
    assert table["count"]["grid_rmse", "tongue", "lower"] == 2 * 53


def test_corrected_frames_are_not_scored_against_themselves(speech):
    corrected = speech.tracks.copy(deep=True)
    corrected.flag[3] = Flag.CORRECTED
    with pytest.warns(uvula.UvulaWarning, match="1 of 2 labelled frames"):
        table = errors(corrected, speech.labels([2, 3]))
    assert table["count"]["mean_distance", "tongue", "lower"] == 1
    with pytest.raises(uvula.UvulaError, match="Label other frames"):
        uvula.evaluate(corrected, speech.labels([3]))


def test_lost_frames_are_counted(speech):
    lost = speech.tracks.copy(deep=True)
    lost.x_px[3] = np.nan
    table = errors(lost, speech.labels([2, 3]))
    assert table.missed["mean_distance", "tongue", "lower"] == 1
    assert table.missed["grid_rmse", "tongue", "lower"] == 53


def test_labels_of_another_recording_are_refused(speech):
    with pytest.raises(uvula.UvulaError, match="labels frame 59"):
        uvula.evaluate(speech.tracks.isel(frame=slice(10)), speech.labels([59]))
    nose = uvula.Contour(np.array([[1.0, 1], [2, 2]]), ("nose",) * 2)
    with pytest.raises(uvula.UvulaError, match="none of the tracked frames"):
        uvula.evaluate(speech.tracks, uvula.Labels({0: {"nose": nose}}))


def test_an_articulator_that_was_not_drawn_has_no_error(speech):
    lower = speech.labels([2]).frames[2]["lower"]
    kept = VOCAL_TRACT.indices("lower_lip", "tongue")
    drawn = uvula.Contour(lower.points[kept], tuple(np.take(lower.articulators, kept)))
    table = errors(speech.tracks, uvula.Labels({2: {"lower": drawn}}))
    assert set(table.loc["mean_distance"].index.get_level_values("part")) == {"lower_lip", "tongue"}


@pytest.mark.parametrize("turn", [np.eye(2), [[-1, 0], [0, 1]], [[0, 1], [-1, 0]]])
@pytest.mark.parametrize("start", [0, 15, 30])
def test_only_the_airways_side_of_an_outline_counts(speech, tracks_from, turn, start):
    """A lip's outline may run either way from any point, in a head that faces any way."""
    shape = shapes_of(speech.tracks)[5].astype(float) * speech.tracks.pixel_mm
    shape[VOCAL_TRACT.indices("lower_lip")] = [(20 + 3 * k, 100) for k in range(9)]
    # A flat roof 1 mm under the tracked lip, with a peak in its middle, over a deep box.
    corners = np.array([(22, 101), (32, 100.99), (42, 101), (42, 125), (22, 125), (22, 101)])
    outline = np.concatenate([resample(corners[k : k + 2], 11)[:-1] for k in range(5)])
    outline = np.roll(outline, start, axis=0)[:: -1 if start % 2 else 1]
    shape, outline = ((points - 200) @ np.array(turn) + 200 for points in (shape, outline))
    labels = uvula.Labels({0: {"lower_lip": uvula.Contour(outline, ("lower_lip",) * 50)}})
    table = errors(tracks_from(shape[None]), labels)
    assert table.error_mm["airway_distance", "lips", "both"] == pytest.approx(1, abs=0.02)
    assert table.error_mm["mean_distance", "lower_lip", "lower"] > 3


def test_a_folder_scores_as_its_frames_together(speech, tmp_path, command):
    moved = speech.tracks.copy(deep=True)
    moved.x_px[:30] += 0.5
    for name, frames in {"a": [3], "b": [40, 41, 42], "c": []}.items():
        uvula.write_tracks(moved, tmp_path / "tracks" / f"{name}.nc")
        if frames:
            uvula.write_labels(speech.labels(frames), tmp_path / "labels" / f"{name}.csv")
    with pytest.warns(uvula.UvulaWarning, match="no labels for them: c.nc"):
        pooled = uvula.evaluate_files(tmp_path / "tracks", tmp_path / "labels")
    whole = uvula.evaluate(moved, speech.labels([3, 40, 41, 42]))
    assert pooled.part.tolist() == whole.part.tolist()
    # Each label file places its own grid.
    tolerance_mm = np.where(whole.metric == "grid_rmse", 0.25, 0.01)
    assert (abs(pooled.error_mm - whole.error_mm) < tolerance_mm).all()
    for labels, cause in {"labels/a.csv": "must be a folder", "tracks": "No tracks in"}.items():
        status, _, error = command("evaluate", tmp_path / "tracks", tmp_path / labels)
        assert status != 0 and cause in error


def test_the_commands_give_the_independent_scorers_figures(real_data, tmp_path, command):
    folder, scorer = real_data / "rtmri" / "artspeech", real_data.parent / "score" / "artspeech.py"
    if not scorer.exists():
        pytest.skip("no independent scorer beside the data")
    for picture in folder.glob("*.png"):
        command("track", picture, "--pixel-mm", 0.459, "-o", tmp_path / f"{picture.stem}.csv")
    rows = json.loads(command("evaluate", tmp_path, folder, "--json")[1])
    ours = {row["part"]: row["error_mm"] for row in rows if row["metric"] == "airway_distance"}
    printed = subprocess.check_output([sys.executable, scorer, tmp_path, *folder.glob("*.zip")])
    theirs = json.loads(printed.splitlines()[-1])
    assert ours.pop("mean") == pytest.approx(theirs["headline"], abs=0.02)
    parts = ("tongue", "lips", "velum", "wall")
    assert ours == pytest.approx({part: theirs["error"][part] for part in parts}, abs=0.04)
