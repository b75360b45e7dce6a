"""The true contours of a simulated head: which place on it each point of `VOCAL_TRACT` means."""

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, between_anchors
from uvula.simulate import anatomy as at
from uvula.simulate.anatomy import Head


def true_shape(head: Head) -> Array:
    """The points (points, 2) of `VOCAL_TRACT` on an articulated head, in millimetres."""
    lower_lip, upper_lip = head["lower_lip"], head["upper_lip"]
    underside, incisor = head["underside"], head["upper_incisor"]
    tongue = np.vstack([underside, head["tongue"], head["epiglottis"][0] + [-0.7, 0.7]])
    floor = at.FLOOR_OF_MOUTH - at.GENIAL_TUBERCLE
    tip = len(underside) + at.TONGUE_TIP
    end = len(tongue) - 1
    # Points lie closer together on the tip, whose curve is the tightest.
    tongue_steps = [0, 2, floor, 4, tip - 5, 2, tip, 4, tip + 7, 24, end]
    lip_steps = [at.LOWER_LIP_FRONT, 4, at.LOWER_LIP_EDGE, 4, at.LOWER_LIP_BACK]
    # The jaw goes down between the lip and the bone, and then across the bone to the tongue.
    bone = head["mandible"][9:12] - [0.7, 0]
    jaw = np.vstack([lower_lip[at.LOWER_LIP_BACK : -1], bone, underside[0]])
    return np.vstack(
        [
            _spaced(lower_lip, lip_steps),
            _spaced(jaw, [0, 5, -2, 2, -1])[1:-1],
            _spaced(tongue, tongue_steps),
            _spaced(head["epiglottis"], [0, 3, at.EPIGLOTTIS_TIP, 5, at.EPIGLOTTIS_BASE, 4, -1])[
                1:
            ],
            _spaced(
                upper_lip, [at.UPPER_LIP_FRONT, 4, at.UPPER_LIP_EDGE, 4, at.UPPER_LIP_BACK - 2]
            ),
            _spaced(head["palate"], [0, 15, -1])[:-1],
            _spaced(head["velum"], [0, 7, 17, 2, at.UVULA_TIP, 2, 23, 4, at.VELUM_TOP]),
            _spaced(head["wall"], [at.WALL_TOP, 15, -1]),
            _spaced(head["arytenoid"], [0, 1, 3, 1, 6, 2, -1])[1:],
            _spaced(head["mandible"], [0, 8, 13, 11, -1]),
            _spaced(incisor, [2, 3, at.INCISOR_TIP, 2, -1]),
            _spaced(np.array([incisor[-1], incisor_root(head)]), [0, 2, 1])[1:],
        ]
    )


def incisor_root(head: Head) -> Array:
    """The apex of the upper incisor's root, which the source's curves do not show."""
    incisor = head["upper_incisor"]
    apex: Array = 0.8 * incisor[1] + 0.2 * incisor[-1] + [3, 0]
    return apex


def _spaced(curve: Array, knots_and_steps: list[int]) -> Array:
    """Points evenly spaced from knot to knot, given as knot, steps, knot, steps, ..., knot."""
    knots, steps = knots_and_steps[::2], np.cumsum([0, *knots_and_steps[1::2]])
    return between_anchors(curve, arc_length(curve)[knots], steps)
