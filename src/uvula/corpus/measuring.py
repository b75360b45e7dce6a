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
from uvula.corpus.tracking import head_in, read_unpooled
from uvula.errors import UvulaError
from uvula.io.files import replacing
from uvula.io.tables.results import csv_to_parquet

if TYPE_CHECKING:
    import xarray as xr

    from uvula.api.links import Link

WORST_FRAMES = 2
"""How many of its worst frames a recording offers to the report."""
TONGUES = "tongues.npz"
"""The working file with the tongue at each token, for the report."""
COPY_BYTES = 2**20
"""Tables are joined in pieces of this size, so that memory stays small."""


def pool_speaker(output: Path, *, unpooled: Sequence[Path]) -> list[dict[str, Any]]:
    """Save a reference shape for each group of matching palates. Returns each head's pose."""
    from uvula.api.speaker import matching_groups, shared_anatomy
    from uvula.data.layout import Layout

    layouts, heads = set(), []
    for path in unpooled:
        with np.load(path) as file:
            layouts.add(
                Layout(tuple(file["contour"].tolist()), tuple(file["articulator"].tolist()))
            )
            heads.append(head_in(file))
    if len(layouts) > 1:
        raise UvulaError("This speaker's models have different points. Give them all one model.")
    layout, references = layouts.pop(), []
    poses: dict[int, dict[str, Any]] = {}
    for number, group in enumerate(matching_groups(heads, layout), 1):
        reference, group_poses = shared_anatomy([heads[place] for place in group], layout)
        references.append(reference)
        for place, pose in zip(group, group_poses, strict=True):
            poses[place] = pose | {"palate_group": number}
    with replacing(output) as partial:
        np.save(partial, references)
    return [poses[place] for place in range(len(unpooled))]


def measure_recording(
    tracks_output: Path,
    *part_outputs: Path,
    entry: Entry,
    unpooled: Path,
    reference: tuple[Path, int] | None,
    snapshot: Path,
    links: Sequence[Link],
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

    tracks, head = read_unpooled(unpooled)
    labels, textgrid = read_snapshot(snapshot)
    if reference:
        file, place = reference
        tracks = with_anatomy(tracks, np.load(file)[place], head)
    uvula.write_tracks(with_links(tracks, links), tracks_output)
    if not labels.is_empty:
        tracks = uvula.with_corrections(tracks, labels)
    tables = Tables(
        tracks,
        textgrid,
        sampling,
        entry.offset_s,
        # Found here, since each table would otherwise find it again.
        reference=None if reference else uvula.reference_shape([tracks]),
        recording=entry.read() if extras.intensity else None,
        regions=extras.regions,
        own_columns=own_columns,
    )
    summary, tokens = _summary(tracks), pd.DataFrame()
    written, error = [], None
    for output in part_outputs:
        name = part_name(output)
        if name == TONGUES:
            save_tongues(output, tables, tokens)
            continue
        try:
            table = _table(name, tables, extras)
        except UvulaError as problem:
            if name == FRAMES:
                raise
            table, error = pd.DataFrame({"flag": []}), str(problem)
        uvula.write_table(with_identity(table, entry), output)
        if len(table):
            written.append(name)
        if name == TOKENS:
            tokens = table
            summary["tokens"] = len(table) // sampling.steps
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
        wanted = extras.gestures
        return tables.gestures(
            wanted.labels, towards=wanted.towards, threshold=wanted.threshold, may_lack_labels=True
        )
    if name in (CONTOURS, PROFILE):
        measured = tables.contours if name == CONTOURS else tables.profile
        return long_table(measured) if extras.per_frame else tables.tokens(measured)
    return tables.frames if name == FRAMES else tables.tokens()


def with_identity(table: pd.DataFrame, entry: Entry) -> pd.DataFrame:
    """The table with the columns of `identity` in front."""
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
    """CSV files with one header as one file."""
    with replacing(output) as partial, partial.open("wb") as joined:
        for place, path in enumerate(parts):
            with path.open("rb") as part:
                if place > 0:
                    part.readline()  # Its header.
                shutil.copyfileobj(part, joined, COPY_BYTES)
    if parquet_output:
        with replacing(parquet_output) as partial:
            csv_to_parquet(output, partial)


def _summary(tracks: xr.Dataset) -> dict[str, Any]:
    from uvula.data.tracks import Flag

    counts = np.bincount(tracks.flag.values.astype(int), minlength=len(Flag))
    return {
        "mean_quality": round(float(tracks.quality.values.mean()), 3),
        "doubtful_frames": int(counts[Flag.DOUBTFUL]),
        "bad_frames": int(counts[Flag.BAD_FRAME]),
        "corrected_frames": int(counts[Flag.CORRECTED]),
        "unusable_frames": int(counts[Flag.UNUSABLE]),
    }


def _worst_frames(tracks: xr.Dataset) -> list[tuple[float, int]]:
    """(quality, frame) for the worst tracked frames that are not neighbours."""
    from uvula.api.moments import quality_of, worst_moments
    from uvula.data.tracks import Flag

    rows = worst_moments(tracks, np.flatnonzero(tracks.flag.values <= Flag.DOUBTFUL), WORST_FRAMES)
    return [(round(float(quality_of(tracks)[row]), 4), int(row)) for row in rows[:WORST_FRAMES]]
