"""What a scanner does to the picture of a simulated head. Random ranges are chosen by eye."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator
from scipy import fft

from uvula.shape.arrays import Array

FINE_MM = 0.9
"""The head is painted on pixels of about this size, or half the scanner's if that is less."""


@dataclass(frozen=True)
class Scanner:
    """A pulse sequence, its coils and its reconstruction. The defaults make a clean picture."""

    size_px: int
    pixel_mm: float
    seed: int = 0
    """Sets the patterns that stay through a recording: shading, texture and field."""
    resolution: float = 1.0
    """The share of k-space that is sampled, across. Below 1, the picture was enlarged."""
    taper: float = 0.3
    """The share of that over which the filter falls. At 0, edges ring."""
    shading: float = 1.0
    """How fast the signal falls away from the coil at the face. Near 2, the spine is faint."""
    texture: float = 0.06
    noise: float = 0.03
    """Beside the signal of the tongue."""
    streaks: float = 0.0
    """The share by which outer k-space is wrong, as after too few spokes or spirals."""
    off_resonance: float = 0.0
    """The phase, in radians, that tissue next to air gains over a spiral's readout."""
    haze: float = 0.0
    """The share of the signal that the reconstruction spreads into the air around it."""
    gamma: float = 1.0
    white: float = 1.7
    """The signal that is shown as white, beside the tongue's."""
    jpeg_quality: int | None = None

    @property
    def fine_size(self) -> int:
        """The side of the picture that `scan` takes."""
        wanted = self.size_px * max(self.pixel_mm / FINE_MM, 1.5)
        return int(fft.next_fast_len(round(wanted), real=True))

    def to_fine(self, to_pixels: Array) -> Array:
        """A map (2, 3) onto the scanner's pixels, carried on to the fine ones."""
        return np.asarray(to_pixels * self.fine_size / self.size_px)

    def scan(self, signal: Array, solid: Array, to_pixels: Array, rng: Generator) -> Array:
        """One 8-bit frame, from `paint_head`'s pictures and the head's place in the image."""
        patterns = np.random.default_rng(self.seed)
        signal = signal * (1 + self.texture * self._grain)
        image = self._sampled(signal)
        gain = self._sensitivity(to_pixels, patterns)
        spectrum = self._read_out(image * gain, solid, patterns)
        spectrum *= 1 + self.streaks * self._streak_pattern(patterns, rng)
        haze_px = patterns.uniform(4, 18) / self.pixel_mm
        spectrum *= 1 + self.haze * np.exp(
            -2 * (np.pi * haze_px * np.hypot(*self._frequencies)) ** 2
        )
        # Where the coil's shading has been evened out, the noise has grown with the gain.
        noise = rng.standard_normal((*image.shape, 2), np.float32).view(np.complex64)[..., 0]
        noise *= self.noise * gain.clip(0.3, 1) ** -patterns.uniform(-0.7, 0.5)
        picture = np.abs(fft.ifft2((spectrum + fft.fft2(noise)) * self._filter))
        grey = np.rint(255 * np.minimum(picture / self.white, 1) ** self.gamma).astype(np.uint8)
        if self.jpeg_quality is None:
            return np.asarray(grey)
        packed = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))

    def _sampled(self, fine: Array) -> Array:
        """The middle of k-space alone. Pixel (0, 0) keeps its place."""
        size = self.size_px
        spectrum = fft.rfft2(fine)[
            np.rint(fft.fftfreq(size, 1 / size)).astype(int), : size // 2 + 1
        ]
        return np.asarray(fft.irfft2(spectrum, (size, size)) * (size / len(fine)) ** 2)

    def _sensitivity(self, to_pixels: Array, patterns: Generator) -> Array:
        """A coil at the face and a weaker one at the neck; 1 in the middle of the tongue."""
        places_mm = [patterns.normal([-25, 20], [10, 18]), patterns.normal([30, 85], 20), [40, 12]]
        face, neck, tongue = np.array(places_mm) @ to_pixels[:, :2].T + to_pixels[:, 2]
        reach_px = patterns.uniform(65, 105) / self.pixel_mm
        neck_share, tall = patterns.uniform(0, 0.6), patterns.uniform(0.8, 1.8)

        def at(x: Array, y: Array) -> Array:
            near = [
                1 + ((x - c[0]) ** 2 + tall * (y - c[1]) ** 2) / reach_px**2 for c in (face, neck)
            ]
            return np.asarray((1 / near[0] + neck_share / near[1] ** 2) ** self.shading)

        axis = np.arange(self.size_px, dtype=np.float32)
        uneven = np.exp(patterns.uniform(0, 0.15) * _smooth_noise(6, self.size_px, patterns))
        return np.asarray(uneven * at(axis, axis[:, None]) / at(*tongue), np.float32)

    def _read_out(self, image: Array, solid: Array, patterns: Generator) -> Array:
        """k-space as a spiral reads it: the further out, the later, and the more phase."""
        if not self.off_resonance:
            return np.asarray(fft.fft2(image))
        ky, kx = self._frequencies
        dipole = 1 / 3 - ky**2 / (kx**2 + ky**2 + 1e-9)  # The main field runs from head to foot.
        dipole[0, 0] = 0
        field = 4 * fft.ifft2(fft.fft2(self._sampled(solid)) * dipole).real
        field += patterns.uniform(0, 0.6) * _smooth_noise(7, self.size_px, patterns)
        step = np.exp(0.5j * self.off_resonance * field).astype(np.complex64)
        late = 2 * np.minimum(self._radius, 1) ** 1.5
        return np.asarray(
            sum(fft.fft2(image * step**k) * (1 - np.abs(late - k)).clip(0) for k in range(3))
        )

    def _streak_pattern(self, patterns: Generator, rng: Generator) -> Array:
        """Errors that differ from one spoke or spiral arm to the next."""
        arms, twist = patterns.integers(40, 240), patterns.choice([0, patterns.uniform(1, 8)])
        angle = np.arctan2(*self._frequencies) + twist * self._radius
        errors = rng.standard_normal((arms, 2), np.float32).view(np.complex64)[:, 0]
        outer = np.minimum(3 * self._radius, 1)
        return np.asarray(errors[(angle / (2 * np.pi) * arms).astype(int) % arms] * outer)

    @cached_property
    def _frequencies(self) -> tuple[Array, Array]:
        axis = fft.fftfreq(self.size_px).astype(np.float32)
        return axis[:, None], axis[None]

    @cached_property
    def _radius(self) -> Array:
        """1 at the edge of what is sampled."""
        return np.asarray(np.hypot(*self._frequencies) * 2 / self.resolution)

    @cached_property
    def _filter(self) -> Array:
        falling = ((1.05 - self._radius) / (self.taper + 0.05)).clip(0, 1)
        return np.asarray(np.sin(np.pi / 2 * falling) ** 2)

    @cached_property
    def _grain(self) -> Array:
        patterns = np.random.default_rng([self.seed, 1])
        field_mm = self.size_px * self.pixel_mm
        coarse, fine = (round(field_mm / grain_mm) for grain_mm in (9, 3))
        grain = _smooth_noise(coarse, fine, patterns) + patterns.standard_normal((fine, fine), "f4")
        return np.asarray(cv2.resize(grain, (self.fine_size, self.fine_size)))


def _smooth_noise(cells: int, size: int, rng: Generator) -> Array:
    noise = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC))
