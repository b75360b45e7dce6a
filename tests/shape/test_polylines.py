import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from uvula.shape.curves import nearest, resample
from uvula.shape.polylines import ray_crossings, segments_cross
from uvula.shape.poses import plain_poses, rigid_misfits, unit_tangents, weighted_poses


def test_segments_cross_where_their_lines_meet_inside_both(rng):
    for a, b, c, d in rng.normal(size=(200, 4, 2)):
        shares = np.linalg.solve(np.column_stack([b - a, c - d]), c - a)
        assert segments_cross(*map(tuple, (a, b, c, d))) == ((shares > 0) & (shares < 1)).all()


def test_segments_that_touch_do_not_cross():
    assert not segments_cross((0.0, 0.0), (2.0, 0.0), (1.0, 0.0), (1.0, 1.0))


def test_a_ray_enters_and_leaves_a_square_or_misses_it():
    square = np.array([[[2.0, -1], [4, -1], [4, 1], [2, 1], [2, -1]]])
    first, last = ray_crossings(square, np.zeros((2, 2)), np.array([[2.0, 0], [-1, 0]]))[:, 0]
    assert_allclose([first, last], [[1, np.nan], [2, np.nan]])


def test_many_curves_are_resampled_as_each_is_alone(dimensions, rng):
    curves = rng.normal(size=(3, 7, dimensions))
    assert_allclose(resample(curves, 12), [resample(curve, 12) for curve in curves])
    assert_allclose(resample(curves[0, :1], 3), curves[0, [0, 0, 0]])


def test_an_unknown_point_has_no_nearest_place():
    found = nearest(np.array([[np.nan, 0], [1, 2]]), np.array([[0, 0], [3, 0]]))
    assert_allclose(found, [[np.nan, 2], [np.nan, 1]])


def test_a_moved_shape_gives_back_its_pose(rng):
    shape = rng.normal(size=(9, 2)) @ [1, 1j]
    shape -= shape.mean()
    pose = np.exp(1j * rng.normal(size=(4, 1))), rng.normal(size=(4, 1)) * (1 + 2j)
    seen, along = shape * pose[0] + pose[1], unit_tangents([shape])
    assert_allclose(plain_poses(shape, seen), pose)
    assert_allclose(weighted_poses(shape, seen, np.array([1j * along, 0.1 * along])), pose)
    assert rigid_misfits(shape[None], seen) == pytest.approx(0, abs=1e-6)


def test_an_edit_to_a_kernel_reaches_a_cached_caller_in_another_file(tmp_path):
    header = "from uvula.compiled import kernel\n"
    caller = "from callee import number\n@kernel\ndef twice():\n    return 2 * number()\n"
    (tmp_path / "caller.py").write_text(f"{header}{caller}print(twice())\n")
    for number in (1, 10):
        (tmp_path / "callee.py").write_text(
            f"{header}@kernel\ndef number():\n    return {number}\n"
        )
        assert int(subprocess.check_output([sys.executable, tmp_path / "caller.py"])) == 2 * number
