"""The fit to an MRI volume, from a user's landmarks or from those that the atlas finds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uvula.data.spatial import Mesh, Volume
from uvula.palate import rivals
from uvula.palate.anatomy import LANDMARKS, anatomical_frame
from uvula.palate.atlas import RECOGNISED, Atlas, Sighting, find_head, find_head_near
from uvula.palate.edges import Image
from uvula.palate.landmarks import STEPS, Marks, sliding_mm
from uvula.palate.mixing import VOXEL_STEPS, Mixture
from uvula.palate.model import PalateModel
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.result import PalateFit
from uvula.palate.solver import (
    COARSE,
    FINE,
    Estimate,
    Look,
    Step,
    at_vertices,
    refine,
    robust_widening,
    together,
    update,
)
from uvula.palate.surface import dot, vertex_normals
from uvula.palate.verdict import Rival, judge, widened
from uvula.palate.voxels import extent_mm
from uvula.shape.arrays import Array
from uvula.shape.posterior import Observations, join

LEVEL_SD = 0.045
"""In voxels: the error that neighbours share, through the grey levels taken for air and tissue."""
CLEAR_LEAD = 0.05
"""The likeness by which a sighting must beat those elsewhere."""
ASIDE_MM = 4.5
ABOVE_MM = 5.5
"""How far the true landmarks may all be from the atlas's: to either side, and up or down."""
AGREED_MM = 2.5
"""Landmarks this near to the atlas's, forwards or back, need no second opinion."""
SLID_MM = 4.2
"""How far forwards or back of a fit that ignores their place the true landmarks may all be."""
SIGHTED_SD_MM = 2.2
"""Of each of the atlas's landmarks, along each axis."""
SIGHTED_PLACES = 40
SURFACE_SD_MM = 1.2
"""At so many places, the atlas's surface counts with this SD."""


def fit_volume(model: PalateModel, volume: Volume, atlas: Atlas) -> PalateFit:
    best, *others = find_head(volume, atlas)
    if best.likeness < RECOGNISED:
        cause = (
            "No palate was found in the volume. It must show the upper jaw, with air and bone "
            "darker than muscle, and with no signal void there."
        )
        raise NoFitError(cause, Remedy.LANDMARKS)
    ambiguous = NoFitError("Two places in the volume look like a palate.", Remedy.LANDMARKS)
    elsewhere = [
        Rival(other.likeness + CLEAR_LEAD - best.likeness, ambiguous)
        for other in others
        if _is_elsewhere(other, best)
    ]
    return _fit(model, volume, best, None, elsewhere)


def fit_marked_volume(volume: Volume, marks: Marks, atlas: Atlas) -> PalateFit:
    others = rivals.by_layout(marks, marks.estimate())
    readings = [marks, marks.swapped()] if rivals.may_be_swapped(marks) else [marks]
    found = [find_head_near(volume, atlas, _seven(each)) for each in readings]
    best = max(filter(None, found), key=lambda sighting: sighting.likeness, default=None)
    if best is None or best.likeness < RECOGNISED:
        return _fit(marks.model, volume, None, marks, others)
    others += [] if marks.found_pose else [*_upright(marks, best), *_slid(volume, marks, best)]
    return _fit(marks.model, volume, best, marks, others)


def _upright(marks: Marks, sighting: Sighting) -> list[Rival]:
    """Whether the landmarks stand in the head as the atlas does."""
    sighted = _marks_of(marks.model, sighting)

    def offsets(each: Marks) -> Array:
        return np.array([place - sighted.positions[name] for name, place in each.positions.items()])

    own, swapped = offsets(marks), offsets(marks.swapped())
    if swapped.var(0).sum() < own.var(0).sum() / 4:
        return [Rival(np.inf, rivals.swapped())]
    offset = np.median(own, axis=0)
    shares = (
        np.abs(sighted.start.rotation.T @ offset) / _tolerance_mm(sighting) / max(marks.sd_mm, 1)
    )
    return [Rival(shares.max() - 1, rivals.shifted(offset))]


def _slid(volume: Volume, marks: Marks, sighting: Sighting) -> list[Rival]:
    """The atlas is vague along the palate, so there the rival is a fit to the image's edges."""
    start = _marks_of(marks.model, sighting).estimate()

    def along_mm(mesh: Mesh) -> float:
        forwards = start.pose.rotation[:, 1]
        return abs(float(marks.offset(mesh.vertices) @ forwards)) / max(marks.sd_mm, 1)

    if along_mm(start.mesh) < AGREED_MM:
        return []
    hints = replace(marks, floats=True).look, _sighted_surface(marks.model, sighting)
    mesh = refine(start, together(Image.around(start, volume).look, *hints), COARSE + FINE[:1]).mesh
    fault, shift_mm = rivals.shifted(marks.offset(mesh.vertices)), along_mm(mesh)
    return [
        Rival(shift_mm / SLID_MM - 1, fault, mesh if shift_mm > rivals.LEAST_SHIFT_MM else None)
    ]


def _tolerance_mm(sighting: Sighting) -> Array:
    return np.array([ASIDE_MM, sighting.look.slide_mm, ABOVE_MM])


def _is_elsewhere(other: Sighting, best: Sighting) -> bool:
    """Sightings that only slide along the palate lead to the same fit."""
    frame = anatomical_frame(dict(zip(LANDMARKS, best.landmarks, strict=True)))
    apart = np.abs(frame(other.landmarks) - frame(best.landmarks)).mean(0)
    return bool(np.any(apart > _tolerance_mm(best)))


def _seven(marks: Marks) -> Array:
    """All the landmarks, as those that are given suggest them."""
    vertices: Array = marks.estimate().mesh.vertices[[marks.model.landmarks[k] for k in LANDMARKS]]
    return vertices


def _marks_of(model: PalateModel, sighting: Sighting) -> Marks:
    return Marks(model, dict(zip(LANDMARKS, sighting.landmarks, strict=True)), SIGHTED_SD_MM)


def _sighted_surface(model: PalateModel, sighting: Sighting) -> Look:
    """The atlas's palate, as weak evidence. It is all that there is where the tongue touches."""
    chosen = model.prior.evenly_spaced[:SIGHTED_PLACES]
    targets = sighting.places(model.prior.mean[chosen])

    def look(mesh: Mesh, step: Step) -> Observations:
        normals = vertex_normals(mesh)[chosen]
        sd = SURFACE_SD_MM * robust_widening(dot(targets - mesh.vertices[chosen], normals), 1.0)
        return at_vertices(chosen, normals, targets, sd)

    return look


def _fit(
    model: PalateModel,
    volume: Volume,
    sighting: Sighting | None,
    marks: Marks | None,
    others: Sequence[Rival],
) -> PalateFit:
    every = [marks] if marks else []
    if sighting:
        sighted, given = _marks_of(model, sighting), marks.positions if marks else {}
        missing = {name: place for name, place in sighted.positions.items() if name not in given}
        every += [replace(sighted, positions=missing)] if missing else []
    landmarks = together(*(each.look for each in every))
    start = refine(Estimate.at(model.prior, every[0].start), landmarks, STEPS)
    hints = together(landmarks, _sighted_surface(model, sighting)) if sighting else landmarks
    image = Image.around(start, volume)
    estimate = refine(start, together(image.look, hints), COARSE + FINE[:3])
    supports = [image.support(estimate.mesh, is_recognised=sighting is not None)]
    if supports[0].fault:
        judge(model, estimate, others, *supports)
    mixture = Mixture.near(image, estimate.mesh)
    estimate = refine(estimate, together(mixture.look, hints), VOXEL_STEPS)
    # The atlas errs alike at neighbouring places, so its surface must not narrow the band.
    seen = mixture.look(estimate.mesh, FINE[-1])
    root = update(estimate, join(seen, landmarks(estimate.mesh, FINE[-1])), estimate.relief).root
    estimate = replace(estimate, root=root)
    supports += [marks.support(estimate.mesh)] if marks else []
    mesh = judge(model, estimate, others, *supports)
    sd_mm = np.hypot(estimate.sd_mm(), LEVEL_SD * extent_mm(image.volume, vertex_normals(mesh)))
    sd_mm = widened(sd_mm, mesh, others)
    residuals = seen.values - seen.of(mesh.vertices)
    return PalateFit.of(
        model,
        mesh.vertices,
        sd_mm,
        residuals,
        estimate.deviations(),
        sliding_mm=sliding_mm(marks, others),
    )
