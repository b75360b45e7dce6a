"""TIFF stacks, with the planes, units and times that ImageJ and OME-TIFF declare."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uvula.data.recording import Recording
from uvula.io.guard import check_frame, check_size
from uvula.io.recordings.arrays import from_array, one_plane
from uvula.io.recordings.declared import (
    Turn,
    as_declared,
    in_mm,
    in_seconds,
    with_interval,
    with_times,
)
from uvula.io.recordings.pictures import read_pages
from uvula.io.recordings.stack import StackSource
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

_PRINTING_DPI = (72, 96, 150, 300, 600)
"""ImageJ keeps a picture's printing size as if it were a calibration in inches."""


def read_tiff(path: Path, series: str | None = None) -> Recording:
    """Only ImageJ's and OME's pixel sizes count. Other programs write a printing size."""
    import tifffile

    with _errors_raised(), tifffile.TiffFile(path) as file:
        page = file.pages.first
        check_frame(path, page.imagelength, page.imagewidth)
        by_tifffile = _suits_tifffile(page)
        pixels, axes = _by_tifffile(path, file) if by_tifffile else _by_pillow(path, file)
        is_inverted = page.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        if is_inverted and (by_tifffile or pixels.itemsize > 1):  # Pillow inverts 8 bits itself.
            check_size(path, [pixels.nbytes])
            pixels = (2**page.bitspersample - 1) - pixels if pixels.dtype.kind == "u" else -pixels
        recording = _frames(path, pixels, axes, series)
        turn = Turn.from_exif(page.tags.valueof("Orientation", 1) if by_tifffile else 1)
        per_width, per_height = (count or 1 for count in page.resolution)
        if file.is_ome:
            recording, sides_mm = _ome(path, recording, file.ome_metadata or "")
        else:
            notes = file.imagej_metadata or {}
            recording, sides_mm = _imagej(path, recording, notes, per_width, per_height)
    return as_declared(recording, path, sides_mm=sides_mm, aspect=per_height / per_width, turn=turn)


def _frames(path: Path, pixels: Array, axes: str, series: str | None) -> Recording:
    """`axes` are tifffile's letters: T for time, Z for planes, C for channels, S for colours."""
    if "S" in axes:  # Green, or grey without its alpha.
        pixels = np.moveaxis(pixels, axes.index("S"), 0)
        pixels, axes = pixels[1 if len(pixels) > 2 else 0], axes.replace("S", "")
    if not set(axes) <= set("TZCYX"):
        return from_array(path, pixels)
    time = next((letter for letter in "TZC" if letter in axes), None)
    pixels = np.moveaxis(pixels, axes.index(time), 0) if time else pixels[None]
    has_planes = "Z" in axes and time == "T"
    if pixels.shape[1:-2] == (3,) and not has_planes and not series:
        pixels = pixels[:, 1]  # Three channels are red, green and blue.
    else:
        pixels = one_plane(path, pixels, series)
    return Recording(StackSource(path, pixels.shape, pixels.__getitem__))


def _imagej(
    path: Path, recording: Recording, notes: dict[str, Any], per_width: float, per_height: float
) -> tuple[Recording, list[float]]:
    """The timed recording, and a pixel's sides. The file's `fps` is only a speed of playing."""
    if interval := notes.get("finterval"):
        recording = with_interval(
            recording, in_seconds(interval, str(notes.get("tunit", "s")), path)
        )
    unit = str(notes.get("unit", ""))
    if unit == "inch" and round(per_width) in _PRINTING_DPI:
        unit = ""
    down = in_mm(1 / per_height, str(notes.get("yunit", unit)), path)
    return recording, [in_mm(1 / per_width, unit, path), down]


def _ome(path: Path, recording: Recording, xml: str) -> tuple[Recording, list[float]]:
    """The timed recording, and a pixel's sides. The units are the schema's defaults."""
    from xml.etree import ElementTree

    pixels = ElementTree.fromstring(xml).findall(".//{*}Pixels")[0]

    def seconds(element: ElementTree.Element, name: str) -> float:
        return in_seconds(float(element.get(name, math.nan)), element.get(f"{name}Unit", "s"), path)

    planes = reversed(pixels.findall("{*}Plane"))  # So that each frame's first plane times it.
    times_s = {int(plane.get("TheT", 0)): seconds(plane, "DeltaT") for plane in planes}
    recording = with_interval(recording, seconds(pixels, "TimeIncrement"))
    recording = with_times(recording, np.array([times_s[frame] for frame in sorted(times_s)]))
    sides_mm = [
        in_mm(float(pixels.get(name, math.nan)), pixels.get(f"{name}Unit", "um"), path)
        for name in ("PhysicalSizeX", "PhysicalSizeY")
    ]
    return recording, sides_mm


def _suits_tifffile(page: TiffPage) -> bool:
    """tifffile streams, and keeps any depth. Pillow knows palettes and more compressions."""
    from tifffile import PHOTOMETRIC, TIFF

    if page.compression not in TIFF.DECOMPRESSORS:
        return False
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return page.bitspersample > 1
    return page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)


def _by_tifffile(path: Path, file: TiffFile) -> tuple[Array, str]:
    """The pixels, and a letter for each of their axes."""
    stack = file.series[0]
    if len(file.series) > 1 and all(other.shape == stack.shape for other in file.series):
        check_size(path, [len(file.series), stack.nbytes])
        return np.stack([other.asarray() for other in file.series]), f"I{stack.axes}"
    if stack.dataoffset is not None:
        stored = stack.dtype.newbyteorder(file.byteorder)
        return np.memmap(path, stored, "r", stack.dataoffset, stack.shape), stack.axes
    check_size(path, [stack.nbytes])
    return stack.asarray(), stack.axes


def _by_pillow(path: Path, file: TiffFile) -> tuple[Array, str]:
    """Pillow turns the pages itself, and inverts those of 8 bits whose lowest value is white."""
    pixels, stack = read_pages(path).pixels, file.series[0]
    sizes = {k: size for k, size in zip(stack.axes, stack.shape, strict=True) if k not in "YXS"}
    if math.prod(sizes.values()) != len(pixels):
        return pixels, "IYX"
    return pixels.reshape(*sizes.values(), *pixels.shape[1:]), "".join(sizes) + "YX"


@contextmanager
def _errors_raised() -> Iterator[None]:
    """tifffile only logs that a stack was cut short, and hands over its first page."""
    records: list[logging.LogRecord] = []
    logger = logging.getLogger("tifffile")
    # `append` returns None, so this filter keeps each record and lets none through.
    logger.addFilter(records.append)  # type: ignore[arg-type]
    try:
        yield
    finally:
        logger.removeFilter(records.append)  # type: ignore[arg-type]
    if any(record.levelno >= logging.ERROR for record in records):
        raise ValueError("a damaged TIFF")
