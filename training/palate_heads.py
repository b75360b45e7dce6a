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
from uvula.palate.edges import EdgeEvidence
from uvula.palate.landmarks import CLICK_SD_MM, LandmarkEvidence
from uvula.palate.mri import EDGE_STEPS
from uvula.palate.solver import combine, refine
from uvula.palate.surface import dot, vertex_normals
from uvula.palate.voxels import coarsen, crop, voxel_centres
from uvula.palate.warp import AFFINE_TERMS, GRID_SHAPE, AtlasPicture, contrast_at, grid, warp_terms
from uvula.simulate.palate import simulate_palate

LAYERED_SEEDS = range(100, 108)
"""Of simulated palates that no test or demo uses."""

# Chosen by trial on the real heads.
CROP_MM = 45
PAINTED_SHARES = ((0, 1.5), (0.5, 0.08))
"""For `np.interp`: by the distance under the palate in mm, the share of the grey that is left."""
UNDER_COSINE = 0.7
"""Air is painted within 45° of straight under the surface."""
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
        name = path.name[: len("IXI000")]
        rows = table[table["head"] == name]
        positions = dict(zip(rows.name, rows[["x", "y", "z"]].to_numpy(), strict=True))
        volume = uvula.read_volume(path)
        found.append(Head(name, path.parent.name, volume, uvula.Landmarks(positions)))
    return found


def atlas(model, real, folders):
    return (*real_pictures(model, real), simulated_picture(model, folders), layered_picture(model))


def real_pictures(model, real):
    """Of the heads as they are, and with the tongue painted away."""
    shown = [head for head in real if head.kind != "signal-void"]
    fits = [_fitted(model, head.volume, head.landmarks) for head in shown]
    vowels = [
        (lowered(volume, mesh, gap_mm), mesh) for volume, mesh in fits for gap_mm in LOWERED_MM
    ]
    pictures = _picture(model, fits, USUAL_AT_REST), _picture(model, vowels, USUAL_LOWERED)
    return tuple(replace(picture, slide_mm=REAL_SLIDE_MM) for picture in pictures)


def simulated_picture(model, folders):
    fits = []
    for folder in folders:
        volume = uvula.read_volume(folder / "mri-thin.nii.gz")
        fits.append(_fitted(model, volume, uvula.read_landmarks(folder / "landmarks.json")))
    return _picture(model, fits, USUAL_SIMULATED)


def layered_picture(model):
    """Of nothing but air, mucosa and bone, for a volume that shows little else."""
    drawn = map(simulate_palate, LAYERED_SEEDS)
    fits = [_fitted(model, palate.volume(), palate.landmarks) for palate in drawn]
    return _picture(model, fits, USUAL_LAYERED)


def lowered(volume, mesh, gap_mm):
    """The volume with air painted under a palate whose normals point into the tissue."""
    centres = voxel_centres(volume)
    to_vertex, _ = cKDTree(mesh.vertices).query(centres, distance_upper_bound=2 * gap_mm)
    near = np.flatnonzero(np.isfinite(to_vertex))
    nearest = closest(mesh, centres[near])
    offsets = centres[near] - nearest.interpolate(mesh.vertices)
    heights = dot(offsets, nearest.interpolate(vertex_normals(mesh)))
    is_under = (heights < -UNDER_COSINE * nearest.distance) & (nearest.distance < gap_mm)
    voxels = volume.voxels.copy()
    voxels.flat[near[is_under]] *= np.interp(nearest.distance[is_under], *PAINTED_SHARES)
    return uvula.Volume(voxels, volume.affine)


def _picture(model, fits, usual_correlation):
    apart, nearest = cKDTree(model.shape.mean).query(grid())
    fading = FAR_WEIGHT + (1 - FAR_WEIGHT) * np.exp(-((apart / NEAR_MM) ** 2))
    heights = grid()[..., 2] - model.shape.mean[nearest, 2]
    fading *= np.interp(heights, LOWER_JAW_MM, [LOWER_JAW_WEIGHT, 1])
    landmarks = model.shape.mean[[model.landmarks[name] for name in LANDMARKS]]
    contrast = fading * _average(model, landmarks, fits)
    return AtlasPicture(contrast.astype(np.float32), landmarks, usual_correlation)


def _fitted(model, volume, landmarks):
    """The volume round a palate, and that palate as far as the image shows it."""
    evidence = LandmarkEvidence(model, landmarks.positions, CLICK_SD_MM)
    start = evidence.estimate()
    observe = combine(EdgeEvidence.around(start, volume).observe, evidence.observe)
    mesh = refine(start, observe, EDGE_STEPS).mesh
    return coarsen(crop(volume, mesh.vertices, CROP_MM), SAMPLED_MM), mesh


def _average(model, landmarks, fits):
    """With the mirror images. Each head is warped so that its palate meets the mean."""
    at_vertices = warp_terms(model.shape.mean, landmarks)
    on_grid = warp_terms(grid().reshape(-1, 3), landmarks)
    stiffness = np.diag([0] * AFFINE_TERMS + [STIFFNESS] * len(landmarks))
    contrasts = []
    for volume, mesh in fits:
        targets = model.template_part(mesh).vertices
        warp = np.linalg.solve(at_vertices.T @ at_vertices + stiffness, at_vertices.T @ targets)
        places = (on_grid @ warp).astype(np.float32).reshape(*GRID_SHAPE, 3)
        contrasts.append(contrast_at(volume, places)[0])
    mean = np.mean(contrasts, axis=0)
    return (mean + mean[::-1]) / 2
