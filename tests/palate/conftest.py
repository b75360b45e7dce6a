import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

import uvula
from uvula.io.own.model import shipped_model
from uvula.shape.procrustes import Similarity
from uvula.simulate.palate import simulate_palate


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def model():
    return shipped_model("palate")


@pytest.fixture(scope="session")
def palate():
    return simulate_palate(1)


@pytest.fixture(scope="session")
def volume(palate):
    return palate.volume()


@pytest.fixture(scope="session")
def clicked(palate):
    """The landmarks, a millimetre off along each axis."""
    noise = np.random.default_rng(0)
    positions = palate.landmarks.positions
    return uvula.Landmarks({name: noise.normal(place, 1) for name, place in positions.items()})


@pytest.fixture(scope="session")
def error_mm(palate):
    """A fit's mean distance from the true surface."""
    return lambda fit: np.abs(palate.distance(fit.mesh.vertices)).mean()


@pytest.fixture(scope="session")
def elsewhere():
    return Similarity(Rotation.from_rotvec([2.0, -0.7, 1.1]).as_matrix(), 1.0, np.r_[40, -90, 7.0])


@pytest.fixture(scope="session")
def mapped():
    """Landmarks, each put through a function."""
    return lambda marks, move: uvula.Landmarks({k: move(p) for k, p in marks.positions.items()})
