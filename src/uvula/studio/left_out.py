"""What adapting gains, measured on corrected frames that the adapted model has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import uvula
from uvula.data.labels import Example, Labels
from uvula.data.recording import ArraySource
from uvula.data.tracks import shapes_of
from uvula.measure.accuracy import Contours, mean_distances
from uvula.studio.corrections import only
from uvula.tracking.footage import spread
from uvula.tracking.tracker import Tracker

FOLDS = 4
MAX_FRAMES = 24
"""Bounds the time. The final model learns from all frames, so with more it is a little better."""


def left_out_errors(examples: Sequence[Example], base: Tracker) -> dict[str, float] | None:
    """The mean distance to the corrections, in pixels, `before` and `after`. None for one frame.

    Each fold is a run of corrections in time, since a frame's neighbour would give it away.
    Both models are scored on the same frames, in the same way.
    """
    every = [
        (place, frame) for place, (labels, _) in enumerate(examples) for frame in labels.frames
    ]
    chosen = spread(np.array(every), MAX_FRAMES)
    if len(chosen) < 2:
        return None
    excerpts = [
        _excerpt(examples[place], chosen[chosen[:, 0] == place, 1].tolist())
        for place in np.unique(chosen[:, 0])
    ]
    folds = np.arange(len(chosen)) * min(FOLDS, len(chosen)) // len(chosen)
    folds_by_excerpt = np.split(folds, np.flatnonzero(np.diff(chosen[:, 0])) + 1)
    after = []
    for fold in np.unique(folds):
        kept, left = [], []
        for (labels, recording), own in zip(excerpts, folds_by_excerpt, strict=True):
            if (own != fold).any():
                kept.append((only(labels, np.flatnonzero(own != fold).tolist()), recording))
            if (own == fold).any():
                left.append(_excerpt((labels, recording), np.flatnonzero(own == fold).tolist()))
        adapted = uvula.adapt(*zip(*kept, strict=True), model=base)
        after += _tracked(adapted, left)
    drawn = [contours for labels, _ in excerpts for contours in labels.frames.values()]
    return {
        "before_px": float(mean_distances(_tracked(base, excerpts), drawn).error_px.mean()),
        "after_px": float(mean_distances(after, drawn).error_px.mean()),
        "frames": len(chosen),
    }


def _excerpt(example: Example, frames: list[int]) -> Example:
    """Just these frames, decoded once and numbered from 0."""
    labels, recording = example
    renumbered = dict(enumerate(labels.frames[frame] for frame in frames))
    source = ArraySource(recording.take(frames))
    return Labels(renumbered, path=labels.path), replace(recording, source=source)


def _tracked(model: Tracker, excerpts: Sequence[Example]) -> list[Contours]:
    tracks = [uvula.track(recording, model=model) for _, recording in excerpts]
    return [model.layout.split(shape) for own in tracks for shape in shapes_of(own).astype(float)]
