"""Running jobs in a results folder: skipping those that are done, and clearing stale files."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from uvula.api.inputs import stamp_of
from uvula.corpus.jobs import (
    CachedJob,
    Outcome,
    RunError,
    cached_outcome,
    digest,
    reporting_full_disk,
)
from uvula.corpus.results import WORK, is_results
from uvula.corpus.workers import Workers
from uvula.errors import UvulaError

type StageProgress = Callable[[str, int, int], None]
"""Called with the stage, such as "Tracking frames", and its work done and expected."""
LOCK = "lock"


@dataclass(frozen=True)
class JobRunner:
    """Makes and runs the jobs of one run, and remembers which files they account for."""

    folder: Path
    workers: Workers
    progress: StageProgress | None
    _keys: set[str] = field(default_factory=set)
    _outputs: set[str] = field(default_factory=set)
    _stamps: dict[Path | None, object] = field(default_factory=dict)

    def job(
        self,
        function: Callable[..., Any],
        arguments: dict[str, Any],
        *,
        depends_on: object,
        writes: tuple[str, ...] = (),
        size: int = 1,
        reads: Iterable[Path | None] = (),
    ) -> CachedJob:
        """Describe a job without running it.

        It is done again only when `depends_on` changes. `writes` names its files in the results
        folder, or gives just the suffix of a working file. `reads` are the user's files that it
        opens. `size` is its share of the progress bar.
        """
        key = digest(function.__name__, depends_on)
        names = [f"{WORK}/{key}{name}" if name.startswith(".") else name for name in writes]
        outputs = tuple(self.folder / name for name in names)
        stamps = {path: self.stamp(path) for path in reads if path}
        return CachedJob(function, arguments, key, outputs, self.folder, size, reads=stamps)

    def stamp(self, path: Path | None) -> object:
        """A user's file as this run first saw it, which was before it was read."""
        if path not in self._stamps:
            self._stamps[path] = stamp_of(path)
        return self._stamps[path]

    def run[Name](
        self,
        stage: str,
        jobs: Mapping[Name, CachedJob],
        *,
        bytes_per_size: int = 0,
    ) -> dict[Name, Outcome]:
        """Each job's outcome, from an earlier run or by doing it now.

        `bytes_per_size` is the room on disk that each unit of a job's `size` will need.
        """
        distinct = {job.key: job for job in jobs.values()}
        self._keys.update(distinct)
        self._outputs.update(str(path) for job in distinct.values() for path in job.outputs)
        outcomes = {key: known for key, job in distinct.items() if (known := cached_outcome(job))}
        # Largest first, so that no core is left with a long job at the end.
        to_do = [job for job in distinct.values() if job.key not in outcomes]
        to_do.sort(key=lambda job: -job.size)
        done, total = 0, sum(job.size for job in to_do)
        self._check_room(total * bytes_per_size)
        if to_do and self.progress:
            self.progress(stage, done, total)
        for job, outcome in self.workers.run(to_do):
            outcomes[job.key] = outcome
            done += job.size
            if self.progress:
                self.progress(stage, done, total)
        return {name: outcomes[job.key] for name, job in jobs.items()}

    def run_or_stop(self, stage: str, jobs: Sequence[CachedJob]) -> None:
        """Run jobs that write for the whole corpus, so that a failure stops the run."""
        for outcome in self.run(stage, dict(enumerate(jobs))).values():
            if outcome.error:
                raise RunError(f"{outcome.error} Finished work is safe; run the command again.")

    def clear_stale(self) -> None:
        """Remove what earlier runs wrote and this one has no use for."""
        work = self.folder / WORK
        for path in list(work.iterdir()):
            if path.name.partition(".")[0] in self._keys:
                continue
            if path.suffix == ".json":  # A receipt, which lists what its job wrote.
                with suppress(OSError, ValueError):
                    for name, (size, _) in json.loads(path.read_bytes())["files"].items():
                        self._remove_output((self.folder / name).resolve(), size)
            if path.name != LOCK:
                path.unlink(missing_ok=True)
        _clear_partial_files(self.folder)

    def _remove_output(self, path: Path, size: int) -> None:
        """A file of another size has been edited by the user, and is kept."""
        stale = path.is_relative_to(self.folder) and str(path) not in self._outputs
        if stale and path.exists() and path.stat().st_size == size:
            path.unlink()

    def _check_room(self, needed: int) -> None:
        free = shutil.disk_usage(self.folder).free
        if needed > free:
            raise RunError(
                f"The results need about {needed / 1e6:,.0f} MB more, and the disk that holds "
                f"{self.folder} is too full: it has {free / 1e6:,.0f} MB free. "
                "Make room, or give -o a folder on another disk."
            )


@contextmanager
def lock_results_folder(
    folder: Path, workers: Workers, progress: StageProgress | None
) -> Iterator[JobRunner]:
    """Take a results folder for one run. The system frees the lock however the run ends."""
    if folder.exists() and not is_results(folder):
        if not folder.is_dir():
            raise UvulaError(f"{folder} is a file. Give -o the name of a folder.")
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise UvulaError(f"{folder} holds other files. Give -o a new or empty folder.")
    with reporting_full_disk(folder):
        (folder / WORK).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / WORK / LOCK).acquire(blocking=False)
        except Timeout:
            raise UvulaError(
                f"Another run is writing to {folder}. Wait for it, or give -o another folder."
            ) from None
        with lock, closing(workers):
            _clear_partial_files(folder)
            yield JobRunner(folder, workers, progress)


def _clear_partial_files(folder: Path) -> None:
    """What a killed run, or a killed worker, was writing."""
    for leftover in list(folder.rglob(".partial-*")):
        leftover.unlink(missing_ok=True)
