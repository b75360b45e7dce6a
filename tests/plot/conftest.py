import pytest

from uvula.simulate.speech import simulate_speech


@pytest.fixture(scope="session")
def speech():
    return simulate_speech(48, seed=2)
