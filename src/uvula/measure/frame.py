"""The anatomical frame, which moves with the head: x forwards and y upwards, from the upper gum."""

import numpy as np

from uvula.data.layout import Layout
from uvula.measure.anatomy import head_axes
from uvula.shape.arrays import Array
from uvula.shape.poses import as_complex, as_points, unit_tangents, weighted_poses

ALONG_CONTOUR_WEIGHT = 0.02
"""The weight of a point's squared error along its contour, where no edge shows it. Set by hand."""
STANDARD_SD_MM = np.array([32.0, 25.0])
"""The SD in x and y of the hard palate and rear wall, in the mean of 41 adults (anatomy.md)."""
STANDARD_ORIGIN_MM = np.array([10.4, -26.0])
"""Where the polar origin lies from the middle of those two, in the same mean."""


def normalised(shapes: Array, reference: Array, layout: Layout) -> Array:
    """Shapes (..., 2) of a speaker who is given the standard mouth length and pharynx height.

    Only the hard palate and the rear wall set these, so what the tongue does is kept.
    """
    fixed = reference[layout.indices("hard_palate", "pharynx")]
    scales = STANDARD_SD_MM / fixed.std(0)
    return np.asarray((shapes - fixed.mean(0)) * scales - STANDARD_ORIGIN_MM, np.float32)


def in_head_frame(shape: Array, layout: Layout) -> Array:
    """One shape in its own frame, whichever way the head faces."""
    origin, axes = head_axes(shape, layout)
    return np.asarray((shape - origin) @ axes.T)


def typical_shape(shapes: Array, layout: Layout) -> Array:
    """The median of finite shapes (frames, points, 2) once the head's motion is taken out."""
    typical = in_head_frame(shapes[len(shapes) // 2], layout)
    for _ in range(2):  # The first round starts from one frame, which may be a poor one.
        typical = in_head_frame(np.median(fix_to_palate(shapes, typical, layout), axis=0), layout)
    return typical


def fix_to_palate(shapes: Array, reference: Array, layout: Layout) -> Array:
    """Move each shape rigidly onto a reference that is in the anatomical frame.

    A palate is nearly flat, so its points slide along it with the upper lip. They therefore count
    across the contour, and the top of the rear wall, on the base of the skull, stops the sliding.
    """
    palate, pharynx = layout.indices("hard_palate"), layout.indices("pharynx")
    rigid = (palate, pharynx[: max(2, len(pharynx) // 3)])
    anchors = np.concatenate(rigid)
    # As complex numbers, a rotation is a product and a mirror image is a conjugate.
    points, target = as_complex(np.array(shapes, float)), as_complex(reference.astype(float))
    front, back = points[:, palate[0]], points[:, palate[-1]]
    tongue = points[:, layout.indices("tongue")].mean(1)
    is_mirrored = ((tongue - front) * (front - back).conj()).imag > 0
    points[is_mirrored] = points[is_mirrored].conj()

    centre = target[anchors].mean()
    along = unit_tangents([target[part] for part in rigid])
    directions = np.array([1j * along, np.sqrt(ALONG_CONTOUR_WEIGHT) * along])
    with np.errstate(invalid="ignore"):  # An unusable frame is NaN, and stays so.
        rotation, shift = weighted_poses(target[anchors] - centre, points[:, anchors], directions)
    points -= shift
    points *= rotation.conj()
    points += centre
    return as_points(points)
