"""A simulated palate whose surface is known, with the MRI, scan and traces that would show it."""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Landmarks, Mesh, Points, Sensors, Volume
from uvula.shape.arrays import Array

SLOPE_END = 0.44
"""How far from the back the slope ends, as a share of the length."""


@dataclass(frozen=True)
class SimulatedPalate:
    """In RAS millimetres. The gum line is at z = 0, and the back landmarks are at y = 0."""

    height_mm: float = 13.5
    width_mm: float = 36.0
    length_mm: float = 34.0
    squareness: float = 4.0
    """Of the cross-section: 3 is pointed, 6 is boxy."""
    seed: int = 0

    def z(self, x: Array, y: Array) -> Array:
        """The true surface's height."""
        ahead = y / self.length_mm
        # Behind the slope the vault keeps its height; along the gum line it has none.
        along = (_fall(ahead.clip(0) / 0.72, 4.5) - (front := _fall(1 / 0.72, 4.5))) / (1 - front)
        across = _fall(np.abs(x) / self._half_width(y) / 0.75, self.squareness)
        across = (across - (side := _fall(1 / 0.75, self.squareness))) / (1 - side)
        vault = np.where((along > 0) & (across > 0), along * across, 0.0)
        beyond = np.minimum(np.minimum(along, across), 0)
        rugae = 0.2 * np.sin(1.3 * y + np.abs(x) / 3) * np.exp(-(((ahead - 0.68) / 0.13) ** 2))
        heights: Array = self.height_mm * (vault + beyond) + rugae
        return heights

    def distance(self, points: Array) -> Array:
        """Roughly how far each point is above the true surface; exactly so near it."""
        x, y, z = np.moveaxis(points, -1, 0)
        level = self.z(x, y)
        slopes = (self.z(x + 1e-3, y) - level) / 1e-3, (self.z(x, y + 1e-3) - level) / 1e-3
        above: Array = (z - level) / np.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2)
        return above

    @property
    def mesh(self) -> Mesh:
        """A scan of the palate and the gums round it."""
        reach = self.width_mm / 2 + 5
        x, y = np.mgrid[-reach:reach:0.5, -10 : self.length_mm + 5 : 0.5]
        grid = np.arange(x.size).reshape(x.shape)
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        return Mesh(self._on(x.ravel(), y.ravel()), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))

    @property
    def landmarks(self) -> Landmarks:
        places = {"FrontTeethCenter": (0.0, self.length_mm)}
        for level, y in (("SlopeEnded", SLOPE_END * self.length_mm), ("Back", 0.0)):
            for name, side in (("Center", 0), ("Left", -1), ("Right", 1)):
                places[level + name] = (side * float(self._half_width(np.array(y))), y)
        return Landmarks(dict(zip(places, self._on(*np.array([*places.values()]).T), strict=True)))

    def trace(self, *, noise_mm: float = 0.3) -> Points:
        """A probe swept from side to side while it moves forwards."""
        progress = np.linspace(0, 1, 600)
        y = progress * self.length_mm
        sweep = np.arcsin(np.sin(10 * np.pi * progress)) / (np.pi / 2)
        return Points(self._noisy(self._on(0.9 * self._half_width(y) * sweep, y), noise_mm))

    def midline(self, *, noise_mm: float = 0.3) -> Points:
        """A probe drawn along the middle, from the back."""
        y = np.linspace(0, self.length_mm, 100)
        return Points(self._noisy(self._on(np.zeros_like(y), y), noise_mm))

    def sensors(self) -> Sensors:
        """Two seconds of two coils on the tongue, which touch the palate in turn."""
        time_s, positions = np.arange(400) / 200, {}
        for name, share, lag in (("TT", 0.75, 0.0), ("TB", 0.15, np.pi)):
            phase = 4 * np.pi * time_s + lag
            y = share * self.length_mm + 3 * np.sin(phase)
            lowered = np.outer(5 - 5 * np.cos(phase), [0, 0, 1])
            positions[name] = self._on(np.zeros_like(y), y) - lowered
        return Sensors(positions, dict.fromkeys(positions, time_s))

    def volume(
        self, *, voxel_mm: tuple[float, float, float] = (1.2, 1.2, 1.2), gap_mm: float = 6.0
    ) -> Volume:
        """An MRI of tongue, air, mucosa, bone and nose. With no gap, the tongue touches."""
        low = np.array([-self.width_mm / 2 - 14, -14, -16])
        high = np.array([self.width_mm / 2 + 14, self.length_mm + 14, self.height_mm + 14])
        counts = np.ceil((high - low) / voxel_mm).astype(int)
        parts = np.ceil(np.array(voxel_mm) / 0.7).astype(int)
        axes = [
            start + side * ((np.arange(count * part) + 0.5) / part - 0.5)
            for start, side, count, part in zip(low, voxel_mm, counts, parts, strict=True)
        ]
        # Distance is linear in z, so two levels give all the others.
        x, y = np.meshgrid(*axes[:2], indexing="ij")
        at_0, at_1 = (self.distance(np.stack([x, y, np.full_like(x, z)], -1)) for z in (0, 1))
        above = at_0[..., None] + (at_1 - at_0)[..., None] * axes[2]
        steps = ((-gap_mm, -150), (0, 170), (3, -150), (6, 80))
        grey = 160 + sum(rise * ((above - at) / 0.6 + 0.5).clip(0, 1) for at, rise in steps)
        voxels = np.reshape(grey, np.column_stack([counts, parts]).ravel()).mean((1, 3, 5))
        affine = np.diag([*voxel_mm, 1.0])
        affine[:3, 3] = low
        return Volume(np.abs(self._noisy(voxels, 6.0)).round().astype(np.int16), affine)

    def _half_width(self, y: Array) -> Array:
        narrowing: Array = 0.2 + 0.8 * _fall(y.clip(0) / self.length_mm / 0.98, 2.6)
        return self.width_mm / 2 * narrowing

    def _on(self, x: Array, y: Array) -> Array:
        return np.column_stack([x, y, self.z(x, y)])

    def _noisy(self, values: Array, sd: float) -> Array:
        return values + np.random.default_rng(self.seed).normal(0, sd, values.shape)


def simulate_palate(seed: int = 0) -> SimulatedPalate:
    """A palate of usual proportions, which differ by seed."""
    sizes = np.random.default_rng(seed).uniform([11, 32, 30, 3], [16, 40, 38, 5])
    height, width, length, squareness = sizes.tolist()
    return SimulatedPalate(height, width, length, squareness, seed)


def _fall(place: Array | float, steepness: float) -> Array:
    """From 1 at 0, through a half at 1, to 0."""
    return np.asarray(1 / (1 + np.asarray(place) ** steepness))
