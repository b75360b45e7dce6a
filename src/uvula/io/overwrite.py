"""The one rule for every command: a file that is not a result of uvula's needs `--overwrite`.

A CSV or an STL has no place to say who wrote it, and a mark would outlast the user's edits. So
commands note a digest of each result, in the folder where the user's programs keep their state.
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
_DIGEST_LETTERS = 24
"""96 bits, so two files never share one by chance. Stored digests have this length."""

_protects: ContextVar[bool] = ContextVar("protects", default=False)
_overwrites: ContextVar[bool] = ContextVar("overwrites", default=False)


@contextmanager
def overwrite_rule(*, protects: bool = True, overwrite: bool = False) -> Iterator[None]:
    """Within this block, uvula's writers treat existing files as its commands do.

    Outside it, a writer replaces any file that does not hold labels.

    Parameters
    ----------
    protects
        Refuse to replace a file, unless it is an unchanged result of uvula's.
    overwrite
        Replace any file, even labels, as `--overwrite` does.

    Examples
    --------
    >>> scan = uvula.read_mesh("demo/palate/scan.ply")
    >>> with uvula.overwrite_rule():
    ...     uvula.write_mesh(scan, "copy.stl")
    """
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
    is_protected = _protects.get() and path.is_file() and path.stat().st_size > 0
    if is_protected and not (may_overwrite() or is_marked(path) or _was_noted(path)):
        raise UvulaError(
            f"{path} is not a result of uvula's, or has been changed since. "
            "Give another name, or --overwrite to replace it."
        )


def note_result(path: Path) -> None:
    """Let later commands replace this file, for as long as nobody changes it."""
    if _protects.get():
        with suppress(OSError):  # The result stands. A rerun will only ask for --overwrite.
            _notes_path().parent.mkdir(parents=True, exist_ok=True)
            with _notes_path().open("ab") as notes:
                notes.write(_digest(path) + b"\n")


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
        return _digest(path) in _notes_path().read_bytes()
    return False


def _digest(path: Path) -> bytes:
    """Of the bytes and the time of writing. A moved file keeps both; a new copy does not."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(b"%d" % path.stat().st_mtime_ns)
    return digest.hexdigest()[:_DIGEST_LETTERS].encode()


def _notes_path() -> Path:
    from platformdirs import user_state_path

    return user_state_path("uvula", appauthor=False) / "results.txt"
