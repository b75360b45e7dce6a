"""The shipped model against simulated truth, and against real curves and real sound."""

import json
import subprocess
import sys

import numpy as np
import pytest

import uvula
from uvula.data.layout import VOCAL_TRACT
from uvula.data.tracks import shapes_of
from uvula.simulate.speech import simulate_speech

GAPS = ["lip_aperture_mm", "tongue_tip_degree_mm", "tongue_body_degree_mm", "velic_opening_mm"]
VCV = "rtmri/unlabelled/sub001_2drt_01_vcv1_r1_video.mp4"


def score(real_data, scorer, *arguments):
    script = real_data.parent / "score" / f"{scorer}.py"
    if not script.is_file():
        pytest.skip("no independent scorers: see docs/data.md")
    command = [sys.executable, script, *arguments]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def gaps_of(frames, pixel_mm=2.94):
    tracks = uvula.track(uvula.Recording.from_array(frames, pixel_mm=pixel_mm))
    return uvula.tract_variables(tracks)[GAPS].to_numpy()


def test_gaps_read_true(speech, tracks):
    ours, true = (uvula.tract_variables(t)[GAPS] for t in (tracks, speech.tracks))
    assert (ours - true).mean().abs().max() < 0.6
    assert np.mean(ours.to_numpy()[true < 0.05] <= 0.5) > 0.95
    assert ours.to_numpy()[true > 2].min() > 0.5


def test_sharper_images_give_truer_contours(distance):
    errors_mm = []
    for size_px, pixel_mm in ((60, 3.4), (144, 1.4)):
        speech = simulate_speech(12, seed=2, size_px=size_px, pixel_mm=pixel_mm, fps=6)
        errors_mm.append(
            pixel_mm * distance(shapes_of(uvula.track(speech.recording)), speech.tracks)
        )
    assert errors_mm[1] < min(0.35, 0.8 * errors_mm[0])


def test_a_lone_closure_among_many_open_frames_is_kept(speech, frames):
    true = uvula.tract_variables(speech.tracks).lip_aperture_mm
    numbers = np.resize(np.flatnonzero(true > 4), 4000)
    numbers[[700, 3100]] = true.argmin()
    assert np.flatnonzero(gaps_of(frames[numbers])[:, 0] <= 0.5).tolist() == [700, 3100]


@pytest.mark.parametrize(("folder", "side"), [("artspeech", "480"), ("artspeech-coarse", "75")])
def test_contours_lie_on_the_curves_of_another_scanner(real_data, tmp_path, folder, side):
    for picture in (real_data / "rtmri" / folder).glob("*.png"):
        uvula.write_tracks(
            uvula.track(uvula.read_recording(picture)), tmp_path / f"{picture.stem}.csv"
        )
    curves = (real_data / "rtmri" / "artspeech").glob("*.zip")
    result = score(real_data, "artspeech", tmp_path, *curves, "--side", side)
    assert result["headline"] < 0.9
    assert max(abs(result["bias"][part]) for part in ("tongue", "lips", "velum", "wall")) < 0.7
    assert result["error"]["mandible"] < 1.1


def test_real_stops_close(real_data, tmp_path):
    tracks = uvula.track(uvula.read_recording(real_data / VCV, corpus="usc-75"))
    uvula.write_table(uvula.tract_variables(tracks), tmp_path / "frames.csv")
    counts = score(real_data, "stops", tmp_path / "frames.csv")
    assert min(counts["closed"], counts["open"], counts["velum_shut"]) >= 16


def test_a_real_frame_reads_the_same_wherever_its_file_is_cut(real_data):
    frames = uvula.read_recording(real_data / VCV).take(range(1200))
    whole = gaps_of(frames, 2.38)
    in_clips = np.concatenate([gaps_of(clip, 2.38) for clip in np.split(frames, 12)])
    for misses in (gaps_of(frames[100:], 2.38) - whole[100:], in_clips - whole):
        assert np.sqrt((misses**2).mean(0)).max() < 0.15
        assert np.mean(np.abs(misses) <= 1) >= 0.999


def test_a_real_head_with_dark_muscle_is_tracked(real_data):
    for picture in (real_data / "rtmri" / "other-scanners" / "t2").glob("*.png"):
        tracks = uvula.track(uvula.read_recording(picture))
        lips, wall = (
            tracks.x_px[0, VOCAL_TRACT.indices(p)].mean() for p in ("upper_lip", "pharynx")
        )
        assert 0.05 < lips / tracks.width_px < 0.3
        assert 0.7 < wall / tracks.width_px < 0.95
