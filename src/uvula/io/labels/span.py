"""The MATLAB tracks and templates of USC's SPAN group, whose origin is the image's centre."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from uvula.data.labels import Contour, Labels
from uvula.data.layout import AIRWAY
from uvula.errors import UvulaError
from uvula.io import matlab
from uvula.io.labels.curves import CONTOUR_OF, Curve, join_curves
from uvula.shape.arrays import Array

_SEGMENTS = (
    ("epiglottis", "tongue", "jaw", "lower_lip", "chin", "larynx"),
    ("pharynx", None, None, None),
    ("hard_palate", "velum", "nasal_cavity", "nose", "upper_lip"),
)
"""SPAN outlines three segments of tissue, each in numbered sections. This is our name for each
section, or None along the picture's border. SPAN calls our jaw the incisor."""
_BELOW_PHARYNX = 15
"""SPAN's scripts pass over this many vertices of the rear wall, as those of the larynx."""
_BORDER_PX = 3
"""A curve this near to its lowest point runs along the picture's border. A round figure."""
_FLIP_Y = np.array([1, -1])
"""In SPAN's tracks y points up."""


def read_track(path: Path) -> Labels:
    """Each segment has its vertices in `v`, and the number of each vertex's section in `i`."""
    frames = {}
    for struct in matlab.records(matlab.MatFile(path).load("trackdata"), "frameNo"):
        segments = matlab.records(struct["contours"]["segment"], "v")
        half_size = np.abs(segments[3]["v"]).max(axis=0)  # Segment 4 is the picture's border.
        curves = [
            Curve(
                name, segment["v"][np.ravel(segment["i"]) == section] * _FLIP_Y + _centre(half_size)
            )
            for names, segment in zip(_SEGMENTS, segments, strict=False)
            for section, name in enumerate(names, 1)
            if name and section in segment["i"]
        ]
        frames[int(struct["frameNo"]) - 1] = _contours(curves)
    return Labels(frames)


def read_template(path: Path) -> Labels:
    """Template k is frame k of `template_frames`."""
    frames = {}
    names = [name for segment in _SEGMENTS for name in segment]
    for number, struct in enumerate(_templates(path)):
        centre = _centre(np.array(struct["MRI"].shape[::-1]) / 2)
        drawn = zip(names, matlab.records(struct["curves"], "position"), strict=True)
        frames[number] = _contours([Curve(k, c["position"] + centre) for k, c in drawn if k])
    return Labels(frames)


def template_frames(path: Path) -> Array:
    return np.stack([struct["MRI"] for struct in _templates(path)])


def write_track(labels: Labels, image_shape: tuple[int, int], path: Path) -> None:
    """The chin and the nose, which we do not track, have no vertices."""
    half_size = np.array(image_shape[::-1]) / 2
    border = {
        "v": half_size * [[1, 1], [1, -1], [-1, -1], [-1, 1]],
        "i": np.ones((4, 1)),
        "mu": 0.0,
    }
    cells = np.empty((1, len(labels.frames)), object)
    for place, (frame, contours) in enumerate(labels.frames.items()):
        if not set(AIRWAY.slices) <= set(contours):
            raise UvulaError("SPAN's layout needs the contours lower, upper and wall.")
        segments = np.array(
            [[*(_segment(names, contours, half_size) for names in _SEGMENTS), border]]
        )
        cells[0, place] = {
            "contours": {"segment": segments},
            "frameNo": frame + 1.0,
            "template": 1.0,
        }
    matlab.save(path, {"trackdata": cells})


def _segment(
    names: tuple[str | None, ...], contours: Mapping[str, Contour], half_size: Array
) -> dict[str, Array | float]:
    """SPAN runs clockwise round the tissue, which is against our lower contour and our wall."""
    whole = contours[CONTOUR_OF[str(names[0])]]
    points = np.arange(len(whole.points))
    if "velum" not in names:
        points = points[::-1]
    sections = np.array([names.index(k) + 1 if k in names else 1 for k in whole.articulators])
    points = points[np.argsort(sections[points], kind="stable")]
    sections = sections[points]
    if "pharynx" in names:
        # Its scripts find the palate by counting sections, so the three borders must be there.
        below = max(_BELOW_PHARYNX - whole.articulators.count("arytenoid"), 0)
        points = np.pad(points, (below, 3), "edge")
        sections = np.r_[np.ones(len(points) - 3), 2, 3, 4]
    vertices = (whole.points[points] - _centre(half_size)) * _FLIP_Y
    return {"v": vertices, "i": sections[:, None].astype(float), "mu": 0.0}


def _contours(curves: list[Curve]) -> dict[str, Contour]:
    """Joined, without the stretches that are not the articulator whose name they bear."""
    kept = []
    for curve in curves:
        y = curve.points[:, 1]
        # SPAN's larynx runs down the neck's skin, along the border, and up beside the airway.
        if curve.name == "larynx" and min(y[0], y[-1]) < max(y[0], y[-1]) < y.max() - _BORDER_PX:
            turn = np.flatnonzero(y > y.max() - _BORDER_PX)[-1]
            kept += [Curve("neck", curve.points[:turn]), Curve("larynx", curve.points[turn:])]
        elif curve.name == "pharynx":  # Our own export repeats its first vertex.
            start = (curve.points != curve.points[0]).any(axis=1).argmax()
            kept.append(Curve("pharynx", curve.points[max(start - 1, 0) :]))
        else:
            kept.append(curve)
    return join_curves(kept)


def _centre(half_size: Array) -> Array:
    """The picture's centre in our pixels, from half its width and height."""
    return half_size - 0.5


def _templates(path: Path) -> list[dict[str, Any]]:
    structs = matlab.records(matlab.MatFile(path).load("template_struct"), "template")
    return [struct["template"] for struct in structs]
