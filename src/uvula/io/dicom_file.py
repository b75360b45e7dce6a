"""The images in one DICOM file: where and when each was taken, and its pixels."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydicom
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

from uvula.io.guard import check_frame, check_size, reading
from uvula.shape.arrays import Array

DAY_S = 86400
_EPOCH = date(1980, 1, 1).toordinal()
_UNCOMPRESSED = (ExplicitVRLittleEndian, ImplicitVRLittleEndian)


class _Plain(NamedTuple):
    """How to read a file whose pixels are stored as unsigned 16-bit numbers."""

    offset: int
    mask: int
    slope: float
    intercept: float


class Slice(NamedTuple):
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
    plain: _Plain | None


def slices_of(file: Path, header: pydicom.Dataset) -> Iterator[Slice]:
    count, shape = int(header.get("NumberOfFrames") or 1), (header.Rows, header.Columns)
    check_frame(file, *shape)
    check_size(file, [count, 1024])
    steps_ms = header.get("FrameTimeVector") or [header.get("FrameTime") or np.nan] * count
    offsets_s = np.cumsum([0, *np.resize(np.array(steps_ms, float), count)[1:]]) / 1000
    clocks_s = np.array(
        [
            _seconds(header.get("AcquisitionDateTime")),
            _seconds(header.get("AcquisitionTime"), header.get("AcquisitionDate") or "00010101"),
            _seconds(header.get("ContentTime"), header.get("ContentDate") or "00010101"),
            float(header.get("TriggerTime") or 0) / 1000,
        ]
    )
    shared = list(header.get("SharedFunctionalGroupsSequence") or ())
    per_frame = header.get("PerFrameFunctionalGroupsSequence")
    instance, plain = int(header.get("InstanceNumber") or 0), _plain(file, header, count)
    own_s, *geometry = _own_fields(header, shared)
    for place, times_s in enumerate((clocks_s + offsets_s[:, None]).tolist()):
        if per_frame:
            own_s, *geometry = _own_fields(header, [per_frame[place], *shared])
        spacing, position, directions = geometry
        yield Slice(
            file, place, instance, (*own_s, *times_s), shape, spacing, position, directions, plain
        )


def read_pixels(slices: Sequence[Slice], wanted: Array) -> Array:
    """Uncompressed frames are read where they lie, so a long file streams. ITK unpacks the rest."""
    frames = []
    for file, group in groupby((slices[index] for index in wanted), lambda item: item.file):
        items = list(group)
        shape, plain, places = items[0].shape, items[0].plain, [item.place for item in items]
        with reading(file, "DICOM"):
            if plain is None:
                from uvula.io.itk import read_image

                frames.append(read_image(file, "GDCMImageIO").pixels.reshape(-1, *shape)[places])
                continue
            stored = np.memmap(file, np.uint16, "r", plain.offset, (max(places) + 1, *shape))
            pixels = np.asarray(stored)[places] & plain.mask
            rescaled = (plain.slope, plain.intercept) != (1, 0)
            frames.append(
                pixels * np.float32(plain.slope) + plain.intercept if rescaled else pixels
            )
    return np.concatenate(frames)


def _plain(file: Path, header: pydicom.Dataset, count: int) -> _Plain | None:
    element: Any = header.get_item("PixelData", keep_deferred=True)
    if element is None:
        raise ValueError("an image without pixels")
    layout = [
        header.get(k) for k in ("PhotometricInterpretation", "BitsAllocated", "PixelRepresentation")
    ]
    if header.file_meta.TransferSyntaxUID not in _UNCOMPRESSED or layout != ["MONOCHROME2", 16, 0]:
        return None
    if element.value_tell + 2 * count * header.Rows * header.Columns > file.stat().st_size:
        raise ValueError("fewer pixels than the header claims")
    slope, intercept = header.get("RescaleSlope") or 1, header.get("RescaleIntercept") or 0
    return _Plain(
        element.value_tell, 2 ** int(header.BitsStored) - 1, float(slope), float(intercept)
    )


def _own_fields(header: pydicom.Dataset, groups: list[pydicom.Dataset]) -> list[tuple[float, ...]]:
    """A frame's times, spacing, position and directions."""
    field = partial(_field, header, groups)
    kinds = ("Acquisition", "Reference")
    return [
        tuple(_seconds(field("FrameContentSequence", f"Frame{kind}DateTime")) for kind in kinds),
        tuple(map(float, field("PixelMeasuresSequence", "PixelSpacing"))),
        tuple(map(float, field("PlanePositionSequence", "ImagePositionPatient"))),
        tuple(map(float, field("PlaneOrientationSequence", "ImageOrientationPatient"))),
    ]


def _field(header: pydicom.Dataset, groups: list[pydicom.Dataset], within: str, name: str) -> Any:
    """From a multi-frame file's functional groups, or else from the header itself."""
    holders = [item for group in groups for item in group.get(within) or ()]
    return next((value for item in (*holders, header) if (value := item.get(name))), ())


def _seconds(stamp: object, day: object = "") -> float:
    """From YYYYMMDDHHMMSS.FFFFFF, counted from a day recent enough to keep the microseconds."""
    text = f"{day}{stamp or ''}".replace(":", "").replace("-", "+").partition("+")[0]
    try:
        days = max(date.fromisoformat(text[:8]).toordinal() - _EPOCH, 0)
        return days * DAY_S + int(text[8:10]) * 3600 + int(text[10:12]) * 60 + float(text[12:])
    except ValueError:
        return np.nan
