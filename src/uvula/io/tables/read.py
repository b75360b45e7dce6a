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

from uvula.data.names import letters_and_digits, tidied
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
_REMARK = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")
"""A spreadsheet's errors, such as #REF!, start with the same sign."""

_TOTALS = ("total", "totals", "subtotal", "grand total")
"""How a row starts that a spreadsheet sums from the others."""

Spellings = Mapping[str, Collection[str]]
"""By the name of each known column, the other names that it goes by."""


def read_table(
    path: PathLike,
    columns: Spellings,
    *,
    required: Collection[str] = (),
    text: Collection[str] | None = None,
    may_be_bare: bool = False,
    unheaded: Sequence[str] = (),
) -> pd.DataFrame:
    """A table, indexed by line number.

    The header is the line that names the most `columns`. Those take their own names, and others
    stay as typed. If it `may_be_bare` of a header and is, its columns are numbered from 0.
    A column without a name, such as the row names of R and pandas, is called "".
    `unheaded` names further columns that a format leaves out of its header.
    Cells are stripped text, so that `NA` and `007` stay themselves; `numbers` converts a column.
    For a long table, `text` names the columns that must stay text. Others may then come as
    numbers, and all text comes as categories, which takes far less time and memory.
    """
    path, known = existing(path), _known(columns)
    with reading(path, "a table"), _opened(path) as file:
        head = list(islice(file, _HEAD_LINES))
        least = 2 if may_be_bare else 1  # One known word above bare numbers is a title's.
        separator, header, first = find_dialect(head, known, least)
        names = [known.get(letters_and_digits(name), _tidied(name)) for name in header]
        if missing := [name for name in required if name not in names]:
            found = ", ".join(name[:30] for name in header[:12]) or "no header"
            raise UvulaError(f"{path} needs a column named {', '.join(missing)}; it has {found}.")
        if twice := [name for name in required if names.count(name) > 1]:
            raise UvulaError(f"{path} has two columns named {twice[0]}. Remove one.")
        width = max([1, len(names), *(len(split(line, separator)) for line in head[first:])])
        names += unheaded[: width - len(names)] if names else []
        texts = [k for k in range(width) if text is None or {*names[k : k + 1]} & {*text}]
        file.seek(0)
        for _ in range(first):
            file.readline()
        table = _parse(path, file, separator, width, texts)
    table.index += first + 1
    table = _without_blanks(path, table, names)
    return table.astype(object) if text is None else table


def header_of(path: Path, columns: Spellings) -> list[str]:
    """Which of `columns` the header names. Quick, however long the table."""
    is_sheet, known = suffix_of(path) == ".xlsx", _known(columns)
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
        is_gap = np.array([cell.casefold() in GAPS for cell in typed], bool)[codes]
    wrong = ~np.isfinite(values) & ~(is_gap & gaps)
    if wrong.any():
        at = int(wrong.argmax())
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

    codes, typed = pd.factorize(cells)  # A blank's code is -1, so it takes the last.
    merged, names = pd.factorize(np.array([*map(spelled, typed.tolist()), ""], object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], names), cells.index)


def _known(columns: Spellings) -> dict[str, str]:
    return {
        letters_and_digits(other): name
        for name, others in columns.items()
        for other in (name, *others)
    }


def _tidied(cell: object) -> str:
    """A Mac may spell `é` as two characters where Windows has one. They are one name."""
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
        table[place] = respelled(table[place], _tidied)
    return table


def _without_blanks(path: Path, table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The rows that are not empty, remarks or totals, and the columns that are named or used."""
    columns = [cells.values for _, cells in table.items()]
    filled = np.array([k != "" if k.dtype == "category" else ~np.isnan(k) for k in columns])
    rows = np.asarray(filled.any(axis=0))
    for place in [place for place, kind in table.dtypes.items() if kind == "category"]:
        cells = table[place].cat.categories.tolist()
        remarks = [cell for cell in cells if place == 0 and _REMARK.match(cell)]
        rows &= ~table[place].isin(remarks).to_numpy() if remarks else True
        totals = [cell for cell in cells if cell.casefold().strip(" :") in _TOTALS]
        if totals:
            may_start = ~filled[:place].any(axis=0) | (names[place : place + 1] == ["name"])
            rows &= ~(table[place].isin(totals).to_numpy() & may_start)
    if names and (beyond := filled[len(names) :].any(axis=0) & rows).any():
        raise UvulaError(
            f"{path}, line {table.index[beyond.argmax()]}, has more cells than the header. "
            "Put quotes round a cell that holds the separator, such as a decimal comma."
        )
    kept = [k for k in table if any(names[k : k + 1]) or (filled[k] & rows).any()]
    table = table[kept] if rows.all() else table.loc[rows, kept]
    return table.set_axis([names[k] for k in kept] if names else range(len(kept)), axis=1)


def _sheet_as_text(path: Path, most_rows: int | None = None) -> io.StringIO:
    import openpyxl

    check_file(path, limit=MAX_TABLE_BYTES if most_rows and is_marked(path) else MAX_BYTES)
    text = io.StringIO()
    with path.open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()
        rows = islice(sheet.iter_rows(values_only=True), most_rows)
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    text.seek(0)
    return text
