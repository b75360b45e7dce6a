"""How far tracks lie from labels, in pixels."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from uvula.data.labels import Contour
from uvula.data.layout import Layout, runs
from uvula.measure.anatomy import NEEDED
from uvula.measure.grid import REGIONS, Grid
from uvula.shape.arrays import Array
from uvula.shape.curves import nearest, resample

Contours = Mapping[str, Contour]
SAMPLES = 40
"""Points per articulator at which distances are taken."""


def boundaries_of(frames: Collection[Contours], grid: Grid) -> Array:
    """(frames, 2, lines): where the lower and upper boundary cross, for any number of points.

    A frame in which only part of the tract was drawn is NaN.
    """
    found = np.full((len(frames), 2, len(grid.origins)), np.nan)
    for row, contours in zip(found, frames, strict=True):
        names = [(name, part) for name, c in contours.items() for part in c.articulators]
        if set(NEEDED) <= {part for _, part in names}:
            shape = np.concatenate([contour.points for contour in contours.values()])
            row[:] = np.concatenate(grid.boundaries(shape[None], Layout(*zip(*names, strict=True))))
    return found


def grid_rmse(tracked: Array, labelled: Array) -> pd.DataFrame:
    """The paper's Table 3, from two arrays like those of `boundaries_of`.

    `count` is the crossings compared, and `missed` those that only the labels have.
    """
    rows = []
    for region, lines in {**REGIONS, "total": slice(None)}.items():
        for side, boundary in enumerate(("lower", "upper")):
            wanted = labelled[:, side, lines]
            errors = (tracked[:, side, lines] - wanted)[np.isfinite(wanted)]
            found = errors[np.isfinite(errors)]
            rmse = np.sqrt(np.mean(found**2)) if len(found) else np.nan
            rows.append(_row("grid_rmse", region, boundary, rmse, len(found), len(errors)))
    return pd.DataFrame(rows)


def mean_distances(tracked: Sequence[Contours], labelled: Sequence[Contours]) -> pd.DataFrame:
    """The distance per articulator, averaged over the frames in which both have it."""
    errors = defaultdict(list)
    for ours, theirs in zip(tracked, labelled, strict=True):
        for contour, articulator, error in _distances(ours, theirs):
            errors[articulator, contour].append(error)
    rows = []
    for names, values in errors.items():
        found = np.array(values)[np.isfinite(values)]
        mean = found.mean() if len(found) else np.nan
        rows.append(_row("mean_distance", *names, mean, len(found), len(values)))
    return pd.DataFrame(rows)


def _distances(tracked: Contours, labelled: Contours) -> Iterator[tuple[str, str, float]]:
    """From each articulator to the other's whole contour, both ways where the label names it."""
    for name, contour in tracked.items():
        for articulator, stretch in _stretches(contour).items():
            label = labelled.get(name) or labelled.get(articulator)
            if label is None or len(label.points) < 2:
                continue
            pairs = [(stretch, label.points)]
            if articulator in label.articulators:
                pairs.append((_stretches(label)[articulator], contour.points))
            means = [nearest(resample(part, SAMPLES), whole)[0].mean() for part, whole in pairs]
            yield name, articulator, float(np.mean(means))


def _stretches(contour: Contour) -> dict[str, Array]:
    return {name: contour.points[at.start : at.stop + 1] for name, at in runs(contour.articulators)}


def _row(
    metric: str, part: str, contour: str, error: float, count: int, wanted: int
) -> dict[str, object]:
    names = {"metric": metric, "part": part, "contour": contour}
    return names | {"count": count, "missed": wanted - count, "error_px": error}
