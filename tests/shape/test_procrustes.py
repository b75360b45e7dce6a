import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import special_ortho_group

from uvula.shape.procrustes import Similarity, align, generalised_procrustes

any_seed_and_dimension = given(st.integers(0, 10_000), st.sampled_from([2, 3]))


def random_pose(rng, dimensions):
    rotation = special_ortho_group.rvs(dimensions, random_state=rng)
    return Similarity(rotation, rng.uniform(0.2, 5), rng.normal(0, 50, dimensions))


def shape_and_pose(seed, dimensions):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(8, dimensions)), random_pose(rng, dimensions)


@any_seed_and_dimension
def test_alignment_recovers_any_pose(seed, dimensions):
    shape, pose = shape_and_pose(seed, dimensions)
    assert_allclose(align(shape, pose(shape))(shape), pose(shape), atol=1e-9)


@any_seed_and_dimension
def test_a_pose_and_its_inverse_cancel(seed, dimensions):
    shape, pose = shape_and_pose(seed, dimensions)
    assert_allclose(pose.inverse()(pose(shape)), shape, atol=1e-9)


@any_seed_and_dimension
def test_alignment_never_reflects(seed, dimensions):
    shape, pose = shape_and_pose(seed, dimensions)
    found = align(shape, pose(shape)[:, ::-1])
    assert np.linalg.det(found.rotation) == pytest.approx(1)
    assert found.scale > 0


@any_seed_and_dimension
def test_alignment_without_scale_keeps_distances(seed, dimensions):
    shape, pose = shape_and_pose(seed, dimensions)
    assert_allclose(pdist(align(shape, pose(shape), scale=False)(shape)), pdist(shape))


def test_posed_copies_of_one_shape_coincide(shapes, dimensions, rng):
    copies = np.array([random_pose(rng, dimensions)(shapes[0]) for _ in range(6)])
    assert generalised_procrustes(copies).std(0).max() < 1e-8


@pytest.mark.parametrize("scale", [True, False])
def test_aligned_shapes_already_fit_their_mean(shapes, dimensions, rng, scale):
    posed = np.array([random_pose(rng, dimensions)(shape) for shape in shapes])
    aligned = generalised_procrustes(posed, scale=scale)
    for shape in aligned:
        assert_allclose(align(shape, aligned.mean(0), scale=False)(shape), shape, atol=1e-5)


def test_generalised_alignment_without_scale_keeps_sizes(shapes):
    for aligned, shape in zip(generalised_procrustes(shapes, scale=False), shapes, strict=True):
        assert_allclose(pdist(aligned), pdist(shape))
