import io
import shutil
import wave

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.data.tracks import Flag, shapes_of


def opened(connect, path, **options):
    client = connect(path, **options)
    assert "error" not in client.finished()
    return client


def correct(client, frame, shape, seen="", index=0):
    is_drawn = isinstance(shape, np.ndarray)
    edit = [None if np.isnan(v) else v for v in shape.ravel().tolist()] if is_drawn else None
    unusable = not is_drawn and shape == "unusable"
    return client(f"{index}/correct", frame=frame, edit=edit, unusable=unusable, seen=seen)["tag"]


def test_an_untracked_video_is_tracked_on_opening(connect, video):
    expected = shapes_of(uvula.read_tracks(video.with_suffix(".nc")))
    video.with_suffix(".nc").unlink()
    client = opened(connect, video)
    size = client("0/metadata")["chunkFrames"]
    shown = client("0/chunk", number=1)["shapes"].reshape(size, -1, 2)
    np.testing.assert_allclose(shown, expected[size : 2 * size], atol=1e-3)
    assert uvula.read_tracks(video.with_suffix(".nc")).sizes["frame"] == 90


@pytest.mark.parametrize("name", ["tracks.nc", "tracks.csv", "tracks.mat"])
def test_corrections_win_in_tracks_that_the_studio_never_opened(connect, command, video, name):
    earlier, later = (video.parents[1] / when / name for when in ("earlier", "later"))
    table, exported = video.with_name("table.csv"), video.with_name("exported.csv")
    assert command("track", video, "-o", earlier, "--pixel-mm", 2.94)[0] == 0
    client = opened(connect, video)
    shape = shapes_of(uvula.read_tracks(earlier))[7] + 0.5
    correct(client, 7, shape)
    correct(client, 8, "unusable")
    assert command("track", video, "-o", later, "--pixel-mm", 2.94)[0] == 0
    for tracks in (earlier, later, video.with_suffix(".nc")):
        assert command("export", tracks, "-o", exported)[0] == 0
        np.testing.assert_allclose(shapes_of(uvula.read_tracks(exported))[7], shape, atol=1e-3)
        assert command("measure", tracks, "-o", table)[0] == 0
        rows = pd.read_csv(table)
        assert rows.flag[[7, 8]].tolist() == ["corrected", "unusable"]
        assert rows.lip_aperture_mm.isna().tolist() == [frame == 8 for frame in range(90)]


def test_there_is_no_table_of_phones_without_a_textgrid(connect, video):
    video.with_suffix(".TextGrid").unlink()
    assert "no TextGrid" in opened(connect, video).post("0/export", kind="phones").text


def test_undoing_a_correction_after_retracking_takes_it_out_of_the_tracks(connect, video, speech):
    client = opened(connect, video)
    tag = correct(client, 7, shapes_of(speech.tracks)[7])
    client("0/restore")
    client.finished()
    correct(client, 7, None, seen=tag)
    assert uvula.read_tracks(video.with_suffix(".nc")).flag[7] <= Flag.DOUBTFUL


def test_a_correction_can_be_taken_back_in_a_later_sitting(connect, video, speech):
    tracks = video.with_suffix(".nc")
    predicted = shapes_of(uvula.read_tracks(tracks))[40]
    first = opened(connect, video)
    correct(first, 40, predicted + 3)
    second = opened(connect, video)
    correct(second, 40, None, seen=second("0/corrections")["tags"][0])
    restored = uvula.read_tracks(tracks)
    assert restored.flag[40] <= Flag.DOUBTFUL
    np.testing.assert_array_equal(shapes_of(restored)[40], predicted)
    assert not uvula.read_labels(video.with_suffix(".labels.csv")).frames


def test_two_studios_keep_each_others_work(connect, video, speech):
    truth = shapes_of(speech.tracks)
    one, other = opened(connect, video), opened(connect, video)
    correct(one, 1, truth[1])
    correct(other, 2, truth[2])
    stale = other.post("0/correct", frame=1, edit=None, unusable=True, seen="")
    assert stale.status_code == 409
    correct(one, 1, truth[1])  # A repeat, as after a lost reply, is no conflict.
    assert list(uvula.read_labels(video.with_suffix(".labels.csv")).frames) == [1, 2]


def test_a_damaged_label_file_is_reported_and_left_alone(connect, video):
    client = opened(connect, video)
    labels = video.with_suffix(".labels.csv")
    labels.write_text("frame,contour,x_px,y_px\n1,lower,two,3\n")
    reply = client.post("0/correct", frame=3, edit=None, unusable=True, seen="")
    assert reply.status_code == 400 and "s1.labels.csv" in reply.text
    assert "two" in labels.read_text()


def test_the_tracks_of_another_recording_are_refused_and_kept(connect, video):
    other, tracks = video.with_name("s2.npy"), video.with_suffix(".nc")
    np.save(other, uvula.read_recording(video).take(range(90))[::-1])
    before = tracks.read_bytes()
    assert "made from s1.mp4" in connect(other, tracks=tracks).finished()["error"]
    assert tracks.read_bytes() == before


def test_adapting_lowers_the_error_and_keeps_corrections_and_calibration(connect, video, speech):
    client, tracks = opened(connect, video), video.with_suffix(".nc")
    truth, frames = shapes_of(speech.tracks), [5, 25, 45, 65, 85]

    def error():
        return np.abs(np.delete(shapes_of(uvula.read_tracks(tracks)) - truth, frames, 0)).mean()

    at_first = error()
    for frame in frames:
        correct(client, frame, truth[frame])
    client("0/adapt")
    scores = client.finished()["result"]["leftOut"]
    assert 0 < scores["afterPx"] < scores["beforePx"] and error() < at_first
    retracked = uvula.read_tracks(tracks)
    assert retracked.pixel_mm == 2.94
    np.testing.assert_allclose(shapes_of(retracked)[frames], truth[frames], atol=1e-3)
    assert uvula.read_model(video.with_suffix(".adapted.h5"))

    client("0/restore")
    client.finished()
    assert error() == pytest.approx(at_first, abs=1e-3)


def test_the_queue_ranks_open_frames_within_the_chosen_phones(connect, video, speech):
    client = opened(connect, video)

    def queue(**fields):
        client("review", **{"only": 0, "informative": False, "phones": ""} | fields)
        return client.finished("review/state")["result"]["items"]

    worst = queue()
    assert worst[0]["frame"] == uvula.read_tracks(video.with_suffix(".nc")).quality.values.argmin()
    assert [item["quality"] for item in worst] == sorted(item["quality"] for item in worst)
    correct(client, worst[0]["frame"], "unusable")
    assert worst[0]["frame"] not in [item["frame"] for item in queue()]
    spans = [i for i in speech.textgrid.tier("phones").intervals if i.label in ("p", "k")]
    for informative in (False, True):
        times = [i["frame"] / 23.18 for i in queue(phones="p, k", informative=informative)]
        assert times and all(any(a - 0.01 <= t <= b + 0.01 for a, b, _ in spans) for t in times)


def test_the_queue_offers_black_frames_and_never_a_moment_dealt_with(connect, video):
    tracks = uvula.read_tracks(video.with_suffix(".nc"))
    tracks.flag[:], tracks.quality[:] = Flag.OK, 0.9
    tracks.flag[[20, 21, 60]], tracks.quality[[20, 21, 60]] = Flag.BAD_FRAME, 0
    tracks.flag[38:43], tracks.quality[38:43] = Flag.DOUBTFUL, [0.4, 0.3, 0.2, 0.3, 0.4]
    uvula.write_tracks(tracks, video.with_suffix(".nc"))
    client = opened(connect, video)

    def queue():
        client("review", only=0, informative=False, phones="")
        found = client.finished("review/state")["result"]
        return [item["frame"] for item in found["items"]], found["flagged"]

    frames, flagged = queue()
    assert (frames[:4], flagged) == ([20, 21, 60, 40], 4)
    for frame in frames[:4]:
        correct(client, frame, "unusable")
    frames, flagged = queue()
    assert not flagged and np.abs(np.subtract.outer(frames, [20, 40, 60])).min() > 4


def test_a_correction_that_an_export_holds_cannot_be_reverted_by_guessing(connect, video, speech):
    tracks = video.with_suffix(".nc")
    uvula.write_labels(speech.labels([7]), video.with_suffix(".labels.csv"))
    uvula.write_tracks(
        uvula.with_corrections(uvula.read_tracks(tracks), speech.labels([7])), tracks
    )
    client = opened(connect, video)
    reply = client.post("0/correct", frame=7, edit=None, seen=client("0/corrections")["tags"][0])
    assert reply.status_code == 400 and "Retrack first" in reply.text


def test_tracks_that_the_studio_corrected_never_forget_it(connect, video, tmp_path):
    correct(opened(connect, video), 8, "unusable")
    copy = shutil.copy(video.with_suffix(".nc"), tmp_path / "copy.nc")
    assert uvula.read_tracks(copy).flag[8] == Flag.UNUSABLE
    shutil.rmtree(video.parent)
    with pytest.raises(uvula.UvulaError, match=r"Put s1\.labels\.csv beside the tracks"):
        uvula.read_tracks(copy)


def test_sound_and_tiers_share_the_frames_clock(connect, video, speech):
    client = opened(connect, video, audio_offset=0.5)
    metadata = client("0/metadata")
    first = speech.textgrid.tiers[0].intervals[1]
    assert metadata["soundStart"] == pytest.approx(0.5)
    assert metadata["tiers"][0]["intervals"][1][0] == pytest.approx(first.start_s + 0.5)
    whole = client.http.get("/token/api/0/sound.wav").content
    with wave.open(io.BytesIO(whole)) as sound:
        assert sound.getnframes() / sound.getframerate() == pytest.approx(90 / 23.18, abs=0.2)
    part = client.http.get("/token/api/0/sound.wav", headers={"range": "bytes=100-199"})
    assert part.status_code == 206 and part.content == whole[100:200]


def test_a_corpus_is_reviewed_corrected_and_brought_up_to_date(connect, command, video, speech):
    shutil.copy(video, video.with_name("s2.mp4"))
    shutil.copy(video.with_suffix(".TextGrid"), video.with_name("s2.TextGrid"))
    results = video.parents[1] / "results"
    uvula.run_corpus(video.parent, results, pixel_mm=2.94, speakers="one", workers=1)
    client = opened(connect, results)
    client("review", only=None, informative=False, phones="a")
    items = client.finished("review/state")["result"]["items"]
    assert {(item["recording"], item["phone"]) for item in items} == {(0, "a"), (1, "a")}

    for frame in (10, 50):
        correct(client, frame, shapes_of(speech.tracks)[frame])
    client.finished("1/status")
    client("1/adapt")  # From the corrections of the speaker's other recording.
    assert client.finished("1/status")["result"]["frames"] == 2
    client("rerun")
    assert client.finished("rerun/state")["result"] == {"outOfDate": False, "new": [], "known": []}
    table = pd.read_csv(results / "frames.csv").query("flag == 'corrected'")
    assert table[["recording", "frame"]].values.tolist() == [["s1", 10], ["s1", 50]]

    # A correction reaches the next `uvula run`, and so does taking one back.
    client.finished()
    correct(client, 20, "unusable")
    correct(client, 10, None, seen=client("0/corrections")["tags"][0])
    options = ["--pixel-mm", 2.94, "--speakers", "one", "--workers", 1]
    assert command("run", video.parent, "-o", results, *options)[0] == 0
    table = pd.read_csv(results / "frames.csv").query("flag in ('corrected', 'unusable')")
    assert table[["frame", "flag"]].values.tolist() == [[20, "unusable"], [50, "corrected"]]
    tracked = shapes_of(uvula.read_tracks(results / "tracks" / "s1.nc"))
    np.testing.assert_allclose(tracked[50], shapes_of(speech.tracks)[50], atol=1e-3)
