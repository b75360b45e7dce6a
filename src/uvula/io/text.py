"""Text, and tables as people type and save them."""

import csv
import io
import json
import re
from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing
from uvula.io.guard import ascii_head, check_size, reading, suffix_of
from uvula.io.tables.cells import from_csv_text
from uvula.io.tables.dialect import GAPS, named_layout, numeric_layout, plain, split
from uvula.shape.arrays import Array

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xyz", ".xlsx")
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]
_HEAD_LINES = 100
_REMARK = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")
"""A spreadsheet's errors, such as #REF!, start with the same sign."""

Spellings = Mapping[str, Collection[str]]
"""By the name of each known column, the other names that it goes by."""


__all__ = [
    "TABLE_SUFFIXES",
    "header_of",
    "numbers",
    "plain",
    "read_json",
    "read_table",
    "read_text",
]


def read_text(path: Path) -> str:
    """With `\\n` ending each line."""
    check_size(path, [path.stat().st_size])
    found = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0)
    if not found:
        raise UvulaError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    text = str(min(found, key=_unlikeliness))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UvulaError(f"{path}, line {error.lineno}, is not JSON: {error.msg}.") from error


def read_table(
    path: PathLike,
    columns: Spellings,
    *,
    required: Collection[str] = (),
    text: Collection[str] | None = None,
    may_be_bare: bool = False,
) -> pd.DataFrame:
    """A table from delimited text or the first sheet of an `.xlsx`, indexed by line number.

    The header is the line that names the most `columns`. Those take their own names, and others
    stay as typed. If it `may_be_bare` of a header and is, its columns are numbered from 0.
    A column without a name, such as the row names of R and pandas, is called "".
    Cells are stripped text, so that `NA` and `007` stay themselves; `numbers` converts a column.
    If `text` names the columns that must stay text, others may come as numbers, which is faster.
    """
    path = existing(path)
    known = _known(columns)
    with reading(path, "a table"):
        data = (_sheet_as_text(path) if suffix_of(path) == ".xlsx" else read_text(path)).encode()
        head = [line.decode() for line in islice(io.BytesIO(data), _HEAD_LINES)]
        least = 2 if may_be_bare else 1  # One known word above bare numbers is a title's.
        separator, header, first = named_layout(head, known, least) or numeric_layout(head)
        names = [known.get(plain(name), name) for name in header]
        if missing := [name for name in required if name not in names]:
            found = ", ".join(name[:30] for name in header[:12]) or "no header"
            raise UvulaError(f"{path} needs a column named {', '.join(missing)}; it has {found}.")
        if twice := [name for name in required if names.count(name) > 1]:
            raise UvulaError(f"{path} has two columns named {twice[0]}. Remove one.")
        width = max([len(names), *(len(split(line, separator)) for line in head[first:])])
        texts = [k for k in range(width) if text is None or {*names[k : k + 1]} & {*text}]
        body = b"\n" + data[len("".join(head[:first]).encode()) :]
        cells, filled = _parse(path, body, separator, width, texts)
    rows = np.asarray(filled.any(axis=0))
    if cells[0].dtype == object and b"\n#" in body:
        rows &= [not _REMARK.match(cell) for cell in cells[0]]
    if names and (beyond := filled[len(names) :].any(axis=0) & rows).any():
        raise UvulaError(
            f"{path}, line {first + beyond.argmax()}, has more cells than the header. "
            "Put quotes round a cell that holds the separator, such as a decimal comma."
        )
    used = np.asarray((filled & rows).any(axis=1))
    lines = pd.Index(first + np.flatnonzero(rows))
    chosen = slice(1, None) if rows[1:].all() else rows  # A slice copies nothing.
    kept = {k: cells[k][chosen] for k in range(width) if used[k] or any(names[k : k + 1])}
    # Left to itself, pandas would copy text into a type of its own.
    kept |= {k: pd.Series(v, lines, object, copy=False) for k, v in kept.items() if v.dtype == "O"}
    table = pd.DataFrame(kept, lines, copy=False)
    table.columns = [names[k] for k in kept] if names else range(len(kept))
    return table


def header_of(path: Path, columns: Spellings) -> list[str]:
    """Which of `columns` the header names. Quick, however long the table."""
    text = _sheet_as_text(path) if suffix_of(path) == ".xlsx" else ascii_head(path).decode()
    known = _known(columns)
    _, header, _ = named_layout(text.split("\n")[:_HEAD_LINES], known, 1) or ("", [], 0)
    return [known[name] for name in map(plain, header) if name in known]


def numbers(cells: pd.Series, path: PathLike, *, gaps: bool = False) -> Array:
    """A column as floats, with a decimal point or comma. If `gaps`, blanks and `*` become NaN."""
    if cells.dtype.kind in "iuf":
        values = cells.to_numpy(float)
        is_gap = np.isnan(values)
    else:
        tidied = [cell.replace(",", ".").replace("−", "-") for cell in cells.tolist()]
        values = np.asarray(pd.to_numeric(np.array(tidied, object), errors="coerce"), float)
        is_gap = np.isnan(values)
        is_gap[is_gap] = [cell.casefold() in GAPS for cell in cells[is_gap].tolist()]
    wrong = ~np.isfinite(values) & ~(is_gap & gaps)
    if wrong.any():
        at = int(wrong.argmax())
        column = cells.name + 1 if isinstance(cells.name, int | np.integer) else cells.name
        found = "nothing" if is_gap[at] else repr(str(cells.iloc[at])[:40])
        raise UvulaError(
            f"{path}, line {cells.index[at]}: column {column} holds {found}, and needs a number."
        )
    return np.asarray(values)


def _unlikeliness(match: charset_normalizer.CharsetMatch) -> tuple[bool, int]:
    """Every file that we read is mostly ASCII, with no zeros between the letters."""
    start = str(match)[:200]
    letters = len(start.encode("ascii", "ignore").replace(b"\0", b""))
    return letters < 0.6 * len(start), _ENCODINGS.index(match.encoding)


def _known(columns: Spellings) -> dict[str, str]:
    return {plain(other): name for name, others in columns.items() for other in (name, *others)}


def _parse(
    path: Path, body: bytes, separator: str, width: int, texts: list[int]
) -> tuple[list[Array], Array]:
    """Each column, as numbers with NaN for a blank, or as stripped text; and what is filled."""
    # A made-up first row keeps 007 as text, and stops pandas from taking a longer row's first cell
    # for an index.
    pattern = separator.join("text" if place in texts else "0" for place in range(width))
    try:
        table = pd.read_csv(
            io.BytesIO(pattern.encode() + body),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=dict.fromkeys(texts, "category"),
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise UvulaError(f"{path} has rows of unequal length, or an unclosed quote.") from error
    columns, filled = [], []
    for _, cells in table.items():
        if cells.dtype.kind in "iuf":
            columns.append(cells.to_numpy())
            filled.append(~np.isnan(columns[-1]))
        else:
            codes, found = pd.factorize(cells)
            tidied = np.array([*(from_csv_text(str(cell).strip()) for cell in found), ""], object)
            columns.append(tidied[codes])
            filled.append((tidied != "")[codes])
    return columns, np.array(filled) & (np.arange(len(table)) > 0)


def _sheet_as_text(path: Path) -> str:
    import zipfile

    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_size(path, [sum(entry.file_size for entry in archive.infolist())])
    text = io.StringIO()
    with path.open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
            sheet.iter_rows(values_only=True)
        )
    return text.getvalue()
