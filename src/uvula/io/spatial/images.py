"""What NIfTI, NRRD and MetaImage share: voxels in space, as a volume or as a recording."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from uvula.data.recording import Recording
from uvula.data.spatial import Volume
from uvula.errors import UvulaError
from uvula.io.guard import shape_text
from uvula.io.recordings.arrays import one_plane
from uvula.io.recordings.declared import as_declared, with_interval
from uvula.io.recordings.stack import StackSource, intensities
from uvula.shape.arrays import Array


class Image(NamedTuple):
    voxels: Array
    """Indexed (i, j, k, time), or by fewer of those."""
    sides_mm: Array
    """A voxel's side along each axis of space. All 1 if the file's writer knew none."""
    affine: Array
    """(4, 4): from the first three axes to RAS"""
    interval_s: float
    """NaN if not known."""


def is_volume(shape: tuple[int, ...]) -> bool:
    """Whether there are three dimensions of space, and no others."""
    return len(shape) >= 3 and min(shape[:3]) > 1 and max(shape[3:], default=1) == 1


def as_volume(image: Image, path: Path) -> Volume:
    shape = image.voxels.shape
    if not is_volume(shape):
        sizes = shape_text(shape)
        raise UvulaError(f"{path} holds {sizes} voxels, where a volume has three dimensions.")
    # Files store i fastest. Transposed, the voxels are contiguous and need no copy.
    return Volume(intensities(image.voxels.T).T.reshape(shape[:3]), image.affine)


def as_recording(image: Image, path: Path, series: str | None) -> Recording:
    """The last axis is time. Of several planes over time, `series` picks one."""
    shape = image.voxels.shape
    frames = image.voxels.T.squeeze()
    used_axes = [axis for axis, length in enumerate(shape) if length > 1]
    if len(used_axes) < 2:
        raise UvulaError(f"{path} holds no picture, only {shape_text(shape)} voxels.")
    if len(used_axes) > 3:  # The planes lie along the shortest axis of space.
        across = min(reversed(used_axes[:3]), key=shape.__getitem__)
        used_axes.remove(across)
        frames = one_plane(path, np.moveaxis(image.voxels, across, 2).T, series)
    elif len(shape) == len(used_axes) == 3 and shape[0] != shape[1] == shape[2]:
        frames, used_axes = (
            frames.T,
            used_axes[1:],
        )  # An array (frames, rows, columns), saved as it was.
    frames = frames[None] if frames.ndim == 2 else frames
    recording = Recording(StackSource(path, frames.shape, frames.__getitem__))
    sides_mm = np.r_[image.sides_mm, np.nan, np.nan][used_axes[:2]].tolist()
    known_mm = None if sides_mm == [1, 1] else sides_mm  # Writers put 1 for a size not known.
    return as_declared(with_interval(recording, image.interval_s), path, sides_mm=known_mm)
