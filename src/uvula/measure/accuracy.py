"""How far tracks lie from labels, in pixels."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from uvula.data.labels import Contour
from uvula.data.layout import Layout, runs
from uvula.measure.airway import PART_OF, airway_stretches
from uvula.measure.anatomy import NEEDED_ARTICULATORS, head_axes
from uvula.measure.grid import REGIONS, Grid
from uvula.shape.arrays import Array
from uvula.shape.curves import nearest, resample

Contours = Mapping[str, Contour]
SAMPLES_PER_ARTICULATOR = 40
"""Points per articulator at which distances are taken: about one in 3 mm on the longest."""
CONTOUR_OF_PART = {"tongue": "lower", "lips": "both", "velum": "upper", "wall": "wall"}
"""For the rows of `airway_distances`, in their order."""


def boundaries_of(frames: Collection[Contours], grid: Grid) -> Array:
    """(frames, 2, lines): where the lower and upper boundary cross, for any number of points.

    A frame in which only part of the tract was drawn is NaN.
    """
    found = np.full((len(frames), 2, len(grid.origins)), np.nan)
    for row, contours in zip(found, frames, strict=True):
        names = [(name, part) for name, c in contours.items() for part in c.articulators]
        if set(NEEDED_ARTICULATORS) <= {part for _, part in names}:
            shape = np.concatenate([contour.points for contour in contours.values()])
            row[:] = np.concatenate(grid.boundaries(shape[None], Layout(*zip(*names, strict=True))))
    return found


def grid_rmse(tracked: Array, labelled: Array) -> pd.DataFrame:
    """Table 3 of Asadiabadi and Erzin, from two arrays like those of `boundaries_of`.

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
    return pd.DataFrame([_mean_row("mean_distance", *names, own) for names, own in errors.items()])


def airway_distances(
    shapes: Array, layout: Layout, labelled: Sequence[Contours], pixel_mm: float
) -> pd.DataFrame:
    """From each drawn `airway_stretches` to the tracked contour, by part, and the parts' mean.

    `shapes` (frames, points, 2) are the tracks of the labelled frames.
    """
    is_tracked = np.isfinite(shapes).all((1, 2))
    if not is_tracked.any():
        return pd.DataFrame()
    to_upright_mm = _upright_axes(shapes[is_tracked][0], layout).T * pixel_mm
    points_of = {name: layout.slices[layout.contours[layout.indices(name)[0]]] for name in PART_OF}
    errors = defaultdict(list)
    for shape, contours in zip(shapes @ to_upright_mm, labelled, strict=True):
        curves = {
            name: contour.points[points] @ to_upright_mm
            for contour in contours.values()
            for name, points in runs(contour.articulators)
            if points.stop - points.start > 1
        }
        for name, stretch in airway_stretches(curves, shape[layout.indices("velum"), 1].min()):
            distances_mm, _ = nearest(stretch, shape[points_of[name]])
            errors[PART_OF[name]].append(distances_mm.mean() / pixel_mm)
    rows = [
        _mean_row("airway_distance", part, contour, errors[part])
        for part, contour in CONTOUR_OF_PART.items()
        if part in errors
    ]
    return _with_airway_mean(pd.DataFrame(rows))


def pooled(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The rows of several recordings as one table, in which each curve or crossing counts alike."""
    table = pd.concat(tables, ignore_index=True)
    table = table[(table["metric"] != "airway_distance") | (table["part"] != "mean")]
    errors, rows = table.filter(like="error_").columns, []
    for (metric, part, contour), group in table.groupby(["metric", "part", "contour"], sort=False):
        power, counts = 2 if metric == "grid_rmse" else 1, group[["count", "missed"]].sum()
        totals = (group[errors] ** power).mul(group["count"], axis=0).sum()
        means = (totals / counts["count"]) ** (1 / power)
        rows.append({"metric": metric, "part": part, "contour": contour, **counts, **means})
    return _with_airway_mean(pd.DataFrame(rows))


def _with_airway_mean(table: pd.DataFrame) -> pd.DataFrame:
    """With a last row in which each part counts alike, however long it is."""
    parts = table if table.empty else table[table["metric"] == "airway_distance"]
    if parts.empty:
        return table
    names = {"metric": "airway_distance", "part": "mean", "contour": "all"}
    row = {**names, **parts[["count", "missed"]].sum(), **parts.filter(like="error_").mean()}
    return pd.concat([table, pd.DataFrame([row])], ignore_index=True)


def _upright_axes(shape: Array, layout: Layout) -> Array:
    """The picture's own axes that point most nearly forwards and upwards, as rows.

    So the tracks say only which way the head faces, and do not move the stretches that judge them.
    """
    _, axes = head_axes(shape, layout)
    is_on_its_side = abs(axes[0, 1]) > abs(axes[0, 0])
    return np.where(np.eye(2)[::-1] if is_on_its_side else np.eye(2), np.sign(axes), 0)


def _distances(tracked: Contours, labelled: Contours) -> Iterator[tuple[str, str, float]]:
    """From each articulator to the drawn contour, and back too if the label names it."""
    for name, contour in tracked.items():
        for articulator, stretch in _stretches(contour).items():
            label = labelled.get(name) or labelled.get(articulator)
            if label is None or len(label.points) < 2:
                continue
            pairs = [(stretch, label.points)]
            if articulator in label.articulators:
                pairs.append((_stretches(label)[articulator], contour.points))
            elif not set(label.articulators).isdisjoint(contour.articulators):
                continue  # The label names its articulators, and this one was not drawn.
            means = [
                nearest(resample(part, SAMPLES_PER_ARTICULATOR), whole)[0].mean()
                for part, whole in pairs
            ]
            yield name, articulator, float(np.mean(means))


def _stretches(contour: Contour) -> dict[str, Array]:
    """Each articulator, as far as the first point of the next."""
    return {name: contour.points[at.start : at.stop + 1] for name, at in runs(contour.articulators)}


def _mean_row(metric: str, part: str, contour: str, errors: Sequence[float]) -> dict[str, object]:
    """An error is NaN where the tracks lack the frame."""
    found = np.array(errors)[np.isfinite(errors)]
    mean = found.mean() if len(found) else np.nan
    return _row(metric, part, contour, mean, len(found), len(errors))


def _row(
    metric: str, part: str, contour: str, error: float, count: int, wanted: int
) -> dict[str, object]:
    names = {"metric": metric, "part": part, "contour": contour}
    return names | {"count": count, "missed": wanted - count, "error_px": error}
