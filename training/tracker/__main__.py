"""Rebuilds the shipped tracker from all eight labelled speakers: python -m training.tracker"""

from pathlib import Path

import uvula
from benchmarks.clips import ALL
from training.tracker.build import build_tracker

uvula.write_model(build_tracker(ALL), Path(uvula.__file__).parent / "models" / "tracker.h5")
