"""An AVI has no timestamps. Its index numbers the frames; without one, they are counted."""

import mmap
import re
from pathlib import Path

from av.container import InputContainer

from uvula.errors import UvulaError

_START = re.compile(rb"(?s)LIST.{4}movi")
_CHUNK = re.compile(rb"(?s)([ -~]{4})(.{4})")
"""A name and a size, which is how far off the next chunk is."""
_CHUNK_HEADER_BYTES = 8
_FRAME_OR_SOUND = re.compile(rb"\d\d(?:db|dc|wb)")
"""The name of such a chunk."""


def lacks_index(container: InputContainer) -> bool:
    """Whether this is an AVI whose index does not reach its last frame."""
    if container.format.name != "avi":
        return False
    for stream in container.streams.video:
        index = stream.index_entries
        if len(index) == 0 or index[len(index) - 1].timestamp + 1 != stream.frames:
            return True
    return False


def check_countable(path: Path) -> None:
    """Refuse a hole with frames or sound after it, since nothing tells how many were lost."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = _START.search(data)
        reached = start.start() if start else len(data)
        while chunk := _CHUNK.match(data, reached):
            # A list holds further chunks, after four letters that say of what kind.
            size = 4 if chunk[1] in (b"LIST", b"RIFF") else int.from_bytes(chunk[2], "little")
            reached = chunk.end() + size
            if size % 2 and not _FRAME_OR_SOUND.match(data, reached):
                reached += 1  # Most writers pad a chunk to an even size.
        # A file that was cut short may end within a chunk's name and size.
        if reached + _CHUNK_HEADER_BYTES <= len(data) and _FRAME_OR_SOUND.search(data, reached):
            raise UvulaError(
                f"{path} is damaged near byte {reached:,} and has lost its index, so nothing "
                "tells the times of the later frames. Find a whole copy."
            )
