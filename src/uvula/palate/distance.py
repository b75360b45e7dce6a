"""How far an articulograph's sensors are from the palate: the paper's purpose for the model."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from uvula.data.spatial import Mesh
from uvula.errors import UvulaError, UvulaWarning
from uvula.palate.closest import closest
from uvula.palate.surface import dot, on_rim, principal_axes, unit, vertex_normals
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

FLAGS = ("ok", "past_edge", "lost")
"""Of a sample: under the palate; nearest to the mesh's edge; or not measured."""
JUDGED_SAMPLES = 2000
"""Of each sensor, to check its frame."""
TONGUE_ASIDE_MM = 12.0
TONGUE_BELOW_MM = 30.0
"""A sensor that is usually under the palate, and no further from its middle, is on the tongue."""
THROUGH_MM = 3.0
"""A sensor may seem this far inside the tissue, beyond three SD, through head movement."""
MOST_THROUGH = 0.05
LEAST_MOTION_MM = 1.0
MOST_SIDEWAYS_DEGREES = 40
"""The tongue moves in the sagittal plane. Its plane may be turned this far from the palate's."""
NO_CONTACT_MM = 6.0
OTHER_FRAME = (
    "So they seem to be in another frame than the mesh. Fit the palate to a trace with the same "
    "head correction, axes and unit as the sensors."
)


class Distances(NamedTuple):
    """For each of some points. All are NaN for a point that is NaN."""

    signed_mm: Array
    """Positive in the mouth, and negative inside the tissue."""
    sd_mm: Array
    nearest: Array
    """(points, 3): the closest place on the palate"""
    flags: Array
    """Places in `FLAGS`."""


def distances(mesh: Mesh, frame: Similarity, points: Array) -> Distances:
    """From points (points, 3) to a palate whose anatomical frame is `frame`."""
    known = np.isfinite(points).all(1)
    feet = closest(mesh, points[known])
    nearest = feet.interpolate(mesh.vertices)
    depth = dot(points[known] - nearest, unit(feet.interpolate(into_tissue(mesh, frame))))
    is_past = feet.interpolate(on_rim(mesh.faces)) > 1 - 1e-6
    # Past the edge there is no tissue to be inside, and the true palate may be that much nearer.
    signed = np.where((depth > 0) & ~is_past, -feet.distance, feet.distance)
    overshoot = np.sqrt((feet.distance**2 - depth**2).clip(0)) * is_past
    own_sd = np.nan if mesh.sd_mm is None else feet.interpolate(mesh.sd_mm)

    def spread(values: Array, gap: float = np.nan) -> Array:
        whole = np.full((len(points), *values.shape[1:]), gap)
        whole[known] = values
        return whole

    sd = np.hypot(own_sd, overshoot)
    flags = spread(is_past, FLAGS.index("lost"))
    return Distances(spread(signed), spread(sd), spread(nearest), flags)


def into_tissue(mesh: Mesh, frame: Similarity) -> Array:
    """Each vertex's normal, whichever way the faces are wound."""
    normals = vertex_normals(mesh)
    upwards: Array = normals * np.sign(np.sum(normals @ frame.rotation[2]))
    return upwards


def tongue_sensors(mesh: Mesh, frame: Similarity, sensors: Mapping[str, Array]) -> list[str]:
    """The names of those that are usually below the palate, and not on the lips or the teeth."""
    forwards = frame(mesh.vertices)[:, 1]
    names = []
    for name, points in sensors.items():
        usual = np.nanmedian(points, axis=0)
        x, y, _ = frame(usual)
        is_within = abs(x) < TONGUE_ASIDE_MM and forwards.min() - TONGUE_ASIDE_MM < y
        is_near = closest(mesh, usual[None]).distance[0] < TONGUE_BELOW_MM
        names += [name] if is_within and is_near and y < forwards.max() - 1 else []
    return names


def check_frame(mesh: Mesh, frame: Similarity, sensors: Mapping[str, Array]) -> None:
    """Refuse sensors that cannot have been in this mouth."""
    tongue = {
        name: (kept := points[np.isfinite(points).all(1)])[:: len(kept) // JUDGED_SAMPLES + 1]
        for name in tongue_sensors(mesh, frame, sensors)
        for points in [sensors[name]]
    }
    if not tongue:
        raise UvulaError(f"None of the sensors is under the palate. {OTHER_FRAME}")
    found = {name: distances(mesh, frame, points) for name, points in tongue.items()}
    for name, each in found.items():
        share = np.mean(each.signed_mm < -THROUGH_MM - 3 * np.nan_to_num(each.sd_mm))
        if share > MOST_THROUGH:
            raise UvulaError(
                f"Sensor {name} is inside the palate for {share:.0%} of the time, by up to "
                f"{-each.signed_mm.min():.0f} mm. {OTHER_FRAME}"
            )
    moves = np.concatenate([points - points.mean(0) for points in tongue.values()])
    if len(moves) > 3:
        axes = principal_axes(moves)
        _, second, third = np.std(moves @ axes.T, axis=0)
        turn = np.degrees(np.arccos(min(abs(axes[2] @ frame.rotation[0]), 1)))
        if second > max(LEAST_MOTION_MM, 1.5 * third) and turn > MOST_SIDEWAYS_DEGREES:
            raise UvulaError(
                f"The sensors move in a plane that is turned {turn:.0f}° from the palate's "
                f"midsagittal one. {OTHER_FRAME}"
            )
    if (least := min(each.signed_mm.min() for each in found.values())) > NO_CONTACT_MM:
        warnings.warn(
            f"No sensor comes nearer to the palate than {least:.0f} mm. If the speech has lingual "
            "consonants, check that sensors and mesh had the same head correction.",
            UvulaWarning,
            stacklevel=2,
        )
