"""Labels from general-purpose tools: VIA, DeepLabCut, and `.pts` files."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.labels import Labels
from uvula.errors import UvulaError
from uvula.io.files import PICTURE_SUFFIXES
from uvula.io.guard import MissingOptionError
from uvula.io.labels.curves import Curve, join_curves
from uvula.io.tables.read import header_of, number_columns, read_table
from uvula.io.text import read_text
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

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
            frames[_frame_number(path, picture)].append(
                Curve(names[0] if names else "outline", points)
            )
    _check_scale(path, label_scale)
    return Labels({frame: join_curves(curves) for frame, curves in frames.items()})


def read_deeplabcut(path: Path) -> Labels:
    """Body parts such as `tongue1`, `tongue2` make one curve, in the order of their numbers."""
    table = read_table(path, DEEPLABCUT_COLUMNS)
    # The row under the body parts says what each column holds: x, y, a likelihood or a name.
    kinds = [kind.lower() for kind in table.iloc[0]]
    table = table.iloc[1:]
    curves = _deeplabcut_curves(path, table, kinds)
    # A picture's path fills one column or three. Predictions have only the frame's number.
    others = (table.iloc[:, k] for k, kind in enumerate(kinds) if kind in ("", "coords"))
    named = (k for k in others if all(cell.lower().endswith(PICTURE_SUFFIXES) for cell in k))
    frames = {}
    for row, picture in enumerate(next(named, table["bodyparts"])):
        frame = _frame_number(path, picture)
        if frame in frames:
            raise UvulaError(f"{path} labels frame {frame} twice. Split it by video.")
        placed = {k: points[row][np.isfinite(points[row]).all(1)] for k, points in curves.items()}
        frames[frame] = join_curves(
            [Curve(k, points) for k, points in placed.items() if len(points)]
        )
    return Labels({frame: contours for frame, contours in frames.items() if contours})


def _deeplabcut_curves(path: Path, table: pd.DataFrame, kinds: list[str]) -> dict[str, Array]:
    """By name, (rows, points, 2), with NaN where a body part was not placed."""
    headings = list(zip(table.columns, kinds, strict=True))
    places = {heading: place for place, heading in enumerate(headings)}
    bodyparts = [name for name, kind in headings if kind == "x"]
    if len(set(bodyparts)) < len(bodyparts):
        raise UvulaError(f"{path} labels several individuals. Keep the columns of one.")
    curves = defaultdict(list)
    for bodypart in sorted(bodyparts, key=lambda name: int(re.findall(r"\d*$", name)[0] or 0)):
        name = re.sub(r"[\W_]*\d+$", "", bodypart) or "points"
        curves[name].append(number_columns(table, [places[bodypart, axis] for axis in "xy"], path))
    return {name: np.stack(points, axis=1) for name, points in curves.items()}


def read_pts(path: Path, pts_order: str | None = None, label_scale: float | None = None) -> Labels:
    """One file, or a folder of them, each named for its frame."""
    files = sorted(path.glob("[!.]*.[pP][tT][sS]")) if path.is_dir() else [path]
    drawn = {}
    for file in files:
        frame = _frame_number(file, file.name)
        if frame in drawn:
            raise UvulaError(f"{path} has two files for frame {frame}. Split it by video.")
        found = re.findall(r"(?is)n_points\W*(\d+)[^{]*\{(.*)\}", read_text(file))
        count, body = found[0]
        # A comma separates two numbers, unless that gives too many. Then it is a decimal comma.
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
    frames = {}
    for frame, stored in drawn.items():
        points = stored - 1 if pts_order == "xy" else stored[:, ::-1]
        frames[frame] = join_curves([Curve("points", points)])
    return Labels(frames)


def _check_scale(path: Path, label_scale: float | None) -> None:
    if label_scale is None:
        raise MissingOptionError(
            f"{path} does not say how much the labelled pictures were enlarged. "
            "Give --label-scale: their width over the recording's, or 1.",
            {"label_scale": 1.0},
        )


def _frame_number(path: Path, picture: str) -> int:
    """The last number in a picture's name, before its suffix."""
    found = re.findall(r"\d+", re.sub(r"\.[A-Za-z]\w*$", "", picture))
    if not found:
        raise UvulaError(f"{path}: the name {picture[:40]!r} must end in its frame's number.")
    return int(found[-1])
