"""Tract variables, from shapes in millimetres in the anatomical frame."""

from collections.abc import Collection
from functools import partial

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
from uvula.measure.constriction import END_SD_MM, constriction, with_added_sd
from uvula.measure.speaker import FixedFrames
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

These are round figures above the errors in `benchmarks.analyses formants`.
"""
UNITS = {"_mm": "mm", "_deg": "°", "_hz": "Hz", "_cm2": "cm²"}
"""How each suffix of a column is written in a figure."""
RIDGE_SHARE = 2 / 5
"""Of the hard palate's points: the alveolar ridge, about 19 mm of it. The tongue's body is not set
against the ridge, since that gap would only follow the blade's. Chosen on simulated speakers."""
VELAR_SHARE = 3 / 8
"""Of the velum's points: the front half of its underside."""
UNDERSIDE_SHARE = 5 / 8
"""Of the velum's points: those as far as the tip of the uvula."""
# These two were set by hand. `benchmarks.tracking_simulated measures` checks the SDs.
ALONG_CONTOUR_SD_RATIO = 1.7
"""How much less sure a point is along its contour, where no edge shows it, than across."""
ARC_SD_SHARE = 0.035
"""The SD of a distance along the tract, as a share of it: every bend adds its own error."""

type ValuesWithSd = dict[str, Array]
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
    if not found:
        spellings = {
            c: (letters_and_digits(c), letters_and_digits(without_unit(c))) for c in columns
        }
        found = [column for column in columns if typed in spellings[column]]
    if len(found) != 1:
        others = {"frame", "time_s", *map(sd_name, columns)}
        choices = ", ".join(found or (without_unit(c) for c in columns if c not in others))
        problem = "Several variables are" if found else "No variable is"
        raise UvulaError(f"{problem} named {name!r}. Choose from {choices}.")
    return found[0]


def variables_of(
    frames: FixedFrames, length: Array, reference: Array, layout: Layout
) -> dict[str, Array]:
    """Each of `VARIABLES` (frames,), followed by its standard deviation.

    Both are NaN where the variable rests on a part that the picture does not show.
    """
    measured = {
        **_constrictions(frames, reference, layout),
        **_tongue_shape(frames, reference, layout),
        **_ends_of_tract(frames, length, reference, layout),
        **_jaw(frames, reference, layout),
    }
    columns: dict[str, Array] = {}
    for name in VARIABLES:
        columns[name], columns[sd_name(name)] = measured[name]
    return columns


def _constrictions(frames: FixedFrames, reference: Array, layout: Layout) -> ValuesWithSd:
    """Between them, the tongue's three constrictions leave out no stretch of the outer wall.

    Their targets overlap, so the narrowest of the three is found wherever it lies.
    """
    tongue, between = tongue_parts(layout), partial(constriction, frames)
    palate, velum, pharynx = map(layout.indices, ("hard_palate", "velum", "pharynx"))
    back_of_palate = np.append(palate[len(palate) // 2 :], velum[0])
    behind_ridge = palate[round(RIDGE_SHARE * len(palate)) :]
    front_of_velum = velum[: max(2, round(VELAR_SHARE * len(velum)))]
    underside_of_velum = velum[: max(2, round(UNDERSIDE_SHARE * len(velum)))]
    located = {
        "tongue_tip": between(tongue.front, palate),
        "tongue_body": between(tongue.back, np.append(behind_ridge, underside_of_velum)),
        "tongue_root": between(tongue.back, pharynx),
    }
    gaps = {
        "lip_aperture_mm": between(layout.indices("lower_lip"), layout.indices("upper_lip")),
        "palatal_degree_mm": between(tongue.surface, back_of_palate),
        "velar_degree_mm": between(tongue.back, front_of_velum),
        "velic_opening_mm": between(velum, pharynx, mover_is_upper=True),
        **{f"{part}_degree_mm": gap for part, gap in located.items()},
    }
    measured = {name: np.array([gap.degree, gap.degree_sd]) for name, gap in gaps.items()}

    wall_mm = arc_length(outer_wall(reference, layout))[-1]
    lip_sd = frames.sd[:, lip_points(layout)[1]]
    for part, gap in located.items():
        location = along_wall(np.column_stack([gap.x, gap.y]), reference, layout)
        share = location / wall_mm
        arc_sd = with_added_sd(lip_sd, ARC_SD_SHARE * location)
        # An error in the wall before a place is also in its whole length, and so partly cancels.
        share_sd = np.hypot(gap.place_sd, arc_sd * np.sqrt(1 - share.clip(0, 1))) / wall_mm
        measured[f"{part}_location_mm"] = np.array([location, np.hypot(gap.place_sd, arc_sd)])
        measured[f"{part}_location_share"] = np.array([share, share_sd])
    return measured


def _tongue_shape(frames: FixedFrames, reference: Array, layout: Layout) -> ValuesWithSd:
    surface = tongue_parts(layout).surface
    shapes, sd, quality = frames.only(surface)
    highest = np.arange(len(shapes)), np.nan_to_num(shapes[..., 1], nan=-np.inf).argmax(1)
    x, y, x_sd = highest_point(shapes, sd[highest])
    x_sd = np.hypot(x_sd, ALONG_CONTOUR_SD_RATIO * _origin_sd(frames.sd, layout))
    y_sd = _height_sd(sd[highest], x, frames.sd, reference, layout)
    top_is_seen = quality[highest] >= CONFIDENT
    curvature, curvature_sd = curvature_index(shapes, ALONG_CONTOUR_SD_RATIO * sd)
    halves = np.array_split(surface, 2)
    return {
        "tongue_top_x_mm": np.where(top_is_seen, [x, x_sd], np.nan),
        "tongue_top_y_mm": np.where(top_is_seen, [y, y_sd], np.nan),
        "tongue_curvature_index": _if_seen(frames, curvature, curvature_sd, *halves),
    }


def _ends_of_tract(
    frames: FixedFrames, length: Array, reference: Array, layout: Layout
) -> ValuesWithSd:
    """The lips' protrusion, the larynx's height, and the `length` between them."""
    shapes, sd, _ = frames
    lower_lip, upper_lip = layout.indices("lower_lip"), layout.indices("upper_lip")
    fronts = [lip[len(lip) // 4 : len(lip) // 2 + 1] for lip in (lower_lip, upper_lip)]
    # The lower lip swings back as the jaw opens, so only the upper one tells of rounding.
    protrusion = shapes[:, upper_lip, 0].max(1)
    protrusion_sd = np.hypot(sd[:, fronts[1]].mean(1), _origin_sd(sd, layout))

    glottis = glottis_points(layout)
    glottis_sides, glottis_sd = (glottis[:1], glottis[1:]), sd[:, glottis].mean(1)
    glottis_x, height = shapes[:, glottis].mean(1).T
    height_sd = _height_sd(glottis_sd, glottis_x, sd, reference, layout)

    # A centre line that lies too far out is longer, by that error times the angle of the bend.
    sides = tongue_parts(layout).surface, layout.indices("pharynx")
    bend_sd = np.pi / 2 * np.hypot(*(sd[:, side].mean(1) for side in sides))
    lips_sd = ALONG_CONTOUR_SD_RATIO * sd[:, lip_points(layout)].mean(1)
    length_sd = np.sqrt(lips_sd**2 + glottis_sd**2 + bend_sd**2)
    return {
        "lip_protrusion_mm": _if_seen(frames, protrusion, protrusion_sd, fronts[1]),
        "larynx_height_mm": _if_seen(frames, height, height_sd, *glottis_sides),
        "tract_length_mm": _if_seen(frames, length, length_sd, *fronts, *glottis_sides),
    }


def _jaw(frames: FixedFrames, reference: Array, layout: Layout) -> ValuesWithSd:
    shapes, sd, _ = frames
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
    lean_sd = np.hypot(sd[:, tooth].mean(1), sd[:, chin].mean(1)) / np.hypot(forwards, upwards)
    # No picture shows the tooth, so its edge is found from the chin and shares its error.
    opening_sd = np.sqrt(sd[:, edge] ** 2 + sd[:, mandible[0]] ** 2 + sd[:, chin].mean(1) ** 2)
    angle = np.degrees(np.arctan2(forwards, upwards))
    angle_sd = np.degrees(np.hypot(lean_sd, _tilt_sd(sd, reference, layout)))
    return {
        "jaw_opening_mm": _if_seen(frames, opening, opening_sd, mandible, incisor),
        "jaw_angle_deg": _if_seen(frames, angle, angle_sd, mandible),
    }


def _origin_sd(sd: Array, layout: Layout) -> Array:
    """The SD of the anatomical frame's origin, which enters every position."""
    return np.asarray(sd[:, layout.indices("hard_palate")[0]])


def _height_sd(point_sd: Array, x: Array, sd: Array, reference: Array, layout: Layout) -> Array:
    """The SD of the height of a point at `x`: its own, and that of the frame's origin and tilt."""
    # The gum moves with the lip beside it, so half of its variance is in the tilt's.
    frame_variance = _origin_sd(sd, layout) ** 2 / 2 + (_tilt_sd(sd, reference, layout) * x) ** 2
    return np.asarray(np.sqrt(point_sd**2 + frame_variance))


def _tilt_sd(sd: Array, reference: Array, layout: Layout) -> Array:
    """The SD of the anatomical frame's tilt, in radians, from both ends of its forward line."""
    lip, rear = layout.indices("upper_lip"), np.array_split(layout.indices("pharynx"), 2)[0]
    ends_sd = ALONG_CONTOUR_SD_RATIO * np.hypot(sd[:, lip].mean(1), sd[:, rear].mean(1))
    baseline_mm = reference[lip, 0].mean() - reference[rear, 0].mean()
    # Nothing marks the top of the rear wall. The line ends lower down, and gets half that error.
    return np.asarray(with_added_sd(ends_sd, END_SD_MM / 2) / baseline_mm)


def _if_seen(frames: FixedFrames, values: Array, sd: Array, *parts: Array) -> Array:
    """(2, frames), with NaN unless each of these sets of points is confident on the whole."""
    seen = np.all([frames.quality[:, part].mean(1) >= CONFIDENT for part in parts], axis=0)
    return np.where(seen, [values, sd], np.nan)
