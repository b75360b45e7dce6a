"""Rebuilds the shipped snake from all eight labelled speakers: python -m training.snake

It learns the shapes that the default tracker learns, so the labels' offset is taken out.
"""

import uvula
from training.data import ALL, MODELS, example
from training.tracker.real import real_pictures
from uvula.data.layout import AIRWAY
from uvula.io.own.model import shipped_model
from uvula.tracking.snake.train import train_snake


def examples_without_offset(clips):
    examples = []
    for clip, pictures in real_pictures(shipped_model("tracker"), clips).items():
        frames = {n: AIRWAY.split(p.shape.astype(float)) for n, p in pictures.items()}
        examples.append((uvula.Labels(frames), example(clip)[1]))
    return examples


if __name__ == "__main__":
    tracker = train_snake(examples_without_offset(ALL))
    uvula.write_model(tracker, MODELS / "snake.h5")
    print(tracker.describe())
