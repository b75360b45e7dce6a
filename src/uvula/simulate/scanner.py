"""How a simulated head looks in real-time MRI."""

from dataclasses import dataclass

import cv2
import numpy as np

from uvula.data.layout import VOCAL_TRACT
from uvula.shape.arrays import Array
from uvula.simulate.head import CENTRE, PLACES, UNIT_MM

_FINE = 204
"""The canvas is about this many pixels across, before it is averaged down."""
_SUBPIXEL_BITS = 4
_BODIES = {"spine": ("wall", 190), "nose": ("upper", 205), "neck": ("lower", 190)}
"""The controls that close each contour into a body of tissue, and its brightness."""
_STROKES = {
    "meatus": (1.6, 130),
    "nostril": (2.2, 35),
    "maxilla": (1.5, 65),
    "vertebrae": (1.8, 120),
    "fat": (1.8, 245),
    "mylohyoid": (1.0, 125),
    "hyoid": (2.0, 95),
    "mandible": (1.5, 55),
    "marrow": (1.6, 200),
}
"""Width in head units, and brightness. Bone and air are dark, fat and marrow bright."""
_NOISE = 4.5


@dataclass(frozen=True)
class Scanner:
    size_px: int
    pixel_mm: float
    gain: Array
    """The fine canvas's tissue texture times the coil's sensitivity."""

    def to_pixels(self, points: Array) -> Array:
        """From head units, keeping the head's centre in the middle of the image."""
        return (points - CENTRE) * UNIT_MM / self.pixel_mm + (self.size_px - 1) / 2

    def scan(self, shape: Array, controls: Array, rng: np.random.Generator) -> Array:
        """One 8-bit frame of the head, from its tract and controls in head units."""
        canvas = np.zeros(self.gain.shape, np.uint8)
        zoom = len(canvas) / self.size_px

        def drawable(points: Array) -> list[Array]:
            fine = (self.to_pixels(points) + 0.5) * zoom - 0.5
            return [np.rint(fine * 2**_SUBPIXEL_BITS).astype(np.int32)]

        def stroke(points: Array, width: float, grey: int) -> None:
            thickness = max(1, round(width * UNIT_MM / self.pixel_mm * zoom) - 1)
            cv2.polylines(canvas, drawable(points), False, grey, thickness, shift=_SUBPIXEL_BITS)

        for rest, (contour, grey) in _BODIES.items():
            edge = shape[VOCAL_TRACT.slices[contour]]
            outline = np.concatenate([edge, controls[PLACES[rest]]])
            cv2.fillPoly(canvas, drawable(outline), grey, shift=_SUBPIXEL_BITS)
            # Filling takes in all of each pixel under the edge, of which half is air.
            stroke(edge, 0, grey // 2)
        for name, (width, grey) in _STROKES.items():
            stroke(controls[PLACES[name]], width, grey)

        size = (self.size_px, self.size_px)
        sharp = cv2.resize(canvas * self.gain, size, interpolation=cv2.INTER_AREA)
        signal = cv2.GaussianBlur(sharp, (0, 0), 0.62) + 6
        real, imaginary = _NOISE * rng.standard_normal((2, *size), np.float32)
        rician: Array = np.hypot(signal + real, imaginary).clip(0, 255).astype(np.uint8)
        return rician


def random_scanner(size_px: int, pixel_mm: float, rng: np.random.Generator) -> Scanner:
    """A coil in front of the face, so that the signal falls towards the back and the neck."""
    fine = size_px * max(2, round(_FINE / size_px))
    axis = ((np.arange(fine) + 0.5) / fine - 0.5) * size_px * pixel_mm / UNIT_MM + CENTRE
    x, y = np.meshgrid(axis, axis)
    coil_x, coil_y = rng.normal((12, 32), 1.5)
    sensitivity = 1.25 / (1 + ((x - coil_x) / 29) ** 2 + ((y - coil_y) / 25) ** 2) ** 1.35
    grain = cv2.resize(rng.standard_normal((26, 26)), (fine, fine), interpolation=cv2.INTER_CUBIC)
    return Scanner(size_px, pixel_mm, (sensitivity * (1 + 0.07 * grain)).astype(np.float32))
