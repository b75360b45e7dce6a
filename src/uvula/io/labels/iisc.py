"""The MATLAB labels of the SPIRE Lab at IISc: three polygons and five landmarks a frame, or masks.

The polygons outline whole regions of the head. Reading keeps the stretches that face the airway,
and names their articulators from the landmarks.
"""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uvula.data.labels import Contour, Labels
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, nearest, points_at

# The files do not mark where one articulator ends and the next begins. These round figures are our
# own convention for that. Pixels are the corpus's, of 2.94 mm.
LIP_PX = 4.5
"""The length of a lip's outline on either side of its landmark."""
NASAL_SIDE_PX = 5.0
"""How far the velum's outline goes on past its tip."""
NASOPHARYNX_PX = 10.0
"""How far the wall goes on above the velum's tip."""
HARD_SHARE = 0.56
"""How much of the roof, from the upper lip to the velum's tip, is hard palate."""
VALLECULA_DEPTH_PX = -1.5
"""Below the larynx landmark, as are the next three. It is used where no vallecula was drawn."""
HIGHEST_VALLECULA_DEPTH_PX = -12.0
"""A dip in the outline above this is part of the tongue."""
ARYTENOID_DEPTH_PX = 2.0
GLOTTIS_DEPTH_PX = 8.0
SHORTEST_TONGUE_PX = 30.0
"""The vallecula lies at least this far along the outline from the notch before the tongue."""
MIN_EPIGLOTTIS_PX = 0.7
"""The outline must rise again by this much, for a dip to count as the vallecula."""
LONGEST_JAW_PX = 30.0
"""From the lower lip's landmark to that notch. If it is longer, one of the two is misplaced."""
NECK_PX = 3.0
"""An outline this near to its lowest point has reached the picture's lower edge."""
STEP_PX = 0.1
"""Between the places at which an outline's height is looked at."""


class _Outline(NamedTuple):
    """A polygon, turned to run from one landmark to another."""

    curve: Array
    arc: Array
    """The distance along it to each vertex. A "place" is such a distance."""
    front: float
    """The place of the first landmark."""
    back: float
    """The place of the second."""


class _Descent(NamedTuple):
    """An outline from its second landmark down to the neck, at even steps."""

    places: Array
    y: Array


class _Frame(NamedTuple):
    upper: _Outline
    """From the upper lip to the velum's tip."""
    lower: _Outline
    """From the lower lip to the notch before the tongue."""
    wall: _Outline
    """From opposite the velum's tip to the larynx."""
    larynx_y: float


def read_contours(path: Path) -> Labels:
    """A file with the variable `annotation`. Empty and misdrawn frames are left out."""
    drawn = {number: _frame(struct) for number, struct in enumerate(_structs(path, "annotation"))}
    frames = {number: frame for number, frame in drawn.items() if frame}
    if not frames:
        return Labels({}, path=path)
    # The hard palate and the wall do not stretch, so their ends are set once for the clip.
    roof_px = np.median([each.upper.back - each.upper.front - LIP_PX for each in frames.values()])
    walls = [each.wall for each in frames.values()]
    behind_velum = np.median([points_at(k.curve, np.array(k.front))[0] for k in walls], axis=0)
    named = {n: _contours(each, HARD_SHARE * roof_px, behind_velum) for n, each in frames.items()}
    return Labels({n: contours for n, contours in named.items() if contours}, path=path)


def read_masks(path: Path) -> Labels:
    """A file with the variable `masks`, as the whole outline of each region."""
    from contourpy import contour_generator

    frames = {}
    for number, struct in enumerate(_structs(path, "masks")):
        contours = {}
        for name, field in (("lower", "mask2"), ("upper", "mask1"), ("wall", "mask3")):
            if np.any(struct[field]):
                pieces: Any = contour_generator(z=np.pad(struct[field] > 0, 1)).lines(0.5)
                outline = max(pieces, key=len) - 1  # Less the padding.
                contours[name] = Contour(outline, (name,) * len(outline))
        if contours:
            frames[number] = contours
    return Labels(frames, path=path)


def _structs(path: Path, variable: str) -> list[Mapping[str, Any]]:
    from scipy.io import loadmat

    structs = loadmat(path, simplify_cells=True, variable_names=[variable]).get(variable)
    if structs is None:
        raise UvulaError(f"{path} holds no labels in the layouts of IISc or SPAN.")
    return [structs] if isinstance(structs, dict) else list(structs)


def _frame(struct: Mapping[str, Any]) -> _Frame | None:
    """None if a polygon or a landmark is missing. The file counts pixels from 1."""
    upper, lower, wall = (np.asarray(struct[f"contour{k}"], float) - 1 for k in (1, 2, 3))
    marks = {k: np.ravel(struct[k])[:2] - 1.0 for k in ("UL", "LL", "AVR", "VEL", "GLTB")}
    has_polygons = all(curve.ndim == 2 and len(curve) >= 3 for curve in (upper, lower, wall))
    if not has_polygons or any(len(mark) < 2 for mark in marks.values()):
        return None
    return _Frame(
        upper=_outline(upper, marks["UL"], marks["VEL"]),
        lower=_outline(lower, marks["LL"], marks["AVR"]),
        wall=_outline(wall, marks["VEL"], marks["GLTB"]),
        larynx_y=marks["GLTB"][1],
    )


def _outline(curve: Array, first: Array, second: Array) -> _Outline:
    arc = arc_length(curve)
    front, back = nearest(np.array([first, second]), curve)[1]
    if front <= back:
        return _Outline(curve, arc, front, back)
    return _Outline(curve[::-1], arc_length(curve[::-1]), arc[-1] - front, arc[-1] - back)


def _contours(
    frame: _Frame, hard_palate_px: float, behind_velum: Array
) -> dict[str, Contour] | None:
    """The three contours that face the airway. None if a landmark is misplaced."""
    upper, lower, wall, larynx_y = frame
    has_jaw = LIP_PX < lower.back - lower.front < LONGEST_JAW_PX
    if not has_jaw or upper.back - upper.front < LIP_PX + hard_palate_px:
        return None
    front, rear = _descent(lower), _descent(wall)
    # The place at which each articulator starts.
    lower_starts = {
        "lower_lip": lower.front - LIP_PX,
        "jaw": lower.front + LIP_PX,
        "tongue": lower.back,
        "epiglottis": _vallecula(front, larynx_y),
        "larynx": _place_at_height(front, larynx_y + ARYTENOID_DEPTH_PX),
    }
    upper_starts = {
        "upper_lip": upper.front - LIP_PX,
        "hard_palate": upper.front + LIP_PX,
        "velum": upper.front + LIP_PX + hard_palate_px,
    }
    wall_starts = {
        "pharynx": nearest(behind_velum[None], wall.curve)[1][0] - NASOPHARYNX_PX,
        "arytenoid": _place_at_height(rear, larynx_y + ARYTENOID_DEPTH_PX),
    }
    cuts = {
        "lower": (lower, lower_starts, _place_at_height(front, larynx_y + GLOTTIS_DEPTH_PX)),
        "upper": (upper, upper_starts, upper.back + NASAL_SIDE_PX),
        "wall": (wall, wall_starts, _place_at_height(rear, larynx_y + GLOTTIS_DEPTH_PX)),
    }
    for _, starts, end in cuts.values():
        if not all(one < other for one, other in pairwise([*starts.values(), end])):
            return None
    return {name: _cut(*cut) for name, cut in cuts.items()}


def _descent(outline: _Outline) -> _Descent:
    places = np.arange(outline.back, outline.arc[-1] + STEP_PX, STEP_PX)
    y = np.interp(places, outline.arc, outline.curve[:, 1])
    neck = (y >= y.max() - NECK_PX).argmax() + 1
    return _Descent(places[:neck], y[:neck])


def _place_at_height(descent: _Descent, y: float) -> float:
    """Where the outline passes this height for the last time on its way down."""
    return float(descent.places[descent.y < y].max(initial=descent.places[0]))


def _vallecula(descent: _Descent, larynx_y: float) -> float:
    """The bottom of the fold before the epiglottis; its usual depth if none was drawn."""
    places, y = descent
    larynx = _place_at_height(descent, larynx_y + ARYTENOID_DEPTH_PX)
    is_behind_tongue = (places > places[0] + SHORTEST_TONGUE_PX) & (places < larynx)
    places, y = places[is_behind_tongue], y[is_behind_tongue]
    # y points down, so this is how far the outline has risen again from its lowest point so far.
    rise = np.where(y > larynx_y + HIGHEST_VALLECULA_DEPTH_PX, np.maximum.accumulate(y) - y, 0)
    if rise.max(initial=0) > MIN_EPIGLOTTIS_PX:
        return float(places[y[: rise.argmax()].argmax()])
    return _place_at_height(descent, larynx_y + VALLECULA_DEPTH_PX)


def _cut(outline: _Outline, starts: Mapping[str, float], end: float) -> Contour:
    """The drawn vertices from the first articulator's start to `end`, with one at every start."""
    arc, ends = outline.arc, np.array([*starts.values(), end])
    places = np.union1d(ends, arc[(arc > ends[0]) & (arc < end)])
    names = np.array(list(starts), object)[ends[1:-1].searchsorted(places, side="right")]
    return Contour(points_at(outline.curve, places), tuple(names))
