"""Any result table, by its suffix."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from uvula.errors import UvulaError
from uvula.io import formats
from uvula.io.files import PathLike
from uvula.io.protect import check_not_labels

if TYPE_CHECKING:
    import pandas as pd


def check_table_output(path: PathLike) -> None:
    """Refuse, before any work, a name that `write_table` would refuse."""
    formats.writer(Path(path), "table")
    check_not_labels(path)


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Save a table's columns, without its index.

    Parameters
    ----------
    frame
        Any table, such as those of `tract_variables` and `measure_intervals`.
    path
        Its suffix picks the format: `.csv` (UTF-8), `.xlsx` or `.parquet`. Text is kept exactly,
        except that in a CSV a cell that a spreadsheet would run gains an apostrophe.

    Examples
    --------
    >>> table = uvula.tract_variables(uvula.read_tracks("demo/tracks.nc"))
    >>> uvula.write_table(table, "frames.xlsx")
    """
    check_table_output(path)
    if twice := frame.columns[frame.columns.duplicated()].tolist():
        raise UvulaError(f"{path} would have two columns named {twice[0]}. Rename one.")
    formats.write(frame, Path(path), "table")
