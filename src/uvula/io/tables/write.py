"""Result tables as CSV, or as a spreadsheet in which every label is text."""

import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

from uvula.errors import UvulaError
from uvula.io.files import PathLike, replacing
from uvula.io.guard import by_suffix
from uvula.io.protect import EXPORT_MARK, check_not_labels
from uvula.io.tables.cells import csv_rows, csv_text, join_cells, number_cells, text_cells
from uvula.shape.arrays import Array

MAX_SHEET_ROWS = 2**20 - 1
_WRITERS = {".csv": "tables.write:_write_csv", ".xlsx": "tables.write:_write_sheet"}
_CHUNK_BYTES = 2**22

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = (
    f"{_SCHEMAS}/spreadsheetml/2006/main",
    f"{_SCHEMAS}/officeDocument/2006/relationships",
)
_TYPE = "application/vnd.openxmlformats-"
_LINK = (
    f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/%s" Target="%s"/></Relationships>'
)
_WORKBOOK = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPE}package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        '<Override PartName="/xl/workbook.xml" '
        f'ContentType="{_TYPE}officedocument.spreadsheetml.sheet.main+xml"/>'
        '<Override PartName="/xl/worksheets/sheet1.xml" '
        f'ContentType="{_TYPE}officedocument.spreadsheetml.worksheet+xml"/></Types>'
    ),
    "_rels/.rels": _LINK % ("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _LINK % ("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}">'
        '<sheets><sheet name="uvula" sheetId="1" r:id="rId1"/></sheets></workbook>'
    ),
}
"""The least that a spreadsheet needs beside its sheet. Libraries take minutes on a million rows."""


def check_table_output(path: PathLike) -> None:
    """Refuse, before any work, a name that `write_table` would refuse."""
    by_suffix(Path(path), _WRITERS, "a table")
    check_not_labels(path)


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Save the columns, without the index, as `.csv` (UTF-8) or `.xlsx`.

    Labels are exact, except that in a CSV a cell that a spreadsheet would run gains an apostrophe.
    """
    check_table_output(path)
    if Path(path).suffix.lower() == ".xlsx" and len(frame) > MAX_SHEET_ROWS:
        raise UvulaError(
            f"{path} would have {len(frame):,} rows; a sheet holds {MAX_SHEET_ROWS:,}. Write .csv."
        )
    with replacing(path) as partial:
        by_suffix(partial, _WRITERS, "a table")(frame, partial)


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        file.write(csv_rows([csv_text(str(name)).encode() for name in frame.columns]))
        file.writelines(map(csv_rows, _chunks(frame, csv_text, lambda cells: cells)))


def _write_sheet(frame: pd.DataFrame, path: Path) -> None:
    header = "".join(_sheet_text(str(name)) for name in frame.columns)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = EXPORT_MARK
        for name, content in _WORKBOOK.items():
            archive.writestr(name, content)
        with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=frame.size > 2**25) as sheet:
            sheet.write(f'<worksheet xmlns="{_MAIN}"><sheetData><row>{header}</row>'.encode())
            for columns in _chunks(frame, _sheet_text, _sheet_numbers):
                rows = join_cells([b"<row>", *columns, b"</row>"])
                sheet.write(rows.replace(b"<c><v></v></c>", b"<c/>"))
            sheet.write(b"</sheetData></worksheet>")


def _sheet_text(text: str) -> str:
    # XML cannot hold control characters; spreadsheets spell them, and that spelling, as _xHHHH_.
    special = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
    safe = re.sub(special, lambda match: f"_x{ord(match[0]):04X}_", escape(text))
    spaced = ' xml:space="preserve"' if text != text.strip() else ""
    return f'<c t="inlineStr"><is><t{spaced}>{safe}</t></is></c>' if text else "<c/>"


def _sheet_numbers(cells: Array) -> Array:
    before, after = (np.repeat(text_cells([tag]), len(cells), 0) for tag in ("<c><v>", "</v></c>"))
    return np.hstack([before, cells, after])


def _chunks(
    frame: pd.DataFrame, text: Callable[[str], str], number: Callable[[Array], Array]
) -> Iterator[list[Array]]:
    """The cells of each column, for a few thousand rows at a time."""
    columns = [_column(cells, text, number) for _, cells in frame.items()]
    width = sum(column(slice(1)).shape[-1] + 20 for column in columns)
    step = max(1, _CHUNK_BYTES // max(width, 1))
    for first in range(0, len(frame), step):
        yield [column(slice(first, first + step)) for column in columns]


def _column(
    cells: pd.Series, text: Callable[[str], str], number: Callable[[Array], Array]
) -> Callable[[slice], Array]:
    if cells.dtype.kind in "iuf":
        values = cells.to_numpy(float, na_value=np.nan)
        largest = np.nanmax(np.abs(values), initial=0)
        if largest < 1e15:
            digits = 7 if cells.dtype == np.float32 else 10
            decimals = int(np.clip(digits - np.ceil(np.log10(largest or 1)), 0, 17))
            return lambda rows: number(
                number_cells(values[rows], decimals if cells.dtype.kind == "f" else 0)
            )
    codes, labels = pd.factorize(cells)
    spelled = text_cells([*(text(str(label)) for label in labels.tolist()), text("")])
    return lambda rows: spelled[codes[rows]]
