"""Known truths and laws of the tract variables, the grid and the tube."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

import uvula
from uvula.data.layout import VOCAL_TRACT, Layout
from uvula.data.tracks import shapes_of
from uvula.measure.anatomy import head_axes
from uvula.measure.grid import LINES, semi_polar_grid
from uvula.measure.tube import resonances_hz
from uvula.measure.variables import RESONANCES, VARIABLES, sd_name
from uvula.shape.curves import nearest, resample

part = VOCAL_TRACT.indices


@pytest.fixture(scope="module")
def shapes(speech):
    return shapes_of(speech.tracks)[:24].astype(float)


def turned(shapes, angle):
    return shapes @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def duct(speech, width_mm):
    """A layout and a shape whose boundaries are `width_mm` apart along every line of its grid."""
    base = shapes_of(speech.tracks)[0].astype(float) * 2.94
    grid = semi_polar_grid(base, VOCAL_TRACT)
    outer = np.linspace(55, 70, LINES)
    roof, floor = grid.points(outer)[::-1], grid.points(outer - width_mm)[::-1]
    layout = Layout.from_counts(
        {
            "lower": {"lower_lip": 10, "tongue": 72, "larynx": 10},
            "upper": {"upper_lip": 10, "hard_palate": 20, "velum": 20},
            "wall": {"pharynx": 42},
        }
    )
    return grid, layout, np.concatenate([floor, roof])


def test_the_grid_measures_a_known_aperture_function(speech):
    width_mm = 10 + 8 * np.sin(np.linspace(0, 9, LINES))
    grid, layout, shape = duct(speech, width_mm)
    inner, outer = grid.boundaries(shape[None], layout)
    found = (outer - inner)[0]
    assert np.isfinite(found).sum() >= LINES - 4  # A line through a contour's very end may miss.
    assert np.nanmax(abs(found - width_mm)) < 0.1


def test_apertures_of_simulated_tracts_are_within_a_tenth_of_a_millimetre(speech):
    """Against brute force: the least distance between contours with 300 points each."""
    table, shapes = uvula.tract_variables(speech.tracks), shapes_of(speech.tracks) * 2.94
    for variable, first, second in [
        ("lip_aperture_mm", part("lower_lip"), part("upper_lip")),
        ("velic_opening_mm", part("velum"), part("pharynx")),
        ("tongue_tip_degree_mm", part("tongue")[:14], part("hard_palate")),
    ]:
        truth = [nearest(resample(s[first], 300), s[second])[0].min() for s in shapes]
        assert np.ptp(truth) > 3
        np.testing.assert_allclose(table[variable], truth, atol=0.1)


@pytest.mark.parametrize("gap_mm", [-6.0, -0.5, 0.0, 0.3, 4.0, 17.0])
def test_round_lips_open_by_their_gap_and_overlap_is_contact(speech, tracks_from, gap_mm):
    shape = shapes_of(speech.tracks)[0] * 2.94
    x, y = shape[part("upper_lip")[4]]
    arc = np.linspace(-1.2, 1.2, 9)
    shape[part("upper_lip")] = np.column_stack([x + 9 * np.sin(arc), y - 9 + 9 * np.cos(arc)])
    shape[part("lower_lip")] = shape[part("upper_lip")] * [1, -1] + [0, 2 * y + gap_mm]
    row = uvula.tract_variables(tracks_from(shape[None], sd_px=0.5)).iloc[0]
    assert row.lip_aperture_mm == pytest.approx(max(gap_mm, 0), abs=1e-3)
    is_apart = gap_mm > 2
    assert (row.lip_aperture_sd_mm == pytest.approx(np.hypot(0.5, 0.5))) == is_apart
    assert 0 < row.lip_aperture_sd_mm < 0.71


def test_a_tongue_pushed_through_the_palate_is_in_contact(speech, tracks_from):
    shape = shapes_of(speech.tracks)[0] * 2.94
    shape[part("tongue")[6:26]] = resample(shape[part("upper_lip")[-3] : part("velum")[3]], 20)
    shape[part("tongue")[6:26], 1] -= 2
    tracks = tracks_from(shape[None])
    row = uvula.tract_variables(tracks).iloc[0]
    assert row.tongue_tip_degree_mm == row.palatal_degree_mm == 0
    assert uvula.tract_profile(tracks).aperture_mm.min() == 0


def test_a_uniform_tube_resonates_at_odd_quarter_waves():
    distance_mm = np.linspace(2, 171, LINES)[None]
    found = resonances_hz(np.full((1, LINES), 4.0), distance_mm, np.array([175.0]))
    np.testing.assert_allclose(found[0], [500, 1500, 2500], atol=1)


def test_two_tubes_resonate_where_their_impedances_cancel():
    distance_mm = (np.arange(85)[None] + 0.5) * 2
    found = resonances_hz(np.where(distance_mm < 90, 1.0, 7.0), distance_mm, np.array([170.0]))

    def mismatch(hz):
        back, front = 2 * np.pi * hz / 35_000 * np.array([9, 8])
        return np.sin(back) * np.sin(front) - 7 * np.cos(back) * np.cos(front)

    truth = [brentq(mismatch, *band) for band in [(500, 1000), (1000, 1600), (2400, 3100)]]
    np.testing.assert_allclose(found[0], truth, atol=2)


@given(st.integers(0, 2**32), st.booleans(), st.floats(0.5, 8))
def test_measures_ignore_where_the_head_is(shapes, tracks_from, seed, mirrored, zoom):
    """Every frame is moved its own way, and the whole is mirrored and enlarged."""
    random = np.random.default_rng(seed)
    facing = random.uniform(-np.pi, np.pi)
    moved = np.array([turned(s, facing + random.normal(0, 0.1)) for s in shapes])
    moved = (moved + random.normal(0, 3, (len(shapes), 1, 2))) * [-zoom if mirrored else zoom, zoom]
    before = uvula.tract_variables(tracks_from(shapes, pixel_mm=2.94))
    after = uvula.tract_variables(tracks_from(moved, pixel_mm=2.94 / zoom))
    np.testing.assert_allclose(after[list(VARIABLES)], before[list(VARIABLES)], atol=0.05)
    np.testing.assert_allclose(after[list(RESONANCES)], before[list(RESONANCES)], rtol=0.01)


def test_positions_follow_their_articulators_against_a_shared_reference(speech, tracks_from):
    still = shapes_of(speech.tracks)[:1].astype(float) * 2.94
    forwards = head_axes(still[0], VOCAL_TRACT)[1][0]
    moved = still.copy()
    moved[:, part("upper_lip", "lower_lip")] += 4 * forwards
    moved[:, part("larynx", "arytenoid")] += 3 * forwards[::-1] * [1, -1]  # Down the image.
    before, after = (
        uvula.tract_variables(tracks_from(shapes), reference=still[0]).iloc[0]
        for shapes in (still, turned(moved, 0.3) + 20)
    )
    assert after.lip_protrusion_mm - before.lip_protrusion_mm == pytest.approx(4, abs=0.01)
    assert after.larynx_height_mm - before.larynx_height_mm == pytest.approx(-3, abs=0.01)
    assert after.tract_length_mm - before.tract_length_mm == pytest.approx(7, abs=1.5)
    assert after.tongue_body_location_mm == pytest.approx(before.tongue_body_location_mm, abs=0.01)


def test_locations_run_from_the_lips_backwards(speech):
    table = uvula.tract_variables(speech.tracks)
    assert (table.tongue_tip_location_mm < table.tongue_body_location_mm).all()
    assert (table.tongue_body_location_mm < table.tongue_root_location_mm).all()
    assert table.tract_length_mm.between(130, 200).all()


def test_area_follows_the_power_law(speech):
    profile = uvula.tract_profile(speech.tracks, alpha=2, beta=[1, 2])
    expected = 2 * (profile.aperture_mm / 10) ** np.linspace(1, 2, LINES)
    np.testing.assert_allclose(profile.area_cm2, expected, rtol=1e-4)
    assert len(uvula.profile_table(profile)) == 60 * LINES
    with pytest.raises(uvula.UvulaError, match="--beta"):
        uvula.tract_profile(speech.tracks, beta=-1)


def test_an_unusable_frame_is_empty_and_leaves_the_others_alone(speech):
    tracks = speech.tracks.copy(deep=True)
    tracks.x_px[0], tracks.y_px[0], tracks.flag[0], tracks.sd_px[:] = np.nan, np.nan, 4, np.nan
    reference = uvula.reference_shape([tracks])
    table, whole = (uvula.tract_variables(t, reference=reference) for t in (tracks, speech.tracks))
    assert table.flag[0] == "unusable"
    assert table.loc[0, [*VARIABLES, *RESONANCES]].isna().all()
    assert table[[sd_name(name) for name in VARIABLES]].isna().all(axis=None)
    np.testing.assert_allclose(table.loc[1:, VARIABLES], whole.loc[1:, VARIABLES], atol=1e-9)


def test_what_is_missing_is_named(speech):
    with pytest.raises(uvula.UvulaError, match="have no velum"):
        uvula.tract_variables(speech.tracks.isel(point=speech.tracks.articulator != "velum"))
    with pytest.raises(uvula.UvulaError, match="--pixel-mm"):
        uvula.tract_variables(speech.tracks.drop_attrs())
    with pytest.raises(uvula.UvulaError, match="no usable frame"):
        uvula.tract_variables(speech.tracks.assign(x_px=speech.tracks.x_px * np.nan))
