"""What a run writes, and what it does with bad input."""

import shutil

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.cli import run as run_command
from uvula.data.tracks import layout_of, shapes_of


def test_a_lone_recording_measures_as_it_does_by_itself(finished):
    finished.run(speakers="each", steps=3, audio_offset_s=-0.02)
    tracks = uvula.track(uvula.read_recording(finished.corpus / "A/01.mp4", pixel_mm=2.94))
    frames = uvula.tract_variables(tracks)
    textgrid = uvula.read_textgrid(finished.corpus / "A/01.TextGrid")
    tokens = uvula.measure_intervals(frames, textgrid, tier="phones", steps=3, audio_offset_s=-0.02)
    for name, expected in {"frames": frames, "tokens": tokens}.items():
        table = finished.table(name).query("recording == 'A/01'")
        assert list(table) == ["recording", "speaker", *expected]
        millimetres = expected.filter(regex="_mm$")
        np.testing.assert_allclose(table[list(millimetres)], millimetres, atol=0.01)


def test_a_speakers_recordings_share_one_palate(clean):
    def palate(name):
        tracks = uvula.read_tracks(clean.results / "tracks" / f"{name}.nc")
        points = shapes_of(tracks)[0, layout_of(tracks).indices("hard_palate")]
        return np.linalg.norm(points[:, None] - points, axis=2)

    np.testing.assert_allclose(palate("A/01"), palate("A/02"), atol=1e-3)
    assert np.abs(palate("A/01") - palate("B/01")).max() > 0.1


def test_a_repositioned_head_is_found_and_changes_no_measure(clean):
    recordings = clean.table("recordings").groupby("speaker")
    assert recordings.repositioned.sum().to_dict() == {"A": 1, "B": 0}
    assert recordings.head_shift_mm.max()["A"] == pytest.approx(3 * 2.94, abs=1)
    frames = clean.table("frames").set_index("recording")
    positions = frames[["lip_aperture_mm", "lip_protrusion_mm", "larynx_height_mm"]]
    assert np.abs(positions.loc["A/01"].values - positions.loc["A/02"].values).mean() < 0.7


def test_every_speakers_lips_close_for_p(clean):
    lips = clean.table("tokens").pivot_table("lip_aperture_mm", "speaker", "label")
    assert (lips["p"] + 3 < lips["a"]).all()


def test_labels_adapt_their_speakers_model_and_replace_their_frames(clean):
    assert clean.table("recordings").adapted.tolist() == [0, 0, 1]
    corrected = clean.table("frames").query("flag == 'corrected'")
    assert corrected[["recording", "frame"]].values.tolist() == [["B/01", 2], ["B/01", 9]]


def test_a_manifests_own_columns_reach_every_table(finished, clean):
    manifest = finished.corpus / "list.csv"
    manifest.write_text(
        "video,speaker,rate,word\nB/01.mp4,B,slow,x\nA/02.mp4,A,007,y\nA/01.mp4,A,NA,z\n"
    )
    work = finished.work(source=manifest, speakers=None)
    assert work["tracked"] == 0
    for name in ("frames", "tokens", "recordings"):
        table = finished.table(name)
        assert dict(zip(table.recording, table.rate, strict=True)) == {
            "B/01": "slow",
            "A/02": "007",
            "A/01": "NA",
        }
    tokens = finished.table("tokens").sort_values("recording", kind="stable", ignore_index=True)
    assert set(tokens.word_manifest) == {"x", "y", "z"}
    pd.testing.assert_frame_equal(
        tokens.drop(columns=["rate", "word_manifest"]), clean.table("tokens")
    )


def test_the_check_lists_every_problem_before_any_work(fresh, command):
    (fresh.corpus / "A/02.mp4").write_bytes(b"not a video")
    (fresh.corpus / "B/01.TextGrid").write_text("not a TextGrid")
    manifest = fresh.corpus / "list.csv"
    manifest.write_text(
        "video,speaker,model\nA/01.mp4,A,list.csv\nA/02.mp4,A,\nA/03.mp4,A,\nB/01.mp4,B,\n"
    )
    status, _, error = command("run", manifest, "-o", fresh.results, "--workers=1")
    assert status == 1
    for part in ("5 problems", "03.mp4 does not", "a uvula model", "--pixel-mm", "02.mp4"):
        assert part in error
    assert "01.TextGrid" in error
    assert [path.name for path in fresh.results.iterdir()] == [".uvula"]


def test_check_only_says_what_was_paired(fresh, command):
    (fresh.corpus / "A/02.TextGrid").unlink()
    status, output, _ = command(*fresh.arguments("--check", "--workers=1"))
    assert status == 0
    for part in ("Checked 3 recordings", "A, B", "tier phones; none for A/02", "frames in B/01"):
        assert part in output
    assert not (fresh.results / "tracks").exists()


def test_one_pixel_size_for_frames_of_two_sizes_is_questioned(fresh, film, frames):
    film(fresh.corpus / "A/02.mp4", frames["A"].repeat(2, 1).repeat(2, 2))
    with pytest.warns(uvula.UvulaWarning, match=r"A/01 \(68×68\), A/02 \(136×136\) differ"):
        fresh.run(check_only=True)


def test_bad_files_fail_alone(finished, clean, film, command):
    (finished.corpus / "A/damaged.mp4").write_bytes(b"not a video")
    film(finished.corpus / "A/black.mp4", np.zeros((4, 68, 68), np.uint8))
    (finished.corpus / "B/01.TextGrid").write_text("not a TextGrid")
    status, output, error = command(*finished.arguments("--workers=1"))
    assert status == 1
    assert "Measured 3 recordings" in output
    for part in ("A/damaged failed", "A/black failed: Found no vocal", "tokens of B/01 failed"):
        assert part in error
    assert finished.contents()["frames.csv"] == clean.contents()["frames.csv"]
    assert set(finished.table("tokens").recording) == {"A/01", "A/02"}
    assert finished.table("recordings").error.count() == 3


def test_labels_that_miss_the_tract_fail_only_their_recording(finished, speech):
    shutil.copy(finished.corpus / "B/01.mp4", finished.corpus / "B/02.mp4")
    astray = {
        name: uvula.Contour(60 - contour.points, contour.articulators)
        for name, contour in speech["B"].labels([4]).frames[4].items()
    }
    uvula.write_labels(uvula.Labels({4: astray}), finished.corpus / "B/02.csv")
    results = finished.run()
    assert [entry.name for entry in results.failures] == ["B/02"]
    assert "do not lie on the tract" in results.failures[0].error
    assert results.recordings[2].adapted_model


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--workers=0"], "--workers must be 1 or more"),
        (["--workers=2", "--scheduler=tcp://127.0.0.1:8786"], "Leave it out with --scheduler"),
        (["--scheduler", ""], "has no host and port"),
        (["--steps=0"], "--steps must be"),
        (["--workers=1", "--tier=syllables"], "1 'words', 2 'phones'"),
        (["--workers=1", "--smooth-s=5"], "--smooth-s must be"),
    ],
)
def test_a_wrong_option_is_named_and_spoils_nothing(finished, clean, command, options, message):
    status, _, error = command(*finished.arguments(*options))
    assert status == 1
    assert message in error
    assert finished.table("frames").equals(clean.table("frames"))


def test_the_output_may_not_be_somebody_elses_folder(finished, tmp_path):
    with pytest.raises(uvula.UvulaError, match="holds other files"):
        uvula.run_corpus(finished.corpus, finished.corpus / "A", pixel_mm=2.94, workers=1)
    other = shutil.copytree(finished.corpus / "B", tmp_path / "other")
    with pytest.raises(uvula.UvulaError, match="holds the results of"):
        finished.run(other)


def test_progress_shows_rate_and_time_left(fresh, command, monkeypatch):
    monkeypatch.setattr(run_command, "LOG_EVERY_S", 0)
    _, _, error = command(*fresh.arguments("--check", "--workers=1"))
    assert "Checking recordings: 1 of 3, " in error
    assert " a second, 0:00:00 left" in error


def test_the_snake_runs_a_corpus_too(fresh):
    results = fresh.run(fresh.corpus / "B", method="snake", snake=uvula.SnakeSettings(edge=0.7))
    assert not results.failures
    assert "edge = 0.7" in (fresh.results / "report.html").read_text("utf-8")


def test_real_sessions_are_told_apart(real_data, tmp_path):
    """F1's sentences 1 and 358 come from different sessions, and 358 and 359 from one."""
    clips = real_data / "rtmri" / "contours" / "train"
    rows = [f"{clips / f'F1_{number}.avi'},F1," for number in ("001", "358", "359")]
    (tmp_path / "list.csv").write_text("\n".join(["video,speaker,labels", *rows]))
    results = uvula.run_corpus(tmp_path / "list.csv", tmp_path / "r", corpus="usc-timit", workers=1)
    other, *same = (entry.summary["head_shift_mm"] for entry in results.recordings)
    assert other > 3 > 2 > max(same)
