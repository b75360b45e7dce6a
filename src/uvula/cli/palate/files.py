"""The reading and writing that the palate verbs share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvula
from uvula.errors import UvulaError
from uvula.io.files import check_output

if TYPE_CHECKING:
    from uvula.palate.model import PalateModel


def read_model(path: Path | None) -> "PalateModel | None":
    return uvula.read_model(path, "palate") if path else None


def read_landmarks(path: Path | None) -> "uvula.Landmarks | None":
    return uvula.read_landmarks(path) if path else None


def read_surface(path: Path, unit: str | None = None) -> "uvula.Mesh":
    mesh = uvula.read_mesh(path, unit=unit)
    if not isinstance(mesh, uvula.Mesh):
        raise UvulaError(f"{path} holds only points; this needs a mesh with faces.")
    return mesh


def check_outputs(
    inputs: Sequence[Path | None],
    *,
    meshes: Sequence[Path] = (),
    tables: Sequence[Path | None] = (),
    picture: Path | None = None,
    model: Path | None = None,
) -> None:
    """Refuse, before any work, whatever would stop the writing half way."""
    outputs = [output for output in (*meshes, *tables, picture, model) if output]
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise UvulaError("Two outputs have one name. Give each its own.")
    for output in outputs:
        check_output(output, *inputs)
    for mesh in meshes:
        from uvula.io.spatial.write import check_mesh_output

        check_mesh_output(mesh)
    for table in filter(None, tables):
        from uvula.io.tables.write import check_table_output

        check_table_output(table)
    if picture:
        from uvula.plot.style import FIGURE_SUFFIXES

        check_output(picture, suffixes=FIGURE_SUFFIXES)


def write_columns(columns: Mapping[str, Any] | Sequence[Mapping[str, Any]], path: Path) -> None:
    import pandas as pd

    uvula.write_table(pd.DataFrame(columns), path)


@contextmanager
def naming(*paths: Path | None) -> Iterator[None]:
    """Algorithms open no files, so their complaints get the files' names here."""
    try:
        yield
    except UvulaError as error:
        names = " with ".join(str(path) for path in paths if path)
        raise UvulaError(f"{names}: {error}" if names else str(error)) from None
