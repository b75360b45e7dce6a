"""Other ways to read a user's landmarks: with Left and Right exchanged, or all in another place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from uvula.palate.cloud import Cloud
from uvula.palate.landmarks import Marks
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.search import FIT_WORTH, ROUGH, worth
from uvula.palate.solver import Estimate, Look, Step, refine, together
from uvula.palate.trace import Trace, is_flat
from uvula.palate.verdict import MOST_SURPRISE, Rival
from uvula.shape.arrays import Array

LAYOUT_LEAD = 5.0
DATA_LEAD = 8.0
"""The log probability that a rival needs over the landmarks as given."""
BESIDE_MIDDLE = 12.0
"""The log probability against a trace that has the shape of a midline, but runs beside it."""
HOPELESS_MM = 2.0
"""Exchanged names that are this much further from a palate's layout are not tried."""
LEAST_SHIFT_MM = 3.2
"""Landmarks that are all off by less than this still mean the same palate."""
USUAL_SHIFT_MM = 6.0
SHIFT_PER_MM = 2.0
"""A rival needs `DATA_LEAD` at the usual shift, and this much less for each further millimetre."""
OPEN_LEAD = -9.0
"""A shifted rival that loses by less than this is not ruled out."""
BEHIND_MM = 7.0
"""A second search starts this far behind the landmarks."""
REACH_MM = 14.0
FLOATING = (Step(5.0, 0, 300), Step(3.0, 0, 300), *ROUGH)
"""The first steps reach far, to data that the landmarks miss."""


def swapped() -> NoFitError:
    cause = (
        "Left and Right seem to be swapped in the landmarks. They are the speaker's own left and "
        "right, in a right-handed frame such as RAS."
    )
    return NoFitError(cause, Remedy.EXCHANGE)


def shifted(offset_mm: Array) -> NoFitError:
    """The fault of landmarks that are all off by this much."""
    x, y, z = offset_mm
    cause = (
        f"The landmarks are all about {np.linalg.norm(offset_mm):.0f} mm off the palate that the "
        f"data shows, by ({x:z.0f}, {y:z.0f}, {z:z.0f})."
    )
    return NoFitError(cause, Remedy.FRAME)


def may_be_swapped(marks: Marks) -> bool:
    if marks.found_pose:
        return False
    return bool(marks.swapped().misfit().mean() < marks.misfit().mean() + HOPELESS_MM)


def by_layout(marks: Marks, start: Estimate) -> list[Rival]:
    """From the landmarks alone. Those in one plane look alike from either side."""
    if not may_be_swapped(marks):
        return []
    other = marks.swapped()
    lead = worth(other.estimate(), None, [other.look]) - worth(start, None, [marks.look])
    return [Rival(lead - LAYOUT_LEAD, swapped())]


def by_cloud(marks: Marks, start: Estimate, cloud: Cloud) -> Iterator[Rival]:
    """From rough fits to the cloud. Only a rival that could itself stand counts."""
    trace = Trace(marks.model, cloud.points)

    def rough(
        marks: Marks, start: Estimate, steps: Sequence[Step] = ROUGH
    ) -> tuple[Estimate, list[Look]]:
        is_midline = trace.follows_midline(start.mesh) or (marks.floats and is_flat(trace.points))
        hints: list[Look] = [marks.look, *([trace.midline] if is_midline else [])]
        near = cloud.near(start.mesh, REACH_MM) if steps is FLOATING else cloud.near(start.mesh)
        fit = refine(start, together(near.look, *hints), steps)
        return fit, hints[:1]

    def lead(fit: Estimate, hints: list[Look]) -> float:
        if fit.surprise > MOST_SURPRISE or cloud.near(fit.mesh).misses(fit.mesh):
            return -np.inf
        both = cloud[cloud.is_near(fit.mesh) | cloud.is_near(own.mesh)]
        ours = worth(own, both, own_hints, FIT_WORTH)
        return worth(fit, both, hints, FIT_WORTH) - ours - DATA_LEAD

    if marks.found_pose:
        return
    own, own_hints = rough(marks, start)
    if may_be_swapped(marks):
        yield Rival(lead(*rough(marks.swapped(), marks.swapped().estimate())), swapped())
    # The gum in front of the teeth can catch a fit that starts too far forwards.
    pose = replace(start.pose, translation=start.pose(np.array([0, -BEHIND_MM, 0])))
    behind = replace(start, pose=pose)
    floating = replace(marks, floats=True)
    for moved, hints in rough(floating, start, FLOATING), rough(floating, behind):
        offset = marks.offset(moved.mesh.vertices)
        if (shift_mm := np.linalg.norm(offset) / max(marks.sd_mm, 1)) > LEAST_SHIFT_MM:
            is_beside = trace.follows_midline(moved.mesh) and not trace.follows_midline(own.mesh)
            head_start = BESIDE_MIDDLE * is_beside + SHIFT_PER_MM * (shift_mm - USUAL_SHIFT_MM)
            ahead = lead(moved, hints) + head_start
            yield Rival(ahead, shifted(offset), moved.mesh if ahead > OPEN_LEAD else None)
