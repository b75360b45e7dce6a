"""Rebuild the shipped palate model from the optical scans: python -m training.palate

The template starts as a drawn dome. It is fitted to every scan, replaced by the symmetric mean of
the fits, and fitted again.
"""

import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import trimesh
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree

import uvula
from training import palate_heads, palate_midlines
from training.data import DATA as ALL_DATA
from training.data import MODELS
from uvula.palate.anatomy import LANDMARKS, MIRROR, anatomical_frame
from uvula.palate.cloud import from_scan
from uvula.palate.detail import DETAIL_REACH_MM, DETAIL_STEP, add_detail
from uvula.palate.landmarks import LandmarkEvidence
from uvula.palate.model import Surroundings
from uvula.palate.solver import (
    COARSE,
    FINE,
    Estimate,
    at_vertices,
    combine,
    refine,
    robust_widening,
)
from uvula.palate.surface import dot, neighbour_mean, normalised, smooth, vertex_normals
from uvula.palate.templates import opposite_vertices
from uvula.palate.train import from_template, train
from uvula.palate.verdict import repair_mesh
from uvula.shape.curves import arc_length, resample

DATA = ALL_DATA / "palate"
SHIPPED = MODELS / "palate.h5"
SECOND_SCANS = {"095"}
"""Of people who are there already."""

# The first template, drawn by eye from the scans.
DOME_FORWARDS_MM = (-3, 0, 14.8, 24, 30, 33.6)
DOME_HALF_WIDTHS_MM = (18.2, 18, 16.3, 13.3, 9.5, 4.5)
DOME_HEIGHTS_MM = (13.5, 13.5, 11.3, 5.3, 1.5, 0)
DOME_SQUARENESS = 2.4
"""The power of its cross-section: 2 would be a parabola."""
ARCH_POINTS = 50
SPACING_MM = 0.78
ROWS_BEHIND = 3
SLOPE_ROW = 19
FRONT_ROW = 43
"""Rows are counted from that of the back landmarks."""
STEPS_BEYOND = 2
"""How many vertices lie past the lateral landmarks."""

# Its fit to a scan, chosen by eye.
SCRIPT_SD_MM = 0.1
"""Of the landmarks that a script placed."""
WHITE = 255
"""The scans' label for gum and palate."""
MARGIN_MM = 1.2
"""The rim is drawn to this far from the teeth, or this far below the gum plane."""
OUTLINE_WIDTH_MM = 0.25
RIM_SD_MM = 2.0
RIM_OUTLIER_SCALE_MM = 1.0
FREE_FRONT_MM = 5.0
"""This near to the middle, the rim is left to FrontTeethCenter."""
OUTWARDS_SMOOTHING_ROUNDS = 6
REAR_BLUR_COLUMNS = 1.5
REAR_ROUNDS = 2
"""Where a scan ends early, its rear is the last round's mean, so a mean takes rounds to settle."""


def people(*groups):
    folders = sorted(folder for group in groups for folder in (DATA / group).iterdir())
    return [folder for folder in folders if folder.name not in SECOND_SCANS]


def dome():
    """A symmetric mesh of rows from back to front, and the vertices of its landmarks."""
    rows = [half_arch(number * SPACING_MM) for number in range(-ROWS_BEHIND, FRONT_ROW + 1)]
    half = np.concatenate(rows)
    indices = np.split(np.arange(len(half)), np.cumsum([len(row) for row in rows])[:-1])
    faces = np.array([face for pair in pairwise(indices) for face in strip(*pair)])

    is_aside = half[:, 0] > 0
    twin = np.where(is_aside, len(half) + np.cumsum(is_aside) - 1, np.arange(len(half)))
    marks = {"FrontTeethCenter": indices[-1][0]}
    for name, number in (("Back", 0), ("SlopeEnded", SLOPE_ROW)):
        centre, side = indices[ROWS_BEHIND + number][[0, -1 - STEPS_BEYOND]]
        marks |= {f"{name}Center": centre, f"{name}Right": side, f"{name}Left": twin[side]}
    mesh = uvula.Mesh(
        np.vstack([half, half[is_aside] * MIRROR]), np.vstack([faces, twin[faces][:, ::-1]])
    )
    return mesh, {name: int(marks[name]) for name in LANDMARKS}


def half_arch(forwards_mm):
    """One row of the dome's vertices, from the middle to the right."""
    half_width = PchipInterpolator(DOME_FORWARDS_MM, DOME_HALF_WIDTHS_MM)(forwards_mm)
    height = PchipInterpolator(DOME_FORWARDS_MM, DOME_HEIGHTS_MM)(forwards_mm)
    share = np.linspace(0, 1, ARCH_POINTS)
    x, z = half_width * share, height * (1 - share**DOME_SQUARENESS)
    arch = np.column_stack([x, np.full(ARCH_POINTS, forwards_mm), z])
    row = resample(arch, round(arc_length(arch)[-1] / SPACING_MM) + 1)
    beyond = row[-1] + np.outer(range(1, STEPS_BEYOND + 1), row[-1] - row[-2])
    return np.vstack([row, beyond])


def strip(back, front):
    """The triangles between two rows of vertices. The row that lags takes the next step."""
    i = j = 0
    while i + j < len(back) + len(front) - 2:
        if (i + 0.5) / (len(back) - 1) < (j + 0.5) / (len(front) - 1):
            yield back[i], front[j], back[i + 1]
            i += 1
        else:
            yield back[i], front[j], front[j + 1]
            j += 1


def register(model, folder, prior):
    """As `uvula palate extract`, but the scan's tooth labels keep the rim on the gums."""
    scan = trimesh.load(folder / "scan.ply", process=False)
    is_gum = (scan.visual.face_colors[:, :3] == WHITE).all(1)
    positions = uvula.read_landmarks(folder / "landmarks.json").positions
    landmarks = LandmarkEvidence(model, positions, SCRIPT_SD_MM)
    estimate = refine(Estimate.at(prior, landmarks.pose), landmarks.observe, COARSE[:2])
    surface = uvula.Mesh(np.array(scan.vertices), np.array(scan.faces[is_gum]))
    cloud = from_scan(prior, surface, estimate.mesh).near(estimate.mesh)

    from_teeth, _ = cKDTree(scan.vertices[np.unique(scan.faces[~is_gum])]).query(cloud.points)
    height = anatomical_frame(positions)(cloud.points)[:, 2]
    inside_outline_mm = np.minimum(from_teeth - MARGIN_MM, height + MARGIN_MM)
    outline = cKDTree(cloud.points[np.abs(inside_outline_mm) < OUTLINE_WIDTH_MM])
    x, y, _ = prior.mean.T
    sides = np.flatnonzero(prior.rim & (y > 0) & (np.abs(x) > FREE_FRONT_MM))

    def observe_rim(mesh, step):
        shrunk = smooth(mesh.vertices, neighbour_mean(mesh.faces), OUTWARDS_SMOOTHING_ROUNDS)
        outwards, normals = (mesh.vertices - shrunk)[sides], vertex_normals(mesh)[sides]
        outwards = normalised(outwards - normals * dot(outwards, normals)[:, None])
        gaps, nearest = outline.query(mesh.vertices[sides])
        sd = RIM_SD_MM * robust_widening(gaps, RIM_OUTLIER_SCALE_MM)
        return at_vertices(sides, outwards, outline.data[nearest], sd)

    observe = combine(landmarks.observe, cloud.observe, observe_rim)
    estimate = refine(estimate, observe, COARSE + FINE)
    mesh = repair_mesh(model, estimate, estimate.mesh)
    detailed = add_detail(mesh, cloud.near(mesh, DETAIL_REACH_MM).observe(mesh, DETAIL_STEP))
    return repair_mesh(model, estimate, detailed).vertices


def register_all(folders):
    """A third of the scans give a better template than the dome, and then all are fitted."""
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
    change = gaussian_filter(change, (0, REAR_BLUR_COLUMNS, 0))
    return replace(rear, offsets_mm=rear.offsets_mm + change)


def complete(model, folders, speakers, heads):
    """A model of scans, with what real midlines and heads add to it."""
    model = palate_midlines.with_rear(model, speakers)
    for _ in range(REAR_ROUNDS):
        shapes = np.array([register(model, folder, model.long_prior) for folder in folders])
        model = replace(model, rear=scanned_rear(model, shapes))
    surroundings = Surroundings(
        palate_heads.atlas(model, heads, folders), palate_midlines.tongue(speakers)
    )
    midlines = (
        palate_midlines.scanned_midline(model, shapes),
        palate_midlines.traced_midline(model, speakers),
    )
    return replace(model, learned_midlines=midlines, surroundings=surroundings)


def build(folders):
    speakers, heads = palate_midlines.speakers(DATA / "traces"), palate_heads.heads(DATA)
    return complete(from_scans(folders), folders, speakers, heads)


if __name__ == "__main__":
    uvula.write_model(build(people("train", "test")), sys.argv[1] if sys.argv[1:] else SHIPPED)
