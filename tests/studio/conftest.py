import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from threading import Thread

import numpy as np
import pytest
import uvicorn
from starlette.testclient import TestClient

import uvula
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.speech import simulate_speech
from uvula.studio.opening import open_studio
from uvula.studio.server import make_app

QUIET = "--disable-background-networking --disable-component-update --disable-sync --no-first-run"
PATIENCE_MS = 180_000
"""A first fit or table also compiles its inner loops."""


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


@pytest.fixture
def serve():
    """Serves a path from a thread, which spares the imports, and returns the page's address."""
    with ExitStack() as stopping:

        def start(path, **options):
            listener = socket.create_server(("127.0.0.1", 0))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            app = make_app(open_studio(path, **options), "token")
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
            thread = Thread(target=server.run, args=[[listener]])
            thread.start()
            stopping.callback(thread.join)
            stopping.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}/token/"

        yield start


@pytest.fixture
def launch():
    """Starts `uvula studio` as a process of its own, and returns it with the page's address."""
    with ExitStack() as stopping:

        def start(*arguments, port=0):
            command = [sys.executable, "-c", "from uvula.cli import main; main()", "studio"]
            command += [*arguments, "--no-browser", "--port", str(port)]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            stopping.enter_context(process)
            stopping.callback(process.kill)
            return process, process.stdout.readline().split()[-1]

        yield start


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("no Chromium on PATH, which the studio's browser tests need")
    driver = pytest.importorskip("playwright.sync_api")
    driver.expect.set_options(timeout=PATIENCE_MS)
    with driver.sync_playwright() as playwright:
        flags = [*QUIET.split(), "--disable-quic", "--disable-gpu"]
        launched = playwright.chromium.launch(executable_path=program, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a tab at laptop size. A fault in its scripts or a request elsewhere fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE_MS)
    faults, requested = [], []
    context.on("request", lambda request: requested.append(request.url))

    def open_tab(address, *, wait=True):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(address)
        if wait:
            page.locator("#cover").wait_for(state="hidden")
        return page

    yield open_tab
    context.close()
    assert not faults
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in requested)
