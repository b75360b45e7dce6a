"""Things in 3D space, in millimetres: RAS where the file declares a frame, else as they came."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from uvula.shape.arrays import Array


@dataclass(frozen=True)
class Volume:
    voxels: Array
    """Indexed (i, j, k)"""
    affine: Array
    """(4, 4): from (i, j, k, 1) to the voxel's centre"""


@dataclass(frozen=True)
class Mesh:
    vertices: Array
    """(vertices, 3)"""
    faces: Array
    """(triangles, 3)"""


@dataclass(frozen=True)
class Points:
    """A point cloud or a probe trace (points, 3), or a midline (points, 2), in the file's order."""

    points: Array


@dataclass(frozen=True)
class Landmarks:
    positions: Mapping[str, Array]
    """By name, each (3,)"""
    vertices: Mapping[str, int] = field(default_factory=dict)
    """On a template: the vertex that each landmark sits on."""
    in_voxels: bool = False
    """Positions are (i, j, k) of a volume that the file does not name."""
