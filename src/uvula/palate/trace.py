"""What a probe trace says beyond its heights: where it ends, and whether it is a midline."""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Mesh
from uvula.palate.model import PalateModel
from uvula.palate.solver import Step, at_vertices, robust_widening
from uvula.palate.surface import dot, normalised, principal_axes
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

# Chosen by trial on the training people and the real traces.
FLAT_SD_MM = 1.0
"""A flat trace leaves its plane by less than this."""
END_SD_MM = np.array([1.5, 2.0])
"""How far a trace's ends usually are from FrontTeethCenter and from BackCenter."""
PAST_TEETH_POWER = 0.5
SHORT_OF_TEETH_POWER = 1.0
BACK_END_POWER = 1.5
"""Powers of `robust_widening`: the higher, the sooner an end that lies elsewhere is ignored."""
MIDLINE_ASIDE_MM = 3.5
"""Nine tenths of a midline lie within this of the palate's middle."""
SAGITTAL_COSINE = 0.8
"""A midline's plane is within about 37° of the palate's midsagittal one."""
MIDLINE_SD_MM = 1.5
"""How far to the side of the palate's middle a midline runs."""
MIDDLE_VERTEX_MM = 0.3
"""A vertex this near to the template's plane of symmetry is on its middle."""
MIDLINE_REACH_MM = 1.0
MIDLINE_POINTS = 500
LEVEL_SD_MM = 1.0
"""Of the difference in height between BackLeft and BackRight."""


def is_flat(points: Array) -> bool:
    return bool(np.std(points @ principal_axes(points)[2]) < FLAT_SD_MM)


@dataclass(frozen=True)
class Trace:
    model: PalateModel
    points: Array

    def axes(self, mesh: Mesh) -> Array:
        """The palate's right, front and top, in the trace's frame."""
        return self.model.pose_of(mesh.vertices).rotation.T

    def ahead_of_teeth_mm(self, mesh: Mesh) -> Array:
        """How far each point is in front of FrontTeethCenter."""
        teeth = mesh.vertices[self.model.landmarks["FrontTeethCenter"]]
        ahead: Array = (self.points - teeth) @ self.axes(mesh)[1]
        return ahead

    def aside_mm(self, mesh: Mesh) -> Array:
        """How far each point is to the right of the palate's middle."""
        aside: Array = (self.points - mesh.vertices.mean(0)) @ self.axes(mesh)[0]
        return aside

    def follows_midline(self, mesh: Mesh) -> bool:
        aside = self.aside_mm(mesh)
        return bool(len(aside) and np.percentile(np.abs(aside), 90) < MIDLINE_ASIDE_MM)

    def is_midsagittal(self, mesh: Mesh) -> bool:
        """Whether it follows the midline, and also curves in the palate's own plane."""
        cosine = abs(principal_axes(self.points)[2] @ self.axes(mesh)[0])
        return self.follows_midline(mesh) and bool(cosine > SAGITTAL_COSINE)

    def observe_ends(self, mesh: Mesh, step: Step) -> Observations:
        """Without landmarks: a trace tends to end at the front and the back, but need not."""
        forwards = np.tile(self.axes(mesh)[1], (2, 1))
        along = self.points @ forwards[0]
        ends = self.points[[along.argmax(), along.argmin()]]
        landmarks = self.model.landmarks
        vertices = np.array([landmarks["FrontTeethCenter"], landmarks["BackCenter"]])
        ahead_mm = dot(ends - mesh.vertices[vertices], forwards)
        # Many stop short or run on to the soft palate, but none can go far past the teeth.
        front_power = PAST_TEETH_POWER if ahead_mm[0] > 0 else SHORT_OF_TEETH_POWER
        widening = robust_widening(ahead_mm, END_SD_MM) ** [front_power, BACK_END_POWER]
        return at_vertices(vertices, forwards, ends, END_SD_MM * widening)

    def observe_midline(self, mesh: Mesh, step: Step) -> Observations:
        """The palate's middle is neither left nor right of the trace."""
        middle = np.flatnonzero(np.abs(self.model.shape.mean[:, 0]) < MIDDLE_VERTEX_MM)
        gaps = np.linalg.norm(mesh.vertices[middle, None] - self.points[:MIDLINE_POINTS], axis=2)
        right = np.tile(self.axes(mesh)[0], (len(middle), 1))
        sd = MIDLINE_SD_MM * robust_widening(gaps.min(1), MIDLINE_REACH_MM + step.tolerance_mm)
        return at_vertices(middle, right, self.points[gaps.argmin(1)], sd)

    def observe_level(self, mesh: Mesh, step: Step) -> Observations:
        """Without landmarks: the two sides are equally high, measured in the midline's plane."""
        top = self.axes(mesh)[2]
        normal = principal_axes(self.points)[2]
        up = normalised(top - normal * (top @ normal))
        return Observations(
            points=np.array(
                [[self.model.landmarks["BackLeft"], self.model.landmarks["BackRight"]]]
            ),
            weights=np.array([[1.0, -1.0]]),
            directions=up[None],
            values=np.zeros(1),
            sd=np.array([LEVEL_SD_MM]),
        )
