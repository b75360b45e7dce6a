"""DICOM files and folders, as a recording or as a volume.

Only geometry, timing and series numbers are kept. Times count from the first frame, so no name,
date or identifier can reach a result or a message.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydicom

from uvula.data.recording import Recording
from uvula.data.spatial import Volume
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import check_frame, check_size, choose, is_dicom, reading
from uvula.io.itk import read_image
from uvula.io.space import LPS_TO_RAS
from uvula.io.stack import StackSource, intensities, square_pixel_mm
from uvula.shape.arrays import Array

_DAY_S = 86400
_EPOCH = date(1980, 1, 1).toordinal()


class _Slice(NamedTuple):
    file: Path
    place: int
    """Among the frames of its file."""
    instance: int
    clocks_s: tuple[float, ...]
    """Its time by each field that may hold one, the most trusted first; NaN where absent."""
    shape: tuple[int, int]
    spacing: tuple[float, ...]
    """Between rows, then between columns."""
    position: tuple[float, ...]
    directions: tuple[float, ...]


def read_dicom_recording(path: Path, *, series: str | None, **_: object) -> Recording:
    """In order of acquisition. Each plane of a multi-plane series counts as a series."""
    found = {}
    for name, slices in _series(path).items():
        planes = defaultdict(list)
        for item in slices:
            planes[tuple(np.round([*item.position, *item.directions], 1))].append(item)
        if len(planes) == 1:
            found[name] = slices
        elif len(planes) < len(slices):
            found |= {f"{name}.{k}": planes[plane] for k, plane in enumerate(sorted(planes), 1)}
    if not found:
        raise UvulaError(f"{path} holds a volume, where a recording has one plane over time.")
    slices, time_s = _in_time_order(path, _chosen(path, found, series))
    source = StackSource(path, (len(slices), *slices[0].shape), partial(_pixels, slices), time_s)
    pixel_mm = square_pixel_mm(*slices[0].spacing) if slices[0].spacing else None
    return Recording(source, pixel_mm, None if time_s is None else _rate(time_s))


def read_dicom_volume(path: Path, series: str | None) -> Volume:
    found = {name: slices for name, slices in _series(path).items() if _is_volume(slices)}
    if not found:
        raise UvulaError(f"{path} holds no series of parallel slices. Give the series' folder.")
    slices = _chosen(path, found, series)
    check_size(path, [len(slices), *slices[0].shape], 2)
    along_row, along_column = np.reshape(slices[0].directions, (2, 3))
    normal = np.cross(along_row, along_column)
    slices.sort(key=lambda item: float(normal @ item.position))
    steps = np.diff([item.position for item in slices], axis=0)
    step = steps.mean(axis=0)
    if np.abs(steps - step).max() > 0.05 * np.linalg.norm(step):
        raise UvulaError(f"{path} has unevenly spaced slices. Check that no file is missing.")
    down, across = slices[0].spacing
    axes = np.column_stack([along_row * across, along_column * down, step, slices[0].position])
    affine = np.vstack([LPS_TO_RAS[:, None] * axes, [0, 0, 0, 1]])
    return Volume(intensities(_pixels(slices, np.arange(len(slices)))).T, affine)


def holds_volume(path: Path, series: str | None) -> bool:
    found = _series(path)
    return _is_volume(found[series] if series in found else max(found.values(), key=len))


def _rate(time_s: Array) -> float | None:
    """Clocks tick coarsely, so average the steps, but leave out those over a dropped frame."""
    steps = np.diff(time_s)
    return float(f"{1 / steps[steps < 1.5 * np.median(steps)].mean():.6g}") if len(steps) else None


def _is_volume(slices: Sequence[_Slice]) -> bool:
    first = slices[0]
    return (
        len({item.position for item in slices}) == len(slices) > 1
        and all(item.spacing and item.position and item.directions for item in slices)
        and np.allclose([item.directions for item in slices], first.directions, atol=1e-3)
    )


def _chosen(path: Path, found: dict[str, list[_Slice]], series: str | None) -> list[_Slice]:
    sizes = {k: "{0} images of {2}×{1}".format(len(s), *s[0].shape) for k, s in found.items()}
    return found[choose(path, "series", "series", sizes, series)]


def _in_time_order(path: Path, slices: list[_Slice]) -> tuple[list[_Slice], Array | None]:
    slices = sorted(slices, key=lambda item: (item.instance, item.file, item.place))
    for clock in np.transpose([item.clocks_s for item in slices]):
        if np.isfinite(clock).all() and len(set(clock)) == len(clock):
            if np.ptp(clock) > _DAY_S / 2:  # It ran past midnight, with no date.
                clock = (clock + _DAY_S / 2) % _DAY_S
            order = clock.argsort()
            return [slices[index] for index in order], np.round(clock[order] - clock.min(), 6)
    if len({item.file for item in slices}) > 1:
        message = f"{path} does not time each frame, so they are in order of instance number."
        warnings.warn(message, UvulaWarning, stacklevel=4)
    return slices, None


def _pixels(slices: Sequence[_Slice], wanted: Array) -> Array:
    frames = []
    for file, group in groupby((slices[index] for index in wanted), lambda item: item.file):
        items = list(group)
        with reading(file, "DICOM"):
            pixels = read_image(file, "GDCMImageIO").pixels.reshape(-1, *items[0].shape)
            frames.append(pixels[[item.place for item in items]])
    return np.concatenate(frames)


def _series(path: Path) -> dict[str, list[_Slice]]:
    """By series number, with a letter where two share one."""
    files = [path] if path.is_file() else filter(is_dicom, sorted(path.rglob("[!.]*")))
    groups, seen = defaultdict(list), set()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They quote the values that they complain of.
        for file in files:
            with reading(file, "DICOM"):
                header = pydicom.dcmread(file, stop_before_pixels=True)
                identity = header.get("SOPInstanceUID"), header.get("InstanceNumber")
                if file.name.upper() == "DICOMDIR" or (identity[0] and identity in seen):
                    continue
                seen.add(identity)
                if "Rows" in header:
                    number, uid = header.get("SeriesNumber") or 0, header.get("SeriesInstanceUID")
                    key = int(number), str(uid), header.Rows, header.Columns
                    groups[key] += _slices(file, header)
    if not groups:
        raise UvulaError(f"{path} holds no pictures or DICOM images.")
    found = {}
    for number, same in groupby(sorted(groups), lambda key: key[0]):
        keys = list(same)
        for place, key in enumerate(keys):
            found[f"{number}{chr(ord('a') + place) if len(keys) > 1 else ''}"] = groups[key]
    return found


def _slices(file: Path, header: pydicom.Dataset) -> Iterator[_Slice]:
    count, shape = int(header.get("NumberOfFrames") or 1), (header.Rows, header.Columns)
    check_frame(file, *shape)
    check_size(file, [count, max(shape[0] * shape[1], 1024)], 2)
    steps_ms = header.get("FrameTimeVector") or [header.get("FrameTime") or np.nan] * count
    offsets_s = np.cumsum([0, *np.array(steps_ms, float, ndmin=1)[1:]]) / 1000
    clocks_s = np.array(
        [
            _seconds(header.get("AcquisitionDateTime")),
            _seconds(header.get("AcquisitionTime"), header.get("AcquisitionDate") or "00010101"),
            _seconds(header.get("ContentTime"), header.get("ContentDate") or "00010101"),
            float(header.get("TriggerTime") or 0) / 1000,
        ]
    )
    shared = header.get("SharedFunctionalGroupsSequence") or []
    per_frame = header.get("PerFrameFunctionalGroupsSequence") or [pydicom.Dataset()] * count
    for place in range(count):
        field = partial(_field, header, [per_frame[place], *shared])
        own_s = [
            _seconds(field("FrameContentSequence", f"Frame{kind}DateTime"))
            for kind in ("Acquisition", "Reference")
        ]
        yield _Slice(
            file,
            place,
            int(header.get("InstanceNumber") or 0),
            (*own_s, *(clocks_s + offsets_s[place])),
            shape,
            tuple(map(float, field("PixelMeasuresSequence", "PixelSpacing"))),
            tuple(map(float, field("PlanePositionSequence", "ImagePositionPatient"))),
            tuple(map(float, field("PlaneOrientationSequence", "ImageOrientationPatient"))),
        )


def _field(header: pydicom.Dataset, groups: list[pydicom.Dataset], within: str, name: str) -> Any:
    """From a multi-frame file's functional groups, or else from the header itself."""
    holders = [item for group in groups for item in group.get(within) or ()]
    return next((value for item in (*holders, header) if (value := item.get(name))), ())


def _seconds(stamp: object, day: object = "") -> float:
    """From YYYYMMDDHHMMSS.FFFFFF, counted from a day recent enough to keep the microseconds."""
    text = f"{day}{stamp or ''}".replace(":", "").replace("-", "+").partition("+")[0]
    try:
        days = max(date.fromisoformat(text[:8]).toordinal() - _EPOCH, 0)
        return days * _DAY_S + int(text[8:10]) * 3600 + int(text[10:12]) * 60 + float(text[12:])
    except ValueError:
        return np.nan
