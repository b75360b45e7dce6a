import wave

import av
import numpy as np
import pytest

import uvula
from uvula.data.fingerprint import fingerprint_of
from uvula.io.recordings.video_writer import write_video

FPS, RATE_HZ, FLASH = 25, 20_000, 30


def decoded(path):
    """The frames as RGB, their times, and when the sound is loudest."""
    with av.open(path) as file:
        frames = list(file.decode(video=0))
    with av.open(path) as file:
        sound = list(file.decode(audio=0)) if file.streams.audio else []
    loudest_s = None
    if sound:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in sound])
        loudest_s = sound[0].time + abs(samples).argmax() / sound[0].sample_rate
    pictures = np.array([frame.to_ndarray(format="rgb24") for frame in frames])
    return pictures, np.array([frame.time for frame in frames]), loudest_s


def flash_and_click(click_s):
    frames = np.tile(np.arange(68, dtype=np.uint8), (48, 68, 1))
    frames[FLASH] = 255
    time_s = np.arange(2 * RATE_HZ) / RATE_HZ
    return frames, np.exp(-(((time_s - click_s) / 0.0004) ** 2))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(("start_s", "offset_s"), [(0, 0), (0.3, 0), (-0.2, 0), (0.1, 0.25)])
def test_a_flash_and_a_click_stay_together(speech, tmp_path, suffix, start_s, offset_s):
    frames, click = flash_and_click(FLASH / FPS - start_s - offset_s)
    uvula.render_video(
        uvula.Recording.from_array(frames),
        uvula.calibrate(speech.tracks, fps=FPS).assign_attrs(audio_start_s=start_s),
        tmp_path / f"out{suffix}",
        audio=uvula.Audio(click, RATE_HZ, start_s),
        audio_offset_s=offset_s,
        scale=2,
    )
    pictures, time_s, click_s = decoded(tmp_path / f"out{suffix}")
    assert pictures.shape == (48, 136, 136, 3)
    assert time_s[pictures.mean((1, 2, 3)).argmax()] == pytest.approx(click_s, abs=0.003)


def test_the_command_keeps_a_files_own_sound_and_uneven_times(speech, command, tmp_path):
    time_s = np.arange(48) / FPS + 0.2 * (np.arange(48) > 10)  # Five frames were dropped.
    frames, click = flash_and_click(time_s[FLASH])
    video, tracks, out = (tmp_path / name for name in ("in.mp4", "in.nc", "out.mp4"))
    write_video(zip(frames, time_s, strict=True), video, fps=FPS, audio=uvula.Audio(click, RATE_HZ))
    own = speech.tracks.assign_attrs(fingerprint=fingerprint_of(uvula.read_recording(video)))
    uvula.write_tracks(own.assign_coords(time_s=("frame", time_s)), tracks)
    assert command("render", video, tracks, "-o", out, "--scale", 1)[0] == 0
    _, shown_s, click_s = decoded(out)
    np.testing.assert_allclose(shown_s, time_s, atol=1e-4)
    assert click_s == pytest.approx(time_s[FLASH], abs=0.003)
    assert "is an input" in command("render", video, tracks, "-o", video)[2]


def test_a_sound_file_beside_a_video_is_preferred_to_its_own_sound(tmp_path):
    frames, click = flash_and_click(1)
    timed = zip(frames, np.arange(48) / FPS, strict=True)
    write_video(timed, tmp_path / "s1.mp4", fps=FPS, audio=uvula.Audio(click, 16_000))
    assert uvula.find_audio(tmp_path / "s1.mp4").rate_hz == 16_000
    with wave.open(str(tmp_path / "s1.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    assert uvula.find_audio(tmp_path / "s1.mp4").rate_hz == 8000


def test_contours_lie_on_their_pixels_and_the_phone_shows_in_its_interval(speech, tmp_path):
    tracks = speech.tracks.copy(deep=True)
    tracks.x_px[:], tracks.y_px[:] = 40, np.linspace(20, 60, tracks.sizes["point"])
    dark = uvula.Recording.from_array(np.zeros((48, 68, 68)))
    out = tmp_path / "out.mp4"
    uvula.render_video(dark, tracks, out, textgrid=speech.textgrid, tier="phones", scale=5)
    pictures, time_s, _ = decoded(out)
    across = pictures[0, 120:280, 190:215].astype(float) @ [0.299, 0.587, 0.114]
    assert np.average(np.arange(190, 215), weights=across.sum(0)) == pytest.approx(202, abs=0.5)
    first_phone = speech.textgrid.tier("phones").intervals[1]
    lettered = pictures[:, :50, :50].max((1, 2, 3)) > 128
    assert lettered.argmax() == np.searchsorted(time_s, first_phone.start_s)


def test_tracks_of_another_recording_are_refused(speech, tmp_path):
    with pytest.raises(uvula.UvulaError, match="belong together"):
        uvula.render_video(
            uvula.Recording.from_array(np.zeros((48, 84, 84))), speech.tracks, tmp_path / "x.mp4"
        )
    assert not list(tmp_path.iterdir())
