from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import center_of_mass, map_coordinates

from uvula.data.layout import AIRWAY, VOCAL_TRACT
from uvula.data.tracks import shapes_of
from uvula.shape.curves import nearest
from uvula.simulate.painter import Painter
from uvula.simulate.scanner import Scanner
from uvula.simulate.speech import simulate_speech


@pytest.fixture(scope="module", params=range(4))
def speech(request):
    return simulate_speech(110, seed=request.param)


def gaps(speech, phones, moving, fixed):
    """The shortest distance between two articulators, in the middle of each such phone."""
    found = []
    for start_s, end_s, label in speech.textgrid.tier("phones").intervals[:-1]:
        if label and label in phones:
            shape = shapes_of(speech.tracks)[round((start_s + end_s) / 2 * speech.recording.fps)]
            a, b = (shape[VOCAL_TRACT.indices(name)] for name in (moving, fixed))
            found.append(min(nearest(a, b)[0].min(), nearest(b, a)[0].min()))
    return np.array(found)


def depth_of_crossing(a, b):
    """How far the ends of crossing segments reach past each other. Chords cut a curve's corners."""

    def reach(curve, other):
        step, offset = np.diff(curve, axis=0)[:, None], other - curve[:-1, None]
        side = (step[..., 0] * offset[..., 1] - step[..., 1] * offset[..., 0]) / np.hypot(*step.T).T
        return np.minimum(abs(side[:, 1:]), abs(side[:, :-1])) * (side[:, 1:] * side[:, :-1] < 0)

    return np.minimum(reach(a, b), reach(b, a).T).max()


@pytest.mark.parametrize(
    ("closed", "open_", "moving", "fixed"),
    [
        ("pm", "a", "lower_lip", "upper_lip"),
        ("tn", "a", "tongue", "hard_palate"),
        ("k", "a", "tongue", "velum"),
        ("ptk", "mn", "velum", "pharynx"),
    ],
)
def test_phones_close_the_tract_where_they_should(speech, closed, open_, moving, fixed):
    assert gaps(speech, closed, moving, fixed).max() < 0.05
    assert gaps(speech, open_, moving, fixed).min() > 1


def test_boundaries_never_cross(speech):
    for shape in shapes_of(speech.tracks):
        for a, b in combinations(AIRWAY.slices.values(), 2):
            assert depth_of_crossing(shape[a], shape[b]) < 0.15


@pytest.mark.parametrize(("size_px", "pixel_mm"), [(68, 2.94), (136, 1.62)])
def test_the_tongue_is_drawn_where_the_truth_says(size_px, pixel_mm):
    speech = simulate_speech(3, size_px=size_px, pixel_mm=pixel_mm)
    tongue = shapes_of(speech.tracks)[:, VOCAL_TRACT.indices("tongue")[12:26]].mean(0)
    image = speech.recording.take([0, 1, 2]).mean(0)
    normals = np.gradient(tongue, axis=0)[:, ::-1] * (1, -1)
    normals *= 1.5 / np.linalg.norm(normals, axis=1, keepdims=True)
    tissue, edge, air = (
        map_coordinates(image, (tongue + side * normals).T[::-1]).mean() for side in (-1, 0, 1)
    )
    assert (edge - air) / (tissue - air) == pytest.approx(0.5, abs=0.1)


@given(st.integers(0, 1000))
def test_a_painted_outline_has_its_true_area_and_centre(seed):
    rng = np.random.default_rng(seed)
    radii, centre = rng.uniform(1, 9, 2), rng.uniform(10, 20, 2)
    painter = Painter(np.zeros((32, 32), np.float32), np.eye(2, 3))
    painter.blob(centre, radii, rng.uniform(0, 3), 1)
    assert painter.pixels.sum() == pytest.approx(3 * radii.prod(), rel=1e-3)  # It has 12 corners.
    assert center_of_mass(painter.pixels)[::-1] == pytest.approx(centre, abs=0.03)


@pytest.mark.parametrize("pixel_mm", [1.0, 3.5])
def test_the_scanner_leaves_an_edge_in_its_place(pixel_mm):
    scanner, centre = Scanner(48, pixel_mm, shading=0, texture=0, noise=0), np.array([20.3, 25.6])
    painter = Painter(np.zeros((scanner.fine_size,) * 2, np.float32), scanner.to_fine(np.eye(2, 3)))
    painter.blob(centre, np.array([3, 3]), 0, 1)
    image = scanner.scan(painter.pixels, painter.pixels, np.eye(2, 3), np.random.default_rng(0))
    assert center_of_mass(image * (image > 15))[::-1] == pytest.approx(centre, abs=0.1)


def test_tiers_and_sound_fill_the_recording(speech):
    duration_s = 110 / speech.recording.fps
    for tier in speech.textgrid.tiers:
        starts, ends, _ = zip(*tier.intervals, strict=True)
        assert (*starts, duration_s) == (0, *ends)
    assert len(speech.audio.samples) == round(duration_s * speech.audio.rate_hz)


def test_vowels_sound_and_stops_do_not(speech):
    rate = speech.audio.rate_hz
    for start_s, end_s, label in speech.textgrid.tier("phones").intervals[:-1]:
        peak = np.abs(speech.audio.samples[round(start_s * rate) : round(end_s * rate)]).max()
        assert peak == 0 if label in "ptk" else 0.05 < peak < 1


def test_the_seed_decides_everything():
    first, again, other = (simulate_speech(2, seed=seed) for seed in (1, 1, 2))
    assert (first.recording.take([1]) == again.recording.take([1])).all()
    assert np.abs(shapes_of(first.tracks) - shapes_of(other.tracks)).mean() > 0.5
