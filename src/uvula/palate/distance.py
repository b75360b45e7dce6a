"""How far an articulograph's sensors are from the palate: the paper's purpose for the model."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from uvula.data.spatial import Mesh
from uvula.errors import UvulaError, UvulaWarning
from uvula.palate.anatomy import anatomical_frame
from uvula.palate.closest import closest
from uvula.palate.surface import dot, normalised, on_rim, principal_axes, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

FLAGS = ("ok", "past_edge", "lost")
"""Of a sample: under the palate; nearest to the mesh's edge; or not measured."""

# Limits by which sensors in another frame are told. They are generous, and chosen by eye.
JUDGED_SAMPLES = 2000
"""Of each sensor."""
TONGUE_ASIDE_MM = 12.0
TONGUE_BEHIND_MM = 12.0
TONGUE_BELOW_MM = 30.0
TONGUE_BEHIND_TEETH_MM = 1.0
"""A sensor whose median place is within these limits of the mesh is on the tongue."""
INSIDE_MM = 3.0
INSIDE_SD = 3
"""Through head movement, a sensor may seem this far inside the tissue, plus so many SD."""
MAX_INSIDE = 0.05
"""The share of the samples that may be deeper."""
MIN_MOTION_MM = 1.0
PLANAR_RATIO = 1.5
"""Motion shows a plane if its second principal SD is this large, and this many times its third."""
MAX_SIDEWAYS_DEGREES = 40
"""The tongue moves in the sagittal plane. Its plane may be turned this far from the palate's."""
NO_CONTACT_MM = 6.0
OTHER_FRAME = (
    "So they seem to be in another frame than the mesh. Fit the palate to a trace with the same "
    "head correction, axes and unit as the sensors."
)


class Distances(NamedTuple):
    """For each of some points. The numbers are NaN for a point that is NaN."""

    signed_mm: Array
    """Positive in the mouth, and negative inside the tissue."""
    sd_mm: Array
    nearest: Array
    """(points, 3): the closest place on the palate"""
    flags: Array
    """Indices of `FLAGS`."""


@dataclass(frozen=True)
class OrientedPalate:
    """A palate's mesh, with which way its front and its top are."""

    mesh: Mesh
    frame: Similarity
    """From the mesh's frame to the anatomical one."""
    teeth_mm: float
    """How far forwards FrontTeethCenter is, in the anatomical frame."""

    @classmethod
    def of(cls, mesh: Mesh, vertices: Mapping[str, int], probe_mm: float) -> OrientedPalate:
        """From each landmark's vertex. The mesh is moved `probe_mm` into the tissue."""
        frame = anatomical_frame({name: mesh.vertices[vertex] for name, vertex in vertices.items()})
        teeth_mm = float(frame(mesh.vertices[vertices["FrontTeethCenter"]])[1])
        moved = mesh.vertices + probe_mm * _into_tissue(mesh, frame)
        return cls(replace(mesh, vertices=moved), frame, teeth_mm)

    def distances(self, points: Array) -> Distances:
        """From points (points, 3)."""
        mesh, is_known = self.mesh, np.isfinite(points).all(1)
        nearest = closest(mesh, points[is_known])
        places = nearest.interpolate(mesh.vertices)
        normals = normalised(nearest.interpolate(_into_tissue(mesh, self.frame)))
        depth = dot(points[is_known] - places, normals)
        is_past = nearest.on_rim(on_rim(mesh.faces))
        # Past the edge there is no tissue to be inside, and the true palate may be nearer.
        signed = np.where((depth > 0) & ~is_past, -nearest.distance, nearest.distance)
        overshoot = np.where(is_past, np.sqrt((nearest.distance**2 - depth**2).clip(0)), 0.0)
        mesh_sd = np.nan if mesh.sd_mm is None else nearest.interpolate(mesh.sd_mm)
        flags = np.where(is_past, FLAGS.index("past_edge"), FLAGS.index("ok"))

        def for_all_points(values: Array, where_lost: float = np.nan) -> Array:
            whole = np.full((len(points), *values.shape[1:]), where_lost)
            whole[is_known] = values
            return whole

        return Distances(
            signed_mm=for_all_points(signed),
            sd_mm=for_all_points(np.hypot(mesh_sd, overshoot)),
            nearest=for_all_points(places),
            flags=for_all_points(flags, FLAGS.index("lost")),
        )

    def tongue_sensors(self, sensors: Mapping[str, Array]) -> list[str]:
        """The names of those that are usually below the palate, and not on the lips or teeth."""
        forwards = self.frame(self.mesh.vertices)[:, 1]
        back_mm = forwards.min() - TONGUE_BEHIND_MM
        front_mm = forwards.max() - TONGUE_BEHIND_TEETH_MM
        names = []
        for name, points in sensors.items():
            usual = np.nanmedian(points, axis=0)
            x, y, _ = self.frame(usual)
            is_near = closest(self.mesh, usual[None]).distance[0] < TONGUE_BELOW_MM
            if is_near and abs(x) < TONGUE_ASIDE_MM and back_mm < y < front_mm:
                names.append(name)
        return names

    def check_frame(self, sensors: Mapping[str, Array]) -> None:
        """Refuse sensors that cannot have been in this mouth."""
        tongue = {}
        for name in self.tongue_sensors(sensors):
            known = sensors[name][np.isfinite(sensors[name]).all(1)]
            tongue[name] = known[:: len(known) // JUDGED_SAMPLES + 1]
        if not tongue:
            raise UvulaError(f"None of the sensors is under the palate. {OTHER_FRAME}")
        distances = {name: self.distances(points) for name, points in tongue.items()}
        for name, found in distances.items():
            share = np.mean(found.signed_mm < -INSIDE_MM - INSIDE_SD * np.nan_to_num(found.sd_mm))
            if share > MAX_INSIDE:
                raise UvulaError(
                    f"Sensor {name} is inside the palate for {share:.0%} of the time, by up to "
                    f"{-found.signed_mm.min():.0f} mm. {OTHER_FRAME}"
                )
        self._check_plane_of_motion(tongue.values())
        least_mm = min(found.signed_mm.min() for found in distances.values())
        if least_mm > NO_CONTACT_MM:
            warnings.warn(
                f"No sensor comes nearer to the palate than {least_mm:.0f} mm. If the speech has "
                "lingual consonants, check that sensors and mesh had the same head correction.",
                UvulaWarning,
                stacklevel=2,
            )

    def _check_plane_of_motion(self, tongue: Iterable[Array]) -> None:
        moves = np.concatenate([points - points.mean(0) for points in tongue])
        if len(moves) <= 3:  # Three points always lie in a plane.
            return
        axes = principal_axes(moves)
        _, second_sd, third_sd = np.std(moves @ axes.T, axis=0)
        is_planar = second_sd > max(MIN_MOTION_MM, PLANAR_RATIO * third_sd)
        degrees = np.degrees(np.arccos(min(abs(axes[2] @ self.frame.rotation[0]), 1)))
        if is_planar and degrees > MAX_SIDEWAYS_DEGREES:
            raise UvulaError(
                f"The sensors move in a plane that is turned {degrees:.0f}° from the palate's "
                f"midsagittal one. {OTHER_FRAME}"
            )


def _into_tissue(mesh: Mesh, frame: Similarity) -> Array:
    """Each vertex's normal, whichever way the faces are wound."""
    normals = vertex_normals(mesh)
    return normals if np.sum(normals @ frame.rotation[2]) > 0 else -normals
