"""Any evidence of a palate, by its suffix."""

from uvula.data.spatial import Mesh, Points, Volume
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing
from uvula.io.guard import by_suffix, suffix_of
from uvula.io.spatial.mesh import MESH_FORMATS, read_mesh
from uvula.io.spatial.volume import VOLUME_FORMATS, read_volume


def read_spatial(
    path: PathLike,
    *,
    unit: str | None = None,
    channel: str | None = None,
    series: str | None = None,
    variable: str | None = None,
) -> Volume | Mesh | Points:
    """Open a volume, a mesh, a point cloud or a trace."""
    path = existing(path)
    if suffix_of(path) in MESH_FORMATS:
        return read_mesh(path, unit=unit)
    if suffix_of(path) in VOLUME_FORMATS:
        if unit not in (None, "mm"):
            raise UvulaError(f"{path} is a volume, which states its own size. Leave out --unit.")
        return read_volume(path, series=series)
    from uvula.io.spatial.trace import TRACE_FORMATS, read_trace

    by_suffix(path, VOLUME_FORMATS | MESH_FORMATS | TRACE_FORMATS, "a volume, a mesh or a trace")
    return read_trace(path, unit=unit, channel=channel, variable=variable)
