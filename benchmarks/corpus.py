"""What a corpus run costs, and whether sharing a palate costs accuracy."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
import pandas as pd

import uvula
from benchmarks.common import MP4
from benchmarks.pages import run_parts, show
from training.data import ALL, TEST, example, speaker
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.utterance import plan_utterance
from uvula.threads import one_blas_thread

WORKERS = 2
LONG_RECORDINGS = 500
LONG_FRAMES = 2500
SHORT_RECORDINGS = 400
SHORT_FRAMES = 12
NAMES_PER_SPEAKER = 20
"""Each real speaker's clips are listed under this many speakers' names."""
USC_75_FPS = 83.28
USC_TIMIT_FPS = 23.18
PLANNED_FRAMES = 10**8
# The system's account of a process's memory includes its children, so the run reports its own.
COMMAND = """
import re, sys
from uvula.cli import main
status = main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
sys.exit(status)
"""


class Run(NamedTuple):
    wall_s: float
    cpu_s: float
    main_process_mb: float


class Corpus:
    """Links to a few videos under many names. uvula tracks each name for itself."""

    def __init__(self, videos, count, preset):
        self.videos, self.count, self.preset = videos, count, preset
        self.folder = Path(tempfile.mkdtemp(dir=videos[0].parent))
        self.results = self.folder.with_suffix(".results")
        for number, video in enumerate(islice(cycle(videos), count)):
            name = f"{speaker(video)}s{number % NAMES_PER_SPEAKER}_{number}"
            for suffix in (".mp4", ".TextGrid"):
                os.link(video.with_suffix(suffix), self.folder / f"{name}{suffix}")

    def run(self):
        """The whole command, start-up and report included."""
        options = f"--corpus={self.preset}", "--speakers=prefix", f"--workers={WORKERS}"
        command = [sys.executable, "-c", COMMAND, "run", self.folder, "-o", self.results, *options]
        before = os.times()
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        *_, user_s, system_s, wall_s = np.subtract(os.times(), before)
        return Run(wall_s, user_s + system_s, int(printed.split()[-1]) / 1024)

    def plain_loop_s(self, sample):
        """The CPU time to track and measure it all and write nothing, from a sample.

        It also compiles whatever is still to compile, so that the run need not.
        """
        cv2.setNumThreads(1)
        times = []
        for video in islice(cycle(self.videos), sample + 1):
            start = time.process_time()
            with one_blas_thread():
                tracks = uvula.track(uvula.read_recording(video, corpus=self.preset))
                textgrid = uvula.read_textgrid(video.with_suffix(".TextGrid"))
                uvula.measure_intervals(uvula.tract_variables(tracks), textgrid, tier="phones")
            times.append(time.process_time() - start)
        return np.mean(times[1:]) * self.count  # The first one includes the imports.

    def size(self, pattern):
        return sum(path.stat().st_size for path in self.results.glob(pattern))


def with_textgrid(video, duration_s):
    """A simulated one: the real clips have none."""
    textgrid = plan_utterance(duration_s, np.random.default_rng(0))
    uvula.write_textgrid(textgrid, video.with_suffix(".TextGrid"))
    return video


def long_videos(folder):
    """The start of the long recording, copied without encoding it again."""
    path = folder / "sub001.mp4"
    with av.open(MP4) as source, av.open(path, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(video=0), LONG_FRAMES):
            packet.stream = stream
            output.mux(packet)
    return [with_textgrid(path, LONG_FRAMES / USC_75_FPS)]


def short_videos(folder):
    """Half a second of each labelled clip, after its opening silence."""
    videos, times = [], np.arange(SHORT_FRAMES) / USC_TIMIT_FPS
    for clip in ALL:
        recording, path = example(clip)[1], folder / f"{clip.stem}.mp4"
        frames = recording.take(range(20, 20 + SHORT_FRAMES))
        write_video(zip(frames, times, strict=True), path, fps=USC_TIMIT_FPS)
        videos.append(with_textgrid(path, SHORT_FRAMES / USC_TIMIT_FPS))
    return videos


def show_run(corpus, sample):
    """Run the corpus twice, and print the figures. Returns the first run, and the frames."""
    loop_s = corpus.plain_loop_s(sample)
    first, again = corpus.run(), corpus.run()
    frames = sum(entry.n_frames for entry in uvula.read_results(corpus.results).recordings)
    figures = {
        "Time from videos to tables and report": f"{first.wall_s:.0f} s",
        "Cores kept busy": f"{first.cpu_s / first.wall_s:.2f}",
        "CPU time per frame": f"{first.cpu_s / frames * 1e3:.2f} ms",
        "CPU time per recording": f"{first.cpu_s / corpus.count * 1e3:.0f} ms",
        "CPU time, divided by that of the plain loop": f"{first.cpu_s / loop_s:.2f}",
        "Time to run again when nothing has changed": f"{again.wall_s:.1f} s",
        "Peak memory of the main process": f"{first.main_process_mb:.0f} MB",
    }
    title = f"{frames:,} frames in {corpus.count:,} recordings"
    show(pd.DataFrame({title: figures}).rename_axis(f"With {WORKERS} workers"))
    return first, frames


def large():
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Corpus(long_videos(Path(scratch)), LONG_RECORDINGS, "usc-75")
        run, frames = show_run(corpus, sample=6)
        scale = PLANNED_FRAMES / frames
        needs = {"CPU time": f"{run.cpu_s * scale / 3600:.1f} hours"}
        for title, pattern in {
            "Disk for tracks": "tracks/*",
            "Disk for tables": "*.csv",
            "Disk for working files, which may be deleted afterwards": ".uvula/*",
        }.items():
            needs[title] = f"{corpus.size(pattern) * scale / 1e9:.0f} GB"
    title = f"{PLANNED_FRAMES / 1e6:.0f} million frames"
    show(pd.DataFrame({title: needs}).rename_axis("Scaled up from that run"))


def short():
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Corpus(short_videos(Path(scratch)), SHORT_RECORDINGS, "usc-timit")
        show_run(corpus, sample=len(ALL))


def sharing():
    """Errors against the labels of the test speakers, with a palate each and a shared one."""
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        corpus, output = Path(scratch, "corpus"), Path(scratch, "results")
        corpus.mkdir()
        for clip in TEST:
            shutil.copy(clip.with_suffix(".avi"), corpus)
        for title, rule in (("A palate per recording", "each"), ("A palate per speaker", "prefix")):
            results = uvula.run_corpus(corpus, output, speakers=rule, corpus="usc-timit", workers=1)
            errors = pd.concat(
                uvula.evaluate(uvula.read_tracks(entry.tracks), example(clip)[0])
                for clip, entry in zip(TEST, results.recordings, strict=True)
            )
            means = errors.query("metric == 'mean_distance'").groupby("part").error_mm.mean()
            rows[title] = {"Hard palate": means["hard_palate"], "Tongue": means["tongue"]}
    show(pd.DataFrame(rows).T.rename_axis("Mean distance from the labels, mm"))


if __name__ == "__main__":
    run_parts([large, short, sharing], needs=["rtmri/contours", "rtmri/unlabelled"])
