"""The tract as a tube: centre line, aperture, area and resonances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from uvula.compiled import kernel
from uvula.data.layout import Layout
from uvula.data.tracks import CONFIDENT
from uvula.errors import UvulaError
from uvula.measure.anatomy import glottis_points, lip_points
from uvula.measure.grid import LINES, Grid
from uvula.shape.arrays import Array

Coefficients = float | Sequence[float] | None

# Maeda's coefficients change at these of his 31 lines, counted from the larynx.
_ON_MAEDAS_GRID = np.linspace(1, 31, LINES)
ALPHA = np.interp(
    _ON_MAEDAS_GRID, [17, 18, 26, 27, 28, 29, 30, 31], [1.8, 1.7, 1.7, 1.8, 1.8, 1.9, 2, 2.6]
)
BETA = np.interp(_ON_MAEDAS_GRID, [16, 17, 18, 19, 20], [1.2, 1.3, 1.4, 1.4, 1.5])
SOUND_SPEED_CM_S = 35_000.0
"""In warm, moist air."""
SMOOTHING_LINES = 3.0
"""The SD of the centre line's smoothing, set by hand. Without it, noise would add length."""
NARROWEST_CM2 = 0.1
"""A tube needs an opening to resonate, and one this small is far below a pixel."""
MAX_UNSEEN_LINES = 5
"""About a centimetre of the tract."""
BISECTIONS = 14
"""They find each resonance to within 0.3 Hz, in an adult's tract."""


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
    middle = gaussian_filter1d(
        _fill_gaps((inner + outer) / 2), SMOOTHING_LINES, axis=1, mode="nearest"
    )
    centre = grid.points(middle)
    # The grid stands still, while the larynx and the lips move across its end lines.
    below = (centre[:, 0] - shapes[:, glottis_points(layout)].mean(1)) @ grid.upwards
    beyond = (shapes[:, lip_points(layout)].mean(1) - centre[:, -1]) @ grid.forwards
    steps = np.hypot(np.diff(centre[..., 0]), np.diff(centre[..., 1]))
    distance = np.column_stack([below, steps]).cumsum(1)
    return Tube(np.maximum(outer - inner, 0), centre, distance, distance[:, -1] + beyond)


def unseen_lines(quality: Array, sides: Array) -> Array:
    """(frames, lines), from the points' quality (frames, points) and `Grid.sides`."""
    return np.asarray((quality < CONFIDENT)[:, sides].any(1))


def has_blind_stretch(quality: Array, sides: Array) -> Array:
    """(frames,): whether too much of the tube is not seen to estimate its resonances."""
    return np.asarray(unseen_lines(quality, sides).sum(1) > MAX_UNSEEN_LINES)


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
    areas = np.maximum(_fill_gaps(area), NARROWEST_CM2)
    by_section = [np.ascontiguousarray(part.T, np.float32) for part in (areas, sections_cm)]
    # A standing wave has as many pressure nodes as the tube has resonances below it (Sturm's
    # theorem). So counting nodes tells whether a guess is too high, and each is found by bisection.
    step = np.pi * (count + 1) / sections_cm.sum(1)
    wavenumbers = np.tile(step, (count, 1))
    for _ in range(BISECTIONS):
        step = step / 2
        for n_below, wavenumber in enumerate(wavenumbers):
            nodes = _pressure_nodes(by_section[0], by_section[1], wavenumber.astype(np.float32))
            wavenumber += np.where(nodes > n_below, -step, step)
    wavenumbers[:, np.isnan(areas[:, 0])] = np.nan
    return np.asarray(wavenumbers.T * SOUND_SPEED_CM_S / (2 * np.pi))


@kernel
def _pressure_nodes(areas: Array, lengths: Array, wavenumber: Array) -> Array:
    """How often a standing wave changes sign along each tube (sections, frames)."""
    pressure, flow = np.ones_like(wavenumber), np.zeros_like(wavenumber)
    nodes = np.zeros(len(wavenumber), np.int32)
    # Plain numbers would turn the sums into 64 bits, which is slower.
    one, two, three = np.float32(1), np.float32(2), np.float32(3)
    for section in range(len(areas)):
        area, length = areas[section], lengths[section]
        for k in range(len(wavenumber)):  # Frames run innermost, so that several run at once.
            # Only signs matter, so a series for tan(θ/2) stands in for cos θ and sin θ.
            half = wavenumber[k] * length[k] / two
            tangent = half * (one + half * half / three)
            cosine, sine, before = one - tangent * tangent, two * tangent, pressure[k]
            pressure[k] = cosine * before - sine * flow[k] / area[k]
            flow[k] = cosine * flow[k] + sine * area[k] * before
            nodes[k] += 1 if (pressure[k] < 0) != (before < 0) else 0
    return nodes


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
