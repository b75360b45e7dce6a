"""Real heads without landmarks: python -m benchmarks.palate_heads [FOLDER]

Each head is fitted with an atlas that has not seen it, and compared with its fit from
model-labelled landmarks. The check pictures go into the folder.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import affine_transform
from scipy.spatial.transform import Rotation

import uvula
from benchmarks.palate import unseen_model, without_each_head
from training.palate_heads import lowered
from uvula.palate.closest import closest
from uvula.palate.voxels import crop, to_world
from uvula.plot.palate import plot_fit
from uvula.plot.style import save_figure

SLAB_MM = 24
"""To either side of the middle."""
BELOW_INCISORS_MM = 45


def moved(volume, turn_degrees, shift_mm):
    """The head moved within the scanner, on the same voxels; and that move as an affine."""
    move, centre = np.eye(4), to_world(volume, np.array(volume.voxels.shape) / 2)
    move[:3, :3] = Rotation.from_rotvec(turn_degrees, degrees=True).as_matrix()
    move[:3, 3] = centre + shift_mm - move[:3, :3] @ centre
    back = np.linalg.inv(volume.affine) @ np.linalg.inv(move) @ volume.affine
    return uvula.Volume(affine_transform(volume.voxels, back, order=3), volume.affine), move


def variants(head, mesh):
    """The volume as users may have it, each with the map from the head's own frame."""
    volume, same = head.volume, np.eye(4)
    front = head.landmarks.positions["FrontTeethCenter"]
    yield "as it is", volume, same
    yield "nodding 15°", *moved(volume, [15, 0, 0], [0, -10, 0])
    yield "tilted 15°", *moved(volume, [0, 15, 0], 0)
    yield "shifted", *moved(volume, [0, 0, 0], [11, -15, 9])
    anyhow = np.eye(4)
    anyhow[:3, :3] = Rotation.from_rotvec([2.0, -0.7, 1.1]).as_matrix()
    yield "any axes", uvula.Volume(volume.voxels, anyhow @ volume.affine), anyhow
    slab = np.array([[-SLAB_MM, -130, -200], [SLAB_MM, 50, 65]])
    yield "slab", crop(volume, front + slab, 0), same
    yield (
        "cut",
        crop(volume, front + np.array([[-300, -300, -BELOW_INCISORS_MM], [300] * 3]), 0),
        same,
    )
    yield "tongue painted away", lowered(volume, mesh, 12), same


def apart_mm(first, second):
    """The mean distance between two meshes, both ways."""
    pairs = ((first, second), (second, first))
    return np.mean([closest(one, other.vertices).distance.mean() for one, other in pairs])


def row(head, model):
    try:
        marked = uvula.fit_palate(head.volume, landmarks=head.landmarks, model=model)
    except uvula.UvulaError as error:
        print(head.name, "with landmarks:", error)
        try:
            uvula.fit_palate(head.volume, model=model)
        except uvula.UvulaError as error:
            return print(head.name, "without:", error)
        return print(head.name, "without: FITTED")
    found = {"median SD": np.median(marked.sd_mm)}
    for name, volume, move in variants(head, uvula.Mesh(marked.mesh.vertices, model.prior.faces)):
        start = time.process_time()
        try:
            fit = uvula.fit_palate(volume, model=model)
        except uvula.UvulaError as error:
            print(head.name, name, error)
            continue
        seconds = time.process_time() - start
        mesh = uvula.Mesh((fit.mesh.vertices - move[:3, 3]) @ move[:3, :3], fit.mesh.faces)
        found[name] = apart_mm(mesh, marked.mesh)
        if name == "as it is":
            gaps = closest(marked.mesh, mesh.vertices).distance
            found |= {"in band": np.mean(gaps < 1.645 * fit.sd_mm), "CPU s": seconds}
            for folder in sys.argv[1:]:
                save_figure(plot_fit(fit, volume), Path(folder) / f"{head.name}.png", dpi=150)
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore", uvula.UvulaWarning)
    rows = {head.name: row(head, model) for head, model in without_each_head(unseen_model())}
    print(pd.DataFrame({name: found for name, found in rows.items() if found}).round(2).to_string())
