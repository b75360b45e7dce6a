"""Writing what uvula reads in the forms that other programs need."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import uvula
from uvula.api.describe import read_as
from uvula.errors import UvulaError
from uvula.io.files import PathLike, check_output, existing, replacing
from uvula.io.kinds import kind_of
from uvula.io.protect import check_not_labels

if TYPE_CHECKING:
    import xarray as xr


def export(source: PathLike, output: PathLike, *, to: str | None = None, **options: Any) -> None:
    """Convert tracks, labels, a mesh, a trace or landmarks. `options` are the reader's.

    The suffix of `output` picks the format; `to="span"` picks SPAN's layout for a `.mat`.
    """
    source, output = existing(source), Path(output)
    check_output(output, source)
    kind = kind_of(source)
    if kind not in _WRITERS:
        raise UvulaError(f"{source} holds a {kind}; uvula exports {', '.join(_WRITERS)}.")
    fitting = [
        write
        for name, (suffixes, write) in _WRITERS[kind].items()
        if output.suffix.lower() in suffixes.split() and (to or name).lower() == name
    ]
    if not fitting:
        choices = ", ".join(
            f"{name} ({suffixes})" for name, (suffixes, _) in _WRITERS[kind].items()
        )
        raise UvulaError(
            f"{source} cannot be exported as {output.name}. Give --to and -o: {choices}."
        )
    if kind != "labels":
        check_not_labels(output)
    content = read_as(kind, source, **options)
    with replacing(output) as partial:
        fitting[0](content, partial)


def _as_labels(tracks: "xr.Dataset") -> "uvula.Labels":
    """The frames that have contours."""
    from uvula.data.tracks import layout_of, shapes_of

    layout, shapes = layout_of(tracks), shapes_of(tracks).astype(float)
    numbered = zip(tracks.frame.values.tolist(), shapes, strict=True)
    return uvula.Labels(
        {k: layout.split(shape) for k, shape in numbered if np.isfinite(shape).all()}
    )


def _image_shape(tracks: "xr.Dataset") -> tuple[int, int]:
    if "width_px" not in tracks.attrs:
        raise UvulaError(
            "These tracks have lost their image size. Export the file that uvula wrote."
        )
    return int(tracks.attrs["height_px"]), int(tracks.attrs["width_px"])


def _span(tracks: "xr.Dataset", path: Path) -> None:
    from uvula.io.labels.span import write_track

    write_track(_as_labels(tracks), _image_shape(tracks), path)


def _imagej(content: "xr.Dataset | uvula.Labels", path: Path) -> None:
    from uvula.io.labels.imagej import write_rois

    write_rois(content if isinstance(content, uvula.Labels) else _as_labels(content), path)


def _masks(tracks: "xr.Dataset", path: Path) -> None:
    from uvula.data.tracks import layout_of, shapes_of
    from uvula.io.labels.masks import write_masks

    write_masks(shapes_of(tracks), layout_of(tracks), _image_shape(tracks), path)


def _points(trace: "uvula.Points", path: Path) -> None:
    import pandas as pd

    names = [f"{axis}_mm" for axis in (trace.plane if trace.points.shape[1] == 2 else "xyz")]
    uvula.write_table(pd.DataFrame(trace.points, columns=names), path)


def _public(name: str) -> Callable[[Any, Path], None]:
    """A public writer, imported only if it is used."""
    return lambda content, path: getattr(uvula, name)(content, path)


_WRITERS: dict[str, dict[str, tuple[str, Callable[[Any, Path], None]]]] = {
    "tracks": {
        "csv": (".csv", _public("write_tracks")),
        "netcdf": (".nc", _public("write_tracks")),
        "matlab": (".mat", _public("write_tracks")),
        "span": (".mat", _span),
        "imagej": (".zip", _imagej),
        "masks": (".tif .tiff", _masks),
    },
    "labels": {"csv": (".csv", _public("write_labels")), "imagej": (".zip", _imagej)},
    "mesh": {name: (f".{name}", _public("write_mesh")) for name in ("ply", "stl", "obj")},
    "trace": {"csv": (".csv", _points), "ply": (".ply", _public("write_mesh"))},
    "landmarks": {
        name: (f".{name}", _public("write_landmarks")) for name in ("json", "csv", "fcsv")
    },
}
"""By the kind of input, then by the name of the format: its suffixes and its writer."""
