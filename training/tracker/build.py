"""From labelled clips to a tracker."""

from collections import defaultdict

import numpy as np

from benchmarks.clips import example, speaker
from training.tracker.fit import FINDER, TRACER, fit
from training.tracker.network import to_onnx
from uvula.data.layout import VOCAL_TRACT
from uvula.shape.procrustes import align, generalised_procrustes
from uvula.tracking.correspondence import shapes_from
from uvula.tracking.footage import Footage
from uvula.tracking.network import Network
from uvula.tracking.tracker import Tracker

SEED = 0
PORT_GAP_PX = 0.9
"""What the labellers leave between the wall and a velum that presses on it."""


def with_closing_port(shapes):
    """The wall is mostly a fixed template. Brought forward behind the velum, it can be touched."""
    wall, velum = VOCAL_TRACT.indices("pharynx"), VOCAL_TRACT.indices("velum")[8:]
    mean = shapes.mean(0)
    distances = np.linalg.norm(mean[wall, None] - mean[velum], axis=2).min(1)
    shapes[:, wall, 0] -= PORT_GAP_PX * np.exp(-0.5 * ((distances - distances.min()) / 2) ** 2)
    return shapes


def train_network(recipe, clips):
    by_speaker = defaultdict(list)
    for clip in clips:
        labels, recording = example(clip)
        numbers, shapes = shapes_from(labels, VOCAL_TRACT)
        frames = Footage.of(recording.take(numbers), 1).images(slice(None))
        by_speaker[speaker(clip)].append((frames, with_closing_port(shapes)))
    means = np.array([shapes.mean(0) for own in by_speaker.values() for _, shapes in own])
    mean_shape = generalised_procrustes(means).mean(0)
    mean_shape = align(mean_shape, means.mean(0), scale=False)(mean_shape)
    network = fit(recipe, list(by_speaker.values()), mean_shape, seed=SEED)
    return Network(to_onnx(network, recipe.size), recipe.size, recipe.standard_shape(mean_shape))


def build_tracker(clips, finder=None):
    """A tracker trained on these label files. `finder` saves training one."""
    provenance = {
        "labels": "USC-TIMIT, drawn at the SPIRE Lab, IISc",
        "speakers": len({speaker(clip) for clip in clips}),
        "frames": sum(len(example(clip)[0].frames) for clip in clips),
        "seed": SEED,
    }
    finder = finder or train_network(FINDER, clips)
    return Tracker(VOCAL_TRACT, finder, train_network(TRACER, clips), (), provenance)
