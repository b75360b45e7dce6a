"""DICOM files and folders, as a recording or as a volume.

Only geometry, timing and series numbers are kept. Times count from the first frame, so no name,
date or identifier can reach a result or a message.
"""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from uvula.data.recording import Recording
from uvula.data.spatial import Volume
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import check_size, choose, is_dicom, reading, shape_text
from uvula.io.recordings.declared import as_declared, with_times
from uvula.io.recordings.dicom_time import in_time_order
from uvula.io.recordings.stack import StackSource, intensities
from uvula.io.spatial.space import LPS_TO_RAS

if TYPE_CHECKING:
    from uvula.io.recordings.dicom_header import Slice

_MAX_ECHOES = 32
"""More echo times than this are not echoes, but a time that drifts from frame to frame."""
_UNEVEN_SHARE = 0.05
"""How much the step between slices may vary. A missing slice doubles it."""
_PARALLEL = 1e-3
"""How much the direction cosines of parallel slices may differ, by rounding."""


class _SeriesKey(NamedTuple):
    """What the images of one series share."""

    number: int
    uid: str
    shape: tuple[int, int]


def read_recording(path: Path, series: str | None = None) -> Recording:
    """In order of acquisition. Each plane of a multi-plane series counts as a series."""
    from uvula.io.recordings.dicom_pixels import Pixels

    found = {}
    for name, slices in _series(path).items():
        planes = _grouped(slices, lambda k: _plane(k.position + k.directions))
        if len(planes) == 1:
            found[name] = slices
        elif len(planes) < len(slices):
            found |= {f"{name}.{number}": plane for number, plane in enumerate(planes, 1)}
    if not found:
        raise UvulaError(f"{path} holds a volume, where a recording has one plane over time.")
    slices = sorted(_chosen(path, found, series), key=lambda k: (k.instance, k.storage.file))
    n_files = len({item.storage.file for item in slices})
    order, time_s = in_time_order(path, [item.clocks for item in slices], n_files)
    pixels = Pixels([slices[place] for place in order])
    first = slices[0]
    recording = Recording(StackSource(path, (len(slices), *first.storage.shape), pixels))
    if time_s is not None:
        recording = with_times(recording, time_s)
    return as_declared(recording, path, sides_mm=first.spacing[::-1] or None, aspect=first.aspect)


def read_volume(path: Path, series: str | None = None) -> Volume:
    from uvula.io.recordings.dicom_pixels import Pixels

    found = {name: slices for name, slices in _series(path).items() if _is_volume(slices)}
    if not found:
        raise UvulaError(f"{path} holds no series of parallel slices. Give the series' folder.")
    slices = _chosen(path, found, series)
    check_size(path, [len(slices), *slices[0].storage.shape], item_bytes=2)
    along_row, along_column = np.reshape(slices[0].directions, (2, 3))
    normal = np.cross(along_row, along_column)
    slices.sort(key=lambda item: float(normal @ item.position))
    steps = np.diff([item.position for item in slices], axis=0)
    step = steps.mean(axis=0)
    if np.abs(steps - step).max() > _UNEVEN_SHARE * np.linalg.norm(step):
        raise UvulaError(f"{path} has unevenly spaced slices. Check that no file is missing.")
    down, across = slices[0].spacing
    axes = np.column_stack([along_row * across, along_column * down, step, slices[0].position])
    affine = np.vstack([LPS_TO_RAS[:, None] * axes, [0, 0, 0, 1]])
    return Volume(intensities(Pixels(slices)(np.arange(len(slices)))).T, affine)


def holds_volume(path: Path, series: str | None = None) -> bool:
    if not _files(path) and path.is_dir():
        return False
    found = _series(path)
    return _is_volume(found[series] if series in found else max(found.values(), key=len))


@lru_cache(128)
def _plane(geometry: tuple[float, ...]) -> tuple[float, ...]:
    """To a tenth of a millimetre, since the frames of one plane differ in their last digits."""
    return tuple(round(value, 1) for value in geometry)


def _is_volume(slices: Sequence[Slice]) -> bool:
    first = slices[0]
    return (
        len({item.position for item in slices}) == len(slices) > 1
        and all(item.spacing and item.position and item.directions for item in slices)
        and np.allclose([item.directions for item in slices], first.directions, atol=_PARALLEL)
    )


def _chosen(path: Path, found: dict[str, list[Slice]], series: str | None) -> list[Slice]:
    """Later echoes, named as `5e2`, show the same moments, so they are taken only by name."""
    later = [name for name in found if name.partition("e")[2]]
    if series not in later and len(later) < len(found):
        found = {name: slices for name, slices in found.items() if name not in later}
    sizes = {
        name: f"{len(slices)} images of {shape_text(slices[0].storage.shape[::-1])}"
        for name, slices in found.items()
    }
    name = choose(path, "series", "series", sizes, series)
    number, dot, plane = name.partition(".")
    second_echo = f"{number}e2{dot}{plane}"
    if second_echo in later:
        warnings.warn(
            f"{path} holds several echoes, and the first is used. "
            f"The second is --series {second_echo}.",
            UvulaWarning,
            stacklevel=1,
        )
    return found[name]


def _series(path: Path) -> dict[str, list[Slice]]:
    """The magnitude images, under names such as `5`, `5B` and `5e2`.

    That is the series' number, a capital where several series share it, and any later echo.
    """
    stored = _stored_series(path)
    found: dict[str, list[Slice]] = {}
    for keys in _grouped(stored, lambda key: key.number):
        kept = [[k for k in stored[key] if k.component == "MAGNITUDE"] for key in sorted(keys)]
        kept = [slices for slices in kept if slices]
        for place, slices in enumerate(kept):
            letter = chr(ord("A") + place) if len(kept) > 1 else ""
            name = f"{keys[0].number}{letter}"
            first, *later = _grouped(slices, lambda item: item.echo)
            differs_in_each = len(slices) > 2 and len(later) == len(slices) - 1
            if len(later) >= _MAX_ECHOES or differs_in_each:
                first, later = slices, []
            found |= {name: first} | {f"{name}e{k}": echo for k, echo in enumerate(later, 2)}
    if not found:
        held = sorted({k.component.lower() for slices in stored.values() for k in slices})
        raise UvulaError(f"{path} holds {' and '.join(held)} images. Give the magnitude series.")
    return found


def _stored_series(path: Path) -> dict[_SeriesKey, list[Slice]]:
    from uvula.io.recordings.dicom_header import Header, slices_of
    from uvula.io.recordings.dicom_pixels import open_dicom

    series: dict[_SeriesKey, list[Slice]] = defaultdict(list)
    seen = set()
    with warnings.catch_warnings(action="ignore"):  # They quote the values that they complain of.
        for file in _files(path):
            with reading(file, "DICOM"):
                dataset = open_dicom(file)
                header = Header(dataset)
                identity = header.identity
                is_copy = header.get("SOPInstanceUID") and identity in seen
                if header.get("Rows") is None or is_copy:
                    continue
                seen.add(identity)
                slices = list(slices_of(file, dataset, header))
                number, uid = header.get("SeriesNumber", 0), header.get("SeriesInstanceUID")
                series[_SeriesKey(int(number), str(uid), slices[0].storage.shape)] += slices
    if not series:
        raise UvulaError(f"{path} holds no pictures or DICOM images.")
    return series


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    return [k for k in sorted(path.rglob("[!.]*")) if k.name.upper() != "DICOMDIR" and is_dicom(k)]


def _grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> list[list[Any]]:
    """The items that share a key, in order of the keys."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return [groups[name] for name in sorted(groups)]
