"""What the palate model learns from real midlines: its rear, traced midlines, and the tongue."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.io import loadmat

from uvula.palate.curves import (
    MODES,
    End,
    PlaneTrace,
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

INCISOR_TIP, HARD_PALATE_END, VELUM_BEND = 19, 117, 180
"""Points of AverageArticulations.mat, from 0. Past the last, the velum hangs down."""
TONGUE_TIP, TONGUE_ROOT = 1328, 1490
CROWN_MM = 7.0
"""From the incisor's tip to the gum behind it."""
AT_THE_GUM = End(0, (1.0,), (0,), (1.0,))
HARD_ROWS, SOFT_ROWS, SOFT_ROW_MM = 8, 12, 2.0
FIRST_HARD_END_MM, FIRST_SAG_PER_MM2, FIRST_SD_PER_MM = 9.0, 1 / 150, 0.25
"""A drawn rear to start from."""
LEAST_SD_PER_MM = 0.1
LEAST_NOISE_MM = 0.04
PRIOR_PEOPLE = 6
TRACED_PRIOR_PEOPLE = 1.5
"""The surface's prior counts as so many people; as fewer for traces, which hardly show rugae."""
TONGUE_POINTS = 60
TONGUE_BUMPS, TONGUE_BUMP_SD_MM = Kernel((1e3, 45.0, 45.0), symmetry=0), 4.0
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
    drawn = loadmat(folder / "AverageArticulations.mat")["averageArticulations"] * [-10, 10]
    for number, points in enumerate(drawn, 1):
        from_tip = np.linalg.norm(points[INCISOR_TIP:HARD_PALATE_END] - points[INCISOR_TIP], axis=1)
        midline = resample(points[INCISOR_TIP + np.argmax(from_tip > CROWN_MM) : VELUM_BEND], 100)
        tongue = resample(points[TONGUE_TIP:TONGUE_ROOT], TONGUE_POINTS)
        found.append(Speaker(str(number), midline, points[HARD_PALATE_END], tongue))
    traced = pd.read_csv(folder / "hprc_palates.csv").groupby("Speaker")
    return found + [Speaker(name, rows[["X", "Z"]].to_numpy()[::-1]) for name, rows in traced]


def with_rear(model, chosen):
    """A drawn rear is fitted to the midlines, and replaced by their mean and spread."""
    mean, rim = model.shape.mean, np.flatnonzero(model.template_prior.rim)
    # The template's rows are numbered from the back, and from the middle outwards.
    right = np.arange(np.argmax(np.diff(mean[:, 0]) < 0) + 1)
    left = rim[np.linalg.norm(mean[rim] * [-1, 1, 1] - mean[right, None], axis=2).argmin(1)]
    edge = np.concatenate([left[:0:-1], right])
    behind = _rows_mm(FIRST_HARD_END_MM)
    model = _with_rows(
        model, edge, behind, -FIRST_SAG_PER_MM2 * behind**2, FIRST_SD_PER_MM * behind
    )

    traced = learn_curves(model.midline, _rough_fits(model, chosen), PRIOR_PEOPLE)
    fits = [fit_curve(traced, *each) for each in _rough_fits(model, chosen)]
    pairs = zip(fits, chosen, strict=True)
    ends = [fit.pose.inverse()(each.hard_end)[0] for fit, each in pairs if each.tongue is not None]
    edge_y = mean[right[0], 1]
    behind = _rows_mm(edge_y - np.mean(ends))
    heights = np.array(
        [np.interp(edge_y - np.r_[0, behind], *traced.generate(f.latent)[::-1].T) for f in fits]
    )
    drops = heights[:, 1:] - heights[:, :1]
    sd = np.maximum(drops.std(0), LEAST_SD_PER_MM * behind)
    return _with_rows(model, edge, behind, drops.mean(0), sd)


def traced_midline(model, chosen):
    return learn_curves(model.midline, _rough_fits(model, chosen), TRACED_PRIOR_PEOPLE)


def scanned_midline(model, shapes):
    """The middles of registered scans, and a little of the prior for what so few of them miss."""
    corners, weights = model.middle
    upright = np.array([model.pose_of(s).inverse()(s) * model.pose_of(s).scale for s in shapes])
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
    offsets = np.c_[0 * behind_mm, -behind_mm, heights_mm][:, None].repeat(len(edge), axis=1)
    return replace(model, rear=Rear(edge, offsets, sd_mm, HARD_ROWS))


def _rough_fits(model, chosen):
    """Each trace with its rough pose and its ends. A probe's front is not known, and is sought."""
    found, (front, back) = [], palate_ends(model)
    for each in chosen:
        trace = PlaneTrace.of(each.midline, LEAST_NOISE_MM)
        if each.tongue is None:
            fits = palate_fits(model, trace, [1, 0], [0, 1])
            found.append((trace, max(fits, key=lambda fit: fit.evidence).pose, (front, back)))
        else:
            pose = start_pose(model.midline, each.midline, each.midline[0], np.array([0, 1]), 0)
            found.append((trace, pose, (AT_THE_GUM, back)))
    return found
