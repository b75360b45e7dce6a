"""What kind of thing a file holds, told by its suffix and its header."""

from pathlib import Path

from uvula.errors import UvulaError
from uvula.io.files import existing
from uvula.io.guard import reading, suffix_of
from uvula.io.protect import holds_labels
from uvula.io.recordings.read import RECORDING_FORMATS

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
                from uvula.io.spatial.volume import holds_volume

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
    from uvula.io.recordings.dicom import holds_volume
    from uvula.io.recordings.pictures import picture_series

    if path.is_dir() and any(path.glob("*.[pP][tT][sS]")):
        return "labels"
    if path.is_dir() and picture_series(path):
        return "recording"
    return "volume" if holds_volume(path, series) else "recording"


def _matlab_kind(path: Path) -> str:
    from uvula.io.labels.read import matlab_layout
    from uvula.io.matlab import MatFile
    from uvula.io.recordings.arrays import frame_axes

    if matlab_layout(path):
        return "labels"
    shapes = MatFile(path).shapes
    if "tracks" in shapes:
        return "tracks"
    # Two numbers at each point of many curves are more likely than a recording of two frames.
    frames = [shape for shape in shapes.values() if shape[2:] != (2,) and frame_axes(shape)]
    return "recording" if frames else "trace"


def _table_kind(path: Path) -> str:
    from uvula.io.labels.read import table_reader
    from uvula.io.tables.read import header_of, read_table

    telling = dict.fromkeys(("frame", "contour", "quality", "x_px", "x", "y"), ())
    names = header_of(path, telling | {"name": ("label", "landmark")})
    if "contour" in names and "quality" in names:
        return "tracks" if not holds_labels(path) or _has_every_frame(path) else "labels"
    if "contour" in names or "x_px" in names or table_reader(path):
        return "labels"
    if "name" in names:
        return "landmarks"
    table = read_table(path, {}, text=(), may_be_bare=True)
    is_named = table.shape[1] == 4 and not names
    if 4 <= table.shape[1] <= 5 and len(table):
        is_named |= table.iloc[:, 0].is_unique and str(table.iloc[0, 0])[:1].isalpha()
    return "landmarks" if is_named else "trace"


def _has_every_frame(path: Path) -> bool:
    """Tracks that another program saved again. With only some frames left, they are labels."""
    from uvula.io.own.tidy import read_points

    frames = read_points(path).frame
    return bool(1 < frames.nunique() == frames.max() + 1)
