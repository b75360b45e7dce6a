"""The recipe of the shipped tracker."""

from dataclasses import replace

import numpy as np

from training.data import MASKS, TRAIN, speaker
from training.tracker.batches import draw_batch
from training.tracker.calibrate import calibrated, uncalibrated, unmodelled_sd
from training.tracker.fit import BATCH, FINDER, RATE, TRACER, fit
from training.tracker.other_slices import other_slices
from training.tracker.pool import PICTURES_PER_SHARD, shard
from training.tracker.quantise import quantise
from training.tracker.real import real_pictures
from uvula.data.layout import VOCAL_TRACT
from uvula.tracking.tracker import Tracker

SHARDS = 20
FINDER_STEPS = 5000
DECOY_STEPS = 1500
"""Of the finder, with real slices that show no tract mixed in."""
SIMULATED_STEPS = 18000
MIXED_ROUNDS = ((24000, RATE / 2), (32000, RATE / 3))
"""The steps and the learning rate of each round with real frames."""
DARK_SHARDS = 2
DARK_STEPS = 4500
"""Of the tracer, with more pictures of dark muscle, which is easily taken for air."""
DARK_IN_BATCH = 14
TWIN_STEPS = 3000
"""Of the tracer, with each picture in two views that must agree."""
REAL_IN_BATCH = 10
CLIPS = TRAIN + [clip for clip in MASKS if speaker(clip) in map(speaker, TRAIN)]
"""Two of the eight speakers are left out, so that the shipped model can be scored on them."""


def as_tracker(finder, tracer, provenance):
    """The two PyTorch networks on bytes, with no calibration yet."""
    rng, pictures = np.random.default_rng(0), shard(0)[:600]
    networks = [
        quantise(
            network, draw_batch(rng, pictures, 100, network.standard, role.jitter), role.finest_mm
        )
        for network, role in ((finder, FINDER), (tracer, TRACER))
    ]
    return Tracker(VOCAL_TRACT, *networks, uncalibrated(), (), provenance)


def build_tracker(clips=CLIPS):
    """First on simulated pictures alone, then with the real frames of these clips mixed in."""
    simulated = [picture for seed in range(SHARDS) for picture in shard(seed)]
    finder = fit(FINDER.new_network(), FINDER, [(simulated, BATCH)], FINDER_STEPS)
    fit(
        finder,
        FINDER,
        [(simulated, BATCH)],
        DECOY_STEPS,
        rate=RATE / 4,
        seed=1,
        decoys=other_slices(),
    )
    tracer = fit(TRACER.new_network(), TRACER, [(simulated, BATCH)], SIMULATED_STEPS)
    first = as_tracker(finder, tracer, {})
    real = [picture for own in real_pictures(first, clips).values() for picture in own.values()]
    sources = [(simulated, BATCH - REAL_IN_BATCH), (real, REAL_IN_BATCH)]
    for seed, (steps, rate) in enumerate(MIXED_ROUNDS, 1):
        fit(tracer, TRACER, sources, steps, rate=rate, seed=seed)
    dark = [picture for k in range(DARK_SHARDS) for picture in shard(SHARDS + k, dark_share=1)]

    def mixture(size, n_dark):
        return [(simulated, size - n_dark - REAL_IN_BATCH), (dark, n_dark), (real, REAL_IN_BATCH)]

    fit(tracer, TRACER, mixture(BATCH, DARK_IN_BATCH), DARK_STEPS, rate=RATE / 8, seed=3)
    halves = mixture(BATCH // 2, DARK_IN_BATCH // 3)
    fit(tracer, TRACER, halves, TWIN_STEPS, rate=RATE / 15, seed=4, twins=True)
    tracker = as_tracker(finder, tracer, provenance(clips, len(real)))
    calibration = replace(calibrated(tracker), unmodelled_sd=unmodelled_sd(first, TRAIN))
    return replace(tracker, calibration=calibration)


def provenance(clips, n_real):
    return {
        "simulated pictures": (SHARDS + DARK_SHARDS) * PICTURES_PER_SHARD,
        "USC-TIMIT frames": n_real,
        "USC-TIMIT speakers": len({speaker(clip) for clip in clips}),
    }
