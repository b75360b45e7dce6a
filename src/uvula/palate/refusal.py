"""A refused fit. Cause and remedy stay apart, so that the studio can give its own remedy."""

from enum import Enum

from uvula.errors import UvulaError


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
    def __init__(self, cause: str, remedy: Remedy = Remedy.PLACES, axis: str = "") -> None:
        super().__init__(cause, remedy, axis)
        self.cause, self.remedy, self.axis = cause, remedy, axis

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy.value.format(axis=self.axis)}"
