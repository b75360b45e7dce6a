"""What every reader shares: a limit on size, one message for a damaged file, and choosing."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from uvula.errors import UvulaError

MAX_BYTES = 2**30
"""The most that a reader holds in memory at once. Streamed recordings may be any length."""
MAX_SIDE_PX = 8192


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turn whatever a library raises about a damaged or mislabelled file into one message."""
    try:
        yield
    except (UvulaError, PermissionError, ImportError):
        raise
    except Exception as error:  # Parsers raise anything at all on bytes that they do not expect.
        raise UvulaError(
            f"{path} cannot be read as {what}. It is damaged, cut short, or another kind of file."
        ) from error


def check_size(path: Path, shape: Sequence[int], item_bytes: int = 1) -> None:
    """Refuse what a header claims, before any memory is set aside for it."""
    size = math.prod(int(length) for length in shape) * item_bytes
    if size > MAX_BYTES:
        raise UvulaError(
            f"{path} claims to hold {size / 2**30:,.1f} GiB, and uvula loads at most "
            f"{MAX_BYTES // 2**30} GiB at once. It is damaged, or needs cropping."
        )


def check_frame(path: Path, rows: int, columns: int) -> None:
    if not 0 < min(rows, columns) <= max(rows, columns) <= MAX_SIDE_PX:
        raise UvulaError(
            f"{path} claims frames of {columns}×{rows} pixels; a side may be 1 to {MAX_SIDE_PX}."
        )


def choose(path: Path, what: str, option: str, names: Collection[str], choice: str | None) -> str:
    """The name that the user chose, in any letter case, or the only one."""
    found = [name for name in names if choice in (name, None)]
    found = found or [name for name in names if name.casefold() == str(choice).casefold()]
    if len(found) == 1:
        return found[0]
    if not names:
        raise UvulaError(f"{path} holds no {what} that uvula can use.")
    problem = f"more than one {what}" if choice is None else f"no {what} {choice!r}"
    raise UvulaError(f"{path} holds {problem}. Give {option} one of: {', '.join(names)}.")


def suffix_of(path: Path) -> str:
    """In lower case, and looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def by_suffix(path: Path, formats: Mapping[str, str], what: str) -> Any:
    """The function, named as `module:function`, for this file's suffix. Only its module loads."""
    if suffix_of(path) not in formats:
        known = ", ".join(suffix for suffix in formats if suffix)
        raise UvulaError(f"{path} is not a kind of file that holds {what}. Use one of: {known}.")
    return resolve_name(f"uvula.io.{formats[suffix_of(path)]}")
