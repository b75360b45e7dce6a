"""The palate model's atlas: average pictures of the head round the palate."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

import uvula
from uvula.palate.anatomy import LANDMARKS
from uvula.palate.atlas import SAMPLED_MM
from uvula.palate.closest import closest
from uvula.palate.edges import Image
from uvula.palate.landmarks import Marks
from uvula.palate.solver import COARSE, FINE, refine, together
from uvula.palate.surface import dot, vertex_normals
from uvula.palate.voxels import coarsen, crop, to_world
from uvula.palate.warp import SHAPE, Look, grid, picture, terms
from uvula.simulate.palate import simulate_palate

LAYERED_SEEDS = range(100, 108)
LOWERED_MM = (8, 16)
"""How far the tongue is painted away, to stand for a vowel."""
LOWER_JAW_MM = (-7.0, -2.0)
LOWER_JAW_WEIGHT = 0.6
"""The tongue and the lower jaw move, so between these heights the pictures fade to this share."""
STIFFNESS = 30.0
"""The price of a warp's bends, against the squared misses of the vertices."""
USUAL_AT_REST = 0.64
USUAL_LOWERED = 0.78
USUAL_SIMULATED = 0.7
USUAL_LAYERED = 0.9
"""The correlation of each picture with a head of its kind that was left out of it."""
REAL_SLIDE_MM = 5.0
"""Lips and teeth hold a real head's picture more firmly than a simulated one is held."""
NEAR_MM = 14.0
FAR_WEIGHT = 0.6
"""The pictures fade over this distance from the palate, to this share."""


class Head(NamedTuple):
    name: str
    kind: str
    """How well the palate shows: the name of its folder."""
    volume: uvula.Volume
    landmarks: uvula.Landmarks
    """Model-labelled."""


def heads(folder):
    table, found = pd.read_csv(Path(__file__).with_suffix(".csv"), comment="#"), []
    for path in sorted((folder / "head-mri").glob("*/*.nii.gz")):
        rows = table[table["head"] == path.name[:6]]
        marks = uvula.Landmarks(dict(zip(rows.name, rows[["x", "y", "z"]].to_numpy(), strict=True)))
        found.append(Head(path.name[:6], path.parent.name, uvula.read_volume(path), marks))
    return found


def atlas(model, real, folders):
    return (*real_looks(model, real), simulated_look(model, folders), layered_look(model))


def real_looks(model, real):
    """Of the heads as they are, and with the tongue painted away."""
    fits = [_fitted(model, h.volume, h.landmarks) for h in real if h.kind != "signal-void"]
    vowels = [(lowered(*fit, gap_mm), fit[1]) for fit in fits for gap_mm in LOWERED_MM]
    looks = _look(model, fits, USUAL_AT_REST), _look(model, vowels, USUAL_LOWERED)
    return tuple(replace(look, slide_mm=REAL_SLIDE_MM) for look in looks)


def simulated_look(model, folders):
    volumes = (uvula.read_volume(folder / "mri-thin.nii.gz") for folder in folders)
    marks = (uvula.read_landmarks(folder / "landmarks.json") for folder in folders)
    return _look(
        model, [_fitted(model, *each) for each in zip(volumes, marks, strict=True)], USUAL_SIMULATED
    )


def layered_look(model):
    """Of nothing but air, mucosa and bone, for a volume that shows little else."""
    drawn = map(simulate_palate, LAYERED_SEEDS)
    fits = [_fitted(model, palate.volume(), palate.landmarks) for palate in drawn]
    return _look(model, fits, USUAL_LAYERED)


def _look(model, fits, usual):
    apart, nearest = cKDTree(model.shape.mean).query(grid())
    fading = FAR_WEIGHT + (1 - FAR_WEIGHT) * np.exp(-((apart / NEAR_MM) ** 2))
    heights = grid()[..., 2] - model.shape.mean[nearest, 2]
    fading *= np.interp(heights, LOWER_JAW_MM, [LOWER_JAW_WEIGHT, 1])
    landmarks = model.shape.mean[[model.landmarks[name] for name in LANDMARKS]]
    return Look((fading * _average(model, landmarks, fits)).astype(np.float32), landmarks, usual)


def _fitted(model, volume, landmarks):
    """The volume round a palate, and that palate as far as the image shows it."""
    marks = Marks(model, landmarks.positions, 1.0)
    start = marks.estimate()
    mesh = refine(
        start, together(Image.around(start, volume).look, marks.look), COARSE + FINE[:3]
    ).mesh
    return coarsen(crop(volume, mesh.vertices, 45), SAMPLED_MM), mesh


def lowered(volume, mesh, gap_mm):
    """The volume with air painted under a palate whose normals point into the tissue."""
    centres = to_world(volume, np.indices(volume.voxels.shape).reshape(3, -1).T)
    near = np.flatnonzero(cKDTree(mesh.vertices).query(centres, distance_upper_bound=20)[0] < 20)
    feet = closest(mesh, centres[near])
    heights = dot(
        centres[near] - feet.interpolate(mesh.vertices), feet.interpolate(vertex_normals(mesh))
    )
    is_under = (heights < -0.7 * feet.distance) & (feet.distance < gap_mm)
    voxels = volume.voxels.copy()
    voxels.flat[near[is_under]] *= np.interp(feet.distance[is_under], [0, 1.5], [0.5, 0.08])
    return uvula.Volume(voxels, volume.affine)


def _average(model, landmarks, fits):
    """With the mirror images. Each head is warped so that its palate meets the mean."""
    ours, everywhere = terms(model.shape.mean, landmarks), terms(grid().reshape(-1, 3), landmarks)
    stiffness = np.diag([0] * 4 + [STIFFNESS] * len(landmarks))
    pictures = []
    for volume, mesh in fits:
        warp = np.linalg.solve(ours.T @ ours + stiffness, ours.T @ mesh.vertices[: len(ours)])
        pictures.append(
            picture(volume, (everywhere @ warp).astype(np.float32).reshape(*SHAPE, 3))[0]
        )
    return (np.mean(pictures, 0) + np.mean(pictures, 0)[::-1]) / 2
