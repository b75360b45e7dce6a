"""One open recording: its prediction, and its corrections."""

import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import xarray as xr

import uvula
from uvula.api.corrections import drawn_contours, drawn_shape
from uvula.api.inputs import stamp_of
from uvula.api.links import take_links, with_links
from uvula.api.road import with_linked_labels
from uvula.api.tables import Sampling, Tables
from uvula.corpus.jobs import digest
from uvula.corpus.results import Entry
from uvula.data.audio import Audio
from uvula.data.textgrid import TextGrid
from uvula.data.tracks import Flag, layout_of
from uvula.errors import UvulaError
from uvula.io.own.tracks import read_tracks
from uvula.measure.belonging import check_tracks_fit
from uvula.plot.style import grey_range
from uvula.shape.arrays import Array
from uvula.studio.corrections import Corrections

CALIBRATION = ("pixel_mm", "fps", "corpus")
GREY_SAMPLE_FRAMES = 6
"""How many frames, evenly spaced, set what is shown as black and as white."""
SAME_POINT_PX = 2e-4
"""A point that comes back from the page differs by rounding alone, which is under this."""


def state_of(entry: Entry) -> str:
    """Changes with anything that a session holds, other than the corrections."""
    files = (
        entry.tracks,
        entry.video,
        entry.textgrid,
        entry.audio,
        entry.labels or entry.unused_labels,
    )
    return digest(files, [*map(stamp_of, files)], entry.tier, entry.offset_s, entry.reading)


class Session:
    """A recording's files as they were at one moment. When any changes, a new session is made."""

    def __init__(self, entry: Entry, path: Path, *, in_corpus: bool) -> None:
        """`path` holds the entry's tracks."""
        self.state, self.path, self._in_corpus = state_of(entry), path, in_corpus
        # The labels that the reference shape was last found with, and that shape.
        self._reference: tuple[object, Array | None] = None, None
        self.recording = entry.read()
        self._stamp, tracks = stamp_of(path), read_tracks(path)
        check_tracks_fit(tracks, self.recording, f"The tracks in {path.name}")
        if not np.array_equal(tracks.frame, range(self.recording.n_frames)):
            raise UvulaError(
                f"{path.name} lacks some frames of {entry.video.name}. Track it again."
            )
        self._links = take_links(tracks)
        self.entry, self.problems = with_linked_labels(entry, self._links, tracks, path)
        self.predicted = uvula.calibrate(tracks, **{k: entry.reading.get(k) for k in CALIBRATION})
        self.given = self.entry.read_labels(self.recording, corrected=False)
        self.corrections = Corrections(entry.corrections, self.recording)
        if not self.corrections.labels.is_empty or entry.given_labels:
            self._link()
        numbers = [zlib.crc32(self.predicted[name].values.tobytes()) for name in ("x_px", "time_s")]
        facts = [str(self.predicted.attrs.get(k)) for k in ("pixel_mm", "model", "reference_px")]
        self.version = digest(state_of(replace(entry, tracks=None)), numbers, facts)
        """Changes with anything that the page shows, other than the corrections."""

    def uncorrected(self, frames: range | list[int]) -> xr.Dataset:
        """What lies under the corrections: the prediction, and any labels that came with it."""
        return uvula.with_corrections(self.predicted.isel(frame=frames), self.given.only(frames))

    def corrected(self, first: int = 0, stop: int | None = None) -> xr.Dataset:
        frames = range(self.recording.n_frames)[first:stop]
        labels = self.given.only(frames).under(self.corrections.labels.only(frames))
        return uvula.with_corrections(self.predicted.isel(frame=slice(first, stop)), labels)

    def reference(self) -> Array | None:
        """The reference shape of the whole recording's tables; None if the tracks hold it."""
        if "reference_px" in self.predicted.attrs:
            return None
        labels = self.corrections.labels
        if self._reference[0] is not labels:
            self._reference = labels, uvula.reference_shape([self.corrected()])
        return self._reference[1]

    def tables(self, sampling: Sampling, *, with_phones: bool) -> Tables:
        textgrid = self.textgrid if with_phones else None
        return Tables(self.corrected(), textgrid, sampling, self.entry.offset_s)

    @cached_property
    def audio(self) -> Audio | None:
        return uvula.read_audio(self.entry.audio or self.entry.video)

    @cached_property
    def textgrid(self) -> TextGrid | None:
        return uvula.read_textgrid(self.entry.textgrid) if self.entry.textgrid else None

    @cached_property
    def greys(self) -> tuple[float, float]:
        """The values shown as black and as white."""
        count = self.recording.n_frames
        spacing = count // GREY_SAMPLE_FRAMES
        return grey_range(self.recording.take(range(spacing // 2, count, spacing + 1)))

    def drawing(self, frame: int) -> Array:
        """What the user drew on a frame, in the tracks' points; NaN for whatever was not drawn."""
        labels, layout = self.corrections.labels, layout_of(self.predicted)
        guide = np.column_stack([self.predicted[k].values[frame] for k in ("x_px", "y_px")])
        return drawn_shape(labels.drawing(frame), layout, guide, exact=bool(labels.fingerprint))

    def correct(self, frame: int, shape: Array | None, *, unusable: bool, seen: str) -> str:
        """Save a frame's drawing, as from `drawing`, and its verdict. Returns its new tag."""
        layout = layout_of(self.predicted)
        drawn = self.corrections.labels.drawing(frame)
        if shape is None:
            drawn = {}
            if not unusable and self.predicted.flag.values[frame] >= Flag.CORRECTED:
                raise UvulaError(
                    f"{self.path.name} is an export or from an earlier uvula, and holds the "
                    f"correction of frame {frame} in place of its prediction. Retrack first (T)."
                )
        elif not np.allclose(
            shape, self.drawing(frame), rtol=0, atol=SAME_POINT_PX, equal_nan=True
        ):
            # Contours that the tracks lack, and so the page never showed, are kept.
            shown = {*layout.contours, *layout.articulators}
            unseen = {name: contour for name, contour in drawn.items() if name not in shown}
            drawn = unseen | drawn_contours(shape, layout)
        tag = self.corrections.set(frame, drawn, unusable=unusable, seen=seen)
        self._link()
        return tag

    def _link(self) -> None:
        """Note in the tracks file that it needs the label files, so that no copy forgets them."""
        corrected = self.corrections.path.exists()
        links = self.entry.links(self.path, corrected=corrected, absolute=not self._in_corpus)
        if links != self._links and stamp_of(self.path) == self._stamp:
            with suppress(OSError):  # Tracks in a read-only folder can still be looked at.
                uvula.write_tracks(with_links(self.predicted, links), self.path)
            self._links = links
