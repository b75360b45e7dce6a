"""Labels from general-purpose tools: VIA, DeepLabCut, and `.pts` files."""

import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from uvula.data.labels import Labels
from uvula.errors import UvulaError
from uvula.io.guard import MissingOptionError
from uvula.io.labels.curves import Curve, join_curves
from uvula.io.tables.read import numbers, read_table
from uvula.io.text import read_text
from uvula.shape.arrays import Array

VIA_COLUMNS = dict.fromkeys(("filename", "region_shape_attributes", "region_attributes"), ())
DEEPLABCUT_COLUMNS = {"bodyparts": ()}


def read_via(path: Path) -> Labels:
    """Polylines and polygons, named by their first attribute. VIA counts from a pixel's corner."""
    table = read_table(path, VIA_COLUMNS, required=VIA_COLUMNS)
    frames = defaultdict(list)
    for line, picture, *texts in table[list(VIA_COLUMNS)].itertuples():
        try:
            shape, attributes = (json.loads(text or "{}") for text in texts)
        except json.JSONDecodeError as error:
            raise UvulaError(f"{path}, line {line}: a region is not JSON: {error.msg}.") from error
        if "all_points_x" in shape:
            names = [name for name in attributes.values() if name and isinstance(name, str)]
            points = np.column_stack([shape["all_points_x"], shape["all_points_y"]]) - 0.5
            frames[_frame(path, picture)].append(Curve([*names, "outline"][0], points))
    return Labels({frame: join_curves(curves) for frame, curves in frames.items()})


def read_deeplabcut(path: Path) -> Labels:
    """Body parts such as `tongue1`, `tongue2` make one curve, in the order of their columns."""
    table = read_table(path, DEEPLABCUT_COLUMNS)
    kinds, table = [kind.lower() for kind in table.iloc[0]], table.iloc[1:]
    places = [place for place, kind in enumerate(kinds) if kind == "x"]
    if table.columns[places].has_duplicates:
        raise UvulaError(f"{path} labels several individuals. Keep the columns of one.")
    parts = defaultdict(list)
    for place in places:
        name = re.sub(r"[\W_]*\d+$", "", table.columns[place]) or "points"
        parts[name].append([numbers(table.iloc[:, k], path, gaps=True) for k in (place, place + 1)])
    by_row: dict[str, Array] = {name: np.transpose(xy, (2, 0, 1)) for name, xy in parts.items()}
    frames = {}
    for row, picture in enumerate(table.iloc[:, places[0] - 1]):
        if _frame(path, picture) in frames:
            raise UvulaError(
                f"{path} labels frame {_frame(path, picture)} twice. Split it by video."
            )
        placed = {k: points[row][np.isfinite(points[row]).all(1)] for k, points in by_row.items()}
        frames[_frame(path, picture)] = join_curves(
            [Curve(k, p) for k, p in placed.items() if len(p)]
        )
    return Labels({frame: contours for frame, contours in frames.items() if contours})


def read_pts(path: Path, order: str | None) -> Labels:
    """One file, or a folder of them, each named for its frame."""
    files = sorted(path.glob("[!.]*.[pP][tT][sS]")) if path.is_dir() else [path]
    drawn = {}
    for file in files:
        frame = _frame(file, file.name)
        if frame in drawn:
            raise UvulaError(f"{path} has two files for frame {frame}. Split it by video.")
        found = re.findall(r"(?is)n_points\W*(\d+)[^{]*\{(.*)\}", read_text(file))
        count, body = found[0]
        # A comma parts two numbers, unless they are already parted otherwise.
        values = re.findall(r"[^\s;,]+", body)
        if len(values) != 2 * int(count):
            values = [value.replace(",", ".") for value in re.findall(r"[^\s;]+", body)]
        drawn[frame] = np.array(values, float).reshape(int(count), 2)
    if drawn and order not in ("xy", "rc"):
        raise MissingOptionError(
            f"{path} does not say which number comes first. Give --pts-order xy (x and y, from 1, "
            "as Menpo writes) or --pts-order rc (row and column, from 0).",
            {"pts_order": "xy"},
        )
    turned = {k: points - 1 if order == "xy" else points[:, ::-1] for k, points in drawn.items()}
    return Labels({k: join_curves([Curve("points", points)]) for k, points in turned.items()})


def _frame(path: Path, picture: str) -> int:
    found = re.findall(r"\d+", re.sub(r"\.[A-Za-z]\w*$", "", picture))
    if not found:
        raise UvulaError(f"{path}: the name {picture[:40]!r} must end in its frame's number.")
    return int(found[-1])
