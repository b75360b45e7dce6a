"""Builds a tracker from a user's labels, on top of a trained one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from uvula.data.labels import Contour, Example
from uvula.data.layout import Layout
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.threads import one_blas_thread
from uvula.tracking.correspondence import is_drawn, laid_over, shape_from
from uvula.tracking.following import sightings
from uvula.tracking.footage import check_image_size, spread, stretch_length
from uvula.tracking.tracker import Tracker, no_tract
from uvula.tracking.tuning import fit_tuning, without_clip_habits
from uvula.tracking.view import View

MAX_FRAMES = 3000
"""More labelled frames than this add time and no accuracy, so they are thinned evenly."""
MAX_DISTANCE = 4.6
"""In patch pixels. Labels that are typically farther from the tract belong to other images."""


class _Lesson(NamedTuple):
    """Labelled frames as the tracer sees them. Lengths are in patch pixels."""

    patches: Array
    seen: Array
    """(frames, points, 2): what the base tracker makes of them"""
    sd: Array
    labels: Array
    """(frames, the new layout's points, 2); NaN where a contour was not drawn"""
    drawn: Array
    """(frames, the new layout's points): False also where the base tracker filled a contour in"""


@one_blas_thread()
def learn(base: Tracker, examples: Sequence[Example], layout: Layout) -> Tracker:
    """`base` with one more tuning, fitted to the examples in this layout."""
    share = min(1, MAX_FRAMES / max(1, sum(len(labels.frames) for labels, _ in examples)))
    sources = base.layout.points_of(layout)
    lessons = [_lesson(base, example, share, layout, sources) for example in examples]
    whole = _joined(lessons)
    if sources is not None:
        own = without_clip_habits(
            whole.labels, whole.drawn, whole.seen[:, sources], layout, len(examples)
        )
        whole = whole._replace(labels=own)
    tuning = fit_tuning(*whole, layout, sources)
    counts = [*base.provenance.get("tuned on frames", []), len(whole.labels)]
    provenance = base.provenance | {"tuned on frames": counts}
    return replace(base, layout=layout, tunings=(*base.tunings, tuning), provenance=provenance)


def _lesson(
    base: Tracker, example: Example, share: float, layout: Layout, sources: Array | None
) -> _Lesson:
    labels, recording = example
    if not labels.frames:
        raise UvulaError(f"{labels.name} has no labelled frames.")
    check_image_size(recording)
    labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
    wanted = spread(np.array(list(labels.frames)), int(np.ceil(share * len(labels.frames))))
    parts = []
    for numbers in np.array_split(wanted, -(-len(wanted) // stretch_length(recording))):
        frames = recording.take(numbers.tolist())
        for rows, images, view, prediction in sightings(frames, base.finder, base.tracer):
            patches = base.tracer.patches(images, [view])
            seen = base.tuned(patches, prediction.shapes)
            placed = [
                _placed(
                    _in_view(labels.frames[number], view),
                    layout,
                    None if sources is None else shape[sources],
                )
                for number, shape in zip(numbers[rows], seen, strict=True)
            ]
            shapes, drawn = map(np.array, zip(*placed, strict=True))
            parts.append(_Lesson(patches, seen, base.sd(prediction.errors), shapes, drawn))
    if not parts:
        raise no_tract(recording)
    lesson = _joined(parts)
    if np.isnan(lesson.labels).all():
        names = sorted({name for contours in labels.frames.values() for name in contours})
        raise UvulaError(
            f"{labels.name} has the contours {', '.join(names)}, and the model has "
            f"{', '.join(layout.slices)}. `uvula train` builds a model for other contours."
        )
    if sources is not None and _distance(lesson.labels, lesson.seen[:, sources]) > MAX_DISTANCE:
        raise UvulaError(
            f"The contours in {labels.name} do not lie on the tract in {recording.name}. "
            "Check that they belong together, and the label scale."
        )
    return lesson


def _placed(
    contours: Mapping[str, Contour], layout: Layout, guide: Array | None
) -> tuple[Array, Array]:
    """One frame's labels as the layout's points, and which of those were drawn."""
    if guide is None:
        shape = shape_from(contours, layout)
        return shape, np.isfinite(shape[:, 0])
    shape = laid_over(contours, layout, guide)
    return shape, is_drawn(contours, layout, shape, guide)


def _joined(lessons: Sequence[_Lesson]) -> _Lesson:
    return _Lesson(*map(np.concatenate, zip(*lessons, strict=True)))


def _distance(labels: Array, predictions: Array) -> float:
    return float(np.nanmedian(np.linalg.norm(labels - predictions, axis=2)))


def _in_view(contours: Mapping[str, Contour], view: View) -> dict[str, Contour]:
    return {name: replace(c, points=view.to_patch(c.points)) for name, c in contours.items()}
