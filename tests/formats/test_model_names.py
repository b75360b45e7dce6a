"""The names in model files are fixed, whatever the classes and their fields are called."""

from dataclasses import dataclass, fields
from pkgutil import resolve_name

import h5py
import numpy as np
import pytest

import uvula
from uvula.io.own.model_names import MODEL_CLASSES, STORED_NAMES

# Users' files hold these names. Add to them; never change or remove one.
PINNED = """
contours articulators
mean modes sd
layout finder tracer calibration tunings provenance
trunk context_layer passes standard_mm window finest_mm neighbours anchors
taps weights scales biases
pattern layers
onnx size standard
sd_per_error unmodelled_sd doubtful_errors doubtful_mean_error
layout context start stages error_ratios
gains offsets
step ridge
layout articulation anatomy appearance usual_mismatch settings n_frames n_recordings
mean whitening
profile_samples sample_step contrast_floor covariance_floor variance search_samples continuity \
edge motion inertia limit_sd edge_sd head_sd head_memory start_shape start_appearance flow_window \
flow_gate max_iterations tolerance
shape faces landmarks size_sd relief_mm people rear learned_midlines surroundings
edge offsets_mm sd_mm hard_rows
head tongue
contrast landmarks usual slide_mm
"""


def test_the_stored_names_are_the_pinned_ones():
    pinned = [sorted(line.split()) for line in PINNED.strip().splitlines()]
    assert sorted(sorted(table.values()) for table in STORED_NAMES.values()) == sorted(pinned)
    assert list(MODEL_CLASSES) == ["tracker", "snake", "palate"]


@pytest.mark.parametrize("name", STORED_NAMES)
def test_every_field_has_a_stored_name(name):
    cls = resolve_name(name)
    assert name == f"{cls.__module__}:{cls.__name__}"
    assert set(STORED_NAMES[name]) == {field.name for field in fields(cls)}


@dataclass(frozen=True)
class Renamed:
    triangles: np.ndarray
    n_people: int = 0


def test_a_renamed_class_and_its_renamed_fields_keep_the_stored_names(tmp_path, monkeypatch):
    monkeypatch.setitem(MODEL_CLASSES, "palate", f"{__name__}:Renamed")
    names = {"triangles": "faces", "n_people": "people"}
    monkeypatch.setitem(STORED_NAMES, f"{__name__}:Renamed", names)
    uvula.write_model(Renamed(np.eye(3), 8), tmp_path / "model.h5")
    with h5py.File(tmp_path / "model.h5") as file:
        assert (list(file["model"]), list(file["model"].attrs)) == (["faces"], ["people"])
    again = uvula.read_model(tmp_path / "model.h5")
    assert (again.triangles.tolist(), again.n_people) == (np.eye(3).tolist(), 8)
