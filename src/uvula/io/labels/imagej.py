"""ImageJ's regions of interest: one `.roi`, or a set in a `.zip`."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from uvula.data.labels import Labels
from uvula.io.guard import check_size
from uvula.io.labels.curves import Curve, join_curves, split_contours
from uvula.io.overwrite import EXPORT_MARK
from uvula.shape.arrays import Array
from uvula.shape.curves import resample

_ORIGINS = {
    **dict.fromkeys((ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED), 0.5),
    **dict.fromkeys((ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE, ROI_TYPE.LINE, ROI_TYPE.POINT), 0.0),
}
"""Where the first pixel's centre is: areas count from its corner, and lines from its centre."""


def read_rois(path: Path) -> Labels:
    """The frame is the ROI's position in the stack, or 0 if it has none."""
    frames = defaultdict(list)
    for file_name, data in _entries(path):
        roi = ImagejRoi.frombytes(data)
        if roi.roitype in _ORIGINS:
            frame = max(roi.position, roi.t_position, roi.z_position, 1) - 1
            points = np.array(roi.coordinates(), float) - _ORIGINS[roi.roitype]
            # Names often start with the picture's own, which ends in a number.
            name = re.sub(r"^(.*\d)?\d[-_ ](?=[^\W\d])", "", roi.name or Path(file_name).stem)
            if re.fullmatch(r"incisi?or.hard.palate", name, re.IGNORECASE):
                name, points = "hard_palate", _underside(points)
            frames[frame].append(Curve(name, points))
    return Labels({frame: join_curves(curves) for frame, curves in frames.items()})


def write_rois(labels: Labels, path: Path) -> None:
    """One polyline for each frame and articulator."""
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
                    version=228,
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
    outline = np.roll(outline, -outline[:, 1].argmax(), axis=0)
    back = np.linalg.norm(outline - outline[0], axis=1).argmax()
    sides = outline[: back + 1], np.concatenate([outline[:1], outline[: back - 1 : -1]])
    return max(sides, key=lambda side: resample(side, 20)[:, 1].mean())


def _entries(path: Path) -> list[tuple[str, bytes]]:
    if path.suffix.lower() == ".roi":
        check_size(path, [path.stat().st_size])
        return [(path.name, path.read_bytes())]
    with zipfile.ZipFile(path) as archive:
        check_size(path, [sum(entry.file_size for entry in archive.infolist())])
        names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
        return [(name, archive.read(name)) for name in names if name.lower().endswith(".roi")]
