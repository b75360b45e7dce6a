"""Volumes, and recordings saved in a volume's format."""

from pathlib import Path

import numpy as np

from uvula.data.recording import ArraySource, Recording
from uvula.data.spatial import Volume
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import by_suffix, reading, suffix_of
from uvula.io.recordings.stack import intensities, square_pixel_mm

ITK_FORMATS = {
    ".nii": "NiftiImageIO",
    **dict.fromkeys((".nrrd", ".nhdr"), "NrrdImageIO"),
    **dict.fromkeys((".mha", ".mhd"), "MetaImageIO"),
}
VOLUME_FORMATS = {
    **dict.fromkeys(ITK_FORMATS, "spatial.volume:_read_itk"),
    **dict.fromkeys((".dcm", ".ima", ".dicom", "/"), "recordings.dicom:read_dicom_volume"),
    ".json": "spatial.volume:_read_scan",
}


def read_volume(path: PathLike, *, series: str | None = None) -> Volume:
    """Open NIfTI, NRRD, MetaImage, a DICOM series or an mri-shape-tools scan, placed in RAS."""
    path = existing(path)
    with reading(path, "a volume"):
        volume: Volume = by_suffix(path, VOLUME_FORMATS, "a volume")(path, series)
        if not np.isfinite(volume.affine).all() or np.linalg.matrix_rank(volume.affine) < 4:
            raise UvulaError(f"{path} gives its voxels no size or no direction.")
    return volume


def holds_volume(path: Path) -> bool:
    """Whether a file that ITK reads has three dimensions of space, and no others."""
    from uvula.io.itk import open_image

    size = open_image(path, ITK_FORMATS[suffix_of(path)]).GetSize()
    return [length > 1 for length in (*size, 1)][:4] == [True, True, True, False]


def write_volume(volume: Volume, path: PathLike) -> None:
    """Save as NIfTI, NRRD or MetaImage, by the suffix."""
    from uvula.io.itk import write_image

    with replacing(path) as partial:
        write_image(volume.voxels, volume.affine, partial)


def read_itk_recording(path: Path, **_: object) -> Recording:
    """The last axis is time. A spacing of exactly 1 is what programs write when they have none."""
    from uvula.io.itk import read_image

    pixels, spacing, _affine = read_image(path, ITK_FORMATS[suffix_of(path)])
    long = [axis for axis, length in enumerate(pixels.shape[::-1]) if length > 1]
    if len(long) not in (2, 3):
        raise UvulaError(f"{path} holds several planes over time, where a recording has one.")
    frames = pixels.squeeze()
    if pixels.ndim == frames.ndim == 3 and frames.shape[0] == frames.shape[1] != frames.shape[2]:
        frames, long = frames.T, long[1:]  # An array (frames, rows, columns), saved as it was.
    across, down = spacing[long[:2]]
    step_s = spacing[3] if len(spacing) > 3 else 1
    fps = None if step_s == 1 else float(f"{1 / step_s:.6g}")
    pixel_mm = None if across == down == 1 else square_pixel_mm(path, across, down)
    source = ArraySource(intensities(frames).reshape(-1, *frames.shape[-2:]))
    return Recording(source, pixel_mm, fps, retimed=fps is not None)


def _read_itk(path: Path, _: str | None) -> Volume:
    from uvula.io.itk import read_image

    pixels, _spacing, affine = read_image(path, ITK_FORMATS[suffix_of(path)])
    voxels = pixels.T
    if voxels.ndim < 3 or min(voxels.shape[:3]) < 2 or max(voxels.shape[3:], default=1) > 1:
        sizes = "×".join(map(str, voxels.shape))
        raise UvulaError(f"{path} holds {sizes} voxels, where a volume has three dimensions.")
    return Volume(intensities(pixels).T.reshape(voxels.shape[:3]), affine)


def _read_scan(path: Path, _: str | None) -> Volume:
    from uvula.io.text import read_json

    scan = read_json(path)
    origin, (nx, ny, nz), spacing = (
        [scan[key][axis] for axis in "xyz"] for key in ("origin", "dimensions", "spacings")
    )
    affine = np.diag([*spacing, 1.0])
    affine[:3, 3] = origin
    voxels = np.array(scan["data"], np.float32).reshape(int(nz), int(nx), int(ny))
    return Volume(intensities(voxels).transpose(1, 2, 0), affine)
