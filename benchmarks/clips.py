"""The two protocols that split the labelled clips, and their scorer."""

import statistics
import tempfile
from pathlib import Path

import uvula
from benchmarks.common import score
from training.data import ALL, TEST, TRAIN, speaker

PROTOCOLS = {
    "unseen": (TRAIN, TEST),
    "seen": (
        [clip for clip in ALL if not clip.stem.endswith("_033")],
        [clip for clip in ALL if clip.stem.endswith("_033")],
    ),
}
"""Clips to train on, and clips to score. Seen holds out one sentence of every speaker."""


def speaker_folds():
    """(train, held out) for each training speaker: the split to choose settings on."""
    for name in sorted({speaker(clip) for clip in TRAIN}):
        held_out = [clip for clip in TRAIN if speaker(clip) == name]
        yield [clip for clip in TRAIN if clip not in held_out], held_out


def score_tracks(tracks_by_clip, *options):
    """What the independent scorer makes of {clip: tracks}, exported as CSV."""
    with tempfile.TemporaryDirectory() as folder:
        for clip, tracks in tracks_by_clip.items():
            uvula.write_tracks(tracks, Path(folder) / f"{clip.stem}.csv")
        return score("contours", folder, *tracks_by_clip, *options)


def contour_errors(result):
    """A table's row, from what `score_tracks` gives."""
    regions = ("lips", "tongue", "palate", "wall", "headline")
    return {region.capitalize(): result[region] for region in regions} | {
        "95th percentile": result["p95"],
        "Lost frames": str(result["lost"]),
        "Correlation of gaps": statistics.mean(result["motion_r"].values()),
    }
