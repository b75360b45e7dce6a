"""Any label file, by its suffix and content, and the recording that it belongs to."""

import math
import re
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from uvula.data.labels import Example, Labels
from uvula.errors import UvulaError
from uvula.io.files import PathLike, existing, replacing
from uvula.io.guard import MissingOptionError, by_suffix, reading, suffix_of
from uvula.io.overwrite import may_overwrite
from uvula.io.recordings.read import RECORDING_FORMATS, read_recording

MATLAB_LABELS = {
    "annotation": "labels.iisc:read_contours",
    "masks": "labels.iisc:read_masks",
    "trackdata": "labels.span:read_track",
    "template_struct": "labels.span:read_template",
}
"""By the variable that tells each layout."""
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".xlsx"), "own.tidy:read_tidy_labels"),
    ".mat": "labels.read:_read_matlab",
    **dict.fromkeys((".zip", ".roi"), "labels.imagej:read_rois"),
    **dict.fromkeys((".pts", "/"), "labels.annotators:read_pts"),
}


def read_labels(
    path: PathLike,
    *,
    label_scale: float | None = None,
    label_offset: int = 0,
    pts_order: str | None = None,
) -> Labels:
    """Open labels: our own CSV, IISc, SPAN, ImageJ, VIA, DeepLabCut, or `.pts` files.

    `label_scale` is how many times larger than the recording's frames the labelled pictures were;
    VIA and `.pts` files need it. `label_offset` is added to every frame number. `pts_order` is
    "xy" (from 1) or "rc" (row and column, from 0).
    """
    path = existing(path)
    read, options = by_suffix(path, _FORMATS, "labels"), {}
    with reading(path, "labels"):
        if read.__name__ == "read_pts":
            options = {"order": pts_order}
        elif read.__name__ == "read_tidy_labels":
            read = table_reader(path) or read
        labels: Labels = read(path, **options)
    if suffix_of(path) != ".csv" and not (labels.frames or labels.unusable):
        raise UvulaError(f"{path} holds no labelled frame.")
    if label_scale is None and read.__name__ in ("read_pts", "read_via"):
        raise MissingOptionError(
            f"{path} does not say how much the labelled pictures were enlarged. "
            "Give --label-scale: their width over the recording's, or 1.",
            {"label_scale": 1.0},
        )
    return _placed(labels, path, 1.0 if label_scale is None else label_scale, label_offset)


def write_labels(labels: Labels, path: PathLike) -> None:
    """Save as a tidy CSV. Of all the writers, only this one may replace a label file."""
    from uvula.io.own.tidy import write_tidy_labels

    path = Path(path)
    if suffix_of(path) != ".csv":
        raise UvulaError(f"Labels are saved as .csv, not as {path}. For others, `uvula export`.")
    if path.is_file() and not may_overwrite() and table_reader(path):
        raise UvulaError(f"{path} holds another program's labels. Save under another name.")
    with replacing(path) as partial:
        write_tidy_labels(labels, partial)


def read_example(
    path: PathLike,
    *,
    label_scale: float | None = None,
    label_offset: int = 0,
    pts_order: str | None = None,
    **recording_options: Any,
) -> Example:
    """Labels with their recording, which lies beside them under the same stem."""
    labels = read_labels(
        path, label_scale=label_scale, label_offset=label_offset, pts_order=pts_order
    )
    recording = read_recording(recording_beside(Path(path)), **recording_options)
    labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
    return labels, recording


def recording_beside(path: Path) -> Path:
    """For `s1.csv` or `s1.labels.csv`: `s1.avi`, or `s1` in another format, or the folder `s1`."""
    if suffix_of(path) == ".mat" and matlab_layout(path) == "template_struct":
        return path  # A template holds its own frames.
    order = list(RECORDING_FORMATS)
    for stem in (path.stem, Path(path.stem).stem):
        named = re.compile(re.escape(stem) + r"(\.\w+(\.gz)?)?")
        found = [other for other in path.parent.iterdir() if named.fullmatch(other.name)]
        if found := [other for other in found if other != path and suffix_of(other) in order]:
            return min(found, key=lambda other: order.index(suffix_of(other)))
    raise UvulaError(
        f"{path} has no recording beside it. Put it in the same folder, as {path.stem}.avi, "
        f"{path.stem}.mp4 or the like."
    )


def matlab_layout(path: Path) -> str | None:
    """The variable that holds labels, if one does."""
    from uvula.io.matlab import MatFile

    shapes = MatFile(path).shapes
    return next((name for name in MATLAB_LABELS if shapes.get(name) == ()), None)


def _read_matlab(path: Path) -> Labels:
    layout = matlab_layout(path)
    if layout is None:
        raise UvulaError(f"{path} holds no labels: it has none of {', '.join(MATLAB_LABELS)}.")
    labels: Labels = resolve_name(f"uvula.io.{MATLAB_LABELS[layout]}")(path)
    return labels


def table_reader(path: Path) -> Any:
    """The reader of another program's table; None for our own."""
    from uvula.io.labels import annotators
    from uvula.io.tables.read import header_of

    names = header_of(path, annotators.VIA_COLUMNS | annotators.DEEPLABCUT_COLUMNS)
    if "region_shape_attributes" in names:
        return annotators.read_via
    return annotators.read_deeplabcut if "bodyparts" in names else None


def _placed(labels: Labels, path: Path, scale: float, offset: int) -> Labels:
    """On the recording's own pixels and frame numbers."""
    if not 0 < scale < math.inf:
        raise UvulaError(f"--label-scale must be a positive number, not {scale}.")
    if (first := min([*labels.frames, *labels.unusable], default=-offset)) + offset < 0:
        raise UvulaError(f"{path} starts at frame {first}, so --label-offset {offset} is too low.")
    frames = {frame + offset: dict(labels.frames[frame]) for frame in sorted(labels.frames)}
    for frame, contours in frames.items():
        for name, contour in contours.items():
            if contour.points.shape[1:] != (2,) or not np.isfinite(contour.points).all():
                raise UvulaError(f"{path} has points that are not numbers in frame {frame}.")
            if scale != 1:
                contours[name] = replace(contour, points=(contour.points + 0.5) / scale - 0.5)
    unusable = frozenset(frame + offset for frame in labels.unusable)
    if scale == 1 and offset == 0:
        return replace(labels, frames=frames, path=path)
    return Labels(frames, unusable, path)  # They were drawn on other pictures, or other frames.
