"""Things in 3D space, in millimetres: RAS where the file declares a frame, else as they came."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from uvula.data.textgrid import TextGrid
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
    sd_mm: Array | None = None
    """Of a fitted palate, (vertices,): the SD of the surface's place along its normal"""
    measure_sd: Mapping[str, float] = field(default_factory=dict)
    """Of a fitted palate: the SD of each measure, infinite where the data did not inform it."""


@dataclass(frozen=True)
class Points:
    """A point cloud or a probe trace (points, 3), or a midline (points, 2), in the file's order."""

    points: Array
    plane: str = "xy"
    """The two axes that a midline's columns run along."""

    def in_space(self) -> Array:
        """The points (points, 3). A midline is at 0 on the axis that it lacks."""
        if self.points.shape[1] == 3:
            return self.points.astype(float)
        (lacking,) = set("xyz") - set(self.plane)
        return np.insert(self.points.astype(float), "xyz".index(lacking), 0, axis=1)


@dataclass(frozen=True)
class Sensors:
    """An articulograph's recording of speech."""

    positions_mm: Mapping[str, Array]
    """By sensor, (samples, 3), with NaN where the sensor was lost"""
    time_s: Mapping[str, Array]
    """By sensor, (samples,)"""
    textgrid: TextGrid | None = None
    """The words and phones, if the recording's own file holds them."""


@dataclass(frozen=True)
class Landmarks:
    positions: Mapping[str, Array]
    """By name, each (3,)"""
    vertices: Mapping[str, int] = field(default_factory=dict)
    """On a template: the vertex that each landmark sits on."""
    in_voxels: bool = False
    """Positions are (i, j, k) of a volume that the file does not name."""
