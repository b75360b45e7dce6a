"""Tract variables, from shapes in millimetres in the palate's frame."""

import numpy as np

from uvula.data.layout import Layout
from uvula.data.tracks import CONFIDENT
from uvula.errors import UvulaError
from uvula.measure.anatomy import (
    glottis_points,
    lip_points,
    outer_wall,
)
from uvula.measure.constriction import constriction
from uvula.measure.speaker import Block
from uvula.shape.arrays import Array

VARIABLES = (
    "lip_aperture_mm",
    "lip_protrusion_mm",
    "tongue_tip_degree_mm",
    "tongue_tip_location_mm",
    "tongue_body_degree_mm",
    "tongue_body_location_mm",
    "tongue_root_degree_mm",
    "tongue_root_location_mm",
    "palatal_degree_mm",
    "velar_degree_mm",
    "velic_opening_mm",
    "larynx_height_mm",
    "tract_length_mm",
)
RESONANCES = ("f1_estimate_hz", "f2_estimate_hz", "f3_estimate_hz")
SLIDING = 1.7
"""How much less sure a point is along its contour, where no edge shows it, than across."""
VELAR_SHARE = 3 / 8
"""Of the velum's points: the front half of its underside."""
NASAL_SHARE = 3 / 8
"""Of the pharynx's points: those above the tip of the velum."""


def find_variable(name: str) -> str:
    """One of `VARIABLES`, typed with or without its unit, and with spaces or hyphens."""
    wanted = name.strip().casefold().replace("-", "_").replace(" ", "_").removesuffix("_mm") + "_mm"
    if wanted not in VARIABLES:
        choices = ", ".join(variable.removesuffix("_mm") for variable in VARIABLES)
        raise UvulaError(f"No variable is named {name!r}. Choose from {choices}.")
    return wanted


def sd_name(variable: str) -> str:
    """The column that holds a variable's standard deviation."""
    return variable.removesuffix("_mm") + "_sd_mm"


def variables_of(block: Block, length: Array, reference: Array, layout: Layout) -> dict[str, Array]:
    """Each of `VARIABLES` (frames,), followed by its standard deviation.

    Both are NaN where the variable rests on a part that the picture does not show.
    """
    shapes, sd, quality = block
    wall = outer_wall(reference, layout)
    tongue, palate = layout.indices("tongue"), layout.indices("hard_palate")
    # Fixed shares of the points, so that no gap depends on the recording's other frames.
    velum, pharynx = layout.indices("velum"), layout.indices("pharynx")
    velar = velum[: max(2, round(VELAR_SHARE * len(velum)))]
    oral_pharynx = pharynx[min(round(NASAL_SHARE * len(pharynx)), len(pharynx) - 2) :]
    palatal = np.append(palate[len(palate) // 2 :], velar[0])
    lips = layout.indices("lower_lip"), layout.indices("upper_lip")

    def between(mover: Array, target: Array, *, mover_is_upper: bool = False) -> Array:
        return constriction(block, mover, target, wall, mover_is_upper=mover_is_upper)

    tip = between(tongue, palate[: round(len(palate) / 4) + 1])
    root = between(tongue, oral_pharynx)
    hard, soft = between(tongue, palatal), between(tongue, velar)
    body = between(tongue, np.union1d(palatal, velar))
    port = between(velum, pharynx, mover_is_upper=True)
    fronts = np.mean([shapes[:, lip, 0].max(1) for lip in lips], axis=0)
    lips_sd, glottis_sd = sd[:, lip_points(layout)].mean(1), sd[:, glottis_points(layout)].mean(1)
    larynx_x, larynx_y = shapes[:, glottis_points(layout)].mean(1).T
    # The palate's ends fix the frame, so their errors enter every position, as on a lever.
    front_sd, back_sd = sd[:, palate[[0, -1]]].T
    lever = larynx_x / reference[palate[-1], 0]
    frame_sd = SLIDING * np.hypot((1 - lever) * front_sd, lever * back_sd)

    def if_seen(values: Array, values_sd: Array, *parts: Array) -> Array:
        seen = np.all([quality[:, part].mean(1) >= CONFIDENT for part in parts], axis=0)
        return np.where(seen, [values, values_sd], np.nan)

    lip_fronts = [lip[: len(lip) // 2 + 1] for lip in lips]
    glottis = glottis_points(layout)[:, None]
    measured: dict[str, Array] = {
        "lip_aperture_mm": between(*lips)[:2],
        "lip_protrusion_mm": if_seen(fronts, np.hypot(lips_sd, front_sd), *lip_fronts),
        "tongue_tip_degree_mm": tip[:2],
        "tongue_tip_location_mm": tip[2:],
        "tongue_body_degree_mm": body[:2],
        "tongue_body_location_mm": body[2:],
        "tongue_root_degree_mm": root[:2],
        "tongue_root_location_mm": root[2:],
        "palatal_degree_mm": hard[:2],
        "velar_degree_mm": soft[:2],
        "velic_opening_mm": port[:2],
        "larynx_height_mm": if_seen(larynx_y, np.hypot(glottis_sd, frame_sd), *glottis),
        "tract_length_mm": if_seen(
            length, np.hypot(SLIDING * lips_sd, glottis_sd), *lip_fronts, *glottis
        ),
    }
    columns: dict[str, Array] = {}
    for name in VARIABLES:
        columns[name], columns[sd_name(name)] = measured[name]
    return columns
