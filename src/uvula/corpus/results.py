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
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from uvula.api.inputs import Inputs
from uvula.corpus.summary import summarise
from uvula.errors import UvulaError
from uvula.io.files import PathLike, replacing
from uvula.io.guard import reading

FRAMES, TOKENS, RECORDINGS, REPORT = "frames.csv", "tokens.csv", "recordings.csv", "report.html"
CONTOURS, PROFILE, GESTURES = "contours.csv", "profile.csv", "gestures.csv"
TABLES = {
    TOKENS: "a row per token",
    FRAMES: "a row per frame",
    CONTOURS: "a row per point",
    PROFILE: "a row per grid line",
    GESTURES: "a row per gesture",
    RECORDINGS: "a row per recording",
}
TRACKS, MODELS, INDEX, WORK = "tracks", "models", "results.json", ".uvula"
LISTING = "listing"
"""Among the working files: the state of the corpus that the results are of."""
FORMAT_VERSION = 2
_PATHS = (
    "video",
    "textgrid",
    "audio",
    "labels",
    "unused_labels",
    "model",
    "adapted_model",
    "tracks",
)


@dataclass(frozen=True, kw_only=True)
class Entry(Inputs):
    """One recording of a corpus: what goes with it and, after a run, what came of it."""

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
    """What the last finished run left in a folder. Its paths are absolute."""
    folder = Path(folder).resolve()
    path = folder / INDEX
    if not path.is_file():
        raise UvulaError(f"{folder} holds no finished run. Make one with `uvula run`.")

    def located(place: str) -> Path:
        return Path(os.path.normpath(folder / place))

    with reading(path, "the index of a results folder"):
        index = json.loads(path.read_bytes())
        if index["format_version"] > FORMAT_VERSION:
            raise UvulaError(f"{path} was written by a newer uvula. Upgrade to open it.")
        for row in index["recordings"]:
            row.update({name: row.get(name) and located(row[name]) for name in _PATHS})
            row["notes"] = tuple(row["notes"])
        recordings = tuple(Entry(**row) for row in index["recordings"])
        if index["format_version"] == 1:  # It took any labels that it found, and had key frames.
            index["settings"].pop("key_frames", None)
            index["settings"]["use_labels"] = True
        return Results(folder, located(index["source"]), recordings, index["settings"])


def relative(path: Path, folder: Path) -> str:
    """The way from the folder to the path, if they are on one drive."""
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def write_results(results: Results) -> None:
    """Paths are stored relative to the folder, so that a project can move as a whole."""

    def stored(value: Entry | Path) -> object:
        return asdict(value) if isinstance(value, Entry) else relative(value, results.folder)

    index = {
        "format_version": FORMAT_VERSION,
        "source": results.source,
        "settings": results.settings,
        "recordings": results.recordings,
    }
    with replacing(results.folder / INDEX) as partial, partial.open("w") as file:
        json.dump(index, file, indent=1, default=stored)
