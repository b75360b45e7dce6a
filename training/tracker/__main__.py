"""Rebuilds the shipped tracker: python -m training.tracker"""

import uvula
from training.data import MODELS
from training.tracker.build import build_tracker

uvula.write_model(build_tracker(), MODELS / "tracker.h5")
