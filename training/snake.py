"""Rebuilds the shipped snake: python -m training.snake

It learns the shapes that the default tracker learns, so the labels' offset is taken out. Read
sentences have few wide-open vowels, so simulated speakers add the postures that they lack.
"""

import numpy as np

import uvula
from training.data import ALL, MODELS, example
from training.tracker.real import real_pictures
from training.tracker.scenes import random_recording
from uvula.data.layout import AIRWAY
from uvula.io.own.model import shipped_model
from uvula.tracking.snake.train import train_snake

SIMULATED_SPEAKERS = 40
SIMULATED_FRAMES = 30


def examples_without_offset(clips):
    examples = []
    for clip, pictures in real_pictures(shipped_model("tracker"), clips).items():
        frames = {n: AIRWAY.split(p.shape.astype(float)) for n, p in pictures.items()}
        examples.append((uvula.Labels(frames), example(clip)[1]))
    return examples


def simulated_examples():
    rng, examples = np.random.default_rng(1), []
    for _ in range(SIMULATED_SPEAKERS):
        recording, shapes = random_recording(rng, SIMULATED_FRAMES, pixel_mm=rng.uniform(2, 3))
        examples.append((uvula.Labels(dict(enumerate(map(AIRWAY.split, shapes)))), recording))
    return examples


if __name__ == "__main__":
    tracker = train_snake(examples_without_offset(ALL) + simulated_examples())
    uvula.write_model(tracker, MODELS / "snake.h5")
    print(tracker.describe())
