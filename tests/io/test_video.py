import av
import numpy as np
import pytest

import uvula


def everything(recording):
    return (np.concatenate(part) for part in zip(*recording.blocks(), strict=True))


B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:keyint=8:scenecut=0"}
OPEN_GOP = {"x264-params": "bframes=3:b-adapt=0:keyint=8:scenecut=0:open-gop=1"}


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [
        ("b.mp4", "libx264", "yuv420p", B_FRAMES),
        ("b.mkv", "libx264", "yuv420p", B_FRAMES),
        ("b.avi", "libx264", "yuv420p", B_FRAMES),
        ("open.mp4", "libx264", "yuv420p", OPEN_GOP),
        ("open.mkv", "libx264", "yuv420p", OPEN_GOP),
        ("b4.avi", "mpeg4", "yuv420p", {"bf": "2"}),
        ("b.mpg", "mpeg2video", "yuv420p", {"bf": "2"}),
        ("jpeg.mov", "mjpeg", "yuvj420p", {}),
        ("raw.avi", "rawvideo", "bgr24", {}),
    ],
)
def test_seeking_and_reading_give_ffmpegs_grey(
    tmp_path, frames, save_video, name, codec, pixels, options
):
    path = save_video(tmp_path / name, frames, codec, pixels, **options)
    with av.open(str(path)) as file:
        expected = np.array([frame.to_ndarray(format="gray") for frame in file.decode(video=0)])
    recording = uvula.read_recording(path)
    found, time_s = everything(recording)
    assert np.abs(found.astype(int) - expected).max() <= 1
    assert np.allclose(np.diff(time_s), 0.04)
    for k in range(len(frames)):
        assert (recording.take([k]) == found[k]).all(), k
    assert (recording.take([29, 2, 2, 17]) == found[[29, 2, 2, 17]]).all()


def test_ten_bits_keep_their_depth(tmp_path, frames, save_video):
    path = save_video(tmp_path / "deep.mkv", frames, "ffv1", "gray10le")
    found, _ = everything(uvula.read_recording(path))
    assert np.abs(found / 257 - frames).max() < 1


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "muxer"),
    [
        ("cut.avi", "rawvideo", "bgr24", {}),
        ("cut.mov", "mjpeg", "yuvj420p", {"movflags": "faststart"}),
    ],
)
def test_a_cut_file_gives_its_frames_and_both_counts(
    tmp_path, frames, save_video, name, codec, pixels, muxer
):
    path = save_video(tmp_path / name, frames, codec, pixels, muxer=muxer)
    whole, _ = everything(uvula.read_recording(path))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.warns(uvula.UvulaWarning, match=r"claims 30 frames and holds (1\d|20)"):
        recording = uvula.read_recording(path)
    assert (next(everything(recording)) == whole[: recording.n_frames]).all()


def test_a_header_that_counts_too_few_loses_nothing(tmp_path, frames, save_video):
    path = save_video(tmp_path / "few.avi", frames, "rawvideo", "bgr24")
    data = bytearray(path.read_bytes())
    data[data.index(b"strh") + 40] = 10
    path.write_bytes(data)
    with pytest.warns(uvula.UvulaWarning, match="claims 10 frames and holds 30"):
        assert (uvula.read_recording(path).take([29]) == frames[29]).all()


def test_a_damaged_frame_is_black_and_the_rest_keep_their_numbers(tmp_path, frames, save_video):
    path = save_video(tmp_path / "hole.avi", frames, "png", "gray")
    pieces = path.read_bytes().split(b"IHDR")
    pieces[6] = bytes(8) + pieces[6][8:]
    path.write_bytes(b"IHDR".join(pieces))
    with pytest.warns(uvula.UvulaWarning, match="30 frames, of which 29 decode"):
        found, _ = everything(uvula.read_recording(path))
    assert not found[5].any()
    assert (found[6:] == frames[6:]).all()


@pytest.mark.parametrize("name", ["uneven.mp4", "uneven.mkv"])
def test_dropped_frames_keep_true_timestamps(tmp_path, frames, save_video, name):
    stamps = [0, 1, 2, 5, 6, 10]
    path = save_video(tmp_path / name, frames[:6], "libx264", "yuv420p", stamps=stamps)
    _, time_s = everything(uvula.read_recording(path))
    assert np.allclose(time_s, np.array(stamps) / 25)
    _, time_s = everything(uvula.read_recording(path, fps=10))
    assert np.allclose(time_s, np.arange(6) / 10)


@pytest.mark.parametrize(("first_frame", "sound_at"), [(0, 0.2), (5, 0.0)])
@pytest.mark.parametrize("fps", [None, 25])
def test_sound_keeps_its_offset(tmp_path, frames, save_video, first_frame, sound_at, fps):
    stamps = range(first_frame, first_frame + 30)
    path = save_video(tmp_path / "s.mkv", frames, "ffv1", "gray", stamps=stamps, sound_at=sound_at)
    audio, recording = uvula.read_audio(path), uvula.read_recording(path, fps=fps)
    assert audio.start_s + audio.samples.argmax() / audio.rate_hz == pytest.approx(sound_at + 0.5)
    _, time_s = everything(recording)
    assert recording.audio_start_s - time_s[0] == pytest.approx(sound_at - first_frame / 25)


def test_wav_is_mixed_to_mono_and_silence_is_none(tmp_path, frames, save_video):
    from scipy.io import wavfile

    wavfile.write(tmp_path / "s.wav", 16000, np.full((500, 2), [16384, 0], np.int16))
    audio = uvula.read_audio(tmp_path / "s.wav")
    assert (audio.rate_hz, audio.samples.tolist()) == (16000, [0.25] * 500)
    assert uvula.read_audio(save_video(tmp_path / "v.avi", frames, "rawvideo", "bgr24")) is None


def test_a_playlist_under_a_videos_name_is_not_followed(tmp_path, frames, save_video):
    save_video(tmp_path / "other.avi", frames, "rawvideo", "bgr24")
    (tmp_path / "list.avi").write_text("ffconcat version 1.0\nfile other.avi\n")
    with pytest.raises(uvula.UvulaError, match="cannot be read as a video"):
        uvula.read_recording(tmp_path / "list.avi")


def test_a_real_palette_holds_after_a_seek(real_data):
    folder = real_data / "rtmri" / "unlabelled"
    video, array = (uvula.read_recording(folder / f"utt_001.{kind}") for kind in ("avi", "mat"))
    assert (video.take([100]) == array.take([100])).all()
