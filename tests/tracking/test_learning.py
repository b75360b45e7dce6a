from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import uvula
from uvula.data.layout import VOCAL_TRACT, Layout
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.shape.curves import nearest, resample
from uvula.simulate.speech import simulate_speech
from uvula.tracking.correspondence import shape_from


def only(speech, numbers, **articulators):
    """Labels with contours of the user's own naming, and no articulators."""
    shapes = shapes_of(speech.tracks).astype(float)
    curves = {name: VOCAL_TRACT.indices(*parts.split()) for name, parts in articulators.items()}
    return uvula.Labels(
        {
            number: {
                name: uvula.Contour(
                    resample(shapes[number, at], 20 + number), (name,) * (20 + number)
                )
                for name, at in curves.items()
            }
            for number in numbers
        }
    )


@given(st.lists(st.floats(0.01, 0.99), max_size=30), st.floats(1, 9))
def test_correspondence_does_not_depend_on_where_the_clicks_fell(clicks, anchor):
    front = np.array([0, *sorted(clicks)]) * anchor
    x = np.concatenate([front, [anchor, 10]])
    contour = uvula.Contour(np.column_stack([x, 2 * x]), ("a",) * len(front) + ("b", "b"))
    shape = shape_from({"c": contour}, Layout.from_counts({"c": {"a": 40, "b": 3}}))
    expected = [*np.linspace(0, anchor, 41), (anchor + 10) / 2, 10]
    assert shape[:, 0] == pytest.approx(expected)


def in_the_air(speech):
    """The same speech as a labeller would draw it, who keeps half a pixel clear of the tongue."""
    tracks, tongue = speech.tracks.copy(deep=True), VOCAL_TRACT.indices("tongue")[8:-4]
    along = np.gradient(shapes_of(tracks)[:, tongue] @ [1, 1j], axis=1)
    outwards = -0.5j * along / abs(along)
    tracks.x_px.values[:, tongue] += outwards.real
    tracks.y_px.values[:, tongue] += outwards.imag
    return replace(speech, tracks=tracks)


@pytest.mark.parametrize(("numbers", "share"), [([20], 0.75), (range(0, 48, 5), 0.5)])
def test_adapting_follows_a_way_of_drawing(speech, tracks, distance, numbers, share):
    drawn = in_the_air(speech)
    model = uvula.adapt(drawn.labels(numbers), speech.recording)
    adapted = uvula.track(speech.recording, model=model)
    others = np.setdiff1d(np.arange(48), numbers)
    truth = shapes_of(drawn.tracks)[others]
    before, after = (distance(truth, t.isel(frame=others), ["lower"]) for t in (tracks, adapted))
    assert after < share * before


def test_adapting_to_one_clip_carries_over_to_another(speech, frames, distance):
    first = uvula.Recording.from_array(frames[:20])
    model = uvula.adapt(speech.labels(range(0, 20, 2)), first)
    other = uvula.Recording.from_array(np.pad(frames[20:], ((0, 0), (0, 0), (7, 0))))
    truth = shapes_of(speech.tracks)[20:] + np.array([7, 0])
    before, after = (distance(truth, uvula.track(other, model=m)) for m in (None, model))
    assert after < before


def test_adapting_to_a_tongue_alone_leaves_the_rest(speech, tracks, distance):
    drawn = in_the_air(speech)
    model = uvula.adapt(only(drawn, range(0, 48, 5), tongue="tongue"), speech.recording)
    adapted = uvula.track(speech.recording, model=model)
    tongue, truth = VOCAL_TRACT.indices("tongue"), shapes_of(drawn.tracks)[7]
    before, after = (
        nearest(shapes_of(t)[7, tongue], truth[:64])[0].mean() for t in (tracks, adapted)
    )
    assert after < 0.6 * before
    assert distance(shapes_of(adapted), tracks, ["wall"]) < 0.05


def test_training_tracks_the_users_own_contours_on_a_new_speaker(speech, tmp_path):
    names = {"Zunge": "tongue", "roof": "hard_palate velum"}
    others = [simulate_speech(24, seed=seed) for seed in (4, 5, 6)]
    model = uvula.train([(only(s, range(24), **names), s.recording) for s in others])
    uvula.write_model(model, tmp_path / "own.h5")
    tracks = uvula.track(speech.recording, model=uvula.read_model(tmp_path / "own.h5"))
    assert list(layout_of(tracks).slices) == ["Zunge", "roof"]
    for name, contour in only(speech, [9], **names).frames[9].items():
        tracked = shapes_of(tracks)[9, layout_of(tracks).slices[name]]
        assert nearest(contour.points, tracked)[0].mean() < 0.5


def test_labels_that_do_not_belong_are_refused(speech):
    contours = speech.labels([3]).frames[3]
    small = {name: replace(c, points=c.points / 2) for name, c in contours.items()}
    for labels, message in [
        (uvula.Labels({3: small}), "do not lie on the tract"),
        (uvula.Labels({300: contours}), "has 48 frames"),
        (only(speech, [3], nose="upper_lip"), "uvula train"),
    ]:
        with pytest.raises(uvula.UvulaError, match=message):
            uvula.adapt(labels, speech.recording)
    with pytest.raises(uvula.UvulaError, match="at least 5"):
        uvula.train([(speech.labels([1]), speech.recording)])


def test_suggestions_cover_the_postures_and_skip_bad_frames(tracks):
    twice = tracks.isel(frame=[0] * 20 + [9] * 20 + [14] * 5 + [30] * 3).assign_coords(
        frame=range(48)
    )
    twice["flag"] = twice.flag.where(twice.frame < 45, Flag.BAD_FRAME)
    picks = uvula.suggest([twice], count=3)
    assert sorted(picks.frame // 20) == [0, 1, 2]
    assert picks.frame.max() < 45


def test_corrections_win_even_when_made_after_tracking(speech, frames, tmp_path, command):
    np.save(tmp_path / "s.npy", frames)
    assert command("track", tmp_path / "s.npy", "-o", tmp_path / "out" / "s.nc")[0] == 0
    labels = replace(speech.labels([4]), unusable=frozenset([6]))
    uvula.write_labels(labels, tmp_path / "s.labels.csv")
    tracks = uvula.read_tracks(tmp_path / "out" / "s.nc")
    assert tracks.flag.values[4:7].tolist() == [Flag.CORRECTED, Flag.OK, Flag.UNUSABLE]
    assert shapes_of(tracks)[4] == pytest.approx(shapes_of(speech.tracks)[4], abs=1e-3)
    assert np.isnan(shapes_of(tracks)[6]).all()


@pytest.mark.parametrize("verb", [["adapt"], ["train"], ["train", "--method", "snake"]])
def test_commands_make_a_model_that_tracks(speech, frames, tmp_path, command, verb):
    video, labels, model = (tmp_path / name for name in ("s.npy", "s.csv", "m.h5"))
    np.save(video, frames)
    uvula.write_labels(speech.labels(range(0, 48, 4)), labels)
    assert command(*verb, labels, "-o", model)[0] == 0
    assert command("track", video, "--model", model, "-o", tmp_path / "t.csv")[0] == 0
    assert uvula.read_tracks(tmp_path / "t.csv").sizes["frame"] == 48
    status, _, error = command("track", video, "-o", labels)
    assert status == 1
    assert labels.name in error
