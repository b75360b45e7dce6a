"""The MATLAB labels of the SPIRE Lab at IISc: three polygons and five landmarks a frame, or masks.

The polygons outline whole regions of the head. Reading keeps the stretches that face the airway,
and names their articulators from the landmarks.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uvula.data.labels import Contour, Labels
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, nearest, points_at

# Lengths are in the corpus's pixels of 2.94 mm.
LIP = 4.5
"""Arc on either side of a lip's landmark."""
NASAL_SIDE = 5.0
"""Arc past the velum's tip."""
NASOPHARYNX = 10.0
"""Arc of the wall above the velum's tip."""
VALLECULA, ARYTENOID, GLOTTIS = -1.5, 2.0, 8.0
"""Usual depths below the larynx landmark."""
HARD_SHARE = 0.56
"""How much of the roof, from the upper lip to the velum's tip, is hard palate."""


class _Outline(NamedTuple):
    """A polygon turned to run from one landmark to another, and their places along it."""

    curve: Array
    front: float
    back: float


_Descent = tuple[Array, Array]
"""Arc positions and heights, from an outline's second landmark down to the neck."""


class _Frame(NamedTuple):
    upper: _Outline
    lower: _Outline
    wall: _Outline
    larynx_y: float


def read_contours(path: Path) -> Labels:
    """A file with the variable `annotation`. Empty and misdrawn frames are left out."""
    drawn = {number: _frame(struct) for number, struct in enumerate(_structs(path, "annotation"))}
    frames = {number: frame for number, frame in drawn.items() if frame}
    if not frames:
        return Labels({}, path=path)
    # The hard palate and the wall do not stretch, so their ends are set once for the clip.
    roof = np.median([f.upper.back - f.upper.front - LIP for f in frames.values()])
    port = np.median(
        [points_at(f.wall.curve, np.array(f.wall.front))[0] for f in frames.values()], axis=0
    )
    named = {n: _contours(f, HARD_SHARE * roof, port) for n, f in frames.items()}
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
                outline = max(pieces, key=len) - 1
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
    curves = [np.asarray(struct[f"contour{index}"], float) - 1 for index in (1, 2, 3)]
    marks = {k: np.ravel(struct[k])[:2] - 1.0 for k in ("UL", "LL", "AVR", "VEL", "GLTB")}
    if (
        any(curve.ndim < 2 or len(curve) < 3 for curve in curves)
        or min(map(len, marks.values())) < 2
    ):
        return None

    def outline(curve: Array, first: str, second: str) -> _Outline:
        front, back = nearest(np.array([marks[first], marks[second]]), curve)[1]
        if front <= back:
            return _Outline(curve, front, back)
        length = arc_length(curve)[-1]
        return _Outline(curve[::-1], length - front, length - back)

    return _Frame(
        upper=outline(curves[0], "UL", "VEL"),
        lower=outline(curves[1], "LL", "AVR"),
        wall=outline(curves[2], "VEL", "GLTB"),
        larynx_y=marks["GLTB"][1],
    )


def _contours(frame: _Frame, hard_palate: float, port: Array) -> dict[str, Contour] | None:
    upper, lower, wall, larynx_y = frame
    if not LIP < lower.back - lower.front < 30 or upper.back - upper.front < LIP + hard_palate:
        return None  # A misplaced landmark.
    front, rear = _descent(lower), _descent(wall)
    larynx, glottis = (_depth(front, larynx_y + below) for below in (ARYTENOID, GLOTTIS))
    lower_anchors = {
        "lower_lip": lower.front - LIP,
        "jaw": lower.front + LIP,
        "tongue": lower.back,
        "epiglottis": _vallecula(front, larynx_y),
        "larynx": larynx,
    }
    upper_anchors = {
        "upper_lip": upper.front - LIP,
        "hard_palate": upper.front + LIP,
        "velum": upper.front + LIP + hard_palate,
    }
    wall_anchors = {
        "pharynx": nearest(port[None], wall.curve)[1][0] - NASOPHARYNX,
        "arytenoid": _depth(rear, larynx_y + ARYTENOID),
    }
    cuts = {
        "lower": (lower.curve, lower_anchors, glottis),
        "upper": (upper.curve, upper_anchors, upper.back + NASAL_SIDE),
        "wall": (wall.curve, wall_anchors, _depth(rear, larynx_y + GLOTTIS)),
    }
    if not all((np.diff([*anchors.values(), end]) > 0).all() for _, anchors, end in cuts.values()):
        return None
    return {name: _cut(*cut) for name, cut in cuts.items()}


def _descent(outline: _Outline) -> _Descent:
    places = np.arange(outline.back, arc_length(outline.curve)[-1] + 0.1, 0.1)
    y = points_at(outline.curve, places)[:, 1]
    neck = np.argmax(y >= y.max() - 3) + 1
    return places[:neck], y[:neck]


def _depth(descent: _Descent, depth: float) -> float:
    """Where the outline passes this height for the last time on its way down."""
    places, y = descent
    return float(places[y < depth].max(initial=places[0]))


def _vallecula(descent: _Descent, larynx_y: float) -> float:
    """The bottom of the fold before the epiglottis; its usual depth if none was drawn."""
    places, y = descent
    behind = (places > places[0] + 30) & (places < _depth(descent, larynx_y + ARYTENOID))
    places, y = places[behind], y[behind]
    rise = np.where(y > larynx_y - 12, np.maximum.accumulate(y) - y, 0)
    if rise.max(initial=0) > 0.7:
        return float(places[y[: rise.argmax()].argmax()])
    return _depth(descent, larynx_y + VALLECULA)


def _cut(curve: Array, anchors: Mapping[str, float], end: float) -> Contour:
    """The drawn vertices from the first anchor to `end`, with a vertex at every anchor."""
    arc, starts = arc_length(curve), list(anchors.values())
    places = np.unique([*starts, end, *arc[(arc > starts[0]) & (arc < end)]])
    names = np.array(list(anchors))[np.searchsorted(starts, places, side="right") - 1]
    return Contour(points_at(curve, places), tuple(names.tolist()))
