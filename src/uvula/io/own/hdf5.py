"""Writing HDF5 safely."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py


@contextmanager
def new_hdf5(path: Path) -> Iterator[h5py.File]:
    """A file that is built in memory, since HDF5 crashes if the disk fills under it."""
    image = io.BytesIO()
    with h5py.File(image, "w", track_order=True) as file:
        yield file
    path.write_bytes(image.getbuffer())
