"""On a real Dask scheduler with two worker processes. Each test leaves less of it for the next."""

import json
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from distributed import Client, LocalCluster

import uvula
from uvula.corpus import workers

# Without both, Dask listens on every interface, and probes an outside address to learn its own.
LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("dask"), {}

    def start(name, *arguments):
        command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK]
        with (folder / f"{name}.log").open("w") as log:
            processes[name] = subprocess.Popen(command, cwd=folder, stderr=log)

    try:
        start("scheduler", "scheduler", "--port=0", "--scheduler-file=scheduler.json")
        address = address_in(folder / "scheduler.json", processes["scheduler"])
        for name in ("one", "two"):
            start(name, "worker", address, "--nthreads=1", "--no-nanny", f"--name={name}")
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, processes=processes)
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def address_in(file, scheduler):
    while not (file.exists() and file.read_text().endswith("}")):
        assert scheduler.poll() is None
        time.sleep(0.1)
    return json.loads(file.read_text())["address"]


def test_results_equal_the_local_runs(cluster, fresh, clean, command):
    status, _, _ = command(*fresh.arguments("--scheduler", cluster.address))
    assert status == 0
    assert fresh.contents() == clean.contents()
    for process in cluster.processes.values():
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_killing_a_worker_loses_nothing(cluster, fresh, clean):
    victim, held = cluster.processes["one"], []

    def freeze_then_kill(stage, done, _):
        """Frozen, the worker is sure to hold a job when it dies."""
        if stage == "Tracking frames" and not done:
            victim.send_signal(signal.SIGSTOP)
        elif stage == "Tracking frames" and not held:
            with Client(cluster.address, set_as_default=False) as client:
                held.append(sum(map(len, client.processing("one").values())))
            victim.kill()

    results = fresh.run(workers=None, scheduler=cluster.address, progress=freeze_then_kill)
    assert held[0] > 0
    assert victim.wait() == -signal.SIGKILL
    assert not results.failures
    assert fresh.contents() == clean.contents()


def test_losing_the_scheduler_gets_a_message_and_loses_nothing(cluster, fresh, clean, monkeypatch):
    def kill_all(stage, *_):
        if stage == "Measuring frames":
            for process in cluster.processes.values():
                process.kill()

    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_S", 3)
    with pytest.raises(uvula.UvulaError, match="Lost the Dask scheduler"):
        fresh.run(workers=None, scheduler=cluster.address, progress=kill_all)
    assert fresh.work()["tracked"] == 0
    assert fresh.contents() == clean.contents()


def test_a_cluster_object_will_do_for_an_address(fresh):
    dashboards = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    size = {"n_workers": 1, "threads_per_worker": 1, "processes": False}
    with LocalCluster(protocol="tcp", host="127.0.0.1", **dashboards, **size) as local:
        checked = fresh.run(workers=None, scheduler=local, check_only=True)
    assert [entry.tier for entry in checked.recordings] == ["phones"] * 3


def test_an_address_without_a_scheduler_gets_a_message(fresh, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(uvula.UvulaError, match="Found no Dask scheduler"):
            fresh.run(workers=None, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
