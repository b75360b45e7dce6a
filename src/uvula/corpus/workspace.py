"""One run's hold on its results folder: it skips what is done, and clears what is stale."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from filelock import FileLock, Timeout

from uvula.api.inputs import stamp_of
from uvula.corpus.jobs import Job, Outcome, RunError, digest, needing_room, recall
from uvula.corpus.results import WORK, is_results
from uvula.corpus.workers import Workers
from uvula.errors import UvulaError

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with the stage, such as "Tracking frames", and its work done and expected."""
Name = TypeVar("Name")


@dataclass(frozen=True)
class Workspace:
    folder: Path
    workers: Workers
    progress: Progress | None
    _keys: set[str] = field(default_factory=set)
    _outputs: set[str] = field(default_factory=set)
    _stamps: dict[Path | None, object] = field(default_factory=dict)

    def job(
        self,
        function: Callable[..., Any],
        arguments: dict[str, Any],
        *,
        needs: object,
        writes: tuple[str, ...] = (),
        size: int = 1,
        reads: Iterable[Path | None] = (),
    ) -> Job:
        """`needs` is all that its result depends on. `writes` names files in the results folder,
        or gives just the suffix of a working file. `reads` are the user's files that it opens."""
        key = digest(function.__name__, needs)
        names = [f"{WORK}/{key}{name}" if name.startswith(".") else name for name in writes]
        outputs = tuple(self.folder / name for name in names)
        stamps = {path: self.stamp(path) for path in reads if path}
        return Job(function, arguments, key, outputs, self.folder, size, reads=stamps)

    def stamp(self, path: Path | None) -> object:
        """A user's file as this run first saw it, which was before it was read."""
        if path not in self._stamps:
            self._stamps[path] = stamp_of(path)
        return self._stamps[path]

    def do(
        self,
        stage: str,
        jobs: Mapping[Name, Job],
        *,
        bytes_per_size: int = 0,
    ) -> dict[Name, Outcome]:
        """Each job's outcome, from an earlier run or by doing it now."""
        distinct = {job.key: job for job in jobs.values()}
        self._keys.update(distinct)
        self._outputs.update(str(path) for job in distinct.values() for path in job.outputs)
        outcomes = {key: known for key, job in distinct.items() if (known := recall(job))}
        # Largest first, so that no core is left with a long job at the end.
        to_do = sorted(
            (j for j in distinct.values() if j.key not in outcomes), key=lambda j: -j.size
        )
        done, total = 0, sum(job.size for job in to_do)
        self._check_room(total * bytes_per_size)
        if to_do and self.progress:
            self.progress(stage, done, total)
        for job, outcome in self.workers.do(to_do):
            outcomes[job.key] = outcome
            done += job.size
            if self.progress:
                self.progress(stage, done, total)
        return {name: outcomes[job.key] for name, job in jobs.items()}

    def finish(self, stage: str, jobs: Sequence[Job]) -> None:
        """Do jobs that write for the whole corpus and so must not fail."""
        for outcome in self.do(stage, dict(enumerate(jobs))).values():
            if outcome.error:
                raise RunError(f"{outcome.error} Finished work is safe; run the command again.")

    def clear_stale(self) -> None:
        """Remove what earlier runs wrote and this one has no use for."""
        work = self.folder / WORK
        for path in [p for p in work.iterdir() if p.name.partition(".")[0] not in self._keys]:
            if path.suffix == ".json":
                with suppress(OSError, ValueError):
                    for name, (size, _) in json.loads(path.read_bytes())["files"].items():
                        self._remove_output((self.folder / name).resolve(), size)
            if path.name != "lock":
                path.unlink(missing_ok=True)
        _clear_partial_files(self.folder)

    def _remove_output(self, path: Path, size: int) -> None:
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
def claim(folder: Path, workers: Workers, progress: Progress | None) -> Iterator[Workspace]:
    """Take a results folder for one run. The system frees the lock however the run ends."""
    if folder.exists() and not is_results(folder):
        if not folder.is_dir():
            raise UvulaError(f"{folder} is a file. Give -o the name of a folder.")
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise UvulaError(f"{folder} holds other files. Give -o a new or empty folder.")
    with needing_room(folder):
        (folder / WORK).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / WORK / "lock").acquire(blocking=False)
        except Timeout:
            raise UvulaError(
                f"Another run is writing to {folder}. Wait for it, or give -o another folder."
            ) from None
        with lock, closing(workers):
            _clear_partial_files(folder)
            yield Workspace(folder, workers, progress)


def _clear_partial_files(folder: Path) -> None:
    """What a killed run, or a killed worker, was writing."""
    for leftover in list(folder.rglob(".partial-*")):
        leftover.unlink(missing_ok=True)
