"""Labels take hours to draw, so not even a Python program replaces them with a result."""

import re
from pathlib import Path

from uvula.errors import UvulaError
from uvula.io.files import PathLike
from uvula.io.guard import ascii_head, suffix_of
from uvula.io.overwrite import is_marked, may_overwrite

_LABEL_HEADER = re.compile(
    rb"^(?=.*\bframe\b)(?=.*\bcontour\b)(?=.*\bx(.?px)?\b)|region_shape_attributes|^\W*bodyparts\b",
    re.IGNORECASE | re.MULTILINE,
)
"""A header of our label table, of VIA's, or of DeepLabCut's."""


def check_not_labels(output: PathLike) -> None:
    """Refuse an output that would replace labels. Cheap, so that verbs call it before work."""
    if not may_overwrite() and holds_labels(Path(output)):
        raise UvulaError(
            f"{output} may hold labels. Give another name, or --overwrite to replace it."
        )


def holds_labels(path: Path) -> bool:
    """Whether the file may be labels. Whole tracks and our own exports are not."""
    if not path.is_file() or path.stat().st_size == 0:
        return False
    head = ascii_head(path)
    match suffix_of(path):
        case ".roi" | ".pts":
            return True
        case ".mat" | ".zip" | ".tif" | ".tiff":
            return not is_marked(path)
        case ".xlsx":
            return not is_marked(path) and _sheet_holds_labels(path)
    return bool(_LABEL_HEADER.search(head)) and not _holds_whole_tracks(path, head)


def _holds_whole_tracks(path: Path, head: bytes) -> bool:
    """Tracks with only some of their frames left are a label file."""
    # The cell `about` starts with the number of rows that were written.
    claim = re.search(rb'\{""rows"": (\d+)', head)
    if claim is None:
        return False
    with path.open("rb") as file:
        lines = sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(2**20), b""))
    return lines - 1 == int(claim[1])  # One line is the header.


def _sheet_holds_labels(path: Path) -> bool:
    from uvula.io.own.tidy import read_points

    try:
        read_points(path)
    except UvulaError:
        return False
    return True
