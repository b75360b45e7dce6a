"""A job is a function call whose result is cached under a digest of all that it depends on.

Its files are written whole or not at all, and a receipt after them. So a run may be killed at any
moment: a job that has a receipt is done, and the others are done again.
"""

import errno
import hashlib
import json
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from uvula.api.inputs import stamp_of
from uvula.corpus.results import FORMAT_VERSION, WORK
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.files import replacing
from uvula.io.text import given_encoding, text_encoding
from uvula.threads import one_blas_thread

VERSION = version("uvula")
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DIGITS = 24
"""Of a digest, in hexadecimal. With 96 bits, no two jobs share one by chance."""
_one_at_a_time = threading.Lock()
"""Jobs take turns, since warnings and thread limits belong to the whole process."""


class RunError(UvulaError):
    """A problem that no single recording causes, such as a full disk. The whole run stops."""


@dataclass(frozen=True)
class CachedJob:
    """`function(*outputs, **arguments)` writes the outputs, and returns what JSON can hold."""

    function: Callable[..., Any]
    arguments: dict[str, Any]
    key: str
    """The digest of all that the result depends on."""
    outputs: tuple[Path, ...]
    folder: Path
    """The results folder."""
    size: int = 1
    """Its share of a progress bar."""
    version: str = VERSION
    reads: dict[Path, object] = field(default_factory=dict)
    """The user's videos and models that it opens, each with its `stamp_of` when the run began."""
    encoding: str | None = field(default_factory=given_encoding)

    @property
    def receipt(self) -> Path:
        return self.folder / WORK / f"{self.key}.json"


@dataclass(frozen=True)
class Outcome:
    """What a job returned, or why it failed."""

    value: Any = None
    notes: list[str] = field(default_factory=list)
    """The warnings of the job."""
    error: str | None = None


def digest(*things: object) -> str:
    """A short hash of values whose `repr` is complete, which that of a long array is not."""
    return hashlib.sha256(repr((VERSION, FORMAT_VERSION, things)).encode()).hexdigest()[:_DIGITS]


def run_job(job: CachedJob) -> Outcome:
    """Do a job. Every one comes through here: in this process, a local worker or a cluster's."""
    if job.version != VERSION:
        raise RunError(f"A worker has uvula {VERSION}, not {job.version}. Install the same on all.")
    if not job.receipt.parent.is_dir():
        raise RunError(f"A worker cannot see {job.folder}. Give -o a folder that all can write to.")
    with _one_at_a_time, _one_thread(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UvulaWarning)
        try:
            with reporting_full_disk(job.folder), text_encoding(job.encoding):
                value = job.function(*job.outputs, **job.arguments)
                _check_unchanged(job)
                notes = [str(each.message) for each in caught if each.category is UvulaWarning]
                receipt = json.dumps({"value": value, "notes": notes, "files": _stamps(job)})
                with replacing(job.receipt) as partial:
                    partial.write_text(receipt)
        except RunError:
            raise
        except (UvulaError, OSError) as error:
            return Outcome(error=str(error))
        except Exception as error:  # Even a fault of ours must cost only this one job.
            return Outcome(error=f"{type(error).__name__}: {error}")
    return Outcome(json.loads(receipt)["value"], notes)  # As a rerun will read it.


def _check_unchanged(job: CachedJob) -> None:
    """Otherwise the result of one file would be filed under the key of another."""
    for path, stamp in job.reads.items():
        if stamp_of(path) != stamp:
            raise UvulaError(f"{path} changed while the run was working. Run it again.")


def cached_outcome(job: CachedJob) -> Outcome | None:
    """The outcome of a job that was done before, if its files are still as it left them."""
    try:
        receipt = json.loads(job.receipt.read_bytes())
        intact = receipt["files"] == _stamps(job)
    except OSError, ValueError:
        return None
    return Outcome(receipt["value"], receipt["notes"]) if intact else None


def _stamps(job: CachedJob) -> dict[str, list[int]]:
    """Each output's size and time of writing.

    The time is left out where the key is in the file's name, since no other job can replace that.
    """
    stamps = {}
    for path in job.outputs:
        status = path.stat()
        written = 0 if job.key in path.name else status.st_mtime_ns
        stamps[path.relative_to(job.folder).as_posix()] = [status.st_size, written]
    return stamps


@contextmanager
def reporting_full_disk(folder: Path) -> Iterator[None]:
    """Turn a full disk, however a library reports it, into one message."""
    try:
        yield
    except RunError:
        raise
    except Exception as error:
        cause: BaseException | None = error
        while cause:
            if getattr(cause, "errno", None) in _DISK_FULL:
                raise RunError(
                    f"The disk that holds {folder} is full. Finished work is safe: "
                    "make room, and run the same command again."
                ) from error
            cause = cause.__context__
        raise


@contextmanager
def _one_thread() -> Iterator[None]:
    """Cores are shared out by job, which is faster and gives the same numbers on any machine."""
    import cv2

    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with one_blas_thread():
            yield
    finally:
        cv2.setNumThreads(threads)
