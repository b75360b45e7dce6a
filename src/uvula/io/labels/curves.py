"""Other programs label one curve per articulator. These join them into our contours, and back."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from operator import getitem

import numpy as np

from uvula.data.labels import Contour
from uvula.data.layout import VOCAL_TRACT, runs
from uvula.data.names import letters_and_digits, tidied
from uvula.shape.arrays import Array

CONTOUR_OF = dict(zip(VOCAL_TRACT.articulators, VOCAL_TRACT.contours, strict=True))
"""The contour that each of our articulators belongs to."""
_OWN_CONTOURS = frozenset(VOCAL_TRACT.contours)
_SYNONYMS = {
    "softpalate": "velum",
    "palate": "hard_palate",
    "pharyngealwall": "pharynx",
    "pharynxwall": "pharynx",
    "arytenoidcartilage": "arytenoid",
}
_OWN_NAMES = {name.replace("_", ""): name for name in (*CONTOUR_OF, *_OWN_CONTOURS)}
_SEPARATOR = "~"
"""As in `nose~tip`: a contour that is not ours, then one of its articulators."""


@dataclass(frozen=True)
class Curve:
    """One articulator, as another program holds it."""

    name: str
    points: Array


def own_name(name: str, synonyms: Mapping[str, str] | None = None) -> str:
    """`Lower Lip` is our `lower_lip`; any other name stays as typed, in one normal form."""
    key = letters_and_digits(name)
    return _OWN_NAMES.get(key) or (synonyms or {}).get(key) or tidied(name)


def is_own_name(name: str) -> bool:
    return own_name(name, _SYNONYMS) in _OWN_NAMES.values()


def join_curves(curves: list[Curve]) -> dict[str, Contour]:
    """Articulators that we know are chained from the front backwards; others stand alone."""
    named: dict[str, Array] = {}
    for curve in curves:
        name = own_name(curve.name, _SYNONYMS)
        copies = 1
        while name in named:  # A second tongue becomes tongue_2.
            copies += 1
            name = f"{curve.name}_{copies}"
        named[name] = curve.points
    groups: dict[str, dict[str, Array]] = {}
    for name, contour in CONTOUR_OF.items():
        if name in named and contour not in named:
            groups.setdefault(contour, {})[name] = named.pop(name)
    for name, points in named.items():
        contour, _, part = name.partition(_SEPARATOR)
        groups.setdefault(contour, {})[part or contour] = points
    return {contour: _chain(contour, parts) for contour, parts in groups.items()}


def split_contours(contours: Mapping[str, Contour]) -> Iterator[Curve]:
    """One curve for each articulator, named so that `join_curves` joins them again."""
    for contour, whole in contours.items():
        for part, points in runs(whole.articulators):
            needs_no_contour = contour in (part, CONTOUR_OF.get(part))
            yield Curve(
                part if needs_no_contour else f"{contour}{_SEPARATOR}{part}", whole.points[points]
            )


def _chain(contour: str, parts: Mapping[str, Array]) -> Contour:
    """Curves are drawn in either direction; turn ours so that the jumps between them are least."""
    pieces = list(parts.values())
    if contour == "wall" and len(pieces) == 1 and pieces[0][0, 1] > pieces[0][-1, 1]:
        pieces = [pieces[0][::-1]]  # The wall runs downwards.
    elif contour in _OWN_CONTOURS and len(pieces) > 1:
        steps = _directions([piece[[0, -1]].tolist() for piece in pieces])
        pieces = [piece[::step] for piece, step in zip(pieces, steps, strict=True)]
    names: list[str] = []
    for name, piece in parts.items():
        names += [name] * len(piece)
    return Contour(np.concatenate(pieces), tuple(names))


def _directions(ends: list[list[list[float]]]) -> tuple[int, ...]:
    """1 for each curve that stays and -1 for each that turns, given its first and last point."""
    # From each curve to the next, for each pair of their directions.
    jumps = [
        {(a, b): math.dist(one[::a][-1], other[::b][0]) for a in (1, -1) for b in (1, -1)}
        for one, other in pairwise(ends)
    ]

    def total(steps: tuple[int, ...]) -> float:
        return sum(map(getitem, jumps, pairwise(steps), strict=True))

    return min(product((1, -1), repeat=len(ends)), key=total)
