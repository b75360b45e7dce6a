"""A recording with the files that go with it, and reading them so that none is another's."""

import glob
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import uvula
from uvula.data.fingerprint import ANY, fingerprint_of
from uvula.data.labels import Labels
from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.io.files import corrections_path
from uvula.io.guard import suffix_of

if TYPE_CHECKING:
    from uvula.api.links import Link

READING = ("pixel_mm", "fps", "corpus", "series", "variable")
"""The options of `read_recording`."""
LABEL_READING = ("label_scale", "label_offset", "pts_order")
"""The options of `read_labels`."""
NEAR_TRACKED = 1 / 68
"""As a share of the image's side. Labels this near the tracker's contours are of the same head."""


class OverlayError(UvulaError):
    """A video that uvula drew was taken for a recording."""


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """A recording, what goes with it, and how to read them."""

    video: Path
    textgrid: Path | None = None
    audio: Path | None = None
    """A separate sound file. Without one, the video may have sound of its own."""
    labels: Path | None = None
    """Labels that came with the recording. `corrections` win over them."""
    unused_labels: Path | None = None
    """Labels that lie beside the recording, and that nobody asked to use."""
    model: Path | None = None
    """None is the shipped model."""
    tier: str | None = None
    offset_s: float = 0.0
    """When the sound starts on the video's clock, beyond what the video file says."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The options of `read_recording`."""
    label_reading: dict[str, Any] = field(default_factory=dict)
    """The options of `read_labels`, for `labels`."""

    @property
    def corrections(self) -> Path:
        return corrections_path(self.video)

    @property
    def given_labels(self) -> Path | None:
        """`labels`, unless those are just the corrections."""
        return None if self.labels == self.corrections else self.labels

    @property
    def files(self) -> list[Path]:
        """All that its numbers depend on. The corrections may not exist yet."""
        paths = self.video, self.textgrid, self.labels, self.corrections, self.model
        return [path for path in paths if path]

    def read(self) -> Recording:
        """The recording."""
        from uvula.io.recordings.overlay import is_overlay

        recording = uvula.read_recording(self.video, **self.reading)
        if is_overlay(self.video):
            raise OverlayError(
                f"{self.video} has contours drawn on it, as by `uvula render`. "
                "Give the recording itself."
            )
        return recording

    def read_labels(
        self, recording: Recording | None = None, *, corrected: bool | None = None
    ) -> Labels:
        """The labels that came with it, under its corrections. Each is checked against the frames.

        `corrected` says whether to read the corrections. By default they are read if they exist.
        """
        files = [(self.given_labels, self.label_reading)] if self.given_labels else []
        if corrected is not False and self.corrections.exists():
            files.append((self.corrections, {}))
        merged = Labels({})
        for path, options in files:
            labels, recording = uvula.read_labels(path, **options), recording or self.read()
            check_labels(labels, recording)
            merged = merged.under(labels)
        return merged

    def links(self, tracks: Path, *, corrected: bool, absolute: bool = True) -> "list[Link]":
        """From a tracks file to the label files. `corrected`: whether there are corrections."""
        from uvula.api.links import link_to

        links = [link_to(self.corrections, tracks, absolute=absolute, is_needed=corrected)]
        if given := self.given_labels:
            facts: dict[str, Any] = {"is_needed": True, "reading": self.label_reading}
            links.insert(0, link_to(given, tracks, absolute=absolute, **facts))
        return links


def check_labels(labels: Labels, recording: Recording) -> None:
    """Refuse labels that were drawn on another recording."""
    if labels.fingerprint:
        labels.check_fingerprint(f"this {recording.name}", fingerprint_of(recording))
    labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
    if labels.frames and not labels.fingerprint and not _fit_the_image(labels, recording):
        raise UvulaError(
            f"The contours in {labels.path or labels.name} do not lie on the tract in "
            f"{recording.name}. Check that they belong together, and the label scale. If they do, "
            f"save them as CSV with a column `fingerprint` that holds the word `{ANY}`."
        )


def _fit_the_image(labels: Labels, recording: Recording) -> bool:
    """A faint boundary has no clear edge, so the shipped tracker gives a second opinion."""
    from uvula.data.tracks import layout_of, shapes_of
    from uvula.measure.belonging import a_few, lie_on_edges
    from uvula.shape.curves import nearest

    frames = labels.only(a_few(labels.frames)).frames
    if lie_on_edges(frames, recording):
        return True
    try:
        tracks = uvula.track(Recording.from_array(recording.take(list(frames))))
    except UvulaError:
        return True  # No tract is in sight, which tracking will say.
    curves = layout_of(tracks).slices.values()
    distances = [
        np.min([nearest(contour.points, shape[curve])[0] for curve in curves], axis=0)
        for contours, shape in zip(frames.values(), shapes_of(tracks), strict=True)
        for contour in contours.values()
    ]
    # The worst fifth may be just what the labeller corrected.
    return bool(
        np.quantile(np.concatenate(distances), 0.8) <= NEAR_TRACKED * min(recording.image_shape)
    )


def parts_of(path: Path) -> list[Path]:
    """The files that hold it: a recording may be a folder, or a header with pixels beside it."""
    if path.is_dir():
        return sorted(part for part in path.rglob("*") if part.is_file())
    if suffix_of(path) in (".mhd", ".nhdr", ".hdr"):
        beside = (f"{glob.escape(path.stem)}.{suffix}*" for suffix in ("*raw", "img"))
        return [path, *sorted(part for pattern in beside for part in path.parent.glob(pattern))]
    return [path] if path.exists() else []


def stamp_of(path: Path | None) -> tuple[tuple[int, int, int], ...]:
    """Changes whenever a file or a folder of frames may have, and costs no reading.

    It is each part's size, and its times of writing and of any change. Empty if there is no file.
    """
    found = [part.stat() for part in parts_of(path)] if path else []
    return tuple((each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found)


def content_digest(path: Path) -> str:
    """Of a file, or a folder of frames. A copied or touched file keeps it."""
    whole = hashlib.sha256()
    for part in parts_of(path):
        with part.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:24]
