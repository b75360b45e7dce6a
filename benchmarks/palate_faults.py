"""Right, swapped and shifted landmarks. No wrong mesh should pass, and no right input be refused.

Each case that goes wrong is also named on stderr.
"""

import sys
import warnings
from collections import Counter
from itertools import cycle, product

import numpy as np
import pandas as pd

import uvula
from benchmarks.pages import run_parts, show
from benchmarks.palate import clicked, fold_models, share_in_band, test_models
from benchmarks.palate_heads import head_models
from uvula.palate.anatomy import DIRECTIONS, LANDMARKS, anatomical_frame, swap_sides
from uvula.palate.closest import closest
from uvula.palate.refusal import NoFitError, Remedy
from uvula.palate.verdict import UNCONFIRMED

KINDS = ("zigzag.csv", "midline.csv", "scan.ply", "mri-thin.nii.gz", "mri-thick.nii.gz")
SETS = [LANDMARKS[:count] for count in range(3, 8)] + [(LANDMARKS[0], *LANDMARKS[5:])]
"""As the studio's guide asks for them, and the three that lie furthest apart."""
SHIFT_MM = 8
ALONG = ("+y", "-y")
ACROSS = ("+z", "+x", "-z", "+z", "-x")
"""In the palate's frame. Up, to the floor of the nose, comes twice."""
WORSE_MM = 0.7
"""A mesh is wrong if it is this much further from the truth than that from the right landmarks."""
SLID_MM = 5.0
"""Or if its landmarks are this far from the right ones."""
MIN_IN_BAND = 0.75
"""A slid mesh is not wrong if it says so, and its 90% band holds this share of the truth."""
RIGHT = "Right mesh"
WIDENED = "Fitted with a message and wider SDs"
HIDDEN = "Refused: the image hides the palate"
REFUSED = "Refused for the landmarks"
WRONG = "Wrong mesh"
OUTCOMES = (RIGHT, WIDENED, HIDDEN, REFUSED, WRONG)


def try_fit(data, positions, model):
    """The fit, or None; and the outcome, unless that needs the truth."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            fit = uvula.fit_palate(data, landmarks=uvula.Landmarks(positions), model=model)
        except NoFitError as error:
            return None, HIDDEN if error.remedy is Remedy.OTHER_SCAN else REFUSED
    return fit, WIDENED if any(str(each.message) == UNCONFIRMED for each in caught) else None


def outcomes(label, data, landmarks, names, shifts, model, truth):
    """What becomes of these landmarks as they are, and with each fault."""
    axes = anatomical_frame(landmarks.positions).rotation
    right = {name: landmarks.positions[name] for name in names}
    inputs = {"Right": right, "Left and Right swapped": swap_sides(right)}
    for fault, way in zip(("forwards or back", "sideways, up or down"), shifts, strict=True):
        shift = SHIFT_MM * DIRECTIONS[way] @ axes
        inputs[f"All {SHIFT_MM} mm {fault}"] = {name: right[name] + shift for name in names}
    usual_mm = 0.0
    for fault, positions in inputs.items():
        fit, outcome = try_fit(data, positions, model)
        if fit:
            error_mm = np.inf if truth is None else closest(fit.mesh, truth).distance.mean()
            if fault == "Right":
                usual_mm = error_mm
            slid = [fit.landmarks.positions[name] - right[name] for name in names]
            is_wrong = (
                np.linalg.norm(slid, axis=1).mean() > SLID_MM or error_mm > usual_mm + WORSE_MM
            )
            # The wider SDs allow for a slide along the palate, and for no other fault.
            is_slide = outcome == WIDENED and fault.endswith("forwards or back")
            is_excused = is_slide and share_in_band(fit, truth) >= MIN_IN_BAND
            outcome = WRONG if is_wrong and not is_excused else outcome or RIGHT
        if outcome == WRONG or (fault, outcome) == ("Right", REFUSED):
            print(label, len(names), fault, shifts, outcome, file=sys.stderr)
        yield fault, outcome


def show_counts(counts):
    faults = dict.fromkeys(fault for fault, _ in counts)
    table = pd.DataFrame(
        {each: {fault: counts[fault, each] for fault in faults} for each in OUTCOMES}
    )
    if not table[HIDDEN].any():
        del table[HIDDEN]
    show(table.rename_axis("Landmarks"))


def of_people(models, sets_each):
    counts, sets, shifts = Counter(), cycle(SETS), cycle(product(ACROSS, ALONG))
    for kind, (person, model) in product(KINDS, models.items()):
        data, landmarks = uvula.read_spatial(person / kind), clicked(person)
        truth = uvula.read_trace(person / "truth.csv").points
        for _ in range(sets_each):
            label, ways = f"{person.name} {kind}", next(shifts)[::-1]
            counts.update(outcomes(label, data, landmarks, next(sets), ways, model, truth))
        if sets_each == len(SETS):
            next(shifts)  # Or each set would always be shifted the same way.
    show_counts(counts)


def folds():
    of_people(fold_models(), sets_each=1)


def test():
    of_people(test_models(), sets_each=len(SETS))


def heads():
    """The fit from all seven landmarks stands in for the truth."""
    counts, shifts = Counter(), cycle(product(ACROSS, ALONG))
    for head, model in head_models():
        whole, _ = try_fit(head.volume, head.landmarks.positions, model)
        truth = model.template_part(whole.mesh).vertices if whole else None
        for names in SETS:
            ways = next(shifts)[::-1]
            counts.update(
                outcomes(head.name, head.volume, head.landmarks, names, ways, model, truth)
            )
        next(shifts)
    show_counts(counts)


if __name__ == "__main__":
    run_parts([folds, test, heads], needs=["palate"])
