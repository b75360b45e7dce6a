"""The results folder, and reading it back.

    frames.csv       a row per frame          tracks/NAME.nc    each recording's tracks
    tokens.csv       a row per interval       models/*.h5       each adapted model
    recordings.csv   a row per recording      results.json      what `read_results` reads
    report.html                               .uvula/           what a rerun resumes from
    contours.csv, profile.csv, gestures.csv   if they were asked for

All of it can be computed again. Corrections cannot, so they lie beside the videos.
"""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uvula.api.inputs import Inputs
from uvula.corpus.summary import summarise
from uvula.errors import UvulaError
from uvula.io.files import PathLike, replacing
from uvula.io.guard import reading

FRAMES = "frames.csv"
TOKENS = "tokens.csv"
RECORDINGS = "recordings.csv"
CONTOURS = "contours.csv"
PROFILE = "profile.csv"
GESTURES = "gestures.csv"
REPORT = "report.html"
TABLES = {
    TOKENS: "a row per token",
    FRAMES: "a row per frame",
    CONTOURS: "a row per point",
    PROFILE: "a row per grid line",
    GESTURES: "a row per gesture",
    RECORDINGS: "a row per recording",
}
TRACKS = "tracks"
MODELS = "models"
INDEX = "results.json"
WORK = ".uvula"
LISTING = "listing"
"""Among the working files: a digest of the corpus's files, as the last finished run saw them."""
MAX_SPEAKER_LETTERS = 60
"""In the name of a file, so that its path stays short enough for Windows."""
FORMAT_VERSION = 2
"""Of `results.json`."""


@dataclass(frozen=True, kw_only=True)
class Entry(Inputs):
    """One recording of a corpus: what goes with it and, after a run, its results."""

    name: str
    """Unique in the corpus: the video's place in it without the suffix, such as `F1/001`."""
    speaker: str
    columns: dict[str, str] = field(default_factory=dict)
    """The user's own columns of the manifest."""
    adapted_model: Path | None = None
    """`model`, tuned to the speaker's labels, if there are any."""
    pixel_mm: float | None = None
    fps: float | None = None
    n_frames: int = 0
    tracks: Path | None = None
    """None if the recording failed."""
    summary: dict[str, Any] = field(default_factory=dict)
    """Its figures in `recordings.csv`, such as `mean_quality` and `doubtful_frames`."""
    error: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Results:
    """What a run made of a corpus, from `run_corpus` or `read_results`. Paths are absolute.

    Attributes
    ----------
    folder : pathlib.Path
        The results folder.
    source : pathlib.Path
        The corpus: a folder or a manifest.
    recordings : tuple
        For each recording, its `name`, `speaker`, `n_frames`, `pixel_mm` and `fps`; the paths of
        its `video`, `textgrid`, `audio`, `labels`, `adapted_model` and `tracks`, each None if it
        has none; its `columns` of the manifest; its figures in `recordings.csv` as the dict
        `summary`; and any `error` and `notes`.
    settings : dict
        The options that `run_corpus` was given.
    """

    folder: Path
    source: Path
    recordings: tuple[Entry, ...]
    settings: dict[str, Any]

    @property
    def failures(self) -> list[Entry]:
        """The recordings that have an `error`. One with `tracks` lacks only its tokens."""
        return [entry for entry in self.recordings if entry.error]

    @property
    def files(self) -> list[Path]:
        """The tables and the report that are in the folder."""
        paths = [self.folder / name for name in (*TABLES, REPORT)]
        return [path for path in paths if path.exists()]

    def summary(self) -> str:
        """What `uvula run` prints: what was paired with what, and what needs attention."""
        return summarise(self)


def is_results(folder: PathLike) -> bool:
    """Whether a run, finished or not, made this folder."""
    folder = Path(folder)
    return (folder / WORK).is_dir() or all((folder / name).exists() for name in (INDEX, TRACKS))


def read_results(folder: PathLike) -> Results:
    """Open the results that the last finished run left in a folder.

    Parameters
    ----------
    folder
        The `output` of `run_corpus`, or of `uvula run`.

    Returns
    -------
    Results
        The recordings with their files and figures, and the run's options. The tables are plain
        CSV files in `Results.folder`.
    """
    folder = Path(folder).resolve()
    path = folder / INDEX
    if not path.is_file():
        raise UvulaError(f"{folder} holds no finished run. Make one with `uvula run`.")
    with reading(path, "the index of a results folder"):
        index = json.loads(path.read_bytes())
        if index["format_version"] > FORMAT_VERSION:
            raise UvulaError(f"{path} was written by a newer uvula. Upgrade to open it.")
        recordings = tuple(_entry_from_json(row, folder) for row in index["recordings"])
        if index["format_version"] == 1:  # It took any labels that it found, and had key frames.
            index["settings"].pop("key_frames", None)
            index["settings"]["use_labels"] = True
        return Results(folder, _absolute(index["source"], folder), recordings, index["settings"])


def write_results(results: Results) -> None:
    """Paths are stored relative to the folder, so that a project can move as a whole."""
    index = {
        "format_version": FORMAT_VERSION,
        "source": relative(results.source, results.folder),
        "settings": results.settings,
        "recordings": [_entry_to_json(entry, results.folder) for entry in results.recordings],
    }
    with replacing(results.folder / INDEX) as partial, partial.open("w") as file:
        json.dump(index, file, indent=1)


def speaker_in_file_name(speaker: str) -> str:
    """A speaker's name, with `_` for whatever a file's name may not hold."""
    return re.sub(r"[^\w-]+", "_", speaker)[:MAX_SPEAKER_LETTERS]


def relative(path: Path, folder: Path) -> str:
    """The path relative to the folder, if they are on one drive."""
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _absolute(stored: str, folder: Path) -> Path:
    return Path(os.path.normpath(folder / stored))


def _entry_to_json(entry: Entry, folder: Path) -> dict[str, Any]:
    """The keys are the file's format, so they stay as they are when a field is renamed."""

    def stored(path: Path | None) -> str | None:
        return relative(path, folder) if path else None

    return {
        "name": entry.name,
        "speaker": entry.speaker,
        "video": stored(entry.video),
        "textgrid": stored(entry.textgrid),
        "audio": stored(entry.audio),
        "labels": stored(entry.labels),
        "unused_labels": stored(entry.unused_labels),
        "model": stored(entry.model),
        "adapted_model": stored(entry.adapted_model),
        "tracks": stored(entry.tracks),
        "tier": entry.tier,
        "offset_s": entry.offset_s,
        "reading": entry.reading,
        "label_reading": entry.label_reading,
        "columns": entry.columns,
        "pixel_mm": entry.pixel_mm,
        "fps": entry.fps,
        "n_frames": entry.n_frames,
        "summary": entry.summary,
        "error": entry.error,
        "notes": entry.notes,
    }


def _entry_from_json(row: dict[str, Any], folder: Path) -> Entry:
    def path(key: str) -> Path | None:
        return _absolute(row[key], folder) if row.get(key) else None

    return Entry(
        name=row["name"],
        speaker=row["speaker"],
        video=_absolute(row["video"], folder),
        textgrid=path("textgrid"),
        audio=path("audio"),
        labels=path("labels"),
        unused_labels=path("unused_labels"),
        model=path("model"),
        adapted_model=path("adapted_model"),
        tracks=path("tracks"),
        tier=row["tier"],
        offset_s=row["offset_s"],
        reading=row["reading"],
        label_reading=row["label_reading"],
        columns=row["columns"],
        pixel_mm=row["pixel_mm"],
        fps=row["fps"],
        n_frames=row["n_frames"],
        summary=row["summary"],
        error=row["error"],
        notes=tuple(row["notes"]),
    )
