"""What holds in every vocal tract: bone keeps its shape, and tissues do not pass through."""

from itertools import combinations, permutations

import numpy as np

from uvula.data.layout import AIRWAY, Layout
from uvula.shape.arrays import Array
from uvula.tracking.chunks import even_sample
from uvula.tracking.contact import air_side, carry_along, keep_apart
from uvula.tracking.rigid import Bone

SAMPLE_FRAMES = 512
"""How many frames a bone's shape is learned from."""
BLENDED_POINTS = 2
"""How many soft points at each end of the hard palate share its correction."""
TOUCHING_SHARE = 0.1
"""The tongue follows the palate's correction within this share of the palate's length of it."""
FRAMES_AT_ONCE = 4096


def impose_anatomy(shapes: Array, layout: Layout, good: Array, palate: Array | None = None) -> None:
    """Change shapes (frames, points, 2) in place, as far as the layout names the parts.

    Each bone becomes its mean over the `good` frames, moved to where each frame shows it. `palate`
    stands in for the hard palate's mean.
    """
    sampled = even_sample(np.flatnonzero(good), SAMPLE_FRAMES)
    sample = shapes[sampled]
    roof, mandible = layout.indices("hard_palate"), layout.indices("mandible")
    if len(roof) > 2 and (np.diff(roof) == 1).all():
        # The short palate alone gives a noisy tilt, so the rear wall steadies it.
        rigid = [roof, layout.indices("upper_incisor")]
        skull = Bone.learn(sample, rigid, steadied_by=layout.indices("pharynx"))
        _place_skull(shapes, layout, skull if palate is None else skull.starting_with(palate))
    if len(mandible) > 2:
        jaw = Bone.learn(sample, [mandible])
        for first in range(0, len(shapes), FRAMES_AT_ONCE):
            shapes[first : first + FRAMES_AT_ONCE, mandible] = jaw.placed(
                shapes[first : first + FRAMES_AT_ONCE]
            )

    _part_tissues(shapes, layout, sample, rest=shapes[sampled].mean(0))


def _part_tissues(shapes: Array, layout: Layout, sample: Array, rest: Array) -> None:
    """The `sample` of frames tells on which side of each contour the air is."""
    tissues = [points for name, points in layout.slices.items() if name in AIRWAY.slices]
    pairs = [
        [(own.start, own.stop, air_side(sample, other, own)) for own, other in permutations(pair)]
        for pair in combinations(tissues, 2)
    ]
    contours = np.array([(points.start, points.stop) for points in layout.slices.values()])
    mobility = np.where(np.equal(layout.articulators, "hard_palate"), 0, 1).astype(np.float32)
    pair_array = np.array(pairs, int).reshape(-1, 2, 3)
    keep_apart(shapes, contours, pair_array, mobility, rest)


def _place_skull(shapes: Array, layout: Layout, skull: Bone) -> None:
    """The soft tissue that touches the palate moves with it, so that closures stay closed."""
    roof = layout.indices("hard_palate")
    contour = layout.slices[layout.contours[roof[0]]]
    moved = np.arange(
        max(roof[0] - BLENDED_POINTS, contour.start),
        min(roof[-1] + BLENDED_POINTS + 1, contour.stop),
    )
    nearest_bone = moved.clip(roof[0], roof[-1]) - roof[0]
    shares = (1 - np.abs(moved - roof[nearest_bone]) / (BLENDED_POINTS + 1)).astype(np.float32)
    reach = TOUCHING_SHARE * float(np.abs(skull.shape[0] - skull.shape[len(roof) - 1]))
    for first in range(0, len(shapes), FRAMES_AT_ONCE):
        chunk = shapes[first : first + FRAMES_AT_ONCE]
        placed = skull.placed(chunk)
        moves = (placed[:, : len(roof)] - chunk[:, roof])[:, nearest_bone] * shares[:, None]
        carry_along(chunk, int(moved[0]), moves.astype(np.float32), layout.indices("tongue"), reach)
        chunk[:, skull.points[: skull.n_rigid]] = placed
