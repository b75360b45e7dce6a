"""Finds the tract: its place, size, tilt and facing direction.

The finder scores square windows of several sizes, in eight orientations. The best windows are
centred on what they show and scored again. The constants here were chosen by hand.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.prediction import Network
from uvula.tracking.view import View

WINDOW_SHARES = (1.05, 0.7, 1.5, 0.47, 0.31)
"""Of the image's shorter side, the likeliest first. Each finds tracts a third larger or smaller."""
MIN_WINDOW_PX = 36
WINDOW_STEP = 0.3
"""Between neighbouring windows, as a share of their size."""
TRACT_SHARE = 0.7
"""About how much of a window's side the tract fills."""
CANDIDATES = 3
"""How many windows of each size are centred and scored again."""
CANDIDATE_LOG_ODDS = -2.0
"""A window with less is not worth that."""
LIKELY_LOG_ODDS = 1.0
"""Enough once every size has been tried."""
SURE_LOG_ODDS = 5.0
"""Enough to end the search at once."""
MAX_ZOOM = 2.0
"""With no tract in sight the points may collapse or fly apart, so a view never changes by more."""

_TURNS = [np.array([[c, -s], [s, c]]) for c, s in ((1, 0), (0, 1), (-1, 0), (0, -1))]
ORIENTATIONS = [turn * [mirror, 1.0] for turn in _TURNS for mirror in (1, -1)]


def find_tract(image: Array, finder: Network, tracer: Network) -> View | None:
    """The tracer's view of the tract in an image; None if there is none."""
    best, best_odds = None, LIKELY_LOG_ODDS
    for share in WINDOW_SHARES:
        if share * min(image.shape) < MIN_WINDOW_PX:
            continue
        windows = list(_windows(image.shape, share, finder.size))
        prediction = finder(image[None], windows)
        for index in np.argsort(-prediction.log_odds)[:CANDIDATES]:
            if prediction.log_odds[index] < CANDIDATE_LOG_ODDS:
                break
            view = centred(windows[index], finder, prediction.shapes[index])
            view, odds = _confirm(image[None], view, finder, tracer)
            if odds > SURE_LOG_ODDS:
                return view
            if odds > best_odds:
                best, best_odds = view, odds
    return best


def centred(view: View, network: Network, shape: Array) -> View:
    """The view that puts a head where the network expects it, from its `shape` in this one."""
    moved = view.moved(network.standard[network.anchors], shape[network.anchors])
    return moved if 1 / MAX_ZOOM < moved.scale / view.scale < MAX_ZOOM else view


def _confirm(images: Array, view: View, finder: Network, tracer: Network) -> tuple[View, float]:
    """Centre the finder's view, then the tracer's. Both must agree that there is a tract."""
    view, _ = _recentre(images, view, finder)
    view, finder_odds = _recentre(images, view, finder)
    view, _ = _recentre(images, view.moved(tracer.standard, finder.standard), tracer)
    view, tracer_odds = _recentre(images, view, tracer)
    return view, min(finder_odds, tracer_odds + LIKELY_LOG_ODDS)


def _recentre(images: Array, view: View, network: Network) -> tuple[View, float]:
    prediction = network(images, [view])
    return centred(view, network, prediction.shapes[0]), float(prediction.log_odds[0])


def _windows(image_shape: tuple[int, ...], share: float, size: int) -> Iterator[View]:
    side = share * min(image_shape)
    centres = []
    for length in reversed(image_shape):
        free = max(length - TRACT_SHARE * side, 0)
        count = max(1, round(free / (WINDOW_STEP * side) + 0.2))  # Rather one too many.
        centres.append((length - 1) / 2 + ((np.arange(count) + 0.5) / count - 0.5) * free)
    for orientation, centre in product(ORIENTATIONS, product(*centres)):
        linear = orientation * side / size
        yield View(linear, centre - linear @ np.full(2, (size - 1) / 2))
