"""What training asks for: contours on the truth, true gaps, and errors that are foreseen."""

import numpy as np
import torch
from numba import njit
from torch.nn import functional

from uvula.data.layout import VOCAL_TRACT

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
        across = _length(shapes - _at(truth, _feet(found, batch.shapes, NEARBY)), 0.15)
        misses = shapes - truth
        apart = _length(misses, 0.7)
        each = across + (0.5, 0.2, 0.12)[stage] * apart
        if stage:
            each = each + 0.5 * _length(
                truth - _at(shapes, _feet(batch.shapes, found, NEARBY)), 0.15
            )
            loss = loss + 0.08 * _length(misses.diff(n=2, dim=1), 0.3).mean()
        loss = loss + (0.5, 0.6, 1)[stage] * (weights * each).mean()
        loss = loss + GLOTTIS_WEIGHT * apart[is_true][:, GLOTTIS].mean()
        distances.append(across[~hidden].mean().item())
    if extras is not None:
        errors = (across.square() - 0.15**2).clamp(0).sqrt()
        errors[:, GLOTTIS] = misses[:, GLOTTIS, 1].abs()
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
        misses = shapes - truth
        apart = misses[::2] - misses[1::2] @ into_first
        across = apart[..., 0] * along[..., 1] - apart[..., 1] * along[..., 0]
        # The square counts against the rare frame that flips between two readings.
        each = (across.square() + 0.05**2).sqrt() + across.square().clamp(max=4)
        loss = loss + weight * (each + 0.3 * _length(apart, 0.1)).mean()
    return TWIN_WEIGHT * loss


def _gap_loss(shapes, truth):
    """Each gap is a minimum over noisy points, and so would read too small if left to itself."""
    places, signs, _ = _narrowest(shapes.detach().numpy(), GAPS)
    steps = _at(shapes, places[..., 0]) - _at(shapes, places[..., 1])
    gaps = torch.from_numpy(signs) * _length(steps, 0.01)
    true = torch.from_numpy(_narrowest(truth, GAPS)[2])
    misses = torch.where(true < 0.15, (gaps + OVERLAP_MM).clamp(min=0), gaps - true)
    return (GAP_WEIGHTS * (misses.square() + 0.01).sqrt()).mean()


def _length(steps, softness):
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


@njit(cache=True, fastmath=True)
def _foot(x, y, shape, first, last):
    """The squared distance to a stretch of the shape, and the fractional index of the foot."""
    least, place = 1e18, float(first)
    for k in range(first, last):
        run, rise = shape[k + 1, 0] - shape[k, 0], shape[k + 1, 1] - shape[k, 1]
        dx, dy = x - shape[k, 0], y - shape[k, 1]
        share = min(max((dx * run + dy * rise) / (run * run + rise * rise + 1e-9), 0), 1)
        squared = (dx - share * run) ** 2 + (dy - share * rise) ** 2
        if squared < least:
            least, place = squared, k + share
    return least, place


@njit(cache=True, fastmath=True)
def _feet(shapes, curves, nearby):
    places = np.empty(shapes.shape[:2], np.float32)
    for frame, shape in enumerate(shapes):
        curve = curves[frame]
        for k in range(len(shape)):
            places[frame, k] = _foot(shape[k, 0], shape[k, 1], curve, nearby[k, 0], nearby[k, 1])[1]
    return places


@njit(cache=True, fastmath=True)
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
                    squared, foot = _foot(shape[k, 0], shape[k, 1], shape, start, end)
                    gap, j = np.sqrt(squared), min(int(foot), end - 1)
                    if gap < 3 and start < foot < end:
                        along = shape[j + 1] - shape[j]
                        step = shape[j] + (foot - j) * along - shape[k]
                        heading = shape[min(k + 1, last)] - shape[max(k - 1, first)]
                        in_other = other_air * (along[0] * step[1] - along[1] * step[0]) < 0
                        in_own = air * (heading[0] * step[1] - heading[1] * step[0]) > 0
                        gap = -gap if in_other and in_own else gap
                    if gap < gaps[frame, pair]:
                        gaps[frame, pair] = gap
                        places[frame, pair, 0], places[frame, pair, 1] = k, foot
    return places, np.sign(gaps), gaps
