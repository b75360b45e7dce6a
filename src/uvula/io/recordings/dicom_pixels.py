"""The pixels of DICOM images. pydicom decodes them, with GDCM for lossless JPEG."""

import math
import warnings
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

from uvula.errors import UvulaError
from uvula.io.guard import check_size, reading
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    from uvula.io.recordings.dicom_header import Slice

_LAYOUT = {
    "rows": "Rows",
    "columns": "Columns",
    "samples_per_pixel": "SamplesPerPixel",
    "bits_allocated": "BitsAllocated",
    "bits_stored": "BitsStored",
    "pixel_representation": "PixelRepresentation",
    "photometric_interpretation": "PhotometricInterpretation",
}
"""The decoder's options, and the fields that they come from."""
_UNCOMPRESSED = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
_LONGEST_FIELD_BYTES = 1024
"""Longer fields, such as the pixels, stay on the disk until they are asked for."""


class Storage(NamedTuple):
    """How one file holds its pixels."""

    file: Path
    syntax: uid.UID
    layout: dict[str, Any]
    offset: int | None
    """Where plain grey frames start, which are read one by one. Others are decoded together."""
    is_inverted: bool
    """Whether the lowest value is white."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.layout["rows"], self.layout["columns"]


def open_dicom(file: Path) -> pydicom.FileDataset:
    """With its pixels left on the disk. Old files lack the preamble that names their syntax."""
    dataset = pydicom.dcmread(file, defer_size=_LONGEST_FIELD_BYTES, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, is_little = dataset.original_encoding
        little = uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = little if is_little else uid.ExplicitVRBigEndian
    return dataset


def storage_of(
    file: Path, dataset: pydicom.Dataset, field: Callable[[str], Any], count: int
) -> Storage:
    """For a file of `count` frames. `field` gives the value of a field by its keyword."""
    layout = {option: field(name) for option, name in _LAYOUT.items()}
    layout |= {"number_of_frames": count, "pixel_keyword": "PixelData"}
    syntax, colours = dataset.file_meta.TransferSyntaxUID, layout["photometric_interpretation"]
    element: Any = dataset.get_item("PixelData", keep_deferred=True)
    if element is None and "FloatPixelData" not in dataset:
        raise ValueError("an image without pixels")
    is_plain = (
        element is not None
        and colours.startswith("MONO")
        and not field("ModalityLUTSequence")
        and syntax in _UNCOMPRESSED
        and layout["bits_allocated"] >= 8
    )
    offset = element.value_tell if is_plain else None
    size = count * layout["rows"] * layout["columns"] * layout["bits_allocated"] // 8
    if offset is None:
        check_size(file, [size, layout["samples_per_pixel"]])
    elif size > min(element.length, file.stat().st_size - offset):
        raise ValueError("fewer pixels than the header claims")
    is_inverted = colours == "MONOCHROME1" or field("PresentationLUTShape") == "INVERSE"
    return Storage(file, syntax, layout, offset, is_inverted)


class Pixels:
    """Given the numbers of slices, their rescaled values, with the highest white."""

    def __init__(self, slices: Sequence[Slice]) -> None:
        self.slices = slices
        self.rescales = np.array([item.rescale for item in slices], np.float32)
        self.last_decoded: dict[Path, Array] = {}

    def __call__(self, wanted: Array) -> Array:
        parts = []
        for storage, group in groupby((self.slices[k] for k in wanted), lambda k: k.storage):
            # Its warnings quote the values that they complain of.
            with reading(storage.file, "DICOM"), warnings.catch_warnings(action="ignore"):
                parts.append(self._stored(storage, [item.place for item in group]))
        frames = np.concatenate(parts)
        if (self.rescales != (1, 0)).any():
            slope, intercept = self.rescales[wanted].T[..., None, None]
            frames = frames * slope + intercept
        is_inverted = np.array([self.slices[k].storage.is_inverted for k in wanted])
        if is_inverted.any():
            frames = np.where(is_inverted[:, None, None], self._white() - frames, frames)
        return frames

    def _white(self) -> Any:
        """The highest value that any of the slices can hold."""
        layout = self.slices[0].storage.layout
        # A pixel representation of 1 means that one bit is the sign.
        top = 2 ** (layout["bits_stored"] - layout["pixel_representation"]) - 1
        return (self.rescales @ np.array([top, 1], np.float32)).max()

    def _stored(self, storage: Storage, places: list[int]) -> Array:
        if storage.offset is None:
            whole = self.last_decoded.get(storage.file)
            whole = _decoded(storage) if whole is None else whole
            self.last_decoded = {storage.file: whole}
            return whole[places]
        size = math.prod(storage.shape) * storage.layout["bits_allocated"] // 8
        stored = np.empty((len(places), size), np.uint8)
        with storage.file.open("rb") as file:
            for frame, place in zip(stored, places, strict=True):
                file.seek(storage.offset + place * size)
                if file.readinto(frame) < size:
                    raise ValueError("fewer pixels than the header claims")
        layout: Any = storage.layout | {"number_of_frames": len(places)}
        decoder = get_decoder(storage.syntax)
        frames, _ = decoder.as_array(stored.ravel().data, validate=False, **layout)
        return frames.reshape(-1, *storage.shape)


def _decoded(storage: Storage) -> Array:
    """Every frame of a file that is compressed, or has colours, which give their green."""
    try:
        is_known = get_decoder(storage.syntax).is_available
    except NotImplementedError:
        is_known = False
    if not is_known:
        raise UvulaError(
            f"{storage.file} is compressed as {storage.syntax.name}, which uvula cannot decode. "
            "Export it without compression."
        )
    dataset = open_dicom(storage.file)
    frames: Array = dataset.pixel_array
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        frames = apply_color_lut(frames, dataset)[..., 1]
    elif dataset.SamplesPerPixel > 1:
        frames = frames[..., 1]
    elif dataset.get("ModalityLUTSequence"):
        frames = apply_modality_lut(frames, dataset)
    return frames.reshape(-1, *storage.shape)
