"""Makes a few speakers on one scanner look like many speakers on many."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.tracker.morph import morph
from uvula.data.layout import VOCAL_TRACT
from uvula.tracking.contrast import normalise


@dataclass(frozen=True)
class Spread:
    """How far from its standard place a tract may lie in a patch, in the corpus's pixels."""

    tilt_degrees: float
    log_scale: float
    shift_px: float
    warp_px: float


def smooth_field(rng, cells, size, channels=1):
    """Smooth noise of about unit variance, with `cells` bumps across."""
    coarse = rng.standard_normal((cells, cells, channels), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def paint_surroundings(rng, frame, shape):
    """Surface coils leave the spine and brain dark; other coils show them. Paint some in."""
    size = len(frame)
    wall = shape[VOCAL_TRACT.slices["wall"]]
    roof = shape[:, 1].min() - rng.uniform(3, 10)
    brow = shape[:, 0].min() + rng.uniform(4, 20)
    outline = [
        (brow, -20),
        (brow, roof - rng.uniform(3, 10)),
        (wall[0, 0] - rng.uniform(0, 4), roof),
        *wall,
        (wall[-1, 0] + rng.uniform(0, 10), size),
        (size + 20, size),
        (size + 20, -20),
    ]
    mask = np.zeros((size, size), np.uint8)
    corners = np.round((np.array(outline) + np.array([0.8, 0])) * 16).astype(np.int32)
    cv2.fillPoly(mask, [corners], 255, cv2.LINE_AA, shift=4)
    mask = cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), rng.uniform(0.4, 0.9))
    texture = smooth_field(rng, rng.integers(12, 40), size) * rng.uniform(0, 0.4)
    texture += smooth_field(rng, 6, size) * 0.25
    return frame + mask * np.exp(texture) * rng.uniform(0.05, 0.5)


def seal_lips(rng, frame, shape):
    """Here closed lips have a dark seam, drawn as a gap. On other scanners they merge into one."""
    lower, upper = VOCAL_TRACT.indices("lower_lip"), VOCAL_TRACT.indices("upper_lip")
    gaps = np.linalg.norm(shape[lower, None] - shape[upper], axis=2)
    if gaps.min() > 1.4:
        return frame, shape
    below, above = np.unravel_index(gaps.argmin(), gaps.shape)
    middle = (shape[lower[below]] + shape[upper[above]]) / 2
    width = rng.uniform(1.3, 2.2)

    def near(points):
        return np.exp(-0.5 * ((points - middle) ** 2).sum(-1) / width**2)

    filled = cv2.morphologyEx(frame, cv2.MORPH_CLOSE, np.ones((7, 1)))
    share = near(np.indices(frame.shape)[::-1].transpose(1, 2, 0)) * rng.uniform(0.9, 1.5)
    sealed, rise = shape.copy(), (shape[lower[below], 1] - shape[upper[above], 1]) / 2
    sealed[lower, 1] -= rise * near(shape[lower])
    sealed[upper, 1] += rise * near(shape[upper])
    return (frame + np.minimum(share, 1) * (filled - frame)).astype(np.float32), sealed


def rescan(rng, frame, shape):
    """The frame, from 0 to 1, as another scanner and sequence might show it."""
    size = len(frame)
    if rng.random() < 0.25:
        frame = cv2.GaussianBlur(frame, (0, 0), rng.uniform(0.3, 0.7))
    elif rng.random() < 0.4:
        calm = cv2.bilateralFilter(frame, 3, 0.1, 1) if rng.random() < 0.5 else frame
        frame = calm + rng.uniform(0, 1.5) * (calm - cv2.GaussianBlur(calm, (0, 0), 0.8))
    frame = np.maximum(frame - rng.uniform(-0.02, 0.03), 0)
    if rng.random() < 0.35:
        frame = paint_surroundings(rng, frame, shape)
    shading = smooth_field(rng, 3, size) * rng.uniform(0, 0.5)
    tissues = smooth_field(rng, rng.integers(8, 24), size) * rng.uniform(0, 0.22)
    frame = frame ** np.exp(rng.normal(0, 0.2)) * np.exp(shading + tissues)
    if rng.random() < 0.4:
        noise = rng.standard_normal((2, size, size), np.float32) * rng.uniform(0, 0.05)
        frame = np.hypot(frame + noise[0], noise[1])
    if rng.random() < 0.25:
        frame = np.minimum(frame, rng.uniform(0.35, 0.9))
    if rng.random() < 0.1:
        rows = rng.integers(1, 4)
        frame[slice(rows) if rng.random() < 0.5 else slice(-rows, None)] = rng.random((rows, size))
    return frame.astype(np.float32)


def view(rng, frame, shape, to_frame, size, spread):
    """A randomly posed and warped patch of the frame, and the shape in it.

    `to_frame` maps the standard patch onto the frame.
    """
    angle = np.radians(rng.triangular(-1, 0, 1) * spread.tilt_degrees)
    stretch = np.exp(rng.triangular(-1, 0, 1) * spread.log_scale + rng.normal(0, 0.04, 2))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = to_frame.scale * to_frame.rotation @ turn * stretch
    middle = np.full(2, (size - 1) / 2)
    centre = to_frame(middle) + rng.triangular(-1, 0, 1, 2) * spread.shift_px
    warp = smooth_field(rng, 4, size, 2) + 0.4 * smooth_field(rng, 9, size, 2)
    warp *= rng.uniform(0.2, 1) * spread.warp_px / to_frame.scale
    grid = np.indices((size, size), np.float32)[::-1].transpose(1, 2, 0)
    source = ((grid + warp - middle) @ linear.T + centre).astype(np.float32)
    patch = cv2.remap(frame, source, None, cv2.INTER_CUBIC)
    unwarped = ((shape - centre) @ np.linalg.inv(linear).T + middle).astype(np.float32)
    points = unwarped
    for _ in range(8):  # The warp is gentle, so iterating inverts it.
        points = unwarped - _lookup(warp, points)
    return np.maximum(patch, 0), points


def _lookup(field, points):
    return cv2.remap(field, points[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[
        0
    ]


def no_tract(rng, frame, shape, to_frame, size):
    """A patch in which no tract lies upright, facing left and near the middle."""
    kind = rng.random()
    if kind < 0.15:
        texture = smooth_field(rng, rng.integers(3, size), size)
        patch = np.exp(texture) if rng.random() < 0.5 else (texture > rng.normal(0, 0.7)) + 0.02
        return (patch * rng.uniform(1 - rng.random() ** 3, 1, patch.shape)).astype(np.float32)
    if kind < 0.4:
        while True:
            patch, points = view(rng, frame, shape, to_frame, size, Spread(180, 1.2, 45, 2))
            if np.linalg.norm(points.mean(0) - size / 2) > 0.33 * size:
                return patch
    patch, _ = view(rng, frame, shape, to_frame, size, Spread(30, 0.5, 20, 2))
    if kind < 0.45:
        return patch.max() - patch
    turns = rng.integers(1, 8)
    return np.rot90(patch.T if turns > 3 else patch, turns)


def corrupt(rng, patch):
    """The patch with a broad band of it lost: to black, to noise, or to a slip of the rows."""
    size = len(patch)
    height = rng.integers(size // 3, size)
    top = rng.integers(size - height + 1)
    band = (patch if rng.random() < 0.7 else patch.T)[top : top + height]
    kind = rng.random()
    if kind < 0.3:
        band[:] = 0
    elif kind < 0.7:
        noise = smooth_field(rng, rng.integers(size // 2, size), size)[:height]
        band[:] = np.abs(noise) * rng.uniform(0.2, 1)
    else:
        band[:] = np.roll(band, rng.integers(size // 5, size - size // 5), axis=1)
    return patch


def batch(rng, samples, partners, recipe):
    """Normalised patches: first those with a tract, whose shapes come too, then those without."""
    patches, shapes = [], []
    size, spread = recipe.size, recipe.spread
    for count, index in enumerate(
        rng.integers(len(samples), size=recipe.n_tracts + recipe.n_others)
    ):
        _, frame, shape, to_frame = samples[index]
        if rng.random() < recipe.morph_share:
            frame, shape = morph(rng, samples[index], samples[rng.choice(partners[index])])
        if rng.random() < 0.4:
            frame, shape = seal_lips(rng, frame, shape)
        frame = rescan(rng, frame, shape)
        if count < recipe.n_tracts:
            patch, points = view(rng, frame, shape, to_frame, size, spread)
            shapes.append(points)
        elif rng.random() < recipe.corrupt_share:
            patch = corrupt(rng, view(rng, frame, shape, to_frame, size, spread)[0])
        else:
            patch = no_tract(rng, frame, shape, to_frame, size)
        patches.append(patch)
    return normalise(np.array(patches))[:, None], np.array(shapes)
