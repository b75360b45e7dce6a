"""A refused fit. Cause and remedy stay apart, so that the studio can give its own remedy."""

from enum import Enum

import numpy as np

from uvula.errors import UvulaError
from uvula.shape.arrays import Array


class Remedy(Enum):
    EXCHANGE = "Exchange the names."
    FACING = "Say which way the front teeth are: --facing +{axis} or --facing -{axis}."
    FRAME = "Check that the data and the landmarks are in one frame, or leave out the landmarks."
    LANDMARKS = "Give --landmarks, which `uvula studio` can place."
    LANDMARK_UNIT = "They must be in millimetres; --landmark-unit converts them."
    OTHER_SCAN = "Use a scan that shows more, as with the tongue lowered, or fit landmarks alone."
    PLACES = "Check each landmark's name and place, and that --landmark-sd-mm is not too small."
    READING = "Check --unit and --channel, and that any landmarks are in the data's frame."


class NoFitError(UvulaError):
    """`axis` is the one that a trace runs along, for `Remedy.FACING`."""

    def __init__(self, cause: str, remedy: Remedy = Remedy.PLACES, axis: str = "") -> None:
        super().__init__(cause, remedy, axis)
        self.cause, self.remedy, self.axis = cause, remedy, axis

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy.value.format(axis=self.axis)}"


def swapped_error() -> NoFitError:
    cause = (
        "Left and Right seem to be swapped in the landmarks. They are the speaker's own left and "
        "right, in a right-handed frame such as RAS."
    )
    return NoFitError(cause, Remedy.EXCHANGE)


def shifted_error(offset_mm: Array) -> NoFitError:
    """For landmarks that are all off by this much."""
    x, y, z = offset_mm
    cause = (
        f"The landmarks are all about {np.linalg.norm(offset_mm):.0f} mm off the palate that the "
        f"data shows, by ({x:z.0f}, {y:z.0f}, {z:z.0f})."
    )
    return NoFitError(cause, Remedy.FRAME)
