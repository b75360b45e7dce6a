"""Killed runs, full disks and rival runs."""

import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest

import uvula
from uvula.corpus.jobs import CachedJob, RunError, run_job
from uvula.corpus.workers import CRASHED, LocalProcesses

MOMENTS = (np.arange(10) + np.random.default_rng(7).random(10)) / 10
"""As shares of a run's file operations: one in each tenth."""


def in_a_fork(work):
    """The exit status of a copy of this process, which has no imports to pay for."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # A fork has none of its parent's threads, and would wait for them.
    process = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    process.start()
    cv2.setNumThreads(threads)
    process.join(300)
    return process.exitcode


def run_watched(project, on_operation):
    """Call back before each opening, renaming or removal of a file in the results."""
    counter = itertools.count()

    def hook(event, arguments):
        if event in ("open", "os.rename", "os.remove") and ".partial" in str(arguments[0]):
            on_operation(next(counter))

    sys.addaudithook(hook)
    project.run()


@pytest.fixture(scope="module")
def operations(clean, tmp_path_factory):
    project = clean.at(tmp_path_factory.mktemp("counted"))
    shutil.copytree(clean.corpus, project.corpus)
    count = multiprocessing.get_context("fork").Value("i")
    assert in_a_fork(lambda: run_watched(project, partial(setattr, count, "value"))) == 0
    return count.value


@pytest.mark.parametrize("moment", MOMENTS, ids="{:.2f}".format)
def test_kill_9_then_a_rerun_equals_a_clean_run(fresh, clean, operations, moment):
    def kill(operation):
        if operation == int(moment * operations):
            os.kill(os.getpid(), signal.SIGKILL)

    assert in_a_fork(lambda: run_watched(fresh, kill)) == -signal.SIGKILL
    work = fresh.work()
    assert fresh.contents() == clean.contents()
    assert moment < 0.5 or work["tracked"] == 0


def test_a_rival_is_refused_and_workers_die_with_their_run(fresh, clean, command):
    program = Path(sys.executable).with_name("uvula")
    with subprocess.Popen([program, *fresh.arguments("--workers=2")]) as run:
        while not list(fresh.results.glob(".uvula/*.npz")):
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(signal.SIGSTOP)
        workers = psutil.Process(run.pid).children()
        status, _, error = command(*fresh.arguments("--workers=1"))
        run.kill()
    assert status == 1
    assert "Another run is writing to" in error
    assert len(workers) >= 2
    assert all(map(ends, workers))
    fresh.run()
    assert fresh.contents() == clean.contents()


def ends(process):
    for _ in range(600):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False


def test_a_job_that_kills_its_worker_fails_alone(tmp_path):
    (tmp_path / ".uvula").mkdir()
    fatal = CachedJob(partial(os._exit, 1), {}, "fatal", (), tmp_path)
    harmless = CachedJob(dict, {"answer": 42}, "harmless", (), tmp_path)
    workers = LocalProcesses(1)
    outcomes = {job.key: outcome for job, outcome in workers.run([fatal, harmless])}
    workers.close()
    assert outcomes["fatal"] == CRASHED
    assert outcomes["harmless"].value == {"answer": 42}


@pytest.mark.parametrize(
    "lost", ["models/*", ".uvula/*.npz", "tracks/A/01.nc", "frames.csv", "report.html"]
)
def test_a_full_disk_gets_one_message_and_corrupts_nothing(finished, clean, lost):
    """A limit on the size of files makes writes fail half way, as a full disk does."""
    next(finished.results.glob(lost)).unlink()
    before = finished.contents()

    def run_without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        with pytest.raises(RunError, match=r"is full\. Finished work is safe"):
            finished.run()

    assert in_a_fork(run_without_room) == 0
    assert finished.contents() | {"working files": []} == before | {"working files": []}
    finished.run()
    assert finished.contents() == clean.contents()


def test_a_disk_without_room_for_the_results_is_refused_before_tracking(fresh, monkeypatch):
    usage = shutil.disk_usage(fresh.corpus)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(uvula.UvulaError, match="too full"):
        fresh.run()
    assert not list(fresh.results.rglob("*.npz"))


def test_a_worker_that_is_not_like_the_run_says_so(tmp_path):
    with pytest.raises(RunError, match="cannot see"):
        run_job(CachedJob(dict, {}, "key", (), tmp_path))
    with pytest.raises(RunError, match="Install the same"):
        run_job(CachedJob(dict, {}, "key", (), tmp_path, version="0.0"))
