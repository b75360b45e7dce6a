"""Finds the tract: its place, size, tilt and facing direction."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.prediction import Network
from uvula.tracking.view import View

WINDOWS = (1.05, 0.7, 1.5, 0.47, 0.31)
"""Window sizes to try, as shares of the image's shorter side. Each catches a third either way."""
SMALLEST_WINDOW_PX = 36
STEP = 0.3
"""Between neighbouring windows, as a share of their size."""
CANDIDATES = 3
"""How many windows of each size get a closer look."""
SURE = 5.0
"""Log odds that end the search at once."""
LIKELY = 1.0
"""Log odds that will do once every size has been tried."""

_TURNS = [np.array([[c, -s], [s, c]]) for c, s in ((1, 0), (0, 1), (-1, 0), (0, -1))]
ORIENTATIONS = [turn * [mirror, 1.0] for turn in _TURNS for mirror in (1, -1)]


def find_tract(image: Array, finder: Network, tracer: Network) -> View | None:
    """The tracer's view of the tract in an image; None if there is none."""
    best, best_odds = None, LIKELY
    for share in WINDOWS:
        if share * min(image.shape) < SMALLEST_WINDOW_PX:
            continue
        windows = list(_windows(image.shape, share, finder.size))
        seen = finder(image[None], windows)
        for index in np.argsort(-seen.log_odds)[:CANDIDATES]:
            if seen.log_odds[index] < -2 * LIKELY:
                break
            view = centred(windows[index], finder, seen.shapes[index])
            view, odds = _settle(image[None], view, finder, tracer)
            if odds > SURE:
                return view
            if odds > best_odds:
                best, best_odds = view, odds
    return best


def centred(view: View, network: Network, shape: Array) -> View:
    """The view that puts a head where the network expects it, from its `shape` in this one."""
    moved = view.moved(network.standard[network.anchors], shape[network.anchors])
    # With no tract in sight the points may collapse or fly apart.
    return moved if 0.5 < moved.scale / view.scale < 2 else view


def _settle(images: Array, view: View, finder: Network, tracer: Network) -> tuple[View, float]:
    """Centre the finder's view, then the tracer's. Both must agree that there is a tract."""
    view, _ = _look_again(images, view, finder)
    view, finder_odds = _look_again(images, view, finder)
    view, _ = _look_again(images, view.moved(tracer.standard, finder.standard), tracer)
    view, tracer_odds = _look_again(images, view, tracer)
    return view, min(finder_odds, tracer_odds + LIKELY)


def _look_again(images: Array, view: View, network: Network) -> tuple[View, float]:
    seen = network(images, [view])
    return centred(view, network, seen.shapes[0]), float(seen.log_odds[0])


def _windows(image_shape: tuple[int, ...], share: float, size: int) -> Iterator[View]:
    side = share * min(image_shape)
    centres = []
    for length in reversed(image_shape):
        free = max(length - 0.7 * side, 0)  # The tract fills about 0.7 of its window.
        count = max(1, round(free / (STEP * side) + 0.2))
        centres.append((length - 1) / 2 + ((np.arange(count) + 0.5) / count - 0.5) * free)
    for orientation, centre in product(ORIENTATIONS, product(*centres)):
        linear = orientation * side / size
        yield View(linear, centre - linear @ np.full(2, (size - 1) / 2))
