"""How close a fitted palate is to the scan of a person whom the model has not seen.

The models that leave people out are kept in build/models. Delete them after changing the training.
"""

import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import uvula
from benchmarks.common import score
from benchmarks.pages import run_parts, show
from training.data import BUILD, DATA
from training.palate import build, people
from uvula.palate.closest import closest
from uvula.palate.surface import principal_axes
from uvula.palate.verdict import BAND_SD

FOLDS = 3
MODELS = BUILD / "models"
EXACT_SD_MM = 0.2
PAPER_PEOPLE = 12
"""The paper's model has so many people, and one mode fewer."""


def kept_model(name, make):
    path = MODELS / f"palate-without-{name}.h5"
    if not path.exists():
        uvula.write_model(make(), path)
    return uvula.read_model(path)


@cache
def unseen_model():
    """The shipped recipe, without the test people."""
    return kept_model("test", lambda: build(people("train")))


def test_models():
    """Each test person's folder, with a model that has not seen them."""
    return dict.fromkeys(people("test"), unseen_model())


def fold_models():
    """Each training person's folder, with a model of the other folds."""
    everyone = people("train")

    def without(fold):
        others = [person for person in everyone if person not in everyone[fold::FOLDS]]
        return kept_model(f"fold-{fold}", lambda: build(others))

    models = [without(fold) for fold in range(FOLDS)]
    return {person: models[number % FOLDS] for number, person in enumerate(everyone)}


def clicked(person):
    return uvula.read_landmarks(person / "landmarks-clicked.json")


def extracted(person, model):
    # The shipped template is a mean of all the people, so this model's own takes its place.
    template = {"template": model.mean, "template_landmarks": model.landmarks_on(model.mean)}
    scan = uvula.read_mesh(person / "scan.ply")
    return uvula.extract_palate(scan, landmarks=clicked(person), **template)


def fitted(name, *, with_landmarks=True, **options):
    def fit(person, model):
        data = uvula.read_spatial(person / name)
        landmarks = clicked(person) if with_landmarks else None
        return uvula.fit_palate(data, landmarks=landmarks, model=model, **options)

    return fit


def landmarks_alone(name, **options):
    def fit(person, model):
        landmarks = uvula.read_landmarks(person / name)
        return uvula.fit_palate(landmarks=landmarks, model=model, **options)

    return fit


def midline_in_2d(person, model):
    """The midline in two columns, in its own plane. The fit is put back to be scored."""
    points = uvula.read_trace(person / "midline.csv").points
    normal, centre = principal_axes(points)[2], points.mean(0)
    turn, _ = Rotation.align_vectors([0, 0, np.sign(normal[2])], normal)
    fit = uvula.fit_palate(uvula.Points(turn.apply(points - centre)[:, :2]), model=model)
    vertices = turn.inv().apply(fit.mesh.vertices) + centre
    return replace(fit, mesh=replace(fit.mesh, vertices=vertices))


INPUTS = {
    "Scan, by `extract`": extracted,
    "Scan, no landmarks": fitted("scan.ply", with_landmarks=False),
    "MRI, 1.2 mm slices": fitted("mri-thin.nii.gz"),
    "MRI, 1.2 mm slices, no landmarks": fitted("mri-thin.nii.gz", with_landmarks=False),
    "MRI, 4 mm slices": fitted("mri-thick.nii.gz"),
    "MRI, 4 mm slices, no landmarks": fitted("mri-thick.nii.gz", with_landmarks=False),
    "Zig-zag trace": fitted("zigzag.csv"),
    "Zig-zag trace, no landmarks": fitted("zigzag.csv", with_landmarks=False),
    "Midline": fitted("midline.csv"),
    "Midline in two columns, no landmarks": midline_in_2d,
    "Exact landmarks alone": landmarks_alone("landmarks.json", landmark_sd_mm=EXACT_SD_MM),
    "Landmarks alone": landmarks_alone("landmarks-clicked.json"),
}


def share_in_band(fit, truth):
    nearest = closest(fit.mesh, truth)
    return np.mean(nearest.distance < BAND_SD * nearest.interpolate(fit.sd_mm))


def scores(fit_person, models):
    """The independent scorer's summary, and how often the 90% band holds the truth."""
    in_band, fitted_people = [], []
    with TemporaryDirectory() as folder:
        for person, model in models.items():
            try:
                fit = fit_person(person, model)
            except uvula.UvulaError:
                continue
            fitted_people.append(person)
            uvula.write_mesh(fit.mesh, Path(folder) / f"{person.name}.ply")
            if fit.mesh.sd_mm is not None:
                in_band.append(share_in_band(fit, uvula.read_trace(person / "truth.csv").points))
        summary = score("palate", folder, *fitted_people)
    return {
        "People fitted": f"{len(fitted_people)} of {len(models)}",
        "Mean error, mm": summary["headline"],
        "Worst person, mm": summary["worst_case"],
        "Within 0.5 mm": f"{summary['under_0.5']:.0%}",
        "Truth within the 90% band": f"{np.mean(in_band):.0%}" if in_band else "",
    }


def show_scores(inputs, models):
    rows = {name: scores(fit_person, models) for name, fit_person in inputs.items()}
    show(pd.DataFrame(rows).T.rename_axis("Input"), digits=3)


def folds():
    show_scores(INPUTS, fold_models())


def test():
    show_scores(INPUTS, test_models())


def paper():
    """The paper's two experiments, with its authors' template, beside the default method."""
    template = uvula.read_mesh(DATA / "palate/template/palate_template.ply")
    template_landmarks = uvula.read_landmarks(DATA / "palate/template/landmarks.json")
    meshes = [
        uvula.extract_palate(
            uvula.read_volume(person / "mri-thin.nii.gz"),
            landmarks=clicked(person),
            template=template,
            template_landmarks=template_landmarks,
            threshold="auto",
        ).mesh
        for person in people("train")[:PAPER_PEOPLE]
    ]
    model = uvula.train_palate_model(
        meshes, template_landmarks=template_landmarks, modes=PAPER_PEOPLE - 1
    )
    thick, clicks = "mri-thick.nii.gz", "landmarks-clicked.json"
    inputs = {
        "MRI, 4 mm slices: the paper's method": fitted(thick, method="bounded", threshold="auto"),
        "MRI, 4 mm slices: the default": fitted(thick),
        "Landmarks alone: the paper's method": landmarks_alone(clicks, method="bounded"),
        "Landmarks alone: the default": landmarks_alone(clicks),
    }
    show_scores(inputs, dict.fromkeys(people("test"), model))


if __name__ == "__main__":
    warnings.simplefilter("ignore", uvula.UvulaWarning)
    run_parts([folds, test, paper], needs=["palate"])
