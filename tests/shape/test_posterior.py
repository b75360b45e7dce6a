import numpy as np
from numpy.testing import assert_allclose

from uvula.shape.posterior import Observations, condition, join, observe_points, posterior_sd


def posterior(model, observed):
    """The mean shape, and the SD of each of its coordinates."""
    design = observed.of(model.basis).T
    coefficients, cholesky = condition(design, observed.residuals(model.mean), observed.sd)
    sd = posterior_sd(cholesky, model.basis.reshape(len(model.sd), -1).T)
    return model.generate(coefficients), sd.reshape(model.mean.shape)


def test_observed_points_stay_put(model, shapes):
    mean, sd = posterior(model, observe_points(np.array([3]), shapes[0, [3]], 1e-5))
    assert_allclose(mean[3], shapes[0, 3], atol=1e-4)
    assert sd[3].max() < 1e-4 and sd.max() > 0.1


def test_a_few_points_give_away_the_rest(model, shapes):
    mean, _ = posterior(model, observe_points(np.arange(4), shapes[0, :4], 1e-5))
    assert_allclose(mean, shapes[0], atol=1e-4)


def test_vague_observations_change_nothing(model, shapes):
    mean, sd = posterior(model, observe_points(np.arange(4), shapes[0, :4], 1e7))
    assert_allclose(mean, model.mean, atol=1e-8)
    assert_allclose(sd, np.linalg.norm(model.basis, axis=0))


def test_observing_a_point_four_times_halves_its_sd(model, shapes):
    vague, sure = (observe_points(np.array([1]), shapes[0, [1]], sd) for sd in (1.0, 0.5))
    assert_allclose(posterior(model, join(vague, vague, vague, vague)), posterior(model, sure))


def test_the_posterior_is_the_conditional_gaussian(model, dimensions, rng):
    direction = np.ones(dimensions) / np.sqrt(dimensions)
    row = np.zeros_like(model.mean)
    row[[2, 5]] = np.outer((0.3, 0.7), direction)
    row, value, noise = row.ravel(), rng.normal(), 0.4
    observed = Observations(*map(np.array, ([[2, 5]], [[0.3, 0.7]], [direction], [value], [noise])))

    basis = model.basis.reshape(len(model.sd), -1)
    prior = basis.T @ basis
    gain = prior @ row / (row @ prior @ row + noise**2)
    mean, sd = posterior(model, observed)
    assert_allclose((mean - model.mean).ravel(), gain * (value - row @ model.mean.ravel()))
    assert_allclose(sd.ravel() ** 2, np.diag(prior - np.outer(gain, row @ prior)), atol=1e-10)
