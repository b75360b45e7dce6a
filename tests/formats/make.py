"""Makes this version's sample files, from simulated data. The tracker needs the `training` extra.

Usage: python -m tests.formats.make labels tracks tracker snake palate

A released version's samples are never made again; a new format version gets new ones beside them.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import uvula
from uvula.data.layout import VOCAL_TRACT
from uvula.data.tracks import FORMAT_VERSION as TRACKS_VERSION
from uvula.data.tracks import Flag, shapes_of
from uvula.io.own.model import FORMAT_VERSION as MODEL_VERSION
from uvula.io.own.tidy import FORMAT_VERSION as LABELS_VERSION
from uvula.simulate.palate import simulate_palate
from uvula.simulate.speech import simulate_speech
from uvula.tracking.footage import Footage
from uvula.tracking.network import Network

FOLDER = Path(__file__).parent


def labels():
    drawn = replace(simulate_speech(12).labels([0, 6]), unusable=frozenset({3}))
    uvula.write_labels(drawn, FOLDER / f"labels-{LABELS_VERSION}.csv")


def tracks():
    found = simulate_speech(12).tracks.isel(frame=slice(3)).assign_attrs(audio_start_s=0.25)
    found.flag[1], found.quality[1], found.sd_px[:] = Flag.DOUBTFUL, 0.25, 0.5
    for suffix in ("nc", "csv", "mat"):
        uvula.write_tracks(found, FOLDER / f"tracks-{TRACKS_VERSION}.{suffix}")


def tracker():
    """Tiny networks that know one speaker, with a tuning on top."""
    from training.tracker.augment import Spread
    from training.tracker.fit import FINDER, TRACER, fit
    from training.tracker.network import to_onnx

    speech = simulate_speech(60)
    shapes = shapes_of(speech.tracks).astype(float)
    frames = Footage.of(speech.recording.take(range(60)), 1).images(slice(None))
    tiny = {"widths": (6, 12, 12, 12), "steps": 500, "n_tracts": 8, "n_others": 4}
    networks = []
    for recipe in (FINDER, TRACER):
        recipe = replace(recipe, spread=Spread(5, 0.1, 6, 0.5), morph_share=0, **tiny)
        onnx = to_onnx(fit(recipe, [[(frames, shapes)]], shapes.mean(0), seed=0), recipe.size)
        networks.append(Network(onnx, recipe.size, recipe.standard_shape(shapes.mean(0))))
    base = uvula.Tracker(VOCAL_TRACT, *networks, (), {"labels": "simulated"})
    tuned = uvula.adapt(speech.labels(range(0, 60, 3)), speech.recording, model=base)
    uvula.write_model(tuned, FOLDER / f"tracker-{MODEL_VERSION}.h5")


def snake():
    speech = simulate_speech(60)
    examples = [(speech.labels(range(0, 60, 2)), speech.recording)]
    settings = uvula.SnakeSettings(profile_samples=5)
    model = uvula.train(examples, method="snake", snake=settings)
    uvula.write_model(model, FOLDER / f"snake-{MODEL_VERSION}.h5")


def palate():
    """Eight people on a coarse grid that runs from gum to gum and from the back to the front."""
    grid = np.arange(13 * 13).reshape(13, 13)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    vertices = {"FrontTeethCenter": int(grid[12, 6])}
    for level, row in (("Back", 0), ("SlopeEnded", 5)):
        for side, column in (("Left", 0), ("Center", 6), ("Right", 12)):
            vertices[level + side] = int(grid[row, column])
    meshes = []
    for person in map(simulate_palate, range(1, 9)):
        ahead, across = np.mgrid[0:1:13j, -1:1:13j].reshape(2, -1)
        x, y = across * person.width_mm / 2 * (1 - 0.45 * ahead**2), ahead * person.length_mm
        meshes.append(uvula.Mesh(np.column_stack([x, y, person.z(x, y)]), faces))
    positions = {name: meshes[0].vertices[vertex] for name, vertex in vertices.items()}
    model = uvula.train_palate_model(
        meshes, template_landmarks=uvula.Landmarks(positions, vertices)
    )
    uvula.write_model(model, FOLDER / f"palate-{MODEL_VERSION}.h5")


if __name__ == "__main__":
    makers = {maker.__name__: maker for maker in (labels, tracks, tracker, snake, palate)}
    for name in sys.argv[1:]:
        makers[name]()
