"""Contours for a stretch of frames: by the network on key frames, by likeness on the others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uvula.shape.arrays import Array
from uvula.tracking.footage import Footage, spread
from uvula.tracking.likeness import Likeness, most_unlike, squared_distances
from uvula.tracking.view import View

PROBES = 16
"""Ordinary frames on which likeness is checked against the network."""
TOLERANCE = 0.2
"""The mean miss on the probes, in patch pixels, above which the key frames are doubled."""


@dataclass(frozen=True)
class Traces:
    """Contours in image pixels, before anatomy is imposed."""

    values: Array
    """(frames, points, 3): x, y and the expected error"""
    log_odds: Array
    """(frames,): that the frame shows a tract"""

    @classmethod
    def empty(cls, n_frames: int, n_points: int) -> "Traces":
        values = np.full((n_frames, n_points, 3), np.nan, np.float32)
        return cls(values, np.full(n_frames, -np.inf, np.float32))

    @property
    def shapes(self) -> Array:
        return self.values[..., :2]

    @property
    def errors(self) -> Array:
        return self.values[..., 2]

    @property
    def good(self) -> Array:
        return self.log_odds > 0


def trace_stretch(
    footage: Footage, view: View, trace: Callable[[Array], Traces], key_frames: int
) -> Traces:
    """Traces of every frame, given the slow and exact way to `trace` some of them."""
    usable = np.flatnonzero(~footage.blank)
    first = (
        spread(np.arange(len(usable)), 8)
        if len(usable) > 2 * key_frames
        else np.arange(len(usable))
    )
    started = trace(usable[first])
    traces = Traces.empty(len(usable), started.values.shape[1])
    seen = np.zeros(len(usable), bool)

    def keep(rows: Array, new: Traces) -> None:
        traces.values[rows], traces.log_odds[rows], seen[rows] = new.values, new.log_odds, True

    def look_at(rows: Array) -> None:
        if len(rows):
            keep(rows, trace(usable[rows]))

    keep(first, started)
    if not seen.all() and started.good.any():
        likeness = Likeness.of(footage, usable, view, started.shapes[started.good])
        summary, miss = likeness.summary(), np.zeros(traces.values.shape[1], np.float32)
        more = key_frames - PROBES - len(first)
        while not seen.all():
            look_at(most_unlike(summary, more, np.flatnonzero(seen)))
            keys, probes = np.flatnonzero(traces.good), spread(np.flatnonzero(~seen), PROBES)
            look_at(probes)
            probes = probes[traces.good[probes]]
            if len(probes):
                guessed = likeness.interpolate(keys, traces.shapes[keys], probes)
                miss = _across(guessed, traces.shapes[probes]).mean(0)
                if miss.mean() < TOLERANCE * view.scale or seen.sum() >= 6 * key_frames:
                    break
            more = int(seen.sum()) - PROBES
        look_at(_like_bad_frames(summary, seen, traces.good))
        keys, rest = np.flatnonzero(traces.good), np.flatnonzero(~seen)
        guessed = likeness.interpolate(keys, traces.values[keys], slice(None))
        np.copyto(traces.values, guessed, where=~seen[:, None, None])
        traces.errors[rest] = np.sqrt(traces.errors[rest] ** 2 + miss**2)
        traces.log_odds[rest] = np.median(traces.log_odds[keys])
    else:
        look_at(np.flatnonzero(~seen))

    whole = Traces.empty(len(footage.frames), traces.values.shape[1])
    whole.values[usable], whole.log_odds[usable] = traces.values, traces.log_odds
    return whole


def _like_bad_frames(summary: Array, seen: Array, good: Array) -> Array:
    """The frames not yet seen whose closest key frame is corrupt."""
    keys, rest = np.flatnonzero(seen), np.flatnonzero(~seen)
    if good[keys].all():
        return rest[:0]
    like: Array = rest[~good[keys[squared_distances(summary[rest], summary[keys]).argmin(1)]]]
    return like


def _across(guessed: Array, true: Array) -> Array:
    """The size of each point's miss across the contour, where it matters."""
    along, miss = np.gradient(true, axis=1), guessed - true
    area = along[..., 0] * miss[..., 1] - along[..., 1] * miss[..., 0]
    across: Array = np.abs(area) / (np.linalg.norm(along, axis=-1) + 1e-6)
    return across
