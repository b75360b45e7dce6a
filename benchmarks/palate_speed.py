"""The CPU time of palate fits, measures and distances, beside trimesh's for the same job."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import trimesh
from threadpoolctl import threadpool_limits

import uvula
from benchmarks.common import best_times
from benchmarks.pages import run_parts, show
from benchmarks.palate import clicked
from training import palate_heads
from training.palate import DATA, people
from uvula.io.own.model import shipped_model
from uvula.palate.cloud import from_threshold
from uvula.palate.landmarks import CLICK_SD_MM, match_landmarks
from uvula.simulate.palate import simulate_palate


def trimesh_fit(volume, landmarks):
    """trimesh's non-rigid ICP with its defaults. It is handed the rigid start and the surface."""
    model = shipped_model("palate")
    evidence = match_landmarks(model, landmarks.positions, CLICK_SD_MM)
    start = uvula.Mesh(evidence.pose(model.shape.mean), model.faces)
    points = from_threshold(model.template_prior, volume, start, "auto").near(start).points
    return lambda: trimesh.registration.nricp_amberg(
        trimesh.Trimesh(start.vertices.copy(), start.faces, process=False),
        points,
        source_landmarks=evidence.vertices,
        target_positions=evidence.points,
        use_faces=False,
    )


def speed():
    person, simulated = people("test")[0], simulate_palate()
    volume, landmarks = uvula.read_volume(person / "mri-thin.nii.gz"), clicked(person)
    mesh, sensors = uvula.fit_palate(simulated.trace()).mesh, simulated.sensors()
    samples = np.concatenate(list(sensors.positions_mm.values()))
    surface = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    fit, distances = "Fit an MRI with landmarks", f"Distances of {len(samples)} EMA samples"
    ours = {
        fit: partial(uvula.fit_palate, volume, landmarks=landmarks),
        "Fit a whole real head without": partial(
            uvula.fit_palate, palate_heads.heads(DATA)[0].volume
        ),
        "Fit a zig-zag trace without": partial(uvula.fit_palate, simulated.trace()),
        distances: partial(uvula.palate_distances, sensors, mesh),
        "Measure a mesh": partial(uvula.palate_measures, mesh),
    }
    theirs = {
        fit: trimesh_fit(volume, landmarks),
        distances: partial(trimesh.proximity.closest_point, surface, samples),
    }
    with threadpool_limits(1):
        seconds = {
            "uvula, CPU s": best_times(ours, repeats=3, clock=time.process_time),
            "trimesh, CPU s": best_times(theirs, repeats=1, clock=time.process_time),
        }
    show(pd.DataFrame(seconds).rename_axis("Job"), digits=3)


if __name__ == "__main__":
    warnings.simplefilter("ignore", uvula.UvulaWarning)
    run_parts([speed], needs=["palate"])
