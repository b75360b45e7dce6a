"""Makes this version's sample files, from simulated data.

Usage: python -m tests.formats.make labels tracks tracker snake palate

A released version's samples are never made again; a new format version gets new ones beside them.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import uvula
from uvula.data.tracks import FORMAT_VERSION as TRACKS_VERSION
from uvula.data.tracks import shapes_of
from uvula.io.own.model import FORMAT_VERSIONS
from uvula.io.own.tidy import FORMAT_VERSION as LABELS_VERSION
from uvula.simulate.palate import simulate_palate
from uvula.simulate.speech import simulate_speech

FOLDER = Path(__file__).parent


def labels():
    drawn = replace(simulate_speech(12).labels([0, 6]), unusable=frozenset({3}))
    uvula.write_labels(drawn, FOLDER / f"labels-{LABELS_VERSION}.csv")


def tracks():
    found = uvula.read_tracks(FOLDER / "tracks-1.nc")
    found.point_quality[2, 20:23] = 0.25
    for suffix in ("nc", "csv", "mat"):
        uvula.write_tracks(found, FOLDER / f"tracks-{TRACKS_VERSION}.{suffix}")


def tracker():
    """The shipped networks with a tuning on top, and what they track."""
    speech = simulate_speech(60)
    tuned = uvula.adapt(speech.labels(range(0, 60, 3)), speech.recording)
    name = f"tracker-{FORMAT_VERSIONS['tracker']}"
    uvula.write_model(tuned, FOLDER / f"{name}.h5")
    recording = uvula.Recording.from_array(np.load(FOLDER / "speech-1.npz")["frames"])
    np.save(FOLDER / f"tracked-by-{name}.npy", shapes_of(uvula.track(recording, model=tuned)))


def snake():
    speech = simulate_speech(60)
    examples = [(speech.labels(range(0, 60, 2)), speech.recording)]
    settings = uvula.SnakeSettings(profile_samples=5)
    model = uvula.train(examples, method="snake", snake=settings)
    uvula.write_model(model, FOLDER / f"snake-{FORMAT_VERSIONS['snake']}.h5")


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
    uvula.write_model(model, FOLDER / f"palate-{FORMAT_VERSIONS['palate']}.h5")


if __name__ == "__main__":
    makers = {maker.__name__: maker for maker in (labels, tracks, tracker, snake, palate)}
    for name in sys.argv[1:]:
        makers[name]()
