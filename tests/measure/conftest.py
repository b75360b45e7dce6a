import numpy as np
import pytest

from uvula.data.layout import VOCAL_TRACT
from uvula.data.recording import Recording
from uvula.data.tracks import make_tracks
from uvula.simulate.speech import simulate_speech


@pytest.fixture(scope="session")
def speech():
    return simulate_speech(60, seed=1)


@pytest.fixture(scope="session")
def tracks_from():
    """Makes tracks from shapes (frames, points, 2)."""

    def make(shapes, *, pixel_mm=1.0, sd_px=0.0, layout=VOCAL_TRACT):
        count = len(shapes)
        tracks = make_tracks(
            shapes,
            layout,
            Recording.from_array(np.zeros((1, 400, 400)), pixel_mm=pixel_mm),
            time_s=np.arange(count) / 50,
            sd_px=np.full(shapes.shape[:2], sd_px),
            quality=np.ones(count),
            flag=np.zeros(count),
            settings={},
        )
        tracks.point_quality[:] = 1  # Wherever the shapes lie.
        return tracks

    return make
