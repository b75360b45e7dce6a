"""Scoring an adaptation, and the one rule for labels beside a recording."""

import numpy as np
import pytest

import uvula
from uvula.data.tracks import Flag, shapes_of
from uvula.simulate.speech import simulate_speech


def shifted(labels, px):
    """As a labeller who always draws a little lower."""
    return uvula.Labels(
        {
            number: {
                k: uvula.Contour(c.points + np.array([0, px]), c.articulators)
                for k, c in drawn.items()
            }
            for number, drawn in labels.frames.items()
        }
    )


def test_no_frame_is_scored_by_a_model_that_learned_from_it(speech, monkeypatch):
    taught, adapt = [], uvula.adapt

    def watched(labels, recordings, **options):
        taught.append({number for own in labels for number in own.frames})
        return adapt(labels, recordings, **options)

    monkeypatch.setattr(uvula, "adapt", watched)
    parts, every = [speech.labels([3, 4, 8]), speech.labels([15, 20])], {3, 4, 8, 15, 20}
    assert uvula.score_adaptation(parts, [speech.recording] * 2).frames == 5
    assert [every - frames for frames in taught] == [{3, 4}, {8}, {15}, {20}]
    with pytest.raises(uvula.UvulaError, match="needs two labelled frames"):
        uvula.score_adaptation(speech.labels([3]), speech.recording)


def test_the_score_is_that_of_frames_that_were_never_labelled():
    speech = simulate_speech(90, seed=3)
    labels, others = (shifted(speech.labels(range(first, 90, 10)), 0.7) for first in (5, 0))
    score = uvula.score_adaptation(labels, speech.recording)
    assert score.after_px < score.before_px
    adapted = uvula.adapt(labels, speech.recording)
    for shown, model in ((score.before_px, None), (score.after_px, adapted)):
        errors = uvula.evaluate(uvula.track(speech.recording, model=model), others)
        found = errors.query("metric == 'mean_distance'").error_px.mean()
        assert shown == pytest.approx(found, rel=0.35)


def test_labels_beside_a_video_count_only_when_asked_for(video, speech, track, command, tmp_path):
    plain, path = shapes_of(uvula.track(uvula.read_recording(video))), tmp_path / "t.nc"
    uvula.write_labels(speech.labels([2, 9]), video.with_suffix(".csv"))
    run = "run", video.parent, "-o", tmp_path / "r", "--pixel-mm=2.94", "--workers=1"
    for printed in (track(video, path), command(*run)[1]):
        assert "s.csv" in printed and "To use" in printed and "--use-labels" in printed
    for tracks in (path, tmp_path / "r/tracks/s.nc"):
        np.testing.assert_allclose(shapes_of(uvula.read_tracks(tracks)), plain, atol=1e-3)

    for printed in (track(video, path, "--use-labels"), command(*run, "--use-labels")[1]):
        assert "replace the tracker" in printed and "--no-adapt" in printed
    for tracks in (path, tmp_path / "r/tracks/s.nc"):
        assert np.flatnonzero(uvula.read_tracks(tracks).flag == Flag.CORRECTED).tolist() == [2, 9]
        predicted = uvula.read_tracks(tracks, corrected=False)
        assert (predicted.flag < Flag.CORRECTED).all()
        assert np.abs(shapes_of(predicted) - plain).max() > 0.01
