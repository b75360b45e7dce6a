"""Any volume, mesh, trace or set of landmarks, by its suffix."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.io import formats
from uvula.io.files import PathLike, existing
from uvula.io.guard import choose, suffix_of
from uvula.io.spatial.space import in_millimetres, span_of
from uvula.io.spatial.trace import Channels, is_measured


def read_spatial(
    path: PathLike,
    *,
    unit: str | None = None,
    channel: str | None = None,
    series: str | None = None,
    variable: str | None = None,
) -> Volume | Mesh | Points:
    """Open a volume, a mesh, a point cloud or a trace: whichever the file holds.

    Parameters
    ----------
    path
        Any file that `read_volume`, `read_mesh` or `read_trace` opens.
    unit
        "m", "cm", "mm" or "um", where the file is not in millimetres and does not say so.
    channel
        Which sensor, speaker or spline, where a file of traces holds several.
    series
        Which DICOM series, where the folder holds several.
    variable
        Which MATLAB variable, where the file holds several.

    Returns
    -------
    Volume, Mesh or Points
        In millimetres, and ready for `fit_palate`.
    """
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
    """Open a 3D scan, such as an MRI of the head.

    Parameters
    ----------
    path
        NIfTI, Analyze, NRRD, MetaImage, a DICOM file or folder, or mri-shape-tools' JSON.
    series
        Which DICOM series, where the folder holds several.

    Returns
    -------
    Volume
        `voxels` (i, j, k), and `affine` (4, 4) from a voxel's index to millimetres in RAS.

    Examples
    --------
    >>> volume = uvula.read_volume("demo/palate/mri.nii.gz")
    >>> volume.voxels.ndim, volume.affine.shape
    (3, (4, 4))
    """
    volume: Volume = formats.read(existing(path), "volume", series=series)
    if not np.isfinite(volume.affine).all() or np.linalg.matrix_rank(volume.affine) < 4:
        raise UvulaError(f"{path} gives its voxels no size or no direction.")
    return volume


def read_mesh(path: PathLike, *, unit: str | None = None) -> Mesh | Points:
    """Open a surface, such as an optical scan or a fitted palate.

    Parameters
    ----------
    path
        A PLY, STL or OBJ file.
    unit
        "m", "cm", "mm" or "um", where the file is not in millimetres and does not say so.

    Returns
    -------
    Mesh or Points
        `vertices` (vertices, 3) in millimetres, and `faces` (triangles, 3). PLY and OBJ keep their
        order of vertices. A file with no faces gives `Points`.

    Examples
    --------
    >>> uvula.read_mesh("demo/palate/scan.ply").vertices.shape[1]
    3
    """
    mesh: Mesh | Points = formats.read(existing(path), "mesh", unit=unit)
    return mesh


def read_landmarks(path: PathLike, *, unit: str | None = None) -> Landmarks:
    """Open named points in space.

    Parameters
    ----------
    path
        A table with the columns name, x, y and z; a JSON list; or 3D Slicer's `.mrk.json`, `.fcsv`
        or `.csv`.
    unit
        "m", "cm", "mm" or "um", where the file is not in millimetres and does not say so.

    Returns
    -------
    Landmarks
        `positions[name]` is (3,), in millimetres unless `in_voxels`. A file that declares LPS is
        converted to RAS.

    Examples
    --------
    >>> landmarks = uvula.read_landmarks("demo/palate/landmarks.json")
    >>> landmarks.positions["FrontTeethCenter"].shape
    (3,)
    """
    landmarks: Landmarks = formats.read(existing(path), "landmarks")
    if unit is None:
        return landmarks
    positions = {
        name: in_millimetres(place, Path(path), unit) for name, place in landmarks.positions.items()
    }
    return replace(landmarks, positions=positions)


def read_trace(
    path: PathLike,
    *,
    unit: str | None = None,
    channel: str | int | None = None,
    variable: str | None = None,
) -> Points:
    """Open a probe's trace of the palate, or a midline.

    Parameters
    ----------
    path
        A table of two or three columns; Carstens's `.pos` or text; NDI Wave's `.tsv`; AAA's
        splines; or a `.mat` with an array or MVIEW's struct.
    unit
        "m", "cm", "mm" or "um", where the file is not in millimetres and does not say so.
    channel
        Which sensor, speaker or spline, where a file of traces holds several.
    variable
        Which MATLAB variable, where the file holds several.

    Returns
    -------
    Points
        `points` is (points, 3), or (points, 2) for a midline, in millimetres. Gaps are left out.

    Examples
    --------
    >>> uvula.read_trace("demo/palate/trace.csv").points.shape[1]
    3
    """
    path = existing(path)
    found = read_channels(path, variable)
    measured = {name: points[is_measured(points)] for name, points in found.points.items()}
    used = {name: points for name, points in measured.items() if len(points)}
    # The probe is usually the sensor that moves the farthest, so the choice lists that.
    spans = {name: f"spans {span_of(points):.3g}" for name, points in used.items()}
    name = choose(path, "trace", "channel", spans, None if channel is None else str(channel))
    return Points(in_millimetres(used[name], path, unit or found.unit), found.plane)


def read_channels(path: Path, variable: str | None) -> Channels:
    """Every sensor, speaker or spline of a file, in the file's own unit."""
    found: Channels = formats.read(path, "trace", variable=variable)
    return found._replace(points={name: np.asarray(p, float) for name, p in found.points.items()})
