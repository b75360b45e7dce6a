"""Whole columns as text at once, for CSV and spreadsheets.

A column is an array (..., width) of bytes, padded anywhere with zeros. Rows are made by laying
columns side by side and dropping the zeros, which is many times faster than formatting each cell.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from uvula.shape.arrays import Array

# A sign that starts a formula, then a function call, a DDE link, or arithmetic or a reference.
# Phone labels such as @, @:, -, =n and @(r) are none of these.
_FORMULA = re.compile(r"""\s*(?:[=+\-@].*(?:[\w.]\s*\(|\|[^|]*!)|=.*[\d"'&])""", re.DOTALL)


def csv_text(text: str) -> str:
    """One cell, exact unless a spreadsheet would run it, when it gains an apostrophe."""
    if _FORMULA.match(text):
        text = f"'{text}"
    if re.search(r'[",;\t\r\n]|^\s|\s$', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def from_csv_text(text: str) -> str:
    """Without the apostrophe that `csv_text` may have added."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text, 1) else text


def text_cells(texts: Iterable[str]) -> Array:
    encoded = np.array([text.encode() for text in texts], "S")
    return encoded.view(np.uint8).reshape(len(encoded), encoded.itemsize)


def number_cells(values: Array, decimals: int = 0) -> Array:
    """Rounded, without needless zeros, and empty for NaN. At most 18 digits in all."""
    missing = np.isnan(values)
    scaled = np.rint(np.where(missing, 0, values) * 10.0**decimals) if decimals else values
    rest = np.abs(np.where(missing, 0, scaled)).astype(np.int64)
    width = max(len(str(rest.max(initial=0))), decimals + 1)
    if width < 10:
        rest = rest.astype(np.int32)
    cells = np.zeros((width + 2, *values.shape), np.uint8)
    cells[0] = (scaled < 0) * np.uint8(ord("-"))
    shown = np.zeros(values.shape, bool)
    for power in range(width):
        higher = rest // 10
        digit = (rest - 10 * higher).astype(np.uint8)
        if power == decimals:
            cells[-1 - power] = shown * np.uint8(ord("."))
            shown = ~missing
        else:
            shown = shown | (digit > 0) if power < decimals else rest > 0
        cells[-1 - power - (power >= decimals)] = (digit + ord("0")) * shown
        rest = higher
    return np.moveaxis(cells, 0, -1)


def join_cells(parts: Sequence[Array | bytes]) -> bytes:
    """Columns, broadcast against each other, and the fixed text between them, as rows."""
    columns = [np.frombuffer(part, np.uint8) if isinstance(part, bytes) else part for part in parts]
    rows = np.broadcast_shapes(*(column.shape[:-1] for column in columns))
    spread = [np.broadcast_to(column, (*rows, column.shape[-1])) for column in columns]
    return np.concatenate(spread, axis=-1).tobytes().translate(None, b"\0")


def csv_rows(columns: Sequence[Array | bytes]) -> bytes:
    return join_cells([*(part for column in columns for part in (b",", column)), b"\n"][1:])
