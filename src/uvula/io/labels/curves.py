"""Other programs label one curve per articulator. These join them into our contours, and back."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

import numpy as np

from uvula.data.labels import Contour
from uvula.data.layout import VOCAL_TRACT, runs
from uvula.data.names import letters_and_digits, tidied
from uvula.shape.arrays import Array

CONTOUR_OF = dict(zip(VOCAL_TRACT.articulators, VOCAL_TRACT.contours, strict=True))
_SYNONYMS = {
    "softpalate": "velum",
    "palate": "hard_palate",
    "pharyngealwall": "pharynx",
    "pharynxwall": "pharynx",
    "arytenoidcartilage": "arytenoid",
}
_OWN_NAMES = {name.replace("_", ""): name for name in (*CONTOUR_OF, *VOCAL_TRACT.slices)}
_WITHIN = "~"
"""Between the names of a contour that is not ours and of one of its articulators."""


@dataclass(frozen=True)
class Curve:
    name: str
    points: Array


def own_name(name: str, synonyms: Mapping[str, str] | None = None) -> str:
    """`Lower Lip` is our `lower_lip`; any other name stays as typed, in one normal form."""
    bare = letters_and_digits(name)
    return _OWN_NAMES.get(bare) or (synonyms or {}).get(bare, tidied(name))


def is_own_name(name: str) -> bool:
    return own_name(name, _SYNONYMS) in _OWN_NAMES.values()


def join_curves(curves: list[Curve]) -> dict[str, Contour]:
    """Articulators that we know are chained from the front backwards; others stand alone."""
    named: dict[str, Array] = {}
    for curve in curves:
        name, copy = own_name(curve.name, _SYNONYMS), 1
        while name in named:
            name, copy = f"{curve.name}_{copy + 1}", copy + 1
        named[name] = curve.points
    groups: dict[str, dict[str, Array]] = {}
    for name, contour in CONTOUR_OF.items():
        if name in named and contour not in named:
            groups.setdefault(contour, {})[name] = named.pop(name)
    for name, points in named.items():
        contour, _, part = name.partition(_WITHIN)
        groups.setdefault(contour, {})[part or contour] = points
    return {contour: _chain(contour, parts) for contour, parts in groups.items()}


def split_contours(contours: Mapping[str, Contour]) -> Iterator[Curve]:
    for contour, whole in contours.items():
        for part, points in runs(whole.articulators):
            is_plain = contour in (part, CONTOUR_OF.get(part))
            yield Curve(part if is_plain else f"{contour}{_WITHIN}{part}", whole.points[points])


def _chain(contour: str, parts: Mapping[str, Array]) -> Contour:
    """Curves are drawn in either direction; turn ours so that the jumps between them are least."""
    pieces = list(parts.values())
    if contour == "wall" and len(pieces) == 1 and pieces[0][0, 1] > pieces[0][-1, 1]:
        pieces = [pieces[0][::-1]]
    elif contour in VOCAL_TRACT.slices:
        ends = [piece[[0, -1]].tolist() for piece in pieces]
        steps = min(product((1, -1), repeat=len(pieces)), key=partial(_jumps, ends))
        pieces = [piece[::step] for piece, step in zip(pieces, steps, strict=True)]
    names = sum(((name,) * len(piece) for name, piece in parts.items()), ())
    return Contour(np.concatenate(pieces), names)


def _jumps(ends: list[list[list[float]]], steps: tuple[int, ...]) -> float:
    turned = [pair[::step] for pair, step in zip(ends, steps, strict=True)]
    return sum([math.dist(first[1], second[0]) for first, second in pairwise(turned)])
