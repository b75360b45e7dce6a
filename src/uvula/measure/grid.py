"""Maeda's semi-polar grid, fitted to one speaker, and where its lines meet the contours."""

from dataclasses import dataclass

import numpy as np

from uvula.data.layout import Layout
from uvula.measure.anatomy import glottis_points, head_axes, lip_points, oral_pharynx
from uvula.shape.arrays import Array
from uvula.shape.polylines import ray_crossings

LINES = 92
"""As in the paper of Asadiabadi and Erzin, whose errors can then be compared."""
REGIONS = {"pharynx": slice(0, 19), "tongue": slice(19, 72), "lips": slice(72, 92)}
"""The lines of that paper's three regions."""
CENTRE_DEPTH_SHARE = 0.7
"""The rays' centre lies this share of its distance from the wall below the palate. Set by hand."""
FIRST_LINE_MARGIN = 1e-3
"""As a share of that depth. The first line must cross the contours, and not graze their ends."""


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
            """The first and the last."""
            return ray_crossings(np.ascontiguousarray(curves, float), self.origins, self.directions)

        roof, _ = crossings(shapes[:, layout.indices("upper_lip", "hard_palate", "velum")])
        wall, _ = crossings(shapes[:, layout.indices("pharynx", "arytenoid")])
        _, last_of_lower = crossings(_lower_boundary(shapes, layout))
        return last_of_lower, np.fmin(roof, wall)

    def sides(self, shape: Array, layout: Layout) -> Array:
        """(2, lines): the points of one shape that lie closest to where each line meets it."""
        inner = layout.indices("lower_lip", "tongue", "epiglottis", "larynx")
        outer = layout.indices("upper_lip", "hard_palate", "velum", "pharynx", "arytenoid")
        found, lines = [], np.arange(LINES)
        for points, (offsets,) in zip(
            (inner, outer), self.boundaries(shape[None], layout), strict=True
        ):
            met = np.isfinite(offsets)
            filled = np.interp(lines, lines[met], offsets[met]) if met.any() else np.zeros(LINES)
            ends = self.points(filled)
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
    radius = CENTRE_DEPTH_SHARE * (wall.mean(0) - dome) @ backwards
    centre = dome - radius * up

    # The spine runs up the pharynx to the centre, and then forwards. The lines are evenly spaced
    # along a path at `radius` from it, which turns round the centre through the angle `sweep`.
    sweep = np.arctan2(backwards @ up, backwards @ forwards) % (2 * np.pi) - np.pi / 2
    first = ((shape[glottis_points(layout)] - centre) @ upwards).max()
    last = radius * sweep + (shape[lip_points(layout)].mean(0) - centre) @ forwards
    along = np.linspace(first + FIRST_LINE_MARGIN * radius, last, LINES)[:, None]
    turned = np.clip(along / radius, 0, sweep)
    directions = np.cos(sweep - turned) * up - np.sin(sweep - turned) * forwards
    straight = along - turned * radius
    spine = centre + straight * np.where(straight < 0, upwards, forwards)
    # The lines start half a radius inside the spine, since an open jaw can drop past it.
    return Grid(spine - radius / 2 * directions, directions, upwards, forwards)


def _lower_boundary(shapes: Array, layout: Layout) -> Array:
    """The lower contour, going straight from the lip to the nearest point of the tongue."""
    lip = shapes[:, layout.indices("lower_lip")]
    rest = shapes[:, layout.indices("tongue", "epiglottis", "larynx")]
    landing = ((rest - lip[:, -1:]) ** 2).sum(2).argmin(1)
    skipped = np.arange(rest.shape[1]) < landing[:, None]
    bridged = np.where(skipped[..., None], lip[:, -1:], rest)
    return np.concatenate([lip, bridged], axis=1)
