"""What the networks see of a frame, in training and tracking alike.

Places are in standard millimetres: the head is upright, faces left, and has an average size. A
view (2, 3) maps them to the frame's pixels. Every number here depends on one frame alone.

The networks were trained on exactly these numbers, so none may change without new training.
Constants are cast to 32 bits, or numba would compute in 64 and take twice as long.
"""

from typing import NamedTuple

import numpy as np

from uvula.compiled import kernel
from uvula.shape.arrays import Array

PATCH = 64
"""The side of a patch, in samples."""
CELL = 4
CELLS = PATCH // CELL
"""A patch is stored as CELLS × CELLS rows, each of which holds a square of CELL × CELL samples."""
STRIP = 24
"""Samples around each point."""
STRIP_CHANNELS = 32
"""A strip's samples, and eight numbers about its point."""

_SHADING_CELLS = 1.8
"""The SD of the blur that estimates the local brightness."""
_MEAN_SHARE = 0.15
"""Of the patch's mean, added to that. Else noise in the open air would get full contrast."""
GREY_SCALE = 160
"""Tissue as bright as its surroundings gets half of this."""
_f32 = np.float32


class Shading(NamedTuple):
    black: Array
    """(frames,): the value of air"""
    levels: Array
    """(frames, PATCH, PATCH): the brightness around each sample, above black"""


def cut_patches(images: Array, views: Array, window: Array, samples: Array) -> Shading:
    """Fills bytes (frames × CELLS², CELL²), with brightness and coil shading taken out.

    Images are 16-bit (frames, rows, columns). One image, or one view, serves all frames.
    `window` holds the place of the first sample, and the step between samples.
    """
    count = max(len(images), len(views))
    shading = Shading(np.empty(count, _f32), np.empty((count, PATCH, PATCH), _f32))
    _cut_patches(images, views, window, _BLUR, samples, *shading)
    return shading


def _blur_matrix() -> Array:
    """(CELLS, PATCH): from the means of cells to a smooth level at every sample."""
    offsets = np.subtract.outer(np.arange(CELLS), (np.arange(PATCH) + 0.5) / CELL - 0.5)
    weights = np.exp(-0.5 * (offsets / _SHADING_CELLS) ** 2)
    return np.asarray(weights / weights.sum(0), _f32)


_BLUR = _blur_matrix()


@kernel
def _cut_patches(
    images: Array,
    views: Array,
    window: Array,
    blur: Array,
    samples: Array,
    black: Array,
    levels: Array,
) -> None:
    x, y, values = np.empty(PATCH**2, _f32), np.empty(PATCH**2, _f32), np.empty(PATCH**2, _f32)
    scratch = np.empty((3, PATCH**2), np.uint32)
    means, wide = np.empty((CELLS, CELLS), _f32), np.empty((CELLS, PATCH), _f32)
    bands, grey = np.empty(CELLS * PATCH, _f32), np.empty(PATCH**2, np.uint8)
    across, down = np.empty(PATCH**2, _f32), np.empty(PATCH**2, _f32)
    for row in range(PATCH):
        for column in range(PATCH):
            across[row * PATCH + column] = window[0] + _f32(column) * window[2]
            down[row * PATCH + column] = window[1] + _f32(row) * window[2]
    # A row of a cell is four bytes, and is copied as one word.
    words, grey_words = samples.reshape(-1).view(np.uint32), grey.view(np.uint32)
    for frame in range(len(black)):
        _to_pixels(views[frame % len(views)], across, down, x, y)
        _interpolate(images[frame % len(images)], x, y, scratch, values)
        for row in range(CELLS):
            for column in range(PATCH):
                at = row * CELL * PATCH + column
                bands[row * PATCH + column] = (
                    values[at]
                    + values[at + PATCH]
                    + values[at + 2 * PATCH]
                    + values[at + 3 * PATCH]
                )
        flat, darkest, total = means.reshape(-1), _f32(np.inf), _f32(0)
        for cell in range(CELLS**2):
            at = cell * CELL
            flat[cell] = (bands[at] + bands[at + 1] + bands[at + 2] + bands[at + 3]) / _f32(CELL**2)
            total += flat[cell]
        for cell in range(CELLS**2):
            darkest = min(darkest, flat[cell])
        flat += _f32(_MEAN_SHARE) * (total / _f32(CELLS**2) - darkest) - darkest + _f32(0.01)
        np.dot(means, blur, wide)
        np.dot(blur.T, wide, levels[frame])
        black[frame], level = darkest, levels[frame].reshape(-1)
        for at in range(PATCH**2):
            grey[at] = _grey(values[at] - darkest, level[at])
        for row in range(PATCH):
            for cell in range(CELLS):
                into = ((frame * CELLS + row // CELL) * CELLS + cell) * CELL + row % CELL
                words[np.uintp(into)] = grey_words[row * CELLS + cell]


@kernel
def cut_strips(
    images: Array,
    views: Array,
    window: Array,
    black: Array,
    levels: Array,
    shapes: Array,
    standard: Array,
    neighbours: Array,
    pattern: Array,
    strips: Array,
) -> Array:
    """Fills the first columns of `strips` (frames × points, any), and returns the tangents.

    shapes: (frames, points, 2). neighbours: (points, 2), the points before and after each.
    pattern: (2, STRIP), each sample's distance along and across the contour.
    """
    n_points = len(standard)
    tangents, count = np.empty_like(shapes), n_points * STRIP
    across, down, level = np.empty(count, _f32), np.empty(count, _f32), np.empty(count, _f32)
    x, y, values = np.empty(count, _f32), np.empty(count, _f32), np.empty(count, _f32)
    scratch, grey = np.empty((3, count), np.uint32), np.empty(count, np.uint8)
    features = np.empty((n_points, STRIP_CHANNELS - STRIP), _f32)
    feature_bytes = np.empty(features.size, np.uint8)
    grey_words, feature_words, words = (
        grey.view(np.uint64),
        feature_bytes.view(np.uint64),
        strips.view(np.uint64),
    )
    for frame in range(len(black)):
        shape, middle = shapes[frame], levels[frame, PATCH // 2, PATCH // 2]
        for point in range(np.uintp(n_points)):
            here_x, here_y = shape[point, 0], shape[point, 1]
            before, after = np.uintp(neighbours[point, 0]), np.uintp(neighbours[point, 1])
            run, rise = shape[after, 0] - shape[before, 0], shape[after, 1] - shape[before, 1]
            inverse = _f32(1) / np.sqrt(run * run + rise * rise + _f32(0.01))
            run, rise = run * inverse, rise * inverse
            tangents[frame, point, 0], tangents[frame, point, 1] = run, rise
            column = min(
                max((here_x - window[0]) / window[2] + _f32(0.5), _f32(0)), _f32(PATCH - 1)
            )
            row = min(max((here_y - window[1]) / window[2] + _f32(0.5), _f32(0)), _f32(PATCH - 1))
            local = levels[frame, np.uintp(row), np.uintp(column)]
            first = point * np.uintp(STRIP)
            for sample in range(np.uintp(STRIP)):
                across[first + sample] = (
                    here_x + run * pattern[0, sample] - rise * pattern[1, sample]
                )
                down[first + sample] = here_y + rise * pattern[0, sample] + run * pattern[1, sample]
                level[first + sample] = local
            # The direction, the step to the next point along and across it, the spacing, the
            # offset from the standard, and the shading. Each is scaled to lie between -1 and 1.
            next_x, next_y = shape[after, 0] - here_x, shape[after, 1] - here_y
            features[point, 0], features[point, 1] = run, rise
            features[point, 2] = _f32(0.14) * (next_x * run + next_y * rise) - _f32(0.6)
            features[point, 3] = _f32(0.3) * (next_y * run - next_x * rise)
            features[point, 4] = _f32(0.1) / inverse - _f32(1)
            features[point, 5] = _f32(0.05) * (here_x - standard[point, 0])
            features[point, 6] = _f32(0.05) * (here_y - standard[point, 1])
            features[point, 7] = (local - middle) / (local + middle)
        _to_pixels(views[frame % len(views)], across, down, x, y)
        _interpolate(images[frame % len(images)], x, y, scratch, values)
        darkest, flat = black[frame], features.reshape(-1)
        for at in range(count):
            grey[at] = _grey(values[at] - darkest, level[at])
        for at in range(len(flat)):
            feature_bytes[at] = np.int32(
                min(max(_f32(63.5) * flat[at] + _f32(64), _f32(0)), _f32(127))
            )
        for point in range(n_points):  # Eight bytes at a time: three of samples, one of features.
            for word in range(3):
                words[frame * n_points + point, word] = grey_words[3 * point + word]
            words[frame * n_points + point, 3] = feature_words[point]
    return tangents


@kernel
def surrounding_cells(shapes: Array, window: Array, side: int) -> tuple[Array, Array]:
    """For each point, four cells of a map of `side` × `side` over the patch, and their shares."""
    points = shapes.reshape(-1, 2)
    cells, shares = np.empty((len(points), 4), np.uint32), np.empty((len(points), 4), _f32)
    per_mm, last = _f32(side / PATCH) / window[2], _f32(side - 1.001)
    # A convolution that steps by two is centred on the first of each pair of cells.
    first_x, first_y = window[0] + _f32(1.5) * window[2], window[1] + _f32(1.5) * window[2]
    for at in range(len(points)):
        x = min(max((points[at, 0] - first_x) * per_mm, _f32(0)), last)
        y = min(max((points[at, 1] - first_y) * per_mm, _f32(0)), last)
        cell, right, below = np.int32(y) * side + np.int32(x), x - np.floor(x), y - np.floor(y)
        cells[at, 0], cells[at, 1], cells[at, 2], cells[at, 3] = (
            cell,
            cell + 1,
            cell + side,
            cell + side + 1,
        )
        shares[at, 0], shares[at, 1] = (
            (_f32(1) - right) * (_f32(1) - below),
            right * (_f32(1) - below),
        )
        shares[at, 2], shares[at, 3] = (_f32(1) - right) * below, right * below
    return cells, shares


@kernel
def _grey(value: float, level: float) -> int:
    """The curve saturates, so that bright fat or a row of noise cannot swamp a faint edge."""
    above = max(value + _f32(0.05) * level, _f32(0))
    return np.int32(min(_f32(GREY_SCALE) * above / (above + level) + _f32(0.5), _f32(127)))  # type: ignore[return-value]


@kernel
def _to_pixels(view: Array, across: Array, down: Array, x: Array, y: Array) -> None:
    (a, b, c), (d, e, f) = view[0], view[1]
    for at in range(len(x)):
        x[at], y[at] = a * across[at] + b * down[at] + c, d * across[at] + e * down[at] + f


@kernel
def _interpolate(image: Array, x: Array, y: Array, scratch: Array, values: Array) -> None:
    """Bilinear; past the image's edge, the edge goes on. Overwrites `x` and `y`.

    There are three loops so that the first and the last can run on vectors.
    """
    rows, columns = image.shape
    pixels, corners, upper, lower = image.reshape(-1), scratch[0], scratch[1], scratch[2]
    # Just short of the last pixel, by more than rounding, since the next one is read too.
    last_x, last_y, width = (
        _f32(0.99999 * (columns - 1)),
        _f32(0.99999 * (rows - 1)),
        np.int32(columns),
    )
    for at in range(len(x)):
        inside_x = x[at] if x[at] > 0 else _f32(0)  # Unlike `max`, this takes NaN to 0.
        inside_y = y[at] if y[at] > 0 else _f32(0)
        inside_x, inside_y = min(inside_x, last_x), min(inside_y, last_y)
        column, row = np.floor(inside_x), np.floor(inside_y)
        corners[at], x[at], y[at] = (
            np.int32(row) * width + np.int32(column),
            inside_x - column,
            inside_y - row,
        )
    one, below = np.uintp(1), np.uintp(columns)
    for at in range(len(x)):
        corner = np.uintp(corners[at])
        upper[at] = np.uint32(pixels[corner]) | np.uint32(pixels[corner + one]) << np.uint32(16)
        corner += below
        lower[at] = np.uint32(pixels[corner]) | np.uint32(pixels[corner + one]) << np.uint32(16)
    for at in range(len(x)):
        top_left, top_right = _f32(np.uint16(upper[at])), _f32(np.uint16(upper[at] >> 16))
        low_left, low_right = _f32(np.uint16(lower[at])), _f32(np.uint16(lower[at] >> 16))
        top, low = (
            top_left + x[at] * (top_right - top_left),
            low_left + x[at] * (low_right - low_left),
        )
        values[at] = top + y[at] * (low - top)
