"""The compiled layers against plain NumPy."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import uvula
from uvula.io.own.model import shipped_model
from uvula.tracking import sampling
from uvula.tracking.dot_products import multiply


def check_a_layer():
    rng = np.random.default_rng(0)
    inputs = rng.choice(np.array([0, 1, 90, 127], np.uint8), (40, 16))
    taps = rng.integers(0, 40, (24, 3), np.int32)
    matrix = rng.choice(np.array([-127, -3, 0, 50, 127], np.int8), (48, 64))
    weights = np.ascontiguousarray(matrix.reshape(12, 4, 64).swapaxes(1, 2))
    scales, biases = np.full(64, 2.0**-9, np.float32), rng.integers(-9, 9, (8, 64)).astype("f4")
    exact = inputs[taps].reshape(24, -1) @ matrix.astype(float) * scales + np.tile(biases, (3, 1))
    for kind, expected in ((np.float32, exact), (np.uint8, np.floor(exact + 0.5).clip(0, 127))):
        outputs = np.empty((24, 64), kind)
        multiply(inputs, taps, weights, scales, biases, outputs)
        assert np.array_equal(outputs, expected)


def test_a_layer_is_exact():
    check_a_layer()


def test_a_layer_is_exact_without_vector_instructions(tmp_path):
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    code = f"import runpy; runpy.run_path({__file__!r})['check_a_layer']()"
    assert subprocess.run([sys.executable, "-c", code], env=os.environ | plain).returncode == 0


def test_samples_are_bilinear_and_the_edge_goes_on():
    rng = np.random.default_rng(0)
    image = rng.integers(0, 2**16, (9, 13), np.uint16)
    x, y = rng.uniform(-4, 16, (2, 200)).astype(np.float32)
    expected = map_coordinates(image.astype(float), [y, x], order=1, mode="nearest")
    values = np.empty(200, np.float32)
    sampling._interpolate(image, x, y, np.empty((3, 200), np.uint32), values)
    assert values == pytest.approx(expected, abs=150)


def test_a_model_whose_layers_do_not_fit_is_refused(speech):
    model = shipped_model("tracker")
    first, *others = model.tracer.trunk
    tracer = replace(model.tracer, trunk=(replace(first, taps=first.taps + 1), *others))
    with pytest.raises(uvula.UvulaError, match="damaged"):
        uvula.track(speech.recording, model=replace(model, tracer=tracer))
