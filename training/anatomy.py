"""Rebuilds the simulator's statistics of anatomy: python -m training.anatomy"""

from itertools import pairwise

import numpy as np
from scipy.io import loadmat

from training.data import DATA, MODELS
from uvula.simulate.anatomy import CURVES, split_curves

SOURCE = DATA / "palate" / "traces" / "AverageArticulations.mat"
LEFT_OUT = slice(2, None, 5)
"""Eight of the 41 speakers, whom only the benchmarks see."""
MODES = 24
INCISOR_TIP = 19


def through(*knots_and_steps):
    """Source points from knot to knot, given as knot, steps, knot, steps, ..., knot."""
    knots, steps = knots_and_steps[::2], knots_and_steps[1::2]
    legs = [np.linspace(a, b, n + 1)[:-1] for (a, b), n in zip(pairwise(knots), steps, strict=True)]
    return np.rint(np.concatenate([*legs, knots[-1:]])).astype(int)


SOURCE_POINTS = {
    "upper_incisor": through(0, 7, INCISOR_TIP, 4, 33),
    "palate": through(33, 24, 124),
    "velum": through(124, 20, 216, 14, 275, 8, 325),
    "wall": through(526, 5, 496, 28, 327),
    "arytenoid": through(1690, 11, 1651),
    "epiglottis": np.append(through(748, 6, 771, 10, 806, 5, 833), 1630),
    "hyoid": through(528, 7, 570),
    "mandible": np.concatenate([through(637, 13, 579), through(735, 21, 641)]),
    "lower_lip": through(940, 4, 924, 10, 900, 7, 884, 6, 866),
    "chin": through(1052, 17, 945),
    "upper_lip": through(1159, 11, 1112, 9, 1091, 7, 1078, 5, 1056),
    "tongue": through(1319, 6, 1329, 58, 1521),
}
"""Which of the source's 1,692 points make each curve, counted from 0."""


def real_heads():
    """(speakers, points, 2) in mm, with y down and the upper incisor's tip at the origin."""
    assert {name: len(points) for name, points in SOURCE_POINTS.items()} == CURVES
    shapes = loadmat(SOURCE)["averageArticulations"] * [10, -10]
    shapes -= shapes[:, [INCISOR_TIP]]
    return shapes[:, np.concatenate(list(SOURCE_POINTS.values()))]


def left_out_heads():
    return [split_curves(points) for points in real_heads()[LEFT_OUT]]


if __name__ == "__main__":
    heads = np.delete(real_heads(), LEFT_OUT, axis=0)
    mean = heads.mean(0)
    _, singular, modes = np.linalg.svd((heads - mean).reshape(len(heads), -1), full_matrices=False)
    modes *= singular[:, None] / np.sqrt(len(heads) - 1)
    np.savez(
        MODELS / "anatomy.npz",
        mean=mean.astype(np.float32),
        modes=modes[:MODES].reshape(MODES, -1, 2).astype(np.float32),
    )
    kept = (singular[:MODES] ** 2).sum() / (singular**2).sum()
    print(f"{MODES} modes of {len(heads)} speakers keep {kept:.1%} of the variance")
