"""NIfTI-1, NIfTI-2 and Analyze, as one file or as a `.hdr` with its `.img`, through nibabel."""

import logging
import math
from pathlib import Path
from typing import Any

import numpy as np

from uvula.data.recording import Recording
from uvula.data.spatial import Volume
from uvula.errors import UvulaError
from uvula.io.guard import check_size
from uvula.io.recordings.declared import in_seconds
from uvula.io.spatial.images import Image, as_recording, as_volume, is_volume
from uvula.io.spatial.space import LPS_TO_RAS
from uvula.io.units import length_mm


def read_volume(path: Path) -> Volume:
    return as_volume(_read(path), path)


def read_recording(path: Path, series: str | None = None) -> Recording:
    return as_recording(_read(path), path, series)


def holds_volume(path: Path) -> bool:
    return is_volume(_open(path).shape)


def write_volume(volume: Volume, path: Path) -> None:
    import nibabel

    image: Any = nibabel.Nifti1Image(volume.voxels, volume.affine, dtype=volume.voxels.dtype)
    image.header.set_xyzt_units("mm")
    image.set_qform(volume.affine, "scanner")
    image.set_sform(volume.affine, "scanner")
    image.to_filename(path)


def _open(path: Path) -> Any:
    import nibabel

    logging.getLogger("nibabel.global").disabled = True  # It prints each repair to a header.
    try:
        image: Any = nibabel.load(path, mmap=False)
    except FileNotFoundError as error:
        raise _half_of_a_pair(path) from error
    if not all(Path(part.filename).exists() for k, part in image.file_map.items() if k != "mat"):
        raise _half_of_a_pair(path)
    check_size(path, image.shape, image.get_data_dtype().itemsize)
    return image


def _half_of_a_pair(path: Path) -> UvulaError:
    return UvulaError(f"{path} is half of a pair. Keep its .hdr and its .img side by side.")


def _read(path: Path) -> Image:
    image = _open(path)
    header, stored = image.header, image.dataobj
    is_scaled = (stored.slope, stored.inter) != (1, 0)
    voxels = np.asarray(stored, np.float32 if is_scaled else None)
    sides, affine = np.array(header.get_zooms(), float), image.affine.copy()
    if "xyzt_units" not in header:  # Analyze.
        space_unit, time_unit = header["vox_units"].item().decode("latin-1"), "unknown"
    else:
        space_unit, time_unit = header.get_xyzt_units()
        if header["sform_code"] == header["qform_code"] == 0:  # Placed as 3D Slicer places it.
            affine = np.diag([*(LPS_TO_RAS * header["pixdim"][1:4]), 1])
    unit_mm = length_mm(space_unit) or 1.0
    affine[:3] *= unit_mm
    step = sides[3] if len(sides) > 3 else math.nan
    # Writers put 1 for a step not known. A longer one with no unit is too slow to be in seconds.
    if time_unit == "unknown":
        interval_s = step if step < 1 else math.nan
    else:
        interval_s = math.nan if step == 1 else in_seconds(step, time_unit, path)
    return Image(voxels, sides[:3] * unit_mm, affine, interval_s)
