"""An MRI fit beside trimesh's non-rigid ICP, and by size: python -m benchmarks.palate_speed"""

import time
from functools import partial

import numpy as np
import trimesh
from threadpoolctl import threadpool_limits

import uvula
from benchmarks.common import best_times
from benchmarks.palate import clicked
from training.palate import people
from uvula.io.own.model import shipped_model
from uvula.palate.cloud import from_threshold
from uvula.palate.landmarks import match
from uvula.palate.voxels import to_world
from uvula.simulate.palate import simulate_palate

REPEATS = 300
HEAD = np.array([320, 240, 44])


def in_head(volume):
    """The same voxels among those of a whole head."""
    spare = (HEAD - volume.voxels.shape).clip(0)
    voxels = np.pad(volume.voxels, np.c_[spare // 2, spare - spare // 2], "reflect")
    affine = volume.affine.copy()
    affine[:3, 3] = to_world(volume, -(spare // 2))
    return uvula.Volume(voxels, affine)


def amberg(model, volume, landmarks):
    """trimesh's fit with its defaults. It is handed the rigid start and the surface points."""
    marks = match(model, landmarks.positions, 1.0)
    start = uvula.Mesh(marks.start(model.shape.mean), model.faces)
    points = from_threshold(model.template_prior, volume, start, "auto").near(start).points
    return lambda: trimesh.registration.nricp_amberg(
        trimesh.Trimesh(start.vertices.copy(), start.faces, process=False),
        points,
        source_landmarks=marks.vertices,
        target_positions=marks.points,
        use_faces=False,
    )


def in_process(case):
    volume, landmarks = uvula.read_volume(case / "mri-thin.nii.gz"), clicked(case)
    head, fit = in_head(volume), partial(uvula.fit_palate, landmarks=landmarks)
    jobs = {"cropped": partial(fit, volume), "head": partial(fit, head)}
    jobs["cropped, no landmarks"] = partial(uvula.fit_palate, volume)
    peer = {"nricp_amberg": amberg(shipped_model("palate"), volume, landmarks)}
    with threadpool_limits(1):
        times = best_times(jobs, clock=time.process_time)
        times |= best_times(peer, repeats=1, clock=time.process_time)
    print("CPU seconds:", {name: round(seconds, 2) for name, seconds in times.items()})
    print(f"{times['nricp_amberg'] / times['cropped']:.0f} times as fast as nricp_amberg")
    print(
        f"{head.voxels.shape} cost {times['head'] / times['cropped']:.2f} x {volume.voxels.shape}"
    )


def distances():
    """Ten minutes of two sensors, beside trimesh's closest points on a few of them."""
    palate = simulate_palate()
    mesh, short = uvula.fit_palate(palate.trace()).mesh, palate.sensors()
    positions = {name: np.tile(p, (REPEATS, 1)) for name, p in short.positions_mm.items()}
    long = uvula.Sensors(positions, {k: np.arange(len(p)) / 200 for k, p in positions.items()})
    surface = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    points = np.concatenate(list(short.positions_mm.values()))
    jobs = {
        "short": partial(uvula.palate_distances, short, mesh),
        "long": partial(uvula.palate_distances, long, mesh),
        "trimesh": partial(trimesh.proximity.closest_point, surface, points),
    }
    times = best_times(jobs, repeats=2, clock=time.process_time)
    print(f"CPU seconds for {len(points)} samples, or {REPEATS} times as many:", times)


if __name__ == "__main__":
    distances()
    in_process(people("test")[0])
