from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import pdist

import uvula
from uvula.data.layout import AIRWAY, VOCAL_TRACT
from uvula.data.tracks import shapes_of
from uvula.shape.curves import nearest
from uvula.tracking.anatomy import impose_anatomy
from uvula.tracking.timeline import interpolate_bad_frames, smooth

PALATE = VOCAL_TRACT.indices("hard_palate")


def crossings(shapes):
    points, count = shapes.astype(float) @ [1, 1j], 0

    def straddles(line, other):
        step = (line[1] - line[0]).conj()
        return (step * (other[0] - line[0])).imag * (step * (other[1] - line[0])).imag < 0

    for first, second in [
        *combinations(AIRWAY.slices.values(), 2),
        *((s, s) for s in VOCAL_TRACT.slices.values()),
    ]:
        a = points[:, first][:, :-1, None], points[:, first][:, 1:, None]
        b = points[:, second][:, None, :-1], points[:, second][:, None, 1:]
        count += np.triu(straddles(a, b) & straddles(b, a), 2 if first == second else -99).sum()
    return count


def gap(shapes, first, second):
    one, other = VOCAL_TRACT.indices(first), VOCAL_TRACT.indices(second)
    return np.array([nearest(shape[one], shape[other])[0].min() for shape in shapes])


@given(seed=st.integers(0, 1000), mirror=st.sampled_from([1, -1]))
def test_crossed_contours_come_apart(tracks, seed, mirror):
    shapes = shapes_of(tracks) * [mirror, 1]
    noise = gaussian_filter1d(np.random.default_rng(seed).normal(0, 2.5, shapes.shape), 3, axis=1)
    shapes = (shapes + noise).astype(np.float32)
    assert crossings(shapes) > 0
    impose_anatomy(shapes, VOCAL_TRACT, np.ones(len(shapes), bool))
    assert crossings(shapes) == 0


@pytest.mark.parametrize("bone", ["hard_palate upper_incisor", "mandible"])
def test_bone_is_rigid_and_nothing_crosses_or_loops(tracks, bone):
    shapes = shapes_of(tracks)
    assert (
        np.ptp([pdist(shape[VOCAL_TRACT.indices(*bone.split())]) for shape in shapes], axis=0).max()
        < 1e-3
    )
    assert crossings(shapes) == 0


def test_the_palate_follows_a_nodding_head(tracks):
    still = np.repeat(shapes_of(tracks)[:1], 20, axis=0).astype(float) @ [1, 1j]
    nodding = still * np.exp(1j * np.linspace(-0.2, 0.2, 20))[:, None] + np.arange(20)[:, None]
    shapes = np.stack([nodding.real, nodding.imag], -1).astype(np.float32)
    before = shapes.copy()
    impose_anatomy(shapes, VOCAL_TRACT, np.ones(20, bool))
    assert np.abs(shapes - before)[:, PALATE].max() < 1e-3


def test_the_mandible_follows_the_jaw(speech, tracks):
    tip = VOCAL_TRACT.indices("mandible")[0]
    assert np.corrcoef(tracks.y_px[:, tip], speech.tracks.y_px[:, tip])[0, 1] > 0.95


def test_lips_touch_when_they_close_and_only_then(speech, tracks):
    true, tracked = (gap(shapes_of(t), "lower_lip", "upper_lip") for t in (speech.tracks, tracks))
    assert np.median(tracked[true < 0.1]) < 0.15
    assert tracked[true > 1.2].min() > 0.4


def test_real_contours_never_cross_even_in_a_swallow(real_data):
    video = real_data / "rtmri" / "unlabelled" / "sub001_2drt_01_vcv1_r1_video.mp4"
    assert crossings(shapes_of(uvula.track(uvula.read_recording(video)))[::2]) == 0


def test_bridging_is_linear_and_holds_at_the_ends():
    values = np.array([np.nan, 1, np.nan, np.nan, 4, np.nan])[:, None]
    interpolate_bad_frames(values, np.isfinite(values[:, 0]))
    assert values[:, 0] == pytest.approx([1, 1, 2, 3, 4, 4])


@pytest.mark.parametrize("fps", [83, 200])
def test_smoothing_keeps_a_fast_gesture_at_any_frame_rate(fps):
    time_s = np.arange(fps * 2) / fps
    gesture = np.exp(-0.5 * ((time_s - 1) / 0.04) ** 2)[:, None, None] * np.ones((1, 200, 2))
    noise = np.random.default_rng(0).normal(0, 0.1, gesture.shape)
    smoothed = smooth(gesture + noise, time_s, np.ones(len(time_s), bool), 0.015)
    assert smoothed[fps].mean() > 0.97
    assert (smoothed - gesture).std() < 0.7 * noise.std()


def test_smoothing_without_timing_names_the_option(frames):
    with pytest.raises(uvula.UvulaError, match="--fps"):
        uvula.track(uvula.Recording.from_array(frames[:3]), smooth_s=0.02)
