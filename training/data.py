"""The public data that the shipped models learn from, and how its people are split."""

import os
import sys
from functools import cache
from pathlib import Path

import uvula

DATA = Path(os.environ.get("UVULA_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
"""The one setting that says where the data is, for training, benchmarks and tests."""
BUILD = Path(__file__).resolve().parents[1] / "build"
"""Where slow steps keep their results."""
MODELS = Path(uvula.__file__).parent / "models"

CONTOURS = DATA / "rtmri" / "contours"
PIXEL_MM = 2.94
FPS = 23.18
TRAIN, TEST = (sorted((CONTOURS / part).glob("*.mat")) for part in ("train", "test"))
"""The IISc label files of USC-TIMIT: six speakers, and two others."""
ALL = TRAIN + TEST
MASKS = sorted((DATA / "rtmri" / "masks").glob("*.mat"))
"""More clips of the same eight speakers, whose labels are filled in as masks."""


def require(*names):
    """Stop with one line unless these are there. Each is a path or a pattern within `DATA`."""
    for name in names:
        if not any(DATA.glob(name)):
            sys.exit(
                f"{os.path.normpath(DATA / name)} is missing. UVULA_DATA says where the public "
                "data is, and docs/data.md says how to get it."
            )


def speaker(clip):
    return clip.stem.split("_")[0]


@cache
def example(clip):
    """A clip's labels and recording."""
    video = clip.with_suffix(".avi")
    return uvula.read_labels(clip), uvula.read_recording(video, pixel_mm=PIXEL_MM, fps=FPS)
