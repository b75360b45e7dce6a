"""Recordings saved as bare arrays: NumPy, HDF5 and MATLAB."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.io.guard import check_size, choose, shape_text
from uvula.io.labels.span import template_frames
from uvula.io.matlab import MatFile
from uvula.io.recordings.stack import StackSource
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import h5py

MIN_SIDE_PX = 16
"""An array with a shorter side is not a picture of a head."""
MAX_FRAMES = 10**7
"""More than a day at 100 frames/s, so it only stops a damaged header."""


class FrameAxes(NamedTuple):
    time: int | None
    """Which axis of the array; None for a single picture."""
    rows: int
    """How many, as for `columns`."""
    columns: int


def read_numpy(path: Path) -> Recording:
    return from_array(path, np.load(path, mmap_mode="r", allow_pickle=False))


def read_matlab(path: Path, variable: str | None = None) -> Recording:
    import h5py

    file = MatFile(path)
    shapes = file.shapes
    if "template_struct" in shapes:
        return Recording.from_array(template_frames(path))
    if h5py.is_hdf5(path):
        return read_hdf5(path, variable=variable)
    usable = {k: shape_text(shape) for k, shape in shapes.items() if frame_axes(shape)}
    if not usable:
        raise UvulaError(
            f"{path} holds no array of frames, only {', '.join(shapes) or 'nothing'}. "
            "Save the frames as a variable of their own, outside any struct or cell."
        )
    content = file.load(choose(path, "array of frames", "variable", usable, variable))
    return from_array(path, content.T, column_major=True)


def read_hdf5(path: Path, variable: str | None = None) -> Recording:
    import h5py

    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        usable = {name: shape_text(file[name].shape) for name in names if _holds_frames(file[name])}
        name = choose(path, "array of frames", "variable", usable, variable and variable.strip("/"))
        dataset = file[name]
        # The USC 75-speaker corpus's `recon` came from MATLAB too, but does not say so.
        column_major = "MATLAB_class" in dataset.attrs or name == "recon"
        if dataset.id.get_storage_size() == 0:
            raise UvulaError(f"{path} claims frames in {name}, but stores none.")
        check_size(path, dataset.chunks or (), dataset.dtype.itemsize)
        return _recording(path, dataset.shape, partial(_read_dataset, path, name), column_major)


def holds_matlab_frames(path: Path) -> bool:
    """An array (curves, points, 2) holds traces, and not a recording of two frames."""
    return any(shape[2:] != (2,) and frame_axes(shape) for shape in MatFile(path).shapes.values())


def one_plane(path: Path, stack: Array, series: str | None) -> Array:
    """From (frames, ..., rows, columns), the plane or channel that the user chose, from 1."""
    places = {str(k): place for k, place in enumerate(np.ndindex(stack.shape[1:-2]), 1)}
    choice = series if len(places) > 1 else None
    name = choose(path, "plane or channel", "series", list(places), choice)
    return stack[:, *places[name]]


def from_array(path: Path, array: Array, *, column_major: bool = False) -> Recording:
    if array.dtype.kind not in "iufc":
        raise UvulaError(f"{path} holds {array.dtype.name}, where frames need numbers.")
    return _recording(path, array.shape, partial(_read_array, array), column_major)


def _recording(
    path: Path, shape: tuple[int, ...], read: partial[Array], column_major: bool
) -> Recording:
    """`read` takes an index into the array. If `column_major`, each frame is stored transposed."""
    axes = frame_axes(shape)
    if axes is None:
        raise UvulaError(
            f"{path} holds an array of {shape_text(shape)}, where a recording needs "
            "frames × rows × columns."
        )
    if (colour := _colour_axis(shape)) is not None:
        read = partial(_green, read, colour)
    time, rows, columns = axes
    count = 1 if time is None else shape[time]
    if count > MAX_FRAMES:
        raise UvulaError(f"{path} claims {count:,} frames; a recording may have {MAX_FRAMES:,}.")
    size = (count, columns, rows) if column_major else (count, rows, columns)
    return Recording(StackSource(path, size, partial(_frames, read, axes, column_major)))


def _frames(read: partial[Array], axes: FrameAxes, column_major: bool, wanted: Array) -> Array:
    time, rows, columns = axes
    consecutive = wanted[-1] - wanted[0] < len(wanted)
    index = slice(wanted[0], wanted[-1] + 1) if consecutive else wanted
    if time is None:
        pixels = read(())
    else:
        earlier_axes = [slice(None)] * time
        pixels = np.moveaxis(read((*earlier_axes, index)), time, 0)
    frames = pixels.reshape(-1, rows, columns)
    return frames.swapaxes(1, 2) if column_major else frames


def _green(read: partial[Array], axis: int, index: tuple[slice | Array, ...]) -> Array:
    return read(index).take([1], axis)


def _read_array(array: Array, index: tuple[slice | Array, ...]) -> Array:
    return np.asarray(array[index])


def _read_dataset(path: Path, name: str, index: tuple[slice | Array, ...]) -> Array:
    import h5py

    with h5py.File(path) as file:
        return np.asarray(file[name][index])


def _holds_frames(item: h5py.Dataset | h5py.Group) -> bool:
    """External and virtual datasets are passed over, since they would read other files."""
    import h5py

    return (
        isinstance(item, h5py.Dataset)
        and not (item.external or item.is_virtual or item.name.startswith("/#"))
        and item.dtype.kind in "iufcV"
        and frame_axes(item.shape or ()) is not None
    )


def frame_axes(shape: tuple[int, ...]) -> FrameAxes | None:
    """The axis of time and the two sides of a frame, or None if these cannot be frames."""
    colour = _colour_axis(shape)
    axes = [axis for axis, length in enumerate(shape) if length != 1 and axis != colour]
    sides = [shape[axis] for axis in axes]
    if 0 in shape or len(axes) not in (2, 3):
        return None
    if len(axes) == 2:
        found = _flat_frames(axes, sides) or FrameAxes(None, sides[0], sides[1])
    elif sides[0] == sides[1] != sides[2] or sides[2] < MIN_SIDE_PX:
        found = FrameAxes(axes[2], sides[0], sides[1])  # Only the first two could be a frame's.
    else:
        found = FrameAxes(axes[0], sides[1], sides[2])
    return found if min(found.rows, found.columns) >= MIN_SIDE_PX else None


def _flat_frames(axes: list[int], sides: list[int]) -> FrameAxes | None:
    """Square frames that are each laid out along one axis, like Kim's (frames, 4624)."""
    if sides[0] == sides[1]:
        return None
    for pixels, time in sorted([(sides[0], axes[1]), (sides[1], axes[0])], reverse=True):
        side = math.isqrt(pixels)
        if side**2 == pixels and side >= 2 * MIN_SIDE_PX:  # A picture may be 256 or 400 wide.
            return FrameAxes(time, side, side)
    return None


def _colour_axis(shape: tuple[int, ...]) -> int | None:
    """Video libraries and MATLAB hand over even a grey recording as red, green and blue."""
    is_colour = len(shape) == 4 and 1 not in shape and 3 in shape
    return max(axis for axis, length in enumerate(shape) if length == 3) if is_colour else None
