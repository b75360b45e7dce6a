"""A simulated speaker who lies in a scanner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uvula.shape.arrays import Array
from uvula.simulate.anatomy import CENTRE_MM, Head
from uvula.simulate.articulation import Posture, articulate
from uvula.simulate.contrast import Contrast
from uvula.simulate.head_picture import paint_head
from uvula.simulate.scanner import Scanner
from uvula.simulate.truth import true_shape


@dataclass(frozen=True)
class Speaker:
    head: Head
    contrast: Contrast
    seed: int
    """Sets the details inside the head."""
    size: float = 1.0
    """Beside the `head` as it is given. A child of five is about 0.7."""
    tilt: float = 0.0
    """In radians; positive lifts the chin."""
    shift_mm: tuple[float, float] = (0.0, 0.0)
    """Of the tract from the middle of the picture."""

    def frame(
        self, postures: Sequence[Posture], scanner: Scanner, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """One picture, and its true shape in pixels.

        Several postures blur into one another, and the middle one is the truth.
        """
        to_pixels = self.to_pixels(scanner)
        heads = [articulate(self.head, posture) for posture in postures]
        painted = [
            paint_head(
                head, self.contrast, self.seed, scanner.to_fine(to_pixels), scanner.fine_size
            )
            for head in heads
        ]
        signal, solid = np.mean(painted, axis=0)
        shape = true_shape(heads[len(heads) // 2]) @ to_pixels[:, :2].T + to_pixels[:, 2]
        return scanner.scan(signal, solid, to_pixels, rng), shape

    def to_pixels(self, scanner: Scanner) -> Array:
        """(2, 3): from the head's millimetres to the scanner's pixels."""
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        linear = np.array([[cos, -sin], [sin, cos]]) * self.size / scanner.pixel_mm
        centre = (scanner.size_px - 1) / 2 + np.array(self.shift_mm) / scanner.pixel_mm
        return np.column_stack([linear, centre - linear @ CENTRE_MM])
