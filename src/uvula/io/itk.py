"""Images through ITK, with their size checked before they are loaded."""

import gzip
import math
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk

from uvula.io.guard import check_size
from uvula.shape.arrays import Array

sitk.ProcessObject.SetGlobalWarningDisplay(False)  # Its warnings may quote a DICOM header.


class Image(NamedTuple):
    pixels: Array
    """The file's last axis first."""
    spacing: Array
    directions: Array
    origin: Array
    """In LPS, like `directions`."""


def open_image(path: Path, image_io: str) -> sitk.ImageFileReader:
    """A reader that has read the header, and found its size reasonable."""
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    item_bytes = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    check_size(path, [*reader.GetSize(), reader.GetNumberOfComponents()], item_bytes)
    return reader


def read_image(path: Path, image_io: str) -> Image:
    """Of a colour image, the green."""
    reader = open_image(path, image_io)
    if image_io == "NiftiImageIO":
        _check_whole(path, reader)
    image = reader.Execute()
    pixels = sitk.GetArrayFromImage(image)
    if pixels.ndim > image.GetDimension():
        # Any other count is not of colours, but of frames that the file calls a list.
        pixels = pixels[..., 1] if pixels.shape[-1] in (3, 4) else np.moveaxis(pixels, -1, 0)
    directions = np.reshape(image.GetDirection(), (image.GetDimension(), -1))
    return Image(pixels, np.array(image.GetSpacing()), directions, np.array(image.GetOrigin()))


def _check_whole(path: Path, reader: sitk.ImageFileReader) -> None:
    """ITK fills the missing end of a NIfTI file with zeros, and says nothing."""
    voxel_bytes = math.prod(reader.GetSize()) * int(reader.GetMetaData("bitpix")) // 8
    needed = int(float(reader.GetMetaData("vox_offset"))) + voxel_bytes
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
        size = file.seek(-4, os.SEEK_END) + 4
        if is_packed and (size := int.from_bytes(file.read(), "little")) != needed:
            with gzip.open(path) as unpacked:  # Its last four bytes were not the whole length.
                size = unpacked.seek(needed)
    if size < needed:
        raise ValueError("fewer voxels than the header claims")
