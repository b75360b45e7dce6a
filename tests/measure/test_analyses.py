"""Contours, factors, intensities and the ways to a TextGrid, on simulated speech."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.data.layout import AIRWAY
from uvula.data.tracks import shapes_of
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.speech import simulate_speech


@pytest.fixture(scope="module")
def tracks(speech):
    return uvula.track(speech.recording)


@pytest.fixture
def folder(speech, tmp_path, monkeypatch):
    """With `s.mp4`, its true tracks and its TextGrid."""
    monkeypatch.chdir(tmp_path)
    frames = zip(speech.recording.take(range(60)), speech.tracks.time_s.values, strict=True)
    write_video(frames, tmp_path / "s.mp4", fps=23.18, audio=speech.audio, crf=0)
    uvula.write_tracks(uvula.calibrate(uvula.track("s.mp4"), pixel_mm=2.94), "s.nc")
    uvula.write_textgrid(speech.textgrid, "s.TextGrid")
    return tmp_path


def test_contours_are_the_tracks_in_millimetres_and_polar_is_the_same_shape(speech):
    contours = uvula.tract_contours(speech.tracks)
    cartesian = (contours.x_mm + 1j * contours.y_mm).values
    steps_px = np.linalg.norm(np.diff(shapes_of(speech.tracks), axis=1), axis=2)
    np.testing.assert_allclose(abs(np.diff(cartesian)), 2.94 * steps_px, atol=1e-3)
    origins = cartesian - (contours.radius_mm * np.exp(1j * np.radians(contours.angle_deg))).values
    np.testing.assert_allclose(origins, origins[0, 0], atol=1e-3)
    tongue = uvula.contour_table(contours).query("articulator == 'tongue'")
    assert (tongue.groupby("frame").angle_deg.diff().dropna() > 0).mean() > 0.97


def test_normalised_contours_ignore_size_and_differ_less_between_speakers(speech):
    small = uvula.calibrate(speech.tracks, pixel_mm=2.2)
    one, other = (uvula.tract_contours(each) for each in (speech.tracks, small))
    np.testing.assert_allclose(one.radius_norm_mm, other.radius_norm_mm, atol=1e-3)
    firsts = [uvula.tract_contours(simulate_speech(1, seed=seed).tracks) for seed in range(6)]
    points = pd.concat(map(uvula.contour_table, firsts)).groupby("point")
    spread = points[["x_mm", "y_mm", "x_norm_mm", "y_norm_mm"]].var().mean()
    assert spread.x_norm_mm + spread.y_norm_mm < 0.7 * (spread.x_mm + spread.y_mm)


def test_the_jaw_score_follows_the_true_jaw_and_is_taken_out_of_the_tongue(speech, tracks):
    factors = uvula.guided_factor_analysis(tracks)
    scores = uvula.factor_scores(factors, tracks)
    assert scores.jaw_score.corr(uvula.tract_variables(speech.tracks).jaw_opening_mm) > 0.95
    own = scores.filter(regex="jaw|tongue")
    np.testing.assert_allclose(own.cov(), np.eye(5), atol=0.02)
    assert factors.explained.groupby("articulator").cumulative.last().between(0.5, 1).all()


def test_factors_rebuild_the_share_of_the_tongue_that_they_claim(speech):
    factors = uvula.guided_factor_analysis(
        [speech.tracks[{"frame": slice(k, k + 30)}] for k in (0, 30)]
    )
    scores = uvula.factor_scores(factors, speech.tracks).filter(like="_score").to_numpy()
    contours = uvula.tract_contours(speech.tracks, reference=factors.reference_mm / 2.94)
    true = np.stack([contours.x_mm, contours.y_mm], axis=2)
    misses = true - factors.mean_mm - np.tensordot(scores, factors.loadings_mm, 1)
    tongue = factors.layout.indices("tongue")
    share = 1 - misses[:, tongue].var(0).sum() / true[:, tongue].var(0).sum()
    claimed = factors.explained.query("articulator == 'tongue'").cumulative.iloc[-1]
    assert share == pytest.approx(claimed, abs=1e-3)


def test_factors_need_no_mandible_but_enough_frames(speech):
    assert "jaw" in uvula.guided_factor_analysis(speech.tracks.isel(point=slice(len(AIRWAY)))).names
    with pytest.raises(uvula.UvulaError, match="20 or more"):
        uvula.guided_factor_analysis(speech.tracks.isel(frame=slice(5)))


def test_regions_brighten_at_their_constrictions(speech, tracks):
    greys, true = (
        uvula.region_intensity(speech.recording, tracks),
        uvula.tract_variables(speech.tracks),
    )
    pairs = {
        "lips": "lip_aperture_mm",
        "tongue_tip": "tongue_tip_degree_mm",
        "tongue_body": "palatal_degree_mm",
        "velum": "velic_opening_mm",
    }
    for region, gap in pairs.items():
        assert greys[f"{region}_intensity"].corr(true[gap]) < -0.6, region


def test_regions_follow_the_head_and_may_be_given_in_pixels(speech):
    shifts = np.arange(60) % 3 - 1
    frames = [
        np.roll(f, k, axis=1) for f, k in zip(speech.recording.take(range(60)), shifts, strict=True)
    ]
    moved = replace(speech.recording, source=uvula.Recording.from_array(np.array(frames)).source)
    followed = speech.tracks.assign(x_px=speech.tracks.x_px + shifts[:, None])
    regions = [uvula.Region("dot", 30, 40, 0.01, "px"), uvula.Region("away", 500, 0, 3)]
    still, moving = (
        uvula.region_intensity(*pair, regions=regions).filter(like="intensity")
        for pair in ((speech.recording, speech.tracks), (moved, followed))
    )
    assert still.pop("away_intensity").isna().all()
    np.testing.assert_allclose(moving[list(still)], still, atol=0.02 * still.max(axis=None))
    pixel = speech.recording.take(range(60))[:, 40, 30]
    assert np.corrcoef(still.dot_intensity, pixel)[0, 1] > 0.95


def test_a_kymograph_is_dark_between_the_contours(speech):
    found = uvula.kymograph(speech.recording, speech.tracks, line=55)
    air = (found.offset_mm > found.inner_mm + 2) & (found.offset_mm < found.outer_mm - 2)
    tongue = found.offset_mm < found.inner_mm - 2
    assert found.intensity.where(air).mean() < 0.5 * found.intensity.where(tongue).mean()
    with pytest.raises(uvula.UvulaError, match="--line"):
        uvula.kymograph(speech.recording, speech.tracks, line=0)


def test_commands_take_any_column_and_a_table_of_intervals(folder, command):
    time_s = np.arange(0, 2.5, 0.01)
    pd.DataFrame({"Time": time_s, "f0": 100 + 20 * np.cos(2 * np.pi * time_s)}).to_csv("f0.csv")
    (folder / "tier.csv").write_text("Start;End;Label\n0,4;0,6;NA\n1,0;1,2;b\n", "utf-8")
    for line in (
        "measure s.nc --textgrid tier.csv --columns f0.csv -o g.csv "
        "--gesture f0=NA lips_intensity=b",
        "measure s.nc --textgrid tier.csv --contours --steps 2 -o c.csv",
        "plot s.nc --columns f0.csv --regions own:0,0,3 --variables f0 own_intensity -o v.png",
        "plot s.nc --kind kymograph --line 88 -o k.png",
        "plot s.nc --kind tongue --textgrid s.TextGrid -o t.png",
        "factors s.nc --textgrid s.TextGrid -o f",
        "export tier.csv -o tier.TextGrid",
    ):
        status, _, error = command(*line.split())
        assert status == 0, error
    assert pd.read_csv("g.csv").maximum_s[0] == pytest.approx(0.5, abs=0.03)
    assert len(pd.read_csv("c.csv")) == 2 * 2 * 152
    assert "jaw_score" in pd.read_csv("f/token-scores.csv")
    assert uvula.read_textgrid("tier.TextGrid").tiers[0].intervals[1] == (0.4, 0.6, "NA")
    assert "NAME:X,Y,RADIUS" in command("measure", "s.nc", "--regions", "a:1", "-o", "x.csv")[2]


def test_sound_is_exported_sample_for_sample(folder, command):
    assert command("export", "s.mp4", "-o", "s.wav")[0] == 0
    exported, own = uvula.read_audio("s.wav"), uvula.read_audio("s.mp4")
    np.testing.assert_allclose(exported.samples, own.samples.clip(-1, 1), atol=1e-4)
    np.save("silent.npy", np.zeros((3, 8, 8)))
    assert "has no sound" in command("export", "silent.npy", "-o", "silent.wav")[2]


def test_flags_compare_with_their_names_and_their_numbers(speech, tmp_path):
    rejected = uvula.with_corrections(speech.tracks, uvula.Labels({}, frozenset({3})))
    uvula.write_tracks(rejected, tmp_path / "t.nc")
    for tracks in (rejected, uvula.read_tracks(tmp_path / "t.nc")):
        for found in (tracks.flag == "unusable", tracks.flag != "ok", tracks.flag == 4):
            assert np.flatnonzero(found).tolist() == [3]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("start,end,label\n100,250,a\n", "in seconds"),
        ("start,label\n0.1,a\n", "column named end_s"),
        ("start,end,label\n0.3,0.1,a\n", "before it starts"),
        ("start,end,label\n0.1,soon,a\n", "line 2"),
    ],
)
def test_a_wrong_table_of_intervals_is_explained(tmp_path, text, problem):
    (tmp_path / "t.csv").write_text(text, "utf-8")
    with pytest.raises(uvula.UvulaError, match=problem):
        uvula.read_textgrid(tmp_path / "t.csv")


def test_mean_tongues_are_the_tokens_means_however_they_are_split(speech):
    tokens = uvula.measure_intervals(uvula.tract_contours(speech.tracks), speech.textgrid)
    tokens = tokens[tokens.label == "a"]
    figure = uvula.plot_means(rows for _, rows in tokens.groupby("interval"))
    means = tokens[tokens.articulator == "tongue"].groupby("point")[["x_mm", "y_mm"]].mean()
    np.testing.assert_allclose(figure.axes[0].lines[-1].get_xydata(), means, atol=1e-3)
    with pytest.raises(uvula.UvulaError, match="no column 'sex'"):
        uvula.plot_means(tokens, by="sex")
