"""Finding a table's separator, its header and its first row, among titles and empty lines."""

import csv
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

GAPS = ("", "*", "na", "nan", "n/a", "#n/a", "null")
"""How people and programs mark a missing number."""
_SEPARATORS = "\t;,| "
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|\*|nan?", re.IGNORECASE)
_TRIAL_ROWS = 30


class Dialect(NamedTuple):
    separator: str
    header: list[str]
    first: int
    """The first line of data, from 0."""


def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    if '"' not in line:
        return line.rstrip("\n").split(separator)
    return next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True))


def named_layout(head: list[str], known: Mapping[str, str], least: int) -> Dialect | None:
    """By the line that names the most known columns, if that is at least `least`."""
    best, found = least - 1, None
    for number, line in enumerate(head):
        if found and best > 1 and _count_numbers(split(line, found.separator)) > 1:
            break  # The data has begun.
        if not re.search(r"[a-df-zA-DF-Z]", line):
            continue
        for separator in _SEPARATORS:
            cells = [cell.strip() for cell in split(line.lstrip("#% "), separator)]
            count = len({known[name] for name in map(plain, cells) if name in known})
            # Spaces also part the words of a title, and those of one column's name.
            parted = found is not None and found.first == number + 1 and best > 1
            is_words = separator == " " and (parted or count < min(len(cells) / 2, 3))
            if count > best and not is_words and _count_numbers(cells) <= count:
                best, found = count, Dialect(separator if cells[1:] else ",", cells, number + 1)
    return found and _with_row_names(found, head)


def numeric_layout(head: list[str]) -> Dialect:
    """By the separator under which the most lines hold the same count of numbers."""
    best, found = (0, 0.0), Dialect(",", [], 0)
    lines = [k for k, line in enumerate(head) if re.search(r"\d", line)][:_TRIAL_ROWS]
    for separator in _SEPARATORS:
        rows = {k: [cell for cell in split(head[k], separator) if cell.strip()] for k in lines}
        counts = {k: _count_numbers(row) for k, row in rows.items()}
        numeric = [k for k in lines if counts[k] >= max(2, len(rows[k]) / 2)]
        if numeric:
            # Titles come first, so a tie goes to the later count.
            usual = Counter(counts[k] for k in reversed(numeric)).most_common(1)[0][0]
            alike = [k for k in numeric if counts[k] == usual]
            score = len(alike), sum(counts[k] / len(rows[k]) for k in alike)
            if score > best:
                # A row that is short or mistyped is still data, and must not pass for a title.
                first = next(k for k in numeric if k in alike or _count_numbers(rows[k][:1]))
                best, found = score, Dialect(separator, [], first)
    return _with_header(found, head) if best[0] else found


def _with_header(bare: Dialect, head: list[str]) -> Dialect:
    """The line above the numbers names them if it has a word for each, or pandas's 0, 1, 2."""
    separator, _, first = bare
    row = [cell.strip() for cell in split(head[first], separator)]
    if row in (["0", "1"], ["0", "1", "2"], ["", "0", "1"], ["", "0", "1", "2"]):
        return Dialect(separator, [cell and f"column {cell}" for cell in row], first + 1)
    above = [cell.strip() for cell in split(head[first - 1].lstrip("#% "), separator)]
    named = _with_row_names(Dialect(separator, above, first), head)
    is_header = len(named.header) == len(row) and all(above[1:]) and not _count_numbers(above)
    # Spaces also part the words of a title.
    is_title = separator == " " and not re.search(r'["xyzXYZ]\s*$', head[first - 1])
    return named if first and is_header and not is_title else bare


def _with_row_names(found: Dialect, head: list[str]) -> Dialect:
    """R's `write.table` starts each row with its name in quotes, and gives those no heading."""
    separator, header, first = found
    row = "".join(head[first : first + 1])
    is_r = row[:1] == head[first - 1][:1] == '"' and len(split(row, separator)) == len(header) + 1
    return Dialect(separator, ["", *header], first) if is_r else found


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells)
