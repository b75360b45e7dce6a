"""Palates of unseen people, from each kind of input: python -m benchmarks.palate

`--cross-validate` scores the training people instead, in three folds. Settings are chosen on those.
Models are kept in build/models; delete them after changing the training.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import uvula
from benchmarks.common import score
from training import palate_heads
from training.data import BUILD
from training.palate import DATA, build, people
from uvula.palate.closest import closest
from uvula.palate.surface import principal_axes

FOLDS = 3
FOLDER = BUILD / "models"


def unseen_model(folders=None, name="test"):
    """The shipped recipe without the test people, or on these alone."""
    path = FOLDER / f"palate-without-{name}.h5"
    if not path.exists():
        uvula.write_model(build(folders or people("train")), path)
    return uvula.read_model(path)


def without_each_head(model):
    """Each real head, with a model whose atlas has not seen it."""
    everyone, around = palate_heads.heads(DATA), model.surroundings
    for head in everyone:
        path = FOLDER / f"palate-without-{head.name}.h5"
        if not path.exists():
            others = [each for each in everyone if each is not head]
            atlas = (*palate_heads.real_looks(model, others), *around.head[2:])
            uvula.write_model(replace(model, surroundings=replace(around, head=atlas)), path)
        yield head, uvula.read_model(path)


def clicked(case):
    return uvula.read_landmarks(case / "landmarks-clicked.json")


def extracted(case, model):
    # The shipped template is a mean of all the people, so this model's own takes its place.
    template = {"template": model.mean, "template_landmarks": model.landmarks_on(model.mean)}
    scan = uvula.read_mesh(case / "scan.ply")
    return uvula.extract_palate(scan, landmarks=clicked(case), **template)


def fitted(read, name, *, marked=True, **options):
    def fit(case, model):
        landmarks = clicked(case) if marked else None
        return uvula.fit_palate(read(case / name), landmarks=landmarks, model=model, **options)

    return fit


def alone(name, **options):
    def fit(case, model):
        landmarks = uvula.read_landmarks(case / name)
        return uvula.fit_palate(landmarks=landmarks, model=model, **options)

    return fit


def flattened(case, model):
    """The midline in two columns, in its own plane. The fit is put back to be scored."""
    points = uvula.read_trace(case / "midline.csv").points
    normal, centre = principal_axes(points)[2], points.mean(0)
    turn, _ = Rotation.align_vectors([0, 0, np.sign(normal[2])], normal)
    fit = uvula.fit_palate(uvula.Points(turn.apply(points - centre)[:, :2]), model=model)
    vertices = turn.inv().apply(fit.mesh.vertices) + centre
    return replace(fit, mesh=replace(fit.mesh, vertices=vertices))


INPUTS = {
    "scan, by extract": extracted,
    "scan, no landmarks": fitted(uvula.read_mesh, "scan.ply", marked=False),
    "mri-thin": fitted(uvula.read_volume, "mri-thin.nii.gz"),
    "mri-thick": fitted(uvula.read_volume, "mri-thick.nii.gz"),
    "mri-thin, no landmarks": fitted(uvula.read_volume, "mri-thin.nii.gz", marked=False),
    "mri-thick, no landmarks": fitted(uvula.read_volume, "mri-thick.nii.gz", marked=False),
    "zigzag": fitted(uvula.read_trace, "zigzag.csv"),
    "zigzag, no landmarks": fitted(uvula.read_trace, "zigzag.csv", marked=False),
    "midline": fitted(uvula.read_trace, "midline.csv"),
    "midline in 2D, no landmarks": flattened,
    "exact landmarks": alone("landmarks.json", landmark_sd_mm=0.2),
    "clicked landmarks": alone("landmarks-clicked.json"),
}


def judge(fit_case, models):
    """The scorer's summary for {case: model}, and how well the uncertainty holds the truth."""
    held, sd, cases = [], [], []
    with TemporaryDirectory() as folder:
        for case, model in models.items():
            try:
                fit = fit_case(case, model)
            except uvula.UvulaError as error:
                print(f"{case.name}: {error}", file=sys.stderr)
                continue
            cases.append(case)
            uvula.write_mesh(fit.mesh, Path(folder) / f"{case.name}.ply")
            uvula.write_mesh(
                model.template_part(fit.mesh), Path(folder, "front", f"{case.name}.ply")
            )
            feet = closest(fit.mesh, uvula.read_trace(case / "truth.csv").points)
            sd.append(feet.interpolate(fit.sd_mm))
            held.append(feet.distance < 1.645 * sd[-1])
        summary = score("palate", folder, *cases)
        front = score("palate", Path(folder, "front"), *cases)["headline"]
    figures = {name: summary[name] for name in ("headline", "p95", "under_0.5", "worst_case")}
    figures["without_rear"] = front
    spread = np.percentile(sd, [5, 95])
    in_band = np.mean(held) if np.isfinite(spread).all() else np.nan
    return figures | {"in_90%": in_band, "sd_5%": spread[0], "sd_95%": spread[1], "n": len(cases)}


def show(rows):
    print(pd.DataFrame(rows).T.round(3).to_string())


def fold_models():
    everyone = people("train")
    for fold in range(FOLDS):
        held_out = everyone[fold::FOLDS]
        others = [case for case in everyone if case not in held_out]
        yield from dict.fromkeys(held_out, unseen_model(others, f"fold-{fold}")).items()


if __name__ == "__main__":
    is_folded = "--cross-validate" in sys.argv
    models = dict(fold_models()) if is_folded else dict.fromkeys(people("test"), unseen_model())
    show({name: judge(fit_case, models) for name, fit_case in INPUTS.items()})
