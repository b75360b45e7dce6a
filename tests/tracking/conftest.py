import numpy as np
import pytest

import uvula
from uvula.data.tracks import layout_of, shapes_of
from uvula.shape.curves import nearest
from uvula.simulate.speech import simulate_speech


@pytest.fixture(scope="session")
def speech():
    return simulate_speech(48, seed=1)


@pytest.fixture(scope="session")
def frames(speech):
    return speech.recording.take(range(speech.recording.n_frames))


@pytest.fixture(scope="session")
def tracks(speech):
    return uvula.track(speech.recording)


@pytest.fixture(scope="session")
def distance():
    """The mean distance in pixels from shapes to the contours of some tracks."""

    def measure(shapes, tracks, contours=("lower", "upper")):
        slices = layout_of(tracks).slices
        return np.mean(
            [
                nearest(shape[slices[name]], other[slices[name]])[0].mean()
                for shape, other in zip(shapes, shapes_of(tracks), strict=True)
                for name in contours
            ]
        )

    return measure
