"""Fits to a simulated palate, which no model has learned from."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

import uvula
from uvula.palate.closest import closest
from uvula.palate.surface import folded_faces
from uvula.simulate.palate import simulate_palate
from uvula.simulate.speech import simulate_speech


def side_to_middle(fit, model):
    aside = np.abs(model.shape.mean[:, 0])
    sd_mm = fit.sd_mm[: len(aside)]
    return sd_mm[aside > 8].mean() / sd_mm[aside < 0.1].mean()


@pytest.mark.parametrize(("voxel_mm", "limit_mm"), [((1.2, 1.2, 1.2), 0.15), ((4, 1.1, 1.1), 0.3)])
def test_an_mri_is_fitted_well_within_a_voxel(palate, clicked, error_mm, voxel_mm, limit_mm):
    fit = uvula.fit_palate(palate.volume(voxel_mm=voxel_mm), landmarks=clicked)
    assert error_mm(fit) < limit_mm
    assert np.mean(np.abs(palate.distance(fit.mesh.vertices)) < 1.645 * fit.sd_mm) > 0.75


def test_the_fit_moves_with_the_head_and_ignores_the_grey_scale(volume, clicked, elsewhere, mapped):
    affine = np.eye(4)
    affine[:3] = np.c_[elsewhere.rotation, elsewhere.translation]
    moved = uvula.Volume(volume.voxels * 0.01 + 5, affine @ volume.affine)
    here = uvula.fit_palate(volume, landmarks=clicked)
    there = uvula.fit_palate(moved, landmarks=mapped(clicked, elsewhere))
    assert np.abs(there.mesh.vertices - elsewhere(here.mesh.vertices)).max() < 0.02


@pytest.mark.parametrize("voxel_mm", [(1.2, 1.2, 1.2), (4, 1.1, 1.1)])
def test_an_mri_needs_no_landmarks_in_any_pose(palate, elsewhere, voxel_mm):
    volume, affine = palate.volume(voxel_mm=voxel_mm), np.eye(4)
    affine[:3] = np.c_[elsewhere.rotation, elsewhere.translation]
    fit, back = (
        uvula.fit_palate(uvula.Volume(volume.voxels, affine @ volume.affine)),
        elsewhere.inverse(),
    )
    assert np.abs(palate.distance(back(fit.mesh.vertices))).mean() < 0.3
    for name, place in palate.landmarks.positions.items():
        assert np.linalg.norm(back(fit.landmarks.positions[name]) - place) < 5
    assert fit.size_sd_mm["width_mm"] > 2


@pytest.mark.parametrize("kind", ["volume", "trace", "midline"])
def test_one_landmark_counts_beside_the_data(palate, kind):
    data, moved = getattr(palate, kind)(), palate.landmarks.positions["BackRight"] + [0, 2, 0]
    fits = [
        uvula.fit_palate(data, landmarks=marks)
        for marks in (None, uvula.Landmarks({"BackRight": moved}))
    ]
    before, after = (np.linalg.norm(fit.landmarks.positions["BackRight"] - moved) for fit in fits)
    assert after < min(before, 1.5)


def test_the_mesh_reaches_the_end_of_the_hard_palate_with_a_growing_sd(palate, model):
    fit = uvula.fit_palate(palate.trace(), landmarks=palate.landmarks)
    forwards = fit.mesh.vertices[:, 1]
    assert -13 < forwards.min() < -8
    assert np.median(fit.sd_mm[forwards < -7]) > 3 * np.median(fit.sd_mm[forwards > 0])
    assert model.describes(fit.mesh)
    assert trimesh.Trimesh(fit.mesh.vertices, fit.mesh.faces, process=False).is_winding_consistent


@pytest.mark.parametrize("is_marked", [True, False])
@pytest.mark.parametrize("sweep_mm", [0, 10])
def test_the_mesh_goes_as_far_back_as_a_trace(palate, is_marked, sweep_mm):
    behind = np.linspace(0, 24, 200)
    x = sweep_mm * np.sin(behind)
    rear = np.c_[x, -behind, palate.z(x, -behind) - behind**2 / 90]
    front = palate.trace() if sweep_mm else palate.midline()
    points = np.r_[np.random.default_rng(0).normal(rear, 0.3), front.points]
    fit = uvula.fit_palate(uvula.Points(points), landmarks=palate.landmarks if is_marked else None)
    assert closest(fit.mesh, rear).distance.mean() < 0.3
    assert -29 < fit.mesh.vertices[:, 1].min() < -23


def test_a_midline_stays_in_the_plane_of_its_columns(palate):
    fit = uvula.fit_palate(uvula.Points(palate.midline().points[:, 1:], "xz"))
    top = fit.landmarks.positions["BackCenter"]
    assert top[1:] == pytest.approx([0, palate.height_mm], abs=0.5)


def test_three_landmarks_in_voxels_will_do(palate, volume, error_mm):
    names = "front teeth centre", "BACK_LEFT", "BackRight"
    places = [palate.landmarks.positions[k] for k in ("FrontTeethCenter", "BackLeft", "BackRight")]
    indices = np.c_[places, np.ones(3)] @ np.linalg.inv(volume.affine)[:3].T
    landmarks = uvula.Landmarks(dict(zip(names, indices, strict=True)), in_voxels=True)
    assert error_mm(uvula.fit_palate(volume, landmarks=landmarks)) < 0.2


def test_more_data_gives_less_error_and_less_doubt(palate, clicked, error_mm):
    kinds = None, palate.midline(), palate.trace(), palate.mesh
    fits = [uvula.fit_palate(data, landmarks=clicked) for data in kinds]
    assert np.all(np.diff([error_mm(fit) for fit in fits]) < 0)
    assert np.all(np.diff([np.median(fit.sd_mm) for fit in fits]) < 0)
    assert error_mm(fits[-1]) < 0.04


def test_sure_landmarks_stay_put(palate):
    fit = uvula.fit_palate(landmarks=palate.landmarks, landmark_sd_mm=0.05)
    assert fit.residuals_mm.max() < 0.2
    assert fit.size_sd_mm["width_mm"] < 0.3


def test_a_probe_that_rests_and_leaves_the_palate_does_no_harm(palate, clicked, error_mm):
    points = palate.trace().points.copy()
    points[200:290, 2] -= 9 * np.sin(np.linspace(0, np.pi, 90)) ** 0.5
    resting = np.random.default_rng(0).normal([3, 20, -4], 0.1, (3000, 3))
    assert error_mm(uvula.fit_palate(uvula.Points(np.r_[resting, points]), landmarks=clicked)) < 0.3


def test_sampling_a_probe_faster_does_not_make_the_fit_much_surer(palate, clicked):
    slow = palate.trace()
    fast = uvula.Points(slow.points.repeat(50, axis=0))
    sd = [np.median(uvula.fit_palate(trace, landmarks=clicked).sd_mm) for trace in (slow, fast)]
    assert sd[1] > 0.8 * sd[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_fast_noisy_sweep_is_not_taken_for_a_scan(palate, error_mm, seed):
    points = np.random.default_rng(seed).normal(palate.trace(noise_mm=0).points.repeat(9, 0), 0.3)
    assert error_mm(uvula.fit_palate(uvula.Points(points), facing="+y")) < 0.3


@pytest.mark.parametrize("kind", ["sweep", "scan"])
def test_a_palate_is_found_in_any_pose_without_landmarks(palate, elsewhere, kind):
    sweep = uvula.Points(elsewhere(palate.trace().points))
    scan = replace(palate.mesh, vertices=elsewhere(palate.mesh.vertices))
    fit, back = uvula.fit_palate(sweep if kind == "sweep" else scan), elsewhere.inverse()
    assert np.abs(palate.distance(back(fit.mesh.vertices))).mean() < 0.4
    assert back(fit.landmarks.positions["FrontTeethCenter"])[1] > palate.length_mm - 6
    assert back(fit.landmarks.positions["BackRight"])[0] > 10


@pytest.mark.parametrize("signs", [(1, 1), (-1, 1), (1, -1)])
def test_a_2d_midline_may_face_either_way(palate, model, signs):
    points = palate.midline().points[:, 1:] * signs
    fit = uvula.fit_palate(uvula.Points(points))
    front = fit.landmarks.positions["FrontTeethCenter"]
    assert np.linalg.norm(front - [*points[-1], 0]) < 3
    assert side_to_middle(fit, model) > 4


def test_facing_overrules_the_shape_but_a_clear_conflict_is_told():
    midline = uvula.Points(simulate_palate(2).midline(noise_mm=0.05).points[:, 1:])
    with pytest.warns(uvula.UvulaWarning, match=r"suggests that it faces \+x"):
        assert uvula.fit_palate(midline, facing="-x").directions["front"] == "-x"


def test_tracks_give_a_palate_that_is_unsure_at_the_sides(model):
    tracks = simulate_speech(8).tracks
    fit = uvula.fit_palate(tracks)
    roof = tracks.where(tracks.articulator == "hard_palate", drop=True).isel(frame=0)
    points = np.c_[roof.x_px, roof.y_px, 0 * roof.x_px] * tracks.attrs["pixel_mm"]
    assert np.median(closest(fit.mesh, points).distance) < 1
    assert side_to_middle(fit, model) > 1.3
    assert fit.sd_mm.min() > 1
    assert fit.size_sd_mm["width_mm"] > 3
    with pytest.raises(uvula.UvulaError, match="--pixel-mm"):
        uvula.fit_palate(tracks.drop_attrs())


@pytest.mark.parametrize("limit_sd", [0.2, 0.5])
def test_the_papers_fit_keeps_within_its_limits(volume, clicked, error_mm, limit_sd):
    fit = uvula.fit_palate(volume, landmarks=clicked, method="bounded", limit_sd=limit_sd)
    assert np.abs(fit.coefficients).max() == pytest.approx(limit_sd, abs=0.05)
    assert error_mm(fit) < 1.2


@pytest.mark.parametrize("threshold", [None, "auto", 90])
def test_extraction_keeps_the_templates_faces_and_meaning(
    palate, volume, model, error_mm, threshold
):
    fit = uvula.extract_palate(volume, landmarks=palate.landmarks, threshold=threshold)
    assert model.describes(fit.mesh)
    assert error_mm(fit) < 0.2
    assert not folded_faces(fit.mesh, model.mean).any()
    for name, place in palate.landmarks.positions.items():
        assert np.linalg.norm(fit.landmarks.positions[name] - place) < 1.5
