"""Simulated files for `benchmarks.commands`, at the usual size or some times that."""

import shutil
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
import pandas as pd
from scipy.spatial import Delaunay

import uvula
from uvula.simulate.palate import simulate_palate
from uvula.simulate.speech import simulate_speech
from uvula.simulate.utterance import plan_utterance, synthesise

SEED = 2718
SIZE_PX, PIXEL_MM, FPS = 136, 1.41, 55  # As in the Göttingen recordings.
PITCH_HZ = 180
CLIP_FRAMES = 220  # So many are simulated. A longer video repeats them.

# The usual size of each input.
FRAMES = 1_100
LABELLED_FRAMES = 20
RECORDINGS = 4
VOXELS = (256, 256, 60)
TRACE_POINTS = 5_000
SENSOR_SAMPLES = 8_000
SCAN_VERTICES = 20_000
MESHES = 20


def write_speech(times):
    """A recording with all that belongs to it, `times` the usual size, in the current folder."""
    write_recording("speech", times * FRAMES)
    labelled = np.linspace(0, CLIP_FRAMES - 1, times * LABELLED_FRAMES).astype(int)
    uvula.write_labels(simulated_clip().labels(labelled), "speech.csv")
    tracks = uvula.track(uvula.read_recording("speech.avi", pixel_mm=PIXEL_MM))
    uvula.write_tracks(tracks, "speech.nc")
    uvula.write_table(uvula.tract_variables(tracks), "variables.csv")
    shutil.copy(Path(uvula.__file__).parent / "models" / "tracker.h5", "model.h5")


def write_corpus(times):
    """The results of short recordings of two speakers."""
    Path("corpus").mkdir()
    write_recording("clip", CLIP_FRAMES)
    for number in range(times * RECORDINGS):
        for suffix in (".avi", ".TextGrid"):
            shutil.copy(f"clip{suffix}", f"corpus/s{number % 2}_{number}{suffix}")
    options = {"pixel_mm": PIXEL_MM, "speakers": "prefix", "pictures": False, "workers": 1}
    uvula.run_corpus("corpus", "results", **options)


@cache
def simulated_clip():
    return simulate_speech(CLIP_FRAMES, seed=SEED, size_px=SIZE_PX, pixel_mm=PIXEL_MM, fps=FPS)


def write_recording(name, n_frames):
    """Motion JPEG with uncompressed sound, and a TextGrid."""
    textgrid = plan_utterance(n_frames / FPS, np.random.default_rng(SEED))
    uvula.write_textgrid(textgrid, f"{name}.TextGrid")
    audio = synthesise(textgrid.tier("phones"), PITCH_HZ)
    clip = simulated_clip().recording.take(range(CLIP_FRAMES))
    per_frame = audio.rate_hz / FPS
    with av.open(f"{name}.avi", "w") as container:
        video = container.add_stream("mjpeg", FPS, bit_rate=3_000_000)
        video.width, video.height, video.pix_fmt = SIZE_PX, SIZE_PX, "yuvj420p"
        sound = container.add_stream("pcm_s16le", audio.rate_hz, layout="mono")
        for number, image in enumerate(islice(cycle(clip), n_frames)):
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "gray")))
            samples = audio.samples[round(number * per_frame) : round((number + 1) * per_frame)]
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
            frame.sample_rate = audio.rate_hz
            container.mux(sound.encode(frame))
        container.mux(video.encode())


def write_palates(times):
    """An MRI, a scan, a trace and EMA speech of one palate, and meshes of others."""
    palate, rng = simulate_palate(SEED), np.random.default_rng(SEED)
    uvula.write_landmarks(palate.landmarks, "landmarks.json")
    uvula.write_mesh(uvula.fit_palate(palate.trace(), landmarks=palate.landmarks).mesh, "fit.ply")

    volume = palate.volume()
    missing = np.maximum(np.multiply(VOXELS, (1, 1, times)) - volume.voxels.shape, 0)
    voxels = np.pad(volume.voxels, [(0, count) for count in missing], "symmetric")
    uvula.write_volume(uvula.Volume(voxels, volume.affine), "head.nrrd")

    low, high = palate.mesh.vertices[:, :2].min(0), palate.mesh.vertices[:, :2].max(0)
    places = np.random.default_rng(SEED).uniform(low, high, (times * SCAN_VERTICES, 2))
    scan = uvula.Mesh(np.column_stack([places, palate.z(*places.T)]), Delaunay(places).simplices)
    uvula.write_mesh(scan, "scan.stl")

    path = palate.trace(noise_mm=0).points
    trace = path[np.linspace(0, len(path) - 1, times * TRACE_POINTS).astype(int)]
    trace += rng.normal(0, 0.3, trace.shape)
    pd.DataFrame(trace, columns=["x", "y", "z"]).round(3).to_csv("trace.csv", index=False)

    samples = np.arange(times * SENSOR_SAMPLES)
    columns = {"time": samples / SENSOR_SAMPLES * FRAMES / FPS}
    for name, points in palate.sensors().positions_mm.items():
        for axis, values in zip("xyz", points[samples % len(points)].T, strict=True):
            columns[f"{name}_{axis}"] = values + rng.normal(0, 0.1, len(samples))
    pd.DataFrame(columns).round(4).to_csv("sensors.csv", index=False)
    textgrid = plan_utterance(times * FRAMES / FPS, np.random.default_rng(SEED))
    uvula.write_textgrid(textgrid, "sensors.TextGrid")

    for number, mesh in enumerate(uvula.sample_palates(count=times * MESHES, seed=SEED)):
        uvula.write_mesh(mesh, f"meshes/{number}.obj")
