"""Models as HDF5: a dataclass is a group, an array a dataset, anything else a JSON attribute.

`model_names.py` lists the classes and the names of their parts. A file only picks one of those
classes and fills its fields, so opening it never runs code.
"""

from __future__ import annotations

import io
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, TypeAliasType, get_args, get_type_hints

import numpy as np

from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import check_size, check_version, reading
from uvula.io.own.model_names import MODEL_CLASSES, STORED_NAMES

if TYPE_CHECKING:
    import h5py

FORMAT_VERSIONS = {"tracker": 2, "snake": 1, "palate": 1}


def write_model(model: object, path: PathLike) -> None:
    """Save a tracker or a palate model as HDF5.

    Parameters
    ----------
    model
        From `adapt`, `train` or `train_palate_model`.
    path
        The file to write, usually ending in `.h5`.

    Examples
    --------
    >>> recording = uvula.read_recording("demo/speech.mp4")
    >>> labels = uvula.read_labels("demo/speech.csv")
    >>> uvula.write_model(uvula.adapt(labels, recording), "mine.h5")
    >>> tracker = uvula.read_model("mine.h5", "tracker")
    """
    import h5py

    kinds = {name: kind for kind, name in MODEL_CLASSES.items()}
    kind = kinds[_class_name(type(model))]
    image = io.BytesIO()  # Built in memory, since HDF5 crashes if the disk fills under it.
    with h5py.File(image, "w", track_order=True) as file:
        file.attrs.update(
            kind=kind, format_version=FORMAT_VERSIONS[kind], uvula_version=version("uvula")
        )
        _store(file, "model", model)
    with replacing(path) as partial:
        partial.write_bytes(image.getbuffer())


def read_model(path: PathLike, *kinds: str) -> Any:
    """Open a tracker or a palate model.

    Parameters
    ----------
    path
        A file from `write_model`, of this release or an earlier one.
    *kinds
        Refuse the file unless it is one of these: "tracker", "snake" or "palate". By default
        any kind opens.

    Returns
    -------
    Tracker, SnakeTracker or PalateModel
        To give as `model` to `track` or `fit_palate`.
    """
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
        return _load(file, "model", resolve_name(MODEL_CLASSES[kind]), **added)


def _calibration_of_version_1() -> object:
    """Version 1 holds no calibration. All its trackers have the same network, and this was its."""
    from uvula.data.layout import AIRWAY
    from uvula.tracking.quality import Calibration

    is_wall = np.equal(AIRWAY.articulators, "pharynx")
    as_if_stored = {
        "sd_per_error": np.where(is_wall, 2.56, 1.6).astype(np.float32),  # As in release 0.1.
        "unmodelled_sd": 0.0,
        "doubtful_errors": np.full(len(AIRWAY), np.inf, np.float32),  # It judged no single point.
        "doubtful_mean_error": 0.69,
    }
    return _build(Calibration, as_if_stored)


@cache
def shipped_model(kind: str) -> Any:
    """The model of this kind that comes with uvula."""
    return read_model(str(files("uvula") / "models" / f"{kind}.h5"))


def _class_name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__name__}"


def _store(group: h5py.Group, name: str, value: Any) -> None:
    if isinstance(value, np.ndarray):
        group.create_dataset(name, data=value, fletcher32=value.size > 1)
    elif is_dataclass(value):
        child = group.create_group(name)
        stored_names = STORED_NAMES[_class_name(type(value))]
        for field in fields(value):
            _store(child, stored_names[field.name], getattr(value, field.name))
    elif isinstance(value, tuple) and any(is_dataclass(item) for item in value):
        child = group.create_group(name)
        for index, item in enumerate(value):
            _store(child, str(index), item)
    else:
        group.attrs[name] = json.dumps(value)


def _load(group: h5py.Group, name: str, annotation: Any, **added: object) -> Any:
    """The value that `_store` put under this name. `added` are parts that an old file lacks."""
    import h5py

    if name in group.attrs:
        value = json.loads(group.attrs[name])
        return tuple(value) if isinstance(value, list) else value
    item = group[name]
    if isinstance(item, h5py.Dataset):
        return item[()]
    present = {*item, *item.attrs}
    if isinstance(annotation, TypeAliasType):
        annotation = annotation.__value__
    if isinstance(annotation, UnionType):
        annotation = next(one for one in get_args(annotation) if _could_hold(one, present))
    if not (isinstance(annotation, type) and is_dataclass(annotation)):
        return tuple(_load(item, str(index), get_args(annotation)[0]) for index in range(len(item)))
    annotations = get_type_hints(annotation)
    parts = {
        stored: _load(item, stored, annotations[field])
        for field, stored in STORED_NAMES[_class_name(annotation)].items()
        if stored in present
    }
    return _build(annotation, parts | added)


def _build(cls: type, parts: Mapping[str, object]) -> object:
    """From parts under their stored names. A field that is newer than the file has its default."""
    stored_names = STORED_NAMES[_class_name(cls)]
    return cls(**{field: parts[name] for field, name in stored_names.items() if name in parts})


def _could_hold(annotation: Any, present: set[str]) -> bool:
    """Whether this member of a union can be the group that has these parts."""
    if isinstance(annotation, type) and is_dataclass(annotation):
        return present <= set(STORED_NAMES[_class_name(annotation)].values())
    return annotation is not NoneType
