"""How alike frames look, so that the network need only see the ones that look new.

Within one recording a tract that looks the same is the same. Each region of it (lips, tongue tip,
velum and so on) gets its own kernel regression from pixels to points, fitted to the key frames.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.contrast import normalise
from uvula.tracking.footage import Footage, spread
from uvula.tracking.view import View, pool

# Lengths are in patch pixels, about 2.6 mm each.
REGIONS, REACH, OVERLAP = 8, 4.0, 3.3
"""How many regions; how far from its points a region looks; how far neighbouring regions blend."""
SPACING, SHADING = 1.4, 7.0
"""Between the pixels that are compared; over which brightness is evened out."""
SUMMARY_SIZE = 32
WIDTH, NOISE = 0.9, 0.003
"""Of the kernel, as shares of the key frames' own spread."""
CHUNK = 240
"""Frames at a time, so that they stay in the processor's cache."""


@dataclass(frozen=True)
class Likeness:
    pixels: Array
    """(pixels, frames): those near the tract, normalised and centred"""
    pixel_weights: Array
    """(regions, pixels)"""
    point_weights: Array
    """(regions, points), summing to 1 over regions"""

    @classmethod
    def of(cls, footage: Footage, frames: Array, view: View, shapes: Array) -> "Likeness":
        """For these frames of the footage, given a few of their shapes in image pixels."""
        margin = 1.4 * REACH * view.scale
        low = np.maximum(shapes.min((0, 1)) - margin, 0).astype(int)
        high = np.minimum(shapes.max((0, 1)) + margin, footage.frames.shape[:0:-1]).astype(int)
        box = replace(footage, frames=footage.frames[:, low[1] : high[1], low[0] : high[0]])
        size = np.maximum((high - low) / (SPACING * view.scale), 2).astype(int)
        cells = np.indices(size[::-1])[::-1].reshape(2, -1).T
        places = view.to_patch(low + (cells + 0.5) * (high - low) / size - 0.5)
        shapes = view.to_patch(shapes)
        point_weights = _regions(shapes.mean(0))
        pixel_weights = _reach(places, shapes, point_weights.argmax(0))
        near = np.flatnonzero(pixel_weights.any(0))

        def small(chunk: Array) -> Array:
            # Resizing the frames as one tall image is far quicker than one by one.
            images = pool(box.images(chunk), max(1, int(view.scale)))
            tall = cv2.resize(images.reshape(-1, images.shape[2]), (size[0], len(chunk) * size[1]))
            return tall.reshape(len(chunk), *size[::-1])

        mean_image = small(spread(frames, 64)).mean(0)
        shading = cv2.GaussianBlur(mean_image, (0, 0), SHADING / SPACING).ravel()[near, None]
        level = shading + 0.15 * shading.mean() + np.float32(1e-9)
        pixels = np.empty((len(near), len(frames)), np.float32)
        for first in range(0, len(frames), 64):
            images = small(frames[first : first + 64])
            pixels[:, first : first + 64] = normalise(
                images.reshape(len(images), -1).T[near], level
            )
        pixels -= pixels.mean(1, keepdims=True)
        return cls(pixels, pixel_weights[:, near], point_weights)

    def summary(self) -> Array:
        """A few numbers per frame (frames, numbers), between which distances mean unlikeness."""
        sample = spread(self.pixels.T, 3 * SUMMARY_SIZE)
        axes = np.linalg.eigh((sample @ sample.T).astype(float))[1][:, -SUMMARY_SIZE:]
        axes = sample.T @ axes.astype(np.float32)
        kept = self.pixels.T @ (axes / (np.linalg.norm(axes, axis=0) + 1e-3))
        # What the axes miss sets a corrupt frame apart.
        rest = np.einsum("pf,pf->f", self.pixels, self.pixels) - (kept**2).sum(1)
        return np.column_stack([kept, np.sqrt(rest.clip(np.median(rest).clip(0)))])

    def interpolate(self, keys: Array, values: Array, wanted: Array | slice) -> Array:
        """Values (frames, points, numbers) at the `wanted` frames, from those at the `keys`."""
        known, looks, mean = self.pixels[:, keys], self.pixels[:, wanted], values.mean(0)
        regions = [
            _Region.fitted(known, values - mean, *weights)
            for weights in zip(self.pixel_weights, self.point_weights, strict=True)
        ]
        result = np.empty((looks.shape[1], *mean.shape), np.float32)
        for first in range(0, len(result), CHUNK):
            chunk = np.ascontiguousarray(looks[:, first : first + CHUNK])
            total = np.repeat(mean[..., None], chunk.shape[1], axis=2)
            for region in regions:
                total[region.points] += region(chunk)
            result[first : first + CHUNK] = total.transpose(2, 0, 1)
        return result


@dataclass(frozen=True)
class _Region:
    """A Gaussian kernel regression from some of the pixels to some of the points."""

    pixels: Array
    points: Array
    metric: Array
    """(pixels,): each one's weight in a squared distance, the kernel's width included"""
    known: Array
    """(pixels, keys)"""
    gains: Array
    """(points, numbers, keys)"""

    @classmethod
    def fitted(
        cls, known: Array, values: Array, pixel_weights: Array, point_weights: Array
    ) -> "_Region":
        pixels, points = np.flatnonzero(pixel_weights), np.flatnonzero(point_weights)
        known, metric = known[pixels], pixel_weights[pixels] ** 2
        metric /= (WIDTH * np.sqrt((metric @ known**2).mean()) + 1e-3) ** 2
        gram = _kernel(known, known, metric) + NOISE * np.eye(len(values))
        targets = values[:, points] * point_weights[points, None]
        gains = np.linalg.solve(gram, targets.reshape(len(values), -1)).astype(np.float32)
        return cls(pixels, points, metric, known, gains.T.reshape(*targets.shape[1:], len(values)))

    def __call__(self, looks: Array) -> Array:
        """From (all pixels, frames) to (points, numbers, frames)."""
        alike = _kernel(self.known, looks[self.pixels], self.metric)
        flat: Array = self.gains.reshape(-1, len(alike)) @ alike
        return flat.reshape(*self.gains.shape[:2], looks.shape[1])


def most_unlike(summary: Array, count: int, chosen: Array) -> Array:
    """`count` more rows, each the farthest from all that were chosen before it."""
    lengths = (summary**2).sum(1)
    distances = np.full(len(summary), np.inf, np.float32)
    rows = list(chosen)
    for step in range(min(len(chosen) + count, len(summary))):
        if step == len(rows):
            rows.append(distances.argmax() if rows else lengths.argmin())
        row = rows[step]
        np.minimum(distances, lengths - summary @ (2 * summary[row]) + lengths[row], out=distances)
        distances[row] = -np.inf
    return np.array(rows[len(chosen) :], int)


def squared_distances(first: Array, second: Array) -> Array:
    distances: Array = -2 * first @ second.T
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return distances


def _kernel(first: Array, second: Array, metric: Array) -> Array:
    """Between the columns of `first` and those of `second`."""
    exponents: Array = (first.T * metric) @ second
    exponents -= (0.5 * metric @ first**2)[:, None]
    exponents -= 0.5 * metric @ second**2
    return np.exp(exponents, out=exponents)


def _regions(shape: Array) -> Array:
    """Soft k-means clusters of the points."""
    centres = shape[most_unlike(shape, REGIONS, np.empty(0, int))]
    for _ in range(10):
        distances = squared_distances(centres, shape)
        weights = np.exp(-0.5 * (distances - distances.min(0)) / OVERLAP**2)
        weights[weights < 0.03] = 0
        weights /= weights.sum(0)
        centres = weights @ shape / (weights.sum(1, keepdims=True) + 1e-9)
    return np.asarray(weights, np.float32)


def _reach(places: Array, shapes: Array, region_of_point: Array) -> Array:
    """Each region's weight on each place: high near where its points have been."""
    weights = np.zeros((REGIONS, len(places)), np.float32)
    for region in np.unique(region_of_point):
        points = shapes[:, region_of_point == region].reshape(-1, 2)
        box = (places > points.min(0) - 2 * REACH) & (places < points.max(0) + 2 * REACH)
        near = np.flatnonzero(box.all(1))
        distances = squared_distances(places[near], points).min(1)
        weights[region, near] = np.exp(-0.5 * distances / REACH**2)
    weights[weights < 0.4] = 0
    return weights
