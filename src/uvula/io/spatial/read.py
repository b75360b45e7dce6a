"""Any volume, mesh, trace or set of landmarks, by its suffix."""

from pathlib import Path

import numpy as np

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.io import formats
from uvula.io.files import PathLike, existing
from uvula.io.guard import choose, suffix_of
from uvula.io.spatial.space import in_millimetres
from uvula.io.spatial.trace import Channels, is_measured


def read_spatial(
    path: PathLike,
    *,
    unit: str | None = None,
    channel: str | None = None,
    series: str | None = None,
    variable: str | None = None,
) -> Volume | Mesh | Points:
    """Open a volume, a mesh, a point cloud or a trace."""
    path = existing(path)
    if suffix_of(path) in formats.suffixes("mesh"):
        return read_mesh(path, unit=unit)
    if suffix_of(path) in formats.suffixes("trace"):
        return read_trace(path, unit=unit, channel=channel, variable=variable)
    if suffix_of(path) not in formats.suffixes("volume"):
        known = formats.suffixes("volume") + formats.suffixes("mesh") + formats.suffixes("trace")
        raise formats.unknown(path, "a volume, a mesh or a trace", known)
    if unit not in (None, "mm"):
        raise UvulaError(f"{path} is a volume, which states its own size. Leave out --unit.")
    return read_volume(path, series=series)


def read_volume(path: PathLike, *, series: str | None = None) -> Volume:
    """Open NIfTI, Analyze, NRRD, MetaImage, DICOM or an mri-shape-tools scan, placed in RAS."""
    volume: Volume = formats.read(existing(path), "volume", series=series)
    if not np.isfinite(volume.affine).all() or np.linalg.matrix_rank(volume.affine) < 4:
        raise UvulaError(f"{path} gives its voxels no size or no direction.")
    return volume


def read_mesh(path: PathLike, *, unit: str | None = None) -> Mesh | Points:
    """Open a mesh, with its vertices in the file's order, or a cloud if the file has no faces."""
    mesh: Mesh | Points = formats.read(existing(path), "mesh", unit=unit)
    return mesh


def read_landmarks(path: PathLike) -> Landmarks:
    """Open named points. Files that declare LPS are converted to RAS."""
    landmarks: Landmarks = formats.read(existing(path), "landmarks")
    return landmarks


def read_trace(
    path: PathLike,
    *,
    unit: str | None = None,
    channel: str | int | None = None,
    variable: str | None = None,
) -> Points:
    """Open a probe trace (points, 3) or a midline (points, 2), without its gaps.

    `channel` picks the sensor, speaker or spline where a file holds several.
    """
    path = existing(path)
    found = read_channels(path, variable)
    used = {name: kept for name, raw in found.points.items() if len(kept := raw[is_measured(raw)])}
    spans = {name: f"spans {np.linalg.norm(np.ptp(p, axis=0)):.3g}" for name, p in used.items()}
    name = choose(path, "trace", "channel", spans, None if channel is None else str(channel))
    return Points(in_millimetres(used[name], path, unit or found.unit), found.plane)


def read_channels(path: Path, variable: str | None) -> Channels:
    """Every sensor, speaker or spline of a file, in the file's own unit."""
    found: Channels = formats.read(path, "trace", variable=variable)
    return found._replace(points={name: np.asarray(p, float) for name, p in found.points.items()})
