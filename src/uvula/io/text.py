"""Turning the bytes of a text file into text."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TextIO

from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import check_file

_WINDOWS = "cp1252"
"""What Windows saves in Western Europe and the Americas. No file says that it is in this."""
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", _WINDOWS)
_SAMPLE_BYTES = 2**23
"""How much of a file tells its encoding. Nothing that people type is longer."""
_given_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def text_encoding(encoding: str | None) -> Iterator[None]:
    """Within this block, text files that are not Unicode are read in this encoding.

    Parameters
    ----------
    encoding
        Python's name for it, such as "cp1250" or "shift_jis". None changes nothing.

    Examples
    --------
    >>> with uvula.text_encoding("cp1250"):
    ...     grid = uvula.read_textgrid("demo/speech.TextGrid")
    """
    try:
        " ".encode(encoding or _WINDOWS)  # Only to see whether Python knows the name.
    except LookupError, UnicodeError:
        raise UvulaError(f"--encoding must name one, such as cp1250, not {encoding!r}.") from None
    token = _given_encoding.set(encoding or given_encoding())
    try:
        yield
    finally:
        _given_encoding.reset(token)


def given_encoding() -> str | None:
    """The encoding that the user named, if any."""
    return _given_encoding.get()


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as text, with `\\n` ending each line."""
    encoding = _encoding_of(path)
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError as error:
        raise UvulaError(
            f"{path} is not text in {encoding}. Save it as UTF-8, or give --encoding."
        ) from error


def read_text(path: Path) -> str:
    check_file(path)
    with open_text(path) as file:
        return file.read()


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UvulaError(f"{path}, line {error.lineno}, is not JSON: {error.msg}.") from error


def _encoding_of(path: Path) -> str:
    import chardet

    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    found = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    if found not in (_WINDOWS, None):
        return "utf-8" if found == "ascii" else found
    if given := given_encoding():
        return given
    _refuse_broken_utf8(path, sample)
    warnings.warn(
        f"{path} is not Unicode, so its encoding is a guess: Windows-1252. "
        "If its letters come out wrong, give --encoding, such as cp1250.",
        UvulaWarning,
        stacklevel=1,  # So that it is said once, however often the file is opened.
    )
    return _WINDOWS


def _refuse_broken_utf8(path: Path, sample: bytes) -> None:
    """One stray byte must not turn every `ʃ` of a file into `Êƒ`."""
    text = sample.decode(errors="replace")
    has_utf8_letters = re.search("[^\0-\x7f\ufffd]", text)  # U+FFFD replaces a bad byte.
    if has_utf8_letters:
        line = text.partition("\ufffd")[0].count("\n") + 1
        raise UvulaError(
            f"{path}, line {line}, is not UTF-8, though other letters of the file seem to be. "
            "Type that line again, or give --encoding."
        )
