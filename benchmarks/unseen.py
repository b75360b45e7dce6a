"""Trackers that have not seen the speakers that they are scored on.

Each is trained once, which needs the `training` extra and some minutes, and kept in build/models.
Delete that folder after changing the training.
"""

from functools import cache
from pathlib import Path

import uvula
from benchmarks.clips import ALL, TEST, speaker

FOLDER = Path(__file__).resolve().parents[1] / "build" / "models"
SPEAKERS = sorted({speaker(clip) for clip in ALL})


def unseen_tracker():
    """Trained on the six training speakers."""
    return tracker_without(*sorted({speaker(clip) for clip in TEST}))


@cache
def tracker_without(*names):
    path = FOLDER / f"without-{'-'.join(names)}.h5"
    if not path.exists():
        from training.tracker.build import build_tracker

        # One speaker's tracker shares a finder with three others, which has seen none of the four.
        half = next(half for half in (SPEAKERS[::2], SPEAKERS[1::2]) if names[0] in half)
        finder = _finder_without(*half) if len(names) == 1 else None
        uvula.write_model(build_tracker(_clips_without(names), finder), path)
    return uvula.read_model(path)


@cache
def _finder_without(*names):
    from training.tracker.build import FINDER, train_network

    return train_network(FINDER, _clips_without(names))


def _clips_without(names):
    return [clip for clip in ALL if speaker(clip) not in names]
