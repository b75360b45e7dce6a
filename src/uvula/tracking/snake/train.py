"""Learns the shape and appearance models from labelled frames."""

from collections.abc import Iterator, Sequence

import numpy as np

from uvula.data.labels import Example
from uvula.data.recording import Recording
from uvula.errors import UvulaError
from uvula.shape.arrays import Array
from uvula.shape.model import ShapeModel, principal_components
from uvula.shape.procrustes import generalised_procrustes
from uvula.tracking.correspondence import layout_for, shapes_from, with_even_steps
from uvula.tracking.snake.appearance import fit_appearance, profiles_at, usual_mismatch
from uvula.tracking.snake.canvas import FIELD_PX, MARGIN_PX, Canvas, facing_like
from uvula.tracking.snake.profiles import normals_of
from uvula.tracking.snake.settings import SnakeSettings
from uvula.tracking.snake.spline import stretches_of
from uvula.tracking.snake.tracker import SnakeTracker

MIN_FRAMES = 5
ANATOMY_VARIANCE = 0.98
"""The share of the variance between recordings that is kept."""
_FRAMES_AT_ONCE = 256


def train_snake(
    examples: Sequence[Example], *, settings: SnakeSettings | None = None
) -> SnakeTracker:
    """A tracker for the contours in these labels. Recordings may differ in size and direction."""
    settings = settings or SnakeSettings()
    layout = layout_for([labels for labels, _ in examples])
    for labels, recording in examples:
        labels.check_fit(recording.name, recording.n_frames, recording.image_shape)
    clips = []
    for labels, recording in examples:
        numbers, shapes = shapes_from(labels, layout)
        clips.append((recording, numbers, np.array([with_even_steps(s, layout) for s in shapes])))
    n_frames = sum(len(numbers) for _, numbers, _ in clips)
    if n_frames < MIN_FRAMES:
        raise UvulaError(
            f"The labels have {n_frames} whole frames, and a snake needs at least {MIN_FRAMES}. "
            "Label more frames; 50 or more give a good model."
        )

    mean = _mean_shape([s.mean(0) * FIELD_PX / max(r.image_shape) for r, _, s in clips])
    stretches = stretches_of(layout)
    aligned, profiles = [], []
    for recording, numbers, shapes in clips:
        # One pose for the whole recording: the head stays still while the tract moves.
        canvas = Canvas.around(shapes.mean(0), mean)
        aligned.append(canvas.points_on(shapes))
        for frame, shape in zip(_frames(recording, numbers), aligned[-1], strict=True):
            normals = normals_of(shape, stretches)
            profiles.append(profiles_at(canvas.resample(frame), shape, normals, settings))
    return SnakeTracker(
        layout=layout,
        articulation=_articulation(aligned, settings.variance),
        anatomy=principal_components(
            np.array([s.mean(0) for s in aligned]), variance=ANATOMY_VARIANCE
        ),
        appearance=fit_appearance(np.array(profiles), settings.covariance_floor),
        usual_mismatch=usual_mismatch(np.array(profiles), settings.covariance_floor),
        settings=settings,
        n_frames=n_frames,
        n_recordings=len(clips),
    )


def _mean_shape(shapes: Sequence[Array]) -> Array:
    """The Procrustes mean, facing as the first shape does, and placed on the canvas."""
    alike = np.array([shape * facing_like(shape, shapes[0]) for shape in shapes])
    mean = generalised_procrustes(alike).mean(0)
    placed: Array = mean - mean.min(0) + MARGIN_PX
    return placed


def _articulation(aligned: Sequence[Array], variance: float) -> ShapeModel:
    """The PCA of movement within recordings.

    A few frames say little about a recording's own mean, so they keep more of it.
    """
    mean = np.concatenate(aligned).mean(0)
    moving = [s - (len(s) - 1) / (len(s) + 1) * (s.mean(0) - mean) for s in aligned]
    return principal_components(np.concatenate(moving), variance=variance)


def _frames(recording: Recording, numbers: Array) -> Iterator[Array]:
    for first in range(0, len(numbers), _FRAMES_AT_ONCE):
        yield from recording.take(numbers[first : first + _FRAMES_AT_ONCE].tolist())
