from itertools import pairwise

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.image import imread

import uvula
from uvula.data.textgrid import Interval, Tier
from uvula.data.tracks import shapes_of


def test_variables_are_drawn_on_the_sounds_clock(speech):
    table = uvula.tract_variables(speech.tracks)
    figure = uvula.plot_variables(
        table,
        names=["lip_aperture"],
        audio=speech.audio,
        textgrid=speech.textgrid,
        audio_offset_s=0.1,
    )
    sound, words, phones, lips = figure.axes
    assert len(sound.images) == 1
    assert "pata" in [text.get_text() for text in words.texts]
    assert "p" in [text.get_text() for text in phones.texts]
    np.testing.assert_allclose(
        lips.lines[0].get_xydata(), table[["time_s", "lip_aperture_mm"]] - [0.1, 0]
    )


def test_mean_contours_tell_an_open_mouth_from_a_closed_one(speech):
    figure = uvula.plot_mean_contours(
        speech.tracks, speech.textgrid, tier="phones", labels=["a", "p"]
    )
    lower_a, lower_p = figure.axes[0].lines[0:6:5]
    assert lower_a.get_ydata()[4] < lower_p.get_ydata()[4] - 5
    assert figure.axes[0].get_legend().texts[1].get_text() == "p (n = 1)"


def test_labels_are_never_read_as_tex(speech, tmp_path):
    spans = (Interval(0, 1, r"$\frac{$"), Interval(1, 2, "_ʃ"))
    textgrid = uvula.TextGrid((Tier("$x^$", spans),), 0, 2)
    profile = uvula.tract_profile(speech.tracks)
    for figure in (
        uvula.plot_aperture(profile, textgrid=textgrid),
        uvula.plot_mean_contours(speech.tracks, textgrid),
    ):
        uvula.save_figure(figure, tmp_path / "figure.svg", dpi=50)
        assert "_ʃ" in (tmp_path / "figure.svg").read_text("utf-8")


def test_crowded_labels_shrink_until_they_fit(speech):
    spans = tuple(Interval(k / 12, (k + 1) / 12, "kima") for k in range(24))
    textgrid = uvula.TextGrid((Tier("words", spans),), 0, 2)
    variables = uvula.tract_variables(speech.tracks)
    figure = uvula.plot_variables(variables, names=["lip_aperture"], textgrid=textgrid)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == 24
    assert all(left.x1 <= right.x0 for left, right in pairwise(boxes))


def test_saving_gives_matplotlibs_pixels_and_leaves_the_figure_as_it_was(speech, tmp_path):
    ours, theirs = (uvula.plot_aperture(uvula.tract_profile(speech.tracks)) for _ in range(2))
    engine, dpi = ours.get_layout_engine(), ours.dpi
    with rc_context({"figure.autolayout": True}):
        uvula.save_figure(ours, tmp_path / "ours.png", dpi=60)
    theirs.savefig(tmp_path / "theirs.png", dpi=60)
    np.testing.assert_array_equal(imread(tmp_path / "ours.png"), imread(tmp_path / "theirs.png"))
    assert (ours.get_layout_engine(), ours.dpi) == (engine, dpi)


@pytest.mark.parametrize(
    ("kind", "cause"), [("kymograph", "intensity"), ("contours", "TextGrid"), ("pie", "no kind")]
)
def test_a_kind_that_the_tables_cannot_give_is_refused(speech, kind, cause):
    with pytest.raises(uvula.UvulaError, match=cause):
        uvula.plot_tables(uvula.Tables(speech.tracks), kind=kind)


def test_a_contact_sheet_shows_the_chosen_frames(speech):
    figure = uvula.contact_sheet(speech.recording, speech.tracks, frames=[40, 3])
    assert [axes.get_title() for axes in figure.axes] == ["frame 40, 1.73 s", "frame 3, 0.13 s"]
    np.testing.assert_array_equal(
        figure.axes[1].images[0].get_array(), speech.recording.take([3])[0]
    )
    np.testing.assert_array_equal(
        figure.axes[1].lines[0].get_xydata()[0], shapes_of(speech.tracks)[3, 0]
    )
    phones = uvula.TextGrid((Tier("phones", (Interval(0.1, 0.2, "ʃ"),)),), 0, 1)
    figure = uvula.contact_sheet(speech.recording, speech.tracks, frames=[3], textgrid=phones)
    assert figure.axes[0].get_title() == "frame 3, 0.13 s, ʃ"
    with pytest.raises(uvula.UvulaError, match="not 48"):
        uvula.contact_sheet(speech.recording, speech.tracks, frames=[48])


@pytest.mark.parametrize(
    ("kind", "name", "start"),
    [
        ("variables", "f.pdf", b"%PDF"),
        ("aperture", "f.png", b"\x89PNG"),
        ("contours", "f.svg", b"<?xml"),
        ("trajectories", "f.PNG", b"\x89PNG"),
    ],
)
def test_the_command_writes_each_kind(speech, command, tmp_path, monkeypatch, kind, name, start):
    monkeypatch.chdir(tmp_path)
    uvula.write_tracks(speech.tracks, "s.nc")
    uvula.write_textgrid(speech.textgrid, "s.TextGrid")
    arguments = f"plot s.nc --kind {kind} --textgrid s.TextGrid --tier phones -o".split()
    assert command(*arguments, name)[0] == 0
    assert (tmp_path / name).read_bytes().startswith(start)
    assert ".png" in command(*arguments, "f.doc")[2]
