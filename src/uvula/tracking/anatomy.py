"""What holds in every vocal tract: the hard palate is bone, and tissues do not pass through."""

from itertools import combinations, permutations

import numpy as np

from uvula.data.layout import Layout
from uvula.shape.arrays import Array
from uvula.tracking.contact import Closure, carry_along, close_gap, keep_apart, side_of
from uvula.tracking.footage import spread

BLEND = 3
"""How many soft points at each end of the hard palate share its correction."""
TISSUES = ("lower", "upper", "wall")
CLOSURES = (
    (("lower_lip",), ("upper_lip",), Closure(dip=0.72, seam=0.95, widest=3.6)),
    (("tongue",), ("hard_palate", "velum"), Closure(dip=1.05, seam=0.0, widest=1.8)),
)
"""What closes against what. The lips' rims are dark themselves."""


def close_gaps(shapes: Array, patches: Array, layout: Layout) -> None:
    """Make the closures that the patches show, in the network's shapes, in place."""
    give = _give(layout)
    for moving, target, closure in CLOSURES:
        points, curve = layout.indices(*moving), layout.indices(*target)
        for shape, patch in zip(shapes, patches, strict=True):
            close_gap(shape, patch, points, curve, give, closure)


def impose_anatomy(shapes: Array, layout: Layout, good: Array, palate: Array | None = None) -> None:
    """Change shapes (frames, points, 2) in place, as far as the layout names the parts.

    The hard palate becomes `palate`, or else its mean over the `good` frames, moved with the head.
    """
    bone, slices = layout.indices("hard_palate"), layout.slices
    sampled = spread(np.flatnonzero(good), 512)
    sample = shapes[sampled]
    if len(bone) > 2 and np.ptp(bone) == len(bone) - 1:
        _make_rigid(shapes, layout, sample, palate)
    pairs = [
        [(own.start, own.stop, side_of(sample, other, own)) for own, other in permutations(pair)]
        for pair in combinations([slices[name] for name in TISSUES if name in slices], 2)
    ]
    if pairs:
        keep_apart(shapes, np.array(pairs), _give(layout), shapes[sampled].mean(0))


def _give(layout: Layout) -> Array:
    return np.not_equal(layout.articulators, "hard_palate").astype(np.float32)


def _make_rigid(shapes: Array, layout: Layout, sample: Array, palate: Array | None) -> None:
    bone = layout.indices("hard_palate")
    # The short palate alone gives a noisy tilt, so the rear wall steadies it.
    skull = np.concatenate([bone, layout.indices("pharynx")])
    seen = _complex(sample[:, skull])
    turn, shift = _rigid(seen[0, : len(bone)], seen[:, : len(bone)])
    head = ((seen - shift) / turn).mean(0)
    if palate is not None:
        given = _complex(palate)
        turn, shift = _rigid(given, head[None, : len(bone)])
        head[: len(bone)] = (given * turn + shift)[0]
    head -= head[: len(bone)].mean()
    contour = layout.slices[layout.contours[bone[0]]]
    moved = np.arange(max(bone[0] - BLEND, contour.start), min(bone[-1] + BLEND + 1, contour.stop))
    nearest_bone = moved.clip(bone[0], bone[-1]) - bone[0]
    shares = 1 - np.abs(moved - bone[nearest_bone]) / (BLEND + 1)
    reach = float(np.abs(head[0] - head[len(bone) - 1])) / 6
    for first in range(0, len(shapes), 4096):
        chunk = shapes[first : first + 4096]
        turn, shift = _head_pose(head, len(bone), _complex(chunk[:, skull]))
        placed = head[: len(bone)] * turn + shift
        correction = np.stack([placed.real, placed.imag], -1) - chunk[:, bone]
        moves = (correction[:, nearest_bone] * shares[:, None]).astype(np.float32)
        carry_along(chunk, int(moved[0]), moves, layout.indices("tongue"), reach)


def _head_pose(head: Array, n_bone: int, seen: Array) -> tuple[Array, Array]:
    """Turn and shift per frame. Points slide along smooth curves, so that counts for little."""
    along = np.concatenate(
        [np.gradient(part) for part in np.split(head, [n_bone]) if len(part) > 1]
    )
    along /= np.abs(along) + 1e-9
    head, seen, is_bone = head[: len(along)], seen[:, : len(along)], np.arange(len(along)) < n_bone
    directions = np.stack(
        [1j * along * np.where(is_bone, 1, 0.5), along * np.where(is_bone, 0.3, 0)]
    )
    motions = np.stack([np.ones_like(head), np.full_like(head, 1j), 1j * head])
    solver = np.linalg.pinv((motions[:, None] * directions.conj()).real.reshape(3, -1))
    turn, shift = _rigid(head[:n_bone], seen[:, :n_bone])
    misses = (((seen - shift) / turn - head)[:, None] * directions.conj()).real
    x, y, angle = (misses.reshape(len(seen), -1) @ solver).T[..., None]
    return turn * np.exp(1j * angle), shift + turn * (x + 1j * y)


def _rigid(source: Array, targets: Array) -> tuple[Array, Array]:
    """Procrustes for many frames at once: in the complex plane it is one dot product."""
    turn = (targets @ (source - source.mean()).conj())[:, None] + 1e-12
    turn /= np.abs(turn)
    return turn, targets.mean(1, keepdims=True) - turn * source.mean()


def _complex(points: Array) -> Array:
    numbers: Array = np.ascontiguousarray(points, float).view(complex)[..., 0]
    return numbers
