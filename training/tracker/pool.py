"""A pool of simulated pictures with their truth, rendered once and kept in build/pool."""

from typing import NamedTuple

import numpy as np

from training.data import BUILD
from training.tracker.scenes import USUAL_DARK_SHARE, random_moment, random_scanner, random_speaker

FOLDER = BUILD / "pool"
PICTURES_PER_SHARD = 4000
"""Pictures in one file."""
WHOLE_HEAD_SHARE = 0.06


class Picture(NamedTuple):
    image: np.ndarray
    shape: np.ndarray
    """(points, 2) in pixels"""
    weights: np.ndarray | None = None
    """(points,): how far each point of a real picture's shape is trusted; None for the truth"""


def random_picture(rng, head=None, pixel_mm=None, dark_share=USUAL_DARK_SHARE):
    speaker, field_mm = random_speaker(rng, head, dark_share), None
    if pixel_mm is None and rng.random() < WHOLE_HEAD_SHARE:
        pixel_mm, field_mm = rng.uniform(2, 3.3), rng.uniform(240, 320)
    scanner = random_scanner(rng, speaker.contrast, pixel_mm, field_mm)
    image, shape = speaker.frame(random_moment(rng, speaker.contrast), scanner, rng)
    return Picture(image, shape.astype(np.float32))


def shard(seed, dark_share=USUAL_DARK_SHARE):
    """`PICTURES_PER_SHARD` pictures, the same ones for the same seed."""
    path = FOLDER / f"{seed}-{100 * dark_share:.0f}.npz"
    if not path.exists():
        rng = np.random.default_rng(seed)
        images, shapes, _ = zip(
            *(random_picture(rng, dark_share=dark_share) for _ in range(PICTURES_PER_SHARD)),
            strict=True,
        )
        FOLDER.mkdir(parents=True, exist_ok=True)
        sides, pixels = [len(image) for image in images], np.concatenate(images, axis=None)
        np.savez(path.with_suffix(".part.npz"), pixels=pixels, sides=sides, shapes=shapes)
        path.with_suffix(".part.npz").rename(path)
    with np.load(path) as stored:
        sides, shapes = stored["sides"], stored["shapes"]
        images = np.split(stored["pixels"], np.cumsum(sides**2)[:-1])
    return [Picture(i.reshape(n, n), s) for i, n, s in zip(images, sides, shapes, strict=True)]
