"""The brightness of places that are fixed to the head: small regions, and lines across the tract.

After Lammert et al. (2013). No contour of the frame enters it, only the head's position.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from uvula.compiled import kernel
from uvula.data.layout import Layout
from uvula.errors import UvulaError
from uvula.measure.anatomy import lip_points, polar_origin
from uvula.shape.arrays import Array
from uvula.shape.curves import nearest, points_at

USUAL_REGION_NAMES = ("lips", "tongue_tip", "tongue_body", "velum")
RADIUS_MM = 3.5
"""Of the automatic regions: over a pixel of most scans, and under a vowel's aperture."""
LARGEST_RADIUS_MM = 50.0
"""A generous limit: such a disc covers the whole tongue."""
SAMPLE_MM = 1.4
"""How far apart a region's samples lie: about the pixel of the finest real-time scans."""
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@dataclass(frozen=True)
class Region:
    """A disc that moves with the head, for `region_intensity`.

    Parameters
    ----------
    name
        Its column is `NAME_intensity`.
    x, y
        Its centre.
    radius
        Above 0, and up to 50.
    unit
        In "mm", x and y are in the anatomical frame. In "px" they are the image's column and row,
        with the head in its usual place.

    Examples
    --------
    >>> uvula.Region("hyoid", -40, -45, 4) == uvula.Region.from_text("hyoid:-40,-45,4")
    True
    """

    name: str
    x: float
    y: float
    radius: float
    unit: Literal["mm", "px"] = "mm"

    def __post_init__(self) -> None:
        is_valid = math.isfinite(self.x + self.y) and 0 < self.radius <= LARGEST_RADIUS_MM
        if not (self.name and is_valid and self.unit in ("mm", "px")):
            raise UvulaError(
                f"The region {self.name!r} needs a name, a place, a radius above 0 and up to "
                f"{LARGEST_RADIUS_MM:g}, and the unit mm or px."
            )

    @classmethod
    def from_text(cls, text: str) -> Region:
        """From `hyoid:-40,-45,4` in millimetres, or `hyoid:31,44,1.5px`."""
        number = r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*"
        found = re.fullmatch(rf"(.+):{number},{number},{number}(mm|px)?\s*", text.replace("−", "-"))
        if not found:
            raise UvulaError(
                f"A region is NAME:X,Y,RADIUS, such as hyoid:-40,-45,4 in mm or hyoid:31,44,1.5px, "
                f"not {text!r}."
            )
        x, y, radius = map(float, found.groups()[1:4])
        return cls(found[1].strip(), x, y, radius, "px" if found[5] == "px" else "mm")


def usual_regions(reference: Array, layout: Layout) -> list[Region]:
    """Each lies in the air, against the place that its articulator closes on."""
    palate, pharynx = reference[layout.indices("hard_palate")], reference[layout.indices("pharynx")]
    inside, upper_lip = polar_origin(reference, layout), reference[lip_points(layout)[1]]
    gaps, places = nearest(reference[layout.indices("velum")], pharynx)
    velic_port = points_at(pharynx, places[[gaps.argmin()]])[0]
    ridge = palate[len(palate) // 10]  # The alveolar ridge.
    walls = np.array([upper_lip, ridge, palate[-1], velic_port])
    into_air = np.array([(0, -1), inside - ridge, inside - palate[-1], (1, 0)])
    centres = walls + RADIUS_MM * into_air / np.linalg.norm(into_air, axis=1, keepdims=True)
    return [
        Region(name, x, y, RADIUS_MM)
        for name, (x, y) in zip(USUAL_REGION_NAMES, centres, strict=True)
    ]


def disc(centre_mm: Array, radius_mm: float) -> Array:
    """Points (points, 2) that cover it evenly, as a sunflower's seeds do."""
    seeds = np.arange(math.ceil(math.pi * (radius_mm / SAMPLE_MM) ** 2))
    offsets = radius_mm * np.sqrt((seeds + 0.5) / len(seeds)) * np.exp(1j * _GOLDEN_ANGLE * seeds)
    offsets -= offsets.mean()
    return np.asarray(centre_mm + np.column_stack([offsets.real, offsets.imag]))


def to_pixels(fixed_mm: Array, seen_px: Array) -> Array:
    """Each frame's affine map (frames, 3, 2), for which `[x_mm, y_mm, 1] @ map` is a pixel.

    It is found from the same three points (frames, 3, 2), in the anatomical frame and in the image.
    """
    is_known = np.isfinite(fixed_mm).all((1, 2))
    maps = np.full(fixed_mm.shape, np.nan)
    with_ones = np.pad(fixed_mm[is_known], [(0, 0), (0, 0), (0, 1)], constant_values=1)
    maps[is_known] = np.linalg.solve(with_ones, seen_px[is_known])
    return maps


@kernel
def brightness(images: Array, maps: Array, points_mm: Array) -> Array:
    """Grey values (frames, points) through the maps of `to_pixels`; NaN outside the picture."""
    found = np.full((len(images), len(points_mm)), np.nan, np.float32)
    rows, columns = images.shape[1:]
    for frame, image in enumerate(images):
        affine = maps[frame]
        for k in range(len(points_mm)):
            x = points_mm[k, 0] * affine[0, 0] + points_mm[k, 1] * affine[1, 0] + affine[2, 0]
            y = points_mm[k, 0] * affine[0, 1] + points_mm[k, 1] * affine[1, 1] + affine[2, 1]
            if 0 <= x <= columns - 1 and 0 <= y <= rows - 1:
                left, top = min(int(x), columns - 2), min(int(y), rows - 2)
                right, down = x - left, y - top
                above = (1 - right) * image[top, left] + right * image[top, left + 1]
                below = (1 - right) * image[top + 1, left] + right * image[top + 1, left + 1]
                found[frame, k] = (1 - down) * above + down * below
    return found
