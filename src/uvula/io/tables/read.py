"""Tables as people type and save them: delimited text, or the first sheet of an `.xlsx`."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO
from unicodedata import normalize

import numpy as np

from uvula.data.names import folded, letters_and_digits, tidied
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing
from uvula.io.guard import MAX_BYTES, ascii_head, check_file, reading, suffix_of
from uvula.io.overwrite import is_marked
from uvula.io.tables.cells import GAPS, unguarded
from uvula.io.tables.dialect import find_dialect, split
from uvula.io.text import open_text
from uvula.shape.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_BYTES = 2**33
"""Hours of tracks. Reading a table takes two or three times its size in memory."""
_HEAD_LINES = 100
"""How far down a table the header may be."""
_REMARK = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")
"""A remark starts with #. So do a spreadsheet's errors, such as #REF!, which are no remarks."""
_TOTALS = ("total", "totals", "subtotal", "grand total")
"""The first cell of a row that a spreadsheet sums from the others."""

Spellings = Mapping[str, Collection[str]]
"""By the name of each known column, the other names that it goes by."""


def read_table(
    path: PathLike,
    columns: Spellings,
    *,
    required: Collection[str] = (),
    text: Collection[str] | None = None,
    may_lack_header: bool = False,
    unnamed_columns: Sequence[str] = (),
) -> pd.DataFrame:
    """A table, indexed by line number.

    The header is the line that names the most `columns`. Those take their own names, and others
    stay as typed. If it `may_lack_header` and does, its columns are numbered from 0.
    A column without a name, such as the row names of R and pandas, is called "".
    `unnamed_columns` names further columns that a format leaves out of its header.
    Cells are stripped text, so that `NA` and `007` stay themselves; `numbers` converts a column.
    For a long table, `text` names the columns that must stay text. Others may then come as
    numbers, and all text comes as categories, which takes far less time and memory.
    """
    path, known = existing(path), _known(columns)
    with reading(path, "a table"), _opened(path) as file:
        head = list(islice(file, _HEAD_LINES))
        # Above numbers that need no header, a line with only one known word is a title.
        fewest_names = 2 if may_lack_header else 1
        separator, header, first = find_dialect(head, known, fewest_names)
        names = [known.get(letters_and_digits(name), _cell_text(name)) for name in header]
        if missing := [name for name in required if name not in names]:
            found = ", ".join(name[:30] for name in header[:12]) or "no header"
            raise UvulaError(f"{path} needs a column named {', '.join(missing)}; it has {found}.")
        if twice := [name for name in required if names.count(name) > 1]:
            raise UvulaError(f"{path} has two columns named {twice[0]}. Remove one.")
        width = max([1, len(names), *(len(split(line, separator)) for line in head[first:])])
        if names:
            names += unnamed_columns[: width - len(names)]
        if text is None:
            texts = list(range(width))
        else:
            texts = [place for place, name in enumerate(names) if name in text]
        file.seek(0)
        for _ in range(first):
            file.readline()
        table = _parse(path, file, separator, width, texts)
    table.index += first + 1  # People count lines from 1.
    table = _without_blanks(path, table, names)
    return table.astype(object) if text is None else table


def header_of(path: Path, columns: Spellings) -> list[str]:
    """Which of `columns` the header names. Quick, however long the table."""
    known = _known(columns)
    is_sheet = suffix_of(path) == ".xlsx"
    text = _sheet_as_text(path, _HEAD_LINES).read() if is_sheet else ascii_head(path).decode()
    header = find_dialect(text.split("\n")[:_HEAD_LINES], known, 1).header
    return [known[name] for name in map(letters_and_digits, header) if name in known]


def numbers(cells: pd.Series, path: PathLike, *, gaps: bool = False) -> Array:
    """A column as floats, with a decimal point or comma. If `gaps`, blanks and `*` become NaN."""
    import pandas as pd

    if cells.dtype.kind in "iuf":
        values = cells.to_numpy(float)
        is_gap = np.isnan(values)
    else:
        codes, found = pd.factorize(cells)
        typed = [
            normalize("NFKC", cell).replace(",", ".").replace("−", "-") for cell in found.tolist()
        ]
        values = np.asarray(pd.to_numeric(np.array(typed, object), errors="coerce"), float)[codes]
        is_gap = np.array([folded(cell) in GAPS for cell in typed], bool)[codes]
    wrong = ~np.isfinite(values) & ~(is_gap & gaps)
    if wrong.any():
        at = int(wrong.argmax())
        # A column with no heading is named by its number, from 1.
        column = cells.name + 1 if isinstance(cells.name, int | np.integer) else cells.name
        held = "nothing" if is_gap[at] else repr(str(cells.iloc[at])[:40])
        raise UvulaError(
            f"{path}, line {cells.index[at]}: column {column} holds {held}, and needs a number."
        )
    return np.asarray(values)


def number_columns(table: pd.DataFrame, places: Iterable[int], path: PathLike) -> Array:
    """These columns as floats (rows, places), with NaN in gaps."""
    return np.column_stack([numbers(table.iloc[:, place], path, gaps=True) for place in places])


def respelled(cells: pd.Series, spelled: Callable[[str], str]) -> pd.Series:
    """The cells in another spelling, as categories in the order in which they first come."""
    import pandas as pd

    codes, typed = pd.factorize(cells)
    # A blank has the code -1, which picks the "" that is added at the end.
    merged, names = pd.factorize(np.array([*map(spelled, typed.tolist()), ""], object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], names), cells.index)


def _known(columns: Spellings) -> dict[str, str]:
    """The column that each spelling names."""
    return {
        letters_and_digits(other): name
        for name, others in columns.items()
        for other in (name, *others)
    }


def _cell_text(cell: object) -> str:
    """The cell's text, without the apostrophe that kept a spreadsheet from running it."""
    return unguarded(tidied(str(cell)))


def _opened(path: Path) -> AbstractContextManager[TextIO]:
    if suffix_of(path) == ".xlsx":
        return _sheet_as_text(path)
    check_file(path, limit=MAX_TABLE_BYTES)
    return open_text(path)


def _parse(path: Path, file: TextIO, separator: str, width: int, texts: list[int]) -> pd.DataFrame:
    """Each column as numbers with NaN for a blank, or as categories of tidied text."""
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                index_col=False,
                dtype=dict.fromkeys(texts, "category"),
                keep_default_na=False,
                na_values={place: [""] for place in range(width) if place not in texts},
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        raise UvulaError(f"{path} has rows of unequal length, or an unclosed quote.") from error
    for place in [place for place, kind in table.dtypes.items() if kind.kind not in "iuf"]:
        table[place] = respelled(table[place], _cell_text)
    return table


def _without_blanks(path: Path, table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The rows that are not empty, remarks or totals, and the columns that are named or used."""
    filled = np.array([_is_filled(cells) for _, cells in table.items()])  # (columns, rows)
    rows = filled.any(axis=0) & ~_remarks_and_totals(table, names, filled)
    if names and (beyond := filled[len(names) :].any(axis=0) & rows).any():
        raise UvulaError(
            f"{path}, line {table.index[beyond.argmax()]}, has more cells than the header. "
            "Put quotes round a cell that holds the separator, such as a decimal comma."
        )
    named = {place for place, name in enumerate(names) if name}
    kept = [place for place in table if place in named or (filled[place] & rows).any()]
    table = table[kept] if rows.all() else table.loc[rows, kept]
    return table.set_axis([names[place] for place in kept] if names else range(len(kept)), axis=1)


def _is_filled(cells: pd.Series) -> Array:
    values = cells.values
    return np.asarray(values != "" if cells.dtype == "category" else ~np.isnan(values))


def _remarks_and_totals(table: pd.DataFrame, names: list[str], filled: Array) -> Array:
    """Whether each row starts with # or with a word such as Total."""
    found = np.zeros(len(table), bool)
    for place in [place for place, kind in table.dtypes.items() if kind == "category"]:
        cells = table[place].cat.categories.tolist()
        if place == 0 and (remarks := [cell for cell in cells if _REMARK.match(cell)]):
            found |= table[place].isin(remarks).to_numpy()
        if totals := [cell for cell in cells if folded(cell).strip(" :") in _TOTALS]:
            is_total = table[place].isin(totals).to_numpy()
            is_name_column = place < len(names) and names[place] == "name"
            starts_row = ~filled[:place].any(axis=0)
            found |= is_total if is_name_column else is_total & starts_row
    return found


def _sheet_as_text(path: Path, most_rows: int | None = None) -> io.StringIO:
    import openpyxl

    # Our own sheets may be large, since their first rows can be read without the rest.
    check_file(path, limit=MAX_TABLE_BYTES if most_rows and is_marked(path) else MAX_BYTES)
    text = io.StringIO()
    with path.open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()
        rows = islice(sheet.iter_rows(values_only=True), most_rows)
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    text.seek(0)
    return text
