"""Any recording, with the pixel size and the frame rate that the user gives."""

import math
from dataclasses import replace

from uvula.data.clock import SAME_RATE
from uvula.data.recording import Recording
from uvula.io import formats
from uvula.io.files import PathLike, existing
from uvula.io.guard import check_frame
from uvula.io.recordings.declared import RetimedSource
from uvula.io.recordings.presets import find_preset, preset_pixel_mm


def read_recording(
    path: PathLike,
    *,
    pixel_mm: float | None = None,
    fps: float | None = None,
    corpus: str | None = None,
    series: str | None = None,
    variable: str | None = None,
) -> Recording:
    """Open a video, DICOM, NIfTI, TIFF, MATLAB, HDF5 or NumPy file, or a folder of frames.

    Parameters
    ----------
    pixel_mm, fps
        What the file lacks or has wrong. With `fps`, frame k is at k / fps.
    corpus
        Sets both to those of a public corpus. Dropped frames keep their gaps.
    series
        Which DICOM series or echo, or which plane or channel of a stack, where there are several.
    variable
        Which MATLAB variable or HDF5 dataset, likewise.

    Returns
    -------
    Frames with square pixels, turned as the file says. They are read when they are needed.
    """
    path = existing(path)
    recording: Recording = formats.read(path, "recording", series=series, variable=variable)
    check_frame(path, *recording.image_shape)
    if corpus is not None and pixel_mm is None:
        pixel_mm = preset_pixel_mm(corpus, str(path), recording.image_shape)
    if pixel_mm is not None:
        recording = replace(recording, pixel_mm=pixel_mm)
    if fps is not None:
        recording = _evenly_timed(recording, fps)
    elif corpus is not None:
        recording = _at_true_rate(recording, find_preset(corpus).fps)
    return replace(recording, path=path)


def _evenly_timed(recording: Recording, fps: float) -> Recording:
    """The sound keeps its distance from the first frame."""
    audio_start_s = recording.audio_start_s - recording.first_s
    return replace(
        recording, fps=fps, retimed=True, first_s=0.0, n_dropped=0, audio_start_s=audio_start_s
    )


def _at_true_rate(recording: Recording, fps: float) -> Recording:
    if math.isclose(recording.fps or 0, fps, rel_tol=SAME_RATE):
        return recording
    if recording.fps is None or recording.retimed:
        return _evenly_timed(recording, fps)
    slowing = recording.fps / fps
    return replace(
        recording,
        source=RetimedSource(recording.source, slowing),
        fps=fps,
        first_s=recording.first_s * slowing,
        audio_start_s=recording.audio_start_s + recording.first_s * (slowing - 1),
    )
