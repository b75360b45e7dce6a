"""Builds a tracker from a user's labels, on top of a trained one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from uvula.data.labels import Contour, Example
from uvula.data.layout import Layout
from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.tracking.correspondence import laid_over, shape_from
from uvula.tracking.footage import Footage, spread, working_factor
from uvula.tracking.tracker import Tracker, no_tract
from uvula.tracking.tuning import fit_tuning
from uvula.tracking.view import View, pool

MAX_FRAMES = 3000
"""More labelled frames than this add time and no accuracy, so they are thinned evenly."""
MAX_DISTANCE = 4.0
"""In patch pixels. Labels that are typically farther from the tract belong to other images."""


def learn(base: Tracker, examples: Sequence[Example], layout: Layout) -> Tracker:
    """`base` with one more tuning, fitted to the examples in this layout."""
    share = min(1, MAX_FRAMES / max(1, sum(len(labels.frames) for labels, _ in examples)))
    parts = [_in_patches(base, example, share) for example in examples]
    patches = np.concatenate([patches for patches, _ in parts])
    frames = [contours for _, frames in parts for contours in frames]
    seen = base.refine(patches, base.tracer(patches))
    same_points = layout == base.layout
    shapes = np.array(
        [
            laid_over(contours, layout, guide) if same_points else shape_from(contours, layout)
            for contours, guide in zip(frames, seen.shapes, strict=True)
        ]
    )
    ends = np.cumsum([len(patches) for patches, _ in parts])
    for (labels, recording), rows in zip(
        examples, np.split(np.arange(ends[-1]), ends), strict=False
    ):
        if np.isnan(shapes[rows]).all():
            drawn = sorted({name for contours in labels.frames.values() for name in contours})
            raise UvulaError(
                f"{labels.name} has the contours {', '.join(drawn)}, and the model has "
                f"{', '.join(layout.slices)}. `uvula train` builds a model for other contours."
            )
        if same_points and _distance(shapes[rows], seen.shapes[rows]) > MAX_DISTANCE:
            raise UvulaError(
                f"The contours in {labels.name} do not lie on the tract in {recording.name}. "
                "Check that they belong together, and the label scale."
            )
    tuning = fit_tuning(patches, seen, shapes, layout, same_points=same_points)
    counts = [*base.provenance.get("tuned on frames", []), len(shapes)]
    provenance = base.provenance | {"tuned on frames": counts}
    return Tracker(layout, base.finder, base.tracer, (*base.tunings, tuning), provenance)


def cut_frames(
    base: Tracker, recording: Recording, numbers: Array
) -> tuple[Array, View, Array] | None:
    """The tracer's patches of those frames that are not blank, its view, and their numbers.

    The view is on the recording's own pixels. None if the frames show no tract.
    """
    factor = working_factor(recording)
    batches = np.array_split(numbers, -(-len(numbers) // 256))
    frames = np.concatenate([pool(recording.take(batch.tolist()), factor) for batch in batches])
    footage = Footage.of(frames, factor)
    view = base.find(footage)
    if view is None:
        return None
    usable = np.flatnonzero(~footage.blank)
    patches = view.cut(footage.images(usable), base.tracer.size)
    return patches, view.unpooled(factor), numbers[usable]


def _distance(labels: Array, predictions: Array) -> float:
    return float(np.nanmedian(np.linalg.norm(labels - predictions, axis=2)))


def _in_patches(
    base: Tracker, example: Example, share: float
) -> tuple[Array, list[Mapping[str, Contour]]]:
    """The labelled frames as the tracer sees them, and their contours in patch pixels."""
    labels, recording = example
    if not labels.frames:
        raise UvulaError(f"{labels.name} has no labelled frames.")
    labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
    numbers = spread(np.array(list(labels.frames)), int(np.ceil(share * len(labels.frames))))
    cut = cut_frames(base, recording, numbers)
    if cut is None:
        raise no_tract(recording)
    patches, view, numbers = cut
    return patches, [
        {
            name: replace(contour, points=view.to_patch(contour.points))
            for name, contour in labels.frames[number].items()
        }
        for number in numbers
    ]
