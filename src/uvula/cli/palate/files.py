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
    outputs: Sequence[Path | None], inputs: Sequence[Path | None], picture: Path | None = None
) -> None:
    given = [output for output in (*outputs, picture) if output]
    if len({output.resolve() for output in given}) < len(given):
        raise UvulaError("Two outputs have one name. Give each its own.")
    for output in given:
        check_output(output, *inputs)
    if picture:
        from uvula.plot.style import check_figure_output

        check_figure_output(picture)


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
