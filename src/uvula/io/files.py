"""Checks before reading, and writing that is all or nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uvula.errors import UvulaError
from uvula.io.overwrite import check_replaceable, note_result

type PathLike = str | os.PathLike[str]
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".gif", ".tif", ".tiff")


def existing(path: PathLike) -> Path:
    """The path of an input, which must be there and hold something."""
    path = Path(path)
    if not path.exists():
        raise UvulaError(f"{path} does not exist.")
    if path.is_file() and path.stat().st_size == 0:
        raise UvulaError(f"{path} is empty.")
    return path


def stem_of(video: Path) -> str:
    """`s1` for `s1.avi`, `s1.nii.gz` and the folder `s1`."""
    if video.is_dir():
        return video.name
    return Path(video.stem).stem if video.suffix.lower() == ".gz" else video.stem


def corrections_path(video: PathLike) -> Path:
    """Where the corrections of a recording are saved, and where the next run looks for them."""
    video = Path(video)
    return video.with_name(stem_of(video) + ".labels.csv")


def check_output(
    output: PathLike, *inputs: PathLike | None, suffixes: tuple[str, ...] = ()
) -> None:
    """Refuse, before any work, an output that is a folder, an input, or a file of the user's."""
    output = Path(output)
    if output.is_dir():
        raise UvulaError(f"{output} is a folder. Give -o a file name.")
    if suffixes and output.suffix.lower() not in suffixes:
        raise UvulaError(f"{output} must end in {' or '.join(suffixes)}.")
    for path in inputs:
        if path and output.exists() and Path(path).exists() and _is_part(output, Path(path)):
            raise UvulaError(f"{output} is an input of this command. Give -o another name.")
    check_replaceable(output)


def _is_part(output: Path, source: Path) -> bool:
    """Whether the output is the source, or a picture in a source folder, and so maybe a frame."""
    is_picture = output.suffix.lower() in PICTURE_SUFFIXES
    return output.samefile(source) or (is_picture and output.parent.samefile(source))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A hidden name to write to, with the same suffixes; renamed to `path` on success."""
    path = Path(path)
    check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the new name on an empty file.
        partial.replace(path)
        note_result(path)
    finally:
        partial.unlink(missing_ok=True)
