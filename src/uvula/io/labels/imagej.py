"""ImageJ's regions of interest: one `.roi`, or a set in a `.zip`."""

from __future__ import annotations

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from uvula.data.labels import Labels
from uvula.data.recording import Recording
from uvula.errors import UvulaError, UvulaWarning
from uvula.io.guard import MAX_BYTES, check_file, read_bytes
from uvula.io.labels.curves import Curve, is_own_name, join_curves, split_contours
from uvula.io.overwrite import EXPORT_MARK, is_marked
from uvula.io.recordings.declared import ShownSource
from uvula.io.recordings.video import VIDEO_SUFFIXES
from uvula.shape.arrays import Array
from uvula.shape.curves import resample

if TYPE_CHECKING:
    from roifile import ImagejRoi

_ORIGINS = {
    **dict.fromkeys(("POLYGON", "FREEHAND", "TRACED", "RECT", "OVAL"), 0.5),
    **dict.fromkeys(("POLYLINE", "FREELINE", "LINE", "POINT"), 0.0),
}
"""Where the first pixel's centre is: areas count from its corner, and lines from its centre."""
_CURVE_POINTS = 100
"""The fewest that ImageJ draws a spline with."""
_MANAGERS_NAME = re.compile(r"(\d{4,6})-\d{4,6}-\d{4,6}")
"""The ROI Manager names a ROI by its position in the stack, then its y and x."""
_NUMBER_BEFORE_NAME = re.compile(r"(?P<before>.*\D)?(?P<number>\d+)[-_ ](?=[^\W\d])")
"""Names often start with the picture's own, which ends in a number: `s1_F0005_tongue`."""
_FRAME_WORD = re.compile(r"(?i)(.*[-_ ]f|(.*[-_ ])?(frame|img|slice))[-_ ]?")
"""What comes before such a number, if it is a frame's."""
_ROI_VERSION = 228
"""Of ImageJ's file format: one that holds positions between pixels."""
_SHORTEST_STEP = 0.001
"""Along a spline, so that two knots at one place stay apart."""
_SIDE_POINTS = 20
"""Enough to compare the mean heights of two curves."""


def read_rois(
    path: Path, drawn_on: Callable[[], Recording | None], label_offset: int = 0
) -> Labels:
    """`drawn_on` opens the recording that lies beside the file, if one does."""
    from roifile import ImagejRoi

    entries = [(file_name, ImagejRoi.frombytes(data)) for file_name, data in _entries(path)]
    rois = [(roi.name or Path(file_name).stem, roi) for file_name, roi in entries if _is_curve(roi)]
    recording = drawn_on()
    n_frames = recording.n_frames if recording else None
    is_picture = n_frames == 1 and not label_offset
    numbers = [0] * len(rois) if is_picture else _frame_numbers(path, rois, n_frames)
    turned = _turned_since_drawing(path, recording)
    frames = defaultdict(list)
    for frame, (name, roi) in zip(numbers, rois, strict=True):
        if roi.composite:
            raise UvulaError(f"{path}: {name} is a composite of several outlines. Split it.")
        points = turned.shown_points(_outline(roi)) if turned else _outline(roi)
        name = _articulator(name)
        if re.fullmatch(r"incisi?or.hard.palate", name, re.IGNORECASE):
            name, points = "hard_palate", _underside(points)
        frames[frame].append(Curve(name, points))
    return Labels({frame: join_curves(curves) for frame, curves in frames.items()})


def _turned_since_drawing(path: Path, recording: Recording | None) -> ShownSource | None:
    """The frames, if uvula turns or stretches them and the ROIs were drawn before that.

    ImageJ shows pixels as they are stored. But it opens few videos, so those were converted for
    it, and thereby turned. Our own exports are on the turned frames too.
    """
    if recording is None or not isinstance(recording.source, ShownSource):
        return None
    is_video = recording.name.lower().endswith(VIDEO_SUFFIXES)
    return None if is_video or is_marked(path) else recording.source


def on_one_picture(labels: Labels) -> Labels:
    """Move ROIs to frame 0. They keep the position of their picture in the stack it came from."""
    if len(labels.frames) == 1 and labels.name.lower().endswith((".roi", ".zip")):
        return replace(labels, frames={0: next(iter(labels.frames.values()))})
    return labels


def _is_curve(roi: ImagejRoi) -> bool:
    """Not a note, an arrow or a pasted picture."""
    is_drawing = roi.subtype.name in ("TEXT", "ARROW", "IMAGE")
    return roi.roitype.name in _ORIGINS and not is_drawing


def _frame_numbers(
    path: Path, rois: list[tuple[str, ImagejRoi]], n_frames: int | None
) -> list[int]:
    """Each ROI's position in the stack, or else the frame in its name, or else 0."""
    is_over_time = any(roi.t_position > 1 for _, roi in rois)
    if is_over_time and len({roi.z_position for _, roi in rois} - {0}) > 1:
        raise UvulaError(f"{path} has ROIs in several planes. Keep those of one.")
    positions = [_stack_position(name, roi, is_over_time=is_over_time) for name, roi in rois]
    if any(positions):
        return [max(position, 1) - 1 for position in positions]
    named = [_NUMBER_BEFORE_NAME.match(name) for name, _ in rois]
    numbers = [int(found["number"]) for found in named if found]
    # One number throughout may be a speaker's, or that of a picture that was cut from a video.
    says_frame = any(found and _FRAME_WORD.fullmatch(found["before"] or "") for found in named)
    if len(set(numbers)) < 2 and not (says_frame and (n_frames or 1) > 1):
        return [0] * len(rois)
    if len(numbers) < len(rois):
        raise UvulaError(f"{path} has ROIs with no position, and only some name their frame.")
    warnings.warn(
        f"{path} has ROIs with no position, so the numbers in their names are their frames. "
        "If those count from 1, give --label-offset -1.",
        UvulaWarning,
        stacklevel=1,
    )
    return numbers


def _stack_position(name: str, roi: ImagejRoi, *, is_over_time: bool) -> int:
    """From 1, or 0 if the ROI has none. Many stacks call their frames planes, along z."""
    in_hyperstack = roi.t_position if is_over_time else roi.z_position or roi.t_position
    named = _MANAGERS_NAME.match(name)
    return in_hyperstack or roi.position or (int(named[1]) if named else 0)


def _articulator(name: str) -> str:
    """Without the picture's name before it, or the `-1` by which ImageJ tells equal names apart."""
    if found := _NUMBER_BEFORE_NAME.match(name):
        name = name[found.end() :]
    first = re.sub(r"-\d+$", "", name)
    return first if is_own_name(first) else name


def _outline(roi: ImagejRoi) -> Array:
    """(points, 2), as ImageJ draws it."""
    from roifile import ROI_OPTIONS

    kind = roi.roitype.name
    is_box = kind in ("RECT", "OVAL")
    points = _boxed_outline(roi) if is_box else np.array(roi.coordinates(), float)
    if roi.options & ROI_OPTIONS.SPLINE_FIT and len(points) > 2:
        points = _spline(points, is_closed=_ORIGINS[kind] > 0)
    return np.asarray(points - _ORIGINS[kind])


def _boxed_outline(roi: ImagejRoi) -> Array:
    """A rectangle or an oval, of which ImageJ stores only the box."""
    box = (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
    x, y, width, height = (roi.xd, roi.yd, roi.widthd, roi.heightd) if roi.subpixelrect else box
    if roi.roitype.name == "OVAL":
        angles = np.linspace(0, 2 * np.pi, _CURVE_POINTS, endpoint=False)
        in_unit_box = (1 + np.column_stack([np.cos(angles), np.sin(angles)])) / 2
    else:
        in_unit_box = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    return np.asarray(in_unit_box * [width, height] + [x, y])


def _spline(knots: Array, *, is_closed: bool) -> Array:
    """A natural cubic, whose parameter grows by the root of the distance from knot to knot."""
    from scipy.interpolate import CubicSpline

    knots = np.concatenate([knots, knots[:1]]) if is_closed else knots
    steps = np.sqrt(np.linalg.norm(np.diff(knots, axis=0), axis=1)).clip(_SHORTEST_STEP)
    along = np.r_[0, steps.cumsum()]
    curve = CubicSpline(along, knots, bc_type="periodic" if is_closed else "natural")
    return np.asarray(curve(np.linspace(0, along[-1], _CURVE_POINTS, endpoint=not is_closed)))


def write_rois(labels: Labels, path: Path) -> None:
    """One polyline for each frame and articulator."""
    from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = EXPORT_MARK
        for frame, contours in labels.frames.items():
            for curve in split_contours(contours):
                points = curve.points.astype(np.float32)
                whole = np.rint(points).astype(np.int32)
                (left, top), (right, bottom) = whole.min(0).tolist(), (whole.max(0) + 1).tolist()
                roi = ImagejRoi(
                    roitype=ROI_TYPE.POLYLINE,
                    options=ROI_OPTIONS.SUB_PIXEL_RESOLUTION,
                    version=_ROI_VERSION,
                    name=f"{frame + 1:05}_{curve.name}",
                    position=frame + 1,
                    left=left,
                    top=top,
                    right=right,
                    bottom=bottom,
                    n_coordinates=len(points),
                    integer_coordinates=whole - [left, top],
                    subpixel_coordinates=points,
                )
                archive.writestr(re.sub(r"[^\w~-]", "_", roi.name) + ".roi", roi.tobytes())


def _underside(outline: Array) -> Array:
    """ArtSpeech outlines incisor and palate as one bone. This is its side from the tooth's tip."""
    outline = np.roll(outline, -outline[:, 1].argmax(), axis=0)  # The tip is the lowest point.
    back = np.linalg.norm(outline - outline[0], axis=1).argmax()
    sides = outline[: back + 1], np.concatenate([outline[:1], outline[: back - 1 : -1]])
    return max(sides, key=lambda side: resample(side, _SIDE_POINTS)[:, 1].mean())


def _entries(path: Path) -> list[tuple[str, bytes]]:
    """The name and content of each ROI, without the hidden files that a Mac adds to an archive."""
    if path.suffix.lower() == ".roi":
        return [(path.name, read_bytes(path))]
    check_file(path, limit=max(MAX_BYTES, path.stat().st_size))
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.split("/")[-1].startswith(".")]
        return [(name, archive.read(name)) for name in names if name.lower().endswith(".roi")]
