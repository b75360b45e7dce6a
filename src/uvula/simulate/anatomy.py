"""Made-up heads in the midsagittal plane, drawn from statistics of real ones.

A head is a set of named curves in millimetres. It faces left, y points down, and the tip of the
upper incisor is the origin. `models/anatomy.md` credits the data behind the statistics.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from uvula.shape.arrays import Array

type Head = dict[str, Array]

CURVES = {
    "upper_incisor": 12,  # Down its front, and up its back to the gum.
    "palate": 25,  # From the gum to the end of the bone.
    "velum": 43,  # Along its underside, round the uvula, and forwards on the floor of the nose.
    "wall": 34,  # From the roof of the nasopharynx down.
    "arytenoid": 12,  # From the wall to the back of the glottis.
    "epiglottis": 23,  # Up its front, then down to the front of the glottis.
    "hyoid": 8,
    "mandible": 36,  # From the incisor's tip down its front, and up its back.
    "lower_lip": 28,  # From the chin, over the top, and down to the gum.
    "chin": 18,  # From the neck forwards.
    "upper_lip": 33,  # From the nose, under the lip, and up to the gum.
    "tongue": 65,  # From under the tip to the vallecula.
}
"""The number of points on each curve."""

# Landmarks, as indices into their curves.
INCISOR_TIP = 7
VELUM_BEND = 13
UVULA_TIP = 20
VELUM_OVER_BEND = 30
VELUM_TOP = 34
WALL_TOP = 5
EPIGLOTTIS_TIP = 6
EPIGLOTTIS_BASE = 16
GENIAL_TUBERCLE = 23
FLOOR_OF_MOUTH = 30
LOWER_LIP_FRONT = 4
LOWER_LIP_EDGE = 14
LOWER_LIP_BACK = 21
UPPER_LIP_FRONT = 11
UPPER_LIP_EDGE = 20
UPPER_LIP_BACK = 27
TONGUE_TIP = 6

CENTRE_MM = np.array([40.0, 12.0])
"""Roughly the middle of an adult's tract."""


def split_curves(points: Array) -> Head:
    """A head from all its points (points, 2), in the order of `CURVES`."""
    ends = np.cumsum(list(CURVES.values()))
    return dict(zip(CURVES, np.split(points, ends[:-1]), strict=True))


def random_head(rng: np.random.Generator, *, variety: float = 1.0) -> Head:
    """An adult. At a `variety` of 1, heads differ about as much as real people do."""
    mean, modes = _statistics()
    points = mean + np.tensordot(variety * rng.normal(size=len(modes)).clip(-2.5, 2.5), modes, 1)
    # A few dozen people do not show every shape that there is, so bend the result a little:
    # by six long waves and six short ones, and then at each thin part. The sizes are chosen by eye.
    waves = rng.normal(size=(2, 12)) * np.repeat([0.03, 0.12], 6)
    heights_mm = rng.normal(size=(12, 2)) * np.repeat([0.8, 0.25], 6)[:, None]
    points = points + variety * np.sin(points @ waves + rng.uniform(0, 2 * np.pi, 12)) @ heights_mm
    head = split_curves(points)
    _thin(head["velum"], UVULA_TIP, VELUM_TOP, rng.uniform(-0.03, 0.27) * variety)
    _thin(head["epiglottis"], EPIGLOTTIS_TIP, 13, rng.uniform(-0.15, 0.15) * variety)
    for name, edge in (("lower_lip", LOWER_LIP_EDGE), ("upper_lip", UPPER_LIP_EDGE)):
        _reshape(head[name], head[name][edge], 9, 0.13 * variety, rng)
    _reshape(head["velum"], head["velum"][UVULA_TIP], 9, 0.18 * variety, rng)
    _reshape(head["epiglottis"], head["epiglottis"][EPIGLOTTIS_TIP], 8, 0.18 * variety, rng)
    _reshape(head["tongue"], head["tongue"][TONGUE_TIP], 9, 0.18 * variety, rng)
    return split_curves(points - head["upper_incisor"][INCISOR_TIP])


def with_short_pharynx(head: Head, share: float) -> Head:
    """The head with all below the mouth shrunk in height to this share, as in a child."""
    shrunk = {}
    for name, curve in head.items():
        below_mouth_mm = 6 * np.logaddexp(0, curve[:, 1] / 6)
        behind_jaw = 0.5 + 0.5 * (curve[:, 0] / 70).clip(0, 1)
        shrunk[name] = curve - np.outer((1 - share) * below_mouth_mm * behind_jaw, [0, 1])
    return shrunk


def _reshape(
    curve: Array, centre: Array, reach_mm: float, sd: float, rng: np.random.Generator
) -> None:
    """Shifts, stretches and turns the part of a curve around a point, in place."""
    offsets = curve - centre
    change = rng.normal(0, sd, (3, 2)).clip(-2 * sd, 2 * sd)
    share = np.exp(-0.5 * (offsets**2).sum(1, keepdims=True) / reach_mm**2)
    curve += share * (offsets @ change[:2] + reach_mm * change[2])


def _thin(leaf: Array, tip: int, root: int, share: float) -> None:
    """Moves each side of a leaf towards the other by this share of its thickness, in place."""
    points = np.arange(root + 1)
    across = np.linalg.norm(leaf[: root + 1, None] - leaf[None, : root + 1], axis=2)
    across[(points[:, None] - tip) * (points - tip) > 0] = np.inf
    opposite = across.argmin(1)
    fading = np.minimum(np.minimum(points, root - points) / 5, 1)[:, None]
    leaf[: root + 1] += share * fading * (leaf[opposite] - leaf[: root + 1])


@cache
def _statistics() -> tuple[Array, Array]:
    with (files("uvula") / "models" / "anatomy.npz").open("rb") as file:
        stored = np.load(file)
        return stored["mean"].astype(float), stored["modes"].astype(float)
