"""Text, and tables as people type and save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing
from uvula.io.guard import ascii_head, check_size, reading, suffix_of
from uvula.shape.arrays import Array

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xyz", ".xlsx")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;,| "
_HEAD_LINES = 100
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GAPS = ("", "*", "na", "nan", "n/a", "#n/a", "null")

Spellings = Mapping[str, Collection[str]]
"""By the name of each known column, the other names that it goes by."""


def read_text(path: Path) -> str:
    """With `\\n` ending each line."""
    check_size(path, [path.stat().st_size])
    text = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0)
    if not text:
        raise UvulaError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    best = str(min(text, key=lambda match: _ENCODINGS.index(match.encoding)))
    return best.replace("\r\n", "\n").replace("\r", "\n")


def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def read_table(
    path: PathLike,
    columns: Spellings,
    *,
    required: Collection[str] = (),
    text: Collection[str] | None = None,
) -> pd.DataFrame:
    """A table from delimited text or the first sheet of an `.xlsx`, indexed by line number.

    The header is the line that names the most `columns`. Those take their own names, and others
    stay as typed. A table of numbers may have no header; its columns are then numbered from 0.
    Cells are stripped text, so that `NA` and `007` stay themselves; `numbers` converts a column.
    If `text` names the columns that must stay text, others may come as numbers, which is faster.
    """
    path = existing(path)
    known = _known(columns)
    with reading(path, "a table"):
        data = (_sheet_as_text(path) if suffix_of(path) == ".xlsx" else read_text(path)).encode()
        head = [line.decode() for line in islice(io.BytesIO(data), _HEAD_LINES)]
        separator, header, first = _named_layout(head, known) or _numeric_layout(head)
        names = [known.get(plain(name), name) for name in header]
        if missing := [name for name in required if name not in names]:
            found = ", ".join(name[:30] for name in header[:12]) or "no header"
            raise UvulaError(f"{path} needs a column named {', '.join(missing)}; it has {found}.")
        if twice := [name for name in required if names.count(name) > 1]:
            raise UvulaError(f"{path} has two columns named {twice[0]}. Remove one.")
        width = max([len(names), *(len(_split(line, separator)) for line in head[first:])])
        texts = [k for k, name in enumerate(names) if name in (text or ())]
        try:
            table = pd.read_csv(
                io.BytesIO(b"".join([b"\n", data[len("".join(head[:first]).encode()) :]])),
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                dtype=str if text is None else dict.fromkeys(texts, "category"),
                na_filter=text is not None,
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            raise UvulaError(f"{path} has rows of unequal length, or an unclosed quote.") from error
    table.index += first
    for place in table.select_dtypes(exclude="number"):
        codes, cells = pd.factorize(table[place])
        cells = np.array([*(str(cell).strip() for cell in cells.tolist()), ""], object)
        table[place] = pd.Series(cells[codes], table.index, object)
    filled = table.notna() & table.ne("")
    remarks = table[0].isin([cell for cell in table[0].unique() if str(cell).startswith("#")])
    table = table[filled.any(axis=1) & ~remarks]
    if names and (beyond := filled.loc[table.index, len(names) :].any(axis=1)).any():
        raise UvulaError(
            f"{path}, line {beyond.idxmax()}, has more cells than the header. "
            "Put quotes round a cell that holds the separator, such as a decimal comma."
        )
    keep = [k for k in range(width) if (k < len(names) and names[k]) or filled[k].any()]
    return table[keep].set_axis([names[k] if names else n for n, k in enumerate(keep)], axis=1)


def header_of(path: Path, columns: Spellings) -> list[str]:
    """Which of `columns` the header names. Quick, however long the table."""
    text = _sheet_as_text(path) if suffix_of(path) == ".xlsx" else ascii_head(path).decode()
    known = _known(columns)
    _, header, _ = _named_layout(text.split("\n")[:_HEAD_LINES], known) or ("", [], 0)
    return [known[name] for name in map(plain, header) if name in known]


def numbers(cells: pd.Series, path: PathLike, *, gaps: bool = False) -> Array:
    """A column as floats, with a decimal point or comma. If `gaps`, blanks and `*` become NaN."""
    if cells.dtype.kind in "iuf":
        values, is_gap = cells.to_numpy(float), cells.isna().to_numpy()
    else:
        tidied = [cell.replace(",", ".").replace("−", "-") for cell in cells.tolist()]
        values = np.asarray(pd.to_numeric(np.array(tidied, object), errors="coerce"), float)
        is_gap = np.isnan(values)
        is_gap[is_gap] = [cell.casefold() in _GAPS for cell in cells[is_gap].tolist()]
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


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    cells = next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _named_layout(head: list[str], known: Mapping[str, str]) -> tuple[str, list[str], int] | None:
    """The separator, the header and the first line of data, if a line names known columns."""
    best, found = 0.0, None
    for number, line in enumerate(head):
        if not any(name in plain(line) for name in known):
            continue
        for separator in _SEPARATORS:
            cells = _split(line.lstrip("#% "), separator)
            count = len({known[name] for name in map(plain, cells) if name in known})
            if separator == " " and 2 * count < len(cells):
                continue  # A sentence that mentions a column.
            if count > best:
                best, found = count, (separator if len(cells) > 1 else ",", cells, number + 1)
        if best == len(set(known.values())):
            break
    return found


def _numeric_layout(head: list[str]) -> tuple[str, list[str], int]:
    """The separator under which most lines are rows of numbers, and the first such line."""
    best, found = (0, 0.0), (",", 0)
    for separator in _SEPARATORS:
        rows = [[cell for cell in _split(line, separator) if cell] for line in head]
        counts = [sum(bool(_NUMBER.fullmatch(cell)) for cell in row) for row in rows]
        numeric = [k for k, count in enumerate(counts) if count >= max(2, len(rows[k]) / 2)]
        if numeric:
            usual = Counter(len(rows[k]) for k in numeric).most_common(1)[0][0]
            score = len(numeric), sum(counts[k] / len(rows[k]) for k in numeric)
            if score > best:
                first = next(
                    k for k in numeric if len(rows[k]) == usual or counts[k] == len(rows[k])
                )
                best, found = score, (separator, first)
    return found[0], [], found[1]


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
