"""Per-frame measures, sampled in the intervals of a TextGrid."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from uvula.data.names import folded, tidied
from uvula.data.textgrid import Interval, TextGrid, Tier
from uvula.errors import UvulaError, UvulaWarning
from uvula.shape.arrays import Array

WORD_TIERS = ("word", "words", "ort", "ort-mau")
"""What Praat users and forced aligners call the tier of words."""
WORST_FIRST = ("unusable", "bad_frame", "doubtful", "corrected", "ok")
"""The flags of frames."""
OUTSIDE = "outside"
"""The flag of a time before or after the video."""
BETWEEN_FRAMES = "between_frames"
"""The flag of a value that is interpolated where no frame saw: a brief phone, or dropped frames."""
LONGEST_GAP_STEPS = 2.5
"""A user's samples are interpolated across one missing sample, but not across two."""
MAX_LISTED_LABELS = 40
"""In an error message. That is about a language's phonemes."""
_TOKEN_COLUMNS = (
    *("interval", "label", "previous", "next", "word", "start_s", "end_s", "duration_s"),
    *("n_frames", "step", "proportion"),
)


def audio_times(variables: pd.DataFrame | xr.Dataset, audio_offset_s: float) -> Array:
    """Each frame's time on the clock of the sound and its TextGrid."""
    time_s = np.asarray(variables["time_s"], float)
    if not (np.isfinite(time_s).all() and (np.diff(time_s) > 0).all()):
        raise UvulaError("The frames have no rising times. Give --fps, or --corpus.")
    if not np.isfinite(audio_offset_s):
        raise UvulaError(f"--audio-offset must be a number of seconds, not {audio_offset_s}.")
    return np.asarray(time_s - variables.attrs.get("audio_start_s", 0.0) - audio_offset_s)


def labelled(tier: Tier) -> list[tuple[int, Interval]]:
    """The intervals that have a label, with their numbers from 1, as in Praat."""
    return [(n, interval) for n, interval in enumerate(tier.intervals, 1) if interval.label.strip()]


def word_tier(textgrid: TextGrid, tier: Tier) -> Tier | None:
    """The tier of words that goes with a tier, as "A - words" does with "A - phones"."""
    speaker = tier.name.rpartition(" - ")[0]
    names = [folded(f"{speaker} - {word}") if speaker else word for word in WORD_TIERS]
    found = [t for t in textgrid.tiers if folded(t.name) in names and not t.is_points]
    return found[0] if len(found) == 1 else None


def labels_at(tier: Tier, time_s: Array) -> Array:
    """The label of the interval that holds each time; empty where none does."""
    starts = np.array([-np.inf, *(interval.start_s for interval in tier.intervals)])
    ends = np.array([-np.inf, *(interval.end_s for interval in tier.intervals)])
    labels = np.array(["", *(interval.label for interval in tier.intervals)], object)
    index = np.searchsorted(starts, time_s, side="right") - 1
    return np.where(time_s < ends[index], labels[index], "")


def describe_intervals(tier: Tier, words: Tier | None) -> pd.DataFrame:
    """One row per labelled interval, with its neighbours, word and duration."""
    rows = [(n, label, *tier.neighbours(n - 1), *span) for n, (*span, label) in labelled(tier)]
    table = pd.DataFrame(
        rows, columns=["interval", "label", "previous", "next", "start_s", "end_s"]
    )
    table = table.astype({"interval": int, "start_s": float, "end_s": float})
    middle = (table.start_s + table.end_s).to_numpy() / 2
    table.insert(4, "word", labels_at(words, middle) if words else "")
    return table.assign(duration_s=table.end_s - table.start_s)


def has_label(intervals: pd.DataFrame, labels: Sequence[str]) -> pd.Series[bool]:
    """Whether each row has one of these labels, however their accents were typed."""
    wanted = _tidied_labels(labels)
    return intervals["label"].isin([k for k in intervals["label"].unique() if tidied(k) in wanted])


def with_labels(intervals: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """The rows that have one of these labels. A label that no row has is named."""
    present = intervals["label"].map(tidied)
    wanted = _tidied_labels(labels)
    absent = ", ".join(repr(label) for label in wanted if label not in present.values)
    if not present.isin(wanted).any():
        usual = " ".join(present.value_counts().index[:MAX_LISTED_LABELS])
        raise UvulaError(f"No interval has the label {absent}. Give --labels some of: {usual}")
    if absent:
        warnings.warn(f"No interval has the label {absent}.", UvulaWarning, stacklevel=3)
    return intervals[present.isin(wanted)].reset_index(drop=True)


def _tidied_labels(labels: Sequence[str]) -> list[str]:
    """A single text is one label, and not a list of letters."""
    return [tidied(label) for label in ([labels] if isinstance(labels, str) else labels)]


def with_columns(frames: pd.DataFrame, added: pd.DataFrame, audio_offset_s: float) -> pd.DataFrame:
    """A table of frames with more columns: by `frame`, or interpolated at the sound's `time_s`."""
    clock = "frame" if "frame" in added else "time_s"
    added = added.sort_values(clock).set_index(clock)
    if taken := [name for name in added if name in (*frames, *_TOKEN_COLUMNS)]:
        raise UvulaError(f"uvula has a column named {taken[0]} already. Rename yours.")
    if clock == "frame" or added.empty:
        values = added.reindex(frames["frame"].to_numpy(float)).to_numpy(float)
    else:
        added_s, frame_s = added.index.to_numpy(float), audio_times(frames, audio_offset_s)
        before, after, share = between_frames(added_s, frame_s)
        # A pitch listing leaves out what is unvoiced, and nothing is known in such a gap.
        share[added_s[after] - added_s[before] > LONGEST_GAP_STEPS * _period_s(added_s)] = np.nan
        first, second = added.to_numpy(float)[before], added.to_numpy(float)[after]
        values = first + share[:, None] * (second - first)
    table = frames.copy()
    for name, column in zip(added.columns, values.T, strict=True):
        table.insert(len(table.columns) - 2, name, column)  # `quality` and `flag` stay last.
    return table


def between_frames(frame_s: Array, time_s: Array) -> tuple[Array, Array, Array]:
    """The frames before and after each time, and the second one's share; NaN outside the video."""
    # Rounding keeps a time that is a frame's own from taking in the next frame.
    place = np.interp(time_s, frame_s, np.arange(len(frame_s))).round(9)
    before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
    # The first and last frames stand for one frame's time beyond their stamps.
    period = _period_s(frame_s)
    outside = (time_s < frame_s[0] - period) | (time_s > frame_s[-1] + period)
    return before, after, np.where(outside, np.nan, place - before)


def sample(variables: pd.DataFrame, frame_s: Array, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows from `at_steps` with every measure, interpolated, and the worse frame's flag."""
    before, after, share = between_frames(frame_s, rows.time_s.to_numpy())
    measures = variables.drop(columns=["frame", "time_s", "flag"]).select_dtypes("number")
    first, second = measures.iloc[before].to_numpy(float), measures.iloc[after].to_numpy(float)
    values = pd.DataFrame(first + share[:, None] * (second - first), columns=measures.columns)
    return rows.join(values.assign(flag=flags_at(variables["flag"].to_numpy(), frame_s, rows)))


def flags_at(frame_flags: Array, frame_s: Array, rows: pd.DataFrame) -> Array:
    """For rows from `at_steps`: the worse flag of the two frames, or why no frame will do."""
    time_s = rows.time_s.to_numpy()
    before, after, share = between_frames(frame_s, time_s)
    rank = pd.Index(WORST_FIRST).get_indexer(pd.Index(frame_flags))
    flags = np.array(WORST_FIRST)[np.minimum(rank[before], rank[after])]
    to_nearest_s = np.minimum(time_s - frame_s[before], frame_s[after] - time_s)
    holds_no_frame = (rows.n_frames == 0) & (rows.duration_s > 0)
    is_unseen = (to_nearest_s > _period_s(frame_s)) | holds_no_frame
    is_unseen &= np.isin(flags, ("ok", "corrected"))  # A worse flag is kept.
    return np.select([np.isnan(share), is_unseen], [OUTSIDE, BETWEEN_FRAMES], flags)


def _period_s(frame_s: Array) -> float:
    return float(np.median(np.diff(frame_s))) if len(frame_s) > 1 else 0.0


def at_steps(intervals: pd.DataFrame, frame_s: Array, steps: int) -> pd.DataFrame:
    """One row per interval and step: its midpoint, or even steps from its start to its end."""
    shares = np.linspace(0, 1, steps) if steps > 1 else np.array([0.5])
    rows = intervals.loc[intervals.index.repeat(steps)].reset_index(drop=True)
    rows["n_frames"] = np.searchsorted(frame_s, rows.end_s) - np.searchsorted(frame_s, rows.start_s)
    rows["step"] = np.tile(np.arange(1, steps + 1), len(intervals))
    rows["proportion"] = np.tile(shares, len(intervals))
    rows["time_s"] = rows.start_s + rows.proportion * rows.duration_s
    return rows
