"""What training asks for: contours on the truth, true gaps, and errors that are foreseen.

Lengths are in standard millimetres. The weights of the terms were chosen by hand.
"""

import numpy as np
import torch
from torch.nn import functional

from uvula.compiled import kernel
from uvula.data.layout import VOCAL_TRACT
from uvula.shape.polylines import closest_place

IMPORTANCE = {
    "jaw": 0.3,
    "epiglottis": 0.7,
    "larynx": 0.6,
    "arytenoid": 0.6,
    "mandible": 0.6,
    "upper_incisor": 0.4,
}
WEIGHTS = torch.tensor([IMPORTANCE.get(name, 1.0) for name in VOCAL_TRACT.articulators])
HIDDEN_WEIGHT = 0.3
NEARBY = VOCAL_TRACT.neighbours(3)
"""The stretch of the other curve that a point may be matched with."""
GLOTTIS = [VOCAL_TRACT.indices(name)[-1] for name in ("larynx", "arytenoid")]
"""These points mark a height, so their place along the contour counts in full."""
GLOTTIS_WEIGHT = 0.02
TWIN_WEIGHT = 1.5
CLOSED_MM = 0.15
MAX_OVERLAP_MM = 3.0
"""A point further past a contour is behind a thin structure, not inside it."""
OVERLAP_MM = 0.35
"""A closure is right once the contours overlap by this much. Tracking then parts them."""


def _span(articulator, first=0, last=-1):
    return VOCAL_TRACT.indices(articulator)[[first, last]].tolist()


GAPS = np.array(
    [
        [*_span("lower_lip"), *_span("upper_lip"), 1],
        [*_span("tongue", 5), *_span("hard_palate", 0, 4), 1],
        [*_span("tongue", 5), *_span("hard_palate", 4, 8), 1],
        [*_span("tongue", 5), *_span("hard_palate", 8), 1],
        [*_span("tongue", 5), *_span("velum", 0, 5), 1],
        [*_span("tongue", 16), *_span("pharynx", 5), 1],
        [*_span("velum", 8), *_span("pharynx"), -1],
    ]
)
"""The first and last points of two stretches that can meet, and 1 if the first is on `lower`."""
GAP_WEIGHTS = torch.tensor([1.5, 1.5, 0.6, 0.8, 0.8, 0.6, 1.2])


def loss_of(stages, log_odds, extras, batch):
    """The loss, and the mean distance across the contours after each stage."""
    truth, hidden, is_true = map(torch.from_numpy, (batch.shapes, batch.hidden, batch.is_true))
    weights = WEIGHTS * torch.from_numpy(batch.weights) * torch.where(hidden, HIDDEN_WEIGHT, 1)
    is_tract = (torch.arange(len(log_odds)) < len(truth)).float()
    loss = 2 * functional.binary_cross_entropy_with_logits(log_odds, is_tract)
    distances = []
    for stage, shapes in enumerate(stages):
        found = shapes.detach().numpy()
        across = _soft_length(
            shapes - _at(truth, _closest_places(found, batch.shapes, NEARBY)), 0.15
        )
        offsets = shapes - truth
        apart = _soft_length(offsets, 0.7)
        each = across + (0.5, 0.2, 0.12)[stage] * apart
        if stage:
            each = each + 0.5 * _soft_length(
                truth - _at(shapes, _closest_places(batch.shapes, found, NEARBY)), 0.15
            )
            loss = loss + 0.08 * _soft_length(offsets.diff(n=2, dim=1), 0.3).mean()
        loss = loss + (0.5, 0.6, 1)[stage] * (weights * each).mean()
        loss = loss + GLOTTIS_WEIGHT * apart[is_true][:, GLOTTIS].mean()
        distances.append(across[~hidden].mean().item())
    if extras is not None:
        errors = (across.square() - 0.15**2).clamp(0).sqrt()
        errors[:, GLOTTIS] = offsets[:, GLOTTIS, 1].abs()
        laplace = errors.detach() * torch.exp(-extras[..., 0]) + extras[..., 0]
        loss = loss + 0.25 * laplace[is_true].mean()
        loss = loss + 4 * functional.binary_cross_entropy_with_logits(
            extras[..., 1], hidden.float()
        )
        loss = loss + 0.25 * _gap_loss(shapes, batch.shapes)
    return loss, distances


def twin_loss(stages, batch):
    """How far twins disagree. A frame should read the same in whatever file it is found."""
    first, second = batch.views[: len(batch.shapes)].reshape(-1, 2, 2, 3)[..., :2].swapaxes(0, 1)
    into_first = torch.from_numpy(np.linalg.solve(first, second)).transpose(1, 2)
    truth, (before, after) = torch.from_numpy(batch.shapes), VOCAL_TRACT.neighbours().T
    along = functional.normalize(truth[::2, after] - truth[::2, before], dim=-1)
    loss = 0
    for weight, shapes in zip((0.15, 0.3, 1), stages, strict=True):
        offsets = shapes - truth
        apart = offsets[::2] - offsets[1::2] @ into_first
        across = apart[..., 0] * along[..., 1] - apart[..., 1] * along[..., 0]
        # The square counts against the rare frame that flips between two readings.
        each = (across.square() + 0.05**2).sqrt() + across.square().clamp(max=4)
        loss = loss + weight * (each + 0.3 * _soft_length(apart, 0.1)).mean()
    return TWIN_WEIGHT * loss


def _gap_loss(shapes, truth):
    """Each gap is a minimum over noisy points, and so would read too small if left to itself."""
    places, signs, _ = _narrowest(shapes.detach().numpy(), GAPS)
    steps = _at(shapes, places[..., 0]) - _at(shapes, places[..., 1])
    gaps = torch.from_numpy(signs) * _soft_length(steps, 0.01)
    true = torch.from_numpy(_narrowest(truth, GAPS)[2])
    offsets = torch.where(true < CLOSED_MM, (gaps + OVERLAP_MM).clamp(min=0), gaps - true)
    return (GAP_WEIGHTS * (offsets.square() + 0.01).sqrt()).mean()


def _soft_length(steps, softness):
    """Unlike the plain length, this has a gradient at zero."""
    x, y = steps.unbind(-1)
    return (x * x + y * y + softness**2).sqrt()


def _at(shapes, places):
    """The points of each shape at these fractional indices."""
    places = torch.from_numpy(places)
    before = places.long().clamp(max=shapes.shape[1] - 2)
    index = before[..., None].expand(-1, -1, 2)
    return torch.lerp(
        shapes.gather(1, index), shapes.gather(1, index + 1), (places - before)[..., None]
    )


@kernel
def _closest_places(shapes, curves, nearby):
    places = np.empty(shapes.shape[:2], np.float32)
    for frame, shape in enumerate(shapes):
        for k, (first, last) in enumerate(nearby):
            point = shape[k, 0], shape[k, 1]
            places[frame, k] = closest_place(point, curves[frame], first, last + 1)[1]
    return places


@kernel
def _narrowest(shapes, pairs):
    """For each pair of stretches: the two places of least signed gap, its sign, and its size."""
    places = np.zeros((len(shapes), len(pairs), 2), np.float32)
    gaps = np.full((len(shapes), len(pairs)), 1e9, np.float32)
    for frame, shape in enumerate(shapes):
        for pair in range(len(pairs)):
            for own in range(2):
                first, last = pairs[pair, 2 * own], pairs[pair, 2 * own + 1]
                start, end = pairs[pair, 2 - 2 * own], pairs[pair, 3 - 2 * own]
                air, other_air = (pairs[pair, 4], -1) if own == 0 else (-1, pairs[pair, 4])
                for k in range(first, last + 1):
                    gap, place = closest_place((shape[k, 0], shape[k, 1]), shape, start, end + 1)
                    j = min(int(place), end - 1)
                    if gap < MAX_OVERLAP_MM and start < place < end:
                        along = shape[j + 1] - shape[j]
                        step = shape[j] + (place - j) * along - shape[k]
                        heading = shape[min(k + 1, last)] - shape[max(k - 1, first)]
                        in_other = other_air * (along[0] * step[1] - along[1] * step[0]) < 0
                        in_own = air * (heading[0] * step[1] - heading[1] * step[0]) > 0
                        gap = -gap if in_other and in_own else gap
                    if gap < gaps[frame, pair]:
                        gaps[frame, pair] = gap
                        places[frame, pair, 0], places[frame, pair, 1] = k, place
    return places, np.sign(gaps), gaps
