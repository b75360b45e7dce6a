"""Whether a frame's gaps depend on the rest of its file."""

import numpy as np
import pandas as pd

import uvula
from benchmarks.common import DATA, MP4
from benchmarks.pages import run_parts, show
from benchmarks.tracking_simulated import CLOSED_MM
from uvula.measure.variables import GAPS

CLIP_FRAMES = 100
RTMRI = DATA / "rtmri"
RECORDINGS = {
    "USC 75-speaker": ([MP4], 2.38),
    "A palettised AVI": (sorted(RTMRI.glob("unlabelled/lac*.avi")), 2.94),
    "M3's clips, joined": (
        sorted([*RTMRI.glob("*/test/M3*.avi"), *RTMRI.glob("masks/M3*.avi")]),
        2.94,
    ),
}


def gaps(frames, pixel_mm):
    tracks = uvula.track(uvula.Recording.from_array(frames, pixel_mm=pixel_mm))
    return uvula.tract_variables(tracks)[list(GAPS)].to_numpy()


def agreement(ours, whole):
    """Each figure is that of the gap that agrees least."""
    misses = np.abs(ours - whole)
    return {
        "RMS, mm": np.sqrt(np.nanmean(misses**2, axis=0)).max(),
        "Within 1 mm, %": 100 * (1 - (misses > 1).mean(0).max()),
        "Same verdict on closure, %": 100
        * ((ours <= CLOSED_MM) == (whole <= CLOSED_MM)).mean(0).min(),
    }


def agreement_between_files():
    rows = {}
    for name, (paths, pixel_mm) in RECORDINGS.items():
        frames = np.concatenate([b.frames for p in paths for b in uvula.read_recording(p).blocks()])
        whole = gaps(frames, pixel_mm)
        rows[f"{name}, less its first 100 frames"] = agreement(
            gaps(frames[100:], pixel_mm), whole[100:]
        )
        clips = np.array_split(frames, len(frames) // CLIP_FRAMES)
        rows[f"{name}, in clips of 100"] = agreement(
            np.concatenate([gaps(c, pixel_mm) for c in clips]), whole
        )
    show(pd.DataFrame(rows).T)


if __name__ == "__main__":
    run_parts([agreement_between_files], needs=["rtmri"])
