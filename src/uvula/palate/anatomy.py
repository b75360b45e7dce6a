"""The seven landmarks, and the frame that they define."""

from collections.abc import Mapping

import numpy as np

from uvula.palate.surface import normalised
from uvula.shape.arrays import Array
from uvula.shape.procrustes import Similarity

LANDMARKS = (
    "FrontTeethCenter",
    "SlopeEndedCenter",
    "SlopeEndedLeft",
    "SlopeEndedRight",
    "BackCenter",
    "BackLeft",
    "BackRight",
)
MIRROR = np.array([-1.0, 1.0, 1.0])
"""Multiplies a point of the palate's own frame into its mirror image."""
DIRECTIONS = {
    "+x": np.array([1.0, 0.0, 0.0]),
    "+y": np.array([0.0, 1.0, 0.0]),
    "+z": np.array([0.0, 0.0, 1.0]),
    "-x": np.array([-1.0, 0.0, 0.0]),
    "-y": np.array([0.0, -1.0, 0.0]),
    "-z": np.array([0.0, 0.0, -1.0]),
}
MIN_FACING_COSINE = 0.3
"""Between a fit's front and the direction that a user gave for it: about 73°."""


def anatomical_frame(positions: Mapping[str, Array]) -> Similarity:
    """The rigid map to x right, y forwards and z up, from all seven landmarks.

    The gum line lies about z = 0, and the origin is on that plane under BackCenter.
    """
    front, back = positions["FrontTeethCenter"], positions["BackCenter"]
    left, right = positions["BackLeft"], positions["BackRight"]
    x = normalised(right - left + positions["SlopeEndedRight"] - positions["SlopeEndedLeft"])
    z = normalised(np.cross(x, front - (left + right) / 2))
    rotation = np.array([x, np.cross(z, x), z])
    origin = back - z * (z @ (back - front))
    return Similarity(rotation, 1.0, -rotation @ origin)


def direction_name(vector: Array) -> str:
    """The nearest way along an axis, such as "-x"."""
    return max(DIRECTIONS, key=lambda name: DIRECTIONS[name] @ vector)


def axis_name(vector: Array) -> str:
    """The nearest axis, such as "x"."""
    return direction_name(vector).lstrip("+-")


def is_mirrored(positions: Mapping[str, Array]) -> bool:
    """Whether Left and Right, as named, would hang the vault below the gum line."""
    return bool(anatomical_frame(positions)(positions["BackCenter"])[2] < 0)


def swap_sides[Value](named: Mapping[str, Value]) -> dict[str, Value]:
    """The same values, with Left and Right exchanged in their names."""
    return {
        name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left"): value
        for name, value in named.items()
    }
