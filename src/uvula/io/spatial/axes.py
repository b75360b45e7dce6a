"""Which columns of a typed table hold coordinates, and in what unit."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from uvula.io.spatial.space import UNITS_MM

_UNIT = "|".join(UNITS_MM)


class Axes(NamedTuple):
    places: list[int]
    """In the order of the axes' letters."""
    unit: str | None
    letters: str = ""
    """Of those that were found."""


def axis_spellings(letters: str) -> dict[str, tuple[str, ...]]:
    """The usual headings, by which `read_table` finds the header."""
    return {axis + unit: () for axis in letters for unit in ("", *(f"_{k}" for k in UNITS_MM))}


def find_axes(headings: Iterable[object], letters: str) -> Axes:
    """Columns such as `x` or `X (cm)`, or else `PosX` or `palate_x`; none if two share a letter."""
    names = [str(name).casefold() for name in headings]
    for prefix in ("", r"(?:.*[\W_]|pos|coord)"):
        matches = [re.fullmatch(rf"{prefix}([{letters}])[\W_]*({_UNIT})?\W*", k) for k in names]
        found = sorted((letters.index(m[1]), place, m[2]) for place, m in enumerate(matches) if m)
        if len({axis for axis, _, _ in found}) == len(found) > 1:
            named = "".join(letters[axis] for axis, _, _ in found)
            return Axes([place for _, place, _ in found], found[0][2], named)
    return Axes([], None)
