"""Measures of simulated postures, whose jaw, lips and places of constriction are known."""

import numpy as np
import pytest

import uvula
from uvula.data.layout import AIRWAY, VOCAL_TRACT
from uvula.measure.anatomy import head_axes, outer_wall, polar_origin
from uvula.measure.tongue import curvature_index
from uvula.shape.curves import arc_length, nearest, points_at
from uvula.simulate.anatomy import random_head
from uvula.simulate.articulation import Posture, articulate
from uvula.simulate.truth import true_shape

part = VOCAL_TRACT.indices
HEADS = [random_head(np.random.default_rng(seed)) for seed in range(12)]


def shapes_in(head, *postures):
    return np.array([true_shape(articulate(head, posture)) for posture in postures])


def test_the_frame_is_alike_across_speakers_whatever_their_palates():
    shapes = [shapes_in(head, Posture())[0] for head in HEADS]
    ours = [head_axes(shape, VOCAL_TRACT)[1][0] for shape in shapes]
    chords = [np.subtract(*shape[part("hard_palate")[[0, -1]]]) for shape in shapes]
    tilts, chord_tilts = (np.angle(np.dot(each, [-1, 1j]), deg=True) for each in (ours, chords))
    assert tilts.std() < min(3, 0.6 * chord_tilts.std())
    assert abs(tilts.mean()) < 6


@pytest.mark.parametrize("head", HEADS[:3])
def test_opening_the_jaw_changes_the_jaw_and_not_the_protrusion(head, tracks_from):
    shapes = shapes_in(head, Posture(), Posture(jaw_open_mm=10), Posture(lips_forward_mm=5))
    table = uvula.tract_variables(tracks_from(shapes)).select_dtypes("number")
    opened, rounded = table.iloc[1] - table.iloc[0], table.iloc[2] - table.iloc[0]
    assert opened.lip_protrusion_mm == pytest.approx(0, abs=0.1)
    assert opened.jaw_opening_mm == pytest.approx(10, abs=1.2)
    assert opened.jaw_angle_deg == pytest.approx(np.degrees(10 / 80), abs=0.7)
    assert rounded.lip_protrusion_mm > 2.5
    assert rounded.jaw_opening_mm == pytest.approx(0, abs=1e-6)


def test_tracks_without_bones_have_all_but_the_jaw_in_the_same_frame(tracks_from):
    shapes = shapes_in(HEADS[0], Posture(), Posture(jaw_open_mm=10))
    whole = uvula.tract_variables(tracks_from(shapes))
    soft = uvula.tract_variables(tracks_from(shapes[:, : len(AIRWAY)], layout=AIRWAY))
    assert set(soft.columns[soft.isna().any()]) == set(soft.filter(like="jaw_"))
    positions = ["lip_protrusion_mm", "larynx_height_mm", "tongue_top_y_mm"]
    np.testing.assert_allclose(soft[positions], whole[positions], atol=1e-6)


@pytest.mark.parametrize("head", HEADS[:3])
def test_a_constriction_anywhere_is_found_within_about_three_millimetres(head, tracks_from):
    """The tongue lies 12 mm from the wall, but for a bump that comes within 0.5 mm of one place."""
    rest = shapes_in(head, Posture(velum_close=1))[0]
    wall, centre = outer_wall(rest, VOCAL_TRACT), polar_origin(rest, VOCAL_TRACT)
    ends = rest[[part("hard_palate")[0], part("velum")[9], *part("pharynx")[[9, 13]]]]
    gum, uvula_tip, high, low = nearest(ends, wall)[1]
    places = np.append(np.arange(gum + 2, uvula_tip, 2.0), np.arange(high, low - 5, 2.0))
    under = np.append(np.linspace(gum - 2, gum + 17, 6), np.linspace(gum + 21, low, 22))
    shapes = np.tile(rest, (len(places), 1, 1))
    for shape, place in zip(shapes, places, strict=True):
        own = np.where(abs(under - place) == abs(under - place).min(), place, under)
        rays = points_at(wall, own) - centre
        gaps = 12 - 11.5 * np.exp(-0.5 * ((own - place) / 7) ** 2)
        shape[part("tongue")[8:]] = centre + rays * (1 - gaps / np.hypot(*rays.T))[:, None]
    shapes[:, part("tongue")[:8], 1] += 12
    table = uvula.tract_variables(tracks_from(shapes), reference=rest)
    narrowest = table.filter(regex="^tongue_.*_degree_mm").to_numpy().argmin(1)
    found = table.filter(like="_location_mm").to_numpy()[np.arange(len(places)), narrowest]
    np.testing.assert_allclose(found, places, atol=3.1)
    np.testing.assert_allclose(
        table.tongue_body_location_share * arc_length(wall)[-1], table.tongue_body_location_mm
    )


def test_the_highest_point_follows_the_tongue(tracks_from):
    postures = (
        Posture(body_front_mm=4),
        Posture(body_up_mm=4),
        Posture(jaw_open_mm=8, body_up_mm=-3),
    )
    i, u, a = uvula.tract_variables(tracks_from(shapes_in(HEADS[0], *postures))).itertuples()
    assert i.tongue_top_x_mm > u.tongue_top_x_mm + 3
    assert min(i.tongue_top_y_mm, u.tongue_top_y_mm) > a.tongue_top_y_mm + 5


def test_the_curvature_index_ignores_size_and_grows_with_a_hollow():
    angles = np.linspace(0, 2, 60)
    radii = np.array([np.full(60, 20), np.full(60, 50), 50 - 10 * np.sin(angles * np.pi / 2) ** 8])
    arcs = radii[..., None] * np.column_stack([np.cos(angles), np.sin(angles)])
    small, large, hollow = curvature_index(arcs, np.zeros((3, 60)))[0]
    assert small == pytest.approx(large) == pytest.approx(2 * 7 / 8, abs=0.01)
    assert hollow > 1.5 * large


def test_the_tongues_parts_do_not_depend_on_which_bones_are_tracked(speech):
    whole = uvula.tract_variables(speech.tracks)
    airway = uvula.tract_variables(speech.tracks.isel(point=slice(len(AIRWAY))))
    columns = whole.filter(like="tongue").columns
    np.testing.assert_allclose(airway[columns], whole[columns], atol=1e-6)


def test_a_closure_at_the_ridge_is_no_constriction_of_the_body(tracks_from):
    shape = shapes_in(HEADS[0], Posture())[0]
    # The tip and the whole blade lie along the front of the palate, and the body stays low.
    shape[part("tongue")[8:14]] = points_at(shape[part("hard_palate")], np.linspace(0, 10, 6))
    shape[part("tongue")[14:], 1] += 10
    row = uvula.tract_variables(tracks_from(shape[None])).iloc[0]
    assert row.tongue_tip_degree_mm < 0.1
    assert row.tongue_body_degree_mm > 3
