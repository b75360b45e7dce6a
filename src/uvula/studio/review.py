"""The review queue: which frames to look at first, in one recording or a corpus."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import uvula
from uvula.api.inputs import stamp_of
from uvula.api.moments import quality_of, unreviewed_rows, worst_moments
from uvula.api.pairing import few
from uvula.corpus.results import Entry
from uvula.data.names import tidied
from uvula.data.recording import Progress
from uvula.data.tracks import Flag
from uvula.errors import UvulaError
from uvula.measure.intervals import audio_times, labels_at
from uvula.shape.arrays import Array

QUEUE_LENGTH = 30
"""About as many frames as the panel shows on a large screen."""
MAX_CANDIDATES = 20_000
"""The frames that the most informative are picked from, in all. It keeps memory small."""
MAX_NAMED_PHONES = 40
"""In a message. Most languages have about as many."""


def review_queue(
    entries: dict[int, Entry],
    tracks_of: Callable[[int], xr.Dataset],
    informative: bool,
    phones: Sequence[str],
    progress: Progress,
) -> dict[str, Any]:
    """The worst frames or the most informative as `items`, leaving out moments already dealt with.

    `flagged` counts the doubtful or black moments that are left, in the queue or beyond it.
    """
    wanted, known = [tidied(phone) for phone in phones], Counter[str]()
    found, unread, flagged = [], [], 0
    for done, (index, entry) in enumerate(entries.items(), 1):
        progress(done, len(entries))
        try:
            tracks = tracks_of(index)
        except UvulaError, OSError:
            if len(entries) == 1:
                raise
            unread.append(entry.name)
            continue
        tracks = tracks.assign_coords(phone=("frame", _phones(entry, tracks, known)))
        rows = unreviewed_rows(tracks)
        if wanted:
            rows = rows[np.isin(tracks.phone.values[rows], wanted)]
        moments = worst_moments(tracks, rows, QUEUE_LENGTH)
        flagged += int((tracks.flag.values[moments] != Flag.OK).sum())
        kept = moments[:QUEUE_LENGTH]
        if informative:
            step = len(rows) * len(entries) // MAX_CANDIDATES + 1
            kept = np.union1d(kept, rows[::step])
        if len(kept):
            found.append((index, tracks.isel(frame=kept)))
    notes = [f"Left out, since they cannot be read: {few(unread)}."] if unread else []
    if absent := " or ".join(f"“{phone}”" for phone in wanted if phone not in known):
        usual = " ".join(phone for phone, _ in known.most_common(MAX_NAMED_PHONES) if phone)
        there = f"The phones are: {usual}" if usual else "There is no tier of phones."
        notes.append(f"There is no phone {absent}. {there}")
        if not known.keys() & wanted:
            raise UvulaError(notes[-1])
    items = [_item(found[place], int(frame)) for place, frame in _picks(found, informative)]
    return {"items": items, "flagged": flagged, "notes": notes}


def tracks_to_rank(entry: Entry, *, with_points: bool) -> xr.Dataset:
    """A corpus's recording, with its corrections."""
    assert entry.tracks is not None
    if with_points:
        return uvula.read_tracks(entry.tracks)
    return _per_frame_values(
        entry.tracks, *map(stamp_of, (entry.tracks, entry.labels, entry.corrections))
    )


@lru_cache(maxsize=2**14)
def _per_frame_values(tracks: Path, *_stamps: object) -> xr.Dataset:
    """Quality, flags and times are small enough to keep, so that a corpus is read only once."""
    return uvula.read_tracks(tracks).drop_dims("point")


def _picks(found: Sequence[tuple[int, xr.Dataset]], informative: bool) -> list[tuple[int, int]]:
    """Places in `found`, each with a frame."""
    if informative and found:
        table = uvula.suggest([tracks for _, tracks in found], count=QUEUE_LENGTH)
        return list(zip(table.source, table.frame, strict=True))
    # Flagged frames come first, then those of the lowest quality.
    ranked = sorted(
        (flag == Flag.OK, quality, place, frame)
        for place, (_, tracks) in enumerate(found)
        for flag, quality, frame in zip(
            tracks.flag.values, quality_of(tracks), tracks.frame.values, strict=True
        )
    )
    return [(place, frame) for *_, place, frame in ranked[:QUEUE_LENGTH]]


def _item(source: tuple[int, xr.Dataset], frame: int) -> dict[str, Any]:
    index, tracks = source
    row = tracks.sel(frame=frame)
    facts = {"quality": float(quality_of(row)), "flag": Flag(int(row.flag)).name.lower()}
    return {"recording": index, "frame": frame, "phone": str(row.phone.item()), **facts}


def _phones(entry: Entry, tracks: xr.Dataset, known: Counter[str]) -> Array:
    """The label at each frame; empty without a usable TextGrid. Its labels are added to `known`."""
    with suppress(UvulaError):
        if entry.textgrid:
            tier = uvula.read_textgrid(entry.textgrid).tier(entry.tier)
            known.update(tidied(interval.label) for interval in tier.intervals)
            labels = labels_at(tier, audio_times(tracks, entry.offset_s)).astype(str)
            distinct, places = np.unique(labels, return_inverse=True)
            return np.array([tidied(label) for label in distinct])[places]
    return np.full(tracks.sizes["frame"], "")
