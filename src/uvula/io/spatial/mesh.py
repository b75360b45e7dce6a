"""Meshes and point clouds as PLY, STL or OBJ."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from uvula.data.spatial import Mesh, Points
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import by_suffix, check_size, reading, suffix_of
from uvula.io.spatial.space import LPS_TO_RAS, in_millimetres
from uvula.shape.arrays import Array

MESH_FORMATS = {
    ".ply": "spatial.mesh:_ply",
    ".stl": "spatial.mesh:_stl",
    ".obj": "spatial.mesh:_obj",
}
_HEADER = b"uvula output, in mm. SPACE=RAS"
"""3D Slicer takes a mesh to be in LPS unless its header says this."""
_MEASURE_SD = re.compile(rb"(?m)^(?:comment|#) SD of (\w+) is (inf|\d+\.\d+)")
_HEADER_BYTES = 4096


def read_mesh(path: PathLike, *, unit: str | None = None) -> Mesh | Points:
    """Open a mesh, with its vertices in the file's order, or a cloud if the file has no faces."""
    path = existing(path)
    by_suffix(path, MESH_FORMATS, "a mesh")
    check_size(path, [path.stat().st_size])
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    with reading(path, "a mesh"):
        vertices, faces, sd_mm = _parse(data, suffix_of(path))
    if b"SPACE=LPS" in data[:1024]:
        vertices = vertices * LPS_TO_RAS
    vertices = in_millimetres(vertices, path, unit)
    measure_sd = {k.decode(): float(sd) for k, sd in _MEASURE_SD.findall(data[:_HEADER_BYTES])}
    return Mesh(vertices, faces, sd_mm, measure_sd) if len(faces) else Points(vertices)


def check_mesh_output(path: PathLike) -> None:
    """Refuse, before any work, a name that `write_mesh` would refuse."""
    by_suffix(Path(path), MESH_FORMATS, "a mesh")


def write_mesh(
    mesh: Mesh | Points,
    path: PathLike,
    *,
    scalars: Mapping[str, Array] | None = None,
    colours: Array | None = None,
) -> None:
    """Save in millimetres, declared as RAS.

    PLY also keeps `scalars`, each (vertices,), and `colours`, (vertices, 3) from 0 to 255.
    A fitted palate's `sd_mm` goes into PLY, and its `measure_sd` into PLY and OBJ.
    """
    encode = by_suffix(Path(path), MESH_FORMATS, "a mesh")
    if isinstance(mesh, Points):
        if suffix_of(Path(path)) == ".stl" or mesh.points.shape[1] != 3:
            raise UvulaError(f"{path} cannot hold these points. A 3D cloud needs .ply or .obj.")
        mesh = Mesh(mesh.points, np.empty((0, 3), int))
    scalars = ({} if mesh.sd_mm is None else {"sd_mm": mesh.sd_mm}) | dict(scalars or {})
    extras = {name: values.astype("<f4") for name, values in scalars.items()}
    if colours is not None:
        extras |= dict(zip(("red", "green", "blue"), colours.astype(np.uint8).T, strict=False))
    with replacing(path) as partial:
        partial.write_bytes(encode(mesh, extras))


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


def _ply(mesh: Mesh, extras: Mapping[str, Array]) -> bytes:
    columns = dict(zip("xyz", mesh.vertices.astype("<f4").T, strict=True)) | dict(extras)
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
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()


def _stl(mesh: Mesh, _: Mapping[str, Array]) -> bytes:
    from trimesh import Trimesh
    from trimesh.exchange.stl import export_stl

    body: bytes = export_stl(Trimesh(mesh.vertices, mesh.faces, process=False))
    return _HEADER.ljust(80) + body[80:]


def _obj(mesh: Mesh, _: Mapping[str, Array]) -> bytes:
    from trimesh import Trimesh
    from trimesh.exchange.obj import export_obj

    surface, header = Trimesh(mesh.vertices, mesh.faces, process=False), "\n# ".join(_remarks(mesh))
    return str(export_obj(surface, include_normals=False, digits=6, header=header)).encode()
