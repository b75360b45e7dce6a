"""Labels take hours to draw, so nothing that uvula computes may replace them."""

import re
import zipfile
from pathlib import Path

from uvula.errors import UvulaError
from uvula.io.files import PathLike
from uvula.io.guard import ascii_head, suffix_of

EXPORT_MARK = b"Exported by uvula"
"""In the header of our MATLAB files and masks, and the comment of our archives."""

_LABEL_HEADER = re.compile(
    rb"^(?=.*\bframe\b)(?=.*\bcontour\b)(?=.*\bx(.?px)?\b)|region_shape_attributes|^\W*bodyparts\b",
    re.IGNORECASE | re.MULTILINE,
)


def check_not_labels(output: PathLike) -> None:
    """Refuse an output that would replace labels. Cheap, so that verbs call it before work."""
    if holds_labels(Path(output)):
        raise UvulaError(
            f"{output} may hold labels, which uvula never overwrites. Give -o another name."
        )


def holds_labels(path: Path) -> bool:
    """Whether the file may be labels. Whole tracks and our own exports are not."""
    if not path.is_file() or path.stat().st_size == 0:
        return False
    head = ascii_head(path)
    match suffix_of(path):
        case ".roi" | ".pts":
            return True
        case ".mat":
            return EXPORT_MARK not in head
        case ".tif" | ".tiff":  # Drawn masks, or the recording itself.
            return EXPORT_MARK not in head
        case ".zip":
            return _zip_comment(path) != EXPORT_MARK
        case ".xlsx":
            return _sheet_holds_labels(path)
    return bool(_LABEL_HEADER.search(head)) and not _holds_whole_tracks(path, head)


def _holds_whole_tracks(path: Path, head: bytes) -> bool:
    """Tracks with only some of their frames left are a label file."""
    claim = re.search(rb'\{""rows"": (\d+)', head)
    if claim is None:
        return False
    with path.open("rb") as file:
        lines = sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(2**20), b""))
    return lines == int(claim[1]) + 1


def _zip_comment(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment
    except zipfile.BadZipFile:
        return b""


def _sheet_holds_labels(path: Path) -> bool:
    from uvula.io.own.tidy import read_points

    if _zip_comment(path) == EXPORT_MARK:
        return False
    try:
        read_points(path)
    except UvulaError:
        return False
    return True
