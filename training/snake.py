"""Rebuilds the shipped snake from all eight labelled speakers: python -m training.snake"""

from pathlib import Path

import uvula
from benchmarks.clips import ALL, example
from uvula.tracking.snake.train import train_snake

if __name__ == "__main__":
    tracker = train_snake([example(clip) for clip in ALL])
    uvula.write_model(tracker, Path(uvula.__file__).parent / "models" / "snake.h5")
    print(tracker.describe())
