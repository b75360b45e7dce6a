"""What a probe trace says beyond its heights: where it ends, and whether it is a midline."""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Mesh
from uvula.palate.model import PalateModel
from uvula.palate.solver import Step, at_vertices, robust_widening
from uvula.palate.surface import dot, principal_axes, unit
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations

FLAT_MM = 1.0
END_SD_MM = (1.5, 2.0)
MIDLINE_SD_MM = 1.5


def is_flat(points: Array) -> bool:
    return bool(np.std(points @ principal_axes(points)[2]) < FLAT_MM)


@dataclass(frozen=True)
class Trace:
    model: PalateModel
    points: Array

    def axes(self, mesh: Mesh) -> Array:
        """The palate's right, front and top, in the trace's frame."""
        return self.model.pose_of(mesh.vertices).rotation.T

    def ends(self, mesh: Mesh, step: Step) -> Observations:
        """Without landmarks: a trace tends to end at the front and the back, but need not."""
        forwards = np.tile(self.axes(mesh)[1], (2, 1))
        along = self.points @ forwards[0]
        targets = self.points[[along.argmax(), along.argmin()]]
        vertices = np.array([self.model.landmarks[f"{k}Center"] for k in ("FrontTeeth", "Back")])
        gaps, sd = dot(targets - mesh.vertices[vertices], forwards), np.array(END_SD_MM)
        # Many stop short or run on to the soft palate, but none can go far past the teeth.
        doubt = robust_widening(gaps, sd) ** [0.5 if gaps[0] > 0 else 1.0, 1.5]
        return at_vertices(vertices, forwards, targets, sd * doubt)

    def follows_midline(self, mesh: Mesh) -> bool:
        aside = (self.points - mesh.vertices.mean(0)) @ self.axes(mesh)[0]
        return bool(len(aside) and np.percentile(np.abs(aside), 90) < 3.5)

    def midline(self, mesh: Mesh, step: Step) -> Observations:
        """The palate's middle is level with the trace, sideways."""
        mean = self.model.shape.mean
        middle = np.flatnonzero(np.abs(mean[:, 0]) < 0.3)
        gaps = np.linalg.norm(mesh.vertices[middle, None] - self.points[:500], axis=2)
        right = np.tile(self.axes(mesh)[0], (len(middle), 1))
        sd = MIDLINE_SD_MM * robust_widening(gaps.min(1), 1 + step.slack_mm)
        return at_vertices(middle, right, self.points[gaps.argmin(1)], sd)

    def level(self, mesh: Mesh, step: Step) -> Observations:
        """Without landmarks: a midline's plane is also what keeps the two sides level."""
        top = self.axes(mesh)[2]
        normal = principal_axes(self.points)[2]
        sides = np.array([[self.model.landmarks[name] for name in ("BackLeft", "BackRight")]])
        up = unit(top - normal * (top @ normal))[None]
        return Observations(sides, np.array([[1.0, -1.0]]), up, np.zeros(1), np.ones(1))
