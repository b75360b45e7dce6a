"""Finds the tract: its place, size, tilt and facing direction."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.network import Network
from uvula.tracking.view import View

WINDOWS = (1.05, 0.7, 0.47, 0.31)
"""Window sizes to try, as shares of the image's shorter side. Each catches a third either way."""
STEP = 0.3
"""Between neighbouring windows, as a share of their size."""
CANDIDATES = 3
SURE, LIKELY = 5.0, 2.0
"""Log odds that end the search at once, and that will do once every size has been tried."""

_TURNS = [np.array([[c, -s], [s, c]]) for c, s in ((1, 0), (0, 1), (-1, 0), (0, -1))]
ORIENTATIONS = [turn * [mirror, 1.0] for turn in _TURNS for mirror in (1, -1)]


def find_tract(images: Array, finder: Network, tracer: Network) -> View | None:
    """The tracer's view of the tract in a few float images of one head; None if there is none."""
    distances = np.abs(images - np.median(images, axis=0)).mean((1, 2))
    typical = images[[distances.argmin()]]
    best, best_odds = None, LIKELY
    for share in WINDOWS:
        windows = list(_windows(images.shape[1:], share, finder.size))
        seen = finder(np.concatenate([view.cut(typical, finder.size) for view in windows]))
        for index in np.argsort(-seen.log_odds)[:CANDIDATES]:
            if seen.log_odds[index] < -LIKELY:
                break
            view = windows[index].moved(finder.standard, seen.shapes[index])
            view, odds = _settle(images, view, finder, tracer)
            if odds > SURE:
                return view
            if odds > best_odds:
                best, best_odds = view, odds
    return best


def follow_head(images: Array, view: View, finder: Network, tracer: Network) -> tuple[View, float]:
    """The tracer's view of a head that has moved from `view`, and the log odds that it is one."""
    return _settle(images, view.moved(finder.standard, tracer.standard), finder, tracer)


def _settle(images: Array, view: View, finder: Network, tracer: Network) -> tuple[View, float]:
    """Centre the finder's view, then the tracer's. Both must agree that there is a tract."""
    view, _ = _centre(images, view, finder)
    view, finder_odds = _centre(images, view, finder)
    view, tracer_odds = _centre(images, view.moved(tracer.standard, finder.standard), tracer)
    return view, min(finder_odds, tracer_odds + LIKELY)


def _centre(images: Array, view: View, network: Network) -> tuple[View, float]:
    seen = network(view.cut(images, network.size))
    odds = float(np.median(seen.log_odds))
    shape = seen.shapes[seen.log_odds >= min(odds, 0)].mean(0)
    moved = view.moved(network.standard, shape)
    # With no tract in sight the points may collapse or fly apart.
    return (moved, odds) if 0.5 < moved.scale / view.scale < 2 else (view, -np.inf)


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
