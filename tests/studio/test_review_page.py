"""Reviewing and correcting, as a user meets it in a real browser."""

import runpy
import shutil
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.corpus import run
from uvula.data.tracks import Flag, layout_of, shapes_of

expect = pytest.importorskip("playwright.sync_api").expect
_steps = runpy.run_path(str(Path(__file__).with_name("steps.py")))
go_to, on_screen, saved, stroke = (_steps[k] for k in ("go_to", "on_screen", "saved", "stroke"))


def tracks_of(video, **options):
    return uvula.read_tracks(video.with_suffix(".nc"), **options)


def labels_of(video):
    return uvula.read_labels(video.with_suffix(".labels.csv"))


def tongue_of(tracks, frame):
    return shapes_of(tracks)[frame, layout_of(tracks).indices("tongue")]


def drag_tongue(page, tracks, frame):
    go_to(page, frame)
    tongue = tongue_of(tracks, frame)
    middle = tongue[len(tongue) // 2]
    stroke(page, on_screen(page, [middle, middle + np.array([0, 2])]))


def test_reverting_after_a_restart_gives_the_adapted_prediction_exactly(serve, visit, video):
    page = visit(serve(video))
    for frame in (10, 40):
        drag_tongue(page, tracks_of(video), frame)
    page.keyboard.press("t")
    expect(page.locator("#after")).to_be_visible()
    adapted = tracks_of(video, corrected=False)
    page.close()

    page = visit(serve(video))
    go_to(page, 40)
    page.keyboard.press("r")
    saved(page)
    for name in ("x_px", "y_px", "sd_px", "quality", "flag"):
        np.testing.assert_array_equal(tracks_of(video)[name][40], adapted[name][40])

    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.keyboard.press("Shift+T")
    assert "Delete the adapted model" in asked[0] and video.with_suffix(".adapted.h5").exists()
    page.once("dialog", lambda dialog: dialog.accept())
    page.keyboard.press("Shift+T")
    expect(page.locator("#restore")).to_be_hidden()
    expect(page.locator("#adapt")).to_be_enabled()
    assert not video.with_suffix(".adapted.h5").exists()


def test_only_what_is_drawn_is_a_label_and_it_outlasts_being_unusable(serve, visit, video):
    page = visit(serve(video))
    drag_tongue(page, tracks_of(video), 5)
    expect(page.locator("#flag")).to_have_text("corrected · tongue")
    drawn = labels_of(video).frames[5]
    assert list(drawn) == ["tongue"]
    page.keyboard.press("x")
    saved(page)
    assert (labels_of(video).frames, labels_of(video).unusable) == ({}, {5})
    page.reload()
    go_to(page, 5)
    page.keyboard.press("x")
    saved(page)
    np.testing.assert_array_equal(
        labels_of(video).frames[5]["tongue"].points, drawn["tongue"].points
    )
    page.keyboard.press("a")
    expect(page.locator("#flag")).to_have_text("corrected")
    saved(page)
    assert list(labels_of(video).frames[5]) == list(layout_of(tracks_of(video)).slices)
    np.testing.assert_allclose(tongue_of(tracks_of(video), 5), drawn["tongue"].points, atol=1e-3)


def test_a_stray_stroke_and_a_slipped_click_change_nothing(serve, visit, video):
    page = visit(serve(video))
    go_to(page, 0)
    tongue = tongue_of(tracks_of(video), 0)
    on_contour = np.array(on_screen(page, tongue[len(tongue) // 2]))

    def gesture(points):
        page.mouse.move(*points[0])
        page.mouse.down()
        page.mouse.move(*points[1], steps=4)
        page.mouse.up()

    slip = [on_contour + np.array([0, 9]), on_contour + np.array([2, 11])]
    gesture(slip)
    page.keyboard.press("f")
    gesture(slip)
    for far in ([[50, 4], [62, 9]], [tongue[5], [62, 4]]):
        gesture(on_screen(page, far))
        expect(page.locator(".toast")).to_contain_text("Nothing was changed")
    expect(page.locator("#edits")).to_have_text("No corrections yet")
    assert not video.with_suffix(".labels.csv").exists()


@pytest.mark.parametrize("port", ["same", "other"])
def test_an_edit_made_while_the_server_is_down_is_saved_after_a_restart(launch, visit, video, port):
    server, address = launch(video)
    page = visit(address)
    go_to(page, 3)
    server.kill()
    server.wait()
    page.keyboard.press("a")
    page.keyboard.press("x")
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    if port == "same":
        page.close()
        new = visit(launch(video, port=urlsplit(address).port)[1])
    else:
        with page.expect_popup() as popup:
            page.locator("#address").fill(launch(video)[1])
            page.keyboard.press("Enter")
        new = popup.value
        expect(page.locator("#cover")).to_contain_text("The restarted studio has this tab's edits")
    expect(new.locator("#edits")).to_contain_text("1 unusable")
    assert (labels_of(video).unusable, list(labels_of(video).shelved)) == ({3}, [3])
    assert new.evaluate("Object.keys(localStorage)") == []


def test_the_queue_moves_on_shows_progress_and_ends(serve, visit, video):
    tracks = tracks_of(video)
    tracks.flag[:], tracks.quality[:] = Flag.OK, 0.9
    tracks.flag[20], tracks.quality[20] = Flag.BAD_FRAME, 0
    tracks.flag[40:43], tracks.quality[40:43] = Flag.DOUBTFUL, [0.3, 0.2, 0.3]
    uvula.write_tracks(tracks, video.with_suffix(".nc"))
    page = visit(serve(video))
    items, progress = page.locator("#queue button"), page.locator("#reviewed")
    expect(progress).to_contain_text("2 doubtful or black moments left")
    expect(items.first).to_contain_text("black")
    count = items.count()
    page.keyboard.press("n")
    expect(page.locator("#stage")).to_have_attribute("data-frame", "20")
    page.keyboard.press("x")
    page.keyboard.press("n")
    for done in range(1, count):
        expect(progress).to_contain_text(f"{done} of {count} done")
        frame = page.locator("#queue [aria-current=true] span").inner_text().split()[-1]
        expect(page.locator("#stage")).to_have_attribute("data-frame", frame)
        page.keyboard.press("Shift+A")
    expect(progress).to_contain_text(
        "This queue is done. No doubtful or black frame needs checking."
    )
    page.keyboard.press("q")
    expect(progress).to_have_text("Done: nothing is left to review.")

    page.keyboard.press("/")
    page.keyboard.type("zz\n")
    expect(page.locator("#queue .problem")).to_contain_text(
        "There is no phone “zz”. The phones are"
    )


def test_a_time_can_be_typed_and_no_tool_covers_the_picture(serve, visit, video):
    page = visit(serve(video))
    page.set_viewport_size({"width": 1280, "height": 800})
    for typed, frame in (("2", 46), ("0,5 s", 12), ("0:03.0", 70), ("soon", 70)):
        page.keyboard.press("Shift+G")
        page.keyboard.type(f"{typed}\n")
        expect(page.locator("#stage")).to_have_attribute("data-frame", str(frame))
    expect(page.locator(".toast")).to_contain_text("is not a time")
    picture, tools = (page.locator(name).bounding_box() for name in ("#stage", ".tools"))
    assert picture["x"] + picture["width"] <= tools["x"]


def test_the_lanes_follow_the_textgrid(serve, visit, video):
    textgrid = video.with_suffix(".TextGrid")
    text = textgrid.read_text("utf-8")
    textgrid.unlink()
    page = visit(serve(video))
    for name in ("words", "items"):
        textgrid.write_text(text.replace('"words"', f'"{name}"'), "utf-8")
        expect(page.locator(".lane.tier").first).to_have_text(name)


@pytest.fixture
def results(video, tmp_path):
    """Of two recordings of the speaker F1, and of a file that is no video."""
    corpus = tmp_path / "corpus" / "F1"
    corpus.mkdir(parents=True)
    for name in ("a", "b"):
        for suffix in (".mp4", ".TextGrid"):
            shutil.copy(video.with_suffix(suffix), corpus / f"{name}{suffix}")
    (corpus / "bad.mp4").write_bytes(b"not a video")
    with pytest.warns(uvula.UvulaWarning):
        uvula.run_corpus(corpus.parent, tmp_path / "r", pixel_mm=2.94, speakers="folder", workers=1)
    return tmp_path / "r"


@pytest.fixture
def in_this_process(monkeypatch):
    """An update does not start processes of its own, which would take most of a test's time."""
    from uvula.corpus.workers import ThisProcess

    monkeypatch.setattr(run, "choose_workers", lambda *_, **__: ThisProcess())


@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
def test_an_edit_during_an_update_leaves_the_tables_out_of_date_until_the_next(
    serve, visit, results, in_this_process, monkeypatch
):
    under_way, go_on, measure = Event(), Event(), run.Stages.measure
    monkeypatch.setattr(
        run.Stages, "measure", lambda *given: (under_way.set(), go_on.wait(60), measure(*given))[2]
    )
    page = visit(serve(results))
    expect(page.locator("#speaker")).to_have_text("Speaker F1")
    expect(page.locator("#tables")).to_have_text("Tables are up to date")
    go_to(page, 4)
    page.keyboard.press("x")
    expect(page.locator("#tables")).to_have_text("Tables are out of date")
    page.keyboard.press("u")
    while not under_way.is_set():
        page.wait_for_timeout(20)
    page.keyboard.press("Control+z")
    go_to(page, 9)
    page.keyboard.press("x")
    saved(page)
    go_on.set()
    expect(page.locator(".toast")).to_contain_text("more has changed meanwhile")
    expect(page.locator("#tables")).to_have_text("Tables are out of date")

    page.keyboard.press("u")
    expect(page.locator(".toast.good")).to_contain_text("up to date. As before, 1 recording failed")
    expect(page.locator("#tables")).to_have_text("Tables are up to date")
    page.keyboard.press("e")
    with page.expect_download() as download:
        page.get_by_role("link", name="frames.csv").click()
    table = pd.read_csv(download.value.path()).query("flag == 'unusable'")
    assert table[["recording", "frame"]].values.tolist() == [["F1/a", 9]]


@pytest.mark.filterwarnings("ignore::uvula.UvulaWarning")
def test_the_page_follows_a_corpus_that_changes(serve, visit, results, video):
    corpus = results.with_name("corpus") / "F1"
    page = visit(serve(results))
    listed, queue = page.locator("#recording option"), page.locator("#queue")
    expect(listed).to_have_text(["F1/a", "F1/b", "F1/bad (failed)"])
    expect(queue).to_contain_text("F1/a")
    (corpus / "a.mp4").rename(corpus / "new.mp4")
    shutil.copy(video, corpus / "bad.mp4")
    expect(page.locator("#tables")).to_have_text("Tables are out of date")
    page.keyboard.press("q")
    expect(queue).to_contain_text("F1/b")

    run.rerun(results, workers=1)
    expect(listed).to_have_text(["F1/b", "F1/bad", "F1/new"])
    expect(page.locator("#tables")).to_have_text("Tables are up to date")
    expect(page).to_have_title("F1/b · uvula")
    expect(queue).to_contain_text("F1/new")
    expect(queue).not_to_contain_text("F1/a")
    page.locator("#recording").select_option(label="F1/bad")
    expect(page).to_have_title("F1/bad · uvula")
    expect(page.locator("#cover")).to_be_hidden()
    go_to(page, 7)
