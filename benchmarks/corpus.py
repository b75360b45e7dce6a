"""What a corpus run costs beyond tracking and measuring, and what sharing a palate does.

python -m benchmarks.corpus [large] [workers] [short] [sharing] [--scale 0.1]
"""

import argparse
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
from loky import cpu_count

import uvula
from benchmarks.common import MP4
from training.data import ALL, TEST, example, speaker
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.utterance import plan_utterance
from uvula.threads import one_blas_thread

LONG_FRAMES, SHORT_FRAMES, SPEAKERS = 2500, 12, 20
CORES = cpu_count()
# The system's account of a process's memory takes in its children, so the run reports its own.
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
    coordinator_mb: float


class Corpus:
    """Links to a few videos under many names. uvula tracks each name for itself."""

    def __init__(self, videos, count, preset):
        self.videos, self.count, self.preset = videos, count, preset
        self.folder = Path(tempfile.mkdtemp(dir=videos[0].parent))
        self.results = self.folder.with_suffix(".results")
        for number, video in enumerate(islice(cycle(videos), count)):
            name = f"{speaker(video)}s{number % SPEAKERS}_{number}"
            for suffix in (".mp4", ".TextGrid"):
                os.link(video.with_suffix(suffix), self.folder / f"{name}{suffix}")

    def run(self, workers=CORES):
        """The whole command, start-up and report included."""
        options = f"--corpus={self.preset}", "--speakers=prefix", f"--workers={workers}"
        command = [sys.executable, "-c", COMMAND, "run", self.folder, "-o", self.results, *options]
        os.sync()
        before = os.times()
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        *_, user_s, system_s, wall_s = np.subtract(os.times(), before)
        return Run(wall_s, user_s + system_s, int(printed.split()[-1]) / 1024)

    def in_process_s(self, sample):
        """One core's time to track and measure it all and write nothing, from a sample."""
        cv2.setNumThreads(1)
        times = []
        for video in islice(cycle(self.videos), sample + 1):
            start = time.process_time()
            with one_blas_thread():
                tracks = uvula.track(uvula.read_recording(video, corpus=self.preset))
                textgrid = uvula.read_textgrid(video.with_suffix(".TextGrid"))
                uvula.measure_intervals(uvula.tract_variables(tracks), textgrid, tier="phones")
            times.append(time.process_time() - start)
        return np.mean(times[1:]) * self.count  # The first pays for imports.


def annotate(video, duration_s):
    """A simulated TextGrid: the real clips have none."""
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
    return [annotate(path, LONG_FRAMES / 83.28)]


def short_videos(folder):
    """Half a second of each labelled clip."""
    videos = []
    for clip in ALL:
        recording, path = example(clip)[1], folder / f"{clip.stem}.mp4"
        frames = recording.take(range(20, 20 + SHORT_FRAMES))
        write_video(zip(frames, np.arange(SHORT_FRAMES) / 23.18, strict=True), path, fps=23.18)
        videos.append(annotate(path, SHORT_FRAMES / 23.18))
    return videos


def overhead(videos, preset, count, sample):
    corpus = Corpus(videos, count, preset)
    before_s = corpus.in_process_s(sample)
    first, again = corpus.run(), corpus.run()
    alone_s = (before_s + corpus.in_process_s(sample)) / 2
    frames = sum(entry.n_frames for entry in uvula.read_results(corpus.results).recordings)
    sizes = {
        pattern: sum(path.stat().st_size for path in corpus.results.glob(pattern)) / frames
        for pattern in ("tracks/*", "*.csv", ".uvula/*")
    }
    shutil.rmtree(corpus.results)
    tenth = Corpus(videos, max(CORES, count // 10), preset).run()
    return {
        "Corpus": f"{frames:,} frames in {count:,} recordings, on {CORES} cores",
        "In process, one core": f"{alone_s:.1f} s",
        "`uvula run`": f"{first.wall_s:.1f} s, {frames / first.wall_s:,.0f} frames/s",
        "Its time over the in-process cost per core": f"{first.wall_s / alone_s * CORES:.2f}",
        "Its CPU time over the in-process cost": f"{first.cpu_s / alone_s:.2f}",
        "CPU time per frame": f"{first.cpu_s / frames * 1e3:.3f} ms",
        "Overhead per recording": f"{(first.cpu_s - alone_s) / count * 1e3:.0f} ms",
        "A rerun with nothing to do": f"{again.wall_s:.1f} s, {again.wall_s / first.wall_s:.1%}",
        "Coordinator's memory": f"{first.coordinator_mb:.0f} MB",
        "The same for a tenth of the corpus": f"{tenth.coordinator_mb:.0f} MB",
        "Bytes per frame": ", ".join(f"{size:,.0f} in `{name}`" for name, size in sizes.items()),
    }


def large(folder, scale):
    return overhead(long_videos(folder), "usc-75", round(500 * scale), sample=8)


def short(folder, scale):
    return overhead(short_videos(folder), "usc-timit", round(2000 * scale), sample=len(ALL))


def workers(folder, scale):
    videos, count = long_videos(folder), round(100 * scale)
    Corpus(videos, 1, "usc-75").run()  # Compiles, if that is still to do.
    one, two = (Corpus(videos, count, "usc-75").run(workers).wall_s for workers in (1, 2))
    return {
        "Corpus": f"{count * LONG_FRAMES:,} frames in {count} recordings",
        "One worker": f"{one:.1f} s",
        "Two workers": f"{two:.1f} s, {one / two:.2f} times as fast",
    }


def sharing(folder, _):
    """Errors against the labels of two unseen speakers, with a palate each and a shared one."""
    corpus, rows = folder / "corpus", {}
    corpus.mkdir()
    for clip in TEST:
        shutil.copy(clip.with_suffix(".avi"), corpus)
    for title, rule in (("A palate per recording", "each"), ("A palate per speaker", "prefix")):
        results = uvula.run_corpus(
            corpus, folder / "results", speakers=rule, corpus="usc-timit", workers=1
        )
        errors = pd.concat(
            uvula.evaluate(uvula.read_tracks(entry.tracks), example(clip)[0])
            for clip, entry in zip(TEST, results.recordings, strict=True)
        )
        means = errors.query("metric == 'mean_distance'").groupby("part").error_mm.mean()
        rows[title] = f"hard palate {means['hard_palate']:.2f} mm, tongue {means['tongue']:.2f} mm"
    return rows


if __name__ == "__main__":
    parts = {part.__name__: part for part in (large, workers, short, sharing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; by default all")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the corpus's size")
    arguments = parser.parse_args()
    for part in [parts[name] for name in arguments.parts or parts]:
        with tempfile.TemporaryDirectory() as scratch:
            figures = part(Path(scratch), arguments.scale)
        print(f"\n| {part.__name__} | |\n|---|---|")
        print("\n".join(f"| {name} | {figure} |" for name, figure in figures.items()), flush=True)
