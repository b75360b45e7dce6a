"""Text, and tables as people type and save them."""

import csv
import io
import warnings
from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from uvula.errors import UvulaError
from uvula.io.cells import from_csv_text
from uvula.io.dialect import GAPS, named_layout, numeric_layout, plain, split
from uvula.io.files import PathLike, existing
from uvula.io.guard import ascii_head, check_size, reading, suffix_of
from uvula.shape.arrays import Array

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xyz", ".xlsx")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEAD_LINES = 100

Spellings = Mapping[str, Collection[str]]
"""By the name of each known column, the other names that it goes by."""


__all__ = ["TABLE_SUFFIXES", "header_of", "numbers", "plain", "read_table", "read_text"]


def read_text(path: Path) -> str:
    """With `\\n` ending each line."""
    check_size(path, [path.stat().st_size])
    text = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0)
    if not text:
        raise UvulaError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    best = str(min(text, key=lambda match: _ENCODINGS.index(match.encoding)))
    return best.replace("\r\n", "\n").replace("\r", "\n")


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
        texts = {k: object for k in range(width) if text is None or {*names[k : k + 1]} & {*text}}
        # The empty first line stops pandas from taking a longer row's first cell for an index.
        body = b"\n" + data[len("".join(head[:first]).encode()) :]
        cells = _parse(path, body, separator, width, texts)
    filled = np.array([c != "" if c.dtype == object else ~np.isnan(c) for c in cells])
    rows = filled.any(axis=0)
    if cells[0].dtype == object and b"\n#" in body:
        rows &= [not cell.startswith("#") for cell in cells[0]]
    if names and (beyond := filled[len(names) :].any(axis=0) & rows).any():
        raise UvulaError(
            f"{path}, line {first + beyond.argmax()}, has more cells than the header. "
            "Put quotes round a cell that holds the separator, such as a decimal comma."
        )
    keep = [k for k in range(width) if any(names[k : k + 1]) or (filled[k] & rows).any()]
    lines = pd.Index(first + np.flatnonzero(rows))
    chosen = slice(1, None) if rows[1:].all() else rows  # A slice copies nothing.
    kept = {k: pd.Series(cells[k][chosen], lines, cells[k].dtype, copy=False) for k in keep}
    table = pd.DataFrame(kept, copy=False)
    table.columns = [names[k] for k in keep] if names else range(len(keep))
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
        values, is_gap = cells.to_numpy(float), cells.isna().to_numpy()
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
    return values


def _known(columns: Spellings) -> dict[str, str]:
    return {plain(other): name for name, others in columns.items() for other in (name, *others)}


def _parse(
    path: Path, body: bytes, separator: str, width: int, texts: Mapping[int, type]
) -> list[Array]:
    """Each column, as numbers with NaN for an empty cell, or as stripped text."""
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                dtype=texts,
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        raise UvulaError(f"{path} has rows of unequal length, or an unclosed quote.") from error
    columns = [cells.to_numpy() for _, cells in table.items()]
    for place, cells in enumerate(columns):
        if cells.dtype.kind not in "iuf":
            codes, found = pd.factorize(cells)
            tidied = [from_csv_text(str(cell).strip()) for cell in found.tolist()]
            columns[place] = np.array([*tidied, ""], object)[codes]
    return columns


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
