"""The jobs that pool a speaker's recordings, measure each one, and join the tables."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import uvula
from uvula.api.tables import Sampling, Tables
from uvula.corpus.extras import Extras
from uvula.corpus.results import CONTOURS, FRAMES, GESTURES, PROFILE, TOKENS, Entry
from uvula.corpus.snapshot import read_snapshot
from uvula.corpus.tracking import read_raw
from uvula.errors import UvulaError
from uvula.io.files import replacing
from uvula.io.tables.results import csv_to_parquet

if TYPE_CHECKING:
    import xarray as xr

    from uvula.api.links import Link

WORST_FRAMES = 2
"""How many of its worst frames a recording offers to the report."""


def pool_speaker(output: Path, *, raws: Sequence[Path]) -> list[dict[str, Any]]:
    """Save a reference shape for each group of matching palates. Returns how each head lies."""
    from uvula.api.speaker import Head, matching_groups, shared_anatomy
    from uvula.data.layout import Layout

    layouts, heads = set(), []
    for path in raws:
        with np.load(path) as file:
            layouts.add(Layout(*(tuple(file[k].tolist()) for k in ("contour", "articulator"))))
            heads.append(Head(*(file[name] for name in Head._fields)))
    if len(layouts) > 1:
        raise UvulaError("This speaker's models have different points. Give them all one model.")
    (layout,), references = layouts, []
    poses: dict[int, dict[str, Any]] = {}
    for number, group in enumerate(matching_groups(heads, layout), 1):
        reference, own = shared_anatomy([heads[place] for place in group], layout)
        references.append(reference)
        poses |= {k: pose | {"palate_group": number} for k, pose in zip(group, own, strict=True)}
    with replacing(output) as partial:
        np.save(partial, references)
    return [poses[place] for place in range(len(raws))]


def measure_recording(
    tracks_output: Path,
    *part_outputs: Path,
    entry: Entry,
    raw: Path,
    reference: tuple[Path, int] | None,
    snapshot: Path,
    links: "Sequence[Link]",
    sampling: Sampling,
    extras: Extras,
    own_columns: pd.DataFrame | None,
) -> dict[str, Any]:
    """Write a recording's final tracks, and its rows of each table. Returns its summary.

    `reference` is its speaker's file of reference shapes and its place there, if it shares one.
    """
    from uvula.api.links import with_links
    from uvula.api.speaker import with_anatomy
    from uvula.corpus.tongues import save_tongues

    (tracks, head), (labels, textgrid) = read_raw(raw), read_snapshot(snapshot)
    if reference:
        tracks = with_anatomy(tracks, np.load(reference[0])[reference[1]], head)
    uvula.write_tracks(with_links(tracks, links), tracks_output)
    if not labels.is_empty:
        tracks = uvula.with_corrections(tracks, labels)
    tables = Tables(
        tracks,
        textgrid,
        sampling,
        entry.offset_s,
        recording=entry.read() if extras.intensity else None,
        regions=extras.regions,
        own_columns=own_columns,
    )
    summary, error, written, tokens = _summary(tracks), None, [], pd.DataFrame()
    for output in part_outputs:
        name = part_name(output)
        if output.suffix != ".csv":
            save_tongues(output, tables, tokens)
            continue
        try:
            table = _table(name, tables, extras)
        except UvulaError as problem:
            if name == FRAMES:
                raise
            table, error = pd.DataFrame({"flag": []}), str(problem)
        uvula.write_table(with_identity(table, entry), output)
        written += [name] * bool(len(table))
        if name == TOKENS:
            tokens, summary["tokens"] = table, len(table) // sampling.steps
            summary["tokens_outside"] = int((table["flag"] == "outside").sum()) // sampling.steps
        elif name == GESTURES:
            summary["gestures"] = len(table)
    return {
        "tables": written,
        "summary": summary,
        "error": error,
        "n_frames": tracks.sizes["frame"],
        "worst": _worst_frames(tracks),
        "settings": tracks.attrs["settings"],
    }


def part_name(path: Path) -> str:
    """What a working file is part of: `frames.csv` for `KEY.frames.csv`."""
    return path.name.partition(".")[2]


def _table(name: str, tables: Tables, extras: Extras) -> pd.DataFrame:
    from uvula.api.result_tables import long_table

    if name == GESTURES:
        return tables.gestures(**vars(extras.gestures), may_lack_labels=True)
    if name in (CONTOURS, PROFILE):
        measured = tables.contours if name == CONTOURS else tables.profile
        return long_table(measured) if extras.per_frame else tables.tokens(measured)
    return tables.frames if name == FRAMES else tables.tokens()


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


def join_tables(output: Path, parquet_output: Path | None = None, *, parts: Sequence[Path]) -> None:
    """CSV files with one header as one file, a megabyte at a time."""
    with replacing(output) as partial, partial.open("wb") as joined:
        for place, path in enumerate(parts):
            with path.open("rb") as part:
                if place:
                    part.readline()
                shutil.copyfileobj(part, joined, 2**20)
    if parquet_output:
        with replacing(parquet_output) as partial:
            csv_to_parquet(output, partial)


def _summary(tracks: "xr.Dataset") -> dict[str, Any]:
    from uvula.data.tracks import Flag

    counts = np.bincount(tracks.flag.values.astype(int), minlength=len(Flag))
    return {
        "mean_quality": round(float(tracks.quality.values.mean()), 3),
        "doubtful_frames": int(counts[Flag.DOUBTFUL]),
        "bad_frames": int(counts[Flag.BAD_FRAME]),
        "corrected_frames": int(counts[Flag.CORRECTED]),
        "unusable_frames": int(counts[Flag.UNUSABLE]),
    }


def _worst_frames(tracks: "xr.Dataset") -> list[tuple[float, int]]:
    """(quality, frame) for the worst tracked frames that are not neighbours."""
    from uvula.api.moments import quality_of, worst_moments
    from uvula.data.tracks import Flag

    rows = worst_moments(tracks, np.flatnonzero(tracks.flag.values <= Flag.DOUBTFUL), WORST_FRAMES)
    return [(round(float(quality_of(tracks)[row]), 4), int(row)) for row in rows[:WORST_FRAMES]]
