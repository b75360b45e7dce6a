"""Tracks a video, fits a palate and opens the studio with the installed `uvula`, in this folder.

python use_installed.py [VIDEO]. The video is by default the demo's simulated one.
"""

import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

UVULA = Path(sys.executable).with_name("uvula")


def uvula(*arguments):
    done = subprocess.run([UVULA, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


video = sys.argv[1] if len(sys.argv) > 1 else "demo/speech.mp4"
assert "compiling" in uvula("demo")
assert "compiling" not in uvula("track", video, "-o", "tracks.nc")
uvula("palate", "fit", "demo/palate/trace.csv", "-o", "palate.ply")

command = [UVULA, "studio", video, "--tracks", "tracks.nc", "--no-browser", "--port", "0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
    try:
        address = re.search(r"http://127\.0\.0\.1\S+", studio.stdout.readline())[0]
        browser = build_opener(ProxyHandler({}))
        page = browser.open(address).read().decode()
        files = re.findall(r'(?:src|href)="(static/[^"]+)"', page)
        assert files
        assert all(browser.open(address + name).read() for name in files)
    finally:
        studio.terminate()
print("The installed package tracks, fits a palate and serves the studio.")
