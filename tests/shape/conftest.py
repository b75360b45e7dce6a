import numpy as np
import pytest

from uvula.shape.model import principal_components


@pytest.fixture(params=[2, 3], ids=["2D", "3D"])
def dimensions(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def shapes(dimensions, rng):
    """40 aligned shapes of 12 points that vary in exactly four ways."""
    mean, *factors = rng.normal(size=(5, 12, dimensions))
    return 10 * mean + np.tensordot(rng.normal(size=(40, 4)) * (2, 1, 0.5, 0.2), factors, 1)


@pytest.fixture
def model(shapes):
    return principal_components(shapes)
