"""Tract variables, from shapes in millimetres in the palate's frame."""

import numpy as np

from uvula.data.layout import Layout
from uvula.errors import UvulaError
from uvula.measure.anatomy import (
    glottis_points,
    lip_points,
    oral_pharynx,
    outer_wall,
    velum_underside,
)
from uvula.measure.constriction import constriction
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


def variables_of(
    shapes: Array, sd: Array, length: Array, reference: Array, layout: Layout
) -> dict[str, Array]:
    """Each of `VARIABLES` (frames,), followed by its standard deviation."""
    wall = outer_wall(reference, layout)
    tongue, palate = layout.indices("tongue"), layout.indices("hard_palate")
    underside = velum_underside(reference, layout)
    velar = underside[: len(underside) // 2 + 1]
    palatal = np.append(palate[len(palate) // 2 :], velar[0])
    lips = layout.indices("lower_lip"), layout.indices("upper_lip")

    def between(mover: Array, target: Array, *, mover_is_upper: bool = False) -> Array:
        return constriction(shapes, sd, mover, target, wall, mover_is_upper=mover_is_upper)

    tip = between(tongue, palate[: round(len(palate) / 4) + 1])
    root = between(tongue, oral_pharynx(reference, layout))
    hard, soft = between(tongue, palatal), between(tongue, velar)
    body = between(tongue, np.union1d(palatal, velar))
    port = between(layout.indices("velum"), layout.indices("pharynx"), mover_is_upper=True)
    fronts = np.mean([shapes[:, lip, 0].max(1) for lip in lips], axis=0)
    lips_sd, glottis_sd = sd[:, lip_points(layout)].mean(1), sd[:, glottis_points(layout)].mean(1)
    larynx_x, larynx_y = shapes[:, glottis_points(layout)].mean(1).T
    # The palate's ends fix the frame, so their errors enter every position, as on a lever.
    front_sd, back_sd = sd[:, palate[[0, -1]]].T
    lever = larynx_x / reference[palate[-1], 0]
    frame_sd = np.hypot((1 - lever) * front_sd, lever * back_sd)
    measured: dict[str, Array | tuple[Array, Array]] = {
        "lip_aperture_mm": between(*lips)[:2],
        "lip_protrusion_mm": (fronts, np.hypot(lips_sd, front_sd)),
        "tongue_tip_degree_mm": tip[:2],
        "tongue_tip_location_mm": tip[2:],
        "tongue_body_degree_mm": body[:2],
        "tongue_body_location_mm": body[2:],
        "tongue_root_degree_mm": root[:2],
        "tongue_root_location_mm": root[2:],
        "palatal_degree_mm": hard[:2],
        "velar_degree_mm": soft[:2],
        "velic_opening_mm": port[:2],
        "larynx_height_mm": (larynx_y, np.hypot(glottis_sd, frame_sd)),
        "tract_length_mm": (length, np.hypot(lips_sd, glottis_sd)),
    }
    columns: dict[str, Array] = {}
    for name in VARIABLES:
        columns[name], columns[sd_name(name)] = measured[name]
    return columns
