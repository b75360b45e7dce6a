"""What one DICOM file says about each of its images: what it shows, where, and when."""

from collections.abc import Iterator
from datetime import date
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydicom
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.multival import MultiValue
from pydicom.tag import Tag

from uvula.errors import UvulaError
from uvula.io.guard import check_frame, check_size
from uvula.io.recordings.dicom_pixels import Storage, storage_of
from uvula.io.recordings.dicom_time import DAY_S, Clocks

_EPOCH = date(1980, 1, 1).toordinal()
"""Any recent day would do. Seconds since the year 1 would lose their microseconds."""
_COMPONENTS = {"P": "PHASE", "PHASE MAP": "PHASE", "R": "REAL", "I": "IMAGINARY"}
"""Siemens's and Philips's words in ImageType for the parts of a complex image."""
_GE_COMPONENT = Tag(0x0043, 0x102F)
"""GE's private field, whose value is a place in the next tuple."""
_ALL_COMPONENTS = ("MAGNITUDE", "PHASE", "REAL", "IMAGINARY")
_IDENTITY = (
    "SOPInstanceUID",
    "InstanceNumber",
    "AcquisitionTime",
    "AcquisitionDateTime",
    "ContentTime",
    "TriggerTime",
    "TemporalPositionIdentifier",
    "ImagePositionPatient",
    "ImageType",
    "EchoTime",
)
"""What a second copy of a file repeats. Some anonymisers give every file the same UID."""
_FRAME_RECORD_BYTES = 1024
"""Roughly the memory of one `Slice`, which limits the frames in a file."""
_tag = cache(Tag)


class Slice(NamedTuple):
    """One image: a frame of a recording, or a slice of a volume."""

    storage: Storage
    place: int
    """Among the frames of its file."""
    instance: int
    clocks: Clocks
    component: str
    """MAGNITUDE, PHASE, REAL or IMAGINARY."""
    echo: tuple[float, float]
    """Its echo time in ms and its number; 0 where absent."""
    rescale: tuple[float, float]
    """The slope and the intercept."""
    spacing: tuple[float, ...]
    """Between rows, then between columns."""
    aspect: float
    """A pixel's width over its height, for a file that gives no spacing."""
    position: tuple[float, ...]
    """Of its first pixel, in LPS millimetres. Like `spacing` and `directions`, it may be empty."""
    directions: tuple[float, ...]
    """The unit vectors along a row and along a column."""


class Header:
    """Like a pydicom dataset, but three times as fast, since a series repeats most values."""

    def __init__(self, *datasets: pydicom.Dataset) -> None:
        self.fields = {
            tag: (dataset, element)
            for dataset in reversed(datasets)
            for tag, element in dataset.items()
        }

    def get(self, keyword: str | int, default: Any = None) -> Any:
        """From the first of the datasets that has the field."""
        dataset, element = self.fields.get(_tag(keyword), (None, None))
        if dataset is None:
            return default
        if isinstance(element, RawDataElement) and element.value is not None:
            # Without its place in the file, an element that repeats is found in the cache.
            value = _converted(element._replace(value_tell=0))
        else:
            value = dataset[_tag(keyword)].value
        return default if value is None or value == "" else value

    def number(self, *keywords: str, default: float = np.nan) -> float:
        """The first of these fields that is there."""
        found = (value for keyword in keywords if (value := self.get(keyword)) is not None)
        value = next(found, default)
        return float(value[0] if isinstance(value, MultiValue) else value)

    @property
    def identity(self) -> tuple[str, ...]:
        return tuple(str(self.get(name, "")) for name in _IDENTITY)


@lru_cache(128)
def _converted(element: RawDataElement) -> Any:
    return convert_raw_data_element(element).value


def slices_of(file: Path, dataset: pydicom.Dataset, header: Header) -> Iterator[Slice]:
    """Each frame of the file, as it is stored."""
    count = int(header.get("NumberOfFrames") or 1)
    check_frame(file, header.get("Rows"), header.get("Columns"))
    check_size(file, [count], _FRAME_RECORD_BYTES)
    storage = storage_of(file, dataset, header.get, count)
    step_ms = header.get("FrameTime") or 1000 / (header.get("CineRate") or np.nan)
    steps_ms = np.resize(np.array(header.get("FrameTimeVector") or step_ms, float), count)
    offsets_s = np.cumsum([0, *steps_ms[1:]]) / 1000
    shared = _functional_groups(dataset, "SharedFunctionalGroupsSequence", 0)
    usual = _slice(storage, Header(*shared, dataset) if shared else header, float(step_ms))
    for place, offset_s in enumerate(offsets_s.tolist()):
        own = _functional_groups(dataset, "PerFrameFunctionalGroupsSequence", place)
        found = _slice(storage, Header(*own, *shared, dataset), float(step_ms)) if own else usual
        yield found._replace(place=place, clocks=found.clocks.later(offset_s))


def _slice(storage: Storage, fields: Header, step_ms: float) -> Slice:
    """As if it were the first of its file."""
    down, across = fields.get("PixelAspectRatio", (1, 1))
    echo_ms = round(fields.number("EffectiveEchoTime", "EchoTime", default=0), 2)
    return Slice(
        storage=storage,
        place=0,
        instance=int(fields.get("InstanceNumber", 0)),
        clocks=_clocks(fields, step_ms),
        component=_component(storage.file, fields),
        echo=(echo_ms, fields.number("EchoNumbers", default=0)),
        rescale=(float(fields.get("RescaleSlope") or 1), float(fields.get("RescaleIntercept", 0))),
        spacing=tuple(map(float, fields.get("PixelSpacing", ()))),
        aspect=across / down if across and down else 1.0,
        position=tuple(map(float, fields.get("ImagePositionPatient", ()))),
        directions=tuple(map(float, fields.get("ImageOrientationPatient", ()))),
    )


def _functional_groups(dataset: pydicom.Dataset, groups: str, place: int) -> list[pydicom.Dataset]:
    """An enhanced file keeps a frame's fields in groups, each a sequence of one item."""
    if _tag(groups) not in dataset or not (sequence := dataset[_tag(groups)].value):
        return []
    return [k.value[0] for k in sequence[place] if k.VR == "SQ" and k.value and not k.is_private]


def _component(file: Path, fields: Header) -> str:
    """Which part of the complex image this is. Each maker says so in its own way."""
    kinds = fields.get("FrameType") or fields.get("ImageType", ())
    kinds = [] if isinstance(kinds, str) else [str(kind).upper() for kind in kinds[2:]]
    if "MOSAIC" in kinds:
        raise UvulaError(f"{file} is a mosaic of several slices. Convert it with dcm2niix.")
    if (stated := fields.get("ComplexImageComponent")) in _ALL_COMPONENTS:
        return str(stated)
    if str(fields.get("Manufacturer", "")).startswith("GE"):
        code = fields.get(_GE_COMPONENT, 0)
        return _ALL_COMPONENTS[(code[0] if isinstance(code, bytes) else code) % 4]
    named = (_COMPONENTS.get(kind, kind) for kind in kinds)
    return next((name for name in named if name in _ALL_COMPONENTS), "MAGNITUDE")


def _clocks(fields: Header, step_ms: float) -> Clocks:
    def of_file(kind: str) -> float:
        return _seconds(fields.get(f"{kind}Time"), fields.get(f"{kind}Date", "00010101"))

    return Clocks(
        frame_s=(
            _seconds(fields.get("FrameAcquisitionDateTime")),
            _seconds(fields.get("FrameReferenceDateTime")),
            fields.number("TemporalPositionTimeOffset"),
        ),
        file_s=(_seconds(fields.get("AcquisitionDateTime")), of_file("Acquisition"), 0.0),
        trigger_s=fields.number("NominalCardiacTriggerDelayTime", "TriggerTime") / 1000,
        content_s=of_file("Content"),
        position=fields.number("TemporalPositionIndex", "TemporalPositionIdentifier"),
        interval_s=fields.number("TemporalResolution", default=step_ms) / 1000,
    )


def _seconds(stamp: object, day: object = "") -> float:
    """Since `_EPOCH`, from YYYYMMDDHHMMSS.FFFFFF or from a day and a time. NaN if absent."""
    if not stamp:
        return np.nan
    # Old files have colons in a time, and some end in a time zone.
    text = f"{day}{stamp}".replace(":", "").replace("-", "+").partition("+")[0]
    try:
        days = max(date.fromisoformat(text[:8]).toordinal() - _EPOCH, 0)
        return days * DAY_S + int(text[8:10]) * 3600 + int(text[10:12]) * 60 + float(text[12:])
    except ValueError:
        return np.nan
