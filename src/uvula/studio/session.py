"""One open recording: its predictions, its corrections, and the tracks file that joins them."""

import json
import secrets
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np
import xarray as xr

import uvula
from uvula.api.corrections import linked_to_corrections
from uvula.corpus.results import Entry
from uvula.data.audio import Audio
from uvula.data.recording import ArraySource, Progress, Recording
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import Flag, layout_of
from uvula.errors import UvulaError
from uvula.io.own.tracks import read_tracks
from uvula.plot.style import grey_range
from uvula.shape.arrays import Array
from uvula.studio.corrections import Corrections, Edit, only, stamp_of
from uvula.studio.jobs import Job
from uvula.tracking.footage import spread

NEIGHBOURS = 24
CALIBRATION = ("pixel_mm", "fps", "corpus")


class Session:
    """The tracks file links to the label file, so a saved edit reaches every command."""

    def __init__(self, entry: Entry) -> None:
        if entry.tracks is None:
            raise UvulaError(f"The run failed on {entry.name}: {entry.error}")
        self.entry, self.path = entry, entry.tracks
        self.recording = entry.read()
        self.corrections = Corrections(entry.corrections)
        self.job = Job()
        self.version = ""
        """Changes whenever `predicted` does. Empty until there are tracks."""
        self._predicted: xr.Dataset | None = None
        self._stamp = ""
        self._edited = False
        self._saved_edits: set[int] = set()
        """The frames whose corrections this session has written into the tracks file."""
        self._lock = RLock()
        self.job.start("Opening" if self.path.exists() else "Tracking", self._open)

    @property
    def predicted(self) -> xr.Dataset:
        """The tracks as they were made or read, without the edits since."""
        if self._predicted is None:
            raise UvulaError(f"{self.entry.name} is not tracked yet.")
        return self._predicted

    def corrected(self, first: int = 0, stop: int | None = None) -> xr.Dataset:
        frames = range(self.recording.n_frames)[first:stop]
        part = self.predicted.isel(frame=slice(first, stop))
        return uvula.with_corrections(part, only(self.corrections.labels, frames))

    @cached_property
    def audio(self) -> Audio | None:
        return uvula.read_audio(self.entry.audio or self.entry.video)

    @cached_property
    def textgrid(self) -> TextGrid | None:
        return uvula.read_textgrid(self.entry.textgrid) if self.entry.textgrid else None

    @cached_property
    def greys(self) -> tuple[float, float]:
        """The values shown as black and as white."""
        return grey_range(self.recording.take(self.sample(6).tolist()))

    @cached_property
    def model(self) -> Any:
        """The one that the tracks came from, as far as is known. None is the shipped one."""
        adapted = self.entry.adapted_model
        path = adapted if adapted and adapted.exists() else self.entry.model
        return path and uvula.read_model(path, "tracker", "snake")

    def sample(self, count: int) -> Array:
        return spread(np.arange(self.recording.n_frames), count)

    def correct(self, frame: int, edit: Edit, *, seen: str) -> str:
        """Save an edit, and return the frame's new tag."""
        with self._lock:
            self.refresh()
            is_buried = edit is None and self.predicted.flag.values[frame] >= Flag.CORRECTED
            restored = self._predicted_again(frame) if is_buried else None
            tag = self.corrections.set(frame, edit, seen=seen)
            self._edited = True
            if restored is not None:
                self._replace(restored)
            elif edit is None and frame in self._saved_edits:  # The link only adds.
                self._save(self.predicted)
            return tag

    def retrack(self, model: Any, progress: Progress) -> None:
        """Earlier tracks pass on their calibration and their options."""
        old = self._predicted
        settings = {} if old is None else json.loads(old.attrs.get("settings", "{}"))
        options = {name: settings[name] for name in ("smooth_s", "key_frames") if name in settings}
        tracks = uvula.track(self.recording, model=model, progress=progress, **options)
        if old is not None:
            tracks.attrs = tracks.attrs | old.attrs | {"settings": tracks.attrs["settings"]}
            tracks = tracks.assign_coords(time_s=old.time_s)
        with self._lock:
            self._replace(self._with_given(tracks))
            self.model = model

    def refresh(self) -> None:
        """Take up a tracks file that another command has written meanwhile."""
        with self._lock:
            if self.version and stamp_of(self.path) not in (self._stamp, ""):
                self._read()

    def close(self) -> None:
        """Write the corrections into the tracks too, for programs that do not follow the link."""
        with self._lock:
            if self._edited:
                self.refresh()
                self._save(self.predicted)

    def _open(self, progress: Progress) -> None:
        recording = self.recording
        self.corrections.labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
        if self.path.exists():
            self._read()
        else:
            self.retrack(self.model, progress)

    def _read(self) -> None:
        stamp, tracks = stamp_of(self.path), read_tracks(self.path)
        _check_match(tracks, self.recording, self.path)
        link = self.path.resolve().parent / tracks.attrs.pop("corrections", "")
        tracks = uvula.calibrate(tracks, **{k: self.entry.reading.get(k) for k in CALIBRATION})
        if link.resolve() == self.corrections.path.resolve():
            self._predicted, self._stamp, self.version = tracks, stamp, secrets.token_hex(4)
        else:
            self._replace(tracks)

    def _replace(self, tracks: xr.Dataset) -> None:
        self._save(tracks)
        self._predicted, self.version = tracks, secrets.token_hex(4)

    def _save(self, tracks: xr.Dataset) -> None:
        linked = linked_to_corrections(tracks, self.corrections.path, self.path)
        uvula.write_tracks(linked, self.path)
        self._stamp, self._edited = stamp_of(self.path), False
        self._saved_edits = set(linked.frame.values[linked.flag.values >= Flag.CORRECTED].tolist())

    def _with_given(self, tracks: xr.Dataset) -> xr.Dataset:
        """Under the corrections lie any labels that came with the corpus."""
        entry = self.entry
        if entry.labels is None or entry.labels == entry.corrections:
            return tracks
        given = uvula.read_labels(entry.labels, **entry.label_reading)
        return uvula.with_corrections(tracks, only(given, tracks.indexes["frame"]))

    def _predicted_again(self, frame: int) -> xr.Dataset:
        """The tracks file held a correction here, so the prediction under it must be made anew."""
        near = range(self.recording.n_frames)[max(0, frame - NEIGHBOURS) : frame + NEIGHBOURS]
        excerpt = replace(self.recording, source=ArraySource(self.recording.take(near)))
        fresh = self._with_given(uvula.track(excerpt, model=self.model).assign_coords(frame=near))
        if layout_of(fresh) != layout_of(self.predicted):
            raise UvulaError(f"{self.path.name} was made with a model of its own. Give --model.")
        tracks = self.predicted.copy(deep=True)
        for name, values in fresh.sel(frame=frame).items():
            tracks[name].values[frame] = values
        return tracks


def _check_match(tracks: xr.Dataset, recording: Recording, path: Path) -> None:
    """A recording may have been renamed since it was tracked, if its tracks were too."""
    remedy = "Give --tracks the right file, or a new name."
    source = tracks.attrs.get("recording", recording.name)
    if Path(recording.name).stem not in (Path(source).stem, path.stem):
        raise UvulaError(
            f"{path.name} holds the tracks of {source}, not {recording.name}. {remedy}"
        )
    rows, columns = recording.image_shape
    size = tracks.attrs.get("height_px", rows), tracks.attrs.get("width_px", columns)
    if size != (rows, columns) or not np.array_equal(tracks.frame, range(recording.n_frames)):
        raise UvulaError(
            f"{path.name} has {tracks.sizes['frame']:,} frames of {size[1]}×{size[0]} pixels, and "
            f"{recording.name} has {recording.n_frames:,} of {columns}×{rows}. {remedy}"
        )
