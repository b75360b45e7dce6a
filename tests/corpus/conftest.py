"""One small simulated corpus, run once. Tests change copies of it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import uvula
from uvula.io.recordings.video_writer import write_video
from uvula.simulate.speech import simulate_speech

N_FRAMES = 16
OPTIONS = {"pixel_mm": 2.94, "speakers": "folder", "use_labels": True, "workers": 1}


@dataclass(frozen=True)
class Project:
    corpus: Path
    results: Path

    @classmethod
    def at(cls, folder):
        return cls(folder / "corpus", folder / "results")

    def run(self, source=None, **options):
        return uvula.run_corpus(source or self.corpus, self.results, **OPTIONS | options)

    def work(self, **options):
        """Runs, and returns how many recordings went through each costly stage."""
        totals = {}
        self.run(progress=lambda stage, _, total: totals.update({stage: total}), **options)
        return {
            "adapted": totals.get("Adapting to speakers", 0),
            "tracked": totals.get("Tracking frames", 0) / N_FRAMES,
            "measured": totals.get("Measuring frames", 0) / N_FRAMES,
        }

    def arguments(self, *more):
        options = "--pixel-mm=2.94", "--speakers=folder", "--use-labels"
        return "run", self.corpus, "-o", self.results, *options, *more

    def table(self, name):
        return pd.read_csv(self.results / f"{name}.csv", keep_default_na=False, na_values="")

    def contents(self):
        """What every result holds, and the names of the working files."""
        files = [path for path in self.results.rglob("*") if path.is_file()]
        shown = [path for path in files if path.parent.name != ".uvula"]
        return {
            **{path.relative_to(self.results).as_posix(): _held(path) for path in shown},
            "working files": sorted("".join(path.suffixes) for path in {*files} - {*shown}),
        }


def _held(path):
    """HDF5 may lay the same arrays out in another order, so its bytes say too much."""
    if path.suffix not in (".h5", ".nc"):
        return path.read_bytes()
    with h5py.File(path) as file:
        names = ["/"]
        file.visit(names.append)
        return {
            name: (
                np.asarray(item[()]).astype(bytes if item.dtype == object else item.dtype).tobytes()
                if isinstance(item := file[name], h5py.Dataset)
                else None,
                {key: str(value) for key, value in item.attrs.items()},
            )
            for name in names
        }


def _film(path, frames):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(zip(frames, np.arange(len(frames)) / 23.18, strict=True), path, fps=23.18, crf=0)


@pytest.fixture(scope="session")
def film():
    return _film


@pytest.fixture(scope="session")
def speech():
    return {"A": simulate_speech(N_FRAMES, seed=1), "B": simulate_speech(N_FRAMES, seed=2)}


@pytest.fixture(scope="session")
def frames(speech):
    return {name: each.recording.take(range(N_FRAMES)) for name, each in speech.items()}


@pytest.fixture(scope="session")
def clean(speech, frames, tmp_path_factory):
    """A/02 is A/01 with the head three pixels lower. B/01 has two labelled frames."""
    project = Project.at(tmp_path_factory.mktemp("clean"))
    videos = {"A/01": frames["A"], "A/02": np.roll(frames["A"], 3, axis=1), "B/01": frames["B"]}
    for name, pixels in videos.items():
        _film(project.corpus / f"{name}.mp4", pixels)
        uvula.write_textgrid(speech[name[0]].textgrid, project.corpus / f"{name}.TextGrid")
    uvula.write_labels(speech["B"].labels([2, 9]), project.corpus / "B/01.csv")
    project.run()
    return project


@pytest.fixture
def fresh(clean, tmp_path):
    """The corpus, not yet run."""
    shutil.copytree(clean.corpus, tmp_path / "corpus")
    return Project.at(tmp_path)


@pytest.fixture
def finished(clean, fresh):
    """The corpus with its results."""
    shutil.copytree(clean.results, fresh.results)
    return fresh
