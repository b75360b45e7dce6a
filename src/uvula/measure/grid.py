"""Maeda's semi-polar grid, fitted to one speaker, and where its lines meet the contours."""

from dataclasses import dataclass

import numpy as np

from uvula.data.layout import Layout
from uvula.measure.anatomy import glottis_points, head_axes, lip_points, oral_pharynx
from uvula.shape.arrays import Array
from uvula.shape.polylines import ray_crossings

LINES = 92
REGIONS = {"pharynx": slice(0, 19), "tongue": slice(19, 72), "lips": slice(72, 92)}
"""The lines of the contour-tracking paper's three regions."""
DEPTH = 0.7
"""The rays' centre lies this far below the palate, as a share of its distance from the wall."""


@dataclass(frozen=True)
class Grid:
    """Half-lines that cross the airway from the tongue's side, in order from the glottis."""

    origins: Array
    """(lines, 2)"""
    directions: Array
    """(lines, 2), of length 1"""
    upwards: Array
    """(2,): along the tract at the first line"""
    forwards: Array
    """(2,): along the tract at the last line"""

    def points(self, offsets: Array) -> Array:
        """The points (..., lines, 2) that lie this far along each line."""
        return np.asarray(self.origins + offsets[..., None] * self.directions)

    def boundaries(self, shapes: Array, layout: Layout) -> tuple[Array, Array]:
        """How far along each line (frames, lines) the airway starts and ends; NaN for a miss.

        The airway passes behind the epiglottis and under the velum, and leaves out the pocket
        between the lower lip and the tongue, which also holds the teeth that MRI cannot see.
        """

        def crossings(curves: Array) -> Array:
            return ray_crossings(np.ascontiguousarray(curves, float), self.origins, self.directions)

        roof = crossings(shapes[:, layout.indices("upper_lip", "hard_palate", "velum")])
        wall = crossings(shapes[:, layout.indices("pharynx", "arytenoid")])
        return crossings(_floor(shapes, layout))[1], np.fmin(roof[0], wall[0])

    def sides(self, shape: Array, layout: Layout) -> Array:
        """(2, lines): the points of one shape that lie closest to where each line meets it."""
        inner = layout.indices("lower_lip", "tongue", "epiglottis", "larynx")
        outer = layout.indices("upper_lip", "hard_palate", "velum", "pharynx", "arytenoid")
        found, lines = [], np.arange(LINES)
        for points, (offsets,) in zip(
            (inner, outer), self.boundaries(shape[None], layout), strict=True
        ):
            met = np.isfinite(offsets)
            ends = self.points(
                np.interp(lines, lines[met], offsets[met]) if met.any() else lines * 0.0
            )
            found.append(points[np.linalg.norm(ends[:, None] - shape[points], axis=2).argmin(1)])
        return np.array(found)


def semi_polar_grid(shape: Array, layout: Layout) -> Grid:
    """Parallel lines up the pharynx, rays round the tongue, and parallel lines through the lips.

    The grid takes its place, size and units from the shape (points, 2), so it needs no pixel size.
    """
    _, (forwards, up) = head_axes(shape, layout)
    wall = shape[oral_pharynx(shape, layout)]
    upwards = (wall[0] - wall[-1]) / np.linalg.norm(wall[0] - wall[-1])
    backwards = (upwards @ forwards) * up - (upwards @ up) * forwards
    palate = layout.indices("hard_palate")
    dome = shape[palate[len(palate) // 2]]
    radius = DEPTH * (wall.mean(0) - dome) @ backwards
    centre = dome - radius * up

    # The lines are evenly spaced along a path at `radius` from the grid's spine.
    sweep = np.arctan2(backwards @ up, backwards @ forwards) % (2 * np.pi) - np.pi / 2
    first = ((shape[glottis_points(layout)] - centre) @ upwards).max()
    last = radius * sweep + (shape[lip_points(layout)].mean(0) - centre) @ forwards
    margin = 1e-3 * radius  # The first line is to cross the contours, not to graze their ends.
    along = np.linspace(first + margin, last, LINES)[:, None]
    turned = np.clip(along / radius, 0, sweep)
    directions = np.cos(sweep - turned) * up - np.sin(sweep - turned) * forwards
    straight = along - turned * radius
    spine = centre + straight * np.where(straight < 0, upwards, forwards)
    # They start behind the spine, which an open jaw can pass.
    return Grid(spine - radius / 2 * directions, directions, upwards, forwards)


def _floor(shapes: Array, layout: Layout) -> Array:
    """The lower contour, going straight from the lip to the nearest point of the tongue."""
    lip = shapes[:, layout.indices("lower_lip")]
    rest = shapes[:, layout.indices("tongue", "epiglottis", "larynx")]
    landing = ((rest - lip[:, -1:]) ** 2).sum(2).argmin(1)
    skipped = np.arange(rest.shape[1]) < landing[:, None]
    bridged = np.where(skipped[..., None], lip[:, -1:], rest)
    return np.concatenate([lip, bridged], axis=1)
