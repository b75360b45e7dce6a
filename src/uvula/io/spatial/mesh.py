"""Meshes and point clouds as PLY, STL or OBJ."""

import codecs
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from uvula.data.spatial import Mesh, Points
from uvula.errors import UvulaError
from uvula.io.guard import read_bytes, suffix_of
from uvula.io.spatial.space import LPS_TO_RAS, in_millimetres
from uvula.io.units import length_mm
from uvula.shape.arrays import Array

_HEADER = b"uvula output, in mm. SPACE=RAS"
"""3D Slicer takes a mesh to be in LPS unless its header says this."""
_MEASURE_SD = re.compile(rb"(?m)^(?:comment|#) SD of (\w+) is (inf|\d+\.\d+)")
"""A remark of ours in a fitted palate's header."""
_UNIT = re.compile(rb"(?im)^(?:comment|obj_info|#).*?(?:\bunits?\W+(\w+)\W*$|uses (\w+) as units)")
"""These formats have no field for a unit, but some programs name it in a remark."""
_HEADER_BYTES = 4096
"""How much of a file is searched for remarks."""
_SPACE_BYTES = 1024
"""How much is searched for 3D Slicer's remark on LPS."""
_STL_HEADER_BYTES = 80
"""A binary STL starts with this much free text."""


def read_mesh(path: Path, unit: str | None = None) -> Mesh | Points:
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    vertices, faces, sd_mm = _parse(data, suffix_of(path))
    if b"SPACE=LPS" in data[:_SPACE_BYTES]:
        vertices = vertices * LPS_TO_RAS
    remarked = (b"".join(found).decode() for found in _UNIT.findall(data[:_HEADER_BYTES]))
    vertices = in_millimetres(vertices, path, unit or next(filter(length_mm, remarked), None))
    measure_sd = {k.decode(): float(sd) for k, sd in _MEASURE_SD.findall(data[:_HEADER_BYTES])}
    return Mesh(vertices, faces, sd_mm, measure_sd) if len(faces) else Points(vertices)


def _parse(data: bytes, suffix: str) -> tuple[Array, Array, Array | None]:
    """The vertices, the faces, and each vertex's `sd_mm` if the file has it."""
    from trimesh.exchange.stl import load_stl
    from trimesh.geometry import triangulate_quads

    if suffix == ".stl":
        return *_join_corners(_vertices(_parts(load_stl(io.BytesIO(data))))), None
    parts, sd_mm = _load_ply(data) if suffix == ".ply" else (_load_obj(data), None)
    vertices = _vertices(parts)
    faces = np.reshape(triangulate_quads(parts[0].get("faces", ())), (-1, 3)).astype(int)
    if vertices.shape[1] != 3 or faces.min(initial=0) < 0 or faces.max(initial=0) >= len(vertices):
        raise ValueError("a face without its vertices")
    return vertices, faces, sd_mm


def _load_ply(data: bytes) -> tuple[list[dict[str, Any]], Array | None]:
    from trimesh.exchange.ply import load_ply

    header = data[: data.index(b"end_header")]
    claimed = {name: int(n) for name, n in re.findall(rb"element\s+(\w+)\s+(\d+)", header)}
    if sum(claimed.values()) > len(data):
        raise ValueError("more elements than bytes")
    loaded = load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    n_vertices, n_faces = len(loaded["vertices"]), len(loaded.get("faces", ()))
    if n_vertices != claimed[b"vertex"] or n_faces < claimed.get(b"face", 0):
        raise ValueError("fewer elements than the header claims")
    stored = loaded["metadata"]["_ply_raw"]["vertex"]
    if "sd_mm" not in stored["properties"]:
        return [loaded], None
    return [loaded], np.array(stored["data"]["sd_mm"], float).ravel()


def _load_obj(data: bytes) -> list[dict[str, Any]]:
    from trimesh.exchange.obj import load_obj

    # Only vertices and faces are kept. Materials, groups and textures would split the mesh, and
    # renumber its vertices.
    lines = re.findall(rb"(?m)^[ \t]*([vf][ \t][^#\n]*)", data)
    bare = re.sub(rb"/\S*", b"", b"\n".join(lines)).replace(b"\t", b" ")
    return _parts(load_obj(io.BytesIO(bare), maintain_order=True, skip_materials=True))


def _parts(loaded: dict[str, Any]) -> list[dict[str, Any]]:
    """trimesh gives either one mesh, or several under `geometry`."""
    return list(loaded["geometry"].values()) if "geometry" in loaded else [loaded]


def _vertices(parts: list[dict[str, Any]]) -> Array:
    return np.concatenate([part["vertices"] for part in parts]).astype(float)


def _join_corners(corners: Array) -> tuple[Array, Array]:
    """STL repeats a vertex in every triangle that it belongs to."""
    # Comparing each corner's 24 bytes at once is quick. Adding zero turns -0 into 0.
    as_bytes = (corners + 0.0).view("V24").ravel()
    _, first, faces = np.unique(as_bytes, return_index=True, return_inverse=True)
    return corners[first], faces.reshape(-1, 3)


def _remarks(mesh: Mesh) -> list[str]:
    return [_HEADER.decode(), *(f"SD of {k} is {sd:.4f}" for k, sd in mesh.measure_sd.items())]


def _as_mesh(surface: Mesh | Points) -> Mesh:
    if isinstance(surface, Mesh):
        return surface
    if surface.points.shape[1] != 3:
        raise UvulaError("A mesh file cannot hold points of two dimensions. Write .csv.")
    return Mesh(surface.points, np.empty((0, 3), int))


def write_ply(
    surface: Mesh | Points,
    path: Path,
    scalars: Mapping[str, Array] | None = None,
    colours: Array | None = None,
) -> None:
    mesh = _as_mesh(surface)
    own = {} if mesh.sd_mm is None else {"sd_mm": mesh.sd_mm}
    scalars = own | dict(scalars or {})
    extras = {name: values.astype("<f4") for name, values in scalars.items()}
    if colours is not None:
        extras |= dict(zip(("red", "green", "blue"), colours.astype(np.uint8).T, strict=False))
    columns = dict(zip("xyz", mesh.vertices.astype("<f4").T, strict=True)) | extras
    vertices = np.rec.fromarrays(list(columns.values()))
    faces = np.zeros(len(mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.faces
    header = [
        "ply\nformat binary_little_endian 1.0",
        *(f"comment {remark}" for remark in _remarks(mesh)),
        f"element vertex {len(vertices)}",
        *(f"property {'uchar' if v.itemsize == 1 else 'float'} {k}" for k, v in columns.items()),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices\nend_header\n",
    ]
    path.write_bytes("\n".join(header).encode() + vertices.tobytes() + faces.tobytes())


def write_stl(mesh: Mesh | Points, path: Path) -> None:
    from trimesh import Trimesh
    from trimesh.exchange.stl import export_stl

    if isinstance(mesh, Points):
        raise UvulaError("STL holds only triangles. Write these points as .ply or .obj.")
    body: bytes = export_stl(Trimesh(mesh.vertices, mesh.faces, process=False))
    path.write_bytes(_HEADER.ljust(_STL_HEADER_BYTES) + body[_STL_HEADER_BYTES:])


def write_obj(surface: Mesh | Points, path: Path) -> None:
    from trimesh import Trimesh
    from trimesh.exchange.obj import export_obj

    mesh = _as_mesh(surface)
    header = "\n# ".join(_remarks(mesh))
    bare = Trimesh(mesh.vertices, mesh.faces, process=False)
    path.write_bytes(export_obj(bare, include_normals=False, digits=6, header=header).encode())
