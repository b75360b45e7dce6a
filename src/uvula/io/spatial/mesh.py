"""Meshes and point clouds as PLY, STL or OBJ."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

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
_UNIT = re.compile(rb"(?im)^(?:comment|obj_info|#).*?(?:\bunits?\W+(\w+)\W*$|uses (\w+) as units)")
"""These formats have no field for a unit, but some programs name it in a remark."""
_HEADER_BYTES = 4096


def read_mesh(path: Path, unit: str | None = None) -> Mesh | Points:
    data = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    vertices, faces, sd_mm = _parse(data, suffix_of(path))
    if b"SPACE=LPS" in data[:1024]:
        vertices = vertices * LPS_TO_RAS
    remarked = (b"".join(found).decode() for found in _UNIT.findall(data[:_HEADER_BYTES]))
    vertices = in_millimetres(vertices, path, unit or next(filter(length_mm, remarked), None))
    measure_sd = {k.decode(): float(sd) for k, sd in _MEASURE_SD.findall(data[:_HEADER_BYTES])}
    return Mesh(vertices, faces, sd_mm, measure_sd) if len(faces) else Points(vertices)


def _parse(data: bytes, suffix: str) -> tuple[Array, Array, Array | None]:
    """The vertices, the faces, and each vertex's `sd_mm` if the file has it."""
    from trimesh.exchange import obj, ply, stl
    from trimesh.geometry import triangulate_quads

    sd_mm = None
    if suffix == ".ply":
        header = data[: data.index(b"end_header")]
        claimed = {k: int(n) for k, n in re.findall(rb"element\s+(\w+)\s+(\d+)", header)}
        if sum(claimed.values()) > len(data):
            raise ValueError("more elements than bytes")
        parts = [ply.load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)]
        found = (len(parts[0]["vertices"]), len(parts[0].get("faces", ())))
        if found[0] != claimed[b"vertex"] or found[1] < claimed.get(b"face", 0):
            raise ValueError("fewer elements than the header claims")
        stored = parts[0]["metadata"]["_ply_raw"]["vertex"]
        if "sd_mm" in stored["properties"]:
            sd_mm = np.array(stored["data"]["sd_mm"], float).ravel()
    elif suffix == ".stl":
        loaded = stl.load_stl(io.BytesIO(data))
        parts = list(loaded["geometry"].values()) if "geometry" in loaded else [loaded]
    else:
        # Materials, groups and textures would split the mesh and renumber its vertices.
        lines = re.findall(rb"(?m)^[ \t]*([vf][ \t][^#\n]*)", data)
        bare = re.sub(rb"/\S*", b"", b"\n".join(lines)).replace(b"\t", b" ")
        loaded = obj.load_obj(io.BytesIO(bare), maintain_order=True, skip_materials=True)
        parts = list(loaded["geometry"].values()) if "geometry" in loaded else [loaded]
    vertices = np.concatenate([part["vertices"] for part in parts]).astype(float)
    if suffix == ".stl":
        return *_join_corners(vertices), None
    faces = np.reshape(triangulate_quads(parts[0].get("faces", ())), (-1, 3)).astype(int)
    if vertices.shape[1] != 3 or faces.min(initial=0) < 0 or faces.max(initial=0) >= len(vertices):
        raise ValueError("a face without its vertices")
    return vertices, faces, sd_mm


def _join_corners(corners: Array) -> tuple[Array, Array]:
    """STL repeats a vertex in every triangle that it belongs to."""
    whole = (corners + 0.0).view("V24").ravel()
    _, first, faces = np.unique(whole, return_index=True, return_inverse=True)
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
    scalars = ({} if mesh.sd_mm is None else {"sd_mm": mesh.sd_mm}) | dict(scalars or {})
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
    path.write_bytes(_HEADER.ljust(80) + body[80:])


def write_obj(surface: Mesh | Points, path: Path) -> None:
    from trimesh import Trimesh
    from trimesh.exchange.obj import export_obj

    mesh = _as_mesh(surface)
    header, bare = "\n# ".join(_remarks(mesh)), Trimesh(mesh.vertices, mesh.faces, process=False)
    path.write_bytes(export_obj(bare, include_normals=False, digits=6, header=header).encode())
