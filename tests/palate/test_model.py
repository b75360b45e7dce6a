from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

import uvula
from uvula.palate.anatomy import MIRROR
from uvula.palate.curves import PlaneTrace, StartedTrace, fit_curve, learn_curves, start_pose
from uvula.palate.midline import palate_ends
from uvula.palate.templates import opposite_vertices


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
    curves = uvula.palate_model_quality(trained, meshes)
    assert curves["compactness"][1] > 0.99
    assert curves["generalisation_mm"][1] < 0.05 < curves["generalisation_mm"][0]


def test_meshes_that_end_at_different_rows_train_and_measure_alike(model, palate):
    long = uvula.Mesh(model.long_prior.mean, model.faces_for(len(model.long_prior.mean)))
    same = pytest.approx(uvula.palate_measures(model.mean), abs=1e-3, nan_ok=True)
    assert uvula.palate_measures(long) == same
    trained = uvula.train_palate_model([long, *uvula.sample_palates(3)])
    assert trained.shape.mean.shape == model.shape.mean.shape
    fit = uvula.fit_palate(palate.volume(), model=trained)
    assert len(fit.mesh.vertices) == len(model.prior.mean)


def test_a_curve_is_learned_from_traces_that_each_show_a_part(model):
    before, traces = model.midline, []
    bump = np.outer(1.5 * np.exp(-(((before.mean[:, 0] - 10) / 4) ** 2)), [0, 1])
    for last in range(45, 75, 2):
        points = (before.mean + bump)[:last]
        pose = start_pose(before, points, points[0], np.array([0, 1]), 0)
        traces.append(StartedTrace(PlaneTrace.of(points, 0.04), pose, palate_ends(model)))
    learned = learn_curves(before, traces[1:], prior_people=6)
    assert (
        fit_curve(learned, *traces[0]).log_evidence > fit_curve(before, *traces[0]).log_evidence + 5
    )


def test_training_needs_different_people_on_one_template(model, palate):
    for meshes, message in (
        ([model.mean] * 2, "three or more"),
        ([model.mean] * 3, "one shape"),
        ([model.mean, model.mean, palate.mesh], "mesh 3 has other faces"),
    ):
        with pytest.raises(uvula.UvulaError, match=message):
            uvula.train_palate_model(meshes)
