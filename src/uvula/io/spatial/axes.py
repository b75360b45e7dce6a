"""Which columns of a typed table hold coordinates, and in what unit."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from uvula.data.names import folded
from uvula.io.tables.read import number_columns
from uvula.io.units import length_mm, required_mm
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

_USUAL_UNITS = ("", "m", "cm", "mm", "um", "μm")


class Axes(NamedTuple):
    """The columns that hold coordinates."""

    places: list[int]
    """In the order of the axes' letters."""
    letters: str = ""
    """Of the axes that were found, such as "xz"."""


def axis_spellings(letters: str) -> dict[str, tuple[str, ...]]:
    """The usual headings, by which `read_table` finds the header."""
    return {f"{axis}_{unit}".strip("_"): () for axis in letters for unit in _USUAL_UNITS}


def find_axes(headings: Iterable[object], letters: str) -> Axes:
    """Columns such as `x` or `X (cm)`, or else `PosX` or `palate_x`; none if two share a letter."""
    names = [folded(split_unit(heading)[0]) for heading in headings]
    for prefix in ("", r"(?:.*[\W_]|pos|coord)"):
        matches = [re.fullmatch(rf"{prefix}([{letters}])", name) for name in names]
        found = sorted((letters.index(m[1]), place) for place, m in enumerate(matches) if m)
        is_each_once = len({axis for axis, _ in found}) == len(found)
        if is_each_once and len(found) > 1:
            return Axes([place for _, place in found], "".join(letters[k] for k, _ in found))
    return Axes([])


def split_unit(heading: object) -> tuple[str, str]:
    """`X (cm)`, `X [px]` and `X_cm` are X with a unit. Other headings have none."""
    name = re.sub(r"(?<=[)\].])\.\d+$", "", str(heading).strip())  # pandas adds .1 to a repeat.
    if found := re.fullmatch(r"(.*?)\s*[(\[]\s*(?:in )?(.+?)\s*[)\]]", name):
        return found[1], found[2]
    found = re.fullmatch(r"(.+?)[\W_]+(?:in )?([^\W_]+)\.?", name)
    if found and (length_mm(found[2]) or folded(found[2]) in ("px", "pixels")):
        return found[1], found[2]
    return name, ""


def coordinates(path: Path, table: pd.DataFrame, places: Sequence[int]) -> tuple[Array, str | None]:
    """These columns (rows, places), with NaN in gaps, and the unit that their headings declare.

    Columns that declare different units come in the first of them.
    """
    points = number_columns(table, places, path)
    units = [split_unit(table.columns[place])[1] for place in places]
    first = next(filter(None, units), None)
    if first is None:
        return points, None
    sizes_mm = np.array([required_mm(unit or first, path) for unit in units])
    return points * (sizes_mm / required_mm(first, path)), first
