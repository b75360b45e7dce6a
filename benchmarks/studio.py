"""The studio in headless Chromium: how it keeps up, and what adapting and refitting cost.

python -m benchmarks.studio [PART...], where a part is one of the functions in PARTS.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright
from scipy.io import wavfile

import uvula
from benchmarks.common import DATA, MP4, UVULA, best_times, repeat_video
from uvula.data.labels import Labels
from uvula.data.textgrid import Interval, TextGrid, Tier
from uvula.data.tracks import layout_of, shapes_of
from uvula.io.files import corrections_path
from uvula.io.spatial.read import read_spatial

CHROMIUM = (
    "--disable-gpu --disable-background-networking --disable-component-update --disable-sync "
    "--disable-quic --no-first-run"
)
PROBES = Path(__file__).with_suffix(".js")
PIXEL_MM = "2.4"
REFRESHES = 240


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
    with opened(video, "--pixel-mm", PIXEL_MM) as page:
        page.locator("#queue button").first.wait_for()
        count = int(page.locator("#frame").get_attribute("max")) + 1
        page.evaluate("frame => probes.seek(frame)", count // 2)
        display, paces = pace(page, "idle")[0], {"stepping": pace(page, "step")}
        grip = page.evaluate("probes.onContour()")
        page.mouse.move(*grip)
        page.mouse.down()
        paces["dragging"] = pace(page, "drag", grip)
        page.mouse.up()
        # The far seeks are too few for the page to have kept their frames.
        targets = np.random.default_rng(0).permutation(np.linspace(0, count - 1, 20).astype(int))
        seeks = [page.evaluate("frame => probes.seek(frame)", int(frame)) for frame in targets]
    print(f"{count:,} frames, on a display that refreshes {display:.1f} times a second")
    for name, (rate, work_ms) in paces.items():
        print(
            f"  {name}: {rate / display:.2f} of the display's rate, {work_ms:.0f} ms of work each"
        )
    print(f"  seeking: median {np.median(seeks):.0f} ms, slowest of 20 {max(seeks):.0f} ms")


def mp4(folder):
    keeping_up(shutil.copy(MP4, folder))


def long_video(folder):
    """The MP4 32 times over, with its sound and a phone every 80 ms."""
    video, audio = repeat_video(MP4, folder / "long.mp4", 32), uvula.read_audio(MP4)
    wavfile.write(folder / "long.wav", audio.rate_hz, np.tile(audio.samples, 32))
    phones = tuple(Interval(0.08 * k, 0.08 * (k + 1), "ptkaiu"[k % 6]) for k in range(15_000))
    uvula.write_textgrid(TextGrid((Tier("phones", phones),), 0, 1200), folder / "long.TextGrid")
    keeping_up(video)


def adapting(folder):
    """From the key to the new contours and the errors on screen.

    The corrections are the model's own contours, moved by a third of a pixel.
    """
    video = Path(shutil.copy(MP4, folder))
    tracks = uvula.track(uvula.read_recording(video))
    layout, shapes = layout_of(tracks), shapes_of(tracks).astype(float) + 1 / 3
    for count in (5, 10, 30):
        frames = np.linspace(100, 3100, count).astype(int).tolist()
        labels = Labels({frame: layout.split(shapes[frame]) for frame in frames})
        uvula.write_labels(labels, corrections_path(video))
        with opened(video, "--pixel-mm", PIXEL_MM) as page:
            jobs = {
                "rest": lambda: page.wait_for_timeout(1000),  # The lanes and the queue catch up.
                "track": lambda: uvula.track(uvula.read_recording(video)),
                "adapt": lambda: page.evaluate("probes.adapt()"),
            }
            times = best_times(jobs, repeats=3)
        print(
            f"adapting to {count} frames, scoring and retracking: {times['adapt']:.2f} s, "
            f"{times['adapt'] / times['track']:.2f} times tracking ({times['track']:.2f} s)"
        )


def refitting(folder):
    """From a landmark's move to the new fit on screen."""
    subject = DATA / "palate" / "test" / "007"
    landmarks = uvula.read_landmarks(subject / "landmarks-clicked.json")
    for name in ("mri-thin.nii.gz", "scan.ply", "zigzag.csv"):
        path, data = Path(shutil.copy(subject / name, folder)), read_spatial(subject / name)
        with opened(path, "--landmarks", subject / "landmarks-clicked.json") as page:
            page.locator("#save:enabled").wait_for()
            jobs = {
                "api": lambda data=data: uvula.fit_palate(data, landmarks=landmarks),
                "page": lambda: page.evaluate("probes.refit()"),
            }
            times = best_times(jobs, repeats=5)
        print(
            f"refitting {name}: {1000 * times['page']:.0f} ms, "
            f"{times['page'] / times['api']:.2f} times the API ({1000 * times['api']:.0f} ms)"
        )


PARTS = (mp4, long_video, adapting, refitting)

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
