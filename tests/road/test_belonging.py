"""Nothing of one recording, or one person, is laid over another."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.api.inputs import check_labels
from uvula.data.fingerprint import fingerprint_of, is_same_recording
from uvula.io.labels.read import read_example


def test_a_fingerprint_survives_converting_and_nothing_else(speech, stranger, film, tmp_path):
    frames = speech.recording.take(range(speech.recording.n_frames))
    own = fingerprint_of(speech.recording)

    def matches(pixels):
        return is_same_recording(own, fingerprint_of(uvula.Recording.from_array(pixels)))

    lossy = uvula.read_recording(film(tmp_path / "s.mp4", speech, crf=18))
    assert is_same_recording(own, fingerprint_of(lossy))
    assert matches(frames * 16.0 + 100)
    others = frames[::-1], np.roll(frames, 5, 0), frames[:-1], frames[:, :, ::-1], frames[:, 1:]
    assert not any(map(matches, others))
    assert not is_same_recording(own, fingerprint_of(stranger.recording))


def stamped(speech):
    return replace(speech.labels([3, 11]), fingerprint=speech.tracks.fingerprint)


@pytest.mark.parametrize("verb", ["track", "run", "adapt"])
@pytest.mark.parametrize(
    ("labels_of", "message"),
    [(stamped, "drawn on another recording"), (lambda s: s.labels([3, 11]), "do not lie on")],
    ids=["fingerprint", "image"],
)
def test_corrections_of_a_replaced_video_are_refused(
    video, speech, stranger, film, command, tmp_path, verb, labels_of, message
):
    labels = video.with_suffix(".labels.csv")
    uvula.write_labels(labels_of(speech), labels)
    film(video, stranger)
    source, output = {
        "track": (video, "t.nc"),
        "run": (video.parent, "r"),
        "adapt": (labels, "m.h5"),
    }[verb]
    status, _, error = command(verb, source, "-o", tmp_path / output, "--pixel-mm=2.94")
    assert status == 1 and message in error and "s.labels.csv" in error
    assert not (tmp_path / output).is_file()


def test_old_tracks_refuse_a_new_videos_corrections(video, track, stranger, tmp_path):
    track(video, tmp_path / "t.nc")
    uvula.write_labels(stamped(stranger), video.with_suffix(".labels.csv"))
    with pytest.raises(uvula.UvulaError, match="drawn on another recording"):
        uvula.read_tracks(tmp_path / "t.nc")


def test_a_user_can_vouch_for_labels_as_the_message_says(video, stranger, track, tmp_path):
    path = video.with_suffix(".labels.csv")
    uvula.write_labels(stamped(stranger), path)
    table = pd.read_csv(path)
    table.loc[0, "fingerprint"] = "Any "
    table.to_csv(path, index=False)
    assert "on 2 frames" in track(video, tmp_path / "t.nc", "--no-adapt")
    path.write_text(path.read_text().replace("Any ", "68x68"))
    with pytest.raises(uvula.UvulaError, match="column fingerprint is damaged"):
        uvula.read_labels(path)


def test_real_labels_fit_their_own_speaker_only(real_data):
    clips = sorted((real_data / "rtmri/contours").glob("*/*_033.avi"))[:4]
    for clip in clips:
        labels = uvula.read_labels(clip.with_suffix(".mat")).only([20])
        check_labels(labels, uvula.read_recording(clip))
        for other in set(clips) - {clip}:
            with pytest.raises(uvula.UvulaError, match="do not lie on the tract"):
                check_labels(labels, uvula.read_recording(other))


@pytest.mark.parametrize("pattern", ["artspeech/*.zip", "masks/F2_40*.mat"])
def test_other_programs_real_labels_fit_their_own_images(real_data, pattern):
    paths = sorted((real_data / "rtmri").glob(pattern))
    assert paths
    for path in paths:
        check_labels(*read_example(path))


def test_another_speakers_tracks_are_no_reference_and_no_overlay(
    video, stranger, film, track, command, tmp_path
):
    own, other = tmp_path / "own.nc", tmp_path / "other.nc"
    track(video, own)
    track(film(tmp_path / "s.mp4", stranger), other)
    status, _, error = command("measure", own, "-o", tmp_path / "t.csv", "--reference", other)
    assert status == 1 and "do not match" in error
    with pytest.raises(uvula.UvulaError, match="do not match"):
        uvula.pool_speaker([uvula.read_tracks(own), uvula.read_tracks(other)])
    without = uvula.read_tracks(other)
    del without.attrs["fingerprint"]
    uvula.write_tracks(without, tmp_path / "old.nc")
    for tracks in (other, tmp_path / "old.nc"):
        for output in ("o.mp4", "o.png"):
            status, _, error = command("render", video, tracks, "-o", tmp_path / output)
            assert status == 1 and "made from another recording" in error


def test_palates_that_do_not_match_are_never_pooled(video, stranger, film, command, tmp_path):
    shutil.copy(video, video.with_name("t.mp4"))
    film(video.with_name("u.mp4"), stranger)

    def run(speakers):
        options = "--pixel-mm=2.94", "--workers=1", "--speakers", speakers
        printed = command("run", video.parent, "-o", tmp_path / "r", *options)[1]
        return printed, pd.read_csv(tmp_path / "r/frames.csv").query("recording == 'u'")

    (_, alone), (printed, pooled) = run("each"), run("one")
    pd.testing.assert_frame_equal(pooled.drop(columns="speaker"), alone.drop(columns="speaker"))
    assert "Not pooled    u:" in printed
    assert pd.read_csv(tmp_path / "r/recordings.csv").palate_group.tolist() == [1, 1, 2]


def test_our_own_overlay_is_not_a_recording(video, track, command, tmp_path):
    track(video, tmp_path / "t.nc")
    options = "-o", tmp_path / "r", "--pixel-mm=2.94", "--workers=1", "--speakers=one"
    assert command("run", video.parent, *options)[0] == 0
    before = (tmp_path / "r/frames.csv").read_bytes()
    for scale in (1, 5):
        overlay = video.with_name(f"s_overlay{scale}.mp4")
        assert command("render", video, tmp_path / "t.nc", "-o", overlay, "--scale", scale)[0] == 0
        status, _, error = command("track", overlay, "-o", tmp_path / "o.nc")
        assert status == 1 and "has contours drawn on it" in error
    status, _, error = command("run", video.parent, *options)
    assert status == 0 and error.count("Left out: ") == 2
    assert (tmp_path / "r/frames.csv").read_bytes() == before
