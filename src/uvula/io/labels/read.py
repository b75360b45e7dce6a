"""Any label file, by its suffix and content, and the recording that it belongs to."""

import math
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from uvula.data.labels import Example, Labels
from uvula.data.names import folded
from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.io import formats
from uvula.io.files import PathLike, existing
from uvula.io.guard import suffix_of
from uvula.io.labels.annotators import holds_deeplabcut, holds_via
from uvula.io.matlab import has_struct
from uvula.io.overwrite import may_overwrite
from uvula.io.recordings.read import read_recording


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
    labels: Labels = formats.read(
        path,
        "labels",
        label_scale=label_scale,
        label_offset=label_offset,
        pts_order=pts_order,
        drawn_on=lambda: _drawn_on(path),
    )
    if suffix_of(path) != ".csv" and not (labels.frames or labels.unusable):
        raise UvulaError(f"{path} holds no labelled frame.")
    return _placed(labels, path, 1.0 if label_scale is None else label_scale, label_offset)


def write_labels(labels: Labels, path: PathLike) -> None:
    """Save as a tidy CSV. Of all the writers, only this one may replace a label file."""
    path = Path(path)
    if suffix_of(path) != ".csv":
        raise UvulaError(f"Labels are saved as .csv, not as {path}. For others, `uvula export`.")
    if path.is_file() and not may_overwrite() and (holds_via(path) or holds_deeplabcut(path)):
        raise UvulaError(f"{path} holds another program's labels. Save under another name.")
    formats.write(labels, path, "labels")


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
    if suffix_of(path) == ".mat" and has_struct("template_struct")(path):
        return path  # A template holds its own frames.
    order = formats.suffixes("recording")
    for stem in (path.stem, Path(path.stem).stem):
        named = re.compile(re.escape(folded(stem)) + r"(\.\w+(\.gz)?)?")
        found = [other for other in path.parent.iterdir() if named.fullmatch(folded(other.name))]
        if found := [other for other in found if other != path and suffix_of(other) in order]:
            return min(found, key=lambda other: order.index(suffix_of(other)))
    raise UvulaError(
        f"{path} has no recording beside it. Put it in the same folder, as {path.stem}.avi, "
        f"{path.stem}.mp4 or the like."
    )


def _drawn_on(path: Path) -> Recording | None:
    """The recording beside the labels, if there is one that opens without options."""
    with suppress(UvulaError), warnings.catch_warnings(action="ignore"):
        return read_recording(recording_beside(path))
    return None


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
