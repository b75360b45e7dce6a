from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

import uvula
from uvula.palate.anatomy import MIRROR
from uvula.palate.templates import opposite_vertices
from uvula.palate.train import quality


def test_the_shipped_model_is_symmetric_and_reproduces_nobody(model):
    mean = model.shape.mean
    assert np.allclose(mean[opposite_vertices(model.mean)] * MIRROR, mean, atol=0.01)
    assert len(model.shape.sd) <= model.people / 2
    assert mean[model.landmarks["BackRight"], 0] > 0 < mean[model.landmarks["BackCenter"], 2]


def test_coefficients_come_back_whatever_the_pose_and_size(model, elsewhere):
    given = np.pad([1.5, -1, 0.5], (0, len(model.shape.sd) - 3))
    (mesh,) = uvula.sample_palates(coefficients=given[:3])
    moved = replace(mesh, vertices=elsewhere(1.2 * mesh.vertices))
    found, log_probability = uvula.palate_coefficients(moved)
    assert np.allclose(found, given, atol=0.01)
    assert log_probability == pytest.approx(norm.logpdf(given).sum(), abs=0.02)


def test_training_finds_the_modes_that_made_the_meshes(model, elsewhere):
    meshes = uvula.sample_palates(coefficients=np.random.default_rng(0).normal(size=(8, 2)))
    meshes[0] = replace(meshes[0], vertices=elsewhere(1.3 * meshes[0].vertices))
    trained = uvula.train_palate_model(meshes)
    overlap = np.tensordot(trained.shape.modes[:2], model.shape.modes[:2], ((1, 2), (1, 2)))
    assert np.linalg.svd(overlap, compute_uv=False).min() > 0.99
    curves = quality(trained, np.array([mesh.vertices for mesh in meshes]))
    assert curves["compactness"][1] > 0.99
    assert curves["generalisation_mm"][1] < 0.05 < curves["generalisation_mm"][0]


def test_training_needs_different_people_on_one_template(model, palate):
    for meshes, message in (
        ([model.mean] * 2, "three or more"),
        ([model.mean] * 3, "one shape"),
        ([model.mean, model.mean, palate.mesh], "mesh 3 has other faces"),
    ):
        with pytest.raises(uvula.UvulaError, match=message):
            uvula.train_palate_model(meshes)
