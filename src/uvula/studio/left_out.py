"""What adapting gains, measured on corrected frames that the tuning has not seen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from uvula.data.labels import Example
from uvula.measure.accuracy import Contours, mean_distances
from uvula.shape.arrays import Array
from uvula.tracking.correspondence import laid_over
from uvula.tracking.footage import spread
from uvula.tracking.learn import cut_frames
from uvula.tracking.network import Prediction
from uvula.tracking.tracker import Tracker
from uvula.tracking.tuning import fit_tuning
from uvula.tracking.view import View

FOLDS = 4
MAX_FRAMES = 20
"""Bounds the time. The final model learns from all frames, so with more it is a little better."""


class _Frame(NamedTuple):
    patch: Array
    view: View
    drawn: Contours


def left_out_errors(examples: Sequence[Example], base: Tracker) -> dict[str, float] | None:
    """The mean distance to the corrections, in pixels, `before` and `after`. None for one frame.

    Each fold is a run of corrections in time, since a frame's neighbour would give it away.
    The networks do not change, so they see each frame once, and only the tuning is fitted anew.
    """
    frames = list(_frames(examples, base))
    if len(frames) < 2:
        return None
    layout, patches = base.layout, np.array([frame.patch for frame in frames])
    seen = base.refine(patches, base.tracer(patches))
    targets = np.array(
        [
            view.to_patch(laid_over(drawn, layout, view.to_image(shape)))
            for (_, view, drawn), shape in zip(frames, seen.shapes, strict=True)
        ]
    )

    def part(rows: Array) -> tuple[Array, Prediction]:
        return patches[rows], Prediction(*(values[rows] for values in seen))

    def error(shapes: Array) -> float:
        tracked = [layout.split(f.view.to_image(s)) for f, s in zip(frames, shapes, strict=True)]
        return float(mean_distances(tracked, [frame.drawn for frame in frames]).error_px.mean())

    tuned, rows = seen.shapes.copy(), np.arange(len(frames))
    for left in np.array_split(rows, min(FOLDS, len(rows))):
        kept = np.setdiff1d(rows, left)
        tuning = fit_tuning(*part(kept), targets[kept], layout, same_points=True)
        tuned[left] = tuning(*part(left)).shapes
    return {"before_px": error(seen.shapes), "after_px": error(tuned), "frames": len(frames)}


def _frames(examples: Sequence[Example], base: Tracker) -> Iterator[_Frame]:
    """An even sample of the corrected frames that show a tract."""
    every = [(k, number) for k, (labels, _) in enumerate(examples) for number in labels.frames]
    places, numbers = spread(np.array(every), MAX_FRAMES).T
    for place in np.unique(places):
        labels, recording = examples[place]
        if cut := cut_frames(base, recording, numbers[places == place]):
            patches, view, kept = cut
            for patch, number in zip(patches, kept, strict=True):
                yield _Frame(patch, view, labels.frames[number])
