"""The default tracker's speed and memory, beside decoding, dlib and importing.

python -m benchmarks.tracking_speed [PART...], where a part is one of the functions in PARTS.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import uvula
from benchmarks.common import MP4, UVULA, best_times, repeat_video, run_measured
from benchmarks.pages import run_parts
from training.data import TEST, TRAIN, example
from uvula.data.layout import AIRWAY
from uvula.io.recordings.video_writer import write_video
from uvula.tracking.correspondence import shapes_from

LIBRARIES = "av, cv2, cyclopts, h5netcdf, h5py, numba, numpy, rich.progress, xarray"


def decode_to_grey():
    with av.open(MP4) as container:
        return [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]


def track_mp4():
    return uvula.track(uvula.read_recording(MP4))


def one_core():
    """Processor time over all threads, with the libraries' own pools at one thread."""
    count = len(track_mp4().frame)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        times = best_times(
            {"decode": decode_to_grey, "track": track_mp4}, repeats=9, clock=time.process_time
        )
    cv2.setNumThreads(-1)
    print(
        f"one core: {count / times['track']:,.0f} frames/s, decoding {count / times['decode']:,.0f}"
    )
    print(f"  {times['track'] / times['decode']:.2f} times the time of decoding")


def short_clips():
    """Rates are also given for a processor that decodes the VCV recording at 30,000 frames/s."""
    frames = np.array(decode_to_grey())
    with tempfile.TemporaryDirectory() as folder:
        jobs = {len(frames): decode_to_grey}
        for count in (100, 600):
            path = Path(folder) / f"{count}.mp4"
            write_video(((frame, k / 83) for k, frame in enumerate(frames[:count])), path, fps=83)
            jobs[count] = lambda path=path: uvula.track(uvula.read_recording(path))
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            rates = {n: n / s for n, s in best_times(jobs, clock=time.process_time).items()}
        cv2.setNumThreads(-1)
    decoding = rates.pop(len(frames))
    for count, rate in rates.items():
        print(f"{count} frames: {rate:,.0f} frames/s, or {rate * 30_000 / decoding:,.0f} at 30,000")


def all_cores():
    count = len(track_mp4().frame)
    print(f"all cores: {count / best_times({'track': track_mp4})['track']:,.0f} frames/s")


def beside_dlib():
    """dlib's shape predictor at its default size, with the same points.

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
    frames = [np.ascontiguousarray(frame) for frame in decode_to_grey()]
    track_mp4()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        jobs = {"dlib": lambda: [predictor(frame, box) for frame in frames], "track": track_mp4}
        times = best_times(jobs, repeats=3, clock=time.process_time)
    cv2.setNumThreads(-1)
    rate = len(frames) / times["dlib"]
    print(
        f"dlib: {rate:,.0f} frames/s; uvula is {times['dlib'] / times['track']:.1f} times as fast"
    )


def whole_command():
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "import": [sys.executable, "-c", f"import {LIBRARIES}"],
            "track": [UVULA, "track", TEST[0].with_suffix(".avi"), "-o", Path(folder) / "t.nc"],
        }
        times = best_times(
            {
                k: lambda c=c: subprocess.run(c, check=True, capture_output=True)
                for k, c in commands.items()
            }
        )
    print(
        f"one clip: {times['track']:.2f} s, {times['track'] / times['import']:.2f} times importing"
    )


def long_video():
    with tempfile.TemporaryDirectory() as folder:
        for repeats in (8, 32):
            video = repeat_video(MP4, Path(folder) / "long.mp4", repeats)
            seconds, megabytes = run_measured(UVULA, "track", video, "-o", Path(folder) / "t.nc")
            print(f"{3216 * repeats:,} frames: {seconds:.1f} s, {megabytes:.0f} MB at most")


PARTS = (one_core, short_clips, all_cores, beside_dlib, whole_command, long_video)

if __name__ == "__main__":
    run_parts(PARTS)
