"""The default tracker's speed and memory, beside decoding, dlib and importing."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import uvula
from benchmarks.common import MP4, UVULA, best_times, repeat_video, run_measured
from benchmarks.pages import run_parts, show
from training.data import TEST, TRAIN, example
from uvula.data.layout import AIRWAY
from uvula.io.recordings.video_writer import write_video
from uvula.tracking.correspondence import shapes_from

LIBRARIES = "av, cv2, cyclopts, h5netcdf, h5py, numba, numpy, rich.progress, xarray"


def decode_to_grey():
    with av.open(MP4) as container:
        return [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]


def one_core():
    """Processor time over all threads, with the libraries' own pools at one thread."""
    frames = [np.ascontiguousarray(frame) for frame in decode_to_grey()]
    predict = dlib_predictor()
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            ("Decoding to grey with PyAV", len(frames)): decode_to_grey,
            ("uvula, decoding included", len(frames)): partial(uvula.track, MP4),
            ("dlib's shape predictor, after decoding", len(frames)): lambda: [
                *map(predict, frames)
            ],
        }
        for count in (600, 100):
            path = Path(folder) / f"{count}.mp4"
            write_video(((frame, k / 83) for k, frame in enumerate(frames[:count])), path, fps=83)
            jobs[f"uvula, on a clip of {count} frames", count] = partial(uvula.track, path)
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            seconds = best_times(jobs, repeats=7, clock=time.process_time)
        cv2.setNumThreads(-1)
    rates = pd.Series({name: count / best for (name, count), best in seconds.items()})
    table = {
        "Frames/s": rates.map("{:,.0f}".format),
        "Time per frame, where decoding is 1": rates.iloc[0] / rates,
    }
    show(pd.DataFrame(table), 1)


def dlib_predictor():
    """dlib's shape predictor at its default size, with the soft contours' 124 points.

    Its speed does not depend on how much it was trained on, so a few frames will do.
    """
    import dlib

    labels, recording = example(TRAIN[0])
    numbers, shapes = shapes_from(labels, AIRWAY)
    box = dlib.rectangle(0, 0, 67, 67)
    points = [dlib.points([dlib.point(*map(round, point)) for point in shape]) for shape in shapes]
    options = dlib.shape_predictor_training_options()
    options.oversampling_amount = 2
    predictor = dlib.train_shape_predictor(
        list(recording.take(numbers)),
        [[dlib.full_object_detection(box, p)] for p in points],
        options,
    )
    return lambda frame: predictor(frame, box)


def whole_command():
    with tempfile.TemporaryDirectory() as folder:
        commands = {"Importing its libraries alone": [sys.executable, "-c", f"import {LIBRARIES}"]}
        long_videos = [repeat_video(MP4, Path(folder) / f"{n}.mp4", n) for n in (8, 32)]
        for video in (TEST[0].with_suffix(".avi"), *long_videos):
            name = f"`uvula track`, {uvula.read_recording(video).n_frames:,} frames"
            commands[name] = [UVULA, "track", video, "-o", Path(folder) / "tracks.nc"]
        rows = {}
        for name, command in commands.items():
            seconds, megabytes = min(run_measured(*command) for _ in range(2))
            rows[name] = {"Seconds": seconds, "Peak memory, MB": f"{megabytes:.0f}"}
    show(pd.DataFrame(rows).T, 1)


PARTS = (one_core, whole_command)

if __name__ == "__main__":
    run_parts(PARTS, needs=["rtmri/contours", "rtmri/unlabelled"])
