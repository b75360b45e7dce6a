"""Recordings as pictures: one image, a folder of them, or a TIFF stack. Colour gives its green."""

import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.io.files import PICTURE_SUFFIXES
from uvula.io.guard import check_frame, check_size, choose, is_dicom, reading
from uvula.io.recordings.stack import StackSource, intensities, square_pixel_mm
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    from tifffile import TiffFile

_IMAGEJ_UNITS_MM = {"mm": 1.0, "cm": 10.0, "um": 0.001, "micron": 0.001}


def read_folder(path: Path, *, series: str | None, **_: object) -> Recording:
    found = picture_series(path)
    if not found:
        from uvula.io.recordings.dicom import read_dicom_recording

        return read_dicom_recording(path, series=series)
    counts = {name: f"{len(files)} frames" for name, files in found.items()}
    return _recording(path, found[choose(path, "series", "series", counts, series)])


def picture_series(folder: Path) -> dict[str, list[Path]]:
    """Pictures in order of number, by what their names have besides numbers."""
    files = sorted(folder.glob("[!.]*"), key=_number_order)
    named = defaultdict(list)
    for file in files:
        if file.suffix.lower() in PICTURE_SUFFIXES:
            named[re.sub(r"\d+(?=\D*$)", "#", file.name.lower())].append(file)
    several = {name: group for name, group in named.items() if len(group) > 1}
    if several or not named or any(map(is_dicom, files)):
        return several
    return {"all": [file for (file,) in named.values()]}


def read_pictures(path: Path, **_: object) -> Recording:
    """A picture, or the pages of an animated one."""
    return Recording.from_array(intensities(_pages(path)))


def read_tiff(path: Path, **_: object) -> Recording:
    """ImageJ's pixel size and frame interval count; other programs write a printing size there."""
    import tifffile

    from uvula.io.recordings.arrays import from_array

    with _errors_raised(), tifffile.TiffFile(path) as file:
        page, notes = file.pages.first, file.imagej_metadata or {}
        check_frame(path, page.imagelength, page.imagewidth)
        # tifffile streams, and keeps any depth. Pillow knows palettes and more compressions.
        is_plain = page.photometric in (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)
        is_plain &= page.compression in tifffile.TIFF.DECOMPRESSORS
        pixels = _tiff_pixels(path, file) if is_plain else _pages(path)
        unit_mm = _IMAGEJ_UNITS_MM.get(notes.get("unit", ""), 0)
        pixel_mm = square_pixel_mm(path, *(unit_mm / (count or 1) for count in page.resolution))
    recording = from_array(path, pixels)
    fps = 1 / notes["finterval"] if notes.get("finterval") else None
    return replace(recording, pixel_mm=pixel_mm, fps=fps, retimed=fps is not None)


def _tiff_pixels(path: Path, file: "TiffFile") -> Array:
    stack = file.series[0]
    if len(file.series) > 1 and all(other.shape == stack.shape for other in file.series):
        check_size(path, [len(file.series), stack.nbytes])
        pixels = np.stack([other.asarray() for other in file.series])
    elif stack.dataoffset is not None:
        stored = stack.dtype.newbyteorder(file.byteorder)
        pixels = np.memmap(path, stored, "r", stack.dataoffset, stack.shape)
    else:
        check_size(path, [stack.nbytes])
        pixels = stack.asarray()
    if "S" not in stack.axes:
        return pixels
    samples = np.moveaxis(pixels, stack.axes.index("S") - stack.ndim, 0)
    return np.asarray(samples[1 if len(samples) > 2 else 0])  # Green, or grey without its alpha.


@contextmanager
def _errors_raised() -> Iterator[None]:
    """tifffile only logs that a stack was cut short, and hands over its first page."""
    records: list[logging.LogRecord] = []
    logger = logging.getLogger("tifffile")
    logger.addFilter(records.append)  # type: ignore[arg-type]
    try:
        yield
    finally:
        logger.removeFilter(records.append)  # type: ignore[arg-type]
    if any(record.levelno >= logging.ERROR for record in records):
        raise ValueError("a damaged TIFF")


def _recording(path: Path, files: Sequence[Path]) -> Recording:
    rows, columns = _picture(files[0]).shape
    read = partial(_pictures, files, (rows, columns))
    return Recording(StackSource(path, (len(files), rows, columns), read))


def _pictures(files: Sequence[Path], shape: tuple[int, int], wanted: Array) -> Array:
    frames = [_picture(files[index]) for index in wanted]
    for index, frame in zip(wanted, frames, strict=True):
        if frame.shape != shape:
            raise UvulaError(f"{files[index]} is not the size of {files[0].name}. Move it away.")
    return np.stack(frames)


def _picture(file: Path) -> Array:
    first: Array = _pages(file)[0]
    return first


def _pages(file: Path) -> Array:
    from PIL import Image, ImageSequence

    # Some other formats are read by running a program.
    formats = ("PNG", "JPEG", "BMP", "PPM", "TIFF")
    with (
        reading(file, "a picture"),
        warnings.catch_warnings(action="ignore"),  # About metadata, which nothing here reads.
        Image.open(file, formats=formats) as image,
    ):
        check_frame(file, image.height, image.width)
        check_size(file, [getattr(image, "n_frames", 1), *image.size], 2)
        is_grey = image.mode == "L" or image.mode.startswith(("I", "F"))
        pages = ImageSequence.Iterator(image)
        return np.array(
            [np.asarray(page if is_grey else page.convert("RGB").getchannel("G")) for page in pages]
        )


def _number_order(file: Path) -> list[str | int]:
    """`2.png` comes before `10.png`."""
    parts = re.split(r"(\d+)", file.name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
