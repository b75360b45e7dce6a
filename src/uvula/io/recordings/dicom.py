"""DICOM files and folders, as a recording or as a volume.

Only geometry, timing and series numbers are kept. Times count from the first frame, so no name,
date or identifier can reach a result or a message.
"""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import pydicom

from uvula.data.recording import Recording
from uvula.data.spatial import Volume
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import check_size, choose, is_dicom, reading
from uvula.io.recordings.dicom_file import DAY_S, Pixels, Slice, slices_of, value_of
from uvula.io.recordings.stack import StackSource, intensities, square_pixel_mm
from uvula.io.spatial.space import LPS_TO_RAS
from uvula.shape.arrays import Array

_IDENTITY = (
    "SOPInstanceUID",
    "InstanceNumber",
    "AcquisitionTime",
    "AcquisitionDateTime",
    "ContentTime",
    "TriggerTime",
    "ImagePositionPatient",
)
"""What a second copy of a file repeats. Some anonymisers give every file the same UID."""


def read_dicom_recording(path: Path, *, series: str | None, **_: object) -> Recording:
    """In order of acquisition. Each plane of a multi-plane series counts as a series."""
    found = {}
    for name, slices in _series(path).items():
        planes = defaultdict(list)
        for item in slices:
            planes[tuple(round(value, 1) for value in (*item.position, *item.directions))].append(
                item
            )
        if len(planes) == 1:
            found[name] = slices
        elif len(planes) < len(slices):
            found |= {f"{name}.{k}": planes[plane] for k, plane in enumerate(sorted(planes), 1)}
    if not found:
        raise UvulaError(f"{path} holds a volume, where a recording has one plane over time.")
    slices, time_s = _in_time_order(path, _chosen(path, found, series))
    source = StackSource(path, (len(slices), *slices[0].shape), Pixels(slices), time_s)
    pixel_mm = square_pixel_mm(path, *slices[0].spacing) if slices[0].spacing else None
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
    return Volume(intensities(Pixels(slices)(np.arange(len(slices)))).T, affine)


def holds_volume(path: Path, series: str | None) -> bool:
    found = _series(path)
    return _is_volume(found[series] if series in found else max(found.values(), key=len))


def _rate(time_s: Array) -> float | None:
    """Clocks tick coarsely, so average the steps, but leave out those over a dropped frame."""
    steps = np.diff(time_s)
    return float(f"{1 / steps[steps < 1.5 * np.median(steps)].mean():.6g}") if len(steps) else None


def _is_volume(slices: Sequence[Slice]) -> bool:
    first = slices[0]
    return (
        len({item.position for item in slices}) == len(slices) > 1
        and all(item.spacing and item.position and item.directions for item in slices)
        and np.allclose([item.directions for item in slices], first.directions, atol=1e-3)
    )


def _chosen(path: Path, found: dict[str, list[Slice]], series: str | None) -> list[Slice]:
    sizes = {k: "{0} images of {2}×{1}".format(len(s), *s[0].shape) for k, s in found.items()}
    return found[choose(path, "series", "series", sizes, series)]


def _in_time_order(path: Path, slices: list[Slice]) -> tuple[list[Slice], Array | None]:
    slices = sorted(slices, key=lambda item: (item.instance, item.file, item.place))
    for clock in np.transpose([item.clocks_s for item in slices]):
        if np.isfinite(clock).all() and len(set(clock)) == len(clock):
            if np.ptp(clock) > DAY_S / 2:  # It ran past midnight, with no date.
                clock = (clock + DAY_S / 2) % DAY_S
            order = clock.argsort()
            return [slices[index] for index in order], np.round(clock[order] - clock.min(), 6)
    if len({item.file for item in slices}) > 1:
        message = f"{path} does not time each frame, so they are in order of instance number."
        warnings.warn(message, UvulaWarning, stacklevel=4)
    return slices, None


def _series(path: Path) -> dict[str, list[Slice]]:
    """By series number, with a letter where two share one."""
    files = [path] if path.is_file() else filter(is_dicom, sorted(path.rglob("[!.]*")))
    groups: dict[tuple[int, str, tuple[int, int]], list[Slice]] = defaultdict(list)
    seen = set()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They quote the values that they complain of.
        for file in files:
            with reading(file, "DICOM"):
                header = pydicom.dcmread(file, defer_size=1024)
                identity = tuple(str(value_of(header, name) or "") for name in _IDENTITY)
                if file.name.upper() == "DICOMDIR" or (identity[0] and identity in seen):
                    continue
                seen.add(identity)
                if "Rows" in header:
                    slices = list(slices_of(file, header))
                    number = int(value_of(header, "SeriesNumber") or 0)
                    uid = str(value_of(header, "SeriesInstanceUID"))
                    groups[number, uid, slices[0].shape] += slices
    if not groups:
        raise UvulaError(f"{path} holds no pictures or DICOM images.")
    found = {}
    for number, same in groupby(sorted(groups), lambda key: key[0]):
        keys = list(same)
        for place, key in enumerate(keys):
            found[f"{number}{chr(ord('a') + place) if len(keys) > 1 else ''}"] = groups[key]
    return found
