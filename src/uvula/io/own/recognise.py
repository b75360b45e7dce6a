"""Telling our own files from others that have the same suffix."""

from pathlib import Path

from uvula.io.own.tidy import read_points
from uvula.io.protect import holds_labels
from uvula.io.tables.read import header_of

_KNOWN_COLUMNS = dict.fromkeys(("frame", "contour", "quality", "x_px", "x", "y"), ())


def holds_model(path: Path) -> bool:
    import h5py

    with h5py.File(path) as file:
        return "uvula_version" in file.attrs


def holds_table_tracks(path: Path) -> bool:
    """Tracks have every frame from 0 on. With only some frames left, they are labels."""
    if not {"contour", "quality"} <= set(header_of(path, _KNOWN_COLUMNS)):
        return False
    if not holds_labels(path):
        return True
    frames = read_points(path).frame  # Another program saved it again, so count its frames.
    return bool(1 < frames.nunique() == frames.max() + 1)


def holds_table_labels(path: Path) -> bool:
    return not {"contour", "x_px"}.isdisjoint(header_of(path, _KNOWN_COLUMNS))
