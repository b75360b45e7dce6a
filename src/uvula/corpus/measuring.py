"""The jobs that pool a speaker's recordings, measure each one, and join the tables."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import uvula
from uvula.corpus.results import Entry
from uvula.corpus.settings import Sampling
from uvula.corpus.tracking import read_raw
from uvula.errors import UvulaError
from uvula.io.files import replacing

if TYPE_CHECKING:
    import xarray as xr

    from uvula.corpus.head import Head

WORST_FRAMES = 2
"""How many of its worst frames a recording offers to the report."""


def pool_speaker(output: Path, *, raws: Sequence[Path]) -> list[dict[str, object]]:
    """Save the speaker's reference shape. Returns how each recording's head lies."""
    from uvula.corpus.head import shared_anatomy
    from uvula.data.layout import Layout

    layouts = set()
    for path in raws:
        with np.load(path) as file:
            layouts.add(
                Layout(tuple(file["contour"].tolist()), tuple(file["articulator"].tolist()))
            )
    if len(layouts) > 1:
        raise UvulaError("This speaker's models have different points. Give them all one model.")
    reference, poses = shared_anatomy([_head(path) for path in raws], layouts.pop())
    with replacing(output) as partial:
        np.save(partial, reference)
    return poses


def measure_recording(
    tracks_output: Path,
    frames_output: Path,
    tokens_output: Path | None = None,
    *,
    entry: Entry,
    raw: Path,
    reference: Path,
    shared: bool,
    sampling: Sampling,
) -> dict[str, Any]:
    """Write a recording's final tracks, and its rows of each table. Returns its summary."""
    from uvula.api.corrections import linked_to_corrections
    from uvula.corpus.head import with_palate

    tracks, reference_mm = read_raw(raw), np.load(reference)
    if shared:
        tracks = with_palate(tracks, reference_mm, _head(raw))
    labels = entry.read_labels()
    if labels.frames or labels.unusable:
        tracks = uvula.with_corrections(tracks, labels)
    frames = uvula.tract_variables(tracks, reference=reference_mm / tracks.attrs["pixel_mm"])
    linked = linked_to_corrections(tracks, entry.corrections, tracks_output)
    uvula.write_tracks(linked, tracks_output)
    uvula.write_table(with_identity(frames, entry), frames_output)
    summary, error = _summary(tracks), None
    if tokens_output and entry.textgrid:
        try:
            tokens = uvula.measure_intervals(
                frames,
                uvula.read_textgrid(entry.textgrid),
                tier=entry.tier,
                word_tier=sampling.word_tier,
                steps=sampling.steps,
                audio_offset_s=entry.offset_s,
            )
        except UvulaError as problem:
            tokens, error = pd.DataFrame({"flag": []}), f"{entry.textgrid}: {problem}"
        uvula.write_table(with_identity(tokens, entry), tokens_output)
        summary["tokens"] = len(tokens) // sampling.steps
        summary["tokens_outside"] = int((tokens["flag"] == "outside").sum()) // sampling.steps
    return {
        "summary": summary,
        "error": error,
        "n_frames": len(frames),
        "worst": _worst_frames(tracks),
        "settings": tracks.attrs["settings"],
    }


def with_identity(table: pd.DataFrame, entry: Entry) -> pd.DataFrame:
    """The table after columns that say whose rows they are."""
    front = pd.DataFrame(identity(entry, table.columns), table.index, dtype="category")
    return pd.concat([front, table], axis=1)


def identity(entry: Entry, taken: Collection[str]) -> dict[str, str]:
    """A recording's name, speaker and own columns. Those that clash with ours gain a suffix."""
    cells = {"recording": entry.name, "speaker": entry.speaker}
    for name, cell in entry.columns.items():
        while name in taken or name in cells:
            name += "_manifest"
        cells[name] = cell
    return cells


def join_tables(output: Path, *, parts: Sequence[Path]) -> None:
    """CSV files with one header as one file, a megabyte at a time."""
    with replacing(output) as partial, partial.open("wb") as joined:
        for place, path in enumerate(parts):
            with path.open("rb") as part:
                if place:
                    part.readline()
                shutil.copyfileobj(part, joined, 2**20)


def _head(raw: Path) -> "Head":
    from uvula.corpus.head import Head

    with np.load(raw) as file:
        return Head(*(file[name] for name in Head._fields))


def _summary(tracks: "xr.Dataset") -> dict[str, Any]:
    from uvula.data.tracks import Flag

    counts = np.bincount(tracks.flag.values, minlength=len(Flag))
    return {
        "mean_quality": round(float(tracks.quality.values.mean()), 3),
        "doubtful_frames": int(counts[Flag.DOUBTFUL]),
        "bad_frames": int(counts[Flag.BAD_FRAME]),
        "corrected_frames": int(counts[Flag.CORRECTED]),
        "unusable_frames": int(counts[Flag.UNUSABLE]),
    }


def _worst_frames(tracks: "xr.Dataset") -> list[tuple[float, int]]:
    """(quality, frame) for the worst tracked frames that are not neighbours."""
    from uvula.data.tracks import Flag

    quality = np.where(tracks.flag.values <= Flag.DOUBTFUL, tracks.quality.values, np.inf)
    worst = []
    for _ in range(WORST_FRAMES):
        frame = int(quality.argmin())
        if np.isfinite(quality[frame]):
            worst.append((round(float(quality[frame]), 4), frame))
        quality[max(0, frame - 10) : frame + 11] = np.inf
    return worst
