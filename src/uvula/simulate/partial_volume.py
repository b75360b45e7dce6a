"""What a thick slice shows in the airway: tissue to the sides of it, and the vocal folds.

Every number is a length in millimetres or an opacity, chosen by eye.
"""

import numpy as np
from numpy.random import Generator

from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, points_at
from uvula.simulate import anatomy as at
from uvula.simulate.anatomy import Head
from uvula.simulate.painter import Painter, random_opacity


def partial_volume(
    head: Head, windpipe: Array, to_pixels: Array, size: int, rng: Generator
) -> Array:
    """(size, size): the signal wherever the midline itself holds air."""
    painter = Painter(np.zeros((size, size), np.float32), to_pixels)
    wall, tongue, velum = head["wall"], head["tongue"], head["velum"]
    for _ in range(3):  # Tonsils, the pillars beside them, and the sides of the larynx.
        along = rng.uniform(0.1, 0.95)
        centre = points_at(wall, np.array([along * arc_length(wall)[-1]]))[0] - [
            rng.uniform(3, 16),
            0,
        ]
        painter.blob(centre, rng.uniform([3, 5], [9, 16]), 0, 1, random_opacity(rng, 0.3, 0.3))
    pillar = np.array([velum[at.UVULA_TIP], (velum[at.UVULA_TIP] + wall[20]) / 2, wall[24]])
    painter.layer(pillar, -2, 2, 1, random_opacity(rng, 0.2, 0.3))
    grooved = np.sin(np.linspace(0, np.pi, 50))
    painter.layer(tongue[12:62], 1, -rng.uniform(1, 5) * grooved, 1, random_opacity(rng, 0.5, 0.45))
    painter.layer(head["palate"][5:], -1, rng.uniform(0.5, 2), 1, random_opacity(rng, 0.2, 0.25))
    painter.layer(head["lower_lip"][12:], 0, -rng.uniform(1, 5), 1, random_opacity(rng, 0.15, 0.25))
    # The fold that joins the epiglottis to the tongue lies in the midline, and fills the vallecula.
    depth = rng.integers(2, 6)
    vallecula = np.vstack([tongue[-depth - 1 :], head["epiglottis"][:depth]])
    painter.fill(vallecula, 1, random_opacity(rng, 0.5, 0.9))
    _paint_larynx(painter, head, windpipe, rng)
    return painter.pixels


def _paint_larynx(painter: Painter, head: Head, windpipe: Array, rng: Generator) -> None:
    """The false folds, the dark ventricle under them, the vocal folds, and the cone below."""
    sides = np.array([[-4.0, 0], [4, 0]])[:, None] + windpipe
    front, back = head["epiglottis"][-1], head["arytenoid"][-1]
    trachea = np.vstack([front, sides[0], sides[1, ::-1], back])
    painter.fill(trachea, 1, random_opacity(rng, 0.7, 0.5))
    folds = front + np.outer(np.linspace(-0.6, 1.4, 9), back - front)
    half_mm = rng.uniform(1.5, 4)
    opacity, height_mm = random_opacity(rng, 0.75, 0.45), rng.uniform(5, 18)
    for share in (0.5, 0.75, 1):
        painter.layer(folds, -half_mm - share * height_mm, 0, 1, opacity)
    opacity, depth_mm = random_opacity(rng, 0.75, 0.35), rng.uniform(4, 14)
    for share in (0.3, 0.65, 1):
        painter.layer(folds, 0, half_mm + share * depth_mm, 1, opacity)
    painter.layer(folds, -half_mm, half_mm, 1, random_opacity(rng, 0.75, 0.9))
    lens = np.sin(np.linspace(0, np.pi, 5)) ** 0.5 * rng.uniform(1, 4.5)
    painter.layer(folds[2:7], -half_mm - lens, -half_mm, 0, random_opacity(rng, 0.7, 1.4))
