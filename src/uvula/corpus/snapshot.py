"""A recording's labels and TextGrid as the check read them.

Users edit these files while a run works. So each is read once, and later jobs read this copy,
which is what their keys stand for.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uvula.corpus.jobs import digest
from uvula.data.labels import Contour, Labels
from uvula.data.textgrid import Interval, TextGrid, Tier
from uvula.io.files import replacing


class Snapshot(NamedTuple):
    labels: Labels
    textgrid: TextGrid | None


def write_snapshot(snapshot: Snapshot, path: Path) -> dict[str, str | None]:
    """Returns digests of the `textgrid`, the `labels`, and just their `contours`; None for none."""
    labels, grid = snapshot
    contours = [
        (frame, [(name, c.points.tolist(), c.articulators) for name, c in drawn.items()])
        for frame, drawn in labels.frames.items()
    ]
    judged = contours, sorted(map(int, labels.unusable)), labels.fingerprint
    tiers = [(tier.name, tier.intervals, tier.is_points) for tier in grid.tiers] if grid else []
    textgrid = grid and (tiers, grid.start_s, grid.end_s)
    with replacing(path) as partial:
        partial.write_text(json.dumps([judged, labels.name, textgrid]))
    return {
        "textgrid": digest(textgrid) if textgrid else None,
        "labels": None if labels.is_empty else digest(judged),
        "contours": digest(contours) if contours else None,
    }


def read_snapshot(path: Path) -> Snapshot:
    (contours, unusable, fingerprint), name, textgrid = json.loads(path.read_bytes())
    frames = {
        frame: {name: Contour(np.array(points), tuple(parts)) for name, points, parts in drawn}
        for frame, drawn in contours
    }
    labels = Labels(frames, frozenset(unusable), Path(name), fingerprint)
    if textgrid is None:
        return Snapshot(labels, None)
    tiers = (
        Tier(name, tuple(map(Interval._make, intervals)), is_points)
        for name, intervals, is_points in textgrid[0]
    )
    return Snapshot(labels, TextGrid(tuple(tiers), *textgrid[1:]))
