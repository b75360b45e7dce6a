"""The tidy table of points that tracks and labels share, and labels in that form."""

from __future__ import annotations

import re
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.fingerprint import ANY
from uvula.data.labels import Contour, Labels
from uvula.data.names import letters_and_digits
from uvula.errors import UvulaError
from uvula.io.guard import check_version
from uvula.io.labels.curves import own_name
from uvula.io.tables.read import numbers, read_table, respelled
from uvula.io.tables.results import write_csv_parts

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
COLUMNS = {
    "frame": (),
    "time_s": ("time",),
    "contour": (),
    "articulator": (),
    "point": (),
    "x_px": ("x",),
    "y_px": ("y",),
}
"""The columns that tracks and labels start with, and the other names that people give them."""
_NUMBERS = ("time_s", "point", "x_px", "y_px", "sd_px", "point_quality", "quality", "pixel_mm")
"""Columns that may have gaps. One that is absent is all gaps."""
_TEXTS = ("contour", "articulator", "flag", "about", "fingerprint")
_FINGERPRINT = re.compile(r"\d+x\d+x\d+-([0-9a-f]{8})+")
"""As `fingerprint_of` writes it."""
_LAST_FRAME = 2**31
"""Far past any recording. It keeps a mistyped number from overflowing."""
_DECIMALS = 6
"""Of a stored position in pixels."""


def read_points(path: Path) -> pd.DataFrame:
    """The table with its numbers parsed, in order of frame, then contour, then point."""
    required = ("frame", "contour", "x_px", "y_px")
    columns = dict.fromkeys((*_NUMBERS, *_TEXTS, "format_version"), ()) | COLUMNS
    table = read_table(path, columns, required=required, text=_TEXTS)
    table = table.loc[:, ~table.columns.duplicated()]
    if "format_version" in table:
        versions = numbers(table.format_version, path, gaps=True)
        check_version(path, np.nanmax(versions, initial=0), FORMAT_VERSION)
    table["frame"] = numbers(table.frame, path)
    for name in _NUMBERS:
        table[name] = numbers(table[name], path, gaps=True) if name in table else np.nan
    wrong = (table.frame < 0) | (table.frame % 1 != 0) | (table.frame > _LAST_FRAME)
    _refuse(path, wrong, "the frame must be a whole number, counted from 0")
    _refuse(path, table.x_px.isna() != table.y_px.isna(), "a point needs both x_px and y_px")
    table["frame"] = table.frame.astype(int)
    table["contour"] = respelled(table.contour, own_name)
    _refuse(path, (table.contour == "") & table.x_px.notna(), "a point needs a contour name")
    parts = respelled(table.get("articulator", table.contour), own_name)
    if (unnamed := parts == "").any():
        parts = parts.astype(object).mask(unnamed, table.contour.astype(object))
    table["articulator"] = parts
    return _in_order(table, path)


def _in_order(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Sorted by frame, contour and point. Points with no number keep the order of the file."""
    contour = table.contour.cat.codes
    if (table.point.isna() & table.x_px.notna()).any():
        table["point"] = table.groupby([table.frame, contour]).cumcount()
    keys = [key.to_numpy() for key in (table.point, contour, table.frame)]
    order = np.lexsort(keys)
    if (np.diff(order) < 0).any():
        table, keys = table.iloc[order], [key[order] for key in keys]
    repeats = np.zeros(len(table), bool)
    repeats[1:] = np.all([key[1:] == key[:-1] for key in keys], axis=0)
    _refuse(path, repeats & table.x_px.notna(), "this frame, contour and point came before")
    return table


def read_tidy_labels(path: Path) -> Labels:
    table = read_points(path)
    unusable: frozenset[int] = frozenset()
    if "flag" in table:
        is_unusable = (
            respelled(table.flag, lambda flag: letters_and_digits(str(flag))) == "unusable"
        )
        unusable = frozenset(table.frame[is_unusable].tolist())
    fingerprint = _fingerprint(table, path)
    table = table[table.x_px.notna()]
    frame, contour = table.frame.to_numpy(), table.contour.to_numpy()
    points, parts = table[["x_px", "y_px"]].to_numpy(), table.articulator.tolist()
    # Each run of rows with the same frame and contour is one curve.
    starts = np.flatnonzero((frame[1:] != frame[:-1]) | (contour[1:] != contour[:-1])) + 1
    frames: dict[int, dict[str, Contour]] = {}
    for start, stop in pairwise([0, *starts, len(table)] if len(table) else []):
        curve = Contour(points[start:stop], tuple(parts[start:stop]))
        frames.setdefault(int(frame[start]), {})[contour[start]] = curve
    shelved = {frame: frames.pop(frame) for frame in sorted(unusable.intersection(frames))}
    return Labels(frames, unusable, fingerprint=fingerprint, shelved=shelved)


def _fingerprint(table: pd.DataFrame, path: Path) -> str | None:
    typed = {str(cell).lower() for cell in set(table.get("fingerprint", ()))} - {""}
    if ANY in typed:
        return ANY
    if len(typed) > 1 or not all(map(_FINGERPRINT.fullmatch, typed)):
        raise UvulaError(
            f"{path}: the column fingerprint is damaged, or names several recordings. If all its "
            "labels are of one recording, empty the column."
        )
    return next(iter(typed), None)


def write_tidy_labels(labels: Labels, path: Path) -> None:
    """An unusable frame is one row with a flag and no point, before any drawing that it keeps."""
    import pandas as pd

    rows: list[tuple[object, ...]] = []
    for frame in sorted({*labels.frames, *labels.unusable}):
        if frame in labels.unusable:
            rows.append((frame, None, None, None, None, None, None, "unusable"))
        for name, contour in labels.drawing(frame).items():
            points = zip(contour.articulators, contour.points.tolist(), strict=True)
            for point, (part, (x, y)) in enumerate(points):
                rows.append(
                    (frame, None, name, part, point, round(x, _DECIMALS), round(y, _DECIMALS), None)
                )
    table = pd.DataFrame(rows, columns=[*COLUMNS, "flag"]).astype({"point": "Int64"})
    # Each frame carries the fingerprint, so that it outlasts the deletion of other frames.
    fingerprint = np.where(table.frame.duplicated(), "", labels.fingerprint or "")
    write_csv_parts([table.assign(format_version=FORMAT_VERSION, fingerprint=fingerprint)], path)


def _refuse(path: Path, wrong: pd.Series, rule: str) -> None:
    """Name the first line that is `wrong`, and the rule that it breaks."""
    if wrong.any():
        raise UvulaError(f"{path}, line {wrong.idxmax()}: {rule}.")
