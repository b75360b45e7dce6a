"""Intervals, gestures and the spectrogram, on signals whose answers are known."""

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.data.textgrid import Interval, Tier
from uvula.measure.spectrogram import spectrogram


def textgrid(**tiers):
    made = [Tier(name, tuple(Interval(*row) for row in rows)) for name, rows in tiers.items()]
    return uvula.TextGrid(tuple(made), 0, max(tier.intervals[-1].end_s for tier in made))


def variables(signal, fps=50):
    time_s = np.arange(2 * fps + 1) / fps
    columns = {"frame": range(len(time_s)), "time_s": time_s, "lip_aperture_mm": signal(time_s)}
    return pd.DataFrame(columns | {"flag": "ok"})


PHONES = [(0, 0.1, ""), (0.1, 0.503, "NA"), (0.503, 0.507, "@:"), (0.507, 1.5, "ʃ")]
GRID = textgrid(words=[(0, 0.507, "one"), (0.507, 1.5, "two")], phones=PHONES)


def test_rows_carry_their_context_and_a_phone_between_two_frames_is_interpolated():
    table = uvula.measure_intervals(variables(lambda t: 10 * t), GRID, tier="phones")
    assert table[["previous", "label", "next", "word"]].values.tolist() == [
        ["", "NA", "@:", "one"],
        ["NA", "@:", "ʃ", "one"],
        ["@:", "ʃ", "", "two"],
    ]
    assert (table.n_frames[1], table.flag.tolist()) == (0, ["ok", "between_frames", "ok"])
    np.testing.assert_allclose(table.duration_s, [0.403, 0.004, 0.993])
    np.testing.assert_allclose(table.lip_aperture_mm, [3.015, 5.05, 10.035])


def test_steps_span_the_interval_and_both_offsets_count():
    ramp = variables(lambda t: 10 * t)
    ramp.attrs["audio_start_s"] = 0.2
    table = uvula.measure_intervals(ramp, GRID, tier="phones", steps=3, audio_offset_s=0.1)
    np.testing.assert_allclose(table.time_s[:3], [0.1, 0.3015, 0.503])
    np.testing.assert_allclose(table.lip_aperture_mm, 10 * (table.time_s + 0.3))


def test_rows_past_the_video_stay_and_flags_carry_over():
    short = variables(np.sin)[:40]
    short.loc[26, "flag"] = "doubtful"
    with pytest.warns(uvula.UvulaWarning, match="1 of 3 rows"):
        table = uvula.measure_intervals(short, GRID, tier="phones")
    assert table.flag.tolist() == ["ok", "doubtful", "outside"]
    assert table.lip_aperture_mm.isna().tolist() == [False, False, True]


def test_a_time_among_dropped_frames_is_interpolated_and_flagged():
    ramp = variables(lambda t: 10 * t).drop(range(48, 54))
    row = uvula.measure_intervals(ramp, GRID, tier="phones").iloc[2]
    assert (row.lip_aperture_mm, row.flag) == (pytest.approx(10.035), "between_frames")


def test_another_frame_rate_keeps_the_sound_with_the_first_frame(speech):
    late = speech.tracks.assign_coords(time_s=speech.tracks.time_s + 1.4)
    retimed = uvula.calibrate(late.assign_attrs(audio_start_s=1.5), fps=25)
    assert retimed.audio_start_s - retimed.time_s[0] == pytest.approx(0.1)


def test_the_profile_is_sampled_line_by_line(speech):
    profile = uvula.tract_profile(speech.tracks)
    at = float(profile.time_s[7])
    table = uvula.measure_intervals(profile, textgrid(phones=[(at - 0.01, at + 0.01, "a")]))
    assert table.line.tolist() == list(range(1, 93))
    np.testing.assert_allclose(table.aperture_mm, profile.aperture_mm[7])


@pytest.mark.parametrize(("fps", "within_s"), [(83, 0.004), (23, 0.015)])
@pytest.mark.parametrize("towards", ["minimum", "maximum"])
def test_landmarks_of_a_cosine_lie_where_its_speed_is_a_fifth(fps, within_s, towards):
    sign = 1 if towards == "minimum" else -1
    wave = variables(lambda t: 6 - sign * 5 * np.cos(2 * np.pi * (t - 1) / 0.5), fps)
    grid = textgrid(phones=[(0.93, 1.05, "p")])
    row = uvula.gestures(wave, grid, variable="lip aperture", labels=["p"], towards=towards).iloc[0]
    slow = np.arcsin(0.2) / (2 * np.pi) * 0.5
    truth = [0.75 + slow, 1 - slow, 1, 1 + slow, 1.25 - slow]
    found = row[["onset_s", "target_s", "maximum_s", "release_s", "offset_s"]].to_numpy(float)
    np.testing.assert_allclose(found, truth, atol=within_s)
    assert row.peak_velocity_s == pytest.approx(0.875, abs=2 * within_s)
    assert row.peak_velocity_mm_s == pytest.approx(5 * 2 * np.pi / 0.5, rel=0.05)
    assert row.extreme_mm == pytest.approx(6 - sign * 5, abs=0.01)


@pytest.mark.parametrize("floor_mm", [0, 3])
def test_a_wobble_during_a_closure_does_not_split_it(floor_mm):
    corners = [0.7, 0.8, 0.86, 0.9, 0.94, 1, 1.1], np.array([12, 0, 0, 1.5, 0, 0, 12]) + floor_mm
    held, grid = variables(lambda t: np.interp(t, *corners)), textgrid(phones=[(0.8, 1, "b")])
    row = uvula.gestures(held, grid, variable="lip_aperture", labels=["b"]).iloc[0]
    found = row[["onset_s", "target_s", "release_s", "offset_s"]].to_numpy(float)
    np.testing.assert_allclose(found, [0.7, 0.8, 1, 1.1], atol=0.012)


def test_no_movement_is_no_gesture_and_an_unknown_label_is_named():
    still = variables(np.ones_like)
    table = uvula.gestures(still, GRID, tier="phones", variable="lip_aperture", labels=["ʃ"])
    assert table.flag.tolist() == ["no_gesture"]
    with pytest.raises(uvula.UvulaError, match="No interval has the label 'x'"):
        uvula.gestures(still, GRID, tier="phones", variable="lip_aperture", labels=["x"])


def test_simulated_bilabials_close_the_lips_within_their_intervals(speech):
    measured = uvula.tract_variables(speech.tracks)
    table = uvula.gestures(
        measured, speech.textgrid, tier="phones", variable="lip_aperture", labels=["p"]
    )
    assert table.maximum_s.between(table.start_s, table.end_s).all()
    assert (table.extreme_mm < 0.5).all()
    tier = uvula.with_gesture_tier(speech.textgrid, table).tiers[-1]
    assert tier.is_points
    assert tier.intervals[0][::2] == (pytest.approx(table.onset_s[0]), "p onset")


def test_a_tone_shows_at_its_time_and_frequency():
    time_s = np.arange(16_000) / 16_000
    tone = np.sin(2 * np.pi * 2000 * time_s) * (abs(time_s - 0.7) < 0.02)
    level, _, _, top_hz = spectrogram(uvula.Audio(tone, 16_000))
    assert level.sum(1).argmax() / (len(level) - 1) * top_hz == pytest.approx(2000, abs=40)
    assert np.average(np.arange(1000), weights=level.sum(0)) == pytest.approx(700, abs=2)


def test_real_stops_are_released_at_their_bursts(real_data):
    """The times of the bursts in "apa", "ata" and "aka" were read off the spectrogram."""
    video = real_data / "rtmri" / "unlabelled" / "sub001_2drt_01_vcv1_r1_video.mp4"
    measured = uvula.tract_variables(uvula.track(uvula.read_recording(video, corpus="usc-75")))
    bursts_s = {"lip_aperture": 2.48, "tongue_tip_degree": 8.66, "tongue_body_degree": 14.76}
    for variable, burst_s in bursts_s.items():
        closure = textgrid(phones=[(burst_s - 0.18, burst_s, "stop")])
        row = uvula.gestures(measured, closure, variable=variable, labels=["stop"]).iloc[0]
        assert row.release_s - 0.03 < burst_s < row.release_velocity_s + 0.03
        assert row.amplitude_mm > 4


def gesture_of(corners, span_s):
    curve = variables(lambda t: np.interp(t, *corners), fps=100)
    grid = textgrid(phones=[(*span_s, "k")])
    return uvula.gestures(curve, grid, variable="lip_aperture", labels=["k"]).iloc[0]


def test_landmarks_belong_to_the_movement_that_makes_the_constriction():
    """Larger and faster movements lead from rest into the vowel, and from the next one back."""
    row = gesture_of(
        ([0.62, 0.7, 0.94, 1, 1.1, 1.16, 1.4, 1.48], [12, 3, 2.5, 0, 0, 2.5, 3, 12]), (1, 1.12)
    )
    found = row[["onset_s", "target_s", "release_s", "offset_s"]].to_numpy(float)
    np.testing.assert_allclose(found, [0.94, 1, 1.1, 1.16], atol=0.015)


def test_a_constriction_that_is_held_has_a_target_and_no_release():
    row = gesture_of(([0.9, 1], [3, 0]), (1, 1.1))
    assert (row.target_s, row.flag) == (pytest.approx(1, abs=0.015), "ok")
    assert row[["release_s", "offset_s", "release_velocity_mm_s"]].isna().all()
    assert gesture_of(([0.5, 1.6], [20, 0]), (1, 1.1)).flag == "no_gesture"


def test_a_column_of_any_unit_and_size_has_gestures():
    own = variables(np.sin).assign(airflow=lambda t: 1e-3 * np.cos(4 * np.pi * t.time_s))
    grid = textgrid(phones=[(0.7, 0.8, "p")])
    row = uvula.gestures(own, grid, variable="Airflow", labels=["p"]).iloc[0]
    assert (row.maximum_s, row.extreme) == pytest.approx((0.75, -1e-3), rel=0.02)
    assert row.peak_velocity_per_s == pytest.approx(4e-3 * np.pi, rel=0.05)
