"""Recordings as pictures: one image, an animated one, or a folder. Colour gives its green."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uvula.data.names import folded
from uvula.data.recording import Recording
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.files import PICTURE_SUFFIXES
from uvula.io.guard import check_frame, check_size, choose, is_dicom, reading
from uvula.io.recordings.declared import Turn, as_declared, with_times
from uvula.io.recordings.stack import StackSource
from uvula.shape.arrays import Array

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "GIF")
"""Some of Pillow's other formats are read by running a program."""
_EXIF_ORIENTATION = 0x0112
"""The number of that tag."""
_LAST_COUNT = re.compile(r"\d+(?=\D*$)")
"""The last whole number in a name."""
_LAST_DECIMAL = re.compile(r"\d+(?:[.,](\d+))?(?=\D*$)")
"""The last number with its decimals, which are the group."""
_LONGEST_STEP = 20
"""Decimal numbers are not times if one step is this many usual ones. A round figure."""
_GAP_STEP = 1.75
"""A missing picture makes a step of two usual ones. This leaves room for rounded names."""


class Pages(NamedTuple):
    pixels: Array
    """(pages, rows, columns)"""
    shown_ms: list[float]
    """How long an animation shows each page; 0 if it does not say."""
    aspect: float
    """A pixel's width over its height."""
    turn: Turn


def read_picture(path: Path) -> Recording:
    """A picture, or the pages of an animated one."""
    pixels, shown_ms, aspect, turn = read_pages(path)
    recording = Recording(StackSource(path, pixels.shape, pixels.__getitem__))
    if min(shown_ms) > 0:
        recording = with_times(recording, np.cumsum([0, *shown_ms[:-1]]) / 1000)
    return as_declared(recording, path, aspect=aspect, turn=turn)


def read_folder(path: Path, series: str | None = None) -> Recording:
    """Each picture is one frame, turned and proportioned as its own file says."""
    found = _picture_series(path)
    counts = {name: f"{len(files)} frames" for name, files in found.items()}
    files = found[choose(path, "series", "series", counts, series)]
    _warn_of_gaps(path, files)
    first = _read_file(files[0])
    read = partial(_frames, files, first.image_shape)
    return Recording(StackSource(path, (len(files), *first.image_shape), read), first.pixel_mm)


def holds_pictures(folder: Path) -> bool:
    return bool(_picture_series(folder))


def read_pages(file: Path) -> Pages:
    from PIL import Image, ImageSequence

    with (
        reading(file, "a picture"),
        warnings.catch_warnings(action="ignore"),  # About metadata that nothing here reads.
        Image.open(file, formats=_PILLOW_FORMATS) as image,
    ):
        check_frame(file, image.height, image.width)
        check_size(file, [getattr(image, "n_frames", 1), *image.size], item_bytes=2)
        densities = [image.info[k] for k in ("dpi", "aspect", "jfif_density") if k in image.info]
        per_width, per_height = densities[0] if densities else (1, 1)
        pixels, shown_ms = [], []
        for page in ImageSequence.Iterator(image):
            is_grey = page.mode == "L" or page.mode.startswith(("I", "F"))
            pixels.append(np.asarray(page if is_grey else page.convert("RGB").getchannel("G")))
            shown_ms.append(page.info.get("duration", 0))
        aspect = float(per_height / per_width) if per_width and per_height else 1.0
        turn = Turn.from_exif(image.getexif().get(_EXIF_ORIENTATION, 1))
        return Pages(np.array(pixels), shown_ms, aspect, turn)


def _read_file(file: Path) -> Recording:
    from uvula.io.recordings.tiff import read_tiff

    with reading(file, "a picture"):
        return read_tiff(file) if file.suffix.lower() in (".tif", ".tiff") else read_picture(file)


def _frames(files: Sequence[Path], shape: tuple[int, int], wanted: Array) -> Array:
    frames = []
    for file in (files[index] for index in wanted):
        picture = _read_file(file)
        if picture.n_frames > 1:
            raise UvulaError(f"{file} is a whole recording, not one frame. Give that file alone.")
        if picture.image_shape != shape:
            raise UvulaError(f"{file} is not the size of {files[0].name}. Move it away.")
        frames.append(picture.take([0])[0])
    return np.stack(frames)


def _picture_series(folder: Path) -> dict[str, list[Path]]:
    """Each series of pictures in order, under a pattern such as `s1_#.png`.

    If no two names share a pattern, all the pictures are one series, unless they lie among DICOM.
    """
    files = sorted(folder.glob("[!.]*"), key=_number_order)
    pictures = [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES]
    named: dict[str, list[Path]] = {}
    for name, group in _by_pattern(pictures, _LAST_DECIMAL).items():
        if timed := _by_decimals(group):
            named[name] = timed
        else:
            named |= _by_pattern(group, _LAST_COUNT)
    several = {name: group for name, group in named.items() if len(group) > 1}
    if several or not named or any(map(is_dicom, files)):
        return several
    return {"all": pictures}


def _by_pattern(files: list[Path], number: re.Pattern[str]) -> dict[str, list[Path]]:
    named = defaultdict(list)
    for file in files:
        named[number.sub("#", file.name.lower())].append(file)
    return named


def _by_decimals(files: list[Path]) -> list[Path] | None:
    """In order, if the names end in times, as `t_0.04` and `t_0.2` do and `take1.12` does not."""
    found = [match for file in files if (match := _LAST_DECIMAL.search(file.name))]
    fractions = [match[1] or "" for match in found]
    if len(found) < 2 or not any(fractions):
        return None
    times = np.array([float(match[0].replace(",", ".")) for match in found])
    steps = np.diff(np.sort(times))
    # A count runs .9, .10, .11. Times either have a fixed number of decimals, or none ends in 0.
    is_counted = len(set(map(len, fractions))) > 1 and any(k[1:].endswith("0") for k in fractions)
    is_even = 0 < steps.min() <= steps.max() < _LONGEST_STEP * np.median(steps)
    return [files[place] for place in times.argsort()] if is_even and not is_counted else None


def _warn_of_gaps(folder: Path, files: list[Path]) -> None:
    """Pictures have no times, so each that is missing makes all later ones early."""
    numbers = [k[0] for file in files if (k := _LAST_DECIMAL.search(file.name))]
    if len(numbers) < len(files) or len(files) < 3:
        return
    steps = np.diff([float(number.replace(",", ".")) for number in numbers])
    gaps = steps > _GAP_STEP * np.median(steps)
    if gaps.any():
        after = files[gaps.argmax()].name
        message = (
            f"{folder} lacks a picture after {after}, so later frames will be timed too early."
        )
        warnings.warn(message, UvulaWarning, stacklevel=1)


def _number_order(file: Path) -> list[str | int]:
    """`2.png` comes before `10.png`."""
    parts = re.split(r"(\d+)", folded(file.name))
    return [int(part) if part.isdecimal() else part for part in parts]
