"""Mean tongue shapes for the report, as the points of SVG lines."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from uvula.api.tables import Tables
from uvula.io.files import replacing
from uvula.measure.anatomy import tongue_parts
from uvula.measure.means import USABLE_FLAGS
from uvula.plot.style import COLOURS
from uvula.shape.arrays import Array

MOST_SPEAKERS = 12
LABEL_COLOURS = [colour for colour in COLOURS if colour != "#000000"]
"""Black would not show on a dark page."""


def save_tongues(output: Path, tables: Tables, tokens: pd.DataFrame) -> None:
    """The tongue at each sound token's midpoint, and the outline of the speaker's tract."""
    from uvula.data.tracks import CONFIDENT, layout_of
    from uvula.measure.intervals import audio_times, between_frames
    from uvula.measure.speaker import reference_mm, shapes_at

    tracks, layout = tables.tracks, layout_of(tables.tracks)
    fixed, surface = reference_mm(tracks, None), tongue_parts(layout).surface
    labels, tongues = np.empty(0, str), np.empty((0, len(surface), 2))
    if len(tokens):
        whole = tokens.assign(sound=tokens["flag"].isin(USABLE_FLAGS)).groupby("interval")
        middles = (whole["start_s"].first() + whole["end_s"].first()).to_numpy() / 2
        frame_s = audio_times(tracks, tables.audio_offset_s)
        tongues = shapes_at(tracks, fixed, frame_s, middles)[:, surface]
        quality = tracks.point_quality.values[between_frames(frame_s, middles)[0]][:, surface]
        kept = whole["sound"].all().to_numpy() & (quality.mean(1) >= CONFIDENT)
        labels, tongues = whole["label"].first().to_numpy(str)[kept], tongues[kept]
    roof, wall = layout.indices("upper_lip", "hard_palate", "velum"), layout.indices("pharynx")
    with replacing(output) as partial:
        np.savez(partial, labels=labels, tongues=tongues, roof=fixed[roof], wall=fixed[wall])


def mean_tongues(files: Mapping[str, Sequence[Path]]) -> dict[str, Any]:
    """From each speaker's files of `save_tongues`: the most frequent labels, and the drawings."""
    totals: dict[str, dict[str, tuple[int, Array]]] = {}
    outlines = {}
    for speaker in sorted(files)[:MOST_SPEAKERS]:
        own = totals[speaker] = {}
        for path in files[speaker]:
            with np.load(path) as file:
                outlines[speaker] = [_points(file[name]) for name in ("roof", "wall")]
                for label, tongue in zip(file["labels"].tolist(), file["tongues"], strict=True):
                    count, total = own.get(label, (0, 0 * tongue))
                    own[label] = count + 1, total + tongue
    counts = pd.DataFrame({k: {n: v[0] for n, v in own.items()} for k, own in totals.items()})
    commonest = counts.sum(axis=1).sort_index().nlargest(len(LABEL_COLOURS)).index
    colours = dict(zip(sorted(commonest), LABEL_COLOURS, strict=False))
    drawings = [
        {
            "speaker": speaker,
            "outline": outlines[speaker],
            "tongues": [
                (c, _points(own[k][1] / own[k][0])) for k, c in colours.items() if k in own
            ],
        }
        for speaker, own in totals.items()
        if own
    ]
    return {"colours": colours, "drawings": drawings}


def _points(curve_mm: Array) -> str:
    """Facing left, with y downwards."""
    return " ".join(f"{-x:.1f},{-y:.1f}" for x, y in curve_mm)
