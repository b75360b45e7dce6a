"""The studio in headless Chromium: how it keeps up, and what adapting and refitting cost."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright
from scipy.io import wavfile

import uvula
from benchmarks.common import DATA, MP4, UVULA, best_times, repeat_video
from benchmarks.pages import run_parts, show
from uvula.data.labels import Labels
from uvula.data.textgrid import Interval, TextGrid, Tier
from uvula.data.tracks import layout_of, shapes_of
from uvula.io.files import corrections_path

CHROMIUM = (
    "--disable-gpu --disable-background-networking --disable-component-update --disable-sync "
    "--disable-quic --no-first-run"
)
PROBES = Path(__file__).with_suffix(".js")
PIXEL_MM = "2.4"
REFRESHES = 240
"""Four seconds of a 60 Hz display."""
SEEKS = 20
REPEATS = 32
PHONE_S = 0.08


@contextmanager
def opened(*arguments):
    """`uvula studio` in a process of its own, and its page at laptop size."""
    command = [UVULA, "studio", *arguments, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                program = shutil.which("chromium")
                browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM.split())
                page = browser.new_page(viewport={"width": 1440, "height": 800})
                page.set_default_timeout(600_000)
                page.add_init_script(path=PROBES)
                page.goto(server.stdout.readline().split()[-1])
                page.locator("#cover").wait_for(state="hidden")
                yield page
        finally:
            server.kill()


def work_s():
    """The processor time of the browser and the server so far, which other load hardly changes."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def pace(page, probe, *arguments):
    """A probe's pictures a second, and the milliseconds of work for each."""
    start = work_s()
    rate = page.evaluate(f"given => probes.{probe}(...given)", [REFRESHES, *arguments])
    return rate, 1000 * (work_s() - start) / REFRESHES


def keeping_up(video):
    """The title and the figures of one recording."""
    with opened(video, "--pixel-mm", PIXEL_MM) as page:
        page.locator("#queue button").first.wait_for()
        count = int(page.locator("#frame").get_attribute("max")) + 1
        page.evaluate("frame => probes.seek(frame)", count // 2)
        display_hz = pace(page, "idle")[0]
        paces = {"Stepping": pace(page, "step")}
        grip = page.evaluate("probes.onContour()")
        page.mouse.move(*grip)
        page.mouse.down()
        paces["Dragging"] = pace(page, "drag", grip)
        page.mouse.up()
        # The far seeks are too few for the page to have kept their frames.
        targets = np.random.default_rng(0).permutation(np.linspace(0, count - 1, SEEKS).astype(int))
        seeks = [page.evaluate("frame => probes.seek(frame)", int(frame)) for frame in targets]
    figures = {}
    for name, (rate_hz, work_ms) in paces.items():
        figures[f"{name}: share of the display's refreshes met"] = f"{rate_hz / display_hz:.0%}"
        figures[f"{name}: CPU time per refresh"] = f"{work_ms:.0f} ms"
    figures["Jumping to a frame: median"] = f"{np.median(seeks):.0f} ms"
    figures[f"Jumping to a frame: slowest of {SEEKS}"] = f"{max(seeks):.0f} ms"
    return f"{count:,} frames", figures


def long_video(folder):
    """The MP4 many times over, with its sound and a made-up tier of phones."""
    video, audio = repeat_video(MP4, folder / "long.mp4", REPEATS), uvula.read_audio(MP4)
    samples = np.tile(audio.samples, REPEATS)
    wavfile.write(folder / "long.wav", audio.rate_hz, samples)
    count = int(len(samples) / audio.rate_hz / PHONE_S)
    phones = tuple(Interval(PHONE_S * k, PHONE_S * (k + 1), "ptkaiu"[k % 6]) for k in range(count))
    textgrid = TextGrid((Tier("phones", phones),), 0, PHONE_S * count)
    uvula.write_textgrid(textgrid, folder / "long.TextGrid")
    return video


def responsiveness():
    with tempfile.TemporaryDirectory() as scratch:
        videos = shutil.copy(MP4, scratch), long_video(Path(scratch))
        show(pd.DataFrame(dict(map(keeping_up, videos))))


def adapting():
    """From the key to the new contours and the errors on screen.

    The corrections are the model's own contours, moved by a third of a pixel.
    """
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(shutil.copy(MP4, scratch))
        tracks = uvula.track(uvula.read_recording(video))
        layout, shapes = layout_of(tracks), shapes_of(tracks).astype(float) + 1 / 3
        for count in (5, 10, 30):
            frames = np.linspace(100, len(shapes) - 100, count).astype(int).tolist()
            labels = Labels({frame: layout.split(shapes[frame]) for frame in frames})
            uvula.write_labels(labels, corrections_path(video))
            with opened(video, "--pixel-mm", PIXEL_MM) as page:
                jobs = {
                    "rest": lambda: page.wait_for_timeout(1000),  # The page catches up.
                    "track": lambda: uvula.track(uvula.read_recording(video)),
                    "adapt": lambda: page.evaluate("probes.adapt()"),
                }
                times = best_times(jobs, repeats=2)
            rows[count] = {
                "Scoring, adapting and retracking, s": times["adapt"],
                "Tracking alone, s": times["track"],
                "Ratio": times["adapt"] / times["track"],
            }
    show(pd.DataFrame(rows).T.rename_axis("Corrected frames"))


def refitting():
    """From a landmark's move to the new fit on screen."""
    subject, rows = DATA / "palate" / "test" / "007", {}
    clicked = subject / "landmarks-clicked.json"
    landmarks = uvula.read_landmarks(clicked)
    kinds = {
        "Simulated MRI": "mri-thin.nii.gz",
        "Scan": "scan.ply",
        "Simulated probe trace": "zigzag.csv",
    }
    for title, name in kinds.items():
        data = uvula.read_spatial(subject / name)
        with (
            tempfile.TemporaryDirectory() as scratch,
            opened(shutil.copy(subject / name, scratch), "--landmarks", clicked) as page,
        ):
            page.locator("#save:enabled").wait_for()
            jobs = {
                "api": lambda data=data: uvula.fit_palate(data, landmarks=landmarks),
                "page": lambda: page.evaluate("probes.refit()"),
            }
            times = best_times(jobs, repeats=3)
        rows[title] = {
            "In the studio, s": times["page"],
            "`uvula.fit_palate` alone, s": times["api"],
            "Ratio": times["page"] / times["api"],
        }
    show(pd.DataFrame(rows).T.rename_axis("Data"))


if __name__ == "__main__":
    run_parts([responsiveness, adapting, refitting], needs=["rtmri/unlabelled", "palate/test"])
