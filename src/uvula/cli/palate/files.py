"""The reading and writing that the palate verbs share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uvula

PICTURE_DPI = 150
"""Enough for a check on a screen."""


def read_model(path: Path | None) -> uvula.PalateModel | None:
    return uvula.read_model(path, "palate") if path else None


def read_landmarks(path: Path | None, unit: str | None = None) -> uvula.Landmarks | None:
    return uvula.read_landmarks(path, unit=unit) if path else None


def read_surface(path: Path, unit: str | None = None) -> uvula.Mesh:
    mesh = uvula.read_mesh(path, unit=unit)
    if not isinstance(mesh, uvula.Mesh):
        raise uvula.UvulaError(f"{path} holds only points; this needs a mesh with faces.")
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
        raise uvula.UvulaError("Two outputs have one name. Give each its own.")
    for mesh in meshes:
        uvula.check_output(mesh, *inputs, kind="mesh")
    for table in filter(None, tables):
        uvula.check_output(table, *inputs, kind="table")
    if picture:
        uvula.check_output(picture, *inputs, kind="figure")
    if model:
        uvula.check_output(model, *inputs, kind="model")


def write_columns(columns: Mapping[str, Any] | Sequence[Mapping[str, Any]], path: Path) -> None:
    import pandas as pd

    uvula.write_table(pd.DataFrame(columns), path)


@contextmanager
def naming(*paths: Path | None) -> Iterator[None]:
    """Algorithms open no files, so their complaints get the files' names here."""
    try:
        yield
    except uvula.UvulaError as error:
        names = " with ".join(str(path) for path in paths if path)
        raise uvula.UvulaError(f"{names}: {error}" if names else str(error)) from None
