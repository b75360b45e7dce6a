"""What the palate model learns from real midlines: its rear, traced midlines, and the tongue."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.io import loadmat

from uvula.palate.curves import (
    MODES,
    PlaneTrace,
    StartedTrace,
    TraceEnd,
    fit_curve,
    learn_curves,
    start_pose,
)
from uvula.palate.midline import palate_ends, palate_fits
from uvula.palate.prior import Kernel, leading_functions
from uvula.palate.rear import Rear
from uvula.shape.curves import resample
from uvula.shape.model import from_factors, principal_components
from uvula.shape.procrustes import generalised_procrustes

# Points of AverageArticulations.mat, from 0.
INCISOR_TIP = 19
HARD_PALATE_END = 117
VELUM_BEND = 180
"""Past this point, the velum hangs down."""
TONGUE_TIP = 1328
TONGUE_ROOT = 1490
TO_FORWARDS_AND_UP_MM = [-10, 10]
"""That file is in centimetres, and its speakers face -x."""

# Chosen by eye from the midlines.
CROWN_MM = 7.0
"""From the incisor's tip to the gum behind it."""
AT_THE_GUM = TraceEnd(0, shares=(1.0,), means_mm=(0,), sds_mm=(1.0,))
MIDLINE_POINTS = 100
TONGUE_POINTS = 60
HARD_ROWS = 8
SOFT_ROWS = 12
SOFT_ROW_MM = 2.0
FIRST_HARD_END_MM = 9.0
FIRST_SAG_PER_MM2 = 1 / 150
FIRST_SD_PER_MM = 0.25
"""These three draw a rear to start from."""

# Chosen by trial, with speakers left out.
MIN_SD_PER_MM = 0.1
MIN_NOISE_MM = 0.04
PRIOR_PEOPLE = 6
TRACED_PRIOR_PEOPLE = 1.5
"""The surface's prior counts as so many people; as fewer for traces, which hardly show rugae."""
TONGUE_BUMPS = Kernel((1e3, 45.0, 45.0), symmetry=0)
TONGUE_BUMP_SD_MM = 4.0
"""The averaged tongues lack what speech does to them."""


class Speaker(NamedTuple):
    name: str
    midline: np.ndarray
    """(points, 2) in millimetres, forwards and up, from the front"""
    hard_end: np.ndarray | None = None
    tongue: np.ndarray | None = None


def speakers(folder):
    """41 midlines drawn on MRI, from the gum on, and 8 traced with a probe."""
    found = []
    drawn = loadmat(folder / "AverageArticulations.mat")["averageArticulations"]
    for number, points in enumerate(drawn * TO_FORWARDS_AND_UP_MM, 1):
        from_tip = np.linalg.norm(points[INCISOR_TIP:HARD_PALATE_END] - points[INCISOR_TIP], axis=1)
        gum = INCISOR_TIP + np.argmax(from_tip > CROWN_MM)
        midline = resample(points[gum:VELUM_BEND], MIDLINE_POINTS)
        tongue = resample(points[TONGUE_TIP:TONGUE_ROOT], TONGUE_POINTS)
        found.append(Speaker(str(number), midline, points[HARD_PALATE_END], tongue))
    traced = pd.read_csv(folder / "hprc_palates.csv").groupby("Speaker")
    return found + [Speaker(name, rows[["X", "Z"]].to_numpy()[::-1]) for name, rows in traced]


def with_rear(model, chosen):
    """A drawn rear is fitted to the midlines, and replaced by their mean and SD."""
    mean, rim = model.shape.mean, np.flatnonzero(model.template_prior.rim)
    # The template's rows are numbered from the back, and from the middle outwards.
    right = np.arange(np.argmax(np.diff(mean[:, 0]) < 0) + 1)
    left = rim[np.linalg.norm(mean[rim] * [-1, 1, 1] - mean[right, None], axis=2).argmin(1)]
    edge = np.concatenate([left[:0:-1], right])
    behind = _rows_mm(FIRST_HARD_END_MM)
    model = _with_rows(
        model, edge, behind, -FIRST_SAG_PER_MM2 * behind**2, FIRST_SD_PER_MM * behind
    )

    traced = learn_curves(model.midline, _started_traces(model, chosen), PRIOR_PEOPLE)
    fits = [fit_curve(traced, *each) for each in _started_traces(model, chosen)]
    pairs = zip(fits, chosen, strict=True)
    ends = [fit.pose.inverse()(each.hard_end)[0] for fit, each in pairs if each.tongue is not None]
    edge_y = mean[right[0], 1]
    behind = _rows_mm(edge_y - np.mean(ends))
    places = edge_y - np.append(0, behind)
    from_the_back = [traced.generate(fit.latent)[::-1] for fit in fits]
    heights = np.array([np.interp(places, *curve.T) for curve in from_the_back])
    drops = heights[:, 1:] - heights[:, :1]
    sd = np.maximum(drops.std(0), MIN_SD_PER_MM * behind)
    return _with_rows(model, edge, behind, drops.mean(0), sd)


def traced_midline(model, chosen):
    return learn_curves(model.midline, _started_traces(model, chosen), TRACED_PRIOR_PEOPLE)


def scanned_midline(model, shapes):
    """The middles of registered scans, and a little of the prior for what so few of them miss."""
    corners, weights = model.midline_places
    poses = [model.pose_of(shape) for shape in shapes]
    pairs = zip(poses, shapes, strict=True)
    upright = np.array([pose.inverse()(shape) * pose.scale for pose, shape in pairs])
    middles = np.einsum("pc,spcd->spd", weights, upright[:, corners, 1:])
    factors = [middles - middles.mean(0), np.sqrt(PRIOR_PEOPLE) * model.midline.basis]
    scaled = np.concatenate(factors) / np.sqrt(len(shapes) + PRIOR_PEOPLE)
    return from_factors(middles.mean(0), scaled).truncate(MODES)


def tongue(chosen):
    shapes = np.array([each.tongue for each in chosen if each.tongue is not None])
    shape = principal_components(generalised_procrustes(shapes, scale=False))
    points, everywhere = np.pad(shape.mean, ((0, 0), (1, 0))), np.arange(TONGUE_POINTS)
    bumps = leading_functions(TONGUE_BUMPS.between(points, points), everywhere, MODES // 2)
    along_axes = np.einsum("pm,ad->mapd", TONGUE_BUMP_SD_MM * bumps, np.eye(2))
    factors = np.concatenate([shape.basis, along_axes.reshape(-1, TONGUE_POINTS, 2)])
    return from_factors(shape.mean, factors).truncate(MODES)


def _rows_mm(hard_end_mm):
    hard = np.linspace(0, hard_end_mm, HARD_ROWS + 1)[1:]
    return np.r_[hard, hard_end_mm + SOFT_ROW_MM * np.arange(1, SOFT_ROWS + 1)]


def _with_rows(model, edge, behind_mm, heights_mm, sd_mm):
    offsets = np.zeros((len(behind_mm), len(edge), 3))
    offsets[..., 1] = -behind_mm[:, None]
    offsets[..., 2] = heights_mm[:, None]
    return replace(model, rear=Rear(edge, offsets, sd_mm, HARD_ROWS))


def _started_traces(model, chosen):
    """Each trace with its rough pose and its ends. A probe's front is not known, and is sought."""
    found, (front, back) = [], palate_ends(model)
    for each in chosen:
        trace = PlaneTrace.of(each.midline, MIN_NOISE_MM)
        if each.tongue is None:
            fits = palate_fits(model, trace, [1, 0], [0, 1])
            pose = max(fits, key=lambda fit: fit.log_evidence).pose
            found.append(StartedTrace(trace, pose, (front, back)))
        else:
            pose = start_pose(model.midline, each.midline, each.midline[0], np.array([0, 1]), 0)
            found.append(StartedTrace(trace, pose, (AT_THE_GUM, back)))
    return found
