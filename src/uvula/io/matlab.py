"""MATLAB files of any version, as dictionaries, lists and arrays."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from uvula.io.guard import check_size, reading
from uvula.io.overwrite import EXPORT_MARK

_HEADER_TEXT_BYTES = 116
"""A MAT-file of version 5 starts with this much free text."""
_ITEM_BYTES = {"uint8": 1, "int8": 1, "logical": 1, "uint16": 2, "int16": 2, "single": 4}
"""By MATLAB class. Any other is taken to need 8."""
_NOT_NUMBERS = {"struct", "cell", "char", "object", "function", "opaque"}


class MatFile:
    """Lists a file's variables without loading any."""

    def __init__(self, path: Path) -> None:
        self.path = path
        listed = _list_variables(path)
        self.shapes = {name: () if kind in _NOT_NUMBERS else shape for name, shape, kind in listed}
        """Of each array of numbers; () for any other variable."""
        self._sizes = {name: (*shape, _ITEM_BYTES.get(kind, 8)) for name, shape, kind in listed}

    def load(self, name: str) -> Any:
        from pymatreader import read_mat

        check_size(self.path, self._sizes[name])
        with reading(self.path, "a MATLAB file"), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About MATLAB objects, which nothing here reads.
            return read_mat(self.path, variable_names=[name])[name]


def has_struct(name: str) -> Callable[[Path], bool]:
    """A test of whether a file has a struct or a cell array of this name."""
    return lambda path: MatFile(path).shapes.get(name) == ()


def save(path: Path, content: dict[str, Any]) -> None:
    """Save these variables, with the mark by which we know our own exports."""
    from scipy.io import savemat

    with path.open("wb") as file:
        savemat(file, content, oned_as="column")
        file.seek(0)
        file.write((b"MATLAB 5.0 MAT-file. " + EXPORT_MARK).ljust(_HEADER_TEXT_BYTES))


def records(structs: Any, field: str) -> list[dict[str, Any]]:
    """A struct, a struct array or a cell array of structs, as a list of dictionaries.

    A struct array is loaded as one list for each field, and so is a field that holds a cell array.
    To tell those apart, `field` names one that is never a cell array.
    """
    if not isinstance(structs, dict):
        return [struct for struct in structs if isinstance(struct, dict)]
    if not isinstance(structs[field], list):
        return [structs]
    return [dict(zip(structs, row, strict=True)) for row in zip(*structs.values(), strict=True)]


def _list_variables(path: Path) -> list[tuple[str, tuple[int, ...], str]]:
    """The name, shape and MATLAB class of each variable. Version 7.3 is HDF5."""
    import h5py
    from scipy.io import whosmat

    with reading(path, "a MATLAB file"), np.errstate(over="raise"):
        if not h5py.is_hdf5(path):
            return list(whosmat(path))
        with h5py.File(path) as file:
            return [
                (name, getattr(item, "shape", ())[::-1], np.bytes_(kind).decode())
                for name, item in file.items()
                if (kind := item.attrs.get("MATLAB_class"))
            ]
