"""A user's own measures over time, such as f0 or airflow."""

from typing import TYPE_CHECKING, Any

from uvula.errors import UvulaError
from uvula.io.files import PathLike
from uvula.io.tables.read import numbers, read_table

if TYPE_CHECKING:
    import pandas as pd

KEYS = {"recording": (), "frame": (), "time_s": ("time", "time (s)")}


def read_series(path: PathLike) -> pd.DataFrame:
    """`frame` or else `time_s`, `recording` if it is there, and all other columns as numbers."""
    import pandas as pd

    table = read_table(path, KEYS, text=["recording"])
    clock = next((name for name in ("frame", "time_s") if name in table), None)
    own = [name for name in table.columns if name and name not in KEYS]
    if not clock or not own or table.columns.has_duplicates:
        raise UvulaError(
            f"{path} needs a column named frame or time_s, and columns of numbers, each with its "
            "own name."
        )
    keys: dict[str, Any] = {"recording": table["recording"].array} if "recording" in table else {}
    keys[clock] = numbers(table[clock], path)
    series = pd.DataFrame(keys | {name: numbers(table[name], path, gaps=True) for name in own})
    if (twice := series.duplicated(list(keys)).to_numpy()).any():
        raise UvulaError(f"{path}, line {table.index[twice.argmax()]}, repeats a {clock}.")
    return series


def rows_of(series: pd.DataFrame, recording: str) -> pd.DataFrame:
    """One recording's rows of `read_series`. Without the column `recording`, all are its own."""
    if "recording" not in series:
        return series
    return series[series["recording"] == recording].drop(columns="recording")
