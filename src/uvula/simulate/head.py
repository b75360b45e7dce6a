"""A made-up head in the midsagittal plane, and how gestures move it.

It faces left, in a field of 68 units of 2.94 mm. Curves are splines through control points.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from uvula.data.layout import VOCAL_TRACT, runs
from uvula.shape.arrays import Array
from uvula.shape.curves import resample
from uvula.simulate.contact import press

UNIT_MM = 2.94
CENTRE = 33.5

# fmt: off
CONTROLS: dict[str, list[tuple[float, float]]] = {
    "lower_lip": [(16.2, 35), (15.7, 32.3), (17.6, 30.2), (19.8, 31), (21, 32.8)],
    "jaw": [(22.1, 35.5), (23.6, 38)],
    "tongue": [(24.3, 35.5), (23.6, 32.2), (23.3, 29.2), (25.6, 27.2), (30, 25.5), (35, 25.5),
               (39.5, 28), (42.3, 32), (43.5, 37), (43.3, 41), (43, 43.3)],
    "epiglottis": [(44.6, 41.3), (45.8, 39.3), (46.6, 41), (46.1, 44), (45.4, 46.5)],
    "larynx": [(45.2, 49.5), (45.8, 52.3)],
    "upper_lip": [(15.3, 22.4), (15.4, 24.9), (17.6, 26.4), (20, 25.9), (21.9, 25.1)],
    "hard_palate": [(24.5, 24), (27.5, 22.1), (31, 21.1), (35, 21), (38, 21.6)],
    "velum": [(41.5, 22.4), (44.6, 23.8), (46.6, 26.3), (48.2, 28.3), (49.6, 26.6), (50, 23.6)],
    "pharynx": [(48.9, 18.6), (49.3, 23), (49.5, 28), (49.7, 35), (49.9, 42), (49.8, 46)],
    "arytenoid": [(48.5, 47.6), (48.2, 49.5), (48.9, 51.3)],
    # The rest only shapes the image.
    "neck": [(47.5, 58), (51, 66), (56, 80), (52, 80), (46.5, 65), (42, 55), (38, 50.8),
             (30, 48), (22, 46.3), (17.6, 44.2), (16.4, 40.6), (17.2, 37.3)],
    "nose": [(48.3, 20.8), (44, 19.3), (43, 15), (39, 10.5), (31, 7.5), (23, 7), (16, 10.8),
             (11, 14.6), (10.6, 17.2), (13.5, 18.6), (15.8, 19.8)],
    "spine": [(51.5, 57), (55, 66), (60, 80), (80, 80), (80, -12), (30, -12), (33, 2), (39, 6),
              (45, 9), (47.6, 13.5)],
    "mandible": [(22.2, 36), (22, 39.5), (22.6, 43), (25, 43.3), (25.4, 40.3), (24, 37.5)],
    "marrow": [(23.4, 39.6), (23.7, 42)],
    "mylohyoid": [(26, 43.8), (32, 44.6), (38.5, 46.6)],
    "hyoid": [(40, 46), (41, 47.6)],
    "fat": [(19, 41.5), (22, 45), (30, 46.7), (37, 49.3)],
    "maxilla": [(22.3, 24.2), (24, 21.6), (28, 19.8), (33, 19.3), (38, 19.8)],
    "nostril": [(14.6, 16.4), (18, 16), (21, 17.2)],
    "meatus": [(23, 13.4), (30, 13), (39, 15.6)],
    "vertebrae": [(53, 20), (53.4, 34), (54, 46), (58, 62)],
    "centres": [(19, 37), (34, 36), (42, 22)],
}
# fmt: on
"""A name's first control point follows on from the previous name's last, within one contour."""

_NAMES = tuple(name for name, points in CONTROLS.items() for _ in points)
PLACES = dict(runs(_NAMES))
_REST = np.concatenate([np.array(points, float) for points in CONTROLS.values()])
_LOWER_FACE = ("lower_lip", "jaw", "tongue", "neck", "mandible", "marrow", "mylohyoid", "fat")


def _moves(**by_name: list[tuple[float, float]]) -> Array:
    """A displacement of all control points, from those of each part's first few."""
    moves = np.zeros_like(_REST)
    for name, part in by_name.items():
        moves[PLACES[name]][: len(part)] = part
    return moves


def _jaw_opening() -> Array:
    """A swing about the condyle, which fades towards the tongue's root."""
    share = np.isin(_NAMES, _LOWER_FACE) * ((44 - _REST[:, 0]) / 22).clip(0, 1)
    from_condyle = _REST - (48, 18)
    swing: Array = 0.075 * share[:, None] * from_condyle[:, ::-1] * (1, -1)
    return swing


# fmt: off
_GESTURES = np.array([
    _jaw_opening(),
    _moves(lower_lip=[(0, -1.8), (-0.2, -3), (0, -3.6), (0, -3.2), (0, -2.2)], jaw=[(0, -0.8)],
           upper_lip=[(0, 0.4), (0, 0.7), (0, 1), (0, 0.6)]),
    _moves(lower_lip=[(-0.9, -0.3), (-1.4, -0.3), (-1.3, 0), (-0.8, 0), (-0.3, 0)],
           upper_lip=[(-0.6, 0.2), (-1.3, 0.2), (-1.1, 0), (-0.5, 0)], larynx=[(0, 0.6), (0, 0.8)]),
    _moves(tongue=[(0.3, -1), (0.3, -2.6), (0, -4), (0, -4.2), (0, -1), (0, 0.8), (-0.3, 0.5)]),
    _moves(tongue=[(0.3, 0), (1.3, 0), (2, 0), (1.9, -0.6), (1.3, -2.6), (1, -4.9), (1.6, -5),
                   (1.2, -2.6), (-0.2, -1), (-0.6, -0.5), (-0.5, -0.4)],
           epiglottis=[(-0.5, -0.4)] * 4),
    _moves(tongue=[(0, 0), (-0.2, 0), (-0.3, -0.2), (-0.5, -1.3), (-0.8, -2.4), (-1, -2.3),
                   (-1.6, -1), (-2.3, 0), (-2.8, 0), (-2.2, 0), (-1.3, 0)],
           epiglottis=[(-1.3, 0), (-1.4, 0), (-1.3, 0), (-0.9, 0)]),
    _moves(velum=[(-0.4, 0.8), (-1.2, 1.7), (-1.9, 2.2), (-2.3, 2.7), (-2.4, 2.7), (-3.1, 2.7)],
           nose=[(-3.4, 2), (-2, 0.8)]),
])
# fmt: on
"""(gestures, controls, 2), in the order of `utterance.Gestures`."""


@dataclass(frozen=True)
class Head:
    """One speaker: the controls at rest, and their movement with each gesture."""

    rest: Array
    gestures: Array

    def pose(self, gestures: Array) -> Array:
        """The controls (controls, 2) for these gestures."""
        controls: Array = self.rest + np.tensordot(gestures, self.gestures, 1)
        return controls


def random_head(rng: np.random.Generator) -> Head:
    """The drawn head under a smooth random warp, turned, scaled and shifted a little."""
    waves, phases = rng.normal(0, 0.07, (2, 6)), rng.uniform(0, 2 * np.pi, 6)
    amplitudes = rng.normal(0, 0.5, (6, 2))
    angle, shift = rng.normal(0, 0.05), rng.normal(0, 1, 2)
    cos, sin = rng.uniform(0.94, 1.05) * np.array([np.cos(angle), np.sin(angle)])

    def warp(points: Array) -> Array:
        bent = points - CENTRE + np.sin(points @ waves + phases) @ amplitudes
        placed: Array = bent @ np.array([[cos, sin], [-sin, cos]]) + CENTRE + shift
        return placed

    return Head(warp(_REST), warp(_REST + _GESTURES) - warp(_REST))


def tract_shape(controls: Array) -> Array:
    """The points of `VOCAL_TRACT`, with soft tissue flattened where it meets other tissue."""
    shape = np.concatenate([_contour(controls, points) for points in VOCAL_TRACT.slices.values()])
    contours = VOCAL_TRACT.slices
    chin, tongue_body, velum_root = controls[PLACES["centres"]]
    upper, wall = shape[contours["upper"]], shape[contours["wall"]]
    press(shape[_POINTS["velum"]], [wall], velum_root)
    press(shape[: _POINTS["jaw"].stop], [upper], chin)
    press(shape[_POINTS["tongue"].start : contours["lower"].stop], [upper, wall], tongue_body)
    return shape


_POINTS = dict(runs(VOCAL_TRACT.articulators))
_DENSITY = 6


@cache
def _spline(count: int) -> Array:
    """The matrix that turns `count` controls into a dense curve through them."""
    dense = np.arange((count - 1) * _DENSITY + 1) / _DENSITY
    weights: Array = CubicSpline(np.arange(count), np.eye(count), bc_type="natural")(dense)
    return weights


def _contour(controls: Array, points: slice) -> Array:
    """One contour's points, evenly spaced within each articulator."""
    parts = runs(VOCAL_TRACT.articulators[points])
    first, stop = PLACES[parts[0][0]].start, PLACES[parts[-1][0]].stop
    dense = _spline(stop - first) @ controls[first:stop]
    pieces, start = [], 0
    for name, own in parts:
        end = (PLACES[name].stop - 1 - first) * _DENSITY
        count, is_last = own.stop - own.start, PLACES[name].stop == stop
        pieces.append(resample(dense[start : end + 1], count + (not is_last))[:count])
        start = end
    return np.concatenate(pieces)
