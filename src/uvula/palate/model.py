"""The palate model: a mesh's faces and landmarks, and a Gaussian over its vertices."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uvula.data.spatial import Landmarks, Mesh
from uvula.errors import UvulaError
from uvula.palate import curves
from uvula.palate.atlas import Atlas
from uvula.palate.closest import closest
from uvula.palate.measure_sd import MeasureSampler
from uvula.palate.prior import Prior, make_prior
from uvula.palate.rear import Rear
from uvula.palate.surface import section
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, resample
from uvula.shape.model import ShapeModel, from_factors
from uvula.shape.procrustes import Similarity, align

MIDLINE_STEP_MM = 0.8
"""About the spacing of the shipped template's vertices."""


@dataclass(frozen=True)
class Surroundings:
    """What lies round a palate, by which it is found and told from other things."""

    atlas: Atlas
    """Average MRI pictures of that part of the head."""
    tongue: ShapeModel
    """The tongue's midline, from the tip to the root."""


@dataclass(frozen=True)
class PalateModel:
    """A statistical model of the palate's surface, from `train_palate_model` or `read_model`.

    Parameters
    ----------
    shape
        The mean, modes and SDs of the template's vertices, in millimetres at the average size.
        x is right, y forwards and z up from the gum line.
    faces
        (triangles, 3): those of the template.
    landmarks
        The vertex that each landmark sits on.
    size_sd
        The SD of size, as a share of the average size.
    relief_mm
        (vertices, 2): the SD along the normals of what the modes miss: broad swells, and rugae.
    people
        How many it was learned from.
    rear
        The rows of vertices behind the template. Without it, a fit ends where the template does.
    learned_midlines
        Models of the midline as scans show it, and as people trace it. Without them, the
        surface's own midline is used.
    surroundings
        The MRI atlas and the tongue's model. Without them, the shipped ones are used.
    """

    shape: ShapeModel
    faces: Array
    landmarks: Mapping[str, int]
    size_sd: float
    relief_mm: Array
    people: int
    rear: Rear | None = None
    learned_midlines: tuple[ShapeModel, ...] = ()
    surroundings: Surroundings | None = None

    @property
    def mean(self) -> Mesh:
        """The average palate."""
        return Mesh(self.shape.mean, self.faces)

    @cached_property
    def template_prior(self) -> Prior:
        """The prior of the template's vertices alone."""
        return make_prior(self.shape, self.faces, self.size_sd, self.relief_mm)

    @cached_property
    def prior(self) -> Prior:
        """The prior to the end of the hard palate."""
        rear = self.rear
        return rear.extend(self.template_prior, rear.hard_rows) if rear else self.template_prior

    @cached_property
    def long_prior(self) -> Prior:
        """The prior along the soft palate too, as far as a probe may go."""
        rear = self.rear
        return rear.extend(self.template_prior, len(rear.sd_mm)) if rear else self.template_prior

    @cached_property
    def midline_places(self) -> tuple[Array, Array]:
        """Places along the middle of `long_prior`, from the front: corners, and their weights."""
        mesh = Mesh(self.long_prior.mean, self.long_prior.faces)
        beside_vertices = np.array([1e-6, 0, 0])  # A plane through vertices cuts no edge cleanly.
        cut = section(mesh, beside_vertices, np.array([1.0, 0, 0])).reshape(-1, 3)
        cut = cut[np.argsort(-cut[:, 1])]
        nearest = closest(mesh, resample(cut, round(arc_length(cut)[-1] / MIDLINE_STEP_MM)))
        return nearest.corners, nearest.weights

    @cached_property
    def midline(self) -> ShapeModel:
        """What `long_prior` says of `midline_places`: (points, 2), forwards and up."""
        prior, (corners, weights) = self.long_prior, self.midline_places
        by_vertex = prior.factors.reshape(len(prior.mean), 3, -1)
        mean = np.einsum("pc,pcd->pd", weights, prior.mean[corners])
        factors = np.einsum("pc,pcdf->fpd", weights, by_vertex[corners])
        return from_factors(mean[:, 1:], factors[..., 1:]).truncate(curves.MODES)

    @cached_property
    def measure_sampler(self) -> MeasureSampler:
        """Gives the SDs of the measures."""
        return MeasureSampler.of(self.template_prior, self.landmarks)

    @cached_property
    def prior_measure_sd(self) -> dict[str, float]:
        """The SD of each measure before any data."""
        return self.measure_sampler.prior_sd()

    def faces_for(self, vertex_count: int) -> Array:
        """The template's faces, and those of as many rows behind it as there are vertices for."""
        if self.rear is None:
            return self.faces
        rows = (vertex_count - len(self.shape.mean)) // len(self.rear.edge)
        return self.rear.faces(self.mean, rows)

    def describes(self, mesh: Mesh) -> bool:
        """Whether the mesh is made from this model's template. It may go on behind that."""
        has_vertices = len(mesh.vertices) >= len(self.shape.mean)
        return has_vertices and np.array_equal(mesh.faces[: len(self.faces)], self.faces)

    def template_part(self, mesh: Mesh) -> Mesh:
        """A mesh that this model describes, without its rear."""
        return Mesh(mesh.vertices[: len(self.shape.mean)], self.faces)

    def check_describes(self, mesh: Mesh) -> None:
        """Refuse a mesh that is not made from this model's template."""
        if not self.describes(mesh):
            raise UvulaError(
                f"The mesh has {len(mesh.vertices):,} vertices and other faces than the model's "
                f"template ({len(self.shape.mean):,} vertices). Make it with `uvula palate fit` "
                "or `extract`, and give the model that it was made with."
            )

    def landmarks_on(self, mesh: Mesh) -> Landmarks:
        """Where the landmarks are on a mesh that has this model's vertices."""
        self.check_describes(mesh)
        positions = {name: mesh.vertices[vertex] for name, vertex in self.landmarks.items()}
        return Landmarks(positions, self.landmarks)

    def pose_of(self, vertices: Array) -> Similarity:
        """From the average palate to this one."""
        return align(self.shape.mean, vertices[: len(self.shape.mean)])

    def coefficients(self, vertices: Array) -> Array:
        """In standard deviations, whatever the palate's place and size."""
        aligned = self.pose_of(vertices).inverse()(vertices[: len(self.shape.mean)])
        return self.shape.project(aligned)

    def describe(self) -> dict[str, object]:
        """What `uvula info` prints."""
        return {
            "kind": "palate model",
            "people": self.people,
            "modes": len(self.shape.sd),
            "vertices": len(self.shape.mean),
            "faces": len(self.faces),
            "landmarks": ", ".join(self.landmarks),
        }
