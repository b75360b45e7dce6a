"""A number is empty or flagged when the picture does not show what it rests on."""

from dataclasses import replace

import numpy as np
import pytest

import uvula
from uvula.data.layout import VOCAL_TRACT
from uvula.data.tracks import Flag, shapes_of
from uvula.measure.variables import sd_name

LIPS = {"lip_aperture_mm", "lip_protrusion_mm", "tract_length_mm"}
LARYNX = {"larynx_height_mm", "tract_length_mm"}
TIP = {"tongue_tip_degree_mm", "tongue_tip_location_mm"}
BACK = {"velar_degree_mm", "tongue_root_degree_mm", "velic_opening_mm"}


def track(frames):
    return uvula.track(uvula.Recording.from_array(frames, pixel_mm=2.94))


def spoiled(frames, tracks, how):
    shape, part = np.median(shapes_of(tracks), axis=0), VOCAL_TRACT.indices
    lips, (y, x) = shape[part("lower_lip", "upper_lip")], np.indices(frames.shape[1:])
    if how == "lips cut off":
        return frames[:, :, round(lips[:, 0].max()) :]
    if how == "larynx cut off":
        return frames[:, : round(shape[part("larynx")[0], 1])]
    column, row = lips.mean(0) if how == "void at the lips" else shape[part("hard_palate")[2]]
    return frames * (np.hypot(x - column, y - row) * 2.94 > 15)


@pytest.mark.parametrize("source", ["simulated", "real"])
@pytest.mark.parametrize(
    ("how", "lost", "kept"),
    [
        ("void at the ridge", TIP, BACK),
        ("void at the lips", LIPS, BACK),
        ("lips cut off", LIPS, BACK),
        ("larynx cut off", LARYNX, TIP | {"lip_aperture_mm", "velic_opening_mm"}),
    ],
)
def test_only_the_measures_of_a_hidden_part_are_empty(request, frames, source, how, lost, kept):
    if source == "real":
        video = request.getfixturevalue("real_data") / "rtmri/contours/test/M3_033.avi"
        frames = uvula.read_recording(video).take(range(80))
    table = uvula.tract_variables(track(spoiled(frames, track(frames), how)))
    assert table[[*lost, *map(sd_name, lost)]].isna().all(axis=None)
    assert table[list(kept)].notna().mean().min() > 0.9
    assert (table.flag == "ok").mean() > 0.9


def test_quality_belongs_to_each_articulator(frames, tracks):
    hidden = track(spoiled(frames, tracks, "larynx cut off"))
    quality = uvula.articulator_quality(hidden)
    assert quality.larynx.max() < 0.5 < quality.tongue.min()
    profile = uvula.tract_profile(hidden)
    assert profile.aperture_mm.sel(line=1).isnull().all()
    assert profile.aperture_mm.sel(line=50).notnull().all()
    assert uvula.tract_variables(hidden).f1_estimate_hz.isna().all()


def test_accepting_frames_unchanged_lowers_no_doubt(frames):
    noisy = (
        frames
        + np.random.default_rng(0).normal(0, 1, frames.shape)
        * np.linspace(0, 110, 48)[:, None, None]
    )
    recording = uvula.Recording.from_array(noisy)
    before = uvula.track(recording)
    accepted = {n: VOCAL_TRACT.split(shapes_of(before)[n].astype(float)) for n in range(10)}
    after = uvula.track(recording, model=uvula.adapt(uvula.Labels(accepted), recording))
    assert (before.flag == Flag.DOUBTFUL).any()
    assert (after.flag == before.flag).all()
    assert (after.sd_px >= 0.999 * before.sd_px)[before.flag != Flag.BAD_FRAME].all()


@pytest.mark.parametrize("factor", [3, 1 / 3])
def test_a_pixel_size_that_no_person_fits_is_named(speech, factor):
    tracks = uvula.track(replace(speech.recording, pixel_mm=2.94 * factor))
    with pytest.raises(uvula.UvulaError, match=rf"pixel size of {2.94 * factor:g} mm.*--pixel-mm"):
        uvula.tract_variables(tracks)
