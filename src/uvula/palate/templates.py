"""Templates, and meshes made from one: which vertex is which landmark."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial import cKDTree

from uvula.data.spatial import Landmarks, Mesh
from uvula.errors import UvulaError
from uvula.palate.anatomy import LANDMARKS, MIRROR, is_mirrored, swap_sides
from uvula.palate.checks import check_points
from uvula.palate.landmarks import respell
from uvula.palate.model import PalateModel
from uvula.shape.arrays import Array

MAX_VERTICES = 20_000
"""Of a user's template. The prior's memory grows with them."""
ON_TEMPLATE_MM = 2.0
"""A landmark that is given by its place must be this near to a vertex."""
MIN_PEOPLE = 3


def landmark_vertices(
    mesh: Mesh, landmarks: Landmarks | None, model: PalateModel, *, by_place: bool = True
) -> dict[str, int]:
    """The vertex of each landmark, with Left and Right on their true sides.

    With `by_place`, the mesh is the template itself, so a landmark may be given by position alone.
    """
    check_points(mesh.vertices)
    if landmarks is None:
        if not model.describes(mesh):
            raise UvulaError(
                f"The mesh ({len(mesh.vertices):,} vertices) is not made from the model's template "
                f"({len(model.shape.mean):,}). Make it with `uvula palate fit` or `extract`, or "
                "give its --template-landmarks."
            )
        return dict(model.landmarks)
    if len(mesh.vertices) > MAX_VERTICES:
        raise UvulaError(f"A template may have {MAX_VERTICES:,} vertices. Simplify this one.")
    vertices = dict(landmarks.vertices)
    if by_place:
        gaps, nearest = cKDTree(mesh.vertices).query(list(landmarks.positions.values()))
        places = zip(landmarks.positions, nearest.tolist(), gaps, strict=True)
        vertices = {name: vertex for name, vertex, gap in places if gap < ON_TEMPLATE_MM} | vertices
    vertices = respell(vertices, LANDMARKS)
    if missing := [name for name in LANDMARKS if name not in vertices]:
        raise UvulaError(
            f"The template's landmarks give no vertex for {', '.join(missing)}. "
            "Each of the seven needs its vertex's `index`."
        )
    if not all(0 <= vertex < len(mesh.vertices) for vertex in vertices.values()):
        raise UvulaError(
            f"The landmarks name vertex {max(vertices.values())}, but the mesh has "
            f"{len(mesh.vertices):,}. Are they from this template?"
        )
    mirrored = is_mirrored({name: mesh.vertices[vertex] for name, vertex in vertices.items()})
    return swap_sides(vertices) if mirrored else vertices


def both_mirrored(template: Landmarks | None, data: Landmarks) -> bool:
    """Whether template and data agree on calling the speaker's left side Right."""
    if template is None or data.in_voxels:
        return False
    both = [respell(each.positions, LANDMARKS) for each in (template, data)]
    return all(set(LANDMARKS) <= set(positions) and is_mirrored(positions) for positions in both)


def opposite_vertices(symmetric: Mesh) -> Array:
    """For each vertex, its mirror image on the other side."""
    twins: Array = cKDTree(symmetric.vertices).query(symmetric.vertices * MIRROR)[1]
    return twins


def template_parts(meshes: Mapping[str, Mesh], model: PalateModel) -> dict[str, Mesh]:
    """The meshes, without the rows that a fit to this model has added behind."""
    return {
        name: model.template_part(mesh) if model.describes(mesh) else mesh
        for name, mesh in meshes.items()
    }


def stack(meshes: Mapping[str, Mesh]) -> Array:
    """(people, vertices, 3), from named meshes that must share their faces."""
    if len(meshes) < MIN_PEOPLE:
        raise UvulaError(f"A model needs the meshes of three or more people; found {len(meshes)}.")
    first_name, first = next(iter(meshes.items()))
    for name, mesh in meshes.items():
        if len(mesh.vertices) != len(first.vertices) or not np.array_equal(mesh.faces, first.faces):
            raise UvulaError(
                f"{name} has other faces than {first_name}. Make all the meshes with "
                "`uvula palate extract` and one template."
            )
        try:
            check_points(mesh.vertices)
        except UvulaError as error:
            raise UvulaError(f"{name}: {error}") from None
    return np.array([mesh.vertices for mesh in meshes.values()], float)
