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
    path
        The file or folder. docs/formats.md lists the formats.
    pixel_mm
        A pixel's side, where the file lacks it or has it wrong.
    fps
        Frames per second, likewise. Frame k is then at k / fps.
    corpus
        "usc-timit", "usc-75", "artspeech" or "goettingen": sets both to those of that corpus.
        Dropped frames keep their gaps.
    series
        Which DICOM series or echo, or which plane or channel of a stack, where there are several.
    variable
        Which MATLAB variable or HDF5 dataset, likewise.

    Returns
    -------
    Recording
        Grey frames with square pixels, turned as the file says. They are read when they are
        needed, so a recording may be any length. `take` gives some as (frames, rows, columns).

    Examples
    --------
    >>> recording = uvula.read_recording("demo/speech.mp4", pixel_mm=2.94)
    >>> recording.take([0, 1]).shape
    (2, 68, 68)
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
    """With frame k at k / fps. The sound keeps its distance from the first frame."""
    audio_start_s = recording.audio_start_s - recording.first_s
    return replace(
        recording, fps=fps, retimed=True, first_s=0.0, n_dropped=0, audio_start_s=audio_start_s
    )


def _at_true_rate(recording: Recording, fps: float) -> Recording:
    """With its own timestamps scaled to this rate, if it has any."""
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
