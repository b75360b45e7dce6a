"""The one rule for every command: a file that is not a result of uvula's needs `--overwrite`.

A CSV or an STL has no place to say who wrote it, and a mark would outlast the user's edits. So
commands note a fingerprint of each result, in the user's own folder for the state of programs.
"""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from uvula.errors import UvulaError
from uvula.io.guard import ascii_head, suffix_of

EXPORT_MARK = b"Exported by uvula"
"""In the header of our MATLAB files and masks, and the comment of our archives and sheets."""

_protects: ContextVar[bool] = ContextVar("protects", default=False)
_overwrites: ContextVar[bool] = ContextVar("overwrites", default=False)


@contextmanager
def overwrite_rule(*, protects: bool = True, overwrite: bool = False) -> Iterator[None]:
    """Within this block, writing `protects` the user's files, unless the user said `overwrite`."""
    tokens = _protects.set(protects), _overwrites.set(overwrite or may_overwrite())
    try:
        yield
    finally:
        for token in tokens:
            token.var.reset(token)


def may_overwrite() -> bool:
    """Whether the user gave `--overwrite`."""
    return _overwrites.get()


def check_replaceable(path: Path) -> None:
    """Refuse to replace a file of the user's."""
    is_taken = _protects.get() and path.is_file() and path.stat().st_size > 0
    if is_taken and not (may_overwrite() or is_marked(path) or _was_noted(path)):
        raise UvulaError(
            f"{path} is not a result of uvula's, or has been changed since. "
            "Give another name, or --overwrite to replace it."
        )


def note_result(path: Path) -> None:
    """Let later commands replace this file, for as long as nobody changes it."""
    if _protects.get():
        with suppress(OSError):  # The result stands. A rerun will only ask for --overwrite.
            _notes().parent.mkdir(parents=True, exist_ok=True)
            with _notes().open("ab") as notes:
                notes.write(_fingerprint(path) + b"\n")


def is_marked(path: Path) -> bool:
    """Whether the file itself says that it is a result, as tracks, models and some exports do."""
    with suppress(OSError, zipfile.BadZipFile):
        match suffix_of(path):
            case ".mat" | ".tif" | ".tiff":
                return EXPORT_MARK in ascii_head(path)
            case ".zip" | ".xlsx":
                with zipfile.ZipFile(path) as archive:
                    return archive.comment == EXPORT_MARK
            case ".nc" | ".h5":
                import h5py

                with h5py.File(path) as file:
                    return "uvula_version" in file.attrs
    return False


def _was_noted(path: Path) -> bool:
    with suppress(OSError):
        return _fingerprint(path) in _notes().read_bytes()
    return False


def _fingerprint(path: Path) -> bytes:
    """It survives a move. The time tells a result from a source that has the same bytes."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(b"%d" % path.stat().st_mtime_ns)
    return digest.hexdigest()[:24].encode()


def _notes() -> Path:
    from platformdirs import user_state_path

    return user_state_path("uvula", appauthor=False) / "results.txt"
