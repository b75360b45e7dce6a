"""The options that `measure`, `run`, `plot`, `factors` and `render` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import uvula

if TYPE_CHECKING:
    import xarray as xr

SEVERAL = Parameter(consume_multiple=True, negative=(), json_list=False, show_default=False)
Words = Annotated[tuple[str, ...], SEVERAL]
Paths = Annotated[tuple[Path, ...], SEVERAL]


@Parameter(name="*", group=Group("Reading tracks", sort_key=9))
@dataclass(frozen=True, kw_only=True)
class CalibrationOptions:
    pixel_mm: float | None = None
    """The side of a pixel in mm, where the tracks lack it or have it wrong."""
    fps: float | None = None
    """Frames per second, where the tracks lack it or have it wrong."""
    corpus: str | None = None
    """Sets pixel size and frame rate for a public corpus: usc-timit, usc-75, artspeech or
    goettingen."""
    uncorrected: Annotated[bool, Parameter(negative=())] = False
    """Take the tracker's prediction alone, without any corrections."""

    def read(self, path: Path) -> xr.Dataset:
        tracks = uvula.read_tracks(path, corrected=not self.uncorrected)
        return uvula.calibrate(tracks, pixel_mm=self.pixel_mm, fps=self.fps, corpus=self.corpus)


@Parameter(name="*", group=Group("Phones", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class Annotation:
    textgrid: Path | None = None
    """A Praat TextGrid of the recording's sound, or a table with start, end and label."""
    tier: str | None = None
    """Which tier, by name or by number. By default the only one, or the one named "phones"."""
    audio_offset: float = 0.0
    """Seconds by which the sound starts after the video, beyond what the video file says."""

    def read(self, *, needed_for: str | None = None) -> uvula.TextGrid | None:
        needed_for = needed_for or (self.tier and "--tier")
        if self.textgrid is None and needed_for:
            raise uvula.UvulaError(f"{needed_for} needs a TextGrid. Give --textgrid.")
        return uvula.read_textgrid(self.textgrid) if self.textgrid else None


@Parameter(name="*", group=Group("Gestures", sort_key=6))
@dataclass(frozen=True, kw_only=True)
class GestureOptions:
    gesture: Words = ()
    """Find each gesture's onset, target, release and offset in this variable, such as lip_aperture.
    Several may each name their phones: lip_aperture=p,b tongue_tip_degree=t,d."""
    labels: Words = ()
    """The phones to find gestures in, such as p b m."""
    towards: Literal["minimum", "maximum"] | None = None
    """Whether the variable falls or rises to the target. By default it falls to a minimum; the
    velum, protrusion, heights and intensities rise to a maximum."""
    threshold: float = 0.2
    """The share of peak velocity at which a movement starts and ends."""

    def by_variable(self) -> dict[str, list[str]]:
        """Each variable's labels."""
        if not self.gesture and (self.labels or self.towards):
            raise uvula.UvulaError("--labels and --towards go with --gesture VARIABLE.")
        wanted: dict[str, list[str]] = {}
        for variable, _, own in (word.partition("=") for word in self.gesture):
            if not (own or self.labels):
                raise uvula.UvulaError(f"--gesture needs --labels, or its own: {variable}=p,b.")
            wanted.setdefault(variable, []).extend(own.split(",") if own else self.labels)
        return wanted


@Parameter(name="*", group=Group("More columns", sort_key=8))
@dataclass(frozen=True, kw_only=True)
class CorpusColumns:
    intensity: Annotated[bool, Parameter(negative=())] = False
    """Add the brightness of regions at the lips, tongue tip, tongue body and velum."""
    regions: Words = ()
    """Also add the brightness of your own regions, each as NAME:X,Y,RADIUS. For example
    hyoid:-40,-45,4 in mm, or hyoid:31,44,1.5px in pixels."""
    columns: Path | None = None
    """A table of your own measures to add, such as f0. It needs a column frame or time_s, and for
    a corpus also a column recording."""


@Parameter(name="*", group=Group("More columns", sort_key=8))
@dataclass(frozen=True, kw_only=True)
class Columns(CorpusColumns):
    video: Path | None = None
    """The recording, for intensities. By default the one beside the tracks."""


def measuring_options(
    annotation: Annotation, calibration: CalibrationOptions, columns: Columns | None = None
) -> dict[str, Any]:
    """These options as `uvula.measure_tracks` takes them, apart from the TextGrid itself."""
    columns = columns or Columns()
    return {
        "tier": annotation.tier,
        "audio_offset_s": annotation.audio_offset,
        "pixel_mm": calibration.pixel_mm,
        "fps": calibration.fps,
        "corpus": calibration.corpus,
        "corrected": not calibration.uncorrected,
        "intensity": columns.intensity,
        "regions": [uvula.Region.from_text(text) for text in columns.regions],
        "video": columns.video,
        "columns": columns.columns,
    }
