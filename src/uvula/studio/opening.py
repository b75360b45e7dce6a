"""From a path to the studio that suits it."""

from __future__ import annotations

import os
import sys
import webbrowser
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

import uvula
from uvula.api.inputs import READING
from uvula.corpus.results import Entry, is_results
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, stem_of
from uvula.io.guard import suffix_of
from uvula.io.kinds import kind_of
from uvula.io.recordings.video import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from uvula.studio.server import Studio

RECORDING_FILES = ("tracks", "model", "textgrid", "audio", "tier", "audio_offset", "use_labels")
PART_OF_FILE = ("channel", "series", "variable")
"""The options that choose one palate from a file with several."""
SPATIAL_READING = ("unit", *PART_OF_FILE)


def run_studio(
    path: PathLike,
    *,
    port: int | None = None,
    browser: bool = True,
    on_ready: Callable[[str], None] = print,
    **options: Any,
) -> None:
    """Serve the studio on this machine, as `uvula studio` does, until Ctrl+C is pressed.

    Parameters
    ----------
    path
        A recording, a results folder, or a palate's volume, scan or trace.
    port
        By default 8745, or the next that is free.
    browser
        Open the page in a browser, if this machine has a desktop.
    on_ready
        Called with the page's address.
    **options
        Those of the command, with `_` for `-`. For a recording: the files `tracks`, `textgrid`,
        `audio` and `model`; `tier`, `audio_offset` in seconds and `use_labels`; and the options of
        `read_recording`. For a palate: the files `landmarks` and `model`, and the options of
        `read_spatial`.
    """
    from uvula.studio.server import serve

    def announce(address: str) -> None:
        on_ready(address)
        if browser and _has_desktop():
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    studio = open_studio(path, **options)
    # A corpus's TextGrids are read as its run read them.
    encoding = uvula.read_results(path).settings.get("encoding") if is_results(path) else None
    with uvula.text_encoding(encoding):
        serve(studio, port=port, on_ready=announce)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser over this terminal."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())


def open_studio(path: PathLike, **options: Any) -> Studio:
    """For a recording, a results folder, or a palate's data, with the options of `run_studio`."""
    path = existing(path).absolute()
    given = {k: value for k, value in options.items() if value is not None and value is not False}
    if is_results(path):
        from uvula.studio.catalogue import CorpusCatalogue
        from uvula.studio.recordings import RecordingStudio

        _refuse_others(given, (), "a results folder, which has the options of its run")
        return RecordingStudio(CorpusCatalogue(path.resolve()))
    if path.is_dir() and any(suffix_of(file) in VIDEO_SUFFIXES for file in path.iterdir()):
        raise UvulaError(
            f"{path} is a folder of videos. Open one of them, or the results of `uvula run` on it."
        )
    kind = kind_of(path, given.get("series"))
    # A NIfTI file's third axis may be time.
    if kind == "recording" or (kind == "volume" and given.keys() & {"fps", "corpus"}):
        from uvula.studio.catalogue import SingleCatalogue
        from uvula.studio.recordings import RecordingStudio

        _refuse_others(given, READING + RECORDING_FILES, "a recording")
        return RecordingStudio(
            SingleCatalogue(_entry(path, given), use_labels="use_labels" in given)
        )
    if kind in ("volume", "mesh", "trace"):
        from uvula.studio.palate import PalateStudio

        _refuse_others(given, (*SPATIAL_READING, "model", "landmarks"), f"a {kind}")
        model = uvula.read_model(given.pop("model"), "palate") if "model" in given else None
        start = existing(given.pop("landmarks")) if "landmarks" in given else None
        part = " ".join(str(given[name]) for name in PART_OF_FILE if name in given)
        return PalateStudio(path, uvula.read_spatial(path, **given), model, start, part)
    remedy = f" Give its recording, with --tracks {path.name}." if kind == "tracks" else ""
    raise UvulaError(
        f"{path} is a {kind} file, and the studio opens a recording, a results folder, a volume, "
        f"a scan or a trace.{remedy}"
    )


def _entry(video: Path, given: Mapping[str, Any]) -> Entry:
    """A single recording, described as a corpus would."""
    stem = stem_of(video)
    tracks = Path(given.get("tracks", video.with_name(f"{stem}.nc")))
    files: dict[str, Any] = {
        name: existing(given[name]) for name in ("model", "textgrid", "audio") if name in given
    }
    adapted = tracks.with_name(f"{tracks.stem}.adapted.h5")
    uvula.check_output(tracks, video, *files.values(), kind="tracks")
    if not tracks.exists() and tracks.parent.exists() and not os.access(tracks.parent, os.W_OK):
        raise UvulaError(f"{tracks.parent} is read-only. Give --tracks a file in another folder.")
    if "model" in files and adapted.exists() and adapted.samefile(files["model"]):
        del files["model"]  # Adapting replaces this file, so it cannot also start from it.
    entry = Entry(
        name=stem,
        video=video,
        speaker=stem,
        tracks=tracks,
        adapted_model=adapted,
        tier=given.get("tier"),
        offset_s=given.get("audio_offset", 0.0),
        reading={name: given[name] for name in READING if name in given},
    )
    entry.read()  # A file that cannot be read is refused here, before a browser opens.
    return replace(entry, **files)


def _refuse_others(given: Collection[str], allowed: Collection[str], what: str) -> None:
    for name in given:
        if name not in allowed:
            raise UvulaError(f"--{name.replace('_', '-')} does not apply to {what}.")
