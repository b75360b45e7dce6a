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
    assert len(table) == 8 + 12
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
