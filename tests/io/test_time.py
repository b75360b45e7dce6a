"""Frames come in their true order, at their true times."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import uvula
from uvula.data.clock import steady_times


def everything(recording):
    return tuple(np.concatenate(part) for part in zip(*recording.blocks(), strict=True))


def clock(second):
    return f"1200{second:09.6f}"


@given(
    st.sampled_from([12.5, 23.18, 30, 55, 83.28, 166.6]),
    st.sampled_from([1e-6, 0.001, 0.0025, 0.01, 0.1, 1]),
    st.floats(0, 1),
)
def test_a_rate_survives_a_coarse_clock(fps, tick_s, start_s):
    true_s = np.arange(600) / fps
    time_s, found = steady_times(np.floor((start_s + true_s) / tick_s) * tick_s)
    assert found == pytest.approx(fps, rel=0.005)
    assert np.abs(time_s - time_s[0] - true_s).max() < 1 / fps


@given(
    st.sampled_from([(23.18, 0.01), (83.28, 0.0025), (83.28, 0.001), (50, 0.01), (55, 1e-6)]),
    st.sets(st.integers(1, 118), min_size=1, max_size=8),
)
def test_dropped_frames_leave_gaps_and_the_rate_alone(pair, dropped):
    fps, tick_s = pair
    true_s = np.delete(np.arange(120), list(dropped)) / fps
    time_s, found = steady_times(np.rint(true_s / tick_s) * tick_s)
    assert found == pytest.approx(fps, rel=0.002)
    assert np.abs(time_s - true_s).max() < 0.2 / fps


@pytest.mark.parametrize(
    "fields",
    [
        lambda k: {"TriggerTime": 20 * k, "ContentTime": clock(30 + 0.003 * (k * 5 % 12))},
        lambda k: {"AcquisitionTime": clock(0.08 * (k // 4)), "TriggerTime": 20 * (k % 4)},
        lambda k: {"TemporalPositionIdentifier": k + 1, "TemporalResolution": 20},
        lambda k: {"AcquisitionTime": clock(0.02 * k), "TriggerTime": 7 * k % 12},
    ],
    ids=["trigger", "trigger in blocks", "temporal position", "acquisition"],
)
def test_dicom_goes_by_the_right_clock(tmp_path, frames, save_dicom, fields):
    for name, k in enumerate(np.random.default_rng(0).permutation(12).tolist()):
        usual = {"AcquisitionTime": clock(0), "InstanceNumber": name}
        save_dicom(tmp_path / f"{name}.dcm", frames[k], **usual | fields(k))
    recording = uvula.read_recording(tmp_path)
    found, time_s = everything(recording)
    assert np.array_equal(found, frames[:12])
    assert (recording.fps, time_s) == (50, pytest.approx(np.arange(12) / 50))


def test_dicom_with_hundredths_of_a_second_keeps_its_rate(tmp_path, frames, save_dicom):
    for k, frame in enumerate(frames):
        save_dicom(tmp_path / f"{k}.dcm", frame, AcquisitionTime=f"1200{k / 83.28:05.2f}")
    assert uvula.read_recording(tmp_path).fps == pytest.approx(83.28, rel=0.01)


def test_heartbeats_do_not_shuffle_frames(tmp_path, frames, save_dicom):
    for k, frame in enumerate(frames):
        save_dicom(tmp_path / f"{k}.dcm", frame, InstanceNumber=k, TriggerTime=20 * k % 207)
    with pytest.warns(uvula.UvulaWarning, match="order of instance number"):
        recording = uvula.read_recording(tmp_path)
    assert recording.fps is None
    assert np.array_equal(everything(recording)[0], frames)


def test_the_time_of_making_is_a_last_resort_and_says_so(tmp_path, frames, save_dicom):
    for k in range(3):
        save_dicom(tmp_path / f"{9 - k}.dcm", frames[k], ContentTime=clock(k / 25))
    with pytest.warns(uvula.UvulaWarning, match="only by ContentTime"):
        assert uvula.read_recording(tmp_path).fps == 25


def test_frames_of_equal_time_go_by_their_temporal_position(tmp_path, frames, save_enhanced):
    order, moment = [2, 0, 3, 1], {"FrameAcquisitionDateTime": "19991231120000"}
    groups = [{"FrameContent": moment | {"TemporalPositionIndex": k + 1}} for k in order]
    recording = uvula.read_recording(save_enhanced(tmp_path / "a.dcm", frames[order], groups))
    assert recording.fps is None
    assert np.array_equal(everything(recording)[0], frames[:4])


@pytest.mark.parametrize(
    "names",
    [
        [f"t_{k * 0.04:g}" for k in range(30)],
        [f"t_{round(k * 0.04, 2)}s" for k in range(30)],
        [f"t_{k * 0.1:.2f}" for k in range(30)],
        [f"take1.{k}" for k in range(2, 14)],
    ],
)
def test_pictures_named_by_time_come_in_order(tmp_path, frames, names):
    for name, frame in zip(names, frames, strict=False):
        Image.fromarray(frame).save(tmp_path / f"{name}.png")
    assert np.array_equal(everything(uvula.read_recording(tmp_path))[0], frames[: len(names)])


def test_a_missing_picture_is_named(tmp_path, frames):
    for k in (1, 2, 3, 5, 6):
        Image.fromarray(frames[k]).save(tmp_path / f"{k}.png")
    with pytest.warns(uvula.UvulaWarning, match=r"lacks a picture after 3\.png"):
        uvula.read_recording(tmp_path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
@pytest.mark.filterwarnings("ignore:.*dropped frames")
def test_gaps_survive_a_corpus(tmp_path, save_video, name):
    stamps = [0, 1, 2, 5, 6, 7, 8, 10]
    path = save_video(
        tmp_path / name, np.zeros((8, 68, 68), "u1"), "mjpeg", "yuvj420p", stamps=stamps
    )
    facts = uvula.describe(path)
    assert (facts["fps"], facts["dropped_frames"], facts["duration_s"]) == (25, 3, 0.44)
    _, time_s = everything(uvula.read_recording(path, corpus="usc-timit"))
    assert np.allclose(time_s, np.array(stamps) / 23.18)


def test_gaps_survive_a_corpus_in_tracks(tracks):
    square = tracks.assign_attrs(width_px=68, height_px=68)
    for stated in (20, 16):  # Release 0.1 stated the average rate.
        found = uvula.calibrate(square.assign_attrs(fps=stated), corpus="usc-timit")
        assert np.allclose(found.time_s, np.array([0, 1, 3, 4, 5]) / 23.18)


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [
        ("raw.avi", "rawvideo", "bgr24", {}),
        ("jpeg.avi", "mjpeg", "yuvj420p", {}),
        ("chained.avi", "mpeg4", "yuv420p", {"g": "6"}),
        ("chained.mp4", "mpeg4", "yuv420p", {"g": "6"}),
        ("b.mp4", "libx264", "yuv420p", {"x264-params": "bframes=2:keyint=6:scenecut=0:crf=5"}),
    ],
)
@pytest.mark.parametrize("share", [0.4, 0.45, 0.5])
@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
def test_a_hole_moves_no_frame(tmp_path, frames, save_video, name, codec, pixels, options, share):
    path = save_video(tmp_path / name, frames, codec, pixels, **options)
    whole, true_s = everything(uvula.read_recording(path))
    data = bytearray(path.read_bytes())
    first = data.index(b"movi" if name.endswith("avi") else b"mdat")
    start, length = first + int(share * (len(data) - first)), (len(data) - first) // 12
    data[start : start + length] = bytes(length)
    path.write_bytes(data)
    recording = uvula.read_recording(path)
    found, time_s = everything(recording)
    assert np.array_equal(time_s, true_s)
    assert np.array_equal(found[-4:], whole[-4:])
    assert not np.array_equal(found, whole)
    for k in range(len(frames)):
        assert np.array_equal(recording.take([k])[0], found[k]), k


@pytest.mark.parametrize(("codec", "pixels"), [("rawvideo", "bgr24"), ("png", "gray")])
@pytest.mark.parametrize("share", [0.0, 0.4, 0.45])
@pytest.mark.parametrize("read", [uvula.read_recording, uvula.read_audio])
def test_a_hole_in_an_avi_without_an_index_is_refused(
    tmp_path, frames, save_video, codec, pixels, share, read
):
    path = save_video(tmp_path / "a.avi", frames, codec, pixels, sound_at=0)
    data = bytearray(path.read_bytes().rpartition(b"idx1")[0])
    first = data.index(b"movi") + 4
    start, length = first + int(share * (len(data) - first)), (len(data) - first) // 8
    data[start : start + length] = bytes(length)
    path.write_bytes(data)
    with pytest.raises(uvula.UvulaError, match="lost its index"):
        read(path)


@pytest.mark.parametrize("into_chunk", [0, 2, 6, 8, 50])
@pytest.mark.parametrize("zeros", [0, 5000])
@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
def test_an_avi_that_is_only_cut_short_keeps_its_times(
    tmp_path, frames, save_video, into_chunk, zeros
):
    stamps = [*range(5), *range(8, 33)]
    path = save_video(tmp_path / "a.avi", frames, "png", "gray", stamps=stamps, sound_at=0)
    data = path.read_bytes()
    last_frame = data.rindex(b"00dc", 0, data.rindex(b"idx1"))
    path.write_bytes(data[: last_frame + into_chunk] + bytes(zeros))
    found, time_s = everything(uvula.read_recording(path))
    assert np.array_equal(found[:29], frames[:29])
    assert np.allclose(time_s[:29], np.array(stamps[:29]) / 25)


def test_a_real_video_with_a_hole_keeps_its_time(tmp_path, real_data):
    source = real_data / "rtmri/contours/train/F1_360.avi"
    data = bytearray(source.read_bytes())
    data[500_000:700_000] = bytes(200_000)
    (tmp_path / "a.avi").write_bytes(data)
    whole, true_s = everything(uvula.read_recording(source))
    recording = uvula.read_recording(tmp_path / "a.avi")
    found, time_s = everything(recording)
    assert np.array_equal(time_s, true_s)
    assert np.array_equal(found[46:], whole[46:])
    assert np.array_equal(recording.take([77]), whole[[77]])
    # This file has two indexes: OpenDML's `ix00`, and then the older `idx1`.
    (tmp_path / "b.avi").write_bytes(data.rpartition(b"idx1")[0])
    found, time_s = everything(uvula.read_recording(tmp_path / "b.avi"))
    assert np.array_equal(time_s, true_s)
    assert np.array_equal(found[46:], whole[46:])
    (tmp_path / "c.avi").write_bytes(data.rpartition(b"ix00")[0])
    with pytest.raises(uvula.UvulaError, match="lost its index"):
        uvula.read_recording(tmp_path / "c.avi")
