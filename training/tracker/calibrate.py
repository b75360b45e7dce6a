"""Turns the tracer's expected errors into SDs, on speakers whom it has not seen."""

from dataclasses import replace
from itertools import combinations

import numpy as np

import uvula
from training.data import PIXEL_MM, speaker
from training.tracker.real import label_offsets
from training.tracker.scenes import random_recording
from uvula.data.layout import VOCAL_TRACT
from uvula.data.tracks import CONFIDENT, shapes_of
from uvula.measure.anatomy import glottis_points
from uvula.shape.curves import nearest
from uvula.tracking.quality import Calibration

SPEAKERS = 150
FRAMES = 12
COVERAGE = 0.92
"""The share of errors within 1.645 SD. Real anatomy, which is harder, then holds about 0.9."""
DOUBTFUL_ERROR_PX = 1.3
"""In patch pixels, or 3 mm: an error that hides the difference between a vowel and a closure."""
DOUBTFUL_GLOTTIS_PX = 3.0
DOUBTFUL_MEAN_ERROR_PX = 0.5
"""Passed by under 1 in 100 simulated frames without damage."""


def uncalibrated():
    doubtful = np.full(len(VOCAL_TRACT), DOUBTFUL_ERROR_PX, np.float32)
    doubtful[glottis_points(VOCAL_TRACT)] = DOUBTFUL_GLOTTIS_PX
    return Calibration(np.ones(len(VOCAL_TRACT), np.float32), 0.0, doubtful, DOUBTFUL_MEAN_ERROR_PX)


def errors_px(tracks, truth):
    """(frames, points): the distance to the true contour. For the glottis, that in height."""
    shapes = shapes_of(tracks).astype(float)
    errors = np.array(
        [
            np.concatenate([nearest(ours[at], true[at])[0] for at in VOCAL_TRACT.slices.values()])
            for ours, true in zip(shapes, truth, strict=True)
        ]
    )
    glottis = glottis_points(VOCAL_TRACT)
    errors[:, glottis] = np.abs(shapes - truth)[:, glottis, 1]
    return errors


def calibrated(tracker):
    """The calibration that makes SDs hold on simulated speakers."""
    rng, ratios = np.random.default_rng(2**20), []
    for _ in range(SPEAKERS):
        recording, truth = random_recording(rng, FRAMES)
        try:
            tracks = tracker.track(recording)
        except uvula.UvulaError:
            continue
        ratio = errors_px(tracks, truth) / tracks.sd_px.values
        ratios.append(np.where(tracks.point_quality >= CONFIDENT, ratio, np.nan))
    factors = np.nanquantile(np.concatenate(ratios), COVERAGE, axis=0) / 1.645
    calibration = tracker.calibration
    return replace(
        calibration, sd_per_error=(calibration.sd_per_error * factors).astype(np.float32)
    )


def unmodelled_sd(tracker, clips):
    """The error on real images that simulation does not show, in patch pixels.

    `tracker` must not have seen these clips. A miss that comes back in a speaker's other clips,
    whose labellers differ, is taken as the tracker's, and the rest as the labellers'.
    """
    means = {}
    for clip in clips:
        *_, offsets, weights = label_offsets(tracker, clip)
        enough = weights.mean(0) > 0.5
        means[clip] = np.where(enough, (weights * offsets).sum(0) / weights.sum(0).clip(1), np.nan)
    pairs = [(a, b) for a, b in combinations(clips, 2) if speaker(a) == speaker(b)]
    shared_px = np.sqrt(np.nanmean([means[a] * means[b] for a, b in pairs]))
    return float(shared_px * PIXEL_MM / tracker.tracer.window[2])
