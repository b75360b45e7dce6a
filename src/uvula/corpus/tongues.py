"""Mean tongue shapes for the report, as the points of SVG lines."""

from collections import Counter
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

MAX_SPEAKERS = 12
"""Three rows of drawings on a laptop's screen."""
LABEL_COLOURS = [colour for colour in COLOURS if colour != "#000000"]
"""Black would not show on the drawings' dark ground."""


def save_tongues(output: Path, tables: Tables, tokens: pd.DataFrame) -> None:
    """Save the tongue at each well-tracked token's midpoint, and the outline of the tract."""
    from uvula.data.tracks import CONFIDENT, layout_of
    from uvula.measure.intervals import audio_times, between_frames
    from uvula.measure.speaker import reference_mm, shapes_at

    tracks, layout = tables.tracks, layout_of(tables.tracks)
    reference, surface = reference_mm(tracks, tables.reference), tongue_parts(layout).surface
    labels, tongues = np.empty(0, str), np.empty((0, len(surface), 2))
    if len(tokens):
        steps = tables.sampling.steps  # Each token has this many rows.
        midpoints_s = (tokens["start_s"].to_numpy() + tokens["end_s"].to_numpy())[::steps] / 2
        frame_s = audio_times(tracks, tables.audio_offset_s)
        tongues = shapes_at(tracks, reference, frame_s, midpoints_s)[:, surface]
        frames = between_frames(frame_s, midpoints_s)[0]
        is_confident = tracks.point_quality.values[frames][:, surface].mean(1) >= CONFIDENT
        is_unflagged = tokens["flag"].isin(USABLE_FLAGS).to_numpy().reshape(-1, steps).all(1)
        kept = is_confident & is_unflagged
        labels, tongues = tokens["label"].to_numpy(str)[::steps][kept], tongues[kept]
    roof = reference[layout.indices("upper_lip", "hard_palate", "velum")]
    wall = reference[layout.indices("pharynx")]
    with replacing(output) as partial:
        np.savez(partial, labels=labels, tongues=tongues, roof=roof, wall=wall)


def mean_tongues(files: Mapping[str, Sequence[Path]]) -> dict[str, Any]:
    """From each speaker's files of `save_tongues`: the most frequent labels, and the drawings."""
    means, outlines, counts = {}, {}, Counter[str]()
    for speaker in sorted(files)[:MAX_SPEAKERS]:
        sums: dict[str, Array] = {}
        own_counts = Counter[str]()
        for path in files[speaker]:
            with np.load(path) as file:
                outlines[speaker] = [_points(file["roof"]), _points(file["wall"])]
                for label, tongue in zip(file["labels"].tolist(), file["tongues"], strict=True):
                    sums[label] = sums.get(label, 0) + tongue
                    own_counts[label] += 1
        means[speaker] = {label: sums[label] / own_counts[label] for label in sums}
        counts += own_counts
    by_frequency = sorted(counts, key=lambda label: (-counts[label], label))
    colours = dict(zip(sorted(by_frequency[: len(LABEL_COLOURS)]), LABEL_COLOURS, strict=False))
    drawings = [
        {
            "speaker": speaker,
            "outline": outlines[speaker],
            "tongues": [
                (colour, _points(tongues[label]))
                for label, colour in colours.items()
                if label in tongues
            ],
        }
        for speaker, tongues in means.items()
        if tongues
    ]
    return {"colours": colours, "drawings": drawings}


def _points(curve_mm: Array) -> str:
    """Facing left, with y downwards."""
    return " ".join(f"{-x:.1f},{-y:.1f}" for x, y in curve_mm)
