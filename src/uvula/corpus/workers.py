"""Where jobs run: in this process, on this machine's cores, or on a Dask cluster."""

import os
import re
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol

from uvula.corpus.jobs import CachedJob, Outcome, RunError, run_job
from uvula.errors import UvulaError, UvulaWarning

if TYPE_CHECKING:
    from distributed.deploy.cluster import Cluster as DaskCluster

type Scheduler = str | DaskCluster
"""An address, or a cluster such as dask-jobqueue's, which brings its own keys for TLS."""

CRASHED = Outcome(error="Its worker died. The file may be damaged, or too large for the memory.")
QUEUED_ON_CLUSTER = 2000
"""Enough to feed a thousand workers, and few enough to keep every process small."""
QUEUED_PER_PROCESS = 4
"""Enough that no local process waits for work. After a crash, these are tried one by one."""
CONNECT_TIMEOUT_S = 10
PARENT_CHECK_S = 0.1
"""How often a worker checks that its run is still alive."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_GIVE_ADDRESS = "Give --scheduler the address that Dask printed, such as tcp://127.0.0.1:8786."


class Workers(Protocol):
    """Nothing starts before the first job, so a run with nothing to do starts nothing."""

    def run(self, jobs: Sequence[CachedJob]) -> Iterator[tuple[CachedJob, Outcome]]:
        """Each job with its outcome, as they finish."""

    def close(self) -> None: ...


def choose_workers(count: int | None, scheduler: Scheduler | None, *, n_recordings: int) -> Workers:
    """From the options `--workers` and `--scheduler`."""
    if scheduler is not None:
        if count is not None:
            raise UvulaError("--workers counts local processes. Leave it out with --scheduler.")
        if isinstance(scheduler, str) and not re.search(r"[\w\]]:\d+/?$", scheduler):
            raise UvulaError(f"{scheduler!r} has no host and port. {_GIVE_ADDRESS}")
        return Cluster(scheduler)
    if count is None:
        from loky import cpu_count  # It respects a container's and a batch job's limits.

        count = cpu_count()
    if count < 1:
        raise UvulaError(f"--workers must be 1 or more, not {count}.")
    count = min(count, n_recordings)
    return LocalProcesses(count) if count > 1 else ThisProcess()


class ThisProcess:
    def run(self, jobs: Sequence[CachedJob]) -> Iterator[tuple[CachedJob, Outcome]]:
        return ((job, run_job(job)) for job in jobs)

    def close(self) -> None:
        pass


class LocalProcesses:
    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: Any = None

    def run(self, jobs: Sequence[CachedJob]) -> Iterator[tuple[CachedJob, Outcome]]:
        waiting = deque(jobs)
        while waiting:
            # A crash ends the whole pool. Its jobs run again one by one, to find the cause.
            suspects = yield from self._until_crash(waiting)
            for suspect in suspects:
                crashed_alone = yield from self._until_crash(deque([suspect]))
                if crashed_alone:
                    yield suspect, CRASHED

    def _until_crash(
        self, waiting: deque[CachedJob]
    ) -> Generator[tuple[CachedJob, Outcome], None, list[CachedJob]]:
        """Work through the queue. Returns the jobs that were under way if a process dies."""
        from loky import ProcessPoolExecutor

        self._pool = self._pool or ProcessPoolExecutor(
            self._count, initializer=_exit_with_parent, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        running: dict[Future[Outcome], CachedJob] = {}
        try:
            while waiting or running:
                while waiting and len(running) < QUEUED_PER_PROCESS * self._count:
                    future = self._pool.submit(run_job, waiting[0])
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    outcome = future.result()
                    yield running.pop(future), outcome
        except BrokenExecutor:
            self.close()
        return list(running.values())

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = None


def _exit_with_parent(parent: int) -> None:
    """A worker must not go on writing after its run was killed."""
    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all; the run ends its workers.

    def watch(run: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            while run.is_running() and run.status() != psutil.STATUS_ZOMBIE:
                time.sleep(PARENT_CHECK_S)
        os._exit(1)

    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()


class Cluster:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._address = scheduler if isinstance(scheduler, str) else scheduler.scheduler_address
        self._client: Any = None

    def run(self, jobs: Sequence[CachedJob]) -> Iterator[tuple[CachedJob, Outcome]]:
        if not jobs:
            return
        from distributed import KilledWorker, as_completed

        self._client = self._client or self._connect()
        waiting, running, finished = iter(jobs), {}, as_completed(loop=self._client.loop)

        def submit(count: int) -> None:
            for job in islice(waiting, count):
                # In a partial, the job is hidden from Dask, which would search it for tasks.
                future = self._client.submit(partial(run_job, job), pure=False)
                running[future.key] = job
                finished.add(future)

        try:
            submit(QUEUED_ON_CLUSTER)
            for future in finished:
                try:
                    outcome = future.result()
                except KilledWorker:  # The scheduler has tried it on several workers by now.
                    outcome = CRASHED
                yield running.pop(future.key), outcome
                submit(1)
        except (CancelledError, OSError) as error:
            raise RunError(
                f"Lost the Dask scheduler at {self._address}. Finished work is safe: "
                "start it again, and run the same command."
            ) from error

    def _connect(self) -> Any:
        from distributed import Client

        try:
            client = Client(self._scheduler, set_as_default=False, timeout=CONNECT_TIMEOUT_S)
        except (OSError, ValueError) as error:
            message = f"Found no Dask scheduler at {self._address}. {_GIVE_ADDRESS}"
            raise UvulaError(message) from error
        threads = client.nthreads().values()
        if not threads:
            warnings.warn("The scheduler has no workers yet; waiting.", UvulaWarning, stacklevel=2)
        elif max(threads) > 1:
            warnings.warn(
                "A worker does one job at a time, whatever its threads. "
                "For speed, start one per core: --nworkers CORES --nthreads 1.",
                UvulaWarning,
                stacklevel=2,
            )
        return client

    def close(self) -> None:
        if self._client:
            self._client.close()
