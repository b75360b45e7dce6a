"""A palate's size and form in numbers, in the frame that its own landmarks define."""

from collections.abc import Mapping

import numpy as np

from uvula.data.spatial import Mesh
from uvula.palate.anatomy import MIRROR, anatomical_frame
from uvula.palate.closest import closest
from uvula.palate.surface import area_vectors, section
from uvula.shape.arrays import Array

PROFILE_PERCENT = range(0, 101, 10)
AXES = np.eye(3)


def _sizes(points: Array, vertices: Mapping[str, int]) -> dict[str, float]:
    """The height, width and length of a palate with these vertices."""
    landmarks = {name: points[vertex] for name, vertex in vertices.items()}
    _, y, z = anatomical_frame(landmarks)(points).T
    return {
        "height_mm": float(z[y > -1e-6].max()),
        "width_mm": float(np.linalg.norm(landmarks["BackRight"] - landmarks["BackLeft"])),
        "length_mm": float(y[vertices["FrontTeethCenter"]]),
    }


def measure(mesh: Mesh, vertices: Mapping[str, int]) -> dict[str, float]:
    """The measures that docs/palates.md defines, with the midline's heights from the front."""
    frame = anatomical_frame({name: mesh.vertices[vertex] for name, vertex in vertices.items()})
    upright = Mesh(frame(mesh.vertices), mesh.faces)
    front, back = upright.vertices[[vertices["FrontTeethCenter"], vertices["BackCenter"]]]
    length = front[1]

    middle = (front + back) / 2
    y, z = _sorted_cut(upright, middle, across=0)
    profile = np.interp([length * (1 - percent / 100) for percent in PROFILE_PERCENT], y, z)

    centres, vectors = upright.vertices[mesh.faces].mean(1), area_vectors(upright)
    ahead = np.ptp(upright.vertices[mesh.faces, 1], axis=1).clip(1e-9)
    share = (0.5 + centres[:, 1] / ahead).clip(0, 1)  # Of each face, in front of the back plane.
    vault = share * (centres[:, 2] > 0)

    # The area under the cross-section, against the box round it.
    x, z = _sorted_cut(upright, AXES[1] * length / 4, across=1)
    doming = np.trapezoid(z.clip(0), x) / (np.ptp(x[z > 0]) * z.max()) if np.sum(z > 0) > 2 else 0.0

    mirrored = (centres - middle) * MIRROR + middle
    areas = vault * np.linalg.norm(vectors, axis=1)
    return {
        **_sizes(mesh.vertices, vertices),
        "area_mm2": float(areas.sum()),
        "volume_mm3": float(abs(vault * centres[:, 2] @ vectors[:, 2])),
        "doming": float(doming),
        "asymmetry_mm": float(areas @ closest(upright, mirrored).distance / areas.sum()),
    } | {f"midline_{k}_mm": float(v) for k, v in zip(PROFILE_PERCENT, profile, strict=True)}


def sd_name(name: str) -> str:
    """height_sd_mm for height_mm, and doming_sd for doming."""
    stem, unit_mark, power = name.partition("_mm")
    return f"{stem}_sd{unit_mark}{power}"


def _sorted_cut(mesh: Mesh, origin: Array, across: int) -> tuple[Array, Array]:
    """Place and height along the cut across the x or the y axis."""
    points = section(mesh, origin, AXES[across]).reshape(-1, 3)
    points = points[np.argsort(points[:, 1 - across])]
    return points[:, 1 - across], points[:, 2]
