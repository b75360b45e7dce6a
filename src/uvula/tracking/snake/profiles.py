"""Compiled sampling along the contours' normals. Points are the last axis, which vectorises."""

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array


@kernel
def normals_of(shape: Array, stretches: Array) -> Array:
    """Unit normals (points, 2), from each point's neighbours on its own contour."""
    normals = np.empty_like(shape)
    for start, end, first, last in stretches:
        for point in range(start, end + 1):
            before, after = max(point - 1, first), min(point + 1, last)
            dx, dy = shape[after, 0] - shape[before, 0], shape[after, 1] - shape[before, 1]
            length = np.sqrt(dx * dx + dy * dy) + 1e-12
            normals[point, 0], normals[point, 1] = dy / length, -dx / length
    return normals


@kernel
def sample_normals(image: Array, shape: Array, normals: Array, offsets: Array) -> Array:
    """(offsets, points): the image, interpolated at these distances along each normal."""
    samples = np.empty((len(offsets), len(shape)), np.float32)
    right, bottom = image.shape[1] - 1.001, image.shape[0] - 1.001
    for index, offset in enumerate(offsets):
        for point in range(len(shape)):
            x = shape[point, 0] + offset * normals[point, 0]
            y = shape[point, 1] + offset * normals[point, 1]
            x, y = min(x, right) if x > 0 else 0.0, min(y, bottom) if y > 0 else 0.0
            column, row = np.uint32(x), np.uint32(y)
            u, v = x - column, y - row
            above = image[row, column] + u * (image[row, column + 1] - image[row, column])
            below = image[row + 1, column] + u * (
                image[row + 1, column + 1] - image[row + 1, column]
            )
            samples[index, point] = above + v * (below - above)
    return samples


@kernel
def derivative_profile(samples: Array, floor: float) -> Array:
    """Equation 6: differences of (length + 1, points) samples, over their absolute sum.

    `floor` adds to that sum, so that noise in flat tissue does not pass for an edge.
    """
    length, count = samples.shape[0] - 1, samples.shape[1]
    profile, total = np.empty((length, count), np.float32), np.full(count, floor, np.float32)
    for index in range(length):
        for point in range(count):
            profile[index, point] = samples[index + 1, point] - samples[index, point]
            total[point] += abs(profile[index, point])
    for index in range(length):
        for point in range(count):
            profile[index, point] /= total[point]
    return profile


@kernel
def mahalanobis(samples: Array, mean: Array, whitening: Array, floor: float) -> Array:
    """Equation 12 (candidates, points), for every window of `samples` as long as a profile.

    `whitening` (length, length, points) is lower triangular, which halves the work.
    """
    length, count = mean.shape
    distances = np.zeros((len(samples) - length, count), np.float32)
    along = np.empty(count, np.float32)
    for candidate in range(len(distances)):
        profile = derivative_profile(samples[candidate : candidate + length + 1], floor)
        for index in range(length):
            for point in range(count):
                profile[index, point] -= mean[index, point]
        for axis in range(length):
            along[:] = 0
            for index in range(axis + 1):
                for point in range(count):
                    along[point] += whitening[axis, index, point] * profile[index, point]
            for point in range(count):
                distances[candidate, point] += along[point] * along[point]
    return distances
