import numpy as np
from numpy.testing import assert_allclose

from uvula.shape.posterior import Observations, observe_points, posterior


def covariance(model):
    basis = model.basis.reshape(len(model.sd), -1)
    return basis.T @ basis


def test_observed_points_stay_put(model, shapes, rng):
    known = posterior(model, observe_points(np.array([3]), shapes[0, [3]], 1e-5))
    samples = known.generate(rng.normal(size=(20, len(known.sd))))
    assert np.abs(samples[:, 3] - shapes[0, 3]).max() < 1e-3
    assert samples.std(0).max() > 0.1


def test_a_few_points_give_away_the_rest(model, shapes):
    known = posterior(model, observe_points(np.arange(4), shapes[0, :4], 1e-5))
    assert_allclose(known.mean, shapes[0], atol=1e-4)


def test_vague_observations_change_nothing(model, shapes):
    known = posterior(model, observe_points(np.arange(4), shapes[0, :4], 1e7))
    assert_allclose(known.mean, model.mean, atol=1e-8)
    assert_allclose(known.sd, model.sd)


def test_observing_in_two_steps_is_observing_at_once(model, shapes):
    first, second, both = (
        observe_points(np.array(points), shapes[0, points], 0.5) for points in ([1], [7], [1, 7])
    )
    stepwise, at_once = posterior(posterior(model, first), second), posterior(model, both)
    assert_allclose(stepwise.mean, at_once.mean)
    assert_allclose(covariance(stepwise), covariance(at_once), atol=1e-10)


def test_the_posterior_is_the_conditional_gaussian(model, dimensions, rng):
    direction = np.ones(dimensions) / np.sqrt(dimensions)
    row = np.zeros_like(model.mean)
    row[[2, 5]] = np.outer((0.3, 0.7), direction)
    row, value, sd = row.ravel(), rng.normal(), 0.4
    observed = Observations(*map(np.array, ([[2, 5]], [[0.3, 0.7]], [direction], [value], [sd])))

    prior = covariance(model)
    gain = prior @ row / (row @ prior @ row + sd**2)
    known = posterior(model, observed)
    assert_allclose((known.mean - model.mean).ravel(), gain * (value - row @ model.mean.ravel()))
    assert_allclose(covariance(known), prior - np.outer(gain, row @ prior), atol=1e-10)
