"""Tract variables from tracks against the same from labels; and the speed of measuring.

python -m benchmarks.measures accuracy [--model FILE] [--speakers F4 M3]
python -m benchmarks.measures speed
"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import binary_dilation, label

import uvula
from benchmarks.clips import ALL, FPS, PIXEL_MM, TEST, example, speaker
from benchmarks.common import DATA, best_times
from uvula.data.layout import VOCAL_TRACT
from uvula.measure.variables import RESONANCES, VARIABLES, sd_name
from uvula.tracking.correspondence import shapes_from

MP4 = DATA / "rtmri" / "unlabelled" / "sub001_2drt_01_vcv1_r1_video.mp4"


def measured_both_ways(clips, model):
    """Tables from tracks and from labels, each against its own reference per speaker."""
    tables = [], []
    for name in sorted({speaker(clip) for clip in clips}):
        own = [clip for clip in clips if speaker(clip) == name]
        pairs = [tracked_and_labelled(clip, model) for clip in own]
        for table, recordings in zip(tables, zip(*pairs, strict=True), strict=True):
            reference = uvula.reference_shape(recordings)
            for clip, tracks in zip(own, recordings, strict=True):
                variables = uvula.tract_variables(tracks, reference=reference)
                table.append(variables.assign(clip=clip.stem))
    return [pd.concat(table, ignore_index=True) for table in tables]


def tracked_and_labelled(clip, model):
    labels, recording = example(clip)
    frames, shapes = shapes_from(labels, VOCAL_TRACT)
    tracks = uvula.track(recording, model=model).sel(frame=frames)
    labelled = tracks.copy(deep=True)
    labelled.x_px[:], labelled.y_px[:] = shapes[..., 0], shapes[..., 1]
    return tracks, labelled


def agreement(tracked, labelled):
    """The labels' r sets each label against its neighbours' mean, to show how noisy labels are."""
    rows = {}
    for name in (*VARIABLES, *RESONANCES):
        ours, theirs = tracked[name], labelled[name]
        error, clips = ours - theirs, theirs.groupby(labelled["clip"])
        neighbours = (clips.shift(1) + clips.shift(-1)) / 2
        rows[name] = {
            "RMSE": np.sqrt((error**2).mean()),
            "Bias": error.mean(),
            "r": ours.corr(theirs),
            "r within clips": np.mean([part.corr(ours) for _, part in clips]),
            "Labels' r": np.mean([part.corr(neighbours) for _, part in clips]),
            "In 2 SD": (abs(error) < 2 * tracked[sd_name(name)]).mean()
            if name in VARIABLES
            else np.nan,
        }
    return pd.DataFrame(rows).T


def closures(aperture_mm, closed_mm):
    """A mask of the closed frames of each closure, which ends once the lips open a pixel more."""
    stretches, count = label(aperture_mm < closed_mm + PIXEL_MM)
    masks = [(stretches == k + 1) & (aperture_mm < closed_mm) for k in range(count)]
    return [mask for mask in masks if mask.any()]


def count_closures(tracked, labelled, closed_mm):
    """The labels leave a gap between lips that touch, so there a closure is under one pixel.

    `closed_mm` gives the tracks' threshold from their apertures. Closures match within a frame.
    """
    rows = []
    for _, clip in tracked.groupby("clip"):
        aperture = clip.lip_aperture_mm.to_numpy()
        ours = closures(aperture, closed_mm(aperture))
        theirs = closures(labelled.lip_aperture_mm[clip.index].to_numpy(), PIXEL_MM)
        meets = np.array([[(binary_dilation(a) & b).any() for b in ours] for a in theirs], bool)
        meets = meets.reshape(len(theirs), len(ours))
        rows.append(
            {
                "In the labels": len(theirs),
                "Found": meets.any(1).sum(),
                "False": (~meets.any(0)).sum(),
                "Closed frames, labels": np.sum(theirs),
                "Closed frames, tracks": np.sum(ours),
            }
        )
    return pd.DataFrame(rows).sum().astype(int)


CLOSURE_RULES = {
    "Under one pixel": lambda _: PIXEL_MM,
    "Within half a pixel of the clip's 5th percentile": lambda mm: (
        np.percentile(mm, 5) + PIXEL_MM / 2
    ),
}


def print_table(corner, table):
    rows = [(corner, *table), ("---",) * (1 + table.shape[1]), *table.itertuples()]
    print("", *(f"| {' | '.join(map(str, row))} |" for row in rows), sep="\n")


def accuracy(model, speakers):
    if model is None:
        from benchmarks.unseen import unseen_tracker

    clips = [clip for clip in ALL if speaker(clip) in speakers]
    tables = measured_both_ways(clips, uvula.read_model(model) if model else unseen_tracker())
    print(f"{len(tables[0])} frames of {', '.join(speakers)} at {FPS} frames/s")
    print_table("Variable", agreement(*tables).map("{:.2f}".format).replace("nan", ""))
    counts = {name: count_closures(*tables, rule) for name, rule in CLOSURE_RULES.items()}
    print_table("Closed in the tracks", pd.DataFrame(counts).T)


def speed():
    recording = uvula.read_recording(MP4, corpus="usc-75")
    tracks = uvula.track(recording)
    duration_s, count = float(tracks.time_s[-1]), recording.n_frames
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "track": lambda: uvula.track(recording),
            "measure": lambda: uvula.tract_variables(tracks),
            "render": lambda: uvula.render_video(recording, tracks, Path(folder) / "out.mp4"),
        }
        cpu = best_times(jobs, repeats=3, clock=time.process_time)
        wall = best_times({"render": jobs["render"]}, repeats=2)["render"]
    print(f"{count} frames, {duration_s:.1f} s")
    for name, seconds in cpu.items():
        print(f"{name}: {count / seconds:,.0f} frames per CPU second")
    print(f"measuring takes {cpu['measure'] / cpu['track']:.2f} of the time of tracking")
    print(f"rendering: {duration_s / cpu['render']:.1f} times real time on one core, ", end="")
    print(f"{duration_s / wall:.1f} on all")

    long = tracks.isel(frame=np.arange(100_000) % count)
    tracemalloc.start()
    uvula.tract_variables(long)
    peak = tracemalloc.get_traced_memory()[1]
    print(
        f"100,000 frames: {peak / 1e6:.0f} MB at most, beside {long.nbytes / 1e6:.0f} MB of tracks"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--model", help="by default, one that has seen no test speaker")
    parser.add_argument("--speakers", nargs="+", default=sorted({speaker(clip) for clip in TEST}))
    arguments = parser.parse_args()
    speed() if arguments.what == "speed" else accuracy(arguments.model, arguments.speakers)
