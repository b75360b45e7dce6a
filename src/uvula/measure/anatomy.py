"""The places on a shape that measures start from, found by the articulators' names."""

import numpy as np

from uvula.data.layout import Layout
from uvula.errors import UvulaError
from uvula.shape.arrays import Array

NEEDED = ("lower_lip", "tongue", "larynx", "upper_lip", "hard_palate", "velum", "pharynx")


def check_articulators(layout: Layout, name: str) -> None:
    missing = [part for part in NEEDED if layout.articulators.count(part) < 2]
    if missing:
        raise UvulaError(
            f"The tracks of {name} have no {', '.join(missing)}. Measures need the articulators "
            f"{', '.join(NEEDED)}: track with a shipped model, or train on labels with these names."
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
    lip = layout.indices("upper_lip")
    stretches = (
        lip[lip >= lip_edge(layout, "upper_lip")],
        layout.indices("hard_palate"),
        velum_underside(shape, layout),
        oral_pharynx(shape, layout),
        layout.indices("arytenoid"),
    )
    return shape.take(np.concatenate(stretches), axis=0)


def palate_axes(shape: Array, layout: Layout) -> tuple[Array, Array]:
    """The hard palate's front end, and rows that point forwards along its chord and upwards."""
    front, back = shape[layout.indices("hard_palate")[[0, -1]]]
    forwards = (front - back) / np.linalg.norm(front - back)
    across = np.array([-forwards[1], forwards[0]])
    upwards = across * np.sign((front - shape[layout.indices("tongue")].mean(0)) @ across)
    return front, np.array([forwards, upwards])
