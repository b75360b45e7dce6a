"""The snake on unseen speakers, and its speed on one core beside scikit-image's.

python -m benchmarks.snake [--ablate]. With --ablate, each departure from the paper is undone in
turn, under cross-validation over the training speakers.
"""

import sys
import time

import cv2
import numpy as np
from skimage.filters import gaussian
from skimage.segmentation import active_contour
from threadpoolctl import threadpool_limits

import uvula
from benchmarks.clips import PROTOCOLS, score_tracks, speaker_folds
from benchmarks.common import best_times
from training.data import example
from uvula.tracking.correspondence import shapes_from
from uvula.tracking.snake.settings import SnakeSettings
from uvula.tracking.snake.train import train_snake

ABLATIONS = {
    "defaults": {},
    "free pose": {"head_sd": 10, "head_memory": 1},
    "k = 8, whole pixels": {"profile_samples": 8, "sample_step": 1},
    "raw covariance": {"covariance_floor": 0},
    "no inertia": {"inertia": 0},
    "98% of the variance": {"variance": 0.98},
    "no start appearance": {"start_appearance": 0},
    "no flow": {"flow_gate": 0, "motion": 0},
}


def track_held_out(train, test, settings=None):
    tracker = train_snake([example(clip) for clip in train], settings=settings)
    return tracker, {clip: tracker.track(*example(clip)[::-1]) for clip in test}


def scikit_image(frames, contours):
    """Two iterations a frame on each contour, from where the last frame left it."""
    snakes = [contour.points[:, ::-1] for contour in contours.values()]
    for frame in frames:
        image = gaussian(frame, 1)
        snakes = [
            active_contour(image, snake, max_num_iter=2, boundary_condition="free")
            for snake in snakes
        ]


def speed(tracker, clips):
    """Frames a second of processor time, on frames that are already in memory."""
    inputs = []
    for labels, recording in map(example, clips):
        contours = tracker.layout.split(shapes_from(labels, tracker.layout)[1][0])
        inputs.append((recording.take(range(recording.n_frames)), labels, contours))
    jobs = {
        "snake": lambda: [tracker.track(uvula.Recording.from_array(f), s) for f, s, _ in inputs],
        "scikit-image": lambda: [scikit_image(frames, contours) for frames, _, contours in inputs],
    }
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        seconds = best_times(jobs, repeats=3, clock=time.process_time)
    return {name: sum(len(frames) for frames, *_ in inputs) / s for name, s in seconds.items()}


def ablate():
    for name, changes in ABLATIONS.items():
        tracks = {}
        for train, held_out in speaker_folds():
            tracks |= track_held_out(train, held_out[:2], SnakeSettings(**changes))[1]
        result = score_tracks(tracks)
        gaps = np.mean(list(result["motion_r"].values()))
        print(f"{name:22} {result['headline']:.3f} px, {result['lost']} lost, motion r {gaps:.2f}")


def main():
    train, test = PROTOCOLS["unseen"]
    tracker, tracks = track_held_out(train, test)
    print("unseen:", score_tracks(tracks))
    rates = speed(tracker, test)
    print(", ".join(f"{name} {rate:,.0f} frames/s" for name, rate in rates.items()))
    print(f"ratio {rates['snake'] / rates['scikit-image']:.1f}")


if __name__ == "__main__":
    ablate() if "--ablate" in sys.argv else main()
