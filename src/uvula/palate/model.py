"""The palate model: a mesh's faces and landmarks, and a Gaussian over its vertices."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uvula.data.spatial import Landmarks, Mesh
from uvula.errors import UvulaError
from uvula.palate.prior import Prior, make_prior
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel
from uvula.shape.procrustes import align


@dataclass(frozen=True)
class PalateModel:
    shape: ShapeModel
    """In millimetres at the average size: x right, y forwards, z up from the gum line."""
    faces: Array
    landmarks: Mapping[str, int]
    """The vertex that each landmark sits on."""
    size_sd: float
    """As a share of the average size."""
    relief_mm: Array
    """(vertices, 2): the SD along the normals of what the modes miss: broad swells, and rugae"""
    people: int

    @property
    def mean(self) -> Mesh:
        return Mesh(self.shape.mean, self.faces)

    @cached_property
    def prior(self) -> Prior:
        return make_prior(self.shape, self.faces, self.size_sd, self.relief_mm)

    def describes(self, mesh: Mesh) -> bool:
        """Whether the mesh is made from this model's template."""
        return len(mesh.vertices) == len(self.shape.mean) and np.array_equal(mesh.faces, self.faces)

    def landmarks_on(self, mesh: Mesh) -> Landmarks:
        """Where the landmarks are on a mesh that has this model's vertices."""
        if not self.describes(mesh):
            raise UvulaError(
                f"The mesh has {len(mesh.vertices):,} vertices and other faces than the model's "
                f"template ({len(self.shape.mean):,} vertices). Make it with `uvula palate fit` "
                "or `extract`, and give the model that it was made with."
            )
        positions = {name: mesh.vertices[vertex] for name, vertex in self.landmarks.items()}
        return Landmarks(positions, self.landmarks)

    def coefficients(self, vertices: Array) -> Array:
        """In standard deviations, whatever the palate's place and size."""
        aligned = align(self.shape.mean, vertices).inverse()(vertices)
        return self.shape.project(aligned)

    def describe(self) -> dict[str, object]:
        return {
            "kind": "palate model",
            "people": self.people,
            "modes": len(self.shape.sd),
            "vertices": len(self.shape.mean),
            "faces": len(self.faces),
            "landmarks": ", ".join(self.landmarks),
        }
