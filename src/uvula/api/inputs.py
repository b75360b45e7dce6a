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
from uvula.data.layout import VOCAL_TRACT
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
# Labels without a fingerprint must pass one of these, which were set on `benchmarks.belonging`.
CLEAR_NEAR_AGREEMENT = 0.66
"""Agreement with the image's edges, after a small shift, that only its own contours reach."""
CLEAR_FAR_AGREEMENT = 0.8
"""The same after a larger shift."""
SHARE_OF_TRACKED = 0.78
"""In a poor image: the labels' agreement as a share of that of the shipped tracker's contours."""
SHARE_FOR_OUTLINES = 0.5
"""The same for curves that name no articulators, which may run round the whole head."""
NEAR_TRACKED_STEPS = 0.7
"""Or else, the median distance of the labels from those contours, in steps of about 3 mm."""
DIGEST_DIGITS = 24
"""Of a file's SHA-256. Tracks and results hold such digests, so this never changes."""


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
        recording = uvula.read_recording(self.video, **self.reading)
        check_not_overlay(self.video)
        return recording

    def read_labels(self, recording: Recording | None = None, *, corrected: bool = True) -> Labels:
        """The labels that came with it, under its corrections. Each is checked against the frames.

        With `corrected=False`, the corrections are left out.
        """
        from uvula.io.labels.imagej import on_one_picture

        files = [(self.given_labels, self.label_reading)] if self.given_labels else []
        if corrected and self.corrections.exists():
            files.append((self.corrections, {}))
        merged = Labels({})
        for path, options in files:
            labels, recording = uvula.read_labels(path, **options), recording or self.read()
            labels = on_one_picture(labels) if recording.n_frames == 1 else labels
            check_labels(labels, recording)
            merged = merged.under(labels)
        return merged

    def links(self, tracks: Path, *, corrected: bool, absolute: bool = True) -> list[Link]:
        """From a tracks file to the label files. `corrected`: whether there are corrections."""
        from uvula.api.links import link_to

        links = [link_to(self.corrections, tracks, absolute=absolute, is_needed=corrected)]
        if given := self.given_labels:
            reading = self.label_reading
            first = link_to(given, tracks, absolute=absolute, is_needed=True, reading=reading)
            links.insert(0, first)
        return links


def check_not_overlay(video: Path) -> None:
    """Refuse a video that uvula drew."""
    from uvula.io.recordings.overlay import is_overlay

    if is_overlay(video):
        raise OverlayError(
            f"{video} has contours drawn on it, as by `uvula render`. Give the recording itself."
        )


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
    from uvula.measure.belonging import STEPS_PER_SIDE, edge_agreement, frames_to_check
    from uvula.shape.curves import nearest

    # Of other things, such as vertebrae or the user's own curves, nothing can be expected.
    known = {*VOCAL_TRACT.contours, *VOCAL_TRACT.articulators}
    frames = {
        number: drawn
        for number in frames_to_check(labels.frames)
        if (drawn := {name: c for name, c in labels.frames[number].items() if name in known})
    }
    agreement = edge_agreement(frames, recording)
    if agreement.near >= CLEAR_NEAR_AGREEMENT or agreement.far >= CLEAR_FAR_AGREEMENT:
        return True
    try:
        tracks = uvula.track(Recording.from_array(recording.take(list(frames))))
    except UvulaError:
        return True  # No tract is in sight, which tracking will say.
    tracked = dict(zip(frames, map(layout_of(tracks).split, shapes_of(tracks)), strict=True))
    distances = [
        np.min([nearest(contour.points, own.points)[0] for own in tracked[number].values()], axis=0)
        for number, contours in frames.items()
        for contour in contours.values()
    ]
    steps = np.median(np.concatenate(distances)) * STEPS_PER_SIDE / min(recording.image_shape)
    named = {part for drawn in frames.values() for c in drawn.values() for part in c.articulators}
    share = SHARE_FOR_OUTLINES if named.isdisjoint(VOCAL_TRACT.articulators) else SHARE_OF_TRACKED
    least = share * edge_agreement(tracked, recording).near
    return bool(agreement.near >= least or steps <= NEAR_TRACKED_STEPS)


def files_of(path: Path) -> list[Path]:
    """The files that hold it: a recording may be a folder, or a header with pixels beside it."""
    if path.is_dir():
        return sorted(part for part in path.rglob("*") if part.is_file())
    if suffix_of(path) in (".mhd", ".nhdr", ".hdr"):
        beside = (f"{glob.escape(path.stem)}.{suffix}*" for suffix in ("*raw", "img"))
        return [path, *sorted(part for pattern in beside for part in path.parent.glob(pattern))]
    return [path] if path.exists() else []


def stamp_of(path: Path | None) -> tuple[tuple[int, int, int], ...]:
    """Changes whenever a file or a folder of frames may have changed. It reads no content.

    It is each part's size, and its times of writing and of any change. Empty if there is no file.
    """
    found = [part.stat() for part in files_of(path)] if path else []
    return tuple((each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found)


def content_digest(path: Path) -> str:
    """Of a file, or a folder of frames. A copied or touched file keeps it."""
    whole = hashlib.sha256()
    for part in files_of(path):
        with part.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:DIGEST_DIGITS]
