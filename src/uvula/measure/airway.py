"""The stretches of drawn curves that face the airway, where an error changes the measures.

People draw a lip or a velum as a whole outline, and stop a tongue or a wall where they like. So
each stretch is cut out from a landmark on the drawn curve itself. Curves here are in millimetres,
with x forwards and y upwards. The lengths are those by which `benchmarks.tracking`
scores ArtSpeech, so that users can repeat its figure.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, resample

PART_OF = {
    "tongue": "tongue",
    "lower_lip": "lips",
    "upper_lip": "lips",
    "velum": "velum",
    "pharynx": "wall",
}
"""The part under which each articulator is reported."""
STEP_MM = 0.25
"""Between the points of a stretch: well under the pixel of any scan."""
TIP_DEPTH_MM = 30.0
"""The tongue starts at its front-most point that is at most this far below its top."""
ROOT_DEPTH_MM = 42.0
"""It ends this far below its top, which is above the epiglottis."""
LIP_FRONT_MM = 8.0
"""A lip reaches this far forwards along its curve, from where it faces the other lip."""
LIP_BACK_MM = 4.0
"""And this far backwards."""
VELUM_MM = 30.0
"""The velum reaches this far along its underside, from its lowest point."""
WALL_TOP_MM = 3.0
"""The wall starts this far below the velum's lowest point."""
WALL_BOTTOM_MM = 45.0
"""And ends this far below it."""
SIDE_MM = 10.0
"""This much curve on each side of a landmark tells which side is the front."""


def airway_stretches(
    curves: Mapping[str, Array], velum_low_mm: float
) -> Iterator[tuple[str, Array]]:
    """Each articulator in `PART_OF` that was drawn, with the dense points of its stretch.

    `velum_low_mm` is the height of the velum's lowest point, in case the velum was not drawn.
    """
    if "tongue" in curves:
        front, back = _sides(curves["tongue"], upwards=True)
        top = front[0, 1]
        tip = np.where(top - front[:, 1] < TIP_DEPTH_MM, front[:, 0], -np.inf).argmax()
        is_above_end = np.maximum.accumulate(top - back[:, 1]) <= ROOT_DEPTH_MM
        yield "tongue", np.concatenate([front[1 : tip + 1], back[is_above_end]])
    for lip in ("lower_lip", "upper_lip"):
        if lip in curves:
            front, back = _sides(curves[lip], upwards=lip == "lower_lip")
            yield lip, np.concatenate([_start(front, LIP_FRONT_MM)[1:], _start(back, LIP_BACK_MM)])
    if "velum" in curves:
        underside, _ = _sides(curves["velum"], upwards=False)
        velum_low_mm = underside[0, 1]
        yield "velum", _start(underside, VELUM_MM)
    if "pharynx" in curves:
        wall = _dense(curves["pharynx"])
        depth = velum_low_mm - wall[:, 1]
        if (is_beside := (depth > WALL_TOP_MM) & (depth < WALL_BOTTOM_MM)).any():
            yield "pharynx", wall[is_beside]


def _sides(curve: Array, *, upwards: bool) -> tuple[Array, Array]:
    """The front and the back of a curve, each from its highest point, or else its lowest."""
    steps = np.linalg.norm(np.diff(curve, axis=0), axis=1)
    is_closed = len(curve) > 2 and np.linalg.norm(curve[-1] - curve[0]) <= steps.max()
    points = _dense(np.vstack([curve, curve[0]]) if is_closed else curve)
    landmark = int(points[:, 1].argmax() if upwards else points[:, 1].argmin())
    if is_closed:  # An outline may start anywhere, so it is cut opposite the landmark.
        points, landmark = np.roll(points, len(points) // 2 - landmark, axis=0), len(points) // 2
    sides = points[landmark:], points[landmark::-1]
    back, front = sorted(sides, key=lambda side: _start(side, SIDE_MM)[:, 0].mean())
    return front, back


def _dense(curve: Array) -> Array:
    return resample(curve, math.ceil(arc_length(curve)[-1] / STEP_MM) + 1)


def _start(dense: Array, length_mm: float) -> Array:
    return dense[: round(length_mm / STEP_MM) + 1]
