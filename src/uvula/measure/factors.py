"""Guided factor analysis, after Maeda (1990) and Toutios and Narayanan (2015).

The jaw's first mode is regressed out of what the jaw carries. Then each articulator's modes are
taken from what is left of it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from uvula.data.layout import Layout
from uvula.data.tracks import CONFIDENT
from uvula.errors import UvulaError
from uvula.measure.speaker import FixedFrames
from uvula.shape.arrays import Array
from uvula.shape.model import principal_components

MIN_FRAMES = 20
"""In which a part must be seen to get factors. Set by hand."""


class Part(NamedTuple):
    """Articulators that share factors."""

    articulators: tuple[str, ...]
    n_modes: int
    rides_on_jaw: bool
    positive: tuple[float, float]
    """The way (forwards, upwards) in which a rising score moves it, on the whole."""


PARTS = {
    "jaw": Part(("mandible",), 1, False, (0, -1)),
    "tongue": Part(("tongue",), 4, True, (1, 1)),
    "lips": Part(("lower_lip", "upper_lip"), 2, True, (1, 1)),
    "velum": Part(("velum",), 1, False, (-1, 1)),
    "larynx": Part(("epiglottis", "larynx", "arytenoid"), 2, False, (0, 1)),
}


def factor_names(part: str) -> list[str]:
    count = PARTS[part].n_modes
    return [part] if count == 1 else [f"{part}_{number}" for number in range(1, count + 1)]


FACTORS = tuple(name for part in PARTS for name in factor_names(part))


@dataclass(frozen=True)
class Factors:
    """One speaker's articulatory factors, from `guided_factor_analysis`.

    A shape is about `mean_mm` plus each score times its loading, in the anatomical frame.

    Attributes
    ----------
    names : tuple of str
        Such as "jaw" and "tongue_2".
    mean_mm : numpy.ndarray
        (points, 2)
    loadings_mm : numpy.ndarray
        (factors, points, 2): the movement for a score of 1, which is one SD.
    filters : numpy.ndarray
        (factors, points, 2): a score is the sum of these times the shape less the mean.
    explained : pandas.DataFrame
        A row per `articulator` and `factor`, with the `share` of the articulator's variance that
        the factor explains, and their `cumulative` sum.
    reference_mm : numpy.ndarray
        (points, 2): the reference shape that the frames were moved onto.
    layout
        The contour and the articulator of each point.
    """

    names: tuple[str, ...]
    mean_mm: Array
    loadings_mm: Array
    filters: Array
    explained: pd.DataFrame
    reference_mm: Array
    layout: Layout

    def scores_of(self, block: FixedFrames) -> Array:
        """(frames, factors); NaN where an articulator that a score rests on is not seen."""
        scores = np.tensordot(block.shapes - self.mean_mm, self.filters, ((1, 2), (1, 2)))
        for points in points_of_parts(self.layout).values():
            is_unseen = block.quality[:, points].mean(1) < CONFIDENT
            scores[np.outer(is_unseen, self.filters[:, points].any((1, 2)))] = np.nan
        return scores


def points_of_parts(layout: Layout) -> dict[str, Array]:
    """Without a mandible, the soft tissue over the bone stands for the jaw."""
    points = {name: layout.indices(*part.articulators) for name, part in PARTS.items()}
    return points if len(points["jaw"]) else points | {"jaw": layout.indices("jaw")}


def guided_factors(sample: FixedFrames, reference_mm: Array, layout: Layout) -> Factors:
    """From frames of one speaker. A part that too few of them show gets no factor."""
    points = points_of_parts(layout)
    if not len(points["jaw"]):
        raise UvulaError("These tracks have no jaw, which factors start from. Use a shipped model.")
    seen = {
        name: sample.quality[:, indices].mean(1) >= CONFIDENT for name, indices in points.items()
    }
    if seen["jaw"].sum() < MIN_FRAMES:
        raise UvulaError(
            f"Factors need {MIN_FRAMES} or more good frames that show the jaw, and there are "
            f"{seen['jaw'].sum()}. Give more recordings of this speaker."
        )
    shapes, mean = sample.shapes[seen["jaw"]], sample.shapes[seen["jaw"]].mean(0)
    names, loadings, filters, explained = list[str](), list[Array](), list[Array](), []
    # The jaw comes first, so `loadings[0]` and `filters[0]` are its own.
    jaw = np.zeros(len(shapes))
    for name, part in PARTS.items():
        indices, rows = points[name], seen[name][seen["jaw"]]
        if rows.sum() < MIN_FRAMES:
            continue
        residual = shapes[rows][:, indices]
        total = residual.var(0, ddof=1).sum()
        if part.rides_on_jaw:
            centred = jaw[rows] - jaw[rows].mean()
            loadings[0][indices] = np.tensordot(centred, residual, 1) / (centred @ centred)
            residual = residual - jaw[rows, None, None] * loadings[0][indices]
            explained.append((name, "jaw", 1 - residual.var(0, ddof=1).sum() / total))
        model = principal_components(residual).truncate(part.n_modes)
        if name == "jaw" and not len(model.sd):
            raise UvulaError("The jaw never moves in these frames, so they have no factors.")
        mean[indices] = model.mean
        for factor, mode, sd in zip(factor_names(name), model.modes, model.sd, strict=False):
            unit = np.zeros_like(mean)
            unit[indices] = mode if (mode @ part.positive).sum() >= 0 else -mode
            # A score leaves out the movement along its mode that the jaw already explains.
            carried = (unit * loadings[0]).sum() * filters[0] if part.rides_on_jaw else 0
            names.append(factor)
            loadings.append(unit * sd)
            filters.append((unit - carried) / sd)
            explained.append((name, factor, sd**2 / total))
        if name == "jaw":
            jaw = ((shapes - mean) * filters[0]).sum((1, 2))
    table = pd.DataFrame(explained, columns=["articulator", "factor", "share"])
    table["cumulative"] = table.groupby("articulator")["share"].cumsum()
    return Factors(
        tuple(names), mean, np.array(loadings), np.array(filters), table, reference_mm, layout
    )
