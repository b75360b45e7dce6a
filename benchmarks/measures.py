"""Tract variables from tracks against the same from drawn contours; and the cost of measuring."""

import time
import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
from scipy.ndimage import binary_dilation, label
from scipy.optimize import linear_sum_assignment

import uvula
from benchmarks.common import MP4, best_times
from benchmarks.pages import run_parts, show
from training.data import ALL, PIXEL_MM, TEST, example, speaker
from uvula.data.layout import AIRWAY
from uvula.measure.speaker import reference_shape
from uvula.measure.variables import RESONANCES, VARIABLES
from uvula.tracking.correspondence import shapes_from

LONG_FRAMES = 100_000
"""For the memory: 20 minutes at 83 frames/s."""


@cache
def measured_both_ways():
    """Tables from tracks and from labels, each against its own reference per speaker."""
    tables = [], []
    for name in sorted({speaker(clip) for clip in TEST}):
        own = [clip for clip in ALL if speaker(clip) == name]
        pairs = [tracked_and_labelled(clip) for clip in own]
        for table, recordings in zip(tables, zip(*pairs, strict=True), strict=True):
            reference = reference_shape(recordings)  # The labels' palates differ from clip to clip.
            for clip, tracks in zip(own, recordings, strict=True):
                variables = uvula.tract_variables(tracks, reference=reference)
                table.append(variables.assign(clip=clip.stem))
    return [pd.concat(table, ignore_index=True) for table in tables]


def tracked_and_labelled(clip):
    labels, recording = example(clip)
    frames, shapes = shapes_from(labels, AIRWAY)
    tracks = uvula.track(recording).sel(frame=frames)
    labelled = tracks.isel(point=slice(len(AIRWAY))).copy(deep=True)
    labelled.x_px[:], labelled.y_px[:], labelled.point_quality[:] = *shapes.transpose(2, 0, 1), 1
    return tracks, labelled


def against_labels():
    """Each label is also set against its neighbours' mean, to show how noisy the labels are."""
    tracked, labelled = measured_both_ways()
    rows = {}
    for name in (*VARIABLES, *RESONANCES):
        ours, theirs = tracked[name], labelled[name]
        if theirs.isna().all() or name.endswith("_share"):
            continue
        error, clips = ours - theirs, theirs.groupby(labelled["clip"])
        neighbours = (clips.shift(1) + clips.shift(-1)) / 2
        rows[f"`{name}`"] = {
            "RMS difference": np.sqrt((error**2).mean()),
            "Mean difference": error.mean(),
            "r, tracks with labels": np.mean([part.corr(ours) for _, part in clips]),
            "r, labels with their neighbours": np.mean([p.corr(neighbours) for _, p in clips]),
        }
    show(pd.DataFrame(rows).T.rename_axis(f"Variable, in {len(tracked)} frames"))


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


def lip_closures():
    matched, rows = matched_closures(*measured_both_ways()), {}
    for title, kept in {
        "All": matched,
        "Of two frames or more": matched[matched.frames > 1],
    }.items():
        theirs, ours = (kept[kept.side == side] for side in ("labels", "tracks"))
        rows[title] = {
            "In the labels": len(theirs),
            "Of those, found in the tracks": f"{theirs.paired.sum()} ({theirs.paired.mean():.0%})",
            "Only in the tracks": (~ours.paired).sum(),
        }
    show(pd.DataFrame(rows).T.rename_axis("Closures"))


def cost():
    recording = uvula.read_recording(MP4, corpus="usc-75")
    tracks = uvula.track(recording)
    factors = uvula.guided_factor_analysis(tracks)
    jobs = {
        "Tracking": lambda: uvula.track(recording),
        "Tract variables": lambda: uvula.tract_variables(tracks),
        "Area functions": lambda: uvula.tract_profile(tracks),
        "Contours": lambda: uvula.tract_contours(tracks),
        "Factor scores": lambda: uvula.factor_scores(factors, tracks),
        "Intensities, with decoding the video": lambda: uvula.region_intensity(recording, tracks),
    }
    cpu_s = pd.Series(best_times(jobs, repeats=3, clock=time.process_time))
    columns = {
        "Frames per second of CPU time": (recording.n_frames / cpu_s).map("{:,.0f}".format),
        "CPU time, where tracking is 1": cpu_s / cpu_s["Tracking"],
    }
    show(pd.DataFrame(columns).rename_axis("Job"))

    long = tracks.isel(frame=np.arange(LONG_FRAMES) % recording.n_frames)
    tracemalloc.start()
    uvula.tract_variables(long)
    sizes = {"The tracks": long.nbytes, "Measuring them": tracemalloc.get_traced_memory()[1]}
    tracemalloc.stop()
    table = (pd.Series(sizes) / 1e6).to_frame("MB")
    show(table.rename_axis(f"Memory for {LONG_FRAMES:,} frames"), 0)


PARTS = (against_labels, lip_closures, cost)

if __name__ == "__main__":
    run_parts(PARTS, needs=["rtmri/contours", "rtmri/unlabelled"])
