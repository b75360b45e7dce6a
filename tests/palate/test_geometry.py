from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

import uvula
from uvula.palate.anatomy import LANDMARKS, MIRROR, swap_sides
from uvula.palate.closest import closest
from uvula.palate.surface import folded_faces, section, unfold
from uvula.palate.voxels import otsu, surface_points

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(1, 40))
def test_the_closest_place_is_that_of_trying_every_triangle(seed, count):
    random = np.random.default_rng(seed)
    triangles, points = random.normal(0, 10, (count, 3, 3)), random.normal(0, 15, (10, 3))
    mesh = uvula.Mesh(triangles.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
    nearest = closest(mesh, points)
    for point, place in zip(points, nearest.interpolate(mesh.vertices), strict=True):
        each = trimesh.triangles.closest_point(triangles, np.tile(point, (count, 1)))
        assert np.allclose(place, each[np.linalg.norm(each - point, axis=1).argmin()], atol=1e-6)


def test_the_closest_place_is_found_among_thousands_of_triangles_in_one_spot():
    sphere = trimesh.creation.icosphere(4)
    far_corners = [[1e6, 0, 0], [1e6, 1, 0], [1e6, 0, 1]]
    faces = np.vstack([sphere.faces, len(sphere.vertices) + np.arange(3)])
    mesh = uvula.Mesh(np.vstack([sphere.vertices, far_corners]), faces)
    assert np.allclose(closest(mesh, 3 * sphere.vertices[::50]).distance, 2)


@given(seeds)
def test_a_plane_cuts_a_sphere_in_a_circle(seed):
    sphere, normal = trimesh.creation.icosphere(3), np.random.default_rng(seed).normal(size=3)
    normal /= np.linalg.norm(normal)
    cuts = section(uvula.Mesh(np.array(sphere.vertices), sphere.faces), 0.6 * normal, normal)
    length = np.linalg.norm(cuts[:, 0] - cuts[:, 1], axis=1).sum()
    assert length == pytest.approx(2 * np.pi * 0.8, rel=0.01)


def test_surface_points_lie_between_voxels_and_face_the_tissue():
    ramp = np.clip(np.arange(10) - 3.8, 0, 1) * np.ones((6, 6, 1))
    points, normals = surface_points(uvula.Volume(ramp, np.diag([1, 1, -2.0, 1])), 0.6)
    assert np.allclose(points[:, 2], -9)
    assert np.allclose(normals, [0, 0, -1])
    assert 2 < otsu(np.array([0, 1, 2, 9, 10, 11.0])) < 9


def test_a_fold_is_found_and_ironed_out(model):
    vertices = model.shape.mean.copy()
    vertices[model.landmarks["SlopeEndedCenter"], 1] += 2.5
    creased = uvula.Mesh(vertices, model.faces)
    assert folded_faces(creased, model.mean).any()
    assert not folded_faces(unfold(creased, model.mean), model.mean).any()


def test_the_measures_of_a_half_cylinder():
    radius, length = 15, 30
    angle, y = np.meshgrid(np.linspace(np.pi, 0, 61), np.linspace(0, length, 31))
    flat = np.where(y == length, 0, 1)  # The front row comes down to the gum line.
    points = np.c_[
        radius * np.cos(angle).ravel(), y.ravel(), (flat * radius * np.sin(angle)).ravel()
    ]
    grid = np.arange(y.size).reshape(y.shape)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    mesh = uvula.Mesh(points, np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))
    places = grid[-1, 30], *grid[15, [30, 0, 60]], *grid[0, [30, 0, 60]]
    marks = uvula.Landmarks({}, dict(zip(LANDMARKS, places, strict=True)))
    found = uvula.palate_measures(mesh, template_landmarks=marks)
    known = {"height_mm": radius, "width_mm": 2 * radius, "length_mm": length, "doming": np.pi / 4}
    known |= {"volume_mm3": np.pi * radius**2 / 2 * (length - 0.5), "midline_50_mm": radius}
    assert {name: found[name] for name in known} == pytest.approx(known, rel=0.02)
    assert found["asymmetry_mm"] < 0.02


def test_measures_ignore_pose_and_mirroring(model, elsewhere):
    (mesh,) = uvula.sample_palates(seed=3)
    mirrored = replace(mesh, vertices=elsewhere(mesh.vertices * MIRROR))
    marks = uvula.Landmarks({}, swap_sides(model.landmarks))
    found = uvula.palate_measures(mirrored, template_landmarks=marks)
    assert found == pytest.approx(uvula.palate_measures(mesh), abs=1e-4, nan_ok=True)


def test_alignment_undoes_a_move_but_not_a_change_of_size(model, elsewhere):
    def distance(scale):
        reference = replace(model.mean, vertices=elsewhere(scale * model.shape.mean))
        return uvula.compare_palates(model.mean, reference, align=True).summary()["mean_mm"]

    assert distance(1) < 1e-3
    assert distance(1.15) > 0.2
    with pytest.raises(uvula.UvulaError, match="--align"):
        uvula.compare_palates(model.mean, replace(model.mean, vertices=model.shape.mean + 30))
