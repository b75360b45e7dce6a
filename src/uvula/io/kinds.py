"""What kind of thing a file holds, told by its suffix and its header."""

from pathlib import Path

from uvula.errors import UvulaError
from uvula.io.files import existing
from uvula.io.guard import reading, suffix_of
from uvula.io.protect import holds_labels
from uvula.io.recording import RECORDING_FORMATS

_BY_SUFFIX = {
    **dict.fromkeys((".zip", ".roi", ".pts"), "labels"),
    **dict.fromkeys((".ply", ".stl", ".obj"), "mesh"),
    **dict.fromkeys((".wav", ".flac", ".mp3", ".aif", ".aiff", ".m4a", ".ogg"), "sound"),
    ".nc": "tracks",
    ".fcsv": "landmarks",
    ".pos": "trace",
    ".textgrid": "textgrid",
}


def kind_of(path: Path, series: str | None = None) -> str:
    """One of recording, labels, tracks, model, volume, mesh, landmarks, trace, textgrid, sound."""
    suffix = suffix_of(path)
    with reading(path, f"a {suffix} file"):
        match suffix:
            case "/" | ".dcm" | ".ima" | ".dicom":
                return _folder_kind(path, series)
            case ".h5" | ".hdf5":
                import h5py

                with h5py.File(path) as file:
                    return "model" if "uvula_version" in file.attrs else "recording"
            case ".nii" | ".nrrd" | ".nhdr" | ".mha" | ".mhd":
                from uvula.io.volume import holds_volume

                return "volume" if holds_volume(path) else "recording"
            case ".json":
                return "volume" if b'"spacings"' in path.read_bytes() else "landmarks"
            case ".mat":
                return _matlab_kind(path)
            case ".csv" | ".tsv" | ".txt" | ".dat" | ".xyz" | ".xlsx":
                return _table_kind(path)
    if suffix not in _BY_SUFFIX and suffix not in RECORDING_FORMATS:
        raise UvulaError(f"{path} is not a kind of file that uvula reads; see docs/formats.md.")
    return _BY_SUFFIX.get(suffix, "recording")


def is_tracks(path: Path) -> bool:
    """Whether a file offered as evidence of a palate holds contours, and not points in space."""
    could_be = suffix_of(path) in (".nc", ".mat", ".csv", ".tsv", ".txt", ".xlsx")
    return could_be and kind_of(existing(path)) in ("tracks", "labels")


def _folder_kind(path: Path, series: str | None) -> str:
    from uvula.io.dicom import holds_volume
    from uvula.io.pictures import picture_series

    if path.is_dir() and any(path.glob("*.[pP][tT][sS]")):
        return "labels"
    if path.is_dir() and picture_series(path):
        return "recording"
    return "volume" if holds_volume(path, series) else "recording"


def _matlab_kind(path: Path) -> str:
    from uvula.io.arrays import frame_axes
    from uvula.io.labels import matlab_layout
    from uvula.io.matlab import variables

    if matlab_layout(path):
        return "labels"
    shapes = variables(path)
    if "tracks" in shapes:
        return "tracks"
    return "recording" if any(map(frame_axes, shapes.values())) else "trace"


def _table_kind(path: Path) -> str:
    from uvula.io.text import header_of, read_table

    telling = ("frame", "contour", "quality", "bodyparts", "region_shape_attributes", "x", "y")
    names = header_of(path, dict.fromkeys(telling, ()) | {"name": ("label", "landmark")})
    if "contour" in names and "quality" in names and not holds_labels(path):
        return "tracks"
    if {"contour", "bodyparts", "region_shape_attributes"} & {*names}:
        return "labels"
    if not names and read_table(path, {}, text=()).shape[1] == 4:
        return "landmarks"
    return "landmarks" if "name" in names else "trace"
