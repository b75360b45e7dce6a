"""The results folder, and reading it back.

    frames.csv       a row per frame          tracks/NAME.nc    each recording's tracks
    tokens.csv       a row per interval       models/*.h5       each adapted model
    recordings.csv   a row per recording      results.json      what `read_results` reads
    report.html                               .uvula/           what a rerun resumes from

All of it can be computed again. Corrections cannot, so they lie beside the videos.
"""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from uvula.data.labels import Labels
from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.io.files import PathLike, corrections_path, replacing
from uvula.io.guard import reading
from uvula.io.labels.read import read_labels
from uvula.io.recordings.read import read_recording

FRAMES, TOKENS, RECORDINGS, REPORT = "frames.csv", "tokens.csv", "recordings.csv", "report.html"
TRACKS, MODELS, INDEX, WORK = "tracks", "models", "results.json", ".uvula"
FORMAT_VERSION = 1
_PATHS = ("video", "textgrid", "audio", "labels", "model", "adapted_model", "tracks")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One recording of a corpus: what goes with it and, after a run, what came of it."""

    name: str
    """Unique in the corpus: the video's place in it without the suffix, such as `F1/001`."""
    video: Path
    speaker: str
    textgrid: Path | None = None
    audio: Path | None = None
    """A separate sound file. Without one, the video may have sound of its own."""
    labels: Path | None = None
    """Labels that came with the corpus. `corrections` win over them."""
    offset_s: float = 0.0
    """When the sound starts on the video's clock, beyond what the video file says."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The options of `read_recording`."""
    label_reading: dict[str, Any] = field(default_factory=dict)
    """The options of `read_labels`, for `labels`."""
    columns: dict[str, str] = field(default_factory=dict)
    """The user's own columns of the manifest."""
    model: Path | None = None
    """None is the shipped model."""
    adapted_model: Path | None = None
    """`model`, tuned to the speaker's labels, if there are any."""
    tier: str | None = None
    pixel_mm: float | None = None
    fps: float | None = None
    n_frames: int = 0
    tracks: Path | None = None
    """None if the recording failed."""
    summary: dict[str, Any] = field(default_factory=dict)
    """Its figures in `recordings.csv`, such as `mean_quality` and `doubtful_frames`."""
    error: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def corrections(self) -> Path:
        return corrections_path(self.video)

    def read(self) -> Recording:
        """The recording, as the run read it."""
        return read_recording(self.video, **self.reading)

    def read_labels(self) -> Labels:
        """The labels that came with it, under its corrections."""
        labels = Labels({})
        if self.labels and self.labels != self.corrections:
            labels = read_labels(self.labels, **self.label_reading)
        if not self.corrections.exists():
            return labels
        newer = read_labels(self.corrections)
        unusable = labels.unusable.difference(newer.frames) | newer.unusable
        frames = {
            frame: {**labels.frames.get(frame, {}), **newer.frames.get(frame, {})}
            for frame in sorted({*labels.frames, *newer.frames} - unusable)
        }
        return Labels(frames, unusable, labels.path or newer.path)


@dataclass(frozen=True)
class Results:
    folder: Path
    source: Path
    """The corpus: a folder or a manifest."""
    recordings: tuple[Entry, ...]
    settings: dict[str, Any]
    """The options that `run_corpus` was given."""

    @property
    def failures(self) -> list[Entry]:
        return [entry for entry in self.recordings if entry.error]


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
            row.update({name: row[name] and located(row[name]) for name in _PATHS})
            row["notes"] = tuple(row["notes"])
        recordings = tuple(Entry(**row) for row in index["recordings"])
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
