"""Result tables as CSV, as Parquet, or as a spreadsheet in which every label is text."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uvula.errors import UvulaError
from uvula.io.guard import check_file, check_size
from uvula.io.overwrite import EXPORT_MARK
from uvula.io.tables.cells import guarded, unguarded
from uvula.io.tables.read import MAX_TABLE_BYTES, header_of
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

MAX_SHEET_ROWS = 2**20 - 1
"""Excel's limit, less the header."""
MAX_SHEET_LETTERS = 2**15 - 1
"""Excel's limit for one cell."""
_LABELS = ("label", "previous", "next", "word")
"""Columns that are text even if every cell looks like a number."""
_COUNTS = ("frame", "interval", "step", "n_frames", "line", "point")
"""Columns of whole numbers. Any columns before the first of them, such as `speaker`, are text."""
_DIGITS = 10
"""How many digits of a column's largest number are written. The rest are rounding noise."""
_SINGLE_DIGITS = 7
"""The same for single precision, which holds no more."""
_MAX_DECIMALS = 17
"""Double precision holds no more."""
_ZIP64_CELLS = 2**25
"""A sheet with more cells may pass the 4 GiB that a plain zip archive can hold."""
# These three only bound the memory.
_READ_BYTES = 2**23
_CSV_BATCH_ROWS = 2**14
_SHEET_BATCH_ROWS = 2**12


def holds_results(path: Path) -> bool:
    """Whether a CSV or a sheet has measures by frame or by interval, as `uvula measure` writes."""
    names = {*header_of(path, dict.fromkeys(("frame", "interval", "flag", "x", "x_px"), ()))}
    has_points = bool(names & {"x", "x_px"})
    return "flag" in names and bool(names & {"frame", "interval"}) and not has_points


def read_csv(path: Path) -> pd.DataFrame:
    import pyarrow as pa

    check_file(path, limit=MAX_TABLE_BYTES)
    return pa.concat_tables(_typed_parts(path)).to_pandas()


def read_csv_parts(path: Path) -> Iterator[pd.DataFrame]:
    """A result table of any length, a few megabytes at a time."""
    return (part.to_pandas() for part in _typed_parts(path))


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    with path.open("rb") as file, parquet.ParquetFile(file) as table:
        cells = table.metadata.num_rows, table.metadata.num_columns
        check_size(path, cells, 8, limit=MAX_TABLE_BYTES)
        return table.read().to_pandas()


def read_sheet(path: Path) -> pd.DataFrame:
    import pandas as pd

    check_file(path, limit=MAX_TABLE_BYTES)
    return pd.read_excel(path, dtype=object, keep_default_na=False, na_values=[""]).infer_objects()


def csv_to_parquet(source: Path, path: Path) -> None:
    """A result table of any length, a part at a time."""
    from pyarrow import parquet

    parts = _typed_parts(source)
    first = next(parts)
    with path.open("wb") as file, parquet.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    write_csv_parts([{name: _rounded(cells) for name, cells in table.items()}], path)


def write_csv_parts(parts: Iterable[Mapping[Any, Any]], path: Path) -> None:
    """One CSV of several runs of rows. Each holds the same columns, by name."""
    from pyarrow import csv

    with path.open("wb") as file:
        for place, columns in enumerate(parts):
            table = _to_arrow(columns, lambda label: guarded(label) or None)
            texts = [
                column.unique().to_pylist() for column in table.columns if column.type == "utf8"
            ]
            options = csv.WriteOptions(
                include_header=place == 0,
                batch_size=_CSV_BATCH_ROWS,
                quoting_header=_quoting(table.column_names),
                quoting_style=_quoting(chain(*texts)),
            )
            csv.write_csv(table, file, options)
            if place > 0 and file.tell() > MAX_TABLE_BYTES:
                raise UvulaError("This CSV would be too long for uvula to read again. Write .nc.")


def write_parquet(table: pd.DataFrame, path: Path) -> None:
    from pyarrow import parquet

    with path.open("wb") as file:
        parquet.write_table(_to_arrow(table), file)


def write_sheet(table: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    if len(table) > MAX_SHEET_ROWS:
        raise UvulaError(
            f"The table has {len(table):,} rows; a sheet holds {MAX_SHEET_ROWS:,}. "
            "Write .parquet or .csv."
        )
    cells = _to_arrow({name: _rounded(column) for name, column in table.items()})
    options = {
        "constant_memory": True,
        "nan_inf_to_errors": True,
        "use_zip64": table.size > _ZIP64_CELLS,
    }
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet("uvula")
        for column, name in enumerate(cells.column_names):
            _write_label(sheet, 0, column, name)
        # Choosing the function once a column is quicker than XlsxWriter's choice at each cell.
        by_type = {"string": partial(_write_label, sheet), "bool": sheet.write_boolean}
        writers = [by_type.get(str(kind), sheet.write_number) for kind in cells.schema.types]
        for row, values in enumerate(_rows(cells), 1):
            for column, value in enumerate(values):
                if value is not None:
                    writers[column](row, column, value)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = EXPORT_MARK


def _write_label(sheet: Any, row: int, column: int, label: str) -> None:
    """As text, where XlsxWriter would take some labels for formulas, links or its own markup."""
    if len(label) > MAX_SHEET_LETTERS:
        raise UvulaError(f"A label is too long for a sheet: {label[:30]}… Write .parquet or .csv.")
    if label.startswith("<r>") and label.endswith("</r>"):
        # XlsxWriter marks its own rich text so. In pieces, the label is escaped like any other.
        sheet.write_rich_string(row, column, "<", "r", label[2:])
    elif label:
        sheet.write_string(row, column, label)


def _typed_parts(path: Path) -> Iterator[pa.Table]:
    """A CSV that `write_csv` wrote, in which `007` and `NA` are labels again."""
    import pyarrow as pa
    from pyarrow import csv

    def opened(types: Mapping[str, Any]) -> Any:
        return csv.open_csv(
            path,
            csv.ReadOptions(block_size=_READ_BYTES, use_threads=False),
            csv.ParseOptions(newlines_in_values=True),
            csv.ConvertOptions(column_types=types, null_values=[""]),
        )

    with opened({}) as reader:
        guessed = reader.schema
    if "flag" not in guessed.names:
        raise UvulaError(
            f"{path} was saved again in another form. Give the table that uvula wrote."
        )
    texts = {*takewhile(lambda name: name not in _COUNTS, guessed.names), *_LABELS}
    texts |= {field.name for field in guessed if field.type == "utf8"}
    types = {name: "int64" if name in _COUNTS else "float64" for name in guessed.names}
    types |= {name: "utf8" for name in guessed.names if name in texts}

    def without_guards(column: pa.Array) -> pa.Array:
        if column.type != "utf8":
            return column
        coded = column.dictionary_encode()
        return pa.array(map(unguarded, coded.dictionary.to_pylist()), "utf8").take(coded.indices)

    names = [unguarded(name) for name in guessed.names]
    with opened(types) as reader:
        yield from (pa.table(list(map(without_guards, batch.columns)), names) for batch in reader)


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(_SHEET_BATCH_ROWS):
        yield from zip(*batch.to_pydict().values(), strict=True)


def _quoting(labels: Iterable[str | None]) -> str:
    """Arrow quotes all text or none. Some spreadsheets split cells at semicolons and tabs too."""
    return "needed" if any(re.search('[",;\t\r\n]', k) for k in labels if k) else "none"


def _to_arrow(columns: Mapping[Any, Any], spelled: Callable[[str], str | None] = str) -> pa.Table:
    """Numbers and truth values as they are, anything else as text, and null for a gap."""
    import pandas as pd
    import pyarrow as pa

    def column(cells: Any) -> pa.Array:
        if cells.dtype.kind in "iufb":
            return pa.array(cells, from_pandas=True)
        codes, labels = pd.factorize(cells)
        texts = pa.array([spelled(str(label)) for label in labels.tolist()], pa.string())
        return texts.take(pa.array(codes, mask=codes < 0))

    return pa.table({spelled(str(k)) or "": column(cells) for k, cells in columns.items()})


def _rounded(cells: pd.Series) -> pd.Series | Array:
    """A column of floats with the same decimals in each cell. Other columns stay as they are."""
    if cells.dtype.kind != "f":
        return cells
    values: Array = cells.to_numpy(float, na_value=np.nan)
    largest = np.max(np.abs(values), initial=0, where=np.isfinite(values))
    digits = _SINGLE_DIGITS if cells.dtype == np.float32 else _DIGITS
    decimals = int(np.clip(digits - np.ceil(np.log10(largest or 1)), 0, _MAX_DECIMALS))
    return values.round(decimals) + 0.0  # Adding zero turns -0 into 0.
