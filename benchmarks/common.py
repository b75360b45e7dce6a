"""The real data, the independent scorers, and a fair stopwatch."""

import json
import subprocess
import sys
import time
from pathlib import Path

import av

from training.data import DATA

MP4 = DATA / "rtmri" / "unlabelled" / "sub001_2drt_01_vcv1_r1_video.mp4"
SCORERS = DATA.parent / "score"
UVULA = Path(sys.executable).with_name("uvula")


def require_scorer(scorer):
    if not (SCORERS / f"{scorer}.py").is_file():
        sys.exit(
            f"This needs the independent scorer {SCORERS / scorer}.py, which is not part of uvula. "
            "See docs/data.md."
        )


def score(scorer, *arguments):
    """The summary that one of the independent scorers prints."""
    require_scorer(scorer)
    command = [sys.executable, SCORERS / f"{scorer}.py", *arguments]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def best_times(jobs, *, repeats=5, clock=time.perf_counter):
    """The best time of each named job. They take turns, so that load falls on all alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(repeats):
        for name, job in jobs.items():
            start = clock()
            job()
            best[name] = min(best[name], clock() - start)
    return best


# A process inherits its parent's peak memory, so a small one goes between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def run_measured(*command):
    """The seconds and peak megabytes of one process."""
    printed = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command])
    return tuple(map(float, printed.split()))


def repeat_video(source, path, repeats):
    """The video's pictures several times over, copied without encoding them again."""
    with av.open(path, "w") as output:
        for repeat in range(repeats):
            with av.open(source) as container:
                video = container.streams.video[0]
                if not repeat:
                    stream = output.add_stream_from_template(video)
                for packet in container.demux(video):
                    if packet.dts is not None:
                        packet.pts += repeat * video.duration
                        packet.dts += repeat * video.duration
                        packet.stream = stream
                        output.mux(packet)
    return path
