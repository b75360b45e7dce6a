"""The snake: its accuracy, its speed beside scikit-image's, and what each default contributes."""

import time

import cv2
import pandas as pd
from skimage.filters import gaussian
from skimage.segmentation import active_contour
from threadpoolctl import threadpool_limits

import uvula
from benchmarks.clips import PROTOCOLS, contour_errors, score_tracks, speaker_folds
from benchmarks.common import MP4, best_times
from benchmarks.pages import run_parts, show
from training.data import example
from uvula.measure.variables import GAPS
from uvula.tracking.correspondence import shapes_from
from uvula.tracking.snake.settings import SnakeSettings
from uvula.tracking.snake.train import train_snake

ABLATIONS = {
    "None": {},
    "A free pose": {"head_sd": 10, "head_memory": 1},
    "k = 8, in whole pixels": {"profile_samples": 8, "sample_step": 1},
    "No covariance floor": {"covariance_floor": 0},
    "No inertia": {"inertia": 0},
    "98% of the variance": {"variance": 0.98},
    "A limit of 3 SD": {"limit_sd": 3},
    "No appearance from the start frame": {"start_appearance": 0},
    "No optical flow": {"flow_gate": 0, "motion": 0},
}
FAR_MM = 5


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


def speed():
    """Frames a second of processor time, on frames that are already in memory."""
    train, clips = PROTOCOLS["unseen"]
    tracker, inputs = train_snake([example(clip) for clip in train]), []
    for labels, recording in map(example, clips):
        contours = tracker.layout.split(shapes_from(labels, tracker.layout)[1][0])
        inputs.append((recording.take(range(recording.n_frames)), labels, contours))
    jobs = {
        "The snake": lambda: [
            tracker.track(uvula.Recording.from_array(f), s) for f, s, _ in inputs
        ],
        "scikit-image": lambda: [scikit_image(frames, contours) for frames, _, contours in inputs],
    }
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        seconds = best_times(jobs, repeats=3, clock=time.process_time)
    rates = sum(len(frames) for frames, *_ in inputs) / pd.Series(seconds)
    show(pd.DataFrame({"Frames/s": rates.map("{:,.0f}".format), "Ratio": rates / rates.min()}), 1)


def unseen_speakers():
    tracks = track_held_out(*PROTOCOLS["unseen"])[1]
    row = contour_errors(score_tracks(tracks))
    show(pd.DataFrame({"As drawn": row}).T.rename_axis("Error, px"), 3)


def beside_the_default():
    """The shipped snake's gaps, less the default tracker's, in a corpus that neither has seen."""
    recording = uvula.read_recording(MP4, corpus="usc-75")
    snake, default = (
        uvula.tract_variables(uvula.track(recording, method=method))[list(GAPS)]
        for method in ("snake", "auto")
    )
    differences = snake - default
    table = {
        "Mean difference, mm": differences.mean(),
        "Mean absolute difference, mm": differences.abs().mean(),
        f"Frames over {FAR_MM} mm apart, %": 100 * (differences.abs() > FAR_MM).mean(),
    }
    show(pd.DataFrame(table), 1)


def ablation():
    """Each departure from the paper is undone in turn, leaving out each training speaker."""
    rows = {}
    for name, changes in ABLATIONS.items():
        tracks = {}
        for train, held_out in speaker_folds():
            tracks |= track_held_out(train, held_out[:2], SnakeSettings(**changes))[1]
        rows[name] = contour_errors(score_tracks(tracks))
    table = pd.DataFrame(rows).T[["Headline", "Lost frames", "Correlation of gaps"]]
    show(table.rename_axis("Change"), 3)


PARTS = (unseen_speakers, beside_the_default, speed, ablation)

if __name__ == "__main__":
    run_parts(PARTS, needs=["rtmri/contours", "rtmri/unlabelled"])
