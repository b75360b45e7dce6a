"""A palate's size and form in numbers, in the frame that its own landmarks define."""

from collections.abc import Mapping

import numpy as np

from uvula.data.spatial import Mesh
from uvula.palate.anatomy import MIRROR, anatomical_frame
from uvula.palate.closest import closest
from uvula.palate.surface import area_vectors, dot, section
from uvula.shape.arrays import Array

PROFILE_PERCENT = range(0, 101, 10)
"""The midline's height is given at these shares of the length, from the front."""
DOMING_AT = 0.25
"""The cross-section for doming lies this share of the length in front of BackCenter."""
SAGITTAL = 0
"""The axis that a sagittal cut lies across."""
CORONAL = 1
"""The axis that a coronal cut lies across."""


def measure(mesh: Mesh, vertices: Mapping[str, int]) -> dict[str, float]:
    """The measures that docs/palates.md defines. `vertices` gives each landmark's vertex."""
    frame = anatomical_frame({name: mesh.vertices[vertex] for name, vertex in vertices.items()})
    upright = Mesh(frame(mesh.vertices), mesh.faces)
    landmarks = {name: upright.vertices[vertex] for name, vertex in vertices.items()}
    length = float(landmarks["FrontTeethCenter"][1])
    middle = (landmarks["FrontTeethCenter"] + landmarks["BackCenter"]) / 2
    _, forwards, up = upright.vertices.T
    found = {
        "height_mm": float(up[forwards > -1e-6].max()),
        "width_mm": float(np.linalg.norm(landmarks["BackRight"] - landmarks["BackLeft"])),
        "length_mm": length,
    }

    vault, shares, centres = _vault(upright)
    vectors = area_vectors(vault)
    areas = shares * np.sqrt(dot(vectors, vectors))
    mirrored = (centres - middle) * MIRROR + middle
    found["area_mm2"] = float(areas.sum())
    found["volume_mm3"] = float(abs(shares * centres[:, 2] @ vectors[:, 2]))
    found["doming"] = _doming(upright, DOMING_AT * length)
    found["asymmetry_mm"] = float(areas @ closest(upright, mirrored).distance / areas.sum())

    places = [length * (1 - percent / 100) for percent in PROFILE_PERCENT]
    heights = np.interp(places, *_sorted_cut(upright, middle, SAGITTAL))
    for percent, height in zip(PROFILE_PERCENT, heights, strict=True):
        found[f"midline_{percent}_mm"] = float(height)
    return found


def sd_name(name: str) -> str:
    """height_sd_mm for height_mm, and doming_sd for doming."""
    stem, unit, power = name.partition("_mm")
    return f"{stem}_sd{unit}{power}"


def _vault(upright: Mesh) -> tuple[Mesh, Array, Array]:
    """The faces above the gum plane and in front of BackCenter.

    Also gives the share of each that lies in front, and each one's centre.
    """
    a, b, c = upright.vertices.take(upright.faces.T, axis=0)
    centres = (a + b + c) / 3
    lengths = np.ptp([a[:, 1], b[:, 1], c[:, 1]], axis=0).clip(1e-9)
    shares = (0.5 + centres[:, 1] / lengths).clip(0, 1)
    is_kept = (shares > 0) & (centres[:, 2] > 0)
    return Mesh(upright.vertices, upright.faces[is_kept]), shares[is_kept], centres[is_kept]


def _doming(upright: Mesh, forwards_mm: float) -> float:
    """The area under a cross-section, as a share of the box round it."""
    x, z = _sorted_cut(upright, np.array([0, forwards_mm, 0]), CORONAL)
    if np.count_nonzero(z > 0) < 3:
        return 0.0
    return float(np.trapezoid(z.clip(0), x) / (np.ptp(x[z > 0]) * z.max()))


def _sorted_cut(mesh: Mesh, origin: Array, axis: int) -> tuple[Array, Array]:
    """The horizontal place and the height of points along a `SAGITTAL` or `CORONAL` cut."""
    points = section(mesh, origin, np.eye(3)[axis]).reshape(-1, 3)
    along = points[:, 1 if axis == SAGITTAL else 0]
    order = np.argsort(along)
    return along[order], points[order, 2]
