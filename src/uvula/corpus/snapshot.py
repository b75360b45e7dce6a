"""A recording's labels and TextGrid as the check read them.

Users edit these files while a run works. So each is read once, and later jobs read this copy,
so that their results match the digests that they are cached under.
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
    all_labels = contours, sorted(map(int, labels.unusable)), labels.fingerprint
    tiers = [(tier.name, tier.intervals, tier.is_points) for tier in grid.tiers] if grid else []
    textgrid = (tiers, grid.start_s, grid.end_s) if grid else None
    with replacing(path) as partial:
        partial.write_text(json.dumps([all_labels, labels.name, textgrid]))
    return {
        "textgrid": digest(textgrid) if textgrid else None,
        "labels": None if labels.is_empty else digest(all_labels),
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
    stored_tiers, start_s, end_s = textgrid
    tiers = tuple(
        Tier(name, tuple(Interval(*interval) for interval in intervals), is_points)
        for name, intervals, is_points in stored_tiers
    )
    return Snapshot(labels, TextGrid(tiers, start_s, end_s))
