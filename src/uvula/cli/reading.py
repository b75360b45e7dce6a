"""The options for reading files, which every verb shares."""

from dataclasses import asdict, dataclass
from pathlib import Path

from cyclopts import Group, Parameter

import uvula

_flattened = Parameter(name="*", group=Group("Reading files", sort_key=9))


@_flattened
@dataclass(frozen=True, kw_only=True)
class RecordingOptions:
    pixel_mm: float | None = None
    """The side of a pixel in mm, where the file lacks it or has it wrong."""
    fps: float | None = None
    """Frames per second, where the file lacks it or has it wrong."""
    corpus: str | None = None
    """Sets pixel size and frame rate for a public corpus: usc-timit, usc-75, artspeech or
    goettingen."""
    series: str | None = None
    """Which DICOM series or echo, or which plane of a stack, where there are several."""
    variable: str | None = None
    """Which MATLAB variable or HDF5 dataset, where a file holds several."""

    def read(self, path: Path) -> uvula.Recording:
        return uvula.read_recording(path, **asdict(self))


@_flattened
@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    label_scale: float | None = None
    """How many times larger than the recording's frames the labelled pictures were."""
    label_offset: int = 0
    """Added to the labels' frame numbers, where they count frames of a longer recording."""
    pts_order: str | None = None
    """In .pts files: xy (x and y, from 1) or rc (row and column, from 0)."""

    def read(self, path: Path) -> uvula.Labels:
        return uvula.read_labels(path, **asdict(self))

    def read_example(
        self, path: Path, recording: RecordingOptions
    ) -> tuple[uvula.Labels, uvula.Recording]:
        """Labels with the recording that lies beside them."""
        return uvula.read_example(path, **asdict(self), **asdict(recording))


@_flattened
@dataclass(frozen=True, kw_only=True)
class SpatialOptions:
    unit: str | None = None
    """The unit of a mesh or a trace that is not in millimetres: m, cm, mm or um."""
    channel: str | None = None
    """Which sensor was the probe, or which speaker's midline, where a trace file holds several."""
    series: str | None = None
    """Which DICOM series, where a folder holds several."""
    variable: str | None = None
    """Which MATLAB variable, where a file holds several."""

    def read(self, path: Path) -> uvula.Volume | uvula.Mesh | uvula.Points:
        return uvula.read_spatial(path, **asdict(self))


@_flattened
@dataclass(frozen=True, kw_only=True)
class AnyOptions(RecordingOptions, LabelOptions, SpatialOptions):  # type: ignore[misc]
    """For a verb that takes any kind of file, and so reads it by `asdict`."""
