"""Models as HDF5: a dataclass is a group, an array a dataset, anything else a JSON attribute.

A file only picks one of the kinds below and fills its fields, so opening it never runs code.
"""

from __future__ import annotations

import json
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

import numpy as np

from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import check_size, check_version, reading
from uvula.io.own.hdf5 import new_hdf5

if TYPE_CHECKING:
    import h5py

FORMAT_VERSIONS = {"tracker": 2, "snake": 1, "palate": 1}
KINDS = {
    "tracker": "uvula.tracking.tracker:Tracker",
    "snake": "uvula.tracking.snake.tracker:SnakeTracker",
    "palate": "uvula.palate.model:PalateModel",
}


def write_model(model: object, path: PathLike) -> None:
    """Save a tracker or a palate model."""
    kinds = {name: kind for kind, name in KINDS.items()}
    kind = kinds[f"{type(model).__module__}:{type(model).__name__}"]
    with replacing(path) as partial, new_hdf5(partial) as file:
        file.attrs.update(
            kind=kind, format_version=FORMAT_VERSIONS[kind], uvula_version=version("uvula")
        )
        _store(file, "model", model)


def read_model(path: PathLike, *kinds: str) -> Any:
    """Open a tracker or a palate model. `kinds`, if given, are the ones that will do."""
    import h5py

    path = existing(path)
    with reading(path, "a uvula model"), h5py.File(path) as file:
        kind = file.attrs["kind"]
        check_version(path, file.attrs["format_version"], FORMAT_VERSIONS[kind])
        if kinds and kind not in kinds:
            raise UvulaError(f"{path} is a {kind} model; this needs a {kinds[0]} model.")
        sizes: list[int] = []
        file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        check_size(path, [sum(sizes)])
        is_old_tracker = kind == "tracker" and file.attrs["format_version"] == 1
        added = {"calibration": _calibration_of_version_1()} if is_old_tracker else {}
        return _load(file, "model", resolve_name(KINDS[kind]), **added)


def _calibration_of_version_1() -> object:
    """Version 1 holds no calibration. All its trackers have the same network, and this was its."""
    from uvula.data.layout import AIRWAY
    from uvula.tracking.tracker import Calibration

    sd_per_error = np.where(np.equal(AIRWAY.articulators, "pharynx"), 2.56, 1.6).astype(np.float32)
    return Calibration(sd_per_error, 0.0, np.full(len(AIRWAY), np.inf, np.float32), 0.69)


@cache
def shipped_model(kind: str) -> Any:
    """The model of this kind that comes with uvula."""
    return read_model(str(files("uvula") / "models" / f"{kind}.h5"))


def _store(group: h5py.Group, name: str, value: Any) -> None:
    if isinstance(value, np.ndarray):
        group.create_dataset(name, data=value, fletcher32=value.size > 1)
    elif is_dataclass(value):
        child = group.create_group(name)
        for field in fields(value):
            _store(child, field.name, getattr(value, field.name))
    elif isinstance(value, tuple) and any(is_dataclass(item) for item in value):
        child = group.create_group(name)
        for index, item in enumerate(value):
            _store(child, str(index), item)
    else:
        group.attrs[name] = json.dumps(value)


def _load(group: h5py.Group, name: str, kind: Any, **added: object) -> Any:
    if name in group.attrs:
        value = json.loads(group.attrs[name])
        return tuple(value) if isinstance(value, list) else value
    item = group[name]
    if hasattr(item, "dtype"):  # A dataset.
        return item[()]
    if isinstance(kind, UnionType):
        kind = next(k for k in get_args(kind) if k is not NoneType and _could_be(item, k))
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        # A field that is newer than the file keeps its default.
        stored = [f.name for f in fields(kind) if f.name in item or f.name in item.attrs]
        return kind(**{name: _load(item, name, hints[name]) for name in stored}, **added)
    return tuple(_load(item, str(index), get_args(kind)[0]) for index in range(len(item)))


def _could_be(group: h5py.Group, kind: Any) -> bool:
    return not is_dataclass(kind) or {*group, *group.attrs} <= {f.name for f in fields(kind)}
