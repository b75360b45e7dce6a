"""Builds a tracker from a user's labels, on top of a trained one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from uvula.data.labels import Contour, Example
from uvula.data.layout import Layout
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.threads import one_blas_thread
from uvula.tracking.chunks import check_image_size, even_sample, frames_per_chunk
from uvula.tracking.correspondence import is_drawn, laid_over, shape_from
from uvula.tracking.detection import detect_tracts
from uvula.tracking.tracker import Tracker, no_tract
from uvula.tracking.tuning import LabelledFrames, fit_tuning, with_detours_shrunk
from uvula.tracking.view import View

MAX_FRAMES = 3000
"""More labelled frames than this add time and no accuracy, so they are thinned evenly."""
MAX_DISTANCE_PX = 4.6
"""In patch pixels, or about 10 mm. Labels that are typically further off belong to other images."""


@one_blas_thread()
def learn(base: Tracker, examples: Sequence[Example], layout: Layout) -> Tracker:
    """`base` with one more tuning, fitted to the examples in this layout."""
    share = min(1, MAX_FRAMES / max(1, sum(len(labels.frames) for labels, _ in examples)))
    sources = base.layout.points_of(layout)
    frames = _joined([_labelled(base, example, share, layout, sources) for example in examples])
    if sources is not None:
        frames = with_detours_shrunk(frames, layout, sources, len(examples))
    tuning = fit_tuning(frames, layout, sources)
    counts = [*base.provenance.get("tuned on frames", []), len(frames.labels)]
    provenance = base.provenance | {"tuned on frames": counts}
    return replace(base, layout=layout, tunings=(*base.tunings, tuning), provenance=provenance)


def _labelled(
    base: Tracker, example: Example, share: float, layout: Layout, sources: Array | None
) -> LabelledFrames:
    """This share of the example's labelled frames, as the base tracker sees them."""
    labels, recording = example
    if not labels.frames:
        raise UvulaError(f"{labels.name} has no labelled frames.")
    check_image_size(recording)
    labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
    wanted = even_sample(np.array(list(labels.frames)), math.ceil(share * len(labels.frames)))
    parts = []
    for numbers in np.array_split(wanted, math.ceil(len(wanted) / frames_per_chunk(recording))):
        frames = recording.take(numbers.tolist())
        for rows, images, view, prediction in detect_tracts(frames, base.finder, base.tracer):
            patches = base.tracer.patches(images, [view])
            traced = base.tuned(patches, prediction.shapes)
            placed = [
                _placed(
                    _in_view(labels.frames[number], view),
                    layout,
                    None if sources is None else shape[sources],
                )
                for number, shape in zip(numbers[rows], traced, strict=True)
            ]
            shapes, drawn = map(np.array, zip(*placed, strict=True))
            parts.append(LabelledFrames(patches, traced, base.sd(prediction.errors), shapes, drawn))
    if not parts:
        raise no_tract(recording)
    labelled = _joined(parts)
    if np.isnan(labelled.labels).all():
        names = sorted({name for contours in labels.frames.values() for name in contours})
        raise UvulaError(
            f"{labels.name} has the contours {', '.join(names)}, and the model has "
            f"{', '.join(layout.slices)}. `uvula train` builds a model for other contours."
        )
    if sources is None:
        return labelled
    if _median_distance(labelled.labels, labelled.traced[:, sources]) > MAX_DISTANCE_PX:
        raise UvulaError(
            f"The contours in {labels.name} do not lie on the tract in {recording.name}. "
            "Check that they belong together, and the label scale."
        )
    return labelled


def _placed(
    contours: Mapping[str, Contour], layout: Layout, tracked: Array | None
) -> tuple[Array, Array]:
    """One frame's labels as the layout's points, and which of those were drawn."""
    if tracked is None:
        shape = shape_from(contours, layout)
        return shape, np.isfinite(shape[:, 0])
    shape = laid_over(contours, layout, tracked)
    return shape, is_drawn(contours, layout, shape, tracked)


def _joined(parts: Sequence[LabelledFrames]) -> LabelledFrames:
    return LabelledFrames(*map(np.concatenate, zip(*parts, strict=True)))


def _median_distance(labels: Array, predictions: Array) -> float:
    return float(np.nanmedian(np.linalg.norm(labels - predictions, axis=2)))


def _in_view(contours: Mapping[str, Contour], view: View) -> dict[str, Contour]:
    return {name: replace(c, points=view.to_patch(c.points)) for name, c in contours.items()}
