"""Praat's TextGrids, in the long or the short text format.

Praat reads both as one stream of numbers and quoted texts, and passes over everything else.
"""

import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from uvula.data.textgrid import SAME_TIME_S, Interval, TextGrid, Tier
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import ascii_head, reading, suffix_of
from uvula.io.labels.intervals import holds_intervals, read_intervals
from uvula.io.text import read_text

_TOKEN = re.compile(
    r"""
    "(?:[^"]++|"")*+"                           # A text, in which a quote is doubled.
    | (?<![^\s=])[-+]?\.?\d[\d.,eE+-]*+(?!\S)   # A number that stands alone, unlike [1].
    | !.*                                       # A remark.
    """,
    re.VERBOSE,
)


def read_textgrid(path: PathLike) -> TextGrid:
    """Open a TextGrid, or a table of intervals with the columns start, end and label.

    Parameters
    ----------
    path
        A TextGrid in Praat's long or short text format, or a `.csv`, `.tsv`, `.txt` or `.xlsx`.

    Returns
    -------
    TextGrid
        Its intervals are in order of time, and their labels have no spaces around them.

    Examples
    --------
    >>> grid = uvula.read_textgrid("demo/speech.TextGrid")
    >>> "phones" in [tier.name for tier in grid.tiers]
    True
    """
    path = existing(path)
    is_table = suffix_of(path) in (".csv", ".tsv", ".xlsx") or (
        suffix_of(path) == ".txt" and holds_intervals(path)
    )
    grid = read_intervals(path) if is_table else _read_praat(path)
    _check_times(grid, path)
    return grid


def _read_praat(path: Path) -> TextGrid:
    with reading(path, "a TextGrid"):
        text = "" if ascii_head(path).startswith(b"ooBinaryFile") else read_text(path)
        start = re.search(r'"ooTextFile[^"]*"[^"]*"TextGrid"', text, re.IGNORECASE)
        if start is None:
            raise UvulaError(
                f"{path} is not a TextGrid in text form. In Praat, use Save as text file."
            )
        tokens = (token for token in _TOKEN.findall(text, start.end()) if token[0] != "!")
        start_s, end_s = _number(tokens), _number(tokens)
        tiers = tuple([_tier(tokens) for _ in range(int(_number(tokens)))])
        if next(tokens, None):
            raise UvulaError(f"{path} holds more than its `size` lines say. Correct those.")
    return TextGrid(tiers, start_s, end_s)


def _check_times(grid: TextGrid, path: Path) -> None:
    for tier in grid.tiers:
        for interval in tier.intervals:
            if interval.end_s < interval.start_s:
                raise UvulaError(
                    f"{path}: in tier {tier.name!r}, the interval at {interval.start_s} s ends "
                    "before it starts."
                )
        pairs = pairwise(tier.intervals)
        overlaps_s = [
            later.start_s for one, later in pairs if one.end_s - later.start_s > SAME_TIME_S
        ]
        if overlaps_s:
            message = f"{path}: in tier {tier.name!r}, intervals overlap at {overlaps_s[0]} s."
            warnings.warn(message, UvulaWarning, stacklevel=3)


def write_textgrid(grid: TextGrid, path: PathLike) -> None:
    """Save a TextGrid in Praat's long text format, as UTF-8.

    Parameters
    ----------
    grid
        Gaps between its intervals become empty intervals, since Praat allows no gaps.
    path
        The file to write, usually ending in `.TextGrid`.
    """
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_span_lines(grid)]
    lines += ["tiers? <exists>", f"size = {len(grid.tiers)}", "item []:"]
    for number, tier in enumerate(grid.tiers, 1):
        lines.append(f"    item [{number}]:")
        lines += [f"        {line}" for line in _tier_lines(tier, grid)]
    with replacing(path) as partial:
        partial.write_text("\n".join([*lines, ""]), encoding="utf-8")


def _span_lines(grid: TextGrid) -> list[str]:
    return [f"xmin = {float(grid.start_s)}", f"xmax = {float(grid.end_s)}"]


def _tier_lines(tier: Tier, grid: TextGrid) -> list[str]:
    kind, items = ("TextTier", "points") if tier.is_points else ("IntervalTier", "intervals")
    intervals = tier.intervals if tier.is_points else list(_without_gaps(tier, grid))
    lines = [f'class = "{kind}"', f"name = {_quoted(tier.name)}", *_span_lines(grid)]
    lines.append(f"{items}: size = {len(intervals)}")
    for place, (start_s, end_s, label) in enumerate(intervals, 1):
        lines.append(f"{items} [{place}]:")
        if tier.is_points:
            lines += [f"    number = {float(start_s)}", f"    mark = {_quoted(label)}"]
        else:
            lines += [f"    xmin = {float(start_s)}", f"    xmax = {float(end_s)}"]
            lines.append(f"    text = {_quoted(label)}")
    return lines


def _number(tokens: Iterator[str]) -> float:
    return float(next(tokens).replace(",", ".")) + 0.0  # Adding zero turns -0 into 0.


def _text(tokens: Iterator[str]) -> str:
    token = next(tokens)
    if token[0] != '"':
        raise ValueError("a number where a text belongs")
    return token[1:-1].replace('""', '"').strip()


def _tier(tokens: Iterator[str]) -> Tier:
    is_points = {"intervaltier": False, "texttier": True}[_text(tokens).lower()]
    name = _text(tokens)
    _start_s, _end_s, count = _number(tokens), _number(tokens), _number(tokens)
    intervals = []
    for _ in range(int(count)):
        start_s = _number(tokens)
        end_s = start_s if is_points else _number(tokens)
        intervals.append(Interval(start_s, end_s, _text(tokens)))
    return Tier(name, tuple(sorted(intervals, key=lambda interval: interval[:2])), is_points)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _without_gaps(tier: Tier, grid: TextGrid) -> Iterator[Interval]:
    reached = grid.start_s
    for interval in tier.intervals:
        if interval.start_s > reached:
            yield Interval(reached, interval.start_s, "")
        yield interval
        reached = interval.end_s
    if reached < grid.end_s:
        yield Interval(reached, grid.end_s, "")
