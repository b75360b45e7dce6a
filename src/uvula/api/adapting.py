"""Adapting a model to all of a speaker's labels, and scoring what that gains."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

import uvula
from uvula.api.tracking import as_examples
from uvula.data.labels import Example, Labels
from uvula.data.recording import Progress, Recording
from uvula.data.tracks import Flag, layout_of, shapes_of
from uvula.errors import UvulaError
from uvula.measure.accuracy import Contours, mean_distances
from uvula.tracking.tracker import Tracker

FOLDS = 4
MAX_SCORED_FRAMES = 20
"""Bounds the time. The final model learns from all frames, so with more it is a little better."""


class Adaptation(NamedTuple):
    model: Tracker | None
    """None if no labels were of use."""
    frames: int
    """How many labelled frames it learned from."""
    rejected: dict[str, str]
    """By recording, why its labels were of no use."""


class AdaptationScore(NamedTuple):
    """Mean distances to the labels, in pixels, on frames that the adapted model never saw."""

    before_px: float
    after_px: float
    frames: int


def adapt_to_speaker(examples: Mapping[str, Example], model: Tracker | None) -> Adaptation:
    """Adapt to these recordings' labels. One recording's bad labels do not cost the others'."""

    def adapted(names: Sequence[str]) -> Tracker:
        labels, recordings = zip(*(examples[name] for name in names), strict=True)
        return uvula.adapt(labels, recordings, model=model)

    names, rejected = list(examples), {}
    try:
        tracker: Tracker | None = adapted(names)
    except UvulaError:
        for name in examples:
            try:
                adapted([name])
            except UvulaError as error:
                rejected[name] = str(error)
                names.remove(name)
        tracker = adapted(names) if names else None
    return Adaptation(tracker, sum(len(examples[name][0].frames) for name in names), rejected)


def score_adaptation(
    labels: Labels | Sequence[Labels],
    recording: Recording | Sequence[Recording],
    *,
    model: Tracker | None = None,
    progress: Progress | None = None,
) -> AdaptationScore:
    """What `adapt` gains on these labels, by cross-validation.

    Up to 20 labelled frames are split into four runs in time, since a frame's neighbour would give
    it away. Each run is tracked by a model that was adapted to the other three.

    Parameters
    ----------
    labels, recording, model
        As for `adapt`. At least two frames must be labelled.
    progress
        Called with the number of runs done, and their total.

    Returns
    -------
    AdaptationScore
        A named tuple: the mean distance to the labels `before_px` and `after_px` adapting, and how
        many `frames` were scored.
    """
    all_labels, recordings = zip(*as_examples(labels, recording), strict=True)
    every = [(place, number) for place, own in enumerate(all_labels) for number in own.frames]
    rows = np.linspace(0, len(every) - 1, min(len(every), MAX_SCORED_FRAMES)).round().astype(int)
    chosen = [every[row] for row in rows]

    def by_recording(frames: Sequence[tuple[int, int]]) -> dict[int, list[int]]:
        return {place: [n for own, n in frames if own == place] for place, _ in frames}

    excerpts = {
        place: Recording.from_array(recordings[place].take(numbers))
        for place, numbers in by_recording(chosen).items()
    }

    def tracked(tracker: Tracker | None, place: int) -> dict[tuple[int, int], Contours]:
        try:
            tracks = uvula.track(excerpts[place], model=tracker)
        except UvulaError:
            return {}  # These frames show no tract.
        frames = zip(
            by_recording(chosen)[place], shapes_of(tracks), tracks.flag.values, strict=True
        )
        return {
            (place, number): layout_of(tracks).split(shape.astype(float))
            for number, shape, flag in frames
            if flag != Flag.BAD_FRAME
        }

    before = {key: found for place in excerpts for key, found in tracked(model, place).items()}
    if len(before) < 2:
        raise UvulaError("Scoring an adaptation needs two labelled frames that show the tract.")
    scored = list(before)
    after: dict[tuple[int, int], Contours] = {}
    folds = np.array_split(np.arange(len(scored)), min(FOLDS, len(scored)))
    for done, fold in enumerate(folds, 1):
        left_out = scored[fold[0] : fold[-1] + 1]
        kept = by_recording([key for key in scored if key not in left_out])
        training_labels = [all_labels[place].only(numbers) for place, numbers in kept.items()]
        tracker = uvula.adapt(training_labels, [recordings[place] for place in kept], model=model)
        for place in by_recording(left_out):
            after |= {
                key: found for key, found in tracked(tracker, place).items() if key in left_out
            }
        if progress:
            progress(done, len(folds))
    drawn = [all_labels[place].frames[number] for place, number in after]
    before_px, after_px = (
        float(mean_distances([found[key] for key in after], drawn).error_px.mean())
        for found in (before, after)
    )
    return AdaptationScore(before_px, after_px, len(after))
