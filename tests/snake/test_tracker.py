from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import uvula
from uvula.data import recording as recording_module
from uvula.data.layout import AIRWAY, VOCAL_TRACT
from uvula.data.tracks import Flag, shapes_of
from uvula.io.own.model import shipped_model
from uvula.shape.curves import nearest, resample
from uvula.simulate.speech import simulate_speech
from uvula.tracking.correspondence import shapes_from, with_even_steps
from uvula.tracking.snake.settings import SnakeSettings
from uvula.tracking.snake.train import train_snake


@pytest.fixture(scope="module")
def examples():
    speakers = [simulate_speech(50, seed=seed) for seed in (1, 2, 3)]
    return [(speech.labels(range(50)), speech.recording) for speech in speakers]


@pytest.fixture(scope="module")
def tracker(examples):
    return train_snake(examples)


@pytest.fixture(scope="module")
def speech():
    return simulate_speech(50, seed=0)


@pytest.fixture
def frames(speech):
    return speech.recording.take(range(50))


def errors(shapes, truth):
    """Per frame, the mean distance from the tracked points to their true contours."""
    contours = AIRWAY.slices.values()
    return np.array(
        [
            np.concatenate([nearest(found[c], true[c])[0] for c in contours]).mean()
            for found, true in zip(shapes, truth, strict=True)
        ]
    )


def start_at(shape):
    return uvula.Labels({0: VOCAL_TRACT.split(shape.astype(float))})


@pytest.mark.parametrize("start", [0, 17])
def test_a_new_speaker_is_followed_from_any_frame(tracker, speech, start):
    tracks = tracker.track(speech.recording, speech.labels([start]))
    assert errors(shapes_of(tracks), shapes_of(speech.tracks)).max() < 0.4
    assert (tracks.flag < Flag.BAD_FRAME).all()
    assert tracks.quality.median() > 0.9
    assert_allclose(tracks.time_s, speech.tracks.time_s)


def test_the_shipped_model_follows_the_simulated_speaker(speech):
    tracks = shipped_model("snake").track(speech.recording, speech.labels([0]))
    assert errors(shapes_of(tracks), shapes_of(speech.tracks)).mean() < 0.4
    for part in ("lower_lip", "tongue", "velum"):
        ours, true = (
            t.y_px[:, VOCAL_TRACT.indices(part)].mean("point") for t in (tracks, speech.tracks)
        )
        assert np.corrcoef(ours, true)[0, 1] > 0.8


def test_only_the_first_label_is_used(tracker, speech):
    first = speech.labels([0])
    more = uvula.Labels({**first.frames, 30: first.frames[0], 999: first.frames[0]})
    assert tracker.track(speech.recording, more).identical(tracker.track(speech.recording, first))


@pytest.mark.parametrize(
    ("change_frames", "change_points"),
    [
        (lambda f: f[:, :, ::-1], lambda p: p * (-1, 1) + (67, 0)),
        (lambda f: f[:, ::-1, ::-1], lambda p: 67 - p),
        (lambda f: f.transpose(0, 2, 1), lambda p: p[..., ::-1]),
        (lambda f: np.pad(f, ((0, 0), (9, 0), (0, 30)), "edge"), lambda p: p + np.array([0, 9])),
        (lambda f: f.astype(np.uint16) * 16 + 1000, lambda p: p),
        (lambda f: f * 1e-9, lambda p: p),
    ],
    ids=["facing right", "upside down", "transposed", "not square", "12 bits", "tiny floats"],
)
def test_contours_follow_a_change_to_the_file(
    tracker, speech, frames, change_frames, change_points
):
    start = shapes_of(speech.tracks)[0]
    plain = tracker.track(speech.recording, start_at(start))
    changed = uvula.Recording.from_array(change_frames(frames))
    tracks = tracker.track(changed, start_at(change_points(start)))
    assert np.abs(shapes_of(tracks) - change_points(shapes_of(plain))).mean() < 0.05


@pytest.mark.parametrize("size_px", [50, 84, 200])
def test_other_image_sizes_are_tracked_as_well(tracker, size_px):
    speech = simulate_speech(30, size_px=size_px, pixel_mm=200 / size_px)
    tracks = tracker.track(speech.recording, speech.labels([0]))
    assert errors(shapes_of(tracks), shapes_of(speech.tracks)).mean() * 200 / size_px < 0.8


def test_a_lasting_move_of_the_head_is_followed(tracker, speech, frames):
    drop = (np.arange(50) // 5).clip(max=2)
    moved = np.array([np.roll(frame, by, axis=0) for frame, by in zip(frames, drop, strict=True)])
    tracks = tracker.track(uvula.Recording.from_array(moved), speech.labels([0]))
    truth = shapes_of(speech.tracks) + drop[:, None, None] * (0, 1)
    assert errors(shapes_of(tracks), truth)[30:].max() < 0.4


@pytest.mark.parametrize("fault", ["black", "white", "noise", "not a number"])
def test_bad_frames_are_flagged_filled_and_survived(tracker, speech, frames, fault):
    noise = np.random.default_rng(0).uniform(0, 255, (68, 68))
    spoilt, bad = frames.astype(float), [0, 20, 21, 22, 49]
    spoilt[bad] = {"black": 0, "white": 255, "noise": noise, "not a number": np.nan}[fault]
    tracks = tracker.track(uvula.Recording.from_array(spoilt), speech.labels([1]))
    assert np.flatnonzero(tracks.flag == Flag.BAD_FRAME).tolist() == bad
    assert (tracks.quality[bad] == 0).all()
    missed = errors(shapes_of(tracks), shapes_of(speech.tracks))
    assert missed.max() < 1.5
    assert np.delete(missed, bad).max() < 0.6


def test_blocks_leave_no_trace(tracker, speech, monkeypatch):
    whole, reports = tracker.track(speech.recording, speech.labels([0])), []
    monkeypatch.setattr(recording_module, "BLOCK_PIXELS", 20 * 68 * 68)
    pieces = tracker.track(
        speech.recording, speech.labels([0]), progress=lambda *done: reports.append(done)
    )
    assert pieces.identical(whole)
    assert reports == [(20, 50), (40, 50), (50, 50)]


def test_a_saved_model_tracks_alike(tracker, speech, tmp_path):
    uvula.write_model(tracker, tmp_path / "snake.h5")
    read = uvula.read_model(tmp_path / "snake.h5")
    given = speech.recording, speech.labels([0])
    assert read.track(*given).identical(tracker.track(*given))
    assert read.describe()["training frames"] == 150


def test_tracking_takes_the_profile_settings_from_the_model(tracker, speech):
    given = speech.recording, speech.labels([0])
    with pytest.warns(uvula.UvulaWarning, match="--profile-samples is set in training"):
        other = tracker.track(*given, settings=SnakeSettings(profile_samples=3))
    assert other.identical(tracker.track(*given))


def test_a_limit_of_zero_freezes_the_contours(tracker, speech):
    settings = SnakeSettings(limit_sd=0, start_shape=1)
    tracks = tracker.track(speech.recording, speech.labels([0]), settings=settings)
    start = with_even_steps(shapes_of(speech.tracks)[0], VOCAL_TRACT)
    assert_allclose(shapes_of(tracks), [start] * 50, atol=1e-4)


def test_a_lost_contour_is_doubted_and_found_again(tracker, speech, frames):
    frames[20:25] = np.roll(frames[20:25], 6, axis=1)
    tracks = tracker.track(uvula.Recording.from_array(frames), speech.labels([0]))
    assert (tracks.flag[20:25] > Flag.OK).all()
    assert errors(shapes_of(tracks), shapes_of(speech.tracks))[35:].max() < 0.4


@pytest.mark.parametrize("seed", range(4))
def test_the_shipped_snake_ends_where_it_would_have_without_a_jolt(seed):
    speech = simulate_speech(45, seed=seed)
    frames = speech.recording.take(range(45))
    jolted = frames.copy()
    jolted[20:25] = np.roll(frames[20:25], 6, axis=1)
    still, recovered = (
        shapes_of(uvula.track(uvula.Recording.from_array(f), method="snake"))[35:]
        for f in (frames, jolted)
    )
    assert errors(recovered, still).max() < 0.15


def test_the_shipped_snake_follows_wide_open_vowels(real_data):
    video = next((real_data / "rtmri" / "unlabelled").glob("*vcv*.mp4"))
    frames = uvula.read_recording(video).take(range(750))
    recording = uvula.Recording.from_array(frames, pixel_mm=2.38)
    default, snake = (
        uvula.tract_variables(uvula.track(recording, method=method)) for method in ("auto", "snake")
    )
    for gap in ("lip_aperture_mm", "tongue_tip_degree_mm"):
        is_wide = default[gap] > 18
        assert is_wide.sum() > 20
        assert (snake[gap] - default[gap])[is_wide].abs().mean() < 2.5


def test_own_contours_with_any_number_of_points_can_be_learnt(examples, speech):
    def tongue_only(labels):
        frames = {}
        for number, contours in labels.frames.items():
            points = resample(contours["lower"].points[VOCAL_TRACT.indices("tongue")], 20 + number)
            frames[number] = {"tongue": uvula.Contour(points, ("tongue",) * len(points))}
        return replace(labels, frames=frames)

    tracker = train_snake([(tongue_only(labels), recording) for labels, recording in examples])
    tracks = tracker.track(speech.recording, tongue_only(speech.labels([0])))
    truth = shapes_of(speech.tracks)[:, VOCAL_TRACT.slices["lower"]]
    assert np.mean([nearest(*pair)[0] for pair in zip(shapes_of(tracks), truth, strict=True)]) < 0.5


def test_too_few_labels_are_refused(speech):
    with pytest.raises(uvula.UvulaError, match="have 2 whole frames"):
        train_snake([(speech.labels([0, 1]), speech.recording)])


def test_a_start_that_cannot_be_used_is_refused(tracker, speech, frames):
    first = speech.labels([0])
    frames[0] = 0
    cases = {
        "no labelled frames": (speech.recording, uvula.Labels({})),
        "labels frame 70": (speech.recording, uvula.Labels({70: first.frames[0]})),
        "outside": (speech.recording, start_at(3 * shapes_of(speech.tracks)[0])),
        "no frame with": (speech.recording, uvula.Labels({0: {"wall": first.frames[0]["wall"]}})),
        "black or corrupt": (uvula.Recording.from_array(frames), first),
        "too small": (speech.recording, start_at(shapes_of(speech.tracks)[0] / 68)),
    }
    for message, given in cases.items():
        with pytest.raises(uvula.UvulaError, match=message):
            tracker.track(*given)


def test_an_unseen_real_speaker_is_followed(real_data):
    def example(path):
        return uvula.read_labels(path), uvula.read_recording(path.with_suffix(".avi"))

    clips = real_data / "rtmri" / "contours"
    tracker = train_snake([example(path) for path in sorted(clips.glob("train/*_033.mat"))])
    labels, recording = example(clips / "test" / "M3_033.mat")
    numbers, truth = shapes_from(labels, AIRWAY)
    assert errors(shapes_of(tracker.track(recording, labels))[numbers], truth).mean() < 0.7


def test_the_shipped_snake_reads_gaps_at_their_true_size(speech):
    gaps = ["lip_aperture_mm", "tongue_root_degree_mm", "palatal_degree_mm"]
    found = uvula.tract_variables(uvula.track(speech.recording, method="snake"))[gaps]
    assert (found - uvula.tract_variables(speech.tracks)[gaps]).mean().abs().max() < 1
