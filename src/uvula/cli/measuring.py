"""The options that `measure`, `plot` and `render` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

import uvula
from uvula.errors import UvulaError

if TYPE_CHECKING:
    import xarray as xr

    from uvula.shape.arrays import Array

SEVERAL = Parameter(consume_multiple=True, negative=(), json_list=False, show_default=False)
Words = Annotated[tuple[str, ...], SEVERAL]
Paths = Annotated[tuple[Path, ...], SEVERAL]


@Parameter(name="*", group=Group("Reading tracks", sort_key=9))
@dataclass(frozen=True, kw_only=True)
class Calibration:
    pixel_mm: float | None = None
    """The side of a pixel, where the tracks lack it or have it wrong."""
    fps: float | None = None
    """Frames per second, where the tracks lack it or have it wrong."""
    corpus: str | None = None
    """Sets both for a public corpus: usc-timit, usc-75, artspeech or goettingen."""
    uncorrected: Annotated[bool, Parameter(negative=())] = False
    """Take the tracker's prediction alone, without any corrections."""

    def read(self, path: Path) -> "xr.Dataset":
        tracks = uvula.read_tracks(path, corrected=not self.uncorrected)
        return uvula.calibrate(tracks, pixel_mm=self.pixel_mm, fps=self.fps, corpus=self.corpus)

    def reference(self, tracks: "xr.Dataset", paths: tuple[Path, ...]) -> "Array | None":
        """The typical shape of these files, in the pixel size of `tracks`."""
        if not paths:
            return None
        return uvula.reference_shape([self.read(path) for path in paths], like=tracks)


@Parameter(name="*", group=Group("Phones", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class Annotation:
    textgrid: Path | None = None
    """A Praat TextGrid of the recording's sound."""
    tier: str | None = None
    """Which tier, by name or by number. By default the only one, or the one named "phones"."""
    audio_offset: float = 0.0
    """Seconds by which the sound starts after the video, beyond what the video file says."""

    def read(self, *, needed_for: str | None = None) -> "uvula.TextGrid | None":
        needed_for = needed_for or (self.tier and "--tier")
        if self.textgrid is None and needed_for:
            raise UvulaError(f"{needed_for} needs a TextGrid. Give --textgrid.")
        return uvula.read_textgrid(self.textgrid) if self.textgrid else None
