"""Writing HDF5 safely."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def new_hdf5(path: Path) -> Iterator[Any]:
    """A file that is built in memory, since HDF5 crashes if the disk fills under it."""
    import h5py

    image = io.BytesIO()
    with h5py.File(image, "w", track_order=True) as file:
        yield file
    path.write_bytes(image.getbuffer())
