"""How alike frames look, so that the network need only see the ones that look new.

Within one recording a tract that looks the same is the same. Each region of it (lips, tongue tip,
velum and so on) gets its own kernel regression from pixels to points, fitted to the key frames.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.contrast import normalise
from uvula.tracking.footage import Footage, spread
from uvula.tracking.view import View, pool, unpool

# Lengths are in patch pixels, about 2.6 mm each.
REGIONS, REACH, OVERLAP = 8, 4.0, 3.3
"""How many regions; how far from its points a region looks; how far neighbouring regions blend."""
BLUR, SHADING = 0.6, 7.0
SUMMARY_SIZE = 32
WIDTH, NOISE = 0.9, 0.003
"""Of the kernel, as shares of the key frames' own spread."""
CHUNK = 512


@dataclass(frozen=True)
class Likeness:
    pixels: Array
    """(frames, pixels): those near the tract, normalised and centred"""
    pixel_weights: Array
    """(regions, pixels)"""
    point_weights: Array
    """(regions, points), summing to 1 over regions"""

    @classmethod
    def of(cls, footage: Footage, frames: Array, view: View, shapes: Array) -> "Likeness":
        """For these frames of the footage, given a few of their shapes in image pixels."""
        factor = max(1, int(view.scale + 0.1))
        shapes = view.to_patch(shapes)
        mean_image = pool(footage.images(spread(frames, 64)), factor).mean(0)
        places = unpool(np.indices(mean_image.shape)[::-1].reshape(2, -1).T, factor)
        point_weights = _regions(shapes.mean(0))
        pixel_weights = _reach(view.to_patch(places), shapes, point_weights.argmax(0))
        near = np.flatnonzero(pixel_weights.any(0))

        patch_px = view.scale / factor
        shading = cv2.GaussianBlur(mean_image, (0, 0), SHADING * patch_px).ravel()[near]
        level = shading + 0.15 * shading.mean() + np.float32(1e-9)
        pixels = np.empty((len(frames), len(near)), np.float32)
        for first in range(0, len(frames), CHUNK // 8):
            chunk = slice(first, first + CHUNK // 8)
            images = pool(footage.images(frames[chunk]), factor)
            # Blurring the frames as one tall image is far quicker, and mixes only their edges.
            tall = cv2.GaussianBlur(images.reshape(-1, images.shape[2]), (3, 3), BLUR * patch_px)
            pixels[chunk] = normalise(tall.reshape(len(images), -1).take(near, 1), level)
        pixels -= pixels.mean(0)
        return cls(pixels, pixel_weights[:, near], point_weights)

    def summary(self) -> Array:
        """A few numbers per frame (frames, numbers), between which distances mean unlikeness."""
        sample = spread(self.pixels, 4 * SUMMARY_SIZE)
        axes = np.linalg.eigh((sample @ sample.T).astype(float))[1][:, -SUMMARY_SIZE:]
        axes = sample.T @ axes.astype(np.float32)
        kept = self.pixels @ (axes / (np.linalg.norm(axes, axis=0) + 1e-3))
        # What the axes miss sets a corrupt frame apart.
        rest = np.einsum("fp,fp->f", self.pixels, self.pixels) - (kept**2).sum(1)
        return np.column_stack([kept, np.sqrt(rest.clip(np.median(rest).clip(0)))])

    def interpolate(self, keys: Array, values: Array, wanted: Array) -> Array:
        """Values (frames, points, numbers) at the `wanted` frames, from those at the `keys`."""
        mean = values.mean(0)
        result = np.tile(mean, (len(wanted), 1, 1))
        for pixel_weights, point_weights in zip(
            self.pixel_weights, self.point_weights, strict=True
        ):
            pixels, points = np.flatnonzero(pixel_weights), np.flatnonzero(point_weights)
            known = self.pixels[keys].take(pixels, 1) * pixel_weights[pixels]
            scale = 1 / (WIDTH * np.sqrt((known**2).sum(1).mean()) + 1e-3)
            known *= scale
            targets = (values - mean)[:, points] * point_weights[points, None]
            gram = _kernel(known, known) + NOISE * np.eye(len(keys))
            gains = np.linalg.solve(gram, targets.reshape(len(keys), -1)).astype(np.float32)
            for first in range(0, len(wanted), CHUNK):
                chunk = slice(first, first + CHUNK)
                looks = self.pixels[wanted[chunk]].take(pixels, 1)
                looks *= pixel_weights[pixels] * scale
                part = _kernel(looks, known) @ gains
                result[chunk, points] += part.reshape(len(looks), len(points), -1)
        return result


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
    distances: Array = first @ (-2 * second.T)
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return distances


def _kernel(first: Array, second: Array) -> Array:
    exponents = squared_distances(first, second)
    exponents *= -0.5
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
