"""Things in 3D space, in millimetres: RAS where the file declares a frame, else as they came."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from uvula.data.textgrid import TextGrid
from uvula.shape.arrays import Array


@dataclass(frozen=True)
class Volume:
    """A 3D image, such as an MRI of the head, as from `read_volume`.

    Parameters
    ----------
    voxels
        Grey values, indexed (i, j, k).
    affine
        (4, 4): from (i, j, k, 1) to the voxel's centre, in millimetres in RAS.
    """

    voxels: Array
    affine: Array


@dataclass(frozen=True)
class Mesh:
    """A surface of triangles, such as a scan or a fitted palate, as from `read_mesh`.

    Parameters
    ----------
    vertices
        (vertices, 3), in millimetres.
    faces
        (triangles, 3): indices of vertices, from 0.
    sd_mm
        Of a fitted palate, (vertices,): the SD of the surface's place along its normal.
    measure_sd
        Of a fitted palate: the SD of each measure, infinite where the data did not inform it.
    """

    vertices: Array
    faces: Array
    sd_mm: Array | None = None
    measure_sd: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Points:
    """A point cloud, a probe's trace or a midline, as from `read_trace`.

    Parameters
    ----------
    points
        (points, 3), or (points, 2) for a midline. They are in millimetres, in the file's order.
    plane
        The two axes that a midline's columns run along, such as "xz".
    """

    points: Array
    plane: str = "xy"

    def in_space(self) -> Array:
        """The points (points, 3). A midline is at 0 on the axis that it lacks."""
        if self.points.shape[1] == 3:
            return self.points.astype(float)
        (lacking,) = set("xyz") - set(self.plane)
        return np.insert(self.points.astype(float), "xyz".index(lacking), 0, axis=1)


@dataclass(frozen=True)
class Sensors:
    """An articulograph's recording of speech, as from `read_sensors`.

    Parameters
    ----------
    positions_mm
        By sensor, (samples, 3), with NaN where the sensor was lost.
    time_s
        By sensor, (samples,).
    textgrid
        The words and phones, if the recording's own file holds them.
    """

    positions_mm: Mapping[str, Array]
    time_s: Mapping[str, Array]
    textgrid: TextGrid | None = None


@dataclass(frozen=True)
class Landmarks:
    """Named points on a palate, as from `read_landmarks`.

    Parameters
    ----------
    positions
        By name, each (3,), in millimetres.
    vertices
        On a template: the index of the vertex that each landmark sits on.
    in_voxels
        The positions are instead (i, j, k) of a volume that the file does not name.
    """

    positions: Mapping[str, Array]
    vertices: Mapping[str, int] = field(default_factory=dict)
    in_voxels: bool = False
