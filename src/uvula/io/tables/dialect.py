"""Finding a table's header and its separator, among titles and empty lines.

Where more than one separator would fit, CleverCSV decides.
"""

import csv
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from uvula.data.names import letters_and_digits

_SEPARATORS = "\t;,| "
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|\*|nan?", re.IGNORECASE)
_LETTER = re.compile(r"[a-df-zA-DF-Z]")
"""Any but e, which a number such as 1e-3 has too."""
_TRIAL_ROWS = 8
"""How many rows each separator is tried on."""
_NUMBERED_HEADERS = (["0", "1"], ["0", "1", "2"], ["", "0", "1"], ["", "0", "1", "2"])
"""What pandas writes above two or three columns that have no names."""


class Dialect(NamedTuple):
    separator: str
    """A space stands for any run of spaces and tabs."""
    header: list[str]
    """Empty if the table has none."""
    first: int
    """The first line of data, from 0."""


def find_dialect(head: list[str], known: Mapping[str, str], fewest_names: int) -> Dialect:
    """The dialect of a table whose first lines are `head`.

    `known` gives the column for each heading, as `letters_and_digits` spells that. The header is
    the line that names the most of them, if that is at least `fewest_names`. Otherwise the table
    starts with its numbers.
    """
    place = _header_line(head, known, fewest_names)
    if place is None:
        return _dialect_of_numbers(head)
    header = head[place].lstrip("#% ")
    # The header tells a separator from the spaces and decimal commas within the cells below it.
    named = {mark: _count_names(split(header, mark), known) for mark in _SEPARATORS}
    if max(named[mark] for mark in _SEPARATORS.strip(" ")) > 1:
        named[" "] = 0  # A space only separates the words of one column's name.
    marks = [mark for mark in _SEPARATORS if named[mark] == max(named.values()) and mark in header]
    separator = _separator([header, *head[place + 1 :]], marks)
    return _with_row_names(Dialect(separator, split(header, separator), place + 1), head)


def split(line: str, separator: str) -> list[str]:
    """The cells of one line, stripped."""
    line = " ".join(line.split()) if separator == " " else line.rstrip("\n")
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _separator(lines: list[str], marks: list[str]) -> str:
    """Which of the marks separates the cells of these lines."""
    if len(marks) > 1:
        from clevercsv.consistency import ConsistencyDetector
        from clevercsv.dialect import SimpleDialect

        rows = [re.sub(" +", " ", line.strip(" \n")) for line in lines if line.strip()]
        dialects = [SimpleDialect(mark, '"', "") for mark in marks]
        sample = "\n".join(rows[:_TRIAL_ROWS])
        scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
        return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)
    return marks[0] if marks else ","


def _header_line(head: list[str], known: Mapping[str, str], fewest_names: int) -> int | None:
    """The number of the line that names the most known columns, under any separator."""
    most, found = fewest_names - 1, None
    for place, line in enumerate(head):
        if found is not None and most > 1 and _holds_numbers(line):
            break  # The data has begun.
        if not _LETTER.search(line):
            continue
        for mark in _SEPARATORS:
            cells = split(line.lstrip("#% "), mark)
            count = _count_names(cells, known)
            # Spaces separate a title's words too, but few of those are the names of columns.
            is_title = mark == " " and count < min(len(cells) / 2, 3)
            if count > most and not is_title and _count_numbers(cells) <= count:
                most, found = count, place
    return found


def _dialect_of_numbers(head: list[str]) -> Dialect:
    """The table starts at the first of the lines that hold the usual count of numbers."""
    places = [place for place, line in enumerate(head) if _holds_numbers(line)]
    if not places:
        return Dialect(",", [], 0)
    last = [head[place] for place in places[-_TRIAL_ROWS:]]  # Titles come first.
    # A decimal comma is no separator: splitting at it leaves some that are not numbers.
    shares = {mark: _share_of_numbers(last[len(last) // 2 :], mark) for mark in _SEPARATORS}
    separator = _separator(last, [mark for mark in shares if shares[mark] == max(shares.values())])
    rows = {place: [cell for cell in split(head[place], separator) if cell] for place in places}
    counts = {place: _count_numbers(row) for place, row in rows.items()}
    usual = Counter(reversed(counts.values())).most_common(1)[0][0]

    def is_data(place: int) -> bool:
        """A row that is short or mistyped is still data, and must not pass for a title."""
        is_mistyped = len(rows[place]) == usual and counts[place] > 1 and separator != " "
        is_short = len(rows[place]) > 1 and bool(_NUMBER.fullmatch(rows[place][0]))
        return counts[place] == usual or is_short or is_mistyped

    first = next(filter(is_data, places))
    return _with_header(Dialect(separator, [], first), head)


def _with_header(headless: Dialect, head: list[str]) -> Dialect:
    """The line above the numbers names them if it has a word for each, or pandas's 0, 1, 2."""
    separator, _, first = headless
    row = split(head[first], separator)
    if row in _NUMBERED_HEADERS:
        return Dialect(separator, [f"column {cell}" if cell else "" for cell in row], first + 1)
    above = split(head[first - 1].lstrip("#% "), separator)
    named = _with_row_names(Dialect(separator, above, first), head)
    # A separator at the end of each line makes a column that needs no name.
    is_named = all(name or not cell for name, cell in zip(named.header[1:], row[1:], strict=False))
    is_header = len(named.header) == len(row) and is_named and not _count_numbers(above)
    # Words between spaces are a title, unless the last is in quotes or ends in an axis.
    is_title = separator == " " and not re.search(r'["xyzXYZ]\s*$', head[first - 1])
    return named if first and is_header and not is_title else headless


def _with_row_names(found: Dialect, head: list[str]) -> Dialect:
    """R's `write.table` starts each row with its name in quotes, and gives those no heading."""
    separator, header, first = found
    row = "".join(head[first : first + 1])
    is_quoted = row.startswith('"') and head[first - 1].startswith('"')
    if is_quoted and len(split(row, separator)) == len(header) + 1:
        return Dialect(separator, ["", *header], first)
    return found


def _holds_numbers(line: str) -> bool:
    """Whether, under some separator, two or more cells are numbers, and at least half of them."""
    rows = ([cell for cell in split(line, mark) if cell] for mark in _SEPARATORS if mark in line)
    return any(_count_numbers(row) >= max(2, len(row) / 2) for row in rows)


def _share_of_numbers(lines: list[str], separator: str) -> float:
    """Among the cells of these lines. 0 if the separator splits none of them."""
    cells = [cell for line in lines for cell in split(line, separator) if cell]
    return _count_numbers(cells) / len(cells) if len(cells) > len(lines) else 0


def _count_names(cells: list[str], known: Mapping[str, str]) -> int:
    return len({known[name] for name in map(letters_and_digits, cells) if name in known})


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
