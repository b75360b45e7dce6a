import numpy as np
from numpy.testing import assert_allclose

from uvula.shape.curves import arc_length, nearest, points_at, resample


def test_resampling_keeps_the_ends_and_spaces_evenly(dimensions, rng):
    curve = rng.random((9, dimensions)).cumsum(0)
    distances, places = nearest(resample(curve, 20), curve)
    assert_allclose(distances, 0, atol=1e-12)
    assert_allclose(places, np.linspace(0, arc_length(curve)[-1], 20), atol=1e-12)


def test_no_place_on_a_curve_is_nearer_than_the_nearest(dimensions, rng):
    curve, points = rng.normal(size=(2, 9, dimensions))
    distances, places = nearest(points, curve)
    assert_allclose(np.linalg.norm(points_at(curve, places) - points, axis=1), distances)
    to_samples = np.linalg.norm(points[:, None] - resample(curve, 500), axis=2)
    assert (distances <= to_samples.min(1) + 1e-12).all()


def test_a_repeated_point_changes_nothing(dimensions, rng):
    curve = rng.normal(size=(6, dimensions))
    assert_allclose(resample(np.repeat(curve, 2, axis=0), 15), resample(curve, 15))
