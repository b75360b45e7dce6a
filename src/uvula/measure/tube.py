"""The tract as a tube: centre line, aperture, area and resonances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from uvula.compiled import kernel
from uvula.data.layout import Layout
from uvula.errors import UvulaError
from uvula.measure.anatomy import glottis_points, lip_points
from uvula.measure.grid import LINES, Grid
from uvula.shape.arrays import Array

Coefficients = float | Sequence[float] | None

_ON_MAEDAS_GRID = np.linspace(1, 31, LINES)
ALPHA = np.interp(
    _ON_MAEDAS_GRID, [17, 18, 26, 27, 28, 29, 30, 31], [1.8, 1.7, 1.7, 1.8, 1.8, 1.9, 2, 2.6]
)
BETA = np.interp(_ON_MAEDAS_GRID, [16, 17, 18, 19, 20], [1.2, 1.3, 1.4, 1.4, 1.5])
SOUND_CM_S = 35_000.0
"""In warm, moist air."""
SMOOTHING = 3.0
"""Lines over which the centre line is smoothed, or each step of a boundary would add length."""
NARROWEST_CM2 = 0.1
"""A tube needs an opening to resonate, and one this small is far below a pixel."""


@dataclass(frozen=True)
class Tube:
    """Per frame and grid line, in the units of the shapes. NaN where a line misses the tract."""

    aperture: Array
    centre: Array
    """(frames, lines, 2)"""
    distance: Array
    """Along the centre line from the glottis."""
    length: Array
    """(frames,): from the glottis to the lips"""


def tube_of(shapes: Array, layout: Layout, grid: Grid) -> Tube:
    inner, outer = grid.boundaries(shapes, layout)
    middle = gaussian_filter1d(_fill_gaps((inner + outer) / 2), SMOOTHING, axis=1, mode="nearest")
    centre = grid.points(middle)
    # The grid stands still, while the larynx and the lips move across its end lines.
    below = (centre[:, 0] - shapes[:, glottis_points(layout)].mean(1)) @ grid.upwards
    beyond = (shapes[:, lip_points(layout)].mean(1) - centre[:, -1]) @ grid.forwards
    steps = np.hypot(np.diff(centre[..., 0]), np.diff(centre[..., 1]))
    distance = np.column_stack([below, steps]).cumsum(1)
    return Tube(np.maximum(outer - inner, 0), centre, distance, distance[:, -1] + beyond)


def power_law(alpha: Coefficients, beta: Coefficients) -> tuple[Array, Array]:
    """α and β for every line, from values that are spread from the glottis to the lips."""

    def per_line(option: str, given: Coefficients, default: Array) -> Array:
        values = default if given is None else np.atleast_1d(np.asarray(given, float))
        if not (len(values) and ((values > 0) & (values < np.inf)).all()):
            raise UvulaError(f"{option} must be one or more positive numbers, not {given}.")
        return np.interp(np.linspace(0, 1, LINES), np.linspace(0, 1, len(values)), values)

    return per_line("--alpha", alpha, ALPHA), per_line("--beta", beta, BETA)


def area_cm2(aperture_mm: Array, alpha: Array, beta: Array) -> Array:
    """A = α · d^β, with d in cm."""
    return np.asarray(alpha * (aperture_mm / 10) ** beta)


def resonances_hz(area: Array, distance_mm: Array, length_mm: Array, count: int = 3) -> Array:
    """(frames, count): of a lossless tube that is closed at the glottis and open at the lips."""
    length = length_mm[:, None]
    between = np.clip((distance_mm[:, 1:] + distance_mm[:, :-1]) / 2, 0, length)
    sections_cm = np.diff(between, prepend=0, append=length) / 10
    return _resonances(np.maximum(_fill_gaps(area), NARROWEST_CM2), sections_cm, count)


@kernel
def _resonances(areas: Array, lengths: Array, count: int) -> Array:
    """Bisection on Sturm's rule: pressure has as many nodes as there are lower resonances."""
    found = np.full((len(areas), count), np.nan)
    state = np.empty((5, count))
    wavenumber, pressure, flow, nodes, before = state[0], state[1], state[2], state[3], state[4]
    for frame in range(len(areas)):
        if not (areas[frame].sum() > 0 and lengths[frame].sum() > 0):
            continue
        step = np.pi * (count + 1) / lengths[frame].sum()
        wavenumber[:] = step
        for _ in range(14):
            pressure[:], flow[:], nodes[:] = 1.0, 0.0, 0.0
            for k in range(areas.shape[1]):
                area, narrowness = areas[frame, k], 1 / areas[frame, k]
                for n in range(count):
                    # Only signs matter, so a series for tan(θ/2) stands in for cos θ and sin θ.
                    half = wavenumber[n] * lengths[frame, k] / 2
                    tangent = half * (1 + half**2 / 3)
                    cosine, sine, before[n] = 1 - tangent**2, 2 * tangent, pressure[n]
                    pressure[n] = cosine * before[n] - sine * narrowness * flow[n]
                    flow[n] = cosine * flow[n] + sine * area * before[n]
                    nodes[n] += (pressure[n] < 0) != (before[n] < 0)
            step /= 2
            for n in range(count):
                wavenumber[n] += -step if nodes[n] > n else step
        found[frame] = wavenumber * SOUND_CM_S / (2 * np.pi)
    return found


@kernel
def _fill_gaps(rows: Array) -> Array:
    """Each NaN takes the last value before it in its row; leading ones take the first."""
    filled = rows.copy()
    for row in filled:
        for k in range(1, len(row)):
            if np.isnan(row[k]):
                row[k] = row[k - 1]
        for k in range(len(row) - 2, -1, -1):
            if np.isnan(row[k]):
                row[k] = row[k + 1]
    return filled
