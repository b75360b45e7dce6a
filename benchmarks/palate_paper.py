"""The paper's two experiments, beside the default method: python -m benchmarks.palate_paper

As in the paper, the authors' template is fitted to 12 people's thresholded MRI (here simulated),
and a model of those meshes is fitted to new people's thick slices, and to their landmarks alone.
"""

import uvula
from benchmarks.common import DATA
from benchmarks.palate import alone, clicked, fitted, judge, show
from training.palate import people

TEMPLATE = DATA / "palate" / "template"


def paper_model():
    marks = uvula.read_landmarks(TEMPLATE / "landmarks.json")
    template = uvula.read_mesh(TEMPLATE / "palate_template.ply")
    meshes = [
        uvula.extract_palate(
            uvula.read_volume(case / "mri-thin.nii.gz"),
            landmarks=clicked(case),
            template=template,
            template_landmarks=marks,
            threshold="auto",
        ).mesh
        for case in people("train")[:12]
    ]
    return uvula.train_palate_model(meshes, template_landmarks=marks, modes=11)


if __name__ == "__main__":
    thick = uvula.read_volume, "mri-thick.nii.gz"
    experiments = {
        "mri-thick, bounded": fitted(*thick, method="bounded", threshold="auto"),
        "mri-thick, default": fitted(*thick),
        "landmarks, bounded": alone("landmarks-clicked.json", method="bounded"),
        "landmarks, default": alone("landmarks-clicked.json"),
    }
    models = dict.fromkeys(people("test"), paper_model())
    show({name: judge(fit_case, models) for name, fit_case in experiments.items()})
