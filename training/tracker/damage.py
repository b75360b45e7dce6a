"""What else happens to real pictures: metal, cropping, borders, streaks and captions."""

import cv2
import numpy as np

from uvula.data.layout import VOCAL_TRACT

NEAR_TEETH = np.concatenate(
    [
        VOCAL_TRACT.indices("lower_lip", "upper_lip", "upper_incisor", "jaw"),
        VOCAL_TRACT.indices("hard_palate")[:6],
    ]
)
_NOISE = np.random.default_rng(0).standard_normal(2**20, np.float32)


def with_void(image, centre, radius_px, *, oblong=1.0, edge_px=1.0, pile_up=0.0):
    """Dental work takes the signal around it, and may pile some of it up at the rim."""
    y, x = (
        np.arange(n, dtype=np.float32) - c for n, c in zip(image.shape, centre[::-1], strict=True)
    )
    outside = (np.sqrt((x * oblong) ** 2 + (y[:, None] / oblong) ** 2) - radius_px) / edge_px
    kept = (0.5 + 0.5 * outside).clip(0, 1)
    rim = pile_up * np.exp(-((outside - 1.5) ** 2)) * (y[:, None] > 0)
    return (image * (kept + rim)).astype(np.float32), kept


def damaged(rng, image, shape, pixel_mm, *, rate=1.0):
    """A float picture, its shape, and which points are hidden. `rate` scales every chance."""
    hidden = np.zeros(len(shape), bool)
    if rng.random() < 0.14 * rate:
        air = np.quantile(image[::4, ::4], rng.uniform(0.05, 0.2))
        place = shape[rng.choice(NEAR_TEETH) if rng.random() < 0.75 else rng.integers(len(shape))]
        image, kept = with_void(
            image,
            place + rng.normal(0, 4, 2) / pixel_mm,
            rng.uniform(9, 26) / pixel_mm,
            oblong=rng.uniform(0.8, 1.25),
            edge_px=rng.uniform(0.3, 2.2) ** 2 / pixel_mm,
            pile_up=max(rng.normal(0, 0.5), 0),
        )
        if rng.random() < 0.7:  # The noise stays where the signal is lost.
            image += (1 - kept) * air * np.abs(1 + 0.7 * _noise(rng, image.shape))
        columns, rows = np.rint(shape).astype(int).clip(0, np.array(image.shape[::-1]) - 1).T
        hidden = kept[rows, columns] < 0.4
    if rng.random() < 0.14 * rate:
        image, shape, outside = _cropped(rng, image, shape, pixel_mm)
        hidden |= outside
    return image, shape, hidden | is_outside(shape, (0, 0), image.shape[::-1])


def is_outside(shape, first, stop):
    return ((shape < np.subtract(first, 0.5)) | (shape > np.subtract(stop, 0.5))).any(1)


def _cropped(rng, image, shape, pixel_mm):
    """Cut close to the tract, and on one side often into it. The rest may be a plain border."""
    margins_mm = rng.uniform(2, 35, 4)
    margins_mm[rng.choice([0, 0, 1, 2, 3, 3, 3])] = rng.uniform(-30, 8)
    size = np.array(image.shape[::-1])
    first = np.rint(shape.min(0) - margins_mm[:2] / pixel_mm).astype(int).clip(0, size - 16)
    stop = np.rint(shape.max(0) + margins_mm[2:] / pixel_mm).astype(int).clip(first + 16, size)
    inside, outside = np.s_[first[1] : stop[1], first[0] : stop[0]], is_outside(shape, first, stop)
    if rng.random() < 0.65:
        return image[inside], shape - first, outside
    framed = np.full_like(image, rng.choice([0, 0, image.max()]))
    framed[inside] = image[inside] + max(rng.normal(0, 0.05), 0) * image.max()
    return framed, shape, outside


def restyled(rng, image, shape, pixel_mm):
    """An 8-bit picture as floats, with another gamma, shading, noise and streaks."""
    levels = np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(np.exp(rng.normal(0, 0.12)))
    image = cv2.LUT(image, levels)
    cells = rng.integers(4, 16)
    gain = np.exp(rng.uniform(0, 0.2) * _noise(rng, (cells, cells)))
    image *= cv2.resize(gain, image.shape[::-1], interpolation=cv2.INTER_CUBIC)
    tongue = (
        image[tuple(np.clip(shape[15:51].mean(0)[::-1], 0, np.array(image.shape) - 1).astype(int))]
        + 0.05
    )
    if rng.random() < 0.2:  # An articulator that moves during a spiral throws out rays.
        rays = np.zeros_like(image)
        for _ in range(rng.integers(1, 5)):
            angle, source = rng.uniform(0, np.pi), shape[rng.integers(len(shape))]
            reach = np.array([np.cos(angle), np.sin(angle)]) * len(image)
            ends = [(source + side * reach).astype(int) for side in (-1, 1)]
            cv2.line(rays, *ends, float(rng.normal(0.1, 0.15) * tongue), int(rng.integers(1, 3)))
        image += cv2.GaussianBlur(rays, (0, 0), 2 / pixel_mm)
    if rng.random() < 0.6:
        noise = _noise(rng, image.shape)
        if rng.random() < 0.5:
            noise = 2 * cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.5, 1.1))
        image += noise * np.float32(rng.uniform(0, 0.05) * tongue)
    if rng.random() < 0.02:
        rows = rng.integers(2, 5)
        image[:rows] = rng.random((rows, image.shape[1]))
    return np.abs(image)


def something_else(rng):
    """A float picture with no tract: noise, clouds, or a card with text."""
    side = rng.integers(60, 130)
    cells = rng.choice([3, 6, 12, 24, side])
    image = np.abs(
        cv2.resize(_noise(rng, (cells, cells)), (side, side), interpolation=cv2.INTER_CUBIC)
    )
    if rng.random() < 0.5:
        image = image * rng.choice([0, 0.05]) + rng.random()
        for _ in range(rng.integers(0, 6)):
            text = "".join(map(chr, rng.integers(48, 123, rng.integers(2, 12))))
            ink = np.zeros((side, side), np.uint8)
            cv2.putText(
                ink, text, rng.integers(0, side, 2) - [20, 0], 0, rng.uniform(0.3, 1.2), 255
            )
            image += (rng.random() - image) * (ink / 255)
    return image.astype(np.float32)


def _noise(rng, shape):
    first = rng.integers(len(_NOISE) - shape[0] * shape[1])
    return _NOISE[first : first + shape[0] * shape[1]].reshape(shape)
