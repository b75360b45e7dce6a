"""Tract variables, from shapes in millimetres in the anatomical frame."""

from collections.abc import Collection
from functools import partial
from typing import TypeAlias

import numpy as np

from uvula.data.layout import Layout
from uvula.data.names import letters_and_digits
from uvula.data.tracks import CONFIDENT
from uvula.errors import UvulaError
from uvula.measure.anatomy import (
    along_wall,
    glottis_points,
    has_jaw,
    lip_points,
    outer_wall,
    tongue_parts,
)
from uvula.measure.constriction import END_SD_MM, constriction
from uvula.measure.speaker import Block
from uvula.measure.tongue import curvature_index, highest_point
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length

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
    "jaw_opening_mm",
    "jaw_angle_deg",
    "tongue_top_x_mm",
    "tongue_top_y_mm",
    "tongue_curvature_index",
    "tongue_tip_location_share",
    "tongue_body_location_share",
    "tongue_root_location_share",
)
GAPS = (
    "lip_aperture_mm",
    *(name for name in VARIABLES if name.endswith("_degree_mm")),
    "velic_opening_mm",
)
"""The distances between two structures, which are 0 at contact."""
RESONANCES = ("f1_estimate_hz", "f2_estimate_hz", "f3_estimate_hz")
RESONANCE_SD_SHARES = (0.6, 0.3, 0.3)
"""The SD of each resonance as an estimate of a formant, as a share of it.

A slice gives no areas, and F1 rests on the narrowest one. `benchmarks/analyses.py` has the errors.
"""
UNITS = {"_mm": "mm", "_deg": "°", "_hz": "Hz", "_cm2": "cm²"}
VELAR_SHARE = 3 / 8
"""Of the velum's points: the front half of its underside."""
UNDERSIDE_SHARE = 5 / 8
"""Of the velum's points: those as far as the tip of the uvula."""
SLIDING = 1.7
"""How much less sure a point is along its contour, where no edge shows it, than across."""
ARC_ERROR = 0.035
"""The SD of a distance along the tract, as a share of it: every bend adds its own error."""

Measured: TypeAlias = dict[str, Array]
"""Each variable's values and SD (2, frames)."""


def unit_of(column: str) -> str:
    """The suffix that names a column's unit, such as "_mm"; empty if it has none."""
    return next((suffix for suffix in UNITS if column.endswith(suffix)), "")


def without_unit(column: str) -> str:
    return column.removesuffix(unit_of(column))


def sd_name(variable: str) -> str:
    """The column that holds a variable's standard deviation."""
    return f"{without_unit(variable)}_sd{unit_of(variable)}"


def find_variable(name: str, columns: Collection[str] = VARIABLES) -> str:
    """One of these columns, typed with or without its unit, and with spaces or hyphens."""
    typed = letters_and_digits(name)
    found = [column for column in columns if column == name]
    found = found or [
        c for c in columns if typed in (letters_and_digits(c), letters_and_digits(without_unit(c)))
    ]
    if len(found) != 1:
        others = {"frame", "time_s", *map(sd_name, columns)}
        choices = ", ".join(found or (without_unit(c) for c in columns if c not in others))
        problem = "Several variables are" if found else "No variable is"
        raise UvulaError(f"{problem} named {name!r}. Choose from {choices}.")
    return found[0]


def variables_of(block: Block, length: Array, reference: Array, layout: Layout) -> dict[str, Array]:
    """Each of `VARIABLES` (frames,), followed by its standard deviation.

    Both are NaN where the variable rests on a part that the picture does not show.
    """
    measured = _constrictions(block, reference, layout) | _jaw(block, reference, layout)
    measured |= _positions(block, length, reference, layout)
    columns: dict[str, Array] = {}
    for name in VARIABLES:
        columns[name], columns[sd_name(name)] = measured[name]
    return columns


def _constrictions(block: Block, reference: Array, layout: Layout) -> Measured:
    """Each part of the tongue is set against all that it can reach.

    So no stretch of the wall is left out, and no location is held at the edge of a window.
    """
    wall, tongue = outer_wall(reference, layout), tongue_parts(layout)
    palate, velum, pharynx = map(layout.indices, ("hard_palate", "velum", "pharynx"))
    velar, underside = (
        velum[: max(2, round(share * len(velum)))] for share in (VELAR_SHARE, UNDERSIDE_SHARE)
    )
    behind_blade = np.union1d(tongue.body, tongue.root)

    between = partial(constriction, block)
    palatal = np.append(palate[len(palate) // 2 :], velum[0])
    measured = {
        "lip_aperture_mm": between(*map(layout.indices, ("lower_lip", "upper_lip")))[:2],
        "palatal_degree_mm": between(tongue.surface, palatal)[:2],
        "velar_degree_mm": between(behind_blade, velar)[:2],
        "velic_opening_mm": between(velum, pharynx, mover_is_upper=True)[:2],
    }
    parts = {
        "tip": between(np.union1d(tongue.underside, tongue.blade), palate),
        "body": between(behind_blade, np.append(palate, underside)),
        "root": between(behind_blade, pharynx),
    }
    wall_mm, start_sd = arc_length(wall)[-1], block.sd[:, lip_points(layout)[1]]
    for part, found in parts.items():
        location, place_sd = along_wall(found[2:4].T, reference, layout), found[4]
        share, arc_sd = (
            location / wall_mm,
            np.hypot(start_sd, ARC_ERROR * location * (start_sd > 0)),
        )
        # An error in the wall before a place is also in its whole length, and so partly cancels.
        share_sd = np.hypot(place_sd, arc_sd * np.sqrt(1 - share.clip(0, 1))) / wall_mm
        measured[f"tongue_{part}_degree_mm"] = found[:2]
        measured[f"tongue_{part}_location_mm"] = np.array([location, np.hypot(place_sd, arc_sd)])
        measured[f"tongue_{part}_location_share"] = np.array([share, share_sd])
    return measured


def _positions(block: Block, length: Array, reference: Array, layout: Layout) -> Measured:
    shapes, sd, _ = block
    lips = layout.indices("lower_lip"), layout.indices("upper_lip")
    lip_fronts = [lip[len(lip) // 4 : len(lip) // 2 + 1] for lip in lips]
    glottis, surface = glottis_points(layout), tongue_parts(layout).surface
    lips_sd, glottis_sd = sd[:, lip_points(layout)].mean(1), sd[:, glottis].mean(1)

    # The errors of the frame's origin and tilt enter every position.
    pharynx, origin_sd = layout.indices("pharynx"), sd[:, layout.indices("hard_palate")[0]]
    tilt_sd = _tilt_sd(sd, reference, layout)

    def height_sd(own_sd: Array, x: Array) -> Array:
        # The gum moves with the lip beside it, so half of its variance is in the tilt's.
        return np.asarray(np.sqrt(own_sd**2 + origin_sd**2 / 2 + (tilt_sd * x) ** 2))

    larynx_x, larynx_y = shapes[:, glottis].mean(1).T
    highest = surface[np.nan_to_num(shapes[:, surface, 1], nan=-np.inf).argmax(1)]
    at_top = np.arange(len(shapes)), highest
    top_x, top_y, top_x_sd = highest_point(shapes[:, surface], sd[at_top])
    top_is_seen = block.quality[at_top] >= CONFIDENT
    top = np.where(
        top_is_seen,
        [[top_x, np.hypot(top_x_sd, SLIDING * origin_sd)], [top_y, height_sd(sd[at_top], top_x)]],
        np.nan,
    )
    # The lower lip swings back as the jaw opens, so only the upper one tells of rounding.
    protrusion = shapes[:, lips[1], 0].max(1), np.hypot(sd[:, lip_fronts[1]].mean(1), origin_sd)
    # A centre line that lies too far out is longer, by that error times the angle of the bend.
    bend_sd = np.pi / 2 * np.hypot(sd[:, surface].mean(1), sd[:, pharynx].mean(1))
    length_sd = np.sqrt((SLIDING * lips_sd) ** 2 + glottis_sd**2 + bend_sd**2)
    curvature = curvature_index(shapes[:, surface], SLIDING * sd[:, surface])
    return {
        "lip_protrusion_mm": _if_seen(block, *protrusion, lip_fronts[1]),
        "larynx_height_mm": _if_seen(
            block, larynx_y, height_sd(glottis_sd, larynx_x), *glottis[:, None]
        ),
        "tract_length_mm": _if_seen(block, length, length_sd, *lip_fronts, *glottis[:, None]),
        "tongue_top_x_mm": top[0],
        "tongue_top_y_mm": top[1],
        "tongue_curvature_index": _if_seen(block, *curvature, *np.array_split(surface, 2)),
    }


def _jaw(block: Block, reference: Array, layout: Layout) -> Measured:
    shapes, sd, _ = block
    if not has_jaw(layout):
        return dict.fromkeys(("jaw_opening_mm", "jaw_angle_deg"), np.full((2, len(sd)), np.nan))
    mandible, incisor = layout.indices("mandible"), layout.indices("upper_incisor")
    edge = incisor[(len(incisor) - 1) // 2]
    opening = shapes[:, edge, 1] - shapes[:, mandible[0], 1]
    # The bone's points run from the tooth down to the chin and back.
    quarter = max(len(mandible) // 4, 1)
    chin = mandible[quarter:-quarter]
    tooth = np.setdiff1d(mandible, chin)
    forwards, upwards = (shapes[:, tooth].mean(1) - shapes[:, chin].mean(1)).T
    angle_sd = np.hypot(sd[:, tooth].mean(1), sd[:, chin].mean(1)) / np.hypot(forwards, upwards)
    # No picture shows the tooth, so its edge is found from the chin and shares its error.
    opening_sd = np.sqrt(sd[:, edge] ** 2 + sd[:, mandible[0]] ** 2 + sd[:, chin].mean(1) ** 2)
    angle = np.degrees(
        [np.arctan2(forwards, upwards), np.hypot(angle_sd, _tilt_sd(sd, reference, layout))]
    )
    return {
        "jaw_opening_mm": _if_seen(block, opening, opening_sd, mandible, incisor),
        "jaw_angle_deg": _if_seen(block, angle[0], angle[1], mandible),
    }


def _tilt_sd(sd: Array, reference: Array, layout: Layout) -> Array:
    """Of the frame, in radians. Its line ends amid the rear wall, whose top nothing marks."""
    lip, rear = layout.indices("upper_lip"), np.array_split(layout.indices("pharynx"), 2)[0]
    ends_sd = SLIDING * np.hypot(sd[:, lip].mean(1), sd[:, rear].mean(1))
    baseline_mm = reference[lip, 0].mean() - reference[rear, 0].mean()
    return np.asarray(np.hypot(ends_sd, END_SD_MM / 2 * (ends_sd > 0)) / baseline_mm)


def _if_seen(block: Block, values: Array, sd: Array, *parts: Array) -> Array:
    """(2, frames), with NaN unless each of these sets of points is confident on the whole."""
    seen = np.all([block.quality[:, part].mean(1) >= CONFIDENT for part in parts], axis=0)
    return np.where(seen, [values, sd], np.nan)
