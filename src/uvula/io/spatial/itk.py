"""NRRD and MetaImage, through ITK, in the units that their headers declare."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from uvula.data.recording import Recording
from uvula.data.spatial import Volume
from uvula.io.guard import HEAD_BYTES, check_size, suffix_of
from uvula.io.recordings.declared import in_seconds
from uvula.io.spatial.images import Image, as_recording, as_volume, is_volume
from uvula.io.spatial.space import LPS_TO_RAS
from uvula.io.units import duration_s, required_mm


def read_volume(path: Path) -> Volume:
    return as_volume(_read(path), path)


def read_recording(path: Path, series: str | None = None) -> Recording:
    return as_recording(_read(path), path, series)


def holds_volume(path: Path) -> bool:
    size = _open(path).GetSize()
    return is_volume(size) and _time_unit(path, len(size)) is None


def write_volume(volume: Volume, path: Path) -> None:
    import SimpleITK as sitk

    in_lps = LPS_TO_RAS[:, None] * volume.affine[:3]
    spacing = np.linalg.norm(in_lps[:, :3], axis=0)
    image = sitk.GetImageFromArray(volume.voxels.T)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((in_lps[:, :3] / spacing).ravel().tolist())
    image.SetOrigin(in_lps[:, 3].tolist())
    sitk.WriteImage(image, str(path))


def _open(path: Path) -> Any:
    """A reader that has read the header, and found its size reasonable."""
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if suffix_of(path) in (".nrrd", ".nhdr") else "MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    item_bytes = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    check_size(path, [*reader.GetSize(), reader.GetNumberOfComponents()], item_bytes)
    return reader


def _read(path: Path) -> Image:
    import SimpleITK as sitk

    image = _open(path).Execute()
    pixels, n_axes = sitk.GetArrayFromImage(image), image.GetDimension()
    if pixels.ndim > n_axes:
        # Colours give their green. Anything else is frames, which the file calls a list.
        is_colour = pixels.shape[-1] in (3, 4) and "list" not in _field(path, "kinds")
        pixels = pixels[..., 1] if is_colour else np.moveaxis(pixels, -1, 0)
    spacing, affine = np.array(image.GetSpacing()), np.eye(4)
    lengths = _field(path, "space units") or _field(path, "units") or _field(path, "DistanceUnits")
    lengths = [unit for unit in lengths if unit not in ("", "?") and not duration_s(unit)]
    units_mm = np.resize([required_mm(unit, path) for unit in lengths] or [1.0], 3)
    if n_axes >= 3:
        axes = np.reshape(image.GetDirection(), (n_axes, n_axes)) * spacing
        affine[:3] = (LPS_TO_RAS * units_mm)[:, None] * np.c_[axes[:3, :3], image.GetOrigin()[:3]]
    # A step with no unit is in seconds if it is under 1. Writers put 1 for a step not known.
    time_unit = _time_unit(path, n_axes) or ("s" if n_axes > 3 and spacing[-1] < 1 else "")
    interval_s = math.nan if spacing[-1] == 1 else in_seconds(spacing[-1], time_unit, path)
    return Image(pixels.T, spacing[:3] * units_mm[:n_axes], affine, interval_s)


def _time_unit(path: Path, n_axes: int) -> str | None:
    """That of the last axis, if the header calls it time."""
    for units in (_field(path, "units"), _field(path, "space units")):
        if len(units) == n_axes and duration_s(units[-1]):
            return units[-1]
    return "s" if _field(path, "kinds")[-1:] == ["time"] else None


def _field(path: Path, name: str) -> list[str]:
    """The words of a line of the header. ITK passes over units."""
    with path.open("rb") as file:
        header = (
            file.read(HEAD_BYTES).replace(b"\r", b"").partition(b"\n\n")[0].decode(errors="replace")
        )
    line = re.search(rf"(?im)^{name} *[:=] *(.*)", header)
    return [word.strip('"') for word in line[1].split()] if line else []
