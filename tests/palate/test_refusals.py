"""Bad input is named, and never gives a mesh."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

import uvula
from uvula.palate.anatomy import LANDMARKS, swap_sides


def refused(message, data=None, **options):
    with pytest.raises(uvula.UvulaError, match=message):
        uvula.fit_palate(data, **options)


@pytest.mark.parametrize("kind", ["volume", "trace", "midline"])
@pytest.mark.parametrize("kept", [range(7), (0, 5, 6), (0, 1, 2)], ids=["all", "wide", "first"])
def test_swapped_sides_are_named_and_right_ones_pass(palate, clicked, error_mm, kept, kind):
    data = getattr(palate, kind)()
    right = {LANDMARKS[k]: clicked.positions[LANDMARKS[k]] for k in kept}
    refused("swapped", data, landmarks=uvula.Landmarks(swap_sides(right)))
    assert error_mm(uvula.fit_palate(data, landmarks=uvula.Landmarks(right))) < (
        2 if kind == "midline" else 0.4
    )


def test_swapped_landmarks_alone(palate):
    refused("swapped", landmarks=uvula.Landmarks(swap_sides(palate.landmarks.positions)))


def test_a_hidden_palate_is_not_blamed_on_right_landmarks(palate):
    first = {name: palate.landmarks.positions[name] for name in LANDMARKS[:3]}
    refused("tongue contact", palate.volume(gap_mm=0), landmarks=uvula.Landmarks(first))


@pytest.mark.parametrize("degrees", [-45, -35, 35, 45])
def test_a_tipped_midline_is_right_or_asked_about(palate, degrees):
    turn = Rotation.from_euler("z", degrees, degrees=True).as_matrix()[:2, :2]
    points = palate.midline().points[:, 1:] @ turn.T
    try:
        front = uvula.fit_palate(uvula.Points(points)).landmarks.positions["FrontTeethCenter"]
    except uvula.UvulaError as error:
        assert "--facing" in str(error)
    else:
        assert np.linalg.norm(front[:2] - points[-1]) < 4


@pytest.mark.parametrize("facing", ["+y", "-y"])
def test_facing_also_turns_a_sweep(palate, facing):
    sweep = uvula.Points(palate.trace().points * ([1, 1, 1] if facing == "+y" else [-1, -1, 1]))
    assert uvula.fit_palate(sweep, facing=facing).directions["front"] == facing


def test_a_facing_that_a_sweep_clearly_contradicts_is_refused(palate):
    with pytest.raises(uvula.UvulaError, match=r"far better with its front towards \+y"):
        uvula.fit_palate(palate.trace(), facing="-y")


def test_a_tongue_is_no_palate():
    angle = np.radians(np.linspace(15, 190, 90))
    refused("tongue", uvula.Points(np.c_[36 * np.cos(angle), 27 * np.sin(angle)]))


@pytest.mark.parametrize(("factor", "unit"), [(0.001, "m"), (0.1, "cm"), (1000, "um")])
def test_wrong_units(palate, mapped, factor, unit):
    refused(f"in {unit}\\.", landmarks=mapped(palate.landmarks, lambda place: place * factor))
    refused(f"--unit {unit}", uvula.Points(palate.trace().points * factor))


def test_landmarks_outside_the_volume(volume, clicked, mapped):
    refused("outside the volume", volume, landmarks=mapped(clicked, lambda place: place + 60))
    refused("LPS", volume, landmarks=mapped(clicked, lambda place: place * [-1, -1, 1]))


@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
@pytest.mark.parametrize("shift", [(0, 0, -8), (0, 0, 8), (8, 0, 0)])
def test_landmarks_in_another_frame(palate, volume, clicked, mapped, shift):
    for data in (volume, palate.mesh, palate.trace(), palate.midline()):
        refused("landmarks", data, landmarks=mapped(clicked, lambda place: place + shift))


@pytest.mark.parametrize("shift_mm", [-8, 8])
def test_landmarks_slid_along_the_palate(palate, volume, clicked, mapped, shift_mm):
    slid = mapped(clicked, lambda place: place + np.array([0, shift_mm, 0]))
    for data in (volume, palate.mesh, palate.trace()):
        refused("landmarks are all", data, landmarks=slid)


def test_a_slide_that_the_data_leaves_open_widens_the_sds(palate, volume, mapped):
    slid = mapped(palate.landmarks, lambda place: place + np.array([0, 3.5, 0]))
    with pytest.warns(uvula.UvulaWarning, match="cannot confirm"):
        doubtful = uvula.fit_palate(volume, landmarks=slid)
    sure = uvula.fit_palate(volume, landmarks=palate.landmarks)
    assert doubtful.size_sd_mm["length_mm"] > 1.5 * sure.size_sd_mm["length_mm"]


@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
@pytest.mark.parametrize("kind", ["stops short", "runs on to the teeth"])
def test_where_a_trace_ends_is_not_blamed_on_right_landmarks(palate, clicked, kind):
    points = palate.midline().points
    if kind == "stops short":
        points = points[points[:, 1] < palate.length_mm - 8]
    else:
        points = np.vstack([points, points[-1] + np.linspace([0, 0, 0], [0, 5, -5], 20)])
    fit = uvula.fit_palate(uvula.Points(points), landmarks=clicked)
    assert fit.landmarks.positions["FrontTeethCenter"][1] == pytest.approx(palate.length_mm, abs=2)


def test_one_stray_landmark_is_named_and_does_no_harm(palate, error_mm):
    positions = dict(palate.landmarks.positions)
    positions["BackCenter"] = positions["BackCenter"] - [0, 0, 6]
    with pytest.warns(uvula.UvulaWarning, match="BackCenter is"):
        fit = uvula.fit_palate(palate.mesh, landmarks=uvula.Landmarks(positions))
    assert error_mm(fit) < 0.05


def test_landmarks_that_fix_nothing(palate):
    positions = palate.landmarks.positions
    refused("At least three", landmarks=uvula.Landmarks({"BackLeft": positions["BackLeft"]}))
    in_line = {name: np.array([0, 5.0 * k, 0]) for k, name in enumerate(positions)}
    refused("one line", landmarks=uvula.Landmarks(in_line))
    refused(
        "not a number", landmarks=uvula.Landmarks({**positions, "BackLeft": np.full(3, np.nan)})
    )


def test_tongue_contact(palate, clicked):
    refused("tongue contact", palate.volume(gap_mm=0), landmarks=clicked)


def test_a_void_is_named_and_widens_the_band(volume, clicked):
    voxels = volume.voxels.copy()
    voxels[:, 28:] = 0
    with pytest.warns(uvula.UvulaWarning, match="signal void"):
        fit = uvula.fit_palate(uvula.Volume(voxels, volume.affine), landmarks=clicked)
    forwards = fit.mesh.vertices[:, 1]
    assert fit.sd_mm[forwards > 25].mean() > 3 * fit.sd_mm[forwards < 12].mean()


def test_volumes_that_show_nothing(volume, clicked):
    noise = np.random.default_rng(0).random(volume.voxels.shape)
    refused("blank", uvula.Volume(0 * noise, volume.affine), landmarks=clicked)
    refused("noise", uvula.Volume(noise, volume.affine), landmarks=clicked)
    refused("threshold parts no tissue", volume, landmarks=clicked, threshold=1e6)
    for voxels in (0 * noise, noise, gaussian_filter(noise, 2), volume.voxels[:, :, :3]):
        refused("No palate was found", uvula.Volume(voxels, volume.affine))


def test_points_that_are_no_palate():
    refused("No palate", uvula.Points(np.random.default_rng(0).uniform(0, 35, (500, 3))))
    refused("five or more", uvula.Points(np.eye(3)))


def test_options_that_do_not_apply(palate, clicked):
    refused("only to a volume", palate.trace(), threshold="auto")
    refused("only to a trace", palate.trace(), landmarks=clicked, facing="+x")
    refused("Leave out --landmarks", uvula.Points(palate.trace().points[:, 1:]), landmarks=clicked)
    refused("positive", landmarks=clicked, landmark_sd_mm=0)
