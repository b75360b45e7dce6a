"""Images through ITK, with their size checked before they are loaded."""

import gzip
import math
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk

from uvula.io.guard import check_size
from uvula.io.spatial.space import LPS_TO_RAS
from uvula.shape.arrays import Array

sitk.ProcessObject.SetGlobalWarningDisplay(False)  # Its warnings may quote a DICOM header.
os.environ["ITK_NIFTI_SFORM_PERMISSIVE"] = "ON"  # Or it refuses a sheared affine.
_NIFTI_UNITS_MM = {1: 1000.0, 3: 0.001}


class Image(NamedTuple):
    pixels: Array
    """The file's last axis first."""
    spacing: Array
    affine: Array
    """(4, 4): from the first three axes to RAS"""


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
    spacing, affine = np.array(image.GetSpacing()), np.eye(4)
    if (count := image.GetDimension()) >= 3:
        axes = np.reshape(image.GetDirection(), (count, count)) * spacing
        affine[:3] = LPS_TO_RAS[:, None] * np.c_[axes[:3, :3], image.GetOrigin()[:3]]
    return Image(pixels, spacing, _sform(reader, affine) if image_io == "NiftiImageIO" else affine)


def write_image(voxels: Array, affine: Array, path: Path) -> None:
    in_lps = LPS_TO_RAS[:, None] * affine[:3]
    spacing = np.linalg.norm(in_lps[:, :3], axis=0)
    image = sitk.GetImageFromArray(voxels.T)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((in_lps[:, :3] / spacing).ravel().tolist())
    image.SetOrigin(in_lps[:, 3].tolist())
    sitk.WriteImage(image, str(path))


def _sform(reader: sitk.ImageFileReader, affine: Array) -> Array:
    """A NIfTI's affine is its sform, if it has one. ITK drops its shear, or prefers the qform."""
    if int(reader.GetMetaData("sform_code")) <= 0:
        return affine
    unit_mm = _NIFTI_UNITS_MM.get(int(reader.GetMetaData("xyzt_units")) % 8, 1.0)
    rows = unit_mm * np.array([reader.GetMetaData(f"srow_{k}").split() for k in "xyz"], float)
    # The text of the header has fewer digits than ITK's own reading.
    return affine if np.allclose(rows, affine[:3], 1e-5, 1e-4) else np.vstack([rows, affine[3]])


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
