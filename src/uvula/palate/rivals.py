"""Other ways to read a user's landmarks: with Left and Right exchanged, or all in another place.

A rival's *lead* is its log probability, minus that of the landmarks as they were given.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uvula.palate import sliding
from uvula.palate.cloud import NEAR_MM, Cloud
from uvula.palate.landmarks import LandmarkEvidence
from uvula.palate.refusal import shifted_error, swapped_error
from uvula.palate.search import ROUGH, data_score, prior_score
from uvula.palate.solver import Estimate, Observer, Step, combine, refine
from uvula.palate.trace import Trace, is_flat
from uvula.palate.verdict import MAX_MAHALANOBIS, Rival

# Chosen by trial on the training people, with right, swapped and shifted landmarks.
LAYOUT_LEAD = 5.0
DATA_LEAD = 8.0
"""The lead that a rival needs: from the landmarks alone, and with data."""
SWAP_TRIED_MM = 2.0
"""Exchanged names are tried unless they are this much further from a palate's layout."""
MIN_SHIFT_SD = 3.2
"""Landmarks that are all off by less than this still mean the same palate."""
USUAL_SHIFT_SD = 6.0
LEAD_PER_SHIFT_SD = 2.0
"""A shifted rival needs `DATA_LEAD` at the usual shift, and this much less for each further SD."""
BESIDE_MIDDLE_LEAD = 18.0
"""The log probability against a trace that has a midline's shape, but runs elsewhere."""
REACH_MM = 14.0
"""How far from the landmarks' palate the data is sought."""
FREE_SHIFT_STEPS = (Step(5.0, 0, 300), Step(3.0, 0, 300), *ROUGH)
"""The first steps reach far, to data that the landmarks miss."""


def may_be_swapped(landmarks: LandmarkEvidence) -> bool:
    if landmarks.found_pose:
        return False
    as_given, swapped = landmarks.layout_error_mm(), landmarks.swapped().layout_error_mm()
    return bool(swapped.mean() < as_given.mean() + SWAP_TRIED_MM)


def by_layout(landmarks: LandmarkEvidence, start: Estimate) -> list[Rival]:
    """From the landmarks alone, whose fit is `start`. Those in one plane look alike either way."""
    if not may_be_swapped(landmarks):
        return []
    swapped = landmarks.swapped()
    as_given = prior_score(start, [landmarks.observe])
    lead = prior_score(swapped.estimate(), [swapped.observe]) - as_given
    return [Rival(lead - LAYOUT_LEAD, swapped_error())]


def by_cloud(landmarks: LandmarkEvidence, start: Estimate, cloud: Cloud) -> list[Rival]:
    """From rough fits to the cloud."""
    if landmarks.found_pose:
        return []
    as_given = _rough_fit(landmarks, start, cloud)
    trace = Trace(landmarks.model, cloud.points)
    is_stray_midline = is_flat(trace.points) and not trace.is_midsagittal(as_given.mesh)

    def lead(rival: Estimate, its_landmarks: LandmarkEvidence) -> float:
        is_improbable = rival.squared_mahalanobis > MAX_MAHALANOBIS
        if is_improbable or cloud.near(rival.mesh).misfit_error(rival.mesh):
            return -np.inf  # Only a rival that could itself stand counts.
        shared = cloud[cloud.is_near(rival.mesh) | cloud.is_near(as_given.mesh)]
        theirs = data_score(rival, shared) + prior_score(rival, [its_landmarks.observe])
        if is_stray_midline and trace.is_midsagittal(rival.mesh):
            theirs += BESIDE_MIDDLE_LEAD
        return theirs - data_score(as_given, shared) - prior_score(as_given, [landmarks.observe])

    found = []
    if may_be_swapped(landmarks):
        swapped = landmarks.swapped()
        fit = _rough_fit(swapped, swapped.estimate(), cloud)
        found.append(Rival(lead(fit, swapped) - DATA_LEAD, swapped_error()))

    relative = replace(landmarks, is_relative=True)
    free_start = start
    if is_stray_midline:
        free_start = start.moved(np.median(trace.aside_mm(start.mesh)) * start.pose.rotation[:, 0])
    fit = _rough_fit(relative, free_start, cloud, FREE_SHIFT_STEPS, REACH_MM)
    offset = landmarks.offset_from(fit.mesh.vertices)
    shift_sd = float(np.linalg.norm(offset)) / landmarks.check_sd_mm
    aside, along, up = offset @ start.pose.rotation
    # A shift along the palate changes the surface little, and needs the closer test of `sliding`.
    if shift_sd > MIN_SHIFT_SD and np.hypot(aside, up) > abs(along):
        needed = DATA_LEAD - LEAD_PER_SHIFT_SD * (shift_sd - USUAL_SHIFT_SD)
        found.append(Rival(lead(fit, relative) - needed, shifted_error(offset)))
    if all(rival.margin <= 0 for rival in found):
        found += sliding.by_cloud(landmarks, start, cloud.near(start.mesh, REACH_MM), offset)
    return found


def _rough_fit(
    landmarks: LandmarkEvidence,
    start: Estimate,
    cloud: Cloud,
    steps: Sequence[Step] = ROUGH,
    reach_mm: float = NEAR_MM,
) -> Estimate:
    observers: list[Observer] = [cloud.near(start.mesh, reach_mm).observe, landmarks.observe]
    trace = Trace(landmarks.model, cloud.points)
    if trace.follows_midline(start.mesh) or (landmarks.is_relative and is_flat(trace.points)):
        observers.append(trace.observe_midline)
    return refine(start, combine(*observers), steps)
