import json
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import pytest
from starlette.testclient import TestClient

import uvula
from uvula.io.video_writer import write_video
from uvula.simulate.speech import simulate_speech
from uvula.studio.opening import open_studio
from uvula.studio.server import make_app

QUIET = "--disable-background-networking --disable-component-update --disable-sync --no-first-run"


@pytest.fixture(scope="session")
def speech():
    return simulate_speech(90, seed=3)


@pytest.fixture(scope="session")
def _tracked_folder(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracked")
    frames = speech.recording.take(range(speech.recording.n_frames))
    stamped = zip(frames, speech.tracks.time_s.values, strict=True)
    write_video(stamped, folder / "s1.mp4", fps=speech.recording.fps, audio=speech.audio, crf=0)
    uvula.write_textgrid(speech.textgrid, folder / "s1.TextGrid")
    tracks = uvula.track(uvula.read_recording(folder / "s1.mp4", pixel_mm=2.94))
    uvula.write_tracks(tracks, folder / "s1.nc")
    return folder


@pytest.fixture
def video(_tracked_folder, tmp_path):
    """A simulated recording with sound, and with its TextGrid and tracks beside it."""
    return shutil.copytree(_tracked_folder, tmp_path / "data") / "s1.mp4"


class Client:
    """Talks to a studio in this process, as its page would."""

    def __init__(self, path, **options):
        self.studio = open_studio(path, **options)
        self.http = TestClient(make_app(self.studio, "token"), "http://127.0.0.1:8745")

    def post(self, name, **fields):
        return self.http.post(f"/token/api/{name}", json=fields)

    def __call__(self, name, **fields):
        reply = self.post(name, **fields)
        assert reply.status_code == 200, reply.text
        line, _, body = reply.content.partition(b"\n")

        def array(item):
            is_array = "dtype" in item
            return np.frombuffer(body[slice(*item["bytes"])], item["dtype"]) if is_array else item

        return json.loads(line, object_hook=array)

    def finished(self, name="0/status"):
        """The state of a job, once it has ended."""
        while (job := (state := self(name)).get("job", state))["busy"]:
            time.sleep(0.02)
        return job


@pytest.fixture
def connect():
    return Client


@dataclass
class Server:
    address: str
    process: subprocess.Popen

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def serve():
    """Starts `uvula studio` as a process of its own."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-c", "from uvula.cli import main; main()", "studio", *arguments]
        process = subprocess.Popen(
            [*command, "--no-browser", "--port", "0"], stdout=subprocess.PIPE, text=True
        )
        started.append(Server(process.stdout.readline().split()[-1], process))
        return started[-1]

    yield start
    for server in started:
        if server.process.poll() is None:
            server.kill()


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("no Chromium on PATH, which the studio's browser tests need")
    driver = pytest.importorskip("playwright.sync_api")
    driver.expect.set_options(timeout=30_000)
    with driver.sync_playwright() as playwright:
        flags = [*QUIET.split(), "--disable-quic"]
        launched = playwright.chromium.launch(executable_path=program, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a tab at laptop size. A fault in its scripts, or a request elsewhere, fails the test."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(30_000)
    faults, requested = [], []
    context.on("request", lambda request: requested.append(request.url))

    def open_tab(address):
        page = context.new_page()
        # The server's refusals reach the user as plain Errors; any other kind is a bug.
        page.on("pageerror", lambda error: error.name == "Error" or faults.append(error.stack))
        page.goto(address)
        page.locator("#cover").wait_for(state="hidden")
        return page

    yield open_tab
    context.close()
    assert not faults
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in requested)
