"""The real data, the independent scorers, and a fair stopwatch."""

import json
import subprocess
import sys
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"


def score(scorer, *arguments):
    """The summary that the scorer `contours` or `palate` prints."""
    command = [sys.executable, SHARED / "score" / f"{scorer}.py", *arguments]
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
