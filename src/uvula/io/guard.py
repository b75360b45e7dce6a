"""What every reader shares: limits on size, common error messages, and telling a file's type."""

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
"""The longest side of a frame. It is far past any scanner, so it only stops a damaged header."""
HEAD_BYTES = 2**14
"""How much of a file is searched for its header."""
_DICOM_PREAMBLE_BYTES = 128
"""The DICOM standard puts the word DICM after this many bytes."""
_DICOM_FIELD = re.compile(rb"(?s)[\x02\x08]\0[\0-\x20]\0([A-Z]{2}.\0|[\0-\x7f]\0\0\0)")
"""A low tag of group 2 or 8, then its type and a short length, or only that length."""


class MissingOptionError(UvulaError):
    """The file is valid, but leaves a choice or a fact to the user."""

    def __init__(self, message: str, example: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.example = example or {}
        """An option with which the file would open."""


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turn whatever a library raises about a damaged or mislabelled file into one message."""
    try:
        yield
    except UvulaError, PermissionError, ImportError:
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
    """The whole file, unless it is too large to load."""
    check_file(path)
    return path.read_bytes()


def shape_text(shape: Sequence[int]) -> str:
    """As `92×68×68`, for a message."""
    return "×".join(map(str, shape))


def check_version(path: Path, found: float, newest: int) -> None:
    """Refuse a format version that is newer than this release knows."""
    if found > newest:
        raise UvulaError(f"{path} was written by a newer uvula. Upgrade to open it.")


def check_frame(path: Path, rows: int, columns: int) -> None:
    """Refuse frames that are empty or impossibly large."""
    if not 0 < min(rows, columns) <= max(rows, columns) <= MAX_SIDE_PX:
        raise UvulaError(
            f"{path} claims frames of {columns}×{rows} pixels; a side may be 1 to {MAX_SIDE_PX}."
        )


def choose(path: Path, what: str, option: str, names: Collection[str], choice: str | None) -> str:
    """The name that the user chose, in any letter case, or the only one.

    The error calls each of the `names` a `what`, and asks for `--option`. If `names` is a mapping,
    its values are listed too, to help the user to choose.
    """
    found = [name for name in names if choice in (name, None)]
    found = found or [name for name in names if folded(name) == folded(str(choice))]
    if len(found) == 1:
        return found[0]
    if not names:
        raise UvulaError(f"{path} holds no {what} that uvula can use.")
    if isinstance(names, Mapping):
        listed = ", ".join(f"{name} ({note})" for name, note in names.items())
    else:
        listed = ", ".join(names)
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
    has_letters = re.match(r"\.\d*[a-z]", suffix)
    return ".dcm" if not has_letters and is_dicom(path) else suffix


def ascii_head(path: Path) -> bytes:
    """The ASCII among a file's first bytes. That finds a header in any encoding."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    not_ascii = bytes([0, *range(128, 256)])  # UTF-16 has a zero beside each ASCII letter.
    return head.translate(None, delete=not_ascii).replace(b"\r", b"\n")


def is_dicom(path: Path) -> bool:
    """By the word after the preamble or, in an old file without one, by its first field."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_DICOM_PREAMBLE_BYTES + len(b"DICM"))
    return head[_DICOM_PREAMBLE_BYTES:] == b"DICM" or bool(_DICOM_FIELD.match(head))
