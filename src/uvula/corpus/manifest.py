"""A corpus as a table with a row per recording, read as people type and save it."""

import os
import re
import warnings
from collections import defaultdict
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pandas as pd

from uvula.api.pairing import COMPANIONS, few, pair
from uvula.corpus.folder import SpeakerRule, names_of, speaker_of
from uvula.corpus.results import Entry
from uvula.data.names import folded, letters_and_digits
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.tables.cells import GAPS
from uvula.io.tables.read import numbers, read_table

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
SPELLINGS = {
    "video": ("video", "videos", "video file", "video path", "file", "file name", "path"),
    "speaker": ("speaker", "speakers", "speaker id", "participant", "talker", "subject"),
    "textgrid": ("textgrid", "textgrids", "textgrid file", "textgrid path"),
    "audio": ("audio", "audio file", "audio path", "wav"),
    "labels": ("labels", "label file", "labels file"),
    "model": ("model", "model file"),
    "pixel_mm": ("pixel mm", "pixel size", "pixel size mm", "mm per pixel", "pixel spacing"),
    "fps": ("fps", "frame rate", "frame rate hz", "frame rate fps", "frames per second"),
    "offset_s": ("offset s", "offset", "audio offset", "audio offset s"),
}
"""The first spelling that a manifest has is taken; any other stays the user's own column."""
_UNITS = {"pixel_mm": "mm", "fps": "fps|hz|frames/s", "offset_s": "s"}
"""The columns of numbers, and what may follow the number in a cell."""
TYPO_SIMILARITY = 0.85
"""By difflib's ratio: about one wrong letter in seven. Chosen by judgement."""
_BLANKS = (*GAPS, "none", "-")


def read_manifest(
    path: Path, speakers: SpeakerRule | None, defaults: dict[str, Any], *, use_labels: bool
) -> tuple[list[Entry], list[str]]:
    """Its rows, and every problem with them. Paths count from the manifest's folder."""
    table, own_columns = _read_columns(path, speakers)
    problems: list[str] = []
    rows = []
    for line, cells in table.to_dict("index").items():
        row = {}
        for name, cell in cells.items():
            try:
                row[name] = _value(name, cell, path, line)
            except UvulaError as error:
                problems.append(str(error))
        if "video" in row:
            rows.append((line, row))
    problems += _speakers_alike(path, {row.get("speaker", "") for _, row in rows})

    entries, columns = [], own_columns.to_dict("index")
    names = names_of([row["video"] for _, row in rows], path.parent)
    for name, (line, row) in zip(names, rows, strict=True):
        row = {field: value for field, value in row.items() if value is not None}
        row.setdefault("speaker", speaker_of(name, path.parent, speakers or "each"))
        reading = {field: row.pop(field) for field in ("pixel_mm", "fps") if field in row}
        row["reading"] = defaults["reading"] | reading
        entries.append(Entry(name=name, columns=columns[line], **defaults | row))
    unlisted = [kind for kind in COMPANIONS if kind not in table]
    folders = {entry.video.parent for entry in entries}
    beside = sorted(file for folder in folders for file in folder.iterdir() if file != path)
    entries, unpaired = pair(entries, beside, unlisted, Path(path.anchor), use_labels=use_labels)
    return entries, problems + unpaired


def _read_columns(path: Path, speakers: SpeakerRule | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns that uvula acts on, by their names in `SPELLINGS`, and the user's own."""
    table = read_table(path, {name: () for names in SPELLINGS.values() for name in names})
    table.columns = [" ".join(str(name).split()) or "unnamed" for name in table.columns]
    chosen = {
        field: found[0]
        for field, names in SPELLINGS.items()
        if (found := [name for name in names if name in table])
    }
    header = ", ".join(name[:30] for name in table.columns[:12])
    if "video" not in chosen:
        raise UvulaError(f"{path} needs a column named video; it has {header}.")
    if "speaker" not in chosen and speakers is None:
        raise UvulaError(f"{path} needs a column named speaker, or --speakers; it has {header}.")
    if "speaker" in chosen and speakers is not None:
        raise UvulaError(f"{path} names the speakers, so leave out --speakers.")
    if twice := table.columns[table.columns.duplicated()].tolist():
        raise UvulaError(f"{path} has two columns named {twice[0]}. Rename one.")
    if table.empty:
        raise UvulaError(f"{path} lists no recordings under its header.")
    own_columns = table.drop(columns=list(chosen.values()))
    absent = {
        letters_and_digits(spelling): field
        for field in SPELLINGS.keys() - chosen
        for spelling in SPELLINGS[field]
    }
    for name in own_columns:
        for near in get_close_matches(
            letters_and_digits(name), absent, n=1, cutoff=TYPO_SIMILARITY
        ):
            message = f"{path}: the column {name} is only copied. Did you mean {absent[near]}?"
            warnings.warn(message, UvulaWarning, stacklevel=2)
    return table[list(chosen.values())].set_axis(list(chosen), axis=1), own_columns


def _value(name: str, cell: str, manifest: Path, line: int) -> Any:
    """A cell as a name, a number or a path, by its column's `name`. None if it is blank."""
    place = f"{manifest}, line {line}"
    if name in ("video", "speaker") and not cell:
        raise UvulaError(f"{place}: the {name} is missing.")
    if name == "speaker":
        return cell
    if name != "video" and folded(cell) in _BLANKS:
        return None
    if name in _UNITS:
        bare = re.sub(rf"(?i)(?<=\d) *({_UNITS[name]})$", "", cell)
        (number,) = numbers(pd.Series([bare], [line], object, name), manifest)
        if name != "offset_s" and not number > 0:
            raise UvulaError(f"{place}: {name} must be above 0, not {cell}.")
        return float(number)
    # These functions of `os.path` never raise, even on a name that is too long. Path's may.
    typed = os.path.expanduser(cell.strip('"').replace("\\", "/"))  # noqa: PTH111
    # A Mac may spell the `é` of a file's name as two characters.
    paths = [os.path.normpath(manifest.parent / normalize(form, typed)) for form in ("NFC", "NFD")]
    path = Path(next(filter(os.path.exists, paths), paths[0]))
    if not os.path.exists(path):  # noqa: PTH110
        raise UvulaError(f"{place}: {path} does not exist.{_hint(path)}")
    return path


def _hint(path: Path) -> str:
    """Names the files that may have been meant."""
    with suppress(OSError, ValueError):
        files = _by_plain_name(path.parent, path.parent.stat().st_mtime)
        if alike := files.get(letters_and_digits(path.name)):
            return f" Its folder has {few(alike)}."
    return ""


@lru_cache(maxsize=16)
def _by_plain_name(folder: Path, changed: float) -> dict[str, list[str]]:
    """Its files, with and without their suffixes. Cached, as every row may have one mistake."""
    files = defaultdict(list)
    for file in sorted(folder.iterdir()):
        for name in {letters_and_digits(file.name), letters_and_digits(file.stem)}:
            files[name].append(file.name)
    return files


def _speakers_alike(path: Path, speakers: set[str]) -> list[str]:
    spellings = defaultdict(list)
    for speaker in sorted(speakers):
        spellings[folded(speaker)].append(speaker)
    return [
        f"{path} has the speakers {' and '.join(names)}. Spell one person one way, and two people "
        "with more than letter case between them."
        for names in spellings.values()
        if len(names) > 1
    ]
