"""Real heads: how many get a palate, and how much clicks, pose and cropping change it.

Each head is fitted with an atlas that has not seen it.
"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import affine_transform
from scipy.spatial.transform import Rotation

import uvula
from benchmarks.pages import run_parts, show
from benchmarks.palate import kept_model, unseen_model
from training import palate_heads
from training.palate import DATA
from uvula.palate.closest import closest
from uvula.palate.voxels import crop, to_world

# Boxes round FrontTeethCenter, in RAS millimetres.
SLAB_MM = np.array([[-24, -130, -200], [24, 50, 65]])
ENDING_LOW_MM = np.array([[-300, -300, -45], [300, 300, 300]])
LOWERED_MM = 12


def head_models():
    """Each real head, with a model whose atlas has not seen it."""
    model, everyone = unseen_model(), palate_heads.heads(DATA)

    def without(head):
        real = palate_heads.real_pictures(model, [each for each in everyone if each is not head])
        atlas = (*real, *model.surroundings.atlas[len(real) :])
        return replace(model, surroundings=replace(model.surroundings, atlas=atlas))

    return [(head, kept_model(head.name, lambda head=head: without(head))) for head in everyone]


def moved(volume, turn_degrees, shift_mm):
    """The head moved within the scanner, on the same voxels; and that move as an affine."""
    move, centre = np.eye(4), to_world(volume, np.array(volume.voxels.shape) / 2)
    move[:3, :3] = Rotation.from_rotvec(turn_degrees, degrees=True).as_matrix()
    move[:3, 3] = centre + shift_mm - move[:3, :3] @ centre
    back = np.linalg.inv(volume.affine) @ np.linalg.inv(move) @ volume.affine
    return uvula.Volume(affine_transform(volume.voxels, back, order=3), volume.affine), move


def variants(head, mesh):
    """The volume as users may have it, each with the map from the head's own frame."""
    volume, same, other_axes = head.volume, np.eye(4), np.eye(4)
    other_axes[:3, :3] = Rotation.from_rotvec([2.0, -0.7, 1.1]).as_matrix()
    teeth = head.landmarks.positions["FrontTeethCenter"]
    return {
        "As it is": (volume, same),
        "Other axes": (uvula.Volume(volume.voxels, other_axes @ volume.affine), other_axes),
        "Nodding 15°": moved(volume, [15, 0, 0], [0, -10, 0]),
        "Tilted 15°": moved(volume, [0, 15, 0], [0, 0, 0]),
        "Shifted 21 mm": moved(volume, [0, 0, 0], [11, -15, 9]),
        "Slab of 48 mm": (crop(volume, teeth + SLAB_MM, 0), same),
        "Ends 45 mm below the teeth": (crop(volume, teeth + ENDING_LOW_MM, 0), same),
        "Tongue painted away": (palate_heads.lowered(volume, mesh, LOWERED_MM), same),
    }


def apart_mm(first, second):
    """The mean distance between two meshes, both ways."""
    pairs = ((first, second), (second, first))
    return np.mean([closest(one, other.vertices).distance.mean() for one, other in pairs])


def fit_or_none(volume, model, landmarks=None):
    try:
        return uvula.fit_palate(volume, landmarks=landmarks, model=model)
    except uvula.UvulaError:
        return None


def heads():
    outcomes, distances = {}, {}
    for head, model in head_models():
        clicked = fit_or_none(head.volume, model, head.landmarks)
        found = fit_or_none(head.volume, model)
        outcomes[head.name] = {
            "In the image": head.kind.replace("-", " "),
            "With landmarks": "fitted" if clicked else "refused",
            "Without": "fitted" if found else "refused",
            "Median SD without, mm": np.median(found.sd_mm) if found else np.nan,
        }
        if not clicked:
            continue
        column = distances[head.name] = {}
        upwards = uvula.Mesh(clicked.mesh.vertices, model.prior.faces)
        for name, (volume, move) in variants(head, upwards).items():
            if fit := fit_or_none(volume, model):
                moved_back = (fit.mesh.vertices - move[:3, 3]) @ move[:3, :3]
                column[name] = apart_mm(uvula.Mesh(moved_back, fit.mesh.faces), clicked.mesh)
            else:
                column[name] = "refused"
    show(pd.DataFrame(outcomes).T.rename_axis("Head"))
    show(pd.DataFrame(distances).rename_axis("Distance from the fit with landmarks, mm"))


if __name__ == "__main__":
    warnings.simplefilter("ignore", uvula.UvulaWarning)
    run_parts([heads], needs=["palate"])
