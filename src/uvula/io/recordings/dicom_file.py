"""The images in one DICOM file: where and when each was taken, and its pixels."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache, lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydicom
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.tag import Tag
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

from uvula.io.guard import check_frame, check_size, reading
from uvula.shape.arrays import Array

DAY_S = 86400
_EPOCH = date(1980, 1, 1).toordinal()
_UNCOMPRESSED = (ExplicitVRLittleEndian, ImplicitVRLittleEndian)
_tag = cache(Tag)


class _Plain(NamedTuple):
    """How to read a file whose pixels are stored as plain whole numbers."""

    offset: int
    kind: str
    spare_bits: int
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


def value_of(header: pydicom.Dataset, keyword: str) -> Any:
    """Like `header.get`, which takes three times as long, since a series repeats most values."""
    element = header.get_item(_tag(keyword))
    if isinstance(element, RawDataElement):
        return _converted(element._replace(value_tell=0))
    return element and element.value


@lru_cache(64)
def _converted(element: RawDataElement) -> Any:
    return convert_raw_data_element(element).value


def slices_of(file: Path, header: pydicom.Dataset) -> Iterator[Slice]:
    count, shape = (
        int(value_of(header, "NumberOfFrames") or 1),
        (value_of(header, "Rows"), value_of(header, "Columns")),
    )
    check_frame(file, *shape)
    check_size(file, [count, 1024])
    step_ms = value_of(header, "FrameTime") or 1000 / (value_of(header, "CineRate") or np.nan)
    steps_ms = value_of(header, "FrameTimeVector") or [step_ms]
    offsets_s = np.cumsum([0, *np.resize(np.array(steps_ms, float), count)[1:]]) / 1000
    clocks_s = np.array(
        [
            _seconds(value_of(header, "AcquisitionDateTime")),
            _seconds(
                value_of(header, "AcquisitionTime"),
                value_of(header, "AcquisitionDate") or "00010101",
            ),
            _seconds(
                value_of(header, "ContentTime"), value_of(header, "ContentDate") or "00010101"
            ),
            float(value_of(header, "TriggerTime") or 0) / 1000,
        ]
    )
    shared = list(header.get("SharedFunctionalGroupsSequence") or ())
    per_frame = header.get("PerFrameFunctionalGroupsSequence")
    instance, plain = (
        int(value_of(header, "InstanceNumber") or 0),
        _plain(file, header, count * shape[0] * shape[1]),
    )
    own_s, *geometry = _own_fields(header, shared)
    for place, times_s in enumerate((clocks_s + offsets_s[:, None]).tolist()):
        if per_frame:
            own_s, *geometry = _own_fields(header, [per_frame[place], *shared])
        spacing, position, directions = geometry
        yield Slice(
            file, place, instance, (*own_s, *times_s), shape, spacing, position, directions, plain
        )


class Pixels:
    """Uncompressed frames are read where they lie, so a long file streams. ITK unpacks the rest."""

    def __init__(self, slices: Sequence[Slice]) -> None:
        self.slices = slices
        self.last_unpacked: dict[Path, Array] = {}

    def __call__(self, wanted: Array) -> Array:
        frames = []
        for file, group in groupby((self.slices[k] for k in wanted), lambda item: item.file):
            items = list(group)
            shape, plain, places = items[0].shape, items[0].plain, [item.place for item in items]
            with reading(file, "DICOM"):
                if plain is None:
                    frames.append(self._unpacked(file).reshape(-1, *shape)[places])
                else:
                    frames.append(_plain_frames(file, plain, shape, places))
        return np.concatenate(frames)

    def _unpacked(self, file: Path) -> Array:
        from uvula.io.itk import read_image

        pixels = self.last_unpacked.get(file)
        if pixels is None:
            pixels = read_image(file, "GDCMImageIO").pixels
            self.last_unpacked = {file: pixels}
        return pixels


def _plain_frames(file: Path, plain: _Plain, shape: tuple[int, int], places: list[int]) -> Array:
    stored = np.memmap(file, plain.kind, "r", plain.offset, (max(places) + 1, *shape))
    # The spare bits may hold anything. Shifting them out and back keeps a sign.
    pixels: Array = np.asarray(stored)[places] << plain.spare_bits >> plain.spare_bits
    if (plain.slope, plain.intercept) == (1, 0):
        return pixels
    return pixels * np.float32(plain.slope) + plain.intercept


def _plain(file: Path, header: pydicom.Dataset, n_pixels: int) -> _Plain | None:
    element: Any = header.get_item("PixelData", keep_deferred=True)
    if element is None:
        raise ValueError("an image without pixels")
    bits, is_grey = (
        value_of(header, "BitsAllocated"),
        value_of(header, "PhotometricInterpretation") == "MONOCHROME2",
    )
    if header.file_meta.TransferSyntaxUID not in _UNCOMPRESSED or not is_grey or bits % 8:
        return None
    if element.value_tell + bits // 8 * n_pixels > file.stat().st_size:
        raise ValueError("fewer pixels than the header claims")
    slope, intercept = (
        value_of(header, "RescaleSlope") or 1,
        value_of(header, "RescaleIntercept") or 0,
    )
    kind = f"<{'i' if value_of(header, 'PixelRepresentation') else 'u'}{bits // 8}"
    return _Plain(
        element.value_tell,
        kind,
        bits - value_of(header, "BitsStored"),
        float(slope),
        float(intercept),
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
    return next((value for item in (*holders, header) if (value := value_of(item, name))), ())


def _seconds(stamp: object, day: object = "") -> float:
    """From YYYYMMDDHHMMSS.FFFFFF, counted from a day recent enough to keep the microseconds."""
    text = f"{day}{stamp or ''}".replace(":", "").replace("-", "+").partition("+")[0]
    try:
        days = max(date.fromisoformat(text[:8]).toordinal() - _EPOCH, 0)
        return days * DAY_S + int(text[8:10]) * 3600 + int(text[10:12]) * 60 + float(text[12:])
    except ValueError:
        return np.nan
