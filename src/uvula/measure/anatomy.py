"""The places on a shape that measures start from, found by the articulators' names."""

from typing import NamedTuple

import numpy as np

from uvula.data.layout import Layout
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length

NEEDED_ARTICULATORS = (
    "lower_lip",
    "tongue",
    "larynx",
    "upper_lip",
    "hard_palate",
    "velum",
    "pharynx",
)
# The tongue's parts meet at these shares of its points, counted from the floor of the mouth.
# The shipped models have 36 points.
TIP_SHARE = 8 / 35
"""The tip in the shipped models, and on average also in evenly spaced labels of USC-TIMIT."""
BLADE_END_SHARE = 13 / 35
"""About 17 mm behind the tip, in simulated speakers."""


def check_articulators(layout: Layout, name: str) -> None:
    missing = [part for part in NEEDED_ARTICULATORS if layout.articulators.count(part) < 2]
    if missing:
        raise UvulaError(
            f"The tracks of {name} have no {', '.join(missing)}. Measures need the articulators "
            f"{', '.join(NEEDED_ARTICULATORS)}: track with a shipped model, or train on labels "
            "with these names."
        )


def lip_edge(layout: Layout, lip: str) -> int:
    """The point of a lip that faces the other one."""
    points = layout.indices(lip)
    return int(points[len(points) // 2])


def lip_points(layout: Layout) -> Array:
    """The two points between which the tract opens."""
    return np.array([lip_edge(layout, "lower_lip"), lip_edge(layout, "upper_lip")])


def glottis_points(layout: Layout) -> Array:
    """The two points between which the tract starts."""
    return np.array([layout.indices("larynx")[-1], layout.indices("pharynx", "arytenoid")[-1]])


def velum_underside(shape: Array, layout: Layout) -> Array:
    """The velum's points as far as its tip, which lies furthest from the hard palate."""
    velum = layout.indices("velum")
    return velum[: np.linalg.norm(shape[velum] - shape[velum[0]], axis=1).argmax() + 1]


def oral_pharynx(shape: Array, layout: Layout) -> Array:
    """The points of the rear wall from the level of the velum's tip down."""
    pharynx, tip = layout.indices("pharynx"), shape[velum_underside(shape, layout)[-1]]
    return pharynx[np.linalg.norm(shape[pharynx[:-1]] - tip, axis=1).argmin() :]


def outer_wall(shape: Array, layout: Layout) -> Array:
    """The curve from the upper lip along the palate and down the pharynx."""
    stretches = (
        _inner_upper_lip(layout),
        layout.indices("hard_palate"),
        velum_underside(shape, layout),
        oral_pharynx(shape, layout),
        layout.indices("arytenoid"),
    )
    return shape.take(np.concatenate(stretches), axis=0)


def _inner_upper_lip(layout: Layout) -> Array:
    lip = layout.indices("upper_lip")
    return np.asarray(lip[lip >= lip_edge(layout, "upper_lip")])


def head_axes(shape: Array, layout: Layout) -> tuple[Array, Array]:
    """The hard palate's front end, and rows that point forwards and upwards.

    Forwards is from the upper half of the rear wall to the upper lip. That long line is alike in
    all speakers, whereas the palate's chord tilts with the height of its dome.
    """
    front, pharynx = shape[layout.indices("hard_palate")[0]], layout.indices("pharynx")
    line = shape[layout.indices("upper_lip")].mean(0) - shape[pharynx[: len(pharynx) // 2]].mean(0)
    forwards = line / np.linalg.norm(line)
    across = np.array([-forwards[1], forwards[0]])
    roof, tongue = (shape[layout.indices(part)].mean(0) for part in ("hard_palate", "tongue"))
    return front, np.array([forwards, across * np.sign((roof - tongue) @ across)])


def polar_origin(shape: Array, layout: Layout) -> Array:
    """A place inside the tongue: midway between the upper gum and the foot of the rear wall."""
    return np.asarray(
        shape[[layout.indices("hard_palate")[0], layout.indices("pharynx")[-1]]].mean(0)
    )


def polar_angle_deg(offsets: Array) -> Array:
    """The angle of offsets (..., 2) from `polar_origin`: 0 is forwards, and 90 upwards."""
    return np.asarray(90 - np.degrees(np.arctan2(offsets[..., 0], offsets[..., 1])))


def along_wall(points: Array, reference: Array, layout: Layout) -> Array:
    """How far from the lips the outer wall meets the ray through each point (..., 2).

    The wall's nearest place would not do: all the points around a corner would share one.
    """
    wall, origin = outer_wall(reference, layout), polar_origin(reference, layout)
    gum = len(_inner_upper_lip(layout))  # Its index in the wall.
    arc, angles = arc_length(wall)[gum:], polar_angle_deg(wall[gum:] - origin)
    # Where the wall turns back on itself, as at the uvula, a ray meets its first part.
    rising = angles == np.maximum.accumulate(angles)
    found = polar_angle_deg(points - origin)
    # In front of the gum, where the unseen teeth are, the wall goes on at the same radius.
    before = np.radians(np.maximum(angles[0] - found, 0)) * np.linalg.norm(wall[gum] - origin)
    return np.asarray(np.interp(found, angles[rising], arc[rising]) - before)


class TongueParts(NamedTuple):
    """Indices of the tongue's points."""

    underside: Array
    """From the floor of the mouth to the tip."""
    front: Array
    """The underside, the tip and the blade."""
    back: Array
    """The body and the root."""
    surface: Array
    """From the tip to the vallecula."""


def tongue_parts(layout: Layout) -> TongueParts:
    """By fixed shares of the points, so that a part means the same in all frames and speakers."""
    tongue = layout.indices("tongue")
    last = len(tongue) - 1
    tip, blade_end = round(TIP_SHARE * last), round(BLADE_END_SHARE * last)
    return TongueParts(
        underside=tongue[: tip + 1],
        front=tongue[: max(blade_end, 1) + 1],
        back=tongue[blade_end:],
        surface=tongue[tip:],
    )


def has_jaw(layout: Layout) -> bool:
    """Whether the mandible and the upper incisor are tracked. The snake tracks neither."""
    return all(layout.articulators.count(part) > 2 for part in ("mandible", "upper_incisor"))
