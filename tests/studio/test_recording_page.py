"""The recording page, in a real browser."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.data.layout import Layout
from uvula.data.textgrid import Interval, TextGrid, Tier
from uvula.data.tracks import make_tracks, shapes_of
from uvula.shape.curves import nearest

expect = pytest.importorskip("playwright.sync_api").expect
_steps = runpy.run_path(str(Path(__file__).with_name("steps.py")))
go_to, on_screen, saved, stroke = (_steps[k] for k in ("go_to", "on_screen", "saved", "stroke"))

# The middle of the canvas's pixels of one colour, in the page's coordinates.
FIND_COLOUR = """colour => {
    const canvas = document.getElementById("stage"), box = canvas.getBoundingClientRect();
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let [x, y, count] = [0, 0, 0];
    for (let k = 0; k < data.length / 4; k++) {
        if (colour.some((part, c) => Math.abs(data[4 * k + c] - part) > 6)) continue;
        x += k % canvas.width + 0.5, y += Math.floor(k / canvas.width) + 0.5, count += 1;
    }
    const scale = box.width / canvas.width;
    return [box.left + scale * x / count, box.top + scale * y / count];
}"""
WHITE, ORANGE = [255, 255, 255], [230, 159, 0]


def find(page, colour):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return np.array(page.evaluate(FIND_COLOUR, colour), float)


@pytest.fixture
def dots(tmp_path):
    """Each frame has one white pixel somewhere else, and a short contour across its middle."""
    count, random = 150, np.random.default_rng(0)
    places = random.integers([10, 10], [70, 50], (count, 2))
    frames = np.zeros((count, 60, 80), np.uint8)
    frames[:, :3] = 100
    frames[np.arange(count), places[:, 1], places[:, 0]] = 255
    np.save(tmp_path / "dots.npy", frames)
    tracks = make_tracks(
        places[:, None] + np.array([[-2.0, 0], [-1, 0], [0, 0], [1, 0], [2, 0]]),
        Layout.from_counts({"line": {"line": 5}}),
        uvula.read_recording(tmp_path / "dots.npy", fps=50),
        time_s=np.arange(count) / 50,
        sd_px=np.zeros((count, 5)),
        quality=np.ones(count),
        flag=np.zeros(count),
        settings={},
    )
    uvula.write_tracks(tracks, tmp_path / "dots.nc")
    return tmp_path / "dots.npy", places


def open_dots(serve, visit, path):
    page = visit(serve(path))
    go_to(page, 0)
    for key in ("0", "m", "Shift+C", "Shift+C"):  # Square pixels, of which only the dot is white.
        page.keyboard.press(key)
    return page


def test_frame_k_shows_contour_k(serve, visit, dots):
    page = open_dots(serve, visit, dots[0])
    origin = None
    for frame in (0, 1, 26, 27, 28, 149, 80, 53, 54):  # A chunk holds 27 frames.
        go_to(page, frame)
        contour = find(page, ORANGE)
        page.keyboard.press("h")
        dot = find(page, WHITE)
        page.keyboard.press("h")
        np.testing.assert_allclose(contour, dot, atol=1.5)
        box = page.locator("#stage").bounding_box()
        corner = dot - dots[1][frame] * min(box["width"] / 80, box["height"] / 60)
        origin = corner if origin is None else origin
        np.testing.assert_allclose(corner, origin, atol=1.5)


def test_a_click_lands_on_the_right_pixel_at_every_zoom(serve, visit, dots):
    path, places = dots
    page = open_dots(serve, visit, path)
    for frame, turn in enumerate((0, -150, -400, -800, -1200, -2000)):
        go_to(page, frame)
        page.keyboard.press("0")
        page.keyboard.press("h")
        page.mouse.move(*find(page, WHITE) + np.array([2, -1]))
        page.mouse.wheel(0, turn)
        page.wait_for_timeout(150)
        dot = find(page, WHITE)
        page.keyboard.press("h")
        stroke(page, [dot, dot + 30])
        stroke(page, [dot + 30, dot])
        line = uvula.read_labels(path.with_suffix(".labels.csv")).frames[frame]["line"]
        np.testing.assert_allclose(line.points[2], places[frame], atol=0.08)


def test_correct_crash_restart_adapt_and_export(launch, visit, video, speech):
    video.with_suffix(".nc").unlink()
    server, address = launch(video, "--pixel-mm", "2.94")
    page = visit(address)
    truth, frames = shapes_of(speech.tracks)[:, 21:49:2], [8, 30, 52, 74]
    page.keyboard.press("f")
    for frame in frames:
        go_to(page, frame)
        stroke(page, on_screen(page, truth[frame] + [0.5, 1]))
    server.kill()
    expect(page.locator("#offline")).to_be_visible()
    page.close()

    new_address = launch(video)[1]
    assert new_address.startswith("http://127.0.0.1:")
    assert new_address.split("/")[3] != address.split("/")[3]  # Each start has its own token.
    page = visit(new_address)
    go_to(page, 30)
    expect(page.locator("#flag")).to_contain_text("corrected")
    expect(page.locator("#edits")).to_have_text("4 corrected frames")
    page.keyboard.press("t")
    before, after = (float(page.locator(name).inner_text()) for name in ("#before", "#after"))
    assert after < before

    with page.expect_download() as download:
        page.keyboard.press("3")
    exported = uvula.read_tracks(download.value.path().rename(video.with_name("export.csv")))
    gaps = nearest(truth[30, 2:-2] + [0.5, 1], shapes_of(exported)[30, :64])[0]
    assert gaps.mean() < 0.3
    with page.expect_download() as download:
        page.keyboard.press("1")
    assert pd.read_csv(download.value.path()).query("flag == 'corrected'").frame.tolist() == frames


def test_editing_undoing_playing_and_two_tabs(serve, visit, video):
    predicted = shapes_of(uvula.read_tracks(video.with_suffix(".nc")))[0]
    address = serve(video)
    page = visit(address)
    go_to(page, 0)

    def labels():
        saved(page)
        return uvula.read_labels(video.with_suffix(".labels.csv"))

    stroke(page, on_screen(page, [predicted[36], predicted[36] + [0, 3]]))
    assert list(labels().frames[0]) == ["tongue"]
    moves = (shapes_of(uvula.read_tracks(video.with_suffix(".nc")))[0] - predicted)[:64, 1]
    assert moves[36] == pytest.approx(3, abs=0.1) and abs(moves[10]) < 1e-3
    assert 3 > moves[35] > moves[33] > 0 and np.abs(np.diff(moves)).max() < 1.2
    page.keyboard.press("x")
    assert labels().unusable == {0}
    page.keyboard.press("Control+z")
    assert list(labels().frames) == [0]
    page.keyboard.press("Control+z")
    assert not labels().frames
    page.keyboard.press("Control+Shift+z")
    assert list(labels().frames) == [0]

    other = visit(address)
    go_to(other, 5)
    other.route("**/corrections", lambda route: route.abort())  # It never hears of the next edit.
    go_to(page, 5)
    page.keyboard.press("a")
    saved(page)
    other.keyboard.press("x")
    expect(other.locator(".toast")).to_contain_text("changed in another tab")
    assert list(labels().frames) == [0, 5] and not labels().unusable
    other.close()

    page.keyboard.press("Space")
    expect(page.locator("#sound")).to_have_js_property("paused", False)
    expect(page.locator("#stage")).to_have_attribute("data-frame", "89")


def test_names_and_labels_stay_text(serve, visit, video):
    markup = "<b id=made>&amp;"
    renamed = video.rename(video.with_name(f"{markup}.mp4"))
    video.with_suffix(".nc").rename(renamed.with_suffix(".nc"))
    grid = TextGrid((Tier(markup, (Interval(0, 4, markup),)),), 0, 4)
    uvula.write_textgrid(grid, renamed.with_suffix(".TextGrid"))
    page = visit(serve(renamed))
    for place in ("#recording", ".lane.tier", "#queue i"):
        expect(page.locator(place).first).to_have_text(markup)
    expect(page.locator("#made")).to_have_count(0)


def test_a_fault_on_opening_is_shown_and_a_reload_tries_again(serve, visit, video):
    labels = video.with_suffix(".labels.csv")
    labels.write_text("frame,contour,x_px,y_px\n1,lower,two,3\n")
    page = visit(serve(video), wait=False)
    expect(page.locator("#cover.failed")).to_contain_text("s1.labels.csv")
    labels.unlink()
    page.reload()
    expect(page.locator("#stage")).to_have_attribute("data-frame", "0")
