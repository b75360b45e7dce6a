"""Results name each recording by its path, and a path may say who was scanned."""

import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from uvula.api.pairing import few
from uvula.corpus.results import Entry, Results, relative
from uvula.data.names import folded
from uvula.errors import UvulaError
from uvula.io.guard import is_dicom, reading


def patient_name_problems(entries: Iterable[Entry], source: Path, folder: Path) -> list[str]:
    """The problem, if any: scanners name the files and folders that they export after patients."""
    named = []
    for entry in entries:
        names = _patient_names(entry.video)
        shown = f"{source.name} {entry.name} {relative(entry.video, folder)}"
        if names and names <= _words(shown):
            named.append(entry.name)
    remedy = "Results would show it, so rename the files or folders."
    return [f"The path of {few(named)} holds the patient's name. {remedy}"] if named else []


def without_private_folders(text: str, entry: Entry, results: Results) -> str:
    """A message about a recording, without the folders above the corpus."""
    root = results.source if results.source.is_dir() else results.source.parent
    for folder in (root, results.folder.parent, *(path.parent for path in entry.files)):
        if folder.name:  # The root has none.
            text = text.replace(f"{folder}{os.sep}", "")
    return text


def _patient_names(video: Path) -> set[str]:
    """Family and first name, from DICOM. A code such as S01 in their place is meant to be seen."""
    file = next(filter(is_dicom, video.rglob("*") if video.is_dir() else [video]), None)
    if file is None:
        return set()
    import pydicom

    try:
        with reading(file, "DICOM"), warnings.catch_warnings(action="ignore"):
            header = pydicom.dcmread(file, specific_tags=["PatientName"], force=True)
            name = str(header.get("PatientName", ""))
    except UvulaError:
        return set()  # The check names a damaged file.
    names = _words(" ".join(name.split("^")[:2]))
    return names if len(names) > 1 and not re.search(r"\d", name) else set()


def _words(text: str) -> set[str]:
    """Runs of two or more letters."""
    return set(re.findall(r"[^\W\d_]{2,}", folded(text)))
