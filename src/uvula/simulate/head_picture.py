"""A simulated head as a picture: its outlines, filled with tissue.

The face, the back of the head and the neck are drawn by eye. Lengths are in millimetres.
"""

import cv2
import numpy as np
from numpy.random import Generator

from uvula.shape.arrays import Array
from uvula.simulate import anatomy as at
from uvula.simulate.anatomy import Head
from uvula.simulate.contrast import Contrast
from uvula.simulate.painter import Painter
from uvula.simulate.partial_volume import partial_volume
from uvula.simulate.tissues import paint_tissues


def paint_head(
    head: Head, contrast: Contrast, seed: int, to_pixels: Array, size: int
) -> tuple[Array, Array]:
    """The tissues' signal (size, size), and the share of each pixel that is not the open air.

    `seed` sets every detail, so the frames of one speaker share it. No draw depends on the posture.
    """
    rng = np.random.default_rng(seed)
    tissue = Painter(np.ones((size, size), np.float32), to_pixels)
    cover = Painter(np.zeros((size, size), np.float32), to_pixels)
    windpipe = _windpipe(head, rng)
    skull, lower = _skull_outline(head, windpipe, rng), _lower_outline(head, windpipe, rng)
    cover.add(skull)
    cover.add(lower)
    paint_tissues(tissue, head, lower, contrast, rng)
    # A slice is thick, and what lies inside the head changes across it.
    blur_px = rng.uniform(0.1, 1.2) * np.linalg.norm(to_pixels[0, :2])
    inside = cv2.GaussianBlur(tissue.pixels, (0, 0), float(blur_px))
    solid = np.minimum(cover.pixels, 1)
    in_air = partial_volume(head, windpipe, to_pixels, size, rng)
    return inside * solid + in_air * (1 - solid), solid


def _windpipe(head: Head, rng: Generator) -> Array:
    """(2, 3, 2): the front and back of the airway from the glottis down."""
    downwards = np.array([np.sin(angle := rng.normal(0.25, 0.2)), np.cos(angle)])
    glottis = np.array([head["epiglottis"][-1], head["arytenoid"][-1]])
    sides = glottis[:, None] + np.outer([8, 30, 200], downwards)
    sides[:, :, 0] += np.array([[-1], [1]]) * rng.uniform(0, 3)
    return np.asarray(sides)


def _skull_outline(head: Head, windpipe: Array, rng: Generator) -> Array:
    nose, wall = head["upper_lip"][0], head["wall"]
    face = nose + np.array([(60, -135), (25, -110), (13, -75), (15, -52), (19, -38), (4, -12)])
    back = np.array([(215, 230), (180, 90), (162, 30), (170, -15), (190, -60), (170, -125)])
    choana = head["velum"][-3] + [rng.uniform(-8, 8), -2]
    return np.vstack(
        [
            face + rng.normal(0, 2, face.shape),
            head["upper_lip"][: at.UPPER_LIP_BACK + 1],
            head["upper_incisor"][3],
            head["palate"],
            head["velum"][1:-3],
            choana,
            (choana + wall[0]) / 2 + [rng.uniform(-8, 2), 0],
            wall,
            head["arytenoid"][1:],
            windpipe[1],
            back + rng.normal(0, 6, back.shape) + rng.normal(0, 8, 2),
        ]
    )


def _lower_outline(head: Head, windpipe: Array, rng: Generator) -> Array:
    chin, front = head["chin"], np.vstack([head["epiglottis"][-1], windpipe[0]])
    neck = front - np.outer(rng.uniform(8, 18) + rng.uniform(-3, 5, 4), [1, 0])
    neck[0, 1] = max(neck[0, 1], chin[3, 1] + 5)
    neck[:, 1] = np.maximum.accumulate(neck[:, 1] + [0, 3, 3, 0])
    return np.vstack(
        [
            neck[::-1],
            chin[chin[:, 0] < neck[0, 0] - 2],
            head["lower_lip"][: at.LOWER_LIP_BACK + 3],
            head["underside"][-8:],
            head["tongue"],
            head["epiglottis"],
            windpipe[0],
        ]
    )
