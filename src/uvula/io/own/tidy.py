"""The tidy table of points that tracks and labels share, and labels in that form."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from uvula.data.labels import Contour, Labels
from uvula.errors import UvulaError
from uvula.io.guard import check_version
from uvula.io.labels.curves import own_name
from uvula.io.tables.cells import csv_rows, csv_text, number_cells, text_cells
from uvula.io.tables.dialect import plain
from uvula.io.text import numbers, read_table
from uvula.shape.arrays import Array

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
_FURTHER = ("sd_px", "quality", "flag", "pixel_mm", "about", "format_version")


def read_points(path: Path) -> pd.DataFrame:
    """The table with its numbers parsed, in order of frame, then contour, then point."""
    required = ("frame", "contour", "x_px", "y_px")
    columns, text = (
        COLUMNS | dict.fromkeys(_FURTHER, ()),
        ("contour", "articulator", "flag", "about"),
    )
    table = read_table(path, columns, required=required, text=text)
    table = table.loc[:, ~table.columns.duplicated()]
    if "format_version" in table:
        versions = numbers(table.format_version, path, gaps=True)
        check_version(path, np.nanmax(versions, initial=0), FORMAT_VERSION)
    for name in ("frame", "time_s", "point", "x_px", "y_px", "sd_px", "quality", "pixel_mm"):
        given = name in table
        table[name] = numbers(table[name], path, gaps=name != "frame") if given else np.nan
    wrong = (table.frame < 0) | (table.frame % 1 != 0) | (table.frame > 2**31)
    _refuse(path, wrong, "the frame must be a whole number, counted from 0")
    _refuse(path, table.x_px.isna() != table.y_px.isna(), "a point needs both x_px and y_px")
    table["frame"] = table.frame.astype(int)
    contour, contours = _own_spelling(table.contour)
    _refuse(path, (contours == "")[contour] & table.x_px.notna(), "a point needs a contour name")
    part, parts = _own_spelling(table.get("articulator", table.contour))
    names = {
        "contour": contours[contour],
        "articulator": np.where((parts == "")[part], contours[contour], parts[part]),
    }
    table = table.assign(**{k: pd.Series(v, table.index, object) for k, v in names.items()})
    if table.point[table.x_px.notna()].isna().any():
        table["point"] = table.groupby([table.frame, contour]).cumcount()
    keys = np.stack([table.point, contour, table.frame])
    order = np.lexsort(keys)
    if (np.diff(order) < 0).any():
        table, keys = table.iloc[order], keys[:, order]
    repeats = np.r_[False, (np.diff(keys) == 0).all(axis=0)][: len(table)]
    _refuse(path, repeats & table.x_px.notna(), "this frame, contour and point came before")
    return table


def read_tidy_labels(path: Path) -> Labels:
    table = read_points(path)
    rejected = table.frame[table.flag.map(str).map(plain) == "unusable"] if "flag" in table else []
    table = table[table.x_px.notna() & ~table.frame.isin(rejected)]
    frame, contour = table.frame.to_numpy(), table.contour.to_numpy()
    points, parts = table[["x_px", "y_px"]].to_numpy(), table.articulator.tolist()
    starts = np.flatnonzero((frame[1:] != frame[:-1]) | (contour[1:] != contour[:-1])) + 1
    frames: dict[int, dict[str, Contour]] = {}
    for start, stop in pairwise([0, *starts, len(table)] if len(table) else []):
        curve = Contour(points[start:stop], tuple(parts[start:stop]))
        frames.setdefault(int(frame[start]), {})[contour[start]] = curve
    return Labels(frames, frozenset(rejected))


def tidy_labels(labels: Labels) -> bytes:
    """An unusable frame is one row with a flag and no point."""
    chunks = [",".join([*COLUMNS, "flag", "format_version\n"]).encode()]
    version = str(FORMAT_VERSION).encode()
    for frame in sorted({*labels.frames, *labels.unusable}):
        if frame in labels.unusable:
            chunks.append(b"%d,,,,,,,unusable,%b\n" % (frame, version))
        for name, contour in labels.frames.get(frame, {}).items():
            x, y = number_cells(contour.points.T.astype(float), 6)
            parts = text_cells(map(csv_text, contour.articulators))
            point = number_cells(np.arange(len(x)))
            start = b"%d,,%b" % (frame, csv_text(name).encode())
            chunks.append(csv_rows([start, parts, point, x, y, b"", version]))
    return b"".join(chunks)


def _own_spelling(names: pd.Series) -> tuple[Array, Array]:
    """Each row's place among the different names, and those names."""
    codes, typed = pd.factorize(names)
    merged, spelled = pd.factorize(np.array([own_name(name) for name in typed], object))
    return merged[codes], spelled


def _refuse(path: Path, wrong: pd.Series, rule: str) -> None:
    if wrong.any():
        raise UvulaError(f"{path}, line {wrong.idxmax()}: {rule}.")
