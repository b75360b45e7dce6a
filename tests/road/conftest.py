import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

import uvula
from uvula.data.fingerprint import fingerprint_of
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.speech import simulate_speech

N_FRAMES = 24


def _film(path, speech, crf=0):
    frames = speech.recording.take(range(N_FRAMES))
    write_video(zip(frames, np.arange(N_FRAMES) / 23.18, strict=True), path, fps=23.18, crf=crf)
    return path


@pytest.fixture(scope="session")
def film():
    return _film


@pytest.fixture(scope="session")
def speech():
    return simulate_speech(N_FRAMES, seed=1)


@pytest.fixture(scope="session")
def stranger():
    """Another simulated person, a fifth smaller, who lies elsewhere in the scanner."""
    other, scale, shift = simulate_speech(N_FRAMES, seed=2), 0.8, np.array([4.0, 11.0])
    move = np.column_stack([scale * np.eye(2), shift])
    frames = other.recording.take(range(N_FRAMES))
    moved = np.array([cv2.warpAffine(frame, move, frame.shape[::-1]) for frame in frames])
    recording = uvula.Recording.from_array(moved)
    tracks = other.tracks.assign(
        x_px=other.tracks.x_px * scale + shift[0], y_px=other.tracks.y_px * scale + shift[1]
    ).assign_attrs(fingerprint=fingerprint_of(recording))
    return replace(other, recording=recording, tracks=tracks)


@pytest.fixture(scope="session")
def _videos(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    _film(folder / "s.mp4", speech)
    uvula.write_textgrid(speech.textgrid, folder / "s.TextGrid")
    return folder


@pytest.fixture
def video(_videos, tmp_path):
    """`project/Jane Doe/s.mp4`, with its TextGrid."""
    return shutil.copytree(_videos, tmp_path / "project" / "Jane Doe") / "s.mp4"


@pytest.fixture
def track(command):
    """Runs `uvula track`, which must succeed, and returns what it printed."""

    def run(video, output, *options):
        status, printed, error = command("track", video, "-o", output, "--pixel-mm=2.94", *options)
        assert status == 0, error
        return printed

    return run
