"""The fit to an MRI volume, from a user's landmarks or from those that the atlas finds."""

from collections.abc import Sequence

import numpy as np

from uvula.data.spatial import Mesh, Volume
from uvula.palate import rivals, sliding
from uvula.palate.anatomy import LANDMARKS, anatomical_frame
from uvula.palate.atlas import MIN_SCORE, Atlas, AtlasMatch, find_head, find_head_near
from uvula.palate.edges import EdgeEvidence
from uvula.palate.landmarks import LANDMARK_STEPS, LandmarkEvidence, sliding_mm
from uvula.palate.model import PalateModel
from uvula.palate.partial_volume import VOXEL_STEPS, PartialVolumeEvidence
from uvula.palate.refusal import NoFitError, Remedy, shifted_error, swapped_error
from uvula.palate.result import PalateFit, make_result
from uvula.palate.solver import (
    COARSE,
    FINE,
    Estimate,
    Observer,
    Step,
    at_vertices,
    combine,
    refine,
    robust_widening,
)
from uvula.palate.surface import dot, vertex_normals
from uvula.palate.verdict import Rival, judge, raise_if_beaten, widened
from uvula.palate.voxels import extent_mm
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations, join

EDGE_STEPS = COARSE + FINE[:3]
"""After these, single voxels take over from the edges."""

# Chosen by trial on the real heads and the training people's simulated MRI.
SHARED_SD_VOXELS = 0.045
"""The error that neighbouring vertices share, through the grey levels taken for air and tissue."""
CLEAR_LEAD = 0.05
"""The score by which an atlas match must beat those elsewhere."""
ASIDE_MM = 4.5
ABOVE_MM = 5.5
"""How far the true landmarks may all be from the atlas's: to either side, and up or down."""
SWAPPED_VARIANCE_SHARE = 0.25
"""Sides are swapped if exchanging them leaves this share of the scatter about the atlas."""
ATLAS_LANDMARK_SD_MM = 2.2
"""Along each axis."""
ATLAS_VERTICES = 40
ATLAS_SURFACE_SD_MM = 1.2
ATLAS_OUTLIER_SCALE_MM = 1.0
"""At so many vertices the atlas's surface counts with this SD, and less where it is far off."""


def fit_without_landmarks(model: PalateModel, volume: Volume, atlas: Atlas) -> PalateFit:
    best, *others = find_head(volume, atlas)
    if best.score < MIN_SCORE:
        cause = (
            "No palate was found in the volume. It must show the upper jaw, with air and bone "
            "darker than muscle, and with no signal void there."
        )
        raise NoFitError(cause, Remedy.LANDMARKS)
    if any(
        other.score + CLEAR_LEAD > best.score and _is_elsewhere(other, best) for other in others
    ):
        raise NoFitError("Two places in the volume look like a palate.", Remedy.LANDMARKS)
    return _fit(model, volume, best, None)


def fit_with_landmarks(volume: Volume, landmarks: LandmarkEvidence, atlas: Atlas) -> PalateFit:
    tried = [landmarks, landmarks.swapped()] if rivals.may_be_swapped(landmarks) else [landmarks]
    matches = [find_head_near(volume, atlas, _all_seven(each)) for each in tried]
    believed = [match for match in matches if match and match.score >= MIN_SCORE]
    best = max(believed, key=lambda match: match.score, default=None)
    others = rivals.by_layout(landmarks, landmarks.estimate())
    if best and not landmarks.found_pose:
        # Along the palate the atlas is vague, so smaller offsets are left to the test of `sliding`.
        others.append(_by_atlas(landmarks, best, best.picture.slide_mm + sliding.SLIDE_SD / 2))
    raise_if_beaten(others)
    return _fit(landmarks.model, volume, best, landmarks)


def _by_atlas(landmarks: LandmarkEvidence, match: AtlasMatch, along_mm: float) -> Rival:
    """The rival that stands in the head as the atlas does.

    The landmarks may be up to `along_mm` in front of the atlas's, or behind them.
    """
    offsets = match.offsets_to(landmarks.positions)
    if_swapped = match.offsets_to(landmarks.swapped().positions)
    if if_swapped.var(0).sum() < SWAPPED_VARIANCE_SHARE * offsets.var(0).sum():
        return Rival(np.inf, swapped_error())
    offset = np.median(offsets, axis=0)
    in_palate_frame = offset @ _as_evidence(landmarks.model, match.positions).pose.rotation
    allowed_mm = np.array([ASIDE_MM, along_mm, ABOVE_MM])
    shares = np.abs(in_palate_frame) / (allowed_mm * landmarks.check_sd_mm)
    return Rival(shares.max() - 1, shifted_error(offset))


def _is_elsewhere(other: AtlasMatch, best: AtlasMatch) -> bool:
    """Matches that only slide along the palate lead to the same fit."""
    frame = anatomical_frame(best.positions)
    apart_mm = np.abs(frame(other.landmarks) - frame(best.landmarks)).mean(0)
    return bool(np.any(apart_mm > [ASIDE_MM, best.picture.slide_mm, ABOVE_MM]))


def _all_seven(landmarks: LandmarkEvidence) -> Array:
    """(7, 3): all the landmarks, as those that are given suggest them"""
    vertices = [landmarks.model.landmarks[name] for name in LANDMARKS]
    places: Array = landmarks.estimate().mesh.vertices[vertices]
    return places


def _as_evidence(model: PalateModel, atlas_positions: dict[str, Array]) -> LandmarkEvidence:
    return LandmarkEvidence(model, atlas_positions, ATLAS_LANDMARK_SD_MM)


def _given_and_found(
    model: PalateModel, landmarks: LandmarkEvidence | None, match: AtlasMatch | None
) -> Sequence[LandmarkEvidence]:
    """The user's landmarks, then the atlas's for those that the user did not give."""
    evidence = [landmarks] if landmarks else []
    if match:
        given = landmarks.positions if landmarks else {}
        missing = {name: place for name, place in match.positions.items() if name not in given}
        if missing:
            evidence.append(_as_evidence(model, missing))
    return evidence


def _atlas_surface(model: PalateModel, match: AtlasMatch) -> Observer:
    """The atlas's palate, as weak evidence. It is all that there is where the tongue touches."""
    vertices = model.prior.evenly_spaced[:ATLAS_VERTICES]
    targets = match.to_volume(model.prior.mean[vertices])

    def observe(mesh: Mesh, step: Step) -> Observations:
        normals = vertex_normals(mesh)[vertices]
        gaps = dot(targets - mesh.vertices[vertices], normals)
        sd = ATLAS_SURFACE_SD_MM * robust_widening(gaps, ATLAS_OUTLIER_SCALE_MM)
        return at_vertices(vertices, normals, targets, sd)

    return observe


def _fit(
    model: PalateModel, volume: Volume, match: AtlasMatch | None, landmarks: LandmarkEvidence | None
) -> PalateFit:
    all_landmarks = _given_and_found(model, landmarks, match)
    observe_landmarks = combine(*(each.observe for each in all_landmarks))
    start = Estimate.at(model.prior, all_landmarks[0].pose)
    start = refine(start, observe_landmarks, LANDMARK_STEPS)
    constraints = (
        [observe_landmarks, _atlas_surface(model, match)] if match else [observe_landmarks]
    )

    edges = EdgeEvidence.around(start, volume)
    estimate = refine(start, combine(edges.observe, *constraints), EDGE_STEPS)
    checks = [edges.check(estimate.mesh, has_atlas_match=match is not None)]
    others = []
    if landmarks and not landmarks.found_pose:
        if not checks[0].error:
            others = sliding.by_edges(landmarks, start, edges, match)
        elif match:  # With too few edges, only the atlas can say if the landmarks are the cause.
            others = [_by_atlas(landmarks, match, match.picture.slide_mm)]
    raise_if_beaten(others)
    if checks[0].error:
        raise checks[0].error

    voxels = PartialVolumeEvidence.near(edges, estimate.mesh)
    estimate = refine(estimate, combine(voxels.observe, *constraints), VOXEL_STEPS)
    # The atlas errs alike at neighbouring places, so its surface must not narrow the band.
    observed = voxels.observe(estimate.mesh, FINE[-1])
    without_atlas_surface = join(observed, observe_landmarks(estimate.mesh, FINE[-1]))
    estimate = estimate.with_precision_of(without_atlas_surface)
    if landmarks:
        checks.append(landmarks.check(estimate.mesh))
    mesh = judge(model, estimate, others, *checks)
    shared_sd_mm = SHARED_SD_VOXELS * extent_mm(edges.volume, vertex_normals(mesh))
    return make_result(
        model,
        mesh.vertices,
        widened(np.hypot(estimate.sd_mm(), shared_sd_mm), mesh, others),
        observed.residuals(mesh.vertices),
        estimate.deviations(),
        sliding_mm=sliding_mm(landmarks, others),
    )
