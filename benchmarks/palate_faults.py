"""Wrong landmarks and doubtful midlines: python -m benchmarks.palate_faults [PART...]

No wrong mesh should pass, and no right input should be blamed. The parts are people and heads.
`--quick` gives each case one set of landmarks, in turn, and not all six.
"""

import sys
import warnings
from collections import Counter
from itertools import cycle

import numpy as np
import pandas as pd

import uvula
from benchmarks.palate import clicked, unseen_model, without_each_head
from training.palate import people
from uvula.io.spatial.read import read_spatial
from uvula.palate.anatomy import LANDMARKS, anatomical_frame, swap_sides
from uvula.palate.closest import closest

SHIFT_MM = 8
SETS = [LANDMARKS[:count] for count in range(3, 8)] + [(LANDMARKS[0], *LANDMARKS[5:])]
"""As the studio's guide asks for them, and the three that lie furthest apart."""
TURNS = cycle(SETS)
IS_QUICK = "--quick" in sys.argv
WORSE_MM = 0.7
"""A mesh is wrong if it is this much further from the truth than that from the right landmarks."""
SLID_MM = 5.0
"""Or if its landmarks are this far from the right ones."""
SHIFTS = cycle(np.r_[np.eye(3), -np.eye(3), [[0, 0, 1]]])
"""In the palate's frame. Up, to the floor of the nose, comes twice."""
BLAMING = ("swapped", "landmarks are all", "disagree", "layout", "unlike any", "folds")


def outcomes(name, data, landmarks, model, truth=None):
    """For each set of landmarks and each fault: what became of the fit."""
    to_data = anatomical_frame(landmarks.positions).rotation

    def fit(positions):
        try:
            return uvula.fit_palate(data, landmarks=uvula.Landmarks(positions), model=model)
        except uvula.UvulaError as error:
            return str(error)

    def error_mm(found):
        return closest(found.mesh, truth).distance.mean()

    if truth is None and not isinstance(whole := fit(dict(landmarks.positions)), str):
        truth = model.template_part(whole.mesh).vertices
    for names in [next(TURNS)] if IS_QUICK else SETS:
        right = {key: landmarks.positions[key] for key in names}
        shift = SHIFT_MM * next(SHIFTS) @ to_data
        fits = {
            "right": fit(right),
            "swapped": fit(swap_sides(right)),
            "shifted": fit({key: place + shift for key, place in right.items()}),
        }
        for fault, found in fits.items():
            if isinstance(found, str):
                is_blamed = fault == "right" and any(words in found for words in BLAMING)
                outcome = "BLAMED" if is_blamed else "refused"
            elif truth is None:
                outcome = "WRONG"
            else:
                usual = 0 if isinstance(fits["right"], str) else error_mm(fits["right"])
                slid = [found.landmarks.positions[key] - landmarks.positions[key] for key in names]
                is_slid = np.linalg.norm(slid, axis=1).mean() > SLID_MM
                outcome = "WRONG" if is_slid or error_mm(found) > usual + WORSE_MM else "fitted"
            if outcome.isupper() or (outcome, fault, truth is None) == ("refused", "right", False):
                said = found if isinstance(found, str) else (shift @ to_data.T).round()
                print(name, len(names), fault, outcome, said, file=sys.stderr)
            yield fault, outcome


def of_people():
    model = unseen_model()
    for kind in ("zigzag.csv", "midline.csv", "scan.ply", "mri-thin.nii.gz", "mri-thick.nii.gz"):
        for case in people("test"):
            data, truth = read_spatial(case / kind), uvula.read_trace(case / "truth.csv").points
            for each in outcomes(f"{case.name} {kind}", data, clicked(case), model, truth):
                yield kind, *each


def of_heads():
    for head, model in without_each_head(unseen_model()):
        for each in outcomes(head.name, head.volume, head.landmarks, model):
            yield head.kind, *each


if __name__ == "__main__":
    warnings.simplefilter("ignore", uvula.UvulaWarning)
    for name, part in {"people": of_people, "heads": of_heads}.items():
        if name in sys.argv or not {"people", "heads"} & set(sys.argv):
            print(pd.Series(Counter(part())).unstack(fill_value=0).to_string())
