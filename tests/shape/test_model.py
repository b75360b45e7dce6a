import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from uvula.shape.model import principal_components
from uvula.shape.quality import compactness, generalisation, specificity


def test_the_model_has_as_many_modes_as_the_shapes_have_freedoms(model):
    assert len(model.sd) == 4
    assert (np.diff(model.sd) < 0).all()


def test_modes_are_orthonormal(model):
    flat = model.modes.reshape(4, -1)
    assert_allclose(flat @ flat.T, np.eye(4), atol=1e-12)


def test_the_model_has_the_covariance_of_its_shapes(model, shapes):
    basis = model.basis.reshape(4, -1)
    assert_allclose(basis.T @ basis, np.cov(shapes.reshape(40, -1).T), atol=1e-10)


def test_training_shapes_are_reproduced(model, shapes):
    assert_allclose(model.generate(model.project(shapes)), shapes)


def test_projection_undoes_generation(model, rng):
    coefficients = rng.normal(size=(3, 5, 4))
    assert_allclose(model.project(model.generate(coefficients)), coefficients)


def test_the_order_of_the_shapes_does_not_matter(model, shapes):
    assert_allclose(principal_components(shapes[::-1]).basis, model.basis, atol=1e-10)


def test_coefficients_are_standard_normal(model, rng):
    coefficients = rng.normal(size=(6, 4))
    assert_allclose(model.log_probability(coefficients), norm.logpdf(coefficients).sum(1))


@pytest.mark.parametrize("share", [0.5, 0.9, 0.99, 1])
def test_the_fewest_modes_that_hold_the_variance_are_kept(model, shapes, share):
    kept = len(principal_components(shapes, variance=share).sd)
    held = np.r_[0, compactness(model)]
    assert held[kept - 1] < share <= held[kept] + 1e-12


def test_identical_shapes_have_no_modes(shapes):
    model = principal_components(np.array([shapes[0]] * 3))
    assert len(model.sd) == 0
    assert_allclose(model.generate(model.project(shapes[1])), shapes[0])


def test_compactness_rises_to_one(model):
    assert (np.diff(compactness(model)) > 0).all()
    assert compactness(model)[-1] == pytest.approx(1)


def test_generalisation_improves_until_every_freedom_has_a_mode(shapes):
    errors = generalisation(shapes, 4)
    assert (np.diff(errors) < 0).all()
    assert errors[-1] < 1e-9


def test_generalisation_leaves_the_shape_out(rng, dimensions):
    assert generalisation(rng.normal(size=(5, 12, dimensions)), 4).min() > 0.5


def test_a_model_of_other_shapes_is_less_specific(model, shapes, rng):
    other = principal_components(model.mean + 2 * rng.normal(size=shapes.shape)).truncate(4)
    assert (specificity(model, shapes, samples=30) < specificity(other, shapes, samples=30)).all()
