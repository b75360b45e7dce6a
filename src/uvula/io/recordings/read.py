"""Any recording, by its suffix."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from uvula.data.recording import Recording
from uvula.io.files import PathLike, existing
from uvula.io.guard import by_suffix, check_frame, reading, suffix_of
from uvula.io.recordings.presets import find_preset, preset_pixel_mm

if TYPE_CHECKING:
    from uvula.io.recordings.video import VideoSource

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".mkv", ".m4v", ".webm", ".mpg", ".mpeg", ".wmv")
RECORDING_FORMATS = {
    **dict.fromkeys(VIDEO_SUFFIXES, "recordings.video:read_video"),
    **dict.fromkeys((".dcm", ".ima", ".dicom"), "recordings.dicom:read_dicom_recording"),
    **dict.fromkeys(
        (".nii", ".nrrd", ".nhdr", ".mha", ".mhd"), "spatial.volume:read_itk_recording"
    ),
    **dict.fromkeys((".h5", ".hdf5"), "recordings.arrays:read_hdf5"),
    ".npy": "recordings.arrays:read_numpy",
    **dict.fromkeys((".tif", ".tiff"), "recordings.pictures:read_tiff"),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".bmp", ".pgm"), "recordings.pictures:read_pictures"),
    ".mat": "recordings.arrays:read_matlab",
    "/": "recordings.pictures:read_folder",
}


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

    `pixel_mm` and `fps` set what the file lacks or has wrong, and `corpus` sets both to those of a
    public corpus. `series` (DICOM) and `variable` (MATLAB, HDF5) choose where there are several.
    """
    path = existing(path)
    read = by_suffix(path, RECORDING_FORMATS, "a recording")
    with reading(path, "a recording"):
        recording: Recording = read(path, series=series, variable=variable)
    check_frame(path, *recording.image_shape)
    if corpus is not None:
        if pixel_mm is None:
            pixel_mm = preset_pixel_mm(corpus, str(path), recording.image_shape)
        # A file that agrees with its corpus keeps its timestamps, and so its dropped frames.
        usual_fps = find_preset(corpus).fps
        if fps is None and not math.isclose(recording.fps or 0, usual_fps, rel_tol=2e-4):
            fps = usual_fps
    if pixel_mm is not None:
        recording = replace(recording, pixel_mm=pixel_mm)
    if fps is not None:
        recording = replace(recording, fps=fps, retimed=True)
        if suffix_of(path) in VIDEO_SUFFIXES:  # The sound keeps its distance from the first frame.
            first_s = cast("VideoSource", recording.source).first_s
            recording = replace(recording, audio_start_s=recording.audio_start_s - first_s)
    return replace(recording, path=path)
