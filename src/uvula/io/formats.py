"""Every format that uvula reads or writes. A new one is a file of functions, and a line here.

This loads every format's module, so those import their libraries only where they use them.
"""

from collections.abc import Callable, Iterable
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

from uvula.errors import UvulaError
from uvula.io.files import replacing
from uvula.io.guard import reading, suffix_of
from uvula.io.labels import annotators, exports, iisc, imagej, intervals, span, textgrid
from uvula.io.matlab import has_struct
from uvula.io.own import model, recognise, tidy, tracks
from uvula.io.recordings import arrays, dicom, pictures, tiff, video, wav
from uvula.io.spatial import itk, landmarks, mesh, nifti, scan, trace
from uvula.io.tables import results


class Format(NamedTuple):
    name: str
    """What `uvula export --to` calls it."""
    suffixes: str
    """Separated by spaces, and as `suffix_of` gives them: `/` is a folder."""
    read: Callable[..., Any] | None = None
    """Takes the path, and by name any of the user's options that it needs."""
    write: Callable[..., None] | None = None
    """Takes the content and a path with the first of the suffixes."""
    holds: Callable[..., bool] | None = None
    """Whether a file is in this format, where others have the same suffix."""

    @property
    def written(self) -> list[str]:
        """The suffixes that it is written under. Of a format that is also read, only the first."""
        if self.write is None:
            return []
        suffixes = self.suffixes.split()
        return suffixes[:1] if self.read else suffixes


_TABLES = ".csv .tsv .txt .xlsx"
_NUMBERS = f"{_TABLES} .dat .xyz"
_DICOM = ".dcm .ima .dicom /"
_NIFTI = ".nii .hdr .img"

FORMATS: dict[str, list[Format]] = {
    "model": [Format("hdf5", ".h5 .hdf5", model.read_model, holds=recognise.holds_model)],
    "tracks": [
        Format("netcdf", ".nc", tracks.read_netcdf, tracks.write_netcdf),
        Format("csv", _TABLES, tracks.read_csv, tracks.write_csv, recognise.holds_table_tracks),
        Format("matlab", ".mat", tracks.read_matlab, tracks.write_matlab, has_struct("tracks")),
        Format("span", ".mat", write=exports.write_span),
        Format("imagej", ".zip", write=exports.write_rois),
        Format("masks", ".tif .tiff", write=exports.write_masks),
    ],
    "table": [
        Format("csv", ".csv", results.read_csv, results.write_csv, results.holds_results),
        Format("xlsx", ".xlsx", results.read_sheet, results.write_sheet, results.holds_results),
        Format("parquet", ".parquet", results.read_parquet, results.write_parquet),
    ],
    "textgrid": [
        Format("praat", ".textgrid", textgrid.read_textgrid, textgrid.write_textgrid),
        Format("table", _TABLES, intervals.read_intervals, holds=intervals.holds_intervals),
    ],
    "labels": [
        Format("via", _TABLES, annotators.read_via, holds=annotators.holds_via),
        Format(
            "deeplabcut", _TABLES, annotators.read_deeplabcut, holds=annotators.holds_deeplabcut
        ),
        Format(
            "csv",
            _TABLES,
            tidy.read_tidy_labels,
            tidy.write_tidy_labels,
            recognise.holds_table_labels,
        ),
        Format("span", ".mat", span.read_track, holds=has_struct("trackdata")),
        Format("span template", ".mat", span.read_template, holds=has_struct("template_struct")),
        Format("iisc masks", ".mat", iisc.read_masks, holds=has_struct("masks")),
        Format("iisc", ".mat", iisc.read_contours, holds=has_struct("annotation")),
        Format("imagej", ".zip .roi", imagej.read_rois, imagej.write_rois),
        Format("pts", ".pts /", annotators.read_pts, holds=annotators.holds_pts),
    ],
    "volume": [
        Format("nifti", _NIFTI, nifti.read_volume, nifti.write_volume, nifti.holds_volume),
        Format("nrrd", ".nrrd .nhdr", itk.read_volume, itk.write_volume, itk.holds_volume),
        Format("metaimage", ".mha .mhd", itk.read_volume, itk.write_volume, itk.holds_volume),
        Format("dicom", _DICOM, dicom.read_volume, holds=dicom.holds_volume),
        Format("mri-shape-tools", ".json", scan.read_scan, holds=scan.holds_scan),
    ],
    "recording": [
        Format("video", " ".join(video.VIDEO_SUFFIXES), video.read_video),
        Format("nifti", _NIFTI, nifti.read_recording),
        Format("itk", ".nrrd .nhdr .mha .mhd", itk.read_recording),
        Format("hdf5", ".h5 .hdf5", arrays.read_hdf5),
        Format("numpy", ".npy", arrays.read_numpy),
        Format("tiff", ".tif .tiff", tiff.read_tiff),
        Format("picture", ".png .jpg .jpeg .bmp .pgm .gif", pictures.read_picture),
        Format("matlab", ".mat", arrays.read_matlab, holds=arrays.holds_matlab_frames),
        Format("pictures", "/", pictures.read_folder, holds=pictures.holds_pictures),
        Format("dicom", _DICOM, dicom.read_recording),
    ],
    "landmarks": [
        Format("json", ".json", landmarks.read_json, landmarks.write_json),
        Format("csv", _NUMBERS, landmarks.read_csv, landmarks.write_csv, landmarks.holds_csv),
        Format("fcsv", ".fcsv", landmarks.read_fcsv, landmarks.write_fcsv),
    ],
    "trace": [
        Format("csv", _NUMBERS, trace.read_csv, trace.write_csv),
        Format("carstens", ".pos", trace.read_carstens),
        Format("matlab", ".mat", trace.read_matlab),
        Format("ply", ".ply", write=mesh.write_ply),
    ],
    "mesh": [
        Format("ply", ".ply", mesh.read_mesh, mesh.write_ply),
        Format("stl", ".stl", mesh.read_mesh, mesh.write_stl),
        Format("obj", ".obj", mesh.read_mesh, mesh.write_obj),
    ],
    "sound": [
        Format("sound", ".wav .flac .mp3 .aif .aiff .m4a .ogg", video.read_sound, wav.write_wav)
    ],
}
"""By the kind of thing that a file holds. Of formats that share a suffix, the first that `holds`
the file is taken, and otherwise the last."""


def read(path: Path, kind: str, **options: Any) -> Any:
    """What the file holds. Its reader gets those of the options that it has."""
    with reading(path, _with_article(kind)):
        found = find(path, [kind], **options)
        if found is None:
            raise unknown(path, _with_article(kind), suffixes(kind))
        return _call(found[1].read, path, **options)


def find(path: Path, kinds: Iterable[str], **options: Any) -> tuple[str, Format] | None:
    """Which of these kinds the file holds, and in what format. None for an unknown suffix."""
    suffix = suffix_of(path)
    fitting = [
        (kind, each)
        for kind in kinds
        for each in FORMATS[kind]
        if each.read and suffix in each.suffixes.split()
    ]
    for kind, candidate in fitting[:-1]:
        if candidate.holds is None or _call(candidate.holds, path, **options):
            return kind, candidate
    return fitting[-1] if fitting else None


def write(content: object, path: Path, kind: str, **options: Any) -> None:
    """Save the content whole, or not at all."""
    save = writer(path, kind)
    with replacing(path) as partial:
        _call(save, content, partial, **options)


def writer(path: Path, kind: str) -> Callable[..., None]:
    """The function for this name. Formats that cannot be read back are left to `export`."""
    usable = [each for each in FORMATS[kind] if each.read]
    writers = {suffix: each.write for each in usable if each.write for suffix in each.written}
    suffix = suffix_of(path) if kind == "volume" else path.suffix.lower()  # Only NIfTI takes .gz.
    if suffix not in writers:
        raise unknown(path, _with_article(kind), writers)
    return writers[suffix]


def suffixes(kind: str) -> list[str]:
    """Those of the files that this kind of content is read from."""
    listed = " ".join(each.suffixes for each in FORMATS[kind] if each.read)
    return list(dict.fromkeys(listed.split()))


def unknown(path: Path, what: str, known: Iterable[str]) -> UvulaError:
    """The error for a suffix that is not among the `known` ones."""
    listed = ", ".join("a folder" if suffix == "/" else suffix for suffix in known)
    return UvulaError(f"{path} is not a kind of file that holds {what}. Use one of: {listed}.")


def _call(function: Any, *arguments: Any, **options: Any) -> Any:
    """Call the function with only those of the options that it has parameters for."""
    own = signature(function).parameters
    return function(*arguments, **{name: options[name] for name in options if name in own})


def _with_article(kind: str) -> str:
    return kind if kind.endswith("s") else f"a {kind}"
