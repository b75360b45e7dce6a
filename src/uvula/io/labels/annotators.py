"""Labels from general-purpose tools: VIA, DeepLabCut, and `.pts` files."""

import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from uvula.data.labels import Labels
from uvula.errors import UvulaError
from uvula.io.files import PICTURE_SUFFIXES
from uvula.io.guard import MissingOptionError
from uvula.io.labels.curves import Curve, join_curves
from uvula.io.tables.read import header_of, numbers, read_table
from uvula.io.text import read_text
from uvula.shape.arrays import Array

VIA_COLUMNS = dict.fromkeys(("filename", "region_shape_attributes", "region_attributes"), ())
DEEPLABCUT_COLUMNS = {"bodyparts": ()}


def holds_via(path: Path) -> bool:
    return "region_shape_attributes" in header_of(path, VIA_COLUMNS)


def holds_deeplabcut(path: Path) -> bool:
    return bool(header_of(path, DEEPLABCUT_COLUMNS))


def holds_pts(path: Path) -> bool:
    return path.is_file() or any(path.glob("*.[pP][tT][sS]"))


def read_via(path: Path, label_scale: float | None = None) -> Labels:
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
    _check_scale(path, label_scale)
    return Labels({frame: join_curves(curves) for frame, curves in frames.items()})


def read_deeplabcut(path: Path) -> Labels:
    """Body parts such as `tongue1`, `tongue2` make one curve, in the order of their numbers."""
    table = read_table(path, DEEPLABCUT_COLUMNS)
    kinds, table = [kind.lower() for kind in table.iloc[0]], table.iloc[1:]
    places = {key: k for k, key in enumerate(zip(table.columns, kinds, strict=True))}
    bodyparts = [name for name, kind in zip(table.columns, kinds, strict=True) if kind == "x"]
    if len(set(bodyparts)) < len(bodyparts):
        raise UvulaError(f"{path} labels several individuals. Keep the columns of one.")
    parts = defaultdict(list)
    for bodypart in sorted(bodyparts, key=lambda name: int(re.findall(r"\d*$", name)[0] or 0)):
        columns = (table.iloc[:, places[bodypart, axis]] for axis in "xy")
        name = re.sub(r"[\W_]*\d+$", "", bodypart) or "points"
        parts[name].append([numbers(column, path, gaps=True) for column in columns])
    by_row: dict[str, Array] = {name: np.transpose(xy, (2, 0, 1)) for name, xy in parts.items()}
    # A picture's path fills one column or three. Predictions have only the frame's number.
    others = (table.iloc[:, k] for k, kind in enumerate(kinds) if kind in ("", "coords"))
    named = (k for k in others if all(cell.lower().endswith(PICTURE_SUFFIXES) for cell in k))
    frames = {}
    for row, picture in enumerate(next(named, table["bodyparts"])):
        if _frame(path, picture) in frames:
            raise UvulaError(
                f"{path} labels frame {_frame(path, picture)} twice. Split it by video."
            )
        placed = {k: points[row][np.isfinite(points[row]).all(1)] for k, points in by_row.items()}
        frames[_frame(path, picture)] = join_curves(
            [Curve(k, p) for k, p in placed.items() if len(p)]
        )
    return Labels({frame: contours for frame, contours in frames.items() if contours})


def read_pts(path: Path, pts_order: str | None = None, label_scale: float | None = None) -> Labels:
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
    if drawn and pts_order not in ("xy", "rc"):
        raise MissingOptionError(
            f"{path} does not say which number comes first. Give --pts-order xy (x and y, from 1, "
            "as Menpo writes) or --pts-order rc (row and column, from 0).",
            {"pts_order": "xy"},
        )
    _check_scale(path, label_scale)
    turned = {
        k: points - 1 if pts_order == "xy" else points[:, ::-1] for k, points in drawn.items()
    }
    return Labels({k: join_curves([Curve("points", points)]) for k, points in turned.items()})


def _check_scale(path: Path, label_scale: float | None) -> None:
    if label_scale is None:
        raise MissingOptionError(
            f"{path} does not say how much the labelled pictures were enlarged. "
            "Give --label-scale: their width over the recording's, or 1.",
            {"label_scale": 1.0},
        )


def _frame(path: Path, picture: str) -> int:
    found = re.findall(r"\d+", re.sub(r"\.[A-Za-z]\w*$", "", picture))
    if not found:
        raise UvulaError(f"{path}: the name {picture[:40]!r} must end in its frame's number.")
    return int(found[-1])
