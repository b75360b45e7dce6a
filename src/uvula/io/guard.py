"""What every reader shares: a limit on size, one message for a damaged file, and choosing."""

import math
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from uvula.data.names import folded
from uvula.errors import UvulaError

MAX_BYTES = 2**30
"""The most that a reader holds in memory at once. Streamed recordings may be any length."""
MAX_SIDE_PX = 8192
_DICOM_FIELD = re.compile(rb"(?s)[\x02\x08]\0[\0-\x20]\0([A-Z]{2}.\0|[\0-\x7f]\0\0\0)")
"""A low tag of group 2 or 8, then its type and a short length, or only that length."""


class MissingOptionError(UvulaError):
    """The file is sound, but leaves a choice or a fact to the user."""

    def __init__(self, message: str, example: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.example = example or {}
        """An option with which the file would open."""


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


def check_size(
    path: Path, shape: Sequence[int], item_bytes: int = 1, *, limit: int = MAX_BYTES
) -> None:
    """Refuse what a header claims, before any memory is set aside for it."""
    size = math.prod(int(length) for length in shape) * item_bytes
    if size > limit:
        raise UvulaError(
            f"{path} claims to hold {size / 2**30:,.1f} GiB, and uvula loads at most "
            f"{limit // 2**30} GiB at once. It is damaged, or needs cropping."
        )


def check_file(path: Path, *, limit: int = MAX_BYTES) -> None:
    """Refuse a file that is too large to load, by its unpacked size if it is an archive."""
    size = path.stat().st_size
    if suffix_of(path) in (".xlsx", ".zip"):
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    check_size(path, [size], limit=limit)


def read_bytes(path: Path) -> bytes:
    check_file(path)
    return path.read_bytes()


def shape_text(shape: Sequence[int]) -> str:
    """As `92×68×68`, for a message."""
    return "×".join(map(str, shape))


def check_version(path: Path, found: float, newest: int) -> None:
    if found > newest:
        raise UvulaError(f"{path} was written by a newer uvula. Upgrade to open it.")


def check_frame(path: Path, rows: int, columns: int) -> None:
    if not 0 < min(rows, columns) <= max(rows, columns) <= MAX_SIDE_PX:
        raise UvulaError(
            f"{path} claims frames of {columns}×{rows} pixels; a side may be 1 to {MAX_SIDE_PX}."
        )


def choose(path: Path, what: str, option: str, names: Collection[str], choice: str | None) -> str:
    """The name that the user chose, in any letter case, or the only one.

    If `names` is a mapping, its values help the user to choose.
    """
    found = [name for name in names if choice in (name, None)]
    found = found or [name for name in names if folded(name) == folded(str(choice))]
    if len(found) == 1:
        return found[0]
    if not names:
        raise UvulaError(f"{path} holds no {what} that uvula can use.")
    notes = names if isinstance(names, Mapping) else {}
    listed = ", ".join(f"{name} ({notes[name]})" if notes else name for name in names)
    remedy = f"Give --{option} one of: {listed}."
    if choice is not None:
        raise UvulaError(f"{path} holds no {what} {choice!r}. {remedy}")
    raise MissingOptionError(
        f"{path} holds more than one {what}. {remedy}", {option: next(iter(names))}
    )


def suffix_of(path: Path) -> str:
    """In lower case and looking through `.gz`; `/` for a folder, and `.dcm` for any DICOM file."""
    if path.is_dir():
        return "/"
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    # Scanners leave the suffix out, or end the name in a number.
    return ".dcm" if not re.match(r"\.\d*[a-z]", suffix) and is_dicom(path) else suffix


def ascii_head(path: Path) -> bytes:
    """The ASCII among a file's first bytes, which tells a header in any encoding."""
    with path.open("rb") as file:
        return file.read(2**14).translate(None, bytes([0, *range(128, 256)])).replace(b"\r", b"\n")


def is_dicom(path: Path) -> bool:
    """By the word after the preamble or, in an old file without one, by its first field."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(132)
    return head[128:] == b"DICM" or bool(_DICOM_FIELD.match(head))
