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
    return found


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
    return found


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells)
