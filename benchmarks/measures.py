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
from scipy.optimize import linear_sum_assignment

import uvula
from benchmarks.common import MP4, best_times
from benchmarks.pages import show
from training.data import ALL, FPS, PIXEL_MM, TEST, example, speaker
from uvula.data.layout import AIRWAY
from uvula.measure.speaker import reference_shape
from uvula.measure.variables import RESONANCES, VARIABLES, sd_name
from uvula.tracking.correspondence import shapes_from


def measured_both_ways(clips, model):
    """Tables from tracks and from labels, each against its own reference per speaker."""
    tables = [], []
    for name in sorted({speaker(clip) for clip in clips}):
        own = [clip for clip in clips if speaker(clip) == name]
        pairs = [tracked_and_labelled(clip, model) for clip in own]
        for table, recordings in zip(tables, zip(*pairs, strict=True), strict=True):
            reference = reference_shape(recordings)  # The labels' palates differ from clip to clip.
            for clip, tracks in zip(own, recordings, strict=True):
                variables = uvula.tract_variables(tracks, reference=reference)
                table.append(variables.assign(clip=clip.stem))
    return [pd.concat(table, ignore_index=True) for table in tables]


def tracked_and_labelled(clip, model):
    labels, recording = example(clip)
    frames, shapes = shapes_from(labels, AIRWAY)
    tracks = uvula.track(recording, model=model).sel(frame=frames)
    labelled = tracks.isel(point=slice(len(AIRWAY))).copy(deep=True)
    labelled.x_px[:], labelled.y_px[:], labelled.point_quality[:] = *shapes.transpose(2, 0, 1), 1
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
            "In 2 SD": (abs(error) < 2 * tracked[sd_name(name)]).mean(),
        }
    return pd.DataFrame(rows).T


def closures(aperture_mm):
    """A mask of the closed frames of each closure.

    The labels leave a gap between lips that touch, so closed is under one pixel. A closure ends
    only when the lips open by two, or the labels' noise would split it.
    """
    stretches, count = label(aperture_mm < 2 * PIXEL_MM)
    masks = [(stretches == k + 1) & (aperture_mm < PIXEL_MM) for k in range(count)]
    return [mask for mask in masks if mask.any()]


def matched_closures(tracked, labelled):
    """A row for each closure of either. They pair off one to one, if they meet within a frame."""
    rows = []
    for _, clip in tracked.groupby("clip"):
        ours, theirs = (closures(table.lip_aperture_mm[clip.index]) for table in (clip, labelled))
        meets = np.array([[(binary_dilation(a) & b).any() for b in ours] for a in theirs], bool)
        meets = meets.reshape(len(theirs), len(ours))
        pairs = linear_sum_assignment(meets, maximize=True)
        found = np.array(pairs)[:, meets[pairs]]
        for side, masks, paired in zip(("labels", "tracks"), (theirs, ours), found, strict=True):
            rows += [(side, mask.sum(), k in paired) for k, mask in enumerate(masks)]
    return pd.DataFrame(rows, columns=["side", "frames", "paired"])


def count_closures(matched):
    theirs, ours = (matched[matched.side == side] for side in ("labels", "tracks"))
    return {
        "In the labels": len(theirs),
        "Found": f"{theirs.paired.sum()} ({theirs.paired.mean():.0%})",
        "In the tracks": len(ours),
        "False": (~ours.paired).sum(),
        "Closed frames, labels": theirs.frames.sum(),
        "Closed frames, tracks": ours.frames.sum(),
    }


def accuracy(model, speakers):
    clips = [clip for clip in ALL if speaker(clip) in speakers]
    tables = measured_both_ways(clips, uvula.read_model(model) if model else None)
    print(f"{len(tables[0])} frames of {', '.join(speakers)} at {FPS} frames/s")
    show(agreement(*tables).rename_axis("Variable"))
    matched = matched_closures(*tables)
    kinds = {"All": matched, "Of two frames or more": matched[matched.frames > 1]}
    counts = pd.DataFrame({kind: count_closures(rows) for kind, rows in kinds.items()})
    show(counts.T.rename_axis("Closures"))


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
    long = tracks.isel(frame=np.arange(100_000) % count)
    tracemalloc.start()
    uvula.tract_variables(long)
    peak = tracemalloc.get_traced_memory()[1]
    rows = {
        "Measuring": f"{count / cpu['measure']:,.0f} frames/s, "
        f"or {cpu['measure'] / cpu['track']:.2f} of the time of tracking",
        "Rendering with sound, at 336 pixels": f"{duration_s / cpu['render']:.0f} times real time",
        "Memory to measure 100,000 frames": f"{peak / 1e6:.0f} MB, "
        f"beside the tracks' {long.nbytes / 1e6:.0f} MB",
    }
    show(pd.DataFrame({"Measured": rows}).rename_axis("Job"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--model", help="by default, the shipped one")
    parser.add_argument("--speakers", nargs="+", default=sorted({speaker(clip) for clip in TEST}))
    arguments = parser.parse_args()
    speed() if arguments.what == "speed" else accuracy(arguments.model, arguments.speakers)
