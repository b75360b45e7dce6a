"""A simulated palate whose surface is known, with the MRI, scan and traces that would show it."""

from dataclasses import dataclass

import numpy as np

from uvula.data.spatial import Landmarks, Mesh, Points, Sensors, Volume
from uvula.shape.arrays import Array

# The surface, drawn by eye to look like the optical scans. Shares of the length are from the back.
SLOPE_END_SHARE = 0.44
HALF_HEIGHT_AHEAD_SHARE = 0.72
SLOPE_STEEPNESS = 4.5
HALF_HEIGHT_ASIDE_SHARE = 0.75
"""Of the half width."""
POINTED_WIDTH_SHARE = 0.2
HALF_NARROWED_SHARE = 0.98
NARROWING_STEEPNESS = 2.6
"""Forwards, the arch narrows towards that share of its width, half of the way by the front."""
RUGAE_HEIGHT_MM = 0.2
RUGAE_RADIANS_PER_MM = (1 / 3, 1.3)
"""Sideways and forwards."""
RUGAE_AT_SHARE = 0.68
RUGAE_REACH_SHARE = 0.13
SMALLEST_SIZES = (11, 32, 30, 3)
LARGEST_SIZES = (16, 40, 38, 5)
"""Height, width and length in millimetres, and squareness."""

# The scan, the traces and the speech: round figures, like those of the real ones.
SCAN_STEP_MM = 0.5
SCAN_MARGIN_MM = 5
SCAN_BEHIND_MM = 10
SWEEP_POINTS = 600
SWEEPS = 5
"""From the middle to one side, to the other and back."""
SWEPT_SHARE = 0.9
MIDLINE_POINTS = 100
SPEECH_S = 2
SPEECH_RATE_HZ = 200
CLOSURES_PER_S = 2
SENSORS = {"TT": (0.75, 0.0), "TB": (0.15, np.pi)}
"""For each: where it touches, as a share of the length, and its phase in radians."""
SENSOR_AHEAD_MM = 3
SENSOR_DROP_MM = 10

# The MRI: round figures, like those of a T1 image.
MRI_MARGIN_MM = 14
MRI_BELOW_MM = 16
SUBVOXEL_MM = 0.7
EDGE_WIDTH_MM = 0.6
MUCOSA_MM = 3
BONE_MM = 3
TONGUE_GREY = 160
AIR_GREY = 10
MUCOSA_GREY = 180
BONE_GREY = 30
NOSE_GREY = 110
NOISE_SD_GREY = 6.0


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
        along = _vault_share(ahead.clip(0), HALF_HEIGHT_AHEAD_SHARE, SLOPE_STEEPNESS)
        aside = np.abs(x) / self._half_width(y)
        across = _vault_share(aside, HALF_HEIGHT_ASIDE_SHARE, self.squareness)
        # Past the gum line, the surface carries on downwards.
        share = np.where((along > 0) & (across > 0), along * across, np.minimum(along, across))
        sideways, forwards = RUGAE_RADIANS_PER_MM
        rugae = RUGAE_HEIGHT_MM * np.sin(forwards * y + sideways * np.abs(x))
        rugae *= np.exp(-(((ahead - RUGAE_AT_SHARE) / RUGAE_REACH_SHARE) ** 2))
        heights: Array = self.height_mm * share + rugae
        return heights

    def distance(self, points: Array) -> Array:
        """Roughly how far each point is above the true surface; exactly so near it."""
        x, y, z = np.moveaxis(points, -1, 0)
        level, step_mm = self.z(x, y), 1e-3
        slope_x = (self.z(x + step_mm, y) - level) / step_mm
        slope_y = (self.z(x, y + step_mm) - level) / step_mm
        above: Array = (z - level) / np.sqrt(1 + slope_x**2 + slope_y**2)
        return above

    @property
    def mesh(self) -> Mesh:
        """A scan of the palate and the gums round it."""
        side_mm, front_mm = self.width_mm / 2 + SCAN_MARGIN_MM, self.length_mm + SCAN_MARGIN_MM
        x, y = np.meshgrid(
            np.arange(-side_mm, side_mm, SCAN_STEP_MM),
            np.arange(-SCAN_BEHIND_MM, front_mm, SCAN_STEP_MM),
            indexing="ij",
        )
        grid = np.arange(x.size).reshape(x.shape)
        # The four corners of each cell, which is cut into two triangles.
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
        return Mesh(self._on_surface(x.ravel(), y.ravel()), faces)

    @property
    def landmarks(self) -> Landmarks:
        places = {"FrontTeethCenter": (0.0, self.length_mm)}
        for level, y in (("SlopeEnded", SLOPE_END_SHARE * self.length_mm), ("Back", 0.0)):
            for name, side in (("Center", 0), ("Left", -1), ("Right", 1)):
                places[level + name] = (side * float(self._half_width(np.array(y))), y)
        points = self._on_surface(*np.transpose(list(places.values())))
        return Landmarks(dict(zip(places, points, strict=True)))

    def trace(self, *, noise_mm: float = 0.3) -> Points:
        """A probe swept from side to side while it moves forwards."""
        progress = np.linspace(0, 1, SWEEP_POINTS)
        y = progress * self.length_mm
        triangle_wave = np.arcsin(np.sin(2 * SWEEPS * np.pi * progress)) / (np.pi / 2)
        x = SWEPT_SHARE * self._half_width(y) * triangle_wave
        return Points(self._noisy(self._on_surface(x, y), noise_mm))

    def midline(self, *, noise_mm: float = 0.3) -> Points:
        """A probe drawn along the middle, from the back."""
        y = np.linspace(0, self.length_mm, MIDLINE_POINTS)
        return Points(self._noisy(self._on_surface(np.zeros_like(y), y), noise_mm))

    def sensors(self) -> Sensors:
        """Two coils on the tongue, which touch the palate in turn."""
        time_s, positions = np.arange(SPEECH_S * SPEECH_RATE_HZ) / SPEECH_RATE_HZ, {}
        for name, (share, first_phase) in SENSORS.items():
            phase = 2 * np.pi * CLOSURES_PER_S * time_s + first_phase
            y = share * self.length_mm + SENSOR_AHEAD_MM * np.sin(phase)
            positions[name] = self._on_surface(np.zeros_like(y), y)
            positions[name][:, 2] -= SENSOR_DROP_MM * (1 - np.cos(phase)) / 2
        return Sensors(positions, dict.fromkeys(positions, time_s))

    def volume(
        self, *, voxel_mm: tuple[float, float, float] = (1.2, 1.2, 1.2), gap_mm: float = 6.0
    ) -> Volume:
        """An MRI of tongue, air, mucosa, bone and nose. With no gap, the tongue touches."""
        low = -np.array([self.width_mm / 2 + MRI_MARGIN_MM, MRI_MARGIN_MM, MRI_BELOW_MM])
        high = np.array([self.width_mm / 2, self.length_mm, self.height_mm]) + MRI_MARGIN_MM
        counts = np.ceil((high - low) / voxel_mm).astype(int)
        parts = np.ceil(np.array(voxel_mm) / SUBVOXEL_MM).astype(int)
        axes = [
            start + side * ((np.arange(count * part) + 0.5) / part - 0.5)
            for start, side, count, part in zip(low, voxel_mm, counts, parts, strict=True)
        ]
        # Distance is linear in z, so two levels give all the others.
        x, y = np.meshgrid(*axes[:2], indexing="ij")
        at_0, at_1 = (self.distance(np.stack([x, y, np.full_like(x, z)], -1)) for z in (0, 1))
        above_mm = at_0[..., None] + (at_1 - at_0)[..., None] * axes[2]

        grey = np.full(above_mm.shape, float(TONGUE_GREY))
        rises = np.diff([TONGUE_GREY, AIR_GREY, MUCOSA_GREY, BONE_GREY, NOSE_GREY])
        for edge_mm, rise in zip((-gap_mm, 0, MUCOSA_MM, MUCOSA_MM + BONE_MM), rises, strict=True):
            grey += rise * ((above_mm - edge_mm) / EDGE_WIDTH_MM + 0.5).clip(0, 1)
        voxels = grey.reshape(np.column_stack([counts, parts]).ravel()).mean((1, 3, 5))
        affine = np.diag([*voxel_mm, 1.0])
        affine[:3, 3] = low
        return Volume(np.abs(self._noisy(voxels, NOISE_SD_GREY)).round().astype(np.int16), affine)

    def _half_width(self, y: Array) -> Array:
        left = _fall(y.clip(0) / self.length_mm / HALF_NARROWED_SHARE, NARROWING_STEEPNESS)
        return self.width_mm / 2 * (POINTED_WIDTH_SHARE + (1 - POINTED_WIDTH_SHARE) * left)

    def _on_surface(self, x: Array, y: Array) -> Array:
        return np.column_stack([x, y, self.z(x, y)])

    def _noisy(self, values: Array, sd: float) -> Array:
        return values + np.random.default_rng(self.seed).normal(0, sd, values.shape)


def simulate_palate(seed: int = 0) -> SimulatedPalate:
    """A palate of usual proportions, which differ by seed."""
    sizes = np.random.default_rng(seed).uniform(SMALLEST_SIZES, LARGEST_SIZES)
    height, width, length, squareness = sizes.tolist()
    return SimulatedPalate(height, width, length, squareness, seed)


def _vault_share(place: Array, half_height_at: float, steepness: float) -> Array:
    """The share of the full height: from 1 at place 0, to 0 at the gum line, which is place 1."""
    at_gum = _fall(1 / half_height_at, steepness)
    share: Array = (_fall(place / half_height_at, steepness) - at_gum) / (1 - at_gum)
    return share


def _fall(place: Array | float, steepness: float) -> Array:
    """From 1 at 0, through a half at 1, to 0."""
    return np.asarray(1 / (1 + np.asarray(place) ** steepness))
