from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage

from uvula.data.layout import Layout
from uvula.errors import UvulaError
from uvula.shape.model import principal_components
from uvula.shape.posterior import condition
from uvula.tracking.snake.appearance import fit_appearance, profiles_at
from uvula.tracking.snake.flow import carry, lucas_kanade
from uvula.tracking.snake.prior import SpeakerPrior, speaker_prior
from uvula.tracking.snake.profiles import normals_of, sample_normals
from uvula.tracking.snake.search import best_candidates
from uvula.tracking.snake.settings import SnakeSettings
from uvula.tracking.snake.spline import mean_spacing, respace, stretches_of

ARC = stretches_of(Layout.from_counts({"arc": {"front": 8, "back": 12}}))


def arc(angles):
    return 20 + 10 * np.column_stack([np.cos(angles), np.sin(angles)])


def texture(seed):
    noise = np.random.default_rng(seed).normal(size=(40, 40))
    return 5 * ndimage.gaussian_filter(noise, 2).astype(np.float32)


@given(st.integers(0, 10_000), st.floats(0, 5))
def test_dynamic_programming_finds_what_brute_force_finds(seed, continuity):
    rng = np.random.default_rng(seed)
    stretches = stretches_of(Layout.from_counts({"a": {"a": 2, "b": 2}, "c": {"c": 2}}))
    shape, costs = rng.normal(size=(6, 2)), rng.random((4, 6), np.float32)
    offsets = np.linspace(-1, 1, 4)
    normals, spacing = normals_of(shape, stretches), mean_spacing(shape, stretches)

    def energy(choices):
        links = np.linalg.norm(np.diff(shape + offsets[choices, None] * normals, axis=-2), axis=-1)
        within_contours = ((links - spacing[:-1]) ** 2)[..., [0, 1, 2, 4]]
        return costs[choices, np.arange(6)].sum(-1) + continuity * within_contours.sum(-1)

    chosen = best_candidates(costs, shape, normals, offsets, spacing, continuity)
    least = energy(np.array(list(product(range(4), repeat=6)))).min()
    assert energy(chosen) == pytest.approx(least, abs=1e-4)


def test_respacing_is_even_between_anchors_and_stays_on_the_curve():
    uneven = arc(np.linspace(0.5, 1.7, 20) ** 2)
    even = respace(uneven, ARC)
    assert_allclose(even[[0, 8, 19]], uneven[[0, 8, 19]])
    assert_allclose(np.linalg.norm(even - 20, axis=1), 10, atol=0.03)
    links = np.linalg.norm(np.diff(even, axis=0), axis=1)
    assert_allclose(links, mean_spacing(even, ARC)[:-1], rtol=0.03)


def test_sampling_is_bilinear_and_stops_at_the_border():
    image, shape = texture(0), arc(np.linspace(0, 3, 20))
    normals, offsets = normals_of(shape, ARC), np.array([-3.3, 0, 50])
    x, y = (shape + offsets[:, None, None] * normals).transpose(2, 0, 1)
    expected = ndimage.map_coordinates(image, (y, x), order=1, mode="nearest")
    assert_allclose(sample_normals(image, shape, normals, offsets), expected, atol=1e-3)


@pytest.mark.parametrize(("n_images", "floor"), [(60, 0), (3, 0.3), (1, 0)])
def test_the_distance_is_mahalanobis_even_from_a_singular_covariance(n_images, floor):
    settings, shape = SnakeSettings(profile_samples=2, sample_step=2), arc(np.linspace(0, 3, 20))
    normals = normals_of(shape, ARC)
    profiles = np.array([profiles_at(texture(s), shape, normals, settings) for s in range(61)])
    appearance = fit_appearance(profiles[:n_images], floor)
    distances = appearance.distances(texture(60), shape, normals, settings)
    assert np.isfinite(distances).all()
    if n_images == 60:
        seen, new = profiles[:60, :, 7], profiles[60, :, 7] - profiles[:60, :, 7].mean(0)
        expected = new @ np.linalg.solve(np.cov(seen.T), new)
        assert distances[settings.search_samples, 7] == pytest.approx(expected, rel=0.01)


def test_flow_carries_points_with_the_image():
    image, shape = texture(1), arc(np.linspace(0, 6, 20))
    flow = lucas_kanade(image, ndimage.shift(image, (-0.4, 0.6), mode="nearest"), 5)
    assert_allclose(np.median(carry(shape, *flow, 2.0) - shape, axis=0), (0.6, -0.4), atol=0.1)
    assert_allclose(carry(shape, *flow, 0.0), shape)


def test_the_round_trip_misses_between_unrelated_images():
    shifted = lucas_kanade(texture(1), np.roll(texture(1), 1, axis=0), 5)
    unrelated = lucas_kanade(texture(1), texture(2), 5)
    assert np.median(unrelated.round_trip) > 20 * np.median(shifted.round_trip)


def test_projection_ignores_what_the_model_cannot_do():
    start = arc(np.linspace(0, 3, 20))
    outwards = (start - 20) / 10
    model = principal_components(start + np.array([-1, 0, 1])[:, None, None] * outwards)
    prior = speaker_prior(model, model.truncate(0), start, SnakeSettings(head_sd=0))
    zigzag = np.resize([0.5, -0.5], (20, 1))
    z = prior.project(start + (2 + zigzag) * outwards, outwards, np.full(20, 1e-3))
    assert_allclose(prior.generate(z), start + 2 * outwards, atol=1e-4)


def test_projection_is_the_posterior_mean():
    rng = np.random.default_rng(0)
    centre, found, normals = rng.normal(size=(3, 20, 2))
    basis, sd = rng.normal(size=(20, 2, 9)), rng.uniform(0.2, 2, 20)
    design = np.einsum("pdk,pd->pk", basis, normals)
    mean, _ = condition(design, np.vecdot(found - centre, normals), sd)
    assert_allclose(SpeakerPrior(centre, basis).project(found, normals, sd), mean, atol=1e-5)


@pytest.mark.parametrize("bad", [{"sample_step": 0}, {"edge": np.nan}, {"search_samples": 10**6}])
def test_an_impossible_setting_is_named(bad):
    with pytest.raises(UvulaError, match=next(iter(bad)).replace("_", "-")):
        SnakeSettings(**bad)
