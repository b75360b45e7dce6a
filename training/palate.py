"""Rebuild the shipped palate model from the optical scans: python -m training.palate

The template starts as a drawn dome. It is fitted to every scan, replaced by the symmetric mean of
the fits, and fitted again.
"""

import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import trimesh
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree

import uvula
from training import palate_heads, palate_midlines
from training.data import DATA as ALL_DATA
from uvula.palate.anatomy import LANDMARKS, MIRROR, anatomical_frame
from uvula.palate.cloud import from_scan
from uvula.palate.detail import add_detail
from uvula.palate.landmarks import Marks
from uvula.palate.model import Surroundings
from uvula.palate.solver import (
    COARSE,
    FINE,
    Estimate,
    Step,
    at_vertices,
    refine,
    robust_widening,
    together,
)
from uvula.palate.surface import averaging, dot, smooth, unit, vertex_normals
from uvula.palate.templates import opposite_vertices
from uvula.palate.train import from_template, train
from uvula.palate.verdict import repair_mesh
from uvula.shape.curves import arc_length, resample

DATA = ALL_DATA / "palate"
SHIPPED = Path(uvula.__file__).parent / "models" / "palate.h5"
SECOND_SCANS = {"095"}
"""Of people who are there already."""
SPACING_MM = 0.78
ROWS_BEHIND, SLOPE_ROW, FRONT_ROW = 3, 19, 43
STEPS_BEYOND = 2
"""How many vertices lie past the lateral landmarks."""
MARGIN_MM = 1.2
REAR_ROUNDS = 2
"""Where a scan ends early, its rear is the last round's mean, so a mean takes rounds to settle."""


def people(*groups):
    folders = sorted(folder for group in groups for folder in (DATA / group).iterdir())
    return [folder for folder in folders if folder.name not in SECOND_SCANS]


def dome():
    """A symmetric mesh of rows from back to front, and the vertices of its landmarks."""
    y = [-3, 0, 14.8, 24, 30, 33.6]
    half_width = PchipInterpolator(y, [18.2, 18, 16.3, 13.3, 9.5, 4.5])
    height = PchipInterpolator(y, [13.5, 13.5, 11.3, 5.3, 1.5, 0])
    across, rows = np.linspace(0, 1, 50), []
    for y in np.arange(-ROWS_BEHIND, FRONT_ROW + 1) * SPACING_MM:
        arch = np.c_[half_width(y) * across, np.full(50, y), height(y) * (1 - across**2.4)]
        row = resample(arch, round(arc_length(arch)[-1] / SPACING_MM) + 1)
        rows.append([*row, *row[-1] + np.outer(range(1, STEPS_BEYOND + 1), row[-1] - row[-2])])
    half = np.concatenate(rows)
    indices = np.split(np.arange(len(half)), np.cumsum([len(row) for row in rows])[:-1])
    faces = np.array([face for pair in pairwise(indices) for face in strip(*pair)])

    aside = half[:, 0] > 0
    twin = np.where(aside, len(half) + np.cumsum(aside) - 1, np.arange(len(half)))
    marks = {"FrontTeethCenter": indices[-1][0]}
    for name, number in (("Back", 0), ("SlopeEnded", SLOPE_ROW)):
        centre, side = indices[ROWS_BEHIND + number][[0, -1 - STEPS_BEYOND]]
        marks |= {f"{name}Center": centre, f"{name}Right": side, f"{name}Left": twin[side]}
    mesh = uvula.Mesh(np.r_[half, half[aside] * MIRROR], np.r_[faces, twin[faces][:, ::-1]])
    return mesh, {name: int(marks[name]) for name in LANDMARKS}


def strip(back, front):
    """The triangles between two rows of vertices."""
    i = j = 0
    while i + j < len(back) + len(front) - 2:
        if (i + 0.5) / (len(back) - 1) < (j + 0.5) / (len(front) - 1):
            yield back[i], front[j], back[i := i + 1]
        else:
            yield back[i], front[j], front[j := j + 1]


def register(model, folder, prior):
    """As `uvula palate extract`, but the scan's tooth labels keep the rim on the gums."""
    scan = trimesh.load(folder / "scan.ply", process=False)
    gums = (scan.visual.face_colors[:, :3] == 255).all(1)
    marks = Marks(model, uvula.read_landmarks(folder / "landmarks.json").positions, 0.1)
    estimate = refine(Estimate.at(prior, marks.start), marks.look, COARSE[:2])
    surface = uvula.Mesh(np.array(scan.vertices), np.array(scan.faces[gums]))
    cloud = from_scan(prior, surface, estimate.mesh).near(estimate.mesh)

    from_teeth = cKDTree(scan.vertices[np.unique(scan.faces[~gums])]).query(cloud.points)[0]
    height = anatomical_frame(marks.positions)(cloud.points)[:, 2]
    depth = np.minimum(from_teeth - MARGIN_MM, height + MARGIN_MM)
    outline = cKDTree(cloud.points[np.abs(depth) < 0.25])
    sides = np.flatnonzero(prior.rim & (prior.mean[:, 1] > 0) & (np.abs(prior.mean[:, 0]) > 5))

    def rim(mesh, step):
        outwards = (mesh.vertices - smooth(mesh.vertices, averaging(mesh.faces), 6))[sides]
        normals = vertex_normals(mesh)[sides]
        outwards = unit(outwards - normals * dot(outwards, normals)[:, None])
        gaps, nearest = outline.query(mesh.vertices[sides])
        return at_vertices(sides, outwards, outline.data[nearest], 2 * robust_widening(gaps, 1.0))

    estimate = refine(estimate, together(marks.look, cloud.look, rim), COARSE + FINE)
    mesh = repair_mesh(model, estimate, estimate.mesh)
    detailed = add_detail(mesh, cloud.near(mesh, 2.0).look(mesh, Step(0, 0, 50_000)))
    return repair_mesh(model, estimate, detailed).vertices


def register_all(folders):
    template, marks = dome()
    opposite = opposite_vertices(template)
    for chosen in (folders[::3], folders):
        model = from_template(template, marks)
        shapes = np.array([register(model, folder, model.prior) for folder in chosen])
        template = train(shapes, template.faces, marks, modes=1, opposite=opposite).mean
    return shapes, template.faces, marks, opposite


def from_scans(folders):
    """Half as many modes as people, so that the model reproduces nobody."""
    shapes, faces, marks, opposite = register_all(folders)
    return train(shapes, faces, marks, modes=len(shapes) // 2, opposite=opposite)


def scanned_rear(model, shapes):
    """The hard palate's rows take the scans' mean form. The soft palate's follow on from them."""
    rear, count = model.rear, len(model.shape.mean)
    aligned = np.mean([model.pose_of(shape).inverse()(shape) for shape in shapes], axis=0)
    offsets = aligned[count:].reshape(rear.offsets_mm.shape) - aligned[rear.edge]
    change = (offsets + offsets[:, ::-1] * MIRROR) / 2 - rear.offsets_mm
    change[rear.hard_rows :] = change[rear.hard_rows - 1]
    change[..., 1] = 0
    return replace(rear, offsets_mm=rear.offsets_mm + gaussian_filter(change, (0, 1.5, 0)))


def complete(model, folders, speakers, heads):
    """A model of scans, with what real midlines and heads add to it."""
    model = palate_midlines.with_rear(model, speakers)
    for _ in range(REAR_ROUNDS):
        shapes = np.array([register(model, folder, model.long_prior) for folder in folders])
        model = replace(model, rear=scanned_rear(model, shapes))
    around = Surroundings(
        palate_heads.atlas(model, heads, folders), palate_midlines.tongue(speakers)
    )
    midlines = (
        palate_midlines.scanned_midline(model, shapes),
        palate_midlines.traced_midline(model, speakers),
    )
    return replace(model, learned_midlines=midlines, surroundings=around)


def build(folders):
    speakers, heads = palate_midlines.speakers(DATA / "traces"), palate_heads.heads(DATA)
    return complete(from_scans(folders), folders, speakers, heads)


if __name__ == "__main__":
    uvula.write_model(build(people("train", "test")), sys.argv[1] if sys.argv[1:] else SHIPPED)
