"""Landmarks as JSON, as a table, or as 3D Slicer's markups."""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from uvula.data.spatial import Landmarks
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import by_suffix, reading
from uvula.io.protect import check_not_labels
from uvula.io.spatial.axes import Axes, axis_spellings, find_axes
from uvula.io.spatial.space import LPS_TO_RAS, UNITS_MM
from uvula.io.tables.cells import guarded, plain
from uvula.io.tables.read import TABLE_SUFFIXES, numbers, read_table
from uvula.io.text import read_json, read_text
from uvula.palate.anatomy import LANDMARKS
from uvula.shape.arrays import Array

LANDMARK_FORMATS = {".json": "spatial.landmarks:_read_json"} | dict.fromkeys(
    (".fcsv", *TABLE_SUFFIXES), "spatial.landmarks:_read_table"
)
_WRITERS = {
    ".json": "spatial.landmarks:_json",
    ".csv": "spatial.landmarks:_csv",
    ".fcsv": "spatial.landmarks:_fcsv",
}
_COLUMNS = {
    "name": ("label", "landmark", "landmark name"),
    "index": ("vertex",),
    "defined": (),
    **axis_spellings("xyzraslpijk"),
}
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.0.json#"
)
_OWN_NAMES = {plain(name): name for name in LANDMARKS}


def read_landmarks(path: PathLike) -> Landmarks:
    """Open named points. Files that declare LPS are converted to RAS."""
    path = existing(path)
    with reading(path, "landmarks"):
        landmarks: Landmarks = by_suffix(path, LANDMARK_FORMATS, "landmarks")(path)
    return landmarks


def write_landmarks(landmarks: Landmarks, path: PathLike) -> None:
    """Save as `.json` or `.csv`, or for 3D Slicer as `.mrk.json` or `.fcsv`."""
    path = Path(path)
    encode = by_suffix(path, _WRITERS, "landmarks")
    if path.name.lower().endswith(".mrk.json"):
        encode = _markups
    if landmarks.in_voxels and encode in (_markups, _fcsv):
        raise UvulaError(f"{path} holds millimetres, and these landmarks are in voxels.")
    check_not_labels(path)
    with replacing(path) as partial:
        partial.write_text(encode(landmarks), encoding="utf-8")


def _landmarks(
    path: Path, rows: Iterable[tuple[Any, Any, Any]], *, in_voxels: bool = False
) -> Landmarks:
    """From (name, position, vertex or None). `back left` is our `BackLeft`."""
    positions: dict[str, Array] = {}
    vertices = {}
    for typed, position, vertex in rows:
        name = "" if typed is None else _OWN_NAMES.get(plain(str(typed)), str(typed).strip())
        if name in positions or not name:
            found = f"it repeats {name!r}" if name else f"number {len(positions) + 1} has none"
            raise UvulaError(f"{path} needs one name for each landmark; {found}.")
        positions[name] = np.asarray(pd.to_numeric(np.ravel(position), errors="coerce"), float)
        if positions[name].shape != (3,) or not np.isfinite(positions[name]).all():
            raise UvulaError(f"{path} needs three numbers for {name}.")
        if vertex is not None:
            vertices[name] = int(vertex)
    if not positions:
        raise UvulaError(f"{path} holds no landmarks.")
    return Landmarks(positions, vertices, in_voxels)


def _read_json(path: Path) -> Landmarks:
    content = read_json(path)
    if isinstance(content, dict) and "markups" in content:
        return _landmarks(path, [row for node in content["markups"] for row in _placed(node)])
    if isinstance(content, dict):
        return _landmarks(path, [(name, position, None) for name, position in content.items()])
    items = [{key.lower(): value for key, value in item.items()} for item in content]
    rows = [(item.get("name"), list(map(item.get, "xyz")), item.get("index")) for item in items]
    return _landmarks(path, rows, in_voxels=any("x" in item for item in content))


def _placed(node: dict[str, Any]) -> Iterable[tuple[str, Any, None]]:
    turn = LPS_TO_RAS if node.get("coordinateSystem", "LPS").upper() == "LPS" else np.ones(3)
    scale = 0.001 if node.get("coordinateUnits") == "um" else 1
    for point in node.get("controlPoints", ()):
        if point.get("positionStatus", "defined") == "defined":
            yield point.get("label"), turn * scale * np.array(point["position"], float), None


def _read_table(path: Path) -> Landmarks:
    table = read_table(path, _COLUMNS, may_be_bare=True)
    if "defined" in table:
        table = table[table.defined != "0"]
    frame, (places, unit, _) = _axes(table)
    if path.suffix.lower() == ".fcsv":
        declared = re.search(r"CoordinateSystem\s*=\s*(\w+)", read_text(path), re.IGNORECASE)
        system = declared[1].lower() if declared else "ras"
        frame = {"0": "ras", "1": "lps", "2": "ijk"}.get(system, system)
    if not places or ("name" not in table and 0 in places):
        raise UvulaError(f"{path} needs the columns name, x, y and z, to hold landmarks.")
    points = np.column_stack([numbers(table.iloc[:, place], path) for place in places])
    points *= UNITS_MM[unit or "mm"] * (LPS_TO_RAS if frame == "lps" else 1)
    names = table["name"] if "name" in table else table.iloc[:, 0]
    vertices = numbers(table["index"], path) if "index" in table else [None] * len(table)
    return _landmarks(path, zip(names, points, vertices, strict=True), in_voxels=frame == "ijk")


def _axes(table: pd.DataFrame) -> tuple[str, Axes]:
    """The columns' letters and places. Four columns without letters are a name, x, y and z."""
    for letters in ("xyz", "ras", "lps", "ijk"):
        if len((axes := find_axes(table, letters)).places) == 3:
            return letters, axes
    is_plain = table.shape[1] == 4 and not find_axes(table, "xyz").places
    return "xyz", Axes([1, 2, 3] if is_plain else [], None)


def _rows(landmarks: Landmarks, axes: str) -> list[dict[str, Any]]:
    vertices = landmarks.vertices
    return [
        {"name": name}
        | dict(zip(axes, np.asarray(position, float).tolist(), strict=True))
        | ({"index": int(vertices[name])} if name in vertices else {})
        for name, position in landmarks.positions.items()
    ]


def _json(landmarks: Landmarks) -> str:
    return json.dumps(_rows(landmarks, "xyz" if landmarks.in_voxels else "XYZ"), indent=1)


def _csv(landmarks: Landmarks) -> str:
    rows = _rows(landmarks, "ijk" if landmarks.in_voxels else "xyz")
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([guarded(k), *rest] for k, *rest in lines)
    return text.getvalue()


def _fcsv(landmarks: Landmarks) -> str:
    return (
        "# Markups fiducial file version = 4.11\n# CoordinateSystem = RAS\n"
        "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
    ) + "".join(
        f"{number},{row['x']},{row['y']},{row['z']},0,0,0,1,1,1,0,{_quoted(row['name'])},,\n"
        for number, row in enumerate(_rows(landmarks, "xyz"), 1)
    )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _markups(landmarks: Landmarks) -> str:
    points = [
        {"label": row["name"], "position": [row[axis] for axis in "xyz"]}
        for row in _rows(landmarks, "xyz")
    ]
    node = {"type": "Fiducial", "coordinateSystem": "RAS", "controlPoints": points}
    return json.dumps({"@schema": _SCHEMA, "markups": [node]}, indent=1)
