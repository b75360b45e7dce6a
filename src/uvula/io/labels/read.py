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
    """Open contours that somebody drew.

    Parameters
    ----------
    path
        uvula's own CSV, IISc's or SPAN's `.mat`, ImageJ's `.roi` or `.zip`, VIA's or DeepLabCut's
        CSV, or a `.pts` file or a folder of those.
    label_scale
        How many times larger than the recording's frames the labelled pictures were. VIA and
        `.pts` files need it.
    label_offset
        Added to every frame number.
    pts_order
        For `.pts` files: "xy" (x and y, from 1) or "rc" (row and column, from 0).

    Returns
    -------
    Labels
        `frames[frame][contour].points` is (points, 2): x and y in the recording's pixels.

    Examples
    --------
    >>> labels = uvula.read_labels("demo/speech.csv")
    >>> labels.frames[0]["lower"].articulators[0]
    'lower_lip'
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
    """Save labels as a CSV. Of all the writers, only this one may replace a label file.

    Parameters
    ----------
    labels
        From `read_labels`, or made by hand.
    path
        Ends in `.csv`. A CSV of VIA's or DeepLabCut's is not replaced.

    Examples
    --------
    >>> labels = uvula.read_labels("demo/speech.csv")
    >>> uvula.write_labels(labels.only([0]), "first.csv")
    """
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
        recordings = [other for other in found if other != path and suffix_of(other) in order]
        if recordings:
            return min(recordings, key=lambda other: order.index(suffix_of(other)))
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
    first = min([*labels.frames, *labels.unusable], default=None)
    if first is not None and first + offset < 0:
        raise UvulaError(f"{path} starts at frame {first}, so --label-offset {offset} is too low.")
    frames = {frame + offset: dict(labels.frames[frame]) for frame in sorted(labels.frames)}
    for frame, contours in frames.items():
        for name, contour in contours.items():
            if contour.points.shape[1:] != (2,) or not np.isfinite(contour.points).all():
                raise UvulaError(f"{path} has points that are not numbers in frame {frame}.")
            if scale != 1:  # Pictures are enlarged about their corner, which is at -0.5.
                contours[name] = replace(contour, points=(contour.points + 0.5) / scale - 0.5)
    unusable = frozenset(frame + offset for frame in labels.unusable)
    if scale == 1 and offset == 0:
        return replace(labels, frames=frames, path=path)
    # A fingerprint would be that of the enlarged or renumbered pictures, so it is dropped.
    return Labels(frames, unusable, path)
