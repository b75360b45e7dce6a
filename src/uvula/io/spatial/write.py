"""Saving a volume, a mesh or landmarks in the format that the suffix names."""

from collections.abc import Mapping
from pathlib import Path

from uvula.data.spatial import Landmarks, Mesh, Points, Volume
from uvula.io import formats
from uvula.io.files import PathLike
from uvula.io.protect import check_not_labels
from uvula.shape.arrays import Array


def write_volume(volume: Volume, path: PathLike) -> None:
    """Save a volume's voxels and their places, and nothing else.

    Parameters
    ----------
    volume
        From `read_volume`.
    path
        Its suffix picks the format: `.nii`, `.nii.gz`, `.nrrd` or `.mha`.
    """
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
    """Save a surface in millimetres, declared as RAS so that 3D Slicer places it rightly.

    Parameters
    ----------
    mesh
        A mesh, or points with three dimensions. A fitted palate's `sd_mm` goes into PLY, and its
        `measure_sd` into PLY and OBJ.
    path
        Its suffix picks the format: `.ply`, `.stl` or `.obj`. STL cannot hold bare points.
    scalars
        For PLY: further values by name, each (vertices,).
    colours
        For PLY: (vertices, 3), red, green and blue from 0 to 255.

    Examples
    --------
    >>> scan = uvula.read_mesh("demo/palate/scan.ply")
    >>> uvula.write_mesh(scan, "height.ply", scalars={"z_mm": scan.vertices[:, 2]})
    """
    formats.write(mesh, Path(path), "mesh", scalars=scalars, colours=colours)


def write_landmarks(landmarks: Landmarks, path: PathLike) -> None:
    """Save named points.

    Parameters
    ----------
    landmarks
        From `read_landmarks`, or made by hand.
    path
        Its suffix picks the format: `.json` or `.csv`, or for 3D Slicer `.mrk.json` or `.fcsv`.
    """
    check_not_labels(path)
    formats.write(landmarks, Path(path), "landmarks")
