"""Every verb and the functions behind it, at three sizes of simulated input, beside a floor.

python -m benchmarks.commands [NAME...] prints one table. A job's floor only reads its input: in
Python, warm; and on the command line, in a new process that imports the readers too.
"""

import os
import sys
import tempfile
import time
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from trimesh.remesh import subdivide

import uvula
from benchmarks.common import UVULA, run_measured
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.palate import simulate_palate
from uvula.simulate.speech import simulate_speech
from uvula.simulate.utterance import plan_utterance, synthesise

SEED, FPS, PIXEL_MM = 77, 83.28, 2.38


class Size(NamedTuple):
    frames: int
    labelled: int
    voxels: tuple[int, int, int]
    points: int
    meshes: int


SIZES = {
    "small": Size(100, 5, (80, 80, 44), 300, 5),
    "usual": Size(3_000, 30, (320, 240, 44), 3_000, 30),
    "10×": Size(30_000, 300, (320, 240, 440), 30_000, 300),
}

VIDEO = f"uvula.read_recording('v.mp4', pixel_mm={PIXEL_MM})"
DECODE = f"all({VIDEO}.blocks())"
TRACKS, LABELS = "uvula.read_tracks('v.nc')", "uvula.read_labels('v.csv')"
VARIABLES, GRID = f"uvula.tract_variables({TRACKS})", "uvula.read_textgrid('v.TextGrid')"
MARKS, SCAN = "uvula.read_landmarks('marks.json')", "uvula.read_mesh('scan.ply')"
VOLUME, TRACE = "uvula.read_volume('head.nii')", "uvula.read_trace('trace.csv')"
MESHES = "[uvula.read_mesh(f'meshes/{name}') for name in os.listdir('meshes')]"

JOBS = {  # The command's arguments, the same in Python, and the floor.
    "info": ("info v.mp4", "uvula.describe('v.mp4')", VIDEO),
    "track": ("track v.mp4 -o o.nc", f"uvula.write_tracks(uvula.track({VIDEO}), 'o.nc')", DECODE),
    "track, snake": (
        "track v.mp4 --method snake -o o.nc",
        f"uvula.write_tracks(uvula.track({VIDEO}, method='snake'), 'o.nc')",
        DECODE,
    ),
    "suggest": ("suggest v.mp4", f"uvula.suggest([{VIDEO}])", DECODE),
    "adapt": (
        "adapt v.csv -o o.h5",
        f"uvula.write_model(uvula.adapt({LABELS}, {VIDEO}), 'o.h5')",
        f"{VIDEO}.take(list({LABELS}.frames))",
    ),
    "train": (
        "train v.csv -o o.h5",
        f"uvula.write_model(uvula.train([({LABELS}, {VIDEO})]), 'o.h5')",
        f"{VIDEO}.take(list({LABELS}.frames))",
    ),
    "evaluate": (
        "evaluate v.nc v.csv",
        f"uvula.evaluate({TRACKS}, {LABELS})",
        f"{TRACKS}, {LABELS}",
    ),
    "measure": ("measure v.nc -o o.csv", f"uvula.write_table({VARIABLES}, 'o.csv')", TRACKS),
    "measure, phones": (
        "measure v.nc --textgrid v.TextGrid --tier phones -o o.csv",
        f"uvula.write_table(uvula.measure_intervals({VARIABLES}, {GRID}, tier='phones'), 'o.csv')",
        f"{TRACKS}, {GRID}",
    ),
    "measure, gestures": (
        "measure v.nc --textgrid v.TextGrid --tier phones --gesture lip_aperture --labels p "
        "-o o.csv",
        f"uvula.gestures({VARIABLES}, {GRID}, variable='lip_aperture', labels=['p'], "
        "tier='phones')",
        f"{TRACKS}, {GRID}",
    ),
    "plot": (
        "plot v.nc --audio v.mp4 --textgrid v.TextGrid -o o.png",
        f"uvula.save_figure(uvula.plot_variables({VARIABLES}, audio=uvula.read_audio('v.mp4'), "
        f"textgrid={GRID}), 'o.png')",
        f"{TRACKS}, uvula.read_audio('v.mp4')",
    ),
    "render": (
        "render v.mp4 v.nc -o o.mp4",
        f"uvula.render_video({VIDEO}, {TRACKS}, 'o.mp4')",
        f"{DECODE}, {TRACKS}",
    ),
    "export, CSV": ("export v.nc -o export.csv", "uvula.export('v.nc', 'export.csv')", TRACKS),
    "export, MATLAB": ("export v.nc -o o.mat", "uvula.export('v.nc', 'o.mat')", TRACKS),
    "palate fit, MRI": (
        "palate fit head.nii --landmarks marks.json -o o.ply",
        f"uvula.fit_palate({VOLUME}, landmarks={MARKS})",
        VOLUME,
    ),
    "palate fit, trace": ("palate fit trace.csv -o o.ply", f"uvula.fit_palate({TRACE})", TRACE),
    "palate extract": (
        "palate extract scan.ply --landmarks marks.json -o o.ply",
        f"uvula.extract_palate({SCAN}, landmarks={MARKS})",
        SCAN,
    ),
    "palate compare": (
        "palate compare fit.ply scan.ply",
        f"uvula.compare_palates(uvula.read_mesh('fit.ply'), {SCAN})",
        SCAN,
    ),
    "palate train": (
        "palate train meshes/* -o p.h5",
        f"uvula.train_palate_model({MESHES})",
        MESHES,
    ),
    "palate measure": (
        "palate measure meshes/* -o o.csv",
        f"[uvula.palate_measures(mesh) for mesh in {MESHES}]",
        MESHES,
    ),
}


def write_speech(size, speech):
    """The speech over and over, and labels from its first pass."""
    frames = speech.recording.take(range(speech.recording.n_frames))
    textgrid = plan_utterance(size.frames / FPS, np.random.default_rng(SEED))
    timed = zip(islice(cycle(frames), size.frames), np.arange(size.frames) / FPS, strict=True)
    write_video(timed, "v.mp4", fps=FPS, audio=synthesise(textgrid.tier("phones"), 120))
    uvula.write_textgrid(textgrid, "v.TextGrid")
    labelled = np.linspace(0, min(size.frames, len(frames)) - 1, size.labelled).astype(int)
    uvula.write_labels(speech.labels(labelled), "v.csv")
    uvula.write_tracks(uvula.track(eval(VIDEO)), "v.nc")


def write_palates(size):
    palate, rng = simulate_palate(SEED), np.random.default_rng(SEED)
    volume, scan = palate.volume(), palate.mesh
    more = np.maximum(np.subtract(size.voxels, volume.voxels.shape), 0)
    voxels = np.pad(volume.voxels, [(0, count) for count in more], "symmetric")
    uvula.write_volume(uvula.Volume(voxels, volume.affine), "head.nii")
    uvula.write_landmarks(palate.landmarks, "marks.json")
    path = palate.trace(noise_mm=0).points
    trace = path[np.arange(size.points) * len(path) // size.points]
    trace = trace + rng.normal(0, 0.3, trace.shape)
    uvula.write_table(pd.DataFrame(trace, columns=["x", "y", "z"]), "trace.csv")
    while len(scan.vertices) < 10 * size.points:
        scan = uvula.Mesh(*subdivide(scan.vertices, scan.faces))
    uvula.write_mesh(scan, "scan.ply")
    uvula.write_mesh(uvula.fit_palate(landmarks=palate.landmarks).mesh, "fit.ply")
    for index, mesh in enumerate(uvula.sample_palates(count=size.meshes)):
        uvula.write_mesh(mesh, f"meshes/{index}.ply")


def in_python(code):
    start = time.perf_counter()
    eval(code, {"uvula": uvula, "os": os})
    return time.perf_counter() - start


def on_command_line(arguments):
    words = [sorted(Path().glob(word)) if "*" in word else [word] for word in arguments.split()]
    return run_measured(UVULA, *(word for group in words for word in group))


def row(folder, arguments, code, floor):
    with chdir(folder / "small"):
        in_python(code), in_python(floor)  # Imports, and compiles if need be.
    python, command = [], []
    for name in SIZES:
        with chdir(folder / name):
            python.append(in_python(code))
            command.append(on_command_line(arguments))
    with chdir(folder / "usual"):
        python_floor = in_python(floor)
        command_floor = run_measured(sys.executable, "-c", f"import os, uvula; {floor}")[0]
    return (
        *(f"{1000 * seconds:,.0f}" for seconds in (*python, python_floor)),
        *(f"{seconds:.1f}" for seconds in (*(seconds for seconds, _ in command), command_floor)),
        *(f"{megabytes:.0f}" for _, megabytes in command[1:]),
    )


def main(names):
    speech = simulate_speech(600, seed=SEED, size_px=84, pixel_mm=PIXEL_MM, fps=FPS)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, size in SIZES.items():
            (folder / name / "meshes").mkdir(parents=True)
            with chdir(folder / name):
                write_speech(size, speech)
                write_palates(size)
        print("| | Python, ms: small | usual | 10× | floor ", end="")
        print("| Command, s: small | usual | 10× | floor | MB: usual | 10× |")
        print("|---" * 11 + "|")
        for name in names or JOBS:
            print("|", " | ".join((name, *row(folder, *JOBS[name]))), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
