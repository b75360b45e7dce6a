"""Landmarks as JSON, as a table, or as 3D Slicer's markups."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uvula.data.names import letters_and_digits, tidied
from uvula.data.spatial import Landmarks
from uvula.errors import UvulaError
from uvula.io import text
from uvula.io.spatial.axes import Axes, axis_spellings, coordinates, find_axes
from uvula.io.spatial.space import LPS_TO_RAS
from uvula.io.tables.cells import guarded
from uvula.io.tables.read import header_of, numbers, read_table
from uvula.io.tables.results import write_csv_parts
from uvula.io.units import required_mm
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "name": ("label", "landmark", "landmark name"),
    "index": ("vertex",),
    "defined": (),
    **axis_spellings("xyzraslpijk"),
}
_SUMMARIES = ("sum", "mean", "average", "median", "sd", "min", "max", "count")
"""Rows that people add below a table. `read_table` drops a total."""
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.0.json#"
)
_SYSTEMS = {"0": "ras", "1": "lps", "2": "ijk"}
"""As old versions of Slicer number them."""
_PLACED = 2
"""Slicer's status of a point that has its place. Others are skipped, or still being placed."""


def read_json(path: Path) -> Landmarks:
    """Slicer's markups, positions by name, or a list of `{name, X, Y, Z}`.

    In such a list, mri-shape-tools writes voxels under the lower-case letters.
    """
    content = text.read_json(path)
    if isinstance(content, dict) and "markups" in content:
        return _landmarks(
            path, [row for node in content["markups"] for row in _markup_rows(path, node)]
        )
    if isinstance(content, dict):
        return _landmarks(path, [(name, position, None) for name, position in content.items()])
    items = [{key.lower(): value for key, value in item.items()} for item in content]
    rows = [(item.get("name"), list(map(item.get, "xyz")), item.get("index")) for item in items]
    return _landmarks(path, rows, in_voxels=any("x" in item for item in content))


def read_csv(path: Path) -> Landmarks:
    table = read_table(path, _COLUMNS, may_lack_header=True)
    if "defined" in table:
        table = table[~table.defined.map(letters_and_digits).isin(("0", "false"))]
    return _from_table(path, table, None)


def read_fcsv(path: Path) -> Landmarks:
    """Slicer 5 ends each row with a point's status and a flag, which its header leaves out."""
    table = read_table(
        path, _COLUMNS, may_lack_header=True, unnamed_columns=("status", "is automatic")
    )
    if "status" in table:
        status = numbers(table.status, path, gaps=True)
        table = table[np.isnan(status) | (status == _PLACED)]
    declared = re.search(r"CoordinateSystem\s*=\s*(\w+)", text.read_text(path), re.IGNORECASE)
    return _from_table(path, table, _coordinate_system(path, declared[1] if declared else "ras"))


def holds_csv(path: Path) -> bool:
    """Whether each row has a name. Otherwise the table is a trace."""
    names = header_of(path, {"name": ("label", "landmark"), "frame": (), "x": (), "y": ()})
    if "name" in names:
        return True
    table = read_table(path, {}, text=(), may_lack_header=True)
    if table.empty or table.shape[1] not in (4, 5):  # A name, three axes, and perhaps a vertex.
        return False
    is_named = table.iloc[:, 0].is_unique and str(table.iloc[0, 0])[:1].isalpha()
    return bool(is_named or (table.shape[1] == 4 and not names))


def write_json(landmarks: Landmarks, path: Path) -> None:
    content: object = _rows(landmarks, "xyz" if landmarks.in_voxels else "XYZ")
    if path.name.lower().endswith(".mrk.json"):
        points = [{"label": name, "position": xyz} for name, xyz in _in_mm(landmarks).items()]
        node = {"type": "Fiducial", "coordinateSystem": "RAS", "controlPoints": points}
        content = {"@schema": _SCHEMA, "markups": [node]}
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")


def write_csv(landmarks: Landmarks, path: Path) -> None:
    import pandas as pd

    write_csv_parts([pd.DataFrame(_rows(landmarks, "ijk" if landmarks.in_voxels else "xyz"))], path)


def write_fcsv(landmarks: Landmarks, path: Path) -> None:
    import csv

    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("# Markups fiducial file version = 4.11\n# CoordinateSystem = RAS\n")
        file.write("# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n")
        csv.writer(file, lineterminator="\n").writerows(
            [number, *position, 0, 0, 0, 1, 1, 1, 0, guarded(name), "", ""]
            for number, (name, position) in enumerate(_in_mm(landmarks).items(), 1)
        )


def _landmarks(
    path: Path, rows: Iterable[tuple[Any, Any, Any]], *, in_voxels: bool = False
) -> Landmarks:
    """From (name, position, vertex or None). `back left` is our `BackLeft`."""
    from uvula.palate.anatomy import LANDMARKS

    own_names = {letters_and_digits(name): name for name in LANDMARKS}
    positions: dict[str, Array] = {}
    vertices = {}
    for typed, position, vertex in rows:
        name = "" if typed is None else tidied(str(typed))
        name = own_names.get(letters_and_digits(name), name)
        if name in positions or not name:
            found = f"it repeats {name!r}" if name else f"number {len(positions) + 1} has none"
            raise UvulaError(f"{path} needs one name for each landmark; {found}.")
        try:
            positions[name] = np.asarray_chkfinite(position, float).reshape(3)
        except ValueError, TypeError:
            raise UvulaError(f"{path} needs three numbers for {name}.") from None
        if vertex is not None and np.isfinite(float(vertex)):
            vertices[name] = int(vertex)
    if not positions:
        raise UvulaError(f"{path} holds no landmarks.")
    return Landmarks(positions, vertices, in_voxels)


def _markup_rows(path: Path, node: dict[str, Any]) -> Iterable[tuple[str, Any, None]]:
    """A markup's unit is a word, or a coded triplet that starts with that word."""
    unit = np.ravel(node.get("coordinateUnits") or "mm")[0]
    is_lps = _coordinate_system(path, node.get("coordinateSystem", "LPS")) == "lps"
    to_ras = required_mm(str(unit), path) * (LPS_TO_RAS if is_lps else 1)
    for point in node.get("controlPoints", ()):
        if point.get("positionStatus", "defined") == "defined" and "position" in point:
            yield point.get("label"), to_ras * np.array(point["position"], float), None


def _coordinate_system(path: Path, declared: object) -> str:
    system = _SYSTEMS.get(str(declared), str(declared).lower())
    if system not in _SYSTEMS.values():
        raise UvulaError(f"{path} has the coordinate system {declared!r}; it needs LPS or RAS.")
    return system


def _from_table(path: Path, table: pd.DataFrame, system: str | None) -> Landmarks:
    """With no `system`, the columns' letters tell it."""
    places, letters = _axes(table)
    if not places or ("name" not in table and 0 in places):
        raise UvulaError(f"{path} needs the columns name, x, y and z, to hold landmarks.")
    names = table["name"] if "name" in table else table.iloc[:, 0]
    is_landmark = ~names.map(letters_and_digits).isin(_SUMMARIES)
    table, names = table[is_landmark], names[is_landmark]
    system = system or letters
    points, unit = coordinates(path, table, places)
    points = points * required_mm(unit or "mm", path) * (LPS_TO_RAS if system == "lps" else 1)
    vertices = numbers(table["index"], path, gaps=True) if "index" in table else [None] * len(table)
    return _landmarks(path, zip(names, points, vertices, strict=True), in_voxels=system == "ijk")


def _axes(table: pd.DataFrame) -> Axes:
    """Four columns without letters are a name, x, y and z."""
    for letters in ("xyz", "ras", "lps", "ijk"):
        if len((axes := find_axes(table, letters)).places) == 3:
            return axes
    has_no_letters = table.shape[1] == 4 and not find_axes(table, "xyz").places
    return Axes([1, 2, 3] if has_no_letters else [], "xyz")


def _rows(landmarks: Landmarks, axes: str) -> list[dict[str, Any]]:
    rows = []
    for name, position in landmarks.positions.items():
        row: dict[str, Any] = {"name": name}
        row |= dict(zip(axes, np.asarray(position, float).tolist(), strict=True))
        if name in landmarks.vertices:
            row["index"] = int(landmarks.vertices[name])
        rows.append(row)
    return rows


def _in_mm(landmarks: Landmarks) -> dict[str, list[float]]:
    if landmarks.in_voxels:
        raise UvulaError("3D Slicer's markups hold millimetres, and these landmarks are in voxels.")
    return {name: np.asarray(xyz, float).tolist() for name, xyz in landmarks.positions.items()}
