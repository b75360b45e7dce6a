"""Batches of pictures, each with a view that is about right, or plainly wrong."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from training.tracker.damage import damaged, restyled, something_else
from uvula.data.layout import VOCAL_TRACT

SKULL = VOCAL_TRACT.indices("hard_palate", "upper_incisor", "pharynx")


@dataclass(frozen=True)
class Jitter:
    """How far a view is from the right one: SDs, of which up to 2.5 are drawn."""

    turn: float
    log_scale: float
    shift_mm: float
    log_stretch: float = 0.04
    """Tracking never stretches a view. In training, that makes new heads."""


class Batch(NamedTuple):
    images: list
    views: np.ndarray
    shapes: np.ndarray
    """(tracts, points, 2) in standard mm. The images after these show no tract."""
    hidden: np.ndarray
    weights: np.ndarray
    is_true: np.ndarray
    """(tracts,): simulated, so that its shape is exact"""


def right_view(standard, shape):
    """The complex scale and shift that lay the standard skull on this one."""
    source, target = standard[SKULL] @ [1, 1j], shape[SKULL] @ [1, 1j]
    centred = source - source.mean()
    scale = np.vdot(centred, target) / np.vdot(centred, centred)
    return scale, target.mean() - scale * source.mean()


def jittered_view(rng, standard, shape, jitter, *, turn=0.0, zoom=1.0, shift_mm=0, mirror=1):
    scale, shift = right_view(standard, shape)
    draws, middle = rng.normal(size=6).clip(-2.5, 2.5), standard.mean(0)
    centre = (
        scale * (middle @ [1, 1j] + jitter.shift_mm * (draws[0] + 1j * draws[1]) + shift_mm) + shift
    )
    scale *= zoom * np.exp(jitter.log_scale * draws[2] + 1j * (jitter.turn * draws[3] + turn))
    wide, skew = jitter.log_stretch * draws[4:]
    linear = np.array([[scale.real, -scale.imag], [scale.imag, scale.real]])
    linear = linear @ [[mirror * (1 + wide), skew], [mirror * skew, 1 - wide]]
    return np.column_stack([linear, [centre.real, centre.imag] - linear @ middle])


def draw_batch(rng, pictures, n_others, standard, jitter, *, twins=False, decoys=()):
    """With `twins`, each picture comes twice in a row, in two views that differ a little.

    `decoys` are real images with no tract, which then make up some of the others.
    """
    images, views, shapes, hidden = [], [], [], []
    for picture in pictures:
        pixel_mm = 1 / abs(right_view(standard, picture.shape)[0])
        image = restyled(rng, picture.image, picture.shape, pixel_mm)
        image, shape, unseen = damaged(rng, image, picture.shape, pixel_mm)
        view = jittered_view(rng, standard, shape, jitter)
        for own in (view, view @ _nudge(rng, standard, jitter)) if twins else (view,):
            images.append(image)
            views.append(own)
            shapes.append((shape - own[:, 2]) @ np.linalg.inv(own[:, :2]).T)
            hidden.append(unseen)
    for index in rng.integers(len(pictures), size=n_others):
        image, shape = pictures[index].image.astype(np.float32), pictures[index].shape
        if len(decoys) and rng.random() < 0.45:
            image = decoys[rng.integers(len(decoys))].clip(0) ** np.float32(rng.uniform(0.6, 1.3))
            extent = rng.uniform(0.15, 0.8) * min(image.shape) / np.ptp(standard, axis=0).max()
            shape = (
                extent * (standard - standard.mean(0))
                + rng.uniform(0.25, 0.75, 2) * image.shape[::-1]
            )
            fault = {"turn": rng.uniform(0, 2 * np.pi), "mirror": rng.choice([-1, 1])}
        elif rng.random() < 0.25:
            image, fault = something_else(rng), {}
            shape = shape * len(image) / len(pictures[index].image)
        else:
            fault = _wrong_view(rng, jitter)
        images.append(image)
        views.append(jittered_view(rng, standard, shape, jitter, **fault))
    pictures = [picture for picture in pictures for _ in range(1 + twins)]
    exact = np.ones(len(standard))
    return Batch(
        [(image * np.float32(65535 / (image.max() + 1e-9))).astype(np.uint16) for image in images],
        np.array(views, np.float32),
        np.array(shapes, np.float32),
        np.array(hidden),
        np.array([exact if p.weights is None else p.weights for p in pictures], np.float32),
        np.array([picture.weights is None for picture in pictures]),
    )


def _nudge(rng, standard, jitter):
    """(3, 3): about as far as the views of two clips of one recording lie apart."""
    small = Jitter(jitter.turn / 2, jitter.log_scale / 2, jitter.shift_mm / 2, log_stretch=0)
    return np.vstack([jittered_view(rng, standard, standard, small), [0, 0, 1]])


def _wrong_view(rng, jitter):
    kind, any_turn = rng.random(), rng.integers(4) * np.pi / 2
    if kind < 0.3:
        return {"mirror": -1, "turn": any_turn}
    if kind < 0.55:
        return {"turn": rng.uniform(0.5, 1.5) * np.pi}
    turned = {"turn": any_turn, "mirror": rng.choice([-1, 1])}
    if kind < 0.8:
        far_mm = 4 * jitter.shift_mm + rng.uniform(35, 70)
        return {"shift_mm": far_mm * np.exp(2j * np.pi * rng.random()), **turned}
    return {
        "zoom": np.exp(rng.choice([-1, 1]) * (3 * jitter.log_scale + rng.uniform(0.45, 0.9))),
        **turned,
    }
