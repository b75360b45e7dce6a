"""Saving a volume, a mesh or landmarks in the format that the suffix names."""

from collections.abc import Mapping
from pathlib import Path

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.io import formats
from uvula.io.files import PathLike
from uvula.io.protect import check_not_labels
from uvula.shape.arrays import Array


def write_volume(volume: Volume, path: PathLike) -> None:
    """Save as `.nii`, `.nii.gz`, `.nrrd` or `.mha`."""
    formats.write(volume, Path(path), "volume")


def check_mesh_output(path: PathLike) -> None:
    """Refuse, before any work, a name that `write_mesh` would refuse."""
    formats.writer(Path(path), "mesh")


def write_mesh(
    mesh: Mesh | Points,
    path: PathLike,
    *,
    scalars: Mapping[str, Array] | None = None,
    colours: Array | None = None,
) -> None:
    """Save in millimetres, declared as RAS.

    PLY also keeps `scalars`, each (vertices,), and `colours`, (vertices, 3) from 0 to 255.
    A fitted palate's `sd_mm` goes into PLY, and its `measure_sd` into PLY and OBJ.
    """
    formats.write(mesh, Path(path), "mesh", scalars=scalars, colours=colours)


def write_landmarks(landmarks: Landmarks, path: PathLike) -> None:
    """Save as `.json` or `.csv`, or for 3D Slicer as `.mrk.json` or `.fcsv`."""
    check_not_labels(path)
    formats.write(landmarks, Path(path), "landmarks")
