"""Makes this version's sample files, from simulated data.

Usage: python -m tests.formats.make NAME...

Each NAME is one of the functions in `MAKERS`, such as `tracker`.

A released version's samples are never made again; a new format version gets new ones beside them.
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

import uvula
from uvula.corpus.results import FORMAT_VERSION as RESULTS_VERSION
from uvula.data.fingerprint import fingerprint_of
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


def labels_with_fingerprint():
    """With the optional column `fingerprint`, and a drawing that is kept on the unusable frame."""
    drawn = uvula.read_labels(FOLDER / "labels-1.csv")
    recording = uvula.Recording.from_array(np.load(FOLDER / "speech-1.npz")["frames"])
    drawn = drawn.with_frame(3, {"wall": drawn.frames[0]["wall"]}, unusable=True)
    drawn = replace(drawn, fingerprint=fingerprint_of(recording))
    uvula.write_labels(drawn, FOLDER / f"labels-{LABELS_VERSION}-with-fingerprint.csv")


def project():
    """The index and the tracks of a run on the corpus of `project-1`."""
    with tempfile.TemporaryDirectory() as scratch:
        corpus = shutil.copytree(FOLDER / "project-1/corpus", Path(scratch, "corpus"))
        results = Path(scratch, "results")
        uvula.run_corpus(corpus, results, pixel_mm=2.94, use_labels=True, pictures=False, workers=1)
        sample = FOLDER / f"project-{RESULTS_VERSION}" / "results"
        shutil.copytree(results / "tracks", sample / "tracks")
        shutil.copy(results / "results.json", sample)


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


def optional_parts():
    """`palate-1.h5` with the parts that only the shipped model has. Their numbers mean nothing."""
    rng = np.random.default_rng(0)
    shapes = {"rear/offsets_mm": (2, 13, 3), "rear/sd_mm": (2,)}
    for name in ("learned_midlines/0", "learned_midlines/1", "surroundings/tongue"):
        shapes |= {f"{name}/mean": (5, 2), f"{name}/modes": (2, 5, 2), f"{name}/sd": (2,)}
    shapes |= {"surroundings/head/0/contrast": (3, 4, 5), "surroundings/head/0/landmarks": (7, 3)}
    path = shutil.copy(FOLDER / "palate-1.h5", FOLDER / "optional-parts-of-palate-1.h5")
    with h5py.File(path, "r+") as file:
        model = file["model"]
        for name, shape in shapes.items():
            model[name] = rng.random(shape)
        model["rear/edge"] = np.arange(13)
        model["rear"].attrs["hard_rows"] = "1"
        model["surroundings/head/0"].attrs.update(usual="0.6", slide_mm="5.0")


def fitted_palate():
    """A mesh with the uncertainties that a fit adds to it."""
    truth = simulate_palate()
    model = uvula.read_model(FOLDER / "palate-1.h5")
    mesh = uvula.fit_palate(landmarks=truth.landmarks, model=model).mesh
    sd_mm = np.linspace(0.25, 1, len(mesh.vertices))
    mesh = replace(mesh, sd_mm=sd_mm, measure_sd={"width_mm": 0.5, "length_mm": np.inf})
    for suffix in ("ply", "obj"):
        uvula.write_mesh(mesh, FOLDER / f"fitted-palate.{suffix}")


MAKERS = (
    labels,
    labels_with_fingerprint,
    project,
    tracks,
    tracker,
    snake,
    palate,
    optional_parts,
    fitted_palate,
)

if __name__ == "__main__":
    makers = {maker.__name__: maker for maker in MAKERS}
    for name in sys.argv[1:]:
        makers[name]()
