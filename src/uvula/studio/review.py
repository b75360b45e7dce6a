"""The review queue: which frames to look at first, in one recording or a corpus."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr

import uvula
from uvula.corpus.results import Entry
from uvula.data.recording import Progress
from uvula.data.textgrid import TextGrid, Tier
from uvula.data.tracks import Flag
from uvula.errors import UvulaError
from uvula.measure.intervals import audio_times, labels_at
from uvula.shape.arrays import Array
from uvula.tracking.footage import spread

COUNT = 30
APART_S = 0.2
"""One bad moment takes one place in the queue, however many frames it lasts."""
CANDIDATES = 20_000
"""In all recordings together, which keeps memory flat."""


def review_queue(
    entries: dict[int, Entry],
    tracks_of: Callable[[int], xr.Dataset],
    informative: bool,
    phones: Sequence[str],
    progress: Progress,
) -> list[dict[str, Any]]:
    """The worst frames, or the most informative. Frames already dealt with are left out."""
    wanted, found = [_plain(phone) for phone in phones], []
    for done, (index, entry) in enumerate(entries.items(), 1):
        tracks = tracks_of(index)
        tracks = tracks.assign_coords(phone=("frame", _phones(entry, tracks, bool(wanted))))
        rows = np.flatnonzero(tracks.flag.values <= Flag.DOUBTFUL)
        if wanted:
            rows = rows[np.isin(tracks.phone.values[rows], wanted)]
        kept = _worst(tracks, rows)
        if informative:
            kept = np.union1d(kept, spread(rows, CANDIDATES // len(entries)))
        if len(kept):
            found.append((index, tracks.isel(frame=kept)))
        progress(done, len(entries))
    if informative and found:
        table = uvula.suggest([tracks for _, tracks in found], count=COUNT)
        picks = list(zip(table.source, table.frame, strict=True))
    else:
        ranked = sorted(
            (quality, place, frame)
            for place, (_, tracks) in enumerate(found)
            for quality, frame in zip(_quality(tracks), tracks.frame.values, strict=True)
        )
        picks = [(place, frame) for _, place, frame in ranked[:COUNT]]
    return [_item(found[place], int(frame)) for place, frame in picks]


def _item(source: tuple[int, xr.Dataset], frame: int) -> dict[str, Any]:
    index, tracks = source
    row = tracks.sel(frame=frame)
    quality, phone = float(_quality(row)), str(row.phone.item())
    return {"recording": index, "frame": frame, "quality": quality, "phone": phone}


def _worst(tracks: xr.Dataset, rows: Array) -> Array:
    gap = max(2, APART_S * tracks.attrs.get("fps", 0))
    rows, picks = rows[np.argsort(_quality(tracks)[rows], kind="stable")], list[int]()
    while len(rows) and len(picks) < COUNT:
        picks.append(rows[0])
        rows = rows[np.abs(rows - rows[0]) > gap]
    return np.array(picks, int)


def _quality(tracks: xr.Dataset) -> Array:
    return np.asarray(np.nan_to_num(tracks.quality.values, nan=1))


def _phones(entry: Entry, tracks: xr.Dataset, needed: bool) -> Array:
    """The label at each frame; empty in a recording without a TextGrid."""
    try:
        if entry.textgrid:
            chosen = phone_tier(uvula.read_textgrid(entry.textgrid), entry.tier)
            labels = labels_at(chosen, audio_times(tracks, entry.offset_s)).astype(str)
            distinct, places = np.unique(labels, return_inverse=True)
            return np.array([_plain(label) for label in distinct])[places]
    except UvulaError as error:
        if needed:
            raise UvulaError(f"{entry.name}: {error}") from None
    return np.full(tracks.sizes["frame"], "")


def phone_tier(textgrid: TextGrid, choice: str | None) -> Tier:
    """By default, the tier with the most intervals."""
    tiers = [tier for tier in textgrid.tiers if not tier.is_points]
    if choice or not tiers:
        return textgrid.tier(choice)
    return max(tiers, key=lambda tier: len(tier.intervals))


def _plain(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip())
