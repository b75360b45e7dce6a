"""The labelled clips, and the two protocols that split them."""

import tempfile
from functools import cache
from pathlib import Path

import uvula
from benchmarks.common import DATA, score

CONTOURS = DATA / "rtmri" / "contours"
PIXEL_MM, FPS = 2.94, 23.18
TRAIN, TEST = (sorted((CONTOURS / part).glob("*.mat")) for part in ("train", "test"))
"""Label files: six speakers, and two others."""
ALL = TRAIN + TEST

PROTOCOLS = {
    "unseen": (TRAIN, TEST),
    "seen": (
        [clip for clip in ALL if not clip.stem.endswith("_033")],
        [clip for clip in ALL if clip.stem.endswith("_033")],
    ),
}
"""Clips to train on, and clips to score. Seen holds out one sentence of every speaker."""


def speaker(clip):
    return clip.stem.split("_")[0]


def speaker_folds():
    """(train, held out) for each training speaker: the split to choose settings on."""
    for name in sorted({speaker(clip) for clip in TRAIN}):
        held_out = [clip for clip in TRAIN if speaker(clip) == name]
        yield [clip for clip in TRAIN if clip not in held_out], held_out


@cache
def example(clip):
    """A clip's labels and recording."""
    video = clip.with_suffix(".avi")
    return uvula.read_labels(clip), uvula.read_recording(video, pixel_mm=PIXEL_MM, fps=FPS)


def score_tracks(tracks_by_clip, *options):
    """What the independent scorer makes of {clip: tracks}, exported as CSV."""
    with tempfile.TemporaryDirectory() as folder:
        for clip, tracks in tracks_by_clip.items():
            uvula.write_tracks(tracks, Path(folder) / f"{clip.stem}.csv")
        return score("contours", folder, *tracks_by_clip, *options)
